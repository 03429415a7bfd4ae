// SPDX-License-Identifier: MIT
/* Random samples, written as the kernel or the recorder would, must be read back as they were. */
#include "tests/unit/unit.h"

#include <inttypes.h>

#include "base/text.h"
#include "parse/record_index.h"
#include "parse/schedstat.h"
#include "store/codec/codec.h"
#include "store/codec/sample_codec.h"
#include "tests/unit/dice.h"
#include "tests/unit/samples.h"

enum {
	ROUNDS = 300,
	MOST_CPUS = 96
};

#define assert_same(a, b, member) \
	assert_memory_equal(&(a)->member, &(b)->member, sizeof((a)->member))

static const char *const names[] = { "SMT", "CLS", "DIE", "NUMA" };

static void roll_counters(uint64_t *counters, size_t count)
{
	for (size_t i = 0; i < count; i++)
		counters[i] = roll_counter();
}

static void roll_domain(struct cpu_sample *cpu, bool split_imbalance)
{
	struct domain_sample *domain = ARRAY_APPEND(cpu->domains, cpu->nr_domains);
	struct cpumask span = { 0 };

	cpumask_add(&span, cpu->id);
	cpumask_add(&span, roll(MOST_CPUS));
	domain->span = cpumask_intern(&span);
	domain->name = intern_text(names[roll(ARRAY_SIZE(names))]);
	for (int field = 0; field < NR_DOMAIN_FIELDS; field++)
		if (field_exists(field, split_imbalance))
			domain->counters[field] = (uint32_t)roll_counter();
}

/* All that /proc/schedstat holds. */
static struct sample *roll_schedstat(bool split_imbalance)
{
	struct sample *sample = sample_new(NULL);

	sample->split_imbalance = split_imbalance;
	sample->jiffies = roll_counter();
	for (int id = roll(4); id < MOST_CPUS; id += 1 + roll(40)) {
		struct cpu_sample *cpu = sample_add_cpu(sample, id);

		cpu->has_sched = true;
		roll_counters(cpu->sched, NR_CPU_FIELDS);
		for (int levels = roll(5); levels; levels--)
			roll_domain(cpu, split_imbalance);
	}
	return sample;
}

static void assert_same_schedstat(const struct sample *a, const struct sample *b, bool named)
{
	assert_same(a, b, jiffies);
	assert_same(a, b, split_imbalance);
	assert_int_equal(a->nr_cpus, b->nr_cpus);
	for (const struct cpu_sample *x = a->cpus, *y = b->cpus; x < a->cpus + a->nr_cpus;
	     x++, y++) {
		assert_same(x, y, id);
		assert_same(x, y, sched);
		assert_int_equal(x->nr_domains, y->nr_domains);
		for (size_t level = 0; level < x->nr_domains; level++) {
			assert_ptr_equal(named ? x->domains[level].name : NULL,
					 y->domains[level].name);
			assert_ptr_equal(x->domains[level].span, y->domains[level].span);
			assert_same(x, y, domains[level].counters);
		}
	}
}

static void print_domain(struct buffer *text, const struct domain_sample *domain, int version)
{
	const uint64_t *words = domain->span->words;

	buffer_printf(text, " %s %" PRIx64 ",%08" PRIx64 ",%08" PRIx64,
		      version == 17 ? domain->name : "", words[1], words[0] >> 32,
		      words[0] & UINT32_MAX);
	for (int field = 0; field < NR_DOMAIN_FIELDS; field++) {
		const int block = field / NR_BALANCE_FIELDS;
		const int swap = block == BALANCE_BUSY	 ? NR_BALANCE_FIELDS
				 : block == BALANCE_IDLE ? -NR_BALANCE_FIELDS
							 : 0;

		if (field_exists(field, version == 17))
			buffer_printf(text, " %u",
				      domain->counters[field + (version == 15 ? swap : 0)]);
	}
}

static void print_schedstat(struct buffer *text, const struct sample *sample, int version)
{
	static const char *const breaks[] = { "\n", "\r\n", "  \n\n", "\n> ", "\n$ date\n" };
	const char *newline = breaks[roll(ARRAY_SIZE(breaks))];

	buffer_clear(text);
	buffer_printf(text, "version %d%stimestamp %" PRIu64, version, newline, sample->jiffies);
	for (const struct cpu_sample *cpu = sample->cpus; cpu < sample->cpus + sample->nr_cpus;
	     cpu++) {
		buffer_printf(text, "%scpu%d", newline, cpu->id);
		for (int field = 0; field < NR_CPU_FIELDS; field++)
			buffer_printf(text, " %" PRIu64, cpu->sched[field]);
		for (size_t level = 0; level < cpu->nr_domains; level++) {
			buffer_printf(text, "%sdomain%zu", newline, level);
			print_domain(text, &cpu->domains[level], version);
		}
	}
}

TEST(schedstat_of_every_version)
{
	struct buffer text = { 0 };
	struct error error;

	for (int round = 0; round < ROUNDS; round++) {
		const int version = 15 + roll(3);
		struct sample *sample = roll_schedstat(version == 17), *copy = sample_new(NULL);
		struct schedstat_reader reader = { 0 };

		print_schedstat(&text, sample, version);
		reader.rest = span_of_buffer(&text);
		assert_int_equal(schedstat_read(&reader, copy, &error), 1);
		assert_same_schedstat(sample, copy, version == 17);
		sample_release(sample);
		sample_release(copy);
	}
	buffer_free(&text);
}

static struct optional roll_optional(void)
{
	return roll(2) ? (struct optional){ roll_counter(), true } : (struct optional){ 0 };
}

static void roll_state(struct thread_state *state)
{
	state->state = "RSDI"[roll(5)];
	state->cpu = roll(MOST_CPUS);
	state->present = roll(2) ? COUNTERS_BEFORE(roll(NR_THREAD_COUNTERS + 1))
				 : (uint32_t)roll(COUNTER_BIT(NR_THREAD_COUNTERS));
	for (int i = 0; i < NR_THREAD_COUNTERS; i++)
		if (state->present & COUNTER_BIT(i))
			roll_counters(&state->counters[i], 1);
}

static void roll_thread(struct thread *thread, int tid)
{
	thread->pid = 1 + roll(tid);
	thread->tid = tid;
	thread->start_ticks = roll_counter();
	for (int i = roll(COMM_SIZE); i--;)
		thread->comm[i] = (char)(1 + roll(127));
	thread->policy = roll(8);
	thread->priority = roll(40) - 20;
	thread->kernel = roll(2);
	thread->affinity = roll(2) ? cpus_of("1,64-8191") : NULL;
	thread->cgroup = roll(2) ? intern_text("/a \"b\"/\u00e9") : NULL;
	roll_state(&thread->before);
	roll_state(&thread->now);
}

static struct sample *roll_sample(void)
{
	struct sample *sample = roll_schedstat(roll(2));

	sample->sequence = roll_counter();
	sample->monotonic_ns = roll_counter();
	sample->realtime_ns = roll_counter();
	sample->exits = roll_counter();
	sample->schedstats = (enum schedstats_state)roll(3);
	sample->no_threads = (enum reason)roll(NR_REASONS);
	sample->threads_hidden = roll(2);
	sample->pressure_us = roll_optional();
	sample->scan_ns = roll_optional();
	for (struct cpu_sample *cpu = sample->cpus; cpu < sample->cpus + sample->nr_cpus; cpu++) {
		cpu->has_ticks = roll(2);
		roll_counters(cpu->ticks, cpu->has_ticks ? NR_TICK_KINDS : 0);
		cpu->usage_ns = roll_optional();
		cpu->events[EVENT_CYCLES].why =
			roll(2) ? (enum reason)roll(NR_REASONS) : REASON_NONE;
		cpu->events[EVENT_CYCLES].count =
			cpu->events[EVENT_CYCLES].why ? 0 : roll_counter();
	}
	for (int tid = 1 + roll(900); tid < 1000; tid += 1 + roll(300))
		roll_thread(ARRAY_APPEND(sample->threads, sample->nr_threads), tid);
	return sample;
}

static void assert_same_sample(const struct sample *a, const struct sample *b)
{
	assert_same_schedstat(a, b, true);
	assert_same(a, b, sequence);
	assert_same(a, b, monotonic_ns);
	assert_same(a, b, realtime_ns);
	assert_same(a, b, exits);
	assert_same(a, b, schedstats);
	assert_same(a, b, no_threads);
	assert_same(a, b, threads_hidden);
	assert_same(a, b, pressure_us.value);
	assert_same(a, b, pressure_us.present);
	assert_same(a, b, scan_ns.value);
	for (size_t i = 0; i < a->nr_cpus; i++) {
		assert_same(a, b, cpus[i].has_ticks);
		assert_same(a, b, cpus[i].ticks);
		assert_same(a, b, cpus[i].usage_ns.value);
		assert_same(a, b, cpus[i].events[EVENT_CYCLES].count);
		assert_same(a, b, cpus[i].events[EVENT_CYCLES].why);
	}
	assert_int_equal(a->nr_threads, b->nr_threads);
	/* Both arrays were zeroed as they grew, padding and all. */
	for (size_t i = 0; i < a->nr_threads; i++)
		assert_same(a, b, threads[i]);
}

TEST(a_recorded_sample)
{
	struct buffer text = { 0 };
	struct error error;

	for (int round = 0; round < ROUNDS; round++) {
		struct sample *sample = roll_sample(), *copy;
		const struct header header = { .machine = plain_machine,
					       .topology = sample->topology };
		json_t *object;

		buffer_clear(&text);
		json_text_append(&text, sample_encode(sample, &header));
		assert_null(strchr(text.data, '\n'));
		object = json_text_parse(span_of_buffer(&text), 1, &error);
		copy = sample_decode(object, &header, &error);
		assert_non_null(copy);
		assert_same_sample(sample, copy);
		json_decref(object);
		sample_release(sample);
		sample_release(copy);
	}
	buffer_free(&text);
}

static void assert_indexed(const char *text)
{
	static const char *const expected[] = { "{\"comm\":\"}\\\"\\\\\"}",
						"{\n \"a\": [{\n }]\n}" };
	struct record_index record_index = { .line = 1 };
	struct error error;

	for (struct span rest = span_of(text); rest.length;) {
		const size_t length = 1 + (size_t)roll((int)rest.length);

		assert_false(record_index_feed(&record_index, (struct span){ rest.start, length },
					       &error));
		rest = (struct span){ rest.start + length, rest.length - length };
	}
	assert_false(record_index_finish(&record_index, &error));
	assert_int_equal(record_index.nr_records, ARRAY_SIZE(expected));
	for (size_t i = 0; i < ARRAY_SIZE(expected); i++) {
		const struct record *record = &record_index.records[i];

		assert_true(span_is((struct span){ text + record->offset, (size_t)record->length },
				    expected[i]));
		assert_int_equal(record->line, 2 + i);
	}
	record_index_free(&record_index);
}

TEST(samples_are_found_however_the_text_arrives)
{
	for (int round = 0; round < ROUNDS; round++) {
		assert_indexed(
			"{\"note\":\"samples\",\"x\":[{}]}\n{\"comm\":\"}\\\"\\\\\"}\n{\n \"a\": [{\n }]\n}\n");
		assert_indexed(
			"{\"samples\":[\n{\"comm\":\"}\\\"\\\\\"},\n{\n \"a\": [{\n }]\n}],\"x\":[{}]}");
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(schedstat_of_every_version),
		cmocka_unit_test(a_recorded_sample),
		cmocka_unit_test(samples_are_found_however_the_text_arrives),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
