// SPDX-License-Identifier: MIT
/*
 * The latency log of format 1. Its member "exact" had a list of every thread's time on every CPU,
 * idle tasks included, and a coarse histogram of the waits after preemption. What BPF adds was in
 * "exact"."latency", in the form that it still has.
 *
 * The decoder adds up items that name the same thread or CPU, so each of the old list's items
 * becomes one more item of "threads" and one more of "cpus".
 */
#include "store/codec/latency_codec.h"

enum {
	OLD_BUCKETS = 24,
	MOST_STAYS = 1 << 20
};

/* Format 1 kept only a count for each power of two, so there is no sum and no maximum. */
static json_t *convert_preempted(struct decoder *decoder, const json_t *exact)
{
	struct histogram waits = { 0 };
	json_t *item = json_object();
	uint64_t counts[OLD_BUCKETS];

	decode_row(decoder, exact, "waits", counts, OLD_BUCKETS, OLD_BUCKETS);
	for (int step = 0; step < OLD_BUCKETS && !decoder->failed; step++)
		histogram_add(
			&waits,
			(struct bucket_count){ bucket_of(doubling_start_ns(step)), counts[step] },
			0, 0);
	encode_histogram(item, &waits);
	histogram_free(&waits);
	return item;
}

static void convert_stay(struct decoder *decoder, json_t *stay, json_t *threads, json_t *cpus)
{
	const int cpu = decode_int(decoder, stay, "cpu", 0, MAX_CPUS - 1);
	uint64_t row[3] = { (uint64_t)cpu };
	json_t *thread;

	decode_row(decoder, stay, "counters", row + 1, 2, 2);
	if (decoder->failed)
		return;
	json_array_append_new(cpus,
			      json_pack("{si so}", "cpu", cpu, "switches", encode_counter(row[2])));
	if (!json_integer_value(json_object_get(stay, "pid")))
		return;
	thread = json_copy(stay);
	json_object_set_new(thread, "stays", json_pack("[o]", encode_row(row, ARRAY_SIZE(row))));
	json_array_append_new(threads, thread);
}

json_t *format1_latency(struct decoder *decoder, json_t *exact)
{
	const json_t *stays = decode_array(decoder, exact, "stays", MOST_STAYS);
	json_t *timed = json_object_get(exact, "latency");
	json_t *log = json_object(), *threads = json_array(), *cpus = json_array();

	json_object_update(log, exact);
	json_object_update(log, timed);
	for (size_t i = 0; i < json_array_size(stays); i++)
		convert_stay(decoder, json_array_get(stays, i), threads, cpus);
	if (decode_array(decoder, timed, "threads", MOST_STAYS))
		json_array_extend(threads, json_object_get(timed, "threads"));
	if (decode_array(decoder, timed, "cpus", MAX_CPUS))
		json_array_extend(cpus, json_object_get(timed, "cpus"));
	json_object_set_new(log, "threads", threads);
	json_object_set_new(log, "cpus", cpus);
	json_object_set_new(log, "preempted", convert_preempted(decoder, exact));
	return log;
}
