// SPDX-License-Identifier: MIT
#include "store/codec/exact/log_codec.h"

#include <limits.h>

#include "base/memory.h"
#include "base/text.h"
#include "store/codec/exact/latency_codec.h"

enum {
	MOST_ITEMS = 1 << 20
};

static json_t *encode_run(const struct run_total *run)
{
	return json_pack("{si si si so so}", "pid", run->pid, "tid", run->tid, "cpu", run->cpu,
			 "comm", encode_text(run->comm), "counters",
			 encode_row((const uint64_t[]){ run->run_ns, run->timeslices }, 2));
}

json_t *switch_log_encode(const struct switch_log *log)
{
	json_t *runs = json_array(), *moves = json_array(), *object;

	for (size_t i = 0; i < log->nr_runs; i++)
		json_array_append_new(runs, encode_run(&log->runs[i]));
	for (size_t i = 0; i < log->nr_moves; i++) {
		const struct move *move = &log->moves[i];
		const uint64_t row[] = { (uint64_t)move->from, (uint64_t)move->to, move->count };

		json_array_append_new(moves, encode_row(row, ARRAY_SIZE(row)));
	}
	object = json_pack("{so so so so}", "lost", encode_counter(log->lost), "waits",
			   encode_row(log->waits, NR_WAIT_BUCKETS), "stays", runs, "moves", moves);
	latency_encode(object, log);
	return object;
}

static void decode_run(struct decoder *decoder, const json_t *item, struct run_total *run)
{
	uint64_t row[2];

	run->pid = decode_int(decoder, item, "pid", -1, INT_MAX);
	run->tid = decode_int(decoder, item, "tid", -1, INT_MAX);
	run->cpu = decode_int(decoder, item, "cpu", 0, MAX_CPUS - 1);
	TEXT_COPY(run->comm, decode_text(decoder, item, "comm"));
	decode_row(decoder, item, "counters", row, ARRAY_SIZE(row), ARRAY_SIZE(row));
	run->run_ns = row[0];
	run->timeslices = row[1];
}

static void decode_move(struct decoder *decoder, const json_t *item, struct move *move)
{
	uint64_t row[3];

	decode_element(decoder, item, "moves", row, ARRAY_SIZE(row), ARRAY_SIZE(row));
	if (row[0] >= MAX_CPUS || row[1] >= MAX_CPUS)
		decode_fail(decoder, "moves", "rows that begin with two CPUs");
	else
		*move = (struct move){ (int)row[0], (int)row[1], row[2] };
}

struct switch_log *switch_log_decode(struct decoder *decoder, const json_t *object,
				     struct sample *sample)
{
	const json_t *runs = decode_array(decoder, object, "stays", MOST_ITEMS);
	const json_t *moves = decode_array(decoder, object, "moves", MOST_ITEMS);
	struct switch_log *log = xcalloc(1, sizeof(*log));

	log->lost = decode_counter(decoder, object, "lost");
	decode_row(decoder, object, "waits", log->waits, NR_WAIT_BUCKETS, NR_WAIT_BUCKETS);
	for (size_t i = 0; i < json_array_size(runs) && !decoder->failed; i++)
		decode_run(decoder, json_array_get(runs, i), ARRAY_APPEND(log->runs, log->nr_runs));
	for (size_t i = 0; i < json_array_size(moves) && !decoder->failed; i++)
		decode_move(decoder, json_array_get(moves, i),
			    ARRAY_APPEND(log->moves, log->nr_moves));
	latency_decode(decoder, object, log, sample);
	return log;
}
