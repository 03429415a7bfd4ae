// SPDX-License-Identifier: MIT
/*
 * On a busy machine every thread has the same few culprits, so each is written once, in a table,
 * and the lists hold positions in it.
 */
#include "store/codec/exact/latency_codec.h"

#include <limits.h>
#include <string.h>

#include "base/map.h"
#include "base/memory.h"
#include "base/text.h"
#include "store/codec/group_codec.h"

enum {
	MOST_ITEMS = 1 << 20,
	MOST_WORST_WAITS = 1 << 10,
	MOST_PAIRS = NR_BUCKETS,
	PAIRS_IN_A_ROW = LONGEST_ROW / 2
};

struct pairs {
	uint64_t numbers[2 * MOST_PAIRS];
	size_t count;
};

struct culprit_table {
	json_t *items;
	struct map positions;
};

static void add_pair(struct pairs *pairs, uint64_t key, uint64_t amount)
{
	pairs->numbers[2 * pairs->count] = key;
	pairs->numbers[2 * pairs->count++ + 1] = amount;
}

static json_t *encode_pairs(const struct pairs *pairs)
{
	json_t *rows = json_array();

	for (size_t at = 0; at < pairs->count; at += PAIRS_IN_A_ROW)
		json_array_append_new(rows, encode_row(pairs->numbers + 2 * at,
						       2 * MIN(pairs->count - at, PAIRS_IN_A_ROW)));
	return rows;
}

void encode_histogram(json_t *item, const struct histogram *histogram)
{
	struct pairs pairs = { .count = 0 };

	for (size_t i = 0; i < histogram->nr_buckets; i++)
		add_pair(&pairs, histogram->buckets[i].bucket, histogram->buckets[i].count);
	json_object_set_new(
		item, "times",
		encode_row((const uint64_t[]){ histogram->sum_ns, histogram->max_ns }, 2));
	json_object_set_new(item, "buckets", encode_pairs(&pairs));
}

static void encode_cgroup(json_t *item, const char *cgroup)
{
	if (cgroup)
		json_object_set_new(item, "cgroup", encode_text(cgroup));
}

static size_t position_of(struct culprit_table *table, const struct culprit *culprit)
{
	const uint64_t identity[] = { culprit->kind, (uint64_t)culprit->pid,
				      (uintptr_t)culprit->cgroup,
				      map_hash(culprit->comm, strlen(culprit->comm)) };
	const uint64_t key = map_hash(identity, sizeof(identity));
	size_t at = json_array_size(table->items);
	json_t *item;

	if (map_get(&table->positions, key, &at))
		return at;
	item = json_pack("{ss}", "kind", culprit_kinds[culprit->kind].key);
	if (culprit->kind == CULPRIT_TASK) {
		json_object_set_new(item, "pid", json_integer(culprit->pid));
		json_object_set_new(item, "comm", encode_text(culprit->comm));
	}
	encode_cgroup(item, culprit->cgroup);
	json_array_append_new(table->items, item);
	map_set(&table->positions, key, at);
	return at;
}

static json_t *encode_culprits(struct culprit_table *table, const struct culprit *culprits,
			       size_t count)
{
	struct pairs pairs = { .count = 0 };

	for (size_t i = 0; i < count; i++)
		add_pair(&pairs, position_of(table, &culprits[i]), culprits[i].wait_ns);
	return encode_pairs(&pairs);
}

static json_t *encode_thread(struct culprit_table *table, const struct thread_latency *thread)
{
	const struct culprits *list = &thread->latency.delayed_by;
	json_t *item = json_pack("{si si}", "pid", thread->pid, "tid", thread->tid);

	encode_cgroup(item, thread->cgroup);
	encode_histogram(item, &thread->latency.waits);
	json_object_set_new(item, "delayed_by", encode_culprits(table, list->items, list->count));
	encode_flag(item, "estimate", list->estimate);
	return item;
}

static json_t *encode_named(const struct named_thread *thread)
{
	return json_pack("{si si so}", "pid", thread->pid, "tid", thread->tid, "comm",
			 encode_text(thread->comm));
}

static json_t *encode_worst(struct culprit_table *table, const struct worst_wait *wait)
{
	json_t *item = encode_named(&wait->thread);
	char strip[STRIP_CELLS + 1] = "";

	for (int cell = 0; cell < STRIP_CELLS; cell++)
		strip[cell] = (char)('a' + wait->strip[cell]);
	json_object_set_new(item, "cpu", json_integer(wait->cpu));
	json_object_set_new(item, "realtime_ns", encode_counter(wait->realtime_ns));
	json_object_set_new(item, "wait_ns", encode_counter(wait->wait_ns));
	json_object_set_new(item, "cause", json_string(wait_cause_keys[wait->cause]));
	if (cause_has_waker(wait->cause))
		json_object_set_new(item, "waker", encode_named(&wait->waker));
	json_object_set_new(item, "delayed_by",
			    encode_culprits(table, wait->delayed_by, wait->nr_culprits));
	encode_flag(item, "estimate", wait->estimate);
	json_object_set_new(item, "strip", json_string(strip));
	return item;
}

void latency_encode(json_t *exact, const struct switch_log *log)
{
	struct culprit_table table = { 0 };
	json_t *threads, *cpus, *worst;

	if (!log->timed_waits)
		return;
	table.items = json_array();
	threads = json_array();
	cpus = json_array();
	worst = json_array();
	for (size_t i = 0; i < log->nr_threads; i++)
		json_array_append_new(threads, encode_thread(&table, &log->threads[i]));
	for (size_t i = 0; i < log->latency.nr_cpus; i++) {
		json_t *item = json_pack("{si}", "cpu", log->latency.cpus[i].cpu);

		encode_histogram(item, &log->latency.cpus[i].waits);
		json_array_append_new(cpus, item);
	}
	for (size_t i = 0; i < log->latency.worst.count; i++)
		json_array_append_new(worst, encode_worst(&table, &log->latency.worst.items[i]));
	json_object_set_new(exact, "latency",
			    json_pack("{so so so so so}", "hook_ns", encode_counter(log->hook_ns),
				      "culprits", table.items, "threads", threads, "cpus", cpus,
				      "worst", worst));
	map_free(&table.positions);
}

/* The first of each pair must be under @limit. */
static void decode_pairs(struct decoder *decoder, const json_t *item, const char *key, size_t limit,
			 struct pairs *pairs)
{
	const json_t *rows = decode_array(decoder, item, key, MOST_PAIRS / PAIRS_IN_A_ROW);

	pairs->count = 0;
	for (size_t i = 0; i < json_array_size(rows) && !decoder->failed; i++) {
		uint64_t row[LONGEST_ROW];
		const size_t length =
			decode_element(decoder, json_array_get(rows, i), key, row, 0, LONGEST_ROW);

		for (size_t at = 0; at < length && !decoder->failed; at += 2) {
			if (at + 1 == length || row[at] >= limit)
				decode_fail(decoder, key,
					    "rows of a position and an amount in turn");
			else
				add_pair(pairs, row[at], row[at + 1]);
		}
	}
}

void decode_histogram(struct decoder *decoder, const json_t *item, struct histogram *histogram)
{
	struct pairs pairs;
	uint64_t times[2];

	decode_pairs(decoder, item, "buckets", NR_BUCKETS, &pairs);
	for (const uint64_t *pair = pairs.numbers; pair < pairs.numbers + 2 * pairs.count;
	     pair += 2)
		histogram_add(histogram, (struct bucket_count){ (uint32_t)pair[0], pair[1] }, 0, 0);
	decode_row(decoder, item, "times", times, ARRAY_SIZE(times), ARRAY_SIZE(times));
	histogram->sum_ns = times[0];
	histogram->max_ns = times[1];
}

static const char *cgroup_if_any(struct decoder *decoder, const json_t *item, struct sample *sample)
{
	return decode_has(item, "cgroup") ? decode_cgroup(decoder, item, sample) : NULL;
}

/* A later schedtop's kinds are unknown to us. */
static struct culprit decode_culprit(struct decoder *decoder, const json_t *item,
				     struct sample *sample)
{
	const char *key = decode_text(decoder, item, "kind");
	struct culprit culprit = { .kind = CULPRIT_UNKNOWN };

	for (enum culprit_kind kind = 0; kind < NR_CULPRIT_KINDS; kind++)
		if (kind != CULPRIT_GROUP && !strcmp(key, culprit_kinds[kind].key))
			culprit.kind = kind;
	if (culprit.kind == CULPRIT_TASK) {
		culprit.pid = decode_int(decoder, item, "pid", 0, INT_MAX);
		TEXT_COPY(culprit.comm, decode_text(decoder, item, "comm"));
	}
	if (culprit.kind == CULPRIT_TASK || culprit.kind == CULPRIT_OTHERS)
		culprit.cgroup = cgroup_if_any(decoder, item, sample);
	return culprit;
}

static struct culprit culprit_in(const struct culprits *table, const struct pairs *pairs, size_t at)
{
	const uint64_t index = pairs->numbers[2 * at];
	struct culprit culprit = { .kind = CULPRIT_UNKNOWN };

	if (table->items && index < table->count)
		culprit = table->items[index];
	culprit.wait_ns = pairs->numbers[2 * at + 1];
	return culprit;
}

static void decode_thread(struct decoder *decoder, const json_t *item, const struct culprits *table,
			  struct thread_latency *thread)
{
	struct pairs pairs;

	thread->pid = decode_int(decoder, item, "pid", 0, INT_MAX);
	thread->tid = decode_int(decoder, item, "tid", 0, INT_MAX);
	decode_histogram(decoder, item, &thread->latency.waits);
	decode_pairs(decoder, item, "delayed_by", table->count, &pairs);
	for (size_t i = 0; i < pairs.count; i++) {
		const struct culprit culprit = culprit_in(table, &pairs, i);

		culprits_add(&thread->latency.delayed_by, &culprit);
	}
	thread->latency.delayed_by.estimate = decode_flag(decoder, item, "estimate");
}

static void decode_named(struct decoder *decoder, const json_t *item, struct named_thread *thread)
{
	thread->pid = decode_int(decoder, item, "pid", 0, INT_MAX);
	thread->tid = decode_int(decoder, item, "tid", 0, INT_MAX);
	TEXT_COPY(thread->comm, decode_text(decoder, item, "comm"));
}

static void decode_strip(struct decoder *decoder, const char *strip, struct worst_wait *wait)
{
	for (int cell = 0; cell < STRIP_CELLS; cell++) {
		if (strip[cell] < 'a' || (size_t)(strip[cell] - 'a') >= wait->nr_culprits) {
			decode_fail(decoder, "strip",
				    "48 letters that stand for the wait's culprits");
			return;
		}
		wait->strip[cell] = (uint8_t)(strip[cell] - 'a');
	}
}

static void decode_worst(struct decoder *decoder, const json_t *item, const struct culprits *table,
			 struct worst_wait *wait)
{
	const char *key = decode_text(decoder, item, "cause");
	struct pairs pairs;

	decode_named(decoder, item, &wait->thread);
	wait->cpu = decode_int(decoder, item, "cpu", 0, MAX_CPUS - 1);
	wait->realtime_ns = decode_counter(decoder, item, "realtime_ns");
	wait->wait_ns = decode_counter(decoder, item, "wait_ns");
	for (enum wait_cause cause = 0; cause < NR_WAIT_CAUSES; cause++)
		if (!strcmp(key, wait_cause_keys[cause]))
			wait->cause = cause;
	if (cause_has_waker(wait->cause))
		decode_named(decoder, json_object_get(item, "waker"), &wait->waker);
	decode_pairs(decoder, item, "delayed_by", table->count, &pairs);
	wait->nr_culprits = MIN(pairs.count, WORST_CULPRITS);
	for (size_t i = 0; i < wait->nr_culprits; i++)
		wait->delayed_by[i] = culprit_in(table, &pairs, i);
	wait->estimate = decode_flag(decoder, item, "estimate");
	decode_strip(decoder, decode_text(decoder, item, "strip"), wait);
}

static void decode_machine(struct decoder *decoder, const json_t *object,
			   const struct culprits *table, struct machine_latency *machine)
{
	const json_t *cpus = decode_array(decoder, object, "cpus", MAX_CPUS);
	const json_t *worst = decode_array(decoder, object, "worst", MOST_WORST_WAITS);

	for (size_t i = 0; i < json_array_size(cpus) && !decoder->failed; i++) {
		const json_t *item = json_array_get(cpus, i);
		const int cpu = decode_int(decoder, item, "cpu", 0, MAX_CPUS - 1);

		decode_histogram(decoder, item, machine_latency_cpu(machine, cpu));
	}
	for (size_t i = 0; i < json_array_size(worst) && !decoder->failed; i++)
		decode_worst(decoder, json_array_get(worst, i), table,
			     ARRAY_APPEND(machine->worst.items, machine->worst.count));
}

void latency_decode(struct decoder *decoder, const json_t *exact, struct switch_log *log,
		    struct sample *sample)
{
	const json_t *object = json_object_get(exact, "latency"), *culprits, *threads;
	struct culprits table = { 0 };

	if (!decode_has(exact, "latency"))
		return;
	log->timed_waits = true;
	log->hook_ns = decode_counter(decoder, object, "hook_ns");
	culprits = decode_array(decoder, object, "culprits", MOST_ITEMS);
	threads = decode_array(decoder, object, "threads", MOST_ITEMS);
	for (size_t i = 0; i < json_array_size(culprits) && !decoder->failed; i++)
		*ARRAY_APPEND(table.items, table.count) =
			decode_culprit(decoder, json_array_get(culprits, i), sample);
	for (size_t i = 0; i < json_array_size(threads) && !decoder->failed; i++) {
		struct thread_latency *thread = ARRAY_APPEND(log->threads, log->nr_threads);

		decode_thread(decoder, json_array_get(threads, i), &table, thread);
		thread->cgroup = cgroup_if_any(decoder, json_array_get(threads, i), sample);
	}
	decode_machine(decoder, object, &table, &log->latency);
	culprits_free(&table);
}
