// SPDX-License-Identifier: MIT
#include "store/codec/task_codec.h"

#include <limits.h>

#include "base/memory.h"
#include "base/text.h"
#include "store/codec/fold/fold_codec.h"
#include "store/codec/group_codec.h"
#include "store/codec/latency_codec.h"

enum {
	MOST_ITEMS = 1 << 20
};

/* The row ends before the first counter that is missing. Those after that go by name. */
static json_t *encode_state(const struct thread_state *state)
{
	const char letter[] = { state->state, '\0' };
	json_t *named = NULL;
	size_t in_row = 0;

	while (in_row < NR_THREAD_COUNTERS && state->present & COUNTER_BIT(in_row))
		in_row++;
	for (size_t i = in_row; i < NR_THREAD_COUNTERS; i++) {
		if (!(state->present & COUNTER_BIT(i)))
			continue;
		named = named ? named : json_object();
		json_object_set_new(named, thread_counters[i].name,
				    encode_counter(state->counters[i]));
	}
	return json_pack("{so si so so*}", "state", encode_text(letter), "cpu", state->cpu,
			 "counters", encode_row(state->counters, in_row), "named", named);
}

static void encode_nonzero(json_t *object, const char *key, uint64_t number)
{
	encode_optional(object, key, (struct optional){ number, number > 0 });
}

static json_t *encode_thread(const struct thread *thread)
{
	json_t *item = json_pack("{si si so so si si}", "pid", thread->pid, "tid", thread->tid,
				 "start_ticks", encode_counter(thread->start_ticks), "comm",
				 encode_text(thread->comm), "policy", thread->policy, "priority",
				 thread->priority);

	encode_flag(item, "kernel", thread->kernel);
	if (thread->affinity)
		json_object_set_new(item, "affinity", encode_cpus(thread->affinity));
	if (thread->cgroup)
		json_object_set_new(item, "cgroup", encode_text(thread->cgroup));
	encode_nonzero(item, "unread_ns", thread->unread_ns);
	encode_nonzero(item, "exited_threads_ns", thread->exited_threads_ns);
	encode_flag(item, "siblings_folded", thread->siblings_folded);
	encode_flag(item, "was_frozen", thread->was_frozen);
	if (thread->folded.nr_threads)
		sum_encode(item, &thread->folded);
	else
		json_object_set_new(item, "before", encode_state(&thread->before));
	json_object_set_new(item, "now", encode_state(&thread->now));
	return item;
}

void tasks_encode(json_t *object, const struct sample *sample)
{
	json_t *threads = json_array(), *sums = json_array();

	for (size_t i = 0; i < sample->nr_threads; i++)
		json_array_append_new(sample->threads[i].folded.nr_threads ? sums : threads,
				      encode_thread(&sample->threads[i]));
	encode_reason_if_any(object, "no_threads", sample->no_threads);
	encode_flag(object, "many_active", sample->many_active);
	encode_flag(object, "threads_hidden", sample->threads_hidden);
	encode_nonzero(object, "threads_unread", sample->threads_unread);
	json_object_set_new(object, "exits", encode_counter(sample->exits));
	json_object_set_new(object, "threads", threads);
	encode_array_if_any(object, "thread_sums", sums);
	if (sample->folded)
		json_object_set_new(object, "folded", fold_totals_encode(sample->folded));
	groups_encode(object, sample);
	latency_log_encode(object, sample);
}

static void decode_state(struct decoder *decoder, const json_t *object, struct thread_state *state)
{
	const json_t *named = json_object_get(object, "named");

	state->state = decode_text(decoder, object, "state")[0];
	state->cpu = decode_int(decoder, object, "cpu", 0, MAX_CPUS - 1);
	state->present = COUNTERS_BEFORE(
		decode_row(decoder, object, "counters", state->counters, 0, NR_THREAD_COUNTERS));
	for (int i = 0; named && i < NR_THREAD_COUNTERS; i++) {
		if (decode_has(named, thread_counters[i].name)) {
			state->counters[i] =
				decode_counter(decoder, named, thread_counters[i].name);
			state->present |= COUNTER_BIT(i);
		}
	}
}

static void decode_thread(struct decoder *decoder, const json_t *item, int least_tid,
			  struct sample *sample)
{
	struct thread *thread = ARRAY_APPEND(sample->threads, sample->nr_threads);

	thread->pid = decode_int(decoder, item, "pid", 1, INT_MAX - 1);
	thread->tid = decode_int(decoder, item, "tid", least_tid, INT_MAX - 1);
	thread->start_ticks = decode_counter(decoder, item, "start_ticks");
	TEXT_COPY(thread->comm, decode_text(decoder, item, "comm"));
	thread->policy = decode_int(decoder, item, "policy", INT_MIN, INT_MAX);
	thread->priority = decode_int(decoder, item, "priority", INT_MIN, INT_MAX);
	thread->kernel = decode_flag(decoder, item, "kernel");
	thread->affinity = decode_cpus(decoder, item, "affinity");
	thread->cgroup = decode_has(item, "cgroup") ? decode_cgroup(decoder, item, sample) : NULL;
	thread->unread_ns = decode_optional(decoder, item, "unread_ns").value;
	thread->exited_threads_ns = decode_optional(decoder, item, "exited_threads_ns").value;
	thread->siblings_folded = decode_flag(decoder, item, "siblings_folded");
	thread->was_frozen = decode_flag(decoder, item, "was_frozen");
	decode_state(decoder, json_object_get(item, "now"), &thread->now);
	thread->before.cpu = thread->now.cpu;
	if (decode_has(item, "sum_of"))
		sum_decode(decoder, item, &thread->folded);
	else
		decode_state(decoder, json_object_get(item, "before"), &thread->before);
}

static void decode_threads(struct decoder *decoder, const json_t *items, struct sample *sample)
{
	for (size_t i = 0; i < json_array_size(items) && !decoder->failed; i++)
		decode_thread(decoder, json_array_get(items, i),
			      sample->nr_threads ? sample->threads[sample->nr_threads - 1].tid : 1,
			      sample);
}

void tasks_decode(struct decoder *decoder, const json_t *object, struct sample *sample)
{
	const json_t *threads = decode_array(decoder, object, "threads", MOST_ITEMS);

	if (!threads)
		decode_fail(decoder, "threads", "an array");
	sample->no_threads = decode_reason(decoder, object, "no_threads");
	sample->many_active = decode_flag(decoder, object, "many_active");
	sample->threads_hidden = decode_flag(decoder, object, "threads_hidden");
	sample->threads_unread = decode_optional(decoder, object, "threads_unread").value;
	sample->exits = decode_counter(decoder, object, "exits");
	decode_threads(decoder, threads, sample);
	decode_threads(decoder, decode_array(decoder, object, "thread_sums", MOST_ITEMS), sample);
	if (decode_has(object, "folded"))
		sample->folded = fold_totals_decode(decoder, json_object_get(object, "folded"));
	groups_decode(decoder, object, sample);
	if (decoder->version == 1 && !sample->nr_cgroups)
		format1_decode_quotas(decoder, object, sample);
	latency_log_decode(decoder, object, sample);
}
