// SPDX-License-Identifier: MIT
/* The source of --exact that loads hooks.bpf.c, and empties the memory that it shares with it. */
#include <stdlib.h>

#include "base/clock.h"
#include "base/memory.h"
#include "collect/bpf/object.h"
#include "collect/namespaces.h"
#include "collect/waits/wait_log.h"

enum {
	/* Each CPU has this capacity, at about 200 bytes each, until all together have the last. */
	MOST_CAPACITY = 1 << 14,
	LEAST_CAPACITY = 1 << 11,
	CAPACITY_OF_MACHINE = 1 << 18,

	/* How many switches we look at for long waits, which bounds our CPU time. */
	SWITCHES_EXAMINED_PER_S = 300000,
	SWITCHES_EXAMINED_PER_ROUND = 8192,
	LEAST_SWITCHES_PER_WAIT = 8,

	STORE_DELAY_NS = 5000
};

enum shared_array_id {
	CPUS,
	TOTALS,
	LONG_WAITS,
	HISTORY,
	NR_ARRAYS
};

struct hooks {
	struct object *object;
	struct shared_array arrays[NR_ARRAYS];
	struct hook_constants constants;
	size_t nr_cpus;
	int64_t clock_offset_ns;
	uint64_t period;       /* as hook_cpu.period */
	uint32_t *running;     /* by CPU: the tid that was on it at the start of the period */
	uint64_t log_start_ns; /* 0 until a poll has begun a log */
	struct wait_log log;
};

static struct hook_cpu *cpu_at(const struct hooks *hooks, size_t cpu)
{
	return (struct hook_cpu *)hooks->arrays[CPUS].items + cpu;
}

static uint64_t kernel_time_ns(const struct hooks *hooks)
{
	return monotonic_ns() - (uint64_t)hooks->clock_offset_ns;
}

/* A hook is over within a microsecond, unless a hypervisor has stopped its CPU. */
static void await_hook(const struct hook_cpu *cpu)
{
	for (int tries = 0; tries < 10000 && __atomic_load_n(&cpu->in_hook, __ATOMIC_SEQ_CST);
	     tries++)
		if (tries >= 1000)
			usleep(100);
}

/*
 * A hook sets in_hook and then reads the period with no memory barrier, which would cost every
 * switch. So in_hook can be trusted only once the store has had time to leave that CPU.
 */
static void await_stores(void)
{
	const uint64_t until_ns = monotonic_ns() + STORE_DELAY_NS;

	while (monotonic_ns() < until_ns)
		continue;
}

/* Turns the hooks to their other halves. Gives the period that has ended. */
static uint64_t begin_period(struct hooks *hooks)
{
	const uint64_t ended = hooks->period;

	hooks->period = (kernel_time_ns(hooks) & ~UINT64_C(1)) | (~ended & 1);
	for (size_t cpu = 0; cpu < hooks->nr_cpus; cpu++)
		__atomic_store_n(&cpu_at(hooks, cpu)->period, hooks->period, __ATOMIC_SEQ_CST);
	await_stores();
	for (size_t cpu = 0; cpu < hooks->nr_cpus; cpu++)
		await_hook(cpu_at(hooks, cpu));
	return ended;
}

static void take_totals(struct hooks *hooks, int cpu, uint64_t ended)
{
	const struct hook_half *half = &cpu_at(hooks, (size_t)cpu)->halves[ended & 1];
	const struct hook_total *totals = hooks->arrays[TOTALS].items;
	struct log_builder *builder = &hooks->log.builder;

	totals += (2 * (size_t)cpu + (ended & 1)) * hooks->constants.capacity;
	for (uint32_t i = 0; i < half->nr_totals; i++)
		wait_log_add_total(&hooks->log, &totals[i], cpu);
	if (half->last_switch_ns)
		hooks->running[cpu] = half->running_tid;
	wait_log_add_running(&hooks->log, hooks->running[cpu], cpu,
			     clamped_delta(MAX(half->last_switch_ns, ended), hooks->period));
	if (half->idle_timeslices)
		log_builder_run(builder, (struct task_id){ 0, 0 }, cpu)->timeslices +=
			half->idle_timeslices;
	builder->log.lost += half->lost;
	builder->log.hook_ns += half->cost_ns;
}

/* The hooks go on overwriting the oldest switches while we read, so those are left out. */
static struct switch_history history_of(const struct hooks *hooks, size_t cpu)
{
	const uint64_t capacity = hooks->constants.capacity;
	const uint64_t end = __atomic_load_n(&cpu_at(hooks, cpu)->nr_switches, __ATOMIC_ACQUIRE);
	const struct hook_switch *rings = hooks->arrays[HISTORY].items;

	return (struct switch_history){ rings + cpu * capacity, capacity - 1,
					clamped_delta(capacity - capacity / 8, end), end };
}

/* How many switches the long waits of a period may have examined. */
struct budget {
	size_t each;
	size_t spare; /* for the few that hold many more than the rest */
};

static struct budget budget_of(const struct hooks *hooks, uint64_t ended)
{
	const double all = SWITCHES_EXAMINED_PER_ROUND +
			   SWITCHES_EXAMINED_PER_S * seconds(clamped_delta(ended, hooks->period));
	double waits = 1, each;

	for (size_t cpu = 0; cpu < hooks->nr_cpus; cpu++)
		waits += cpu_at(hooks, cpu)->halves[ended & 1].nr_long_waits;
	each = CLAMP(all / 2 / waits, LEAST_SWITCHES_PER_WAIT, MOST_CAPACITY);
	return (struct budget){ (size_t)each, (size_t)MAX(all - each * waits, 0) };
}

static void take_long_waits(struct hooks *hooks, uint64_t ended)
{
	const uint64_t to_realtime_ns = clock_ns(CLOCK_REALTIME) - kernel_time_ns(hooks);
	const size_t room = hooks->constants.capacity / TOTALS_PER_LONG_WAIT;
	struct switch_history *histories = xcalloc(hooks->nr_cpus, sizeof(*histories));
	struct blame blame = { .histories = histories,
			       .nr_cpus = hooks->nr_cpus,
			       .seen = &hooks->log.seen };
	struct budget budget = budget_of(hooks, ended);

	for (size_t cpu = 0; cpu < hooks->nr_cpus; cpu++) {
		const struct hook_long_wait *wait = hooks->arrays[LONG_WAITS].items;

		wait += (2 * cpu + (ended & 1)) * room;
		for (uint32_t left = cpu_at(hooks, cpu)->halves[ended & 1].nr_long_waits; left;
		     left--, wait++) {
			histories[cpu] = history_of(hooks, cpu);
			if (wait->wait.moved_ns)
				histories[wait->wait.moved_from_cpu] =
					history_of(hooks, wait->wait.moved_from_cpu);
			blame.most_switches = budget.each + budget.spare;
			wait_log_add_long_wait(&hooks->log, &blame, wait, (int)cpu,
					       wait->end_ns + to_realtime_ns);
			budget.spare -=
				MIN(budget.spare, clamped_delta(budget.each, blame.nr_examined));
		}
	}
	blame_free(&blame);
	free(histories);
}

/* It takes all up to now, which for a poll is microseconds after @until_ns. */
static void hooks_drain(void *state, uint64_t until_ns)
{
	struct hooks *hooks = state;
	uint64_t ended;

	(void)until_ns;
	object_clear_wakeups(hooks->object);
	ended = begin_period(hooks);
	for (size_t cpu = 0; cpu < hooks->nr_cpus; cpu++)
		take_totals(hooks, (int)cpu, ended);
	seen_tasks_describe(&hooks->log.seen);
	take_long_waits(hooks, ended);
	for (size_t cpu = 0; cpu < hooks->nr_cpus; cpu++)
		cpu_at(hooks, cpu)->halves[ended & 1] = (struct hook_half){ 0 };
}

/* Each CPU's idle task has the time that the others leave. */
static void add_idle_time(struct hooks *hooks, const struct sample *sample)
{
	uint64_t *busy_ns = xcalloc(hooks->nr_cpus, sizeof(*busy_ns));
	struct log_builder *builder = &hooks->log.builder;

	for (size_t i = 0; i < builder->log.nr_runs; i++)
		busy_ns[builder->log.runs[i].cpu] += builder->log.runs[i].run_ns;
	for (size_t i = 0; i < sample->nr_cpus; i++) {
		const int cpu = sample->cpus[i].id;

		if ((size_t)cpu < hooks->nr_cpus)
			log_builder_run(builder, (struct task_id){ 0, 0 }, cpu)->run_ns =
				clamped_delta(hooks->log_start_ns + busy_ns[cpu], hooks->period);
	}
	free(busy_ns);
}

static struct switch_log *hooks_finish(void *state, struct sample *sample)
{
	struct hooks *hooks = state;
	const bool began_at_a_poll = hooks->log_start_ns;
	struct switch_log *log;

	add_idle_time(hooks, sample);
	log = wait_log_finish(&hooks->log, &sample->held);
	hooks->log_start_ns = hooks->period;
	if (began_at_a_poll)
		return log;
	switch_log_free(log);
	return NULL;
}

static int hooks_fd(const void *state)
{
	return object_wakeup_fd(((const struct hooks *)state)->object);
}

static void hooks_close(void *state)
{
	struct hooks *hooks = state;

	object_close(hooks->object);
	wait_log_free(&hooks->log);
	free(hooks->running);
	free(hooks);
}

static int load(struct hooks *hooks, struct error *error)
{
	const size_t cpus = hooks->nr_cpus;
	size_t capacity = MOST_CAPACITY;

	if (!proc_has_global_pids())
		return error_set(error, "BPF's task IDs would not match /proc in a PID namespace");
	while (capacity > LEAST_CAPACITY && capacity * cpus > CAPACITY_OF_MACHINE)
		capacity /= 2;
	hooks->constants.capacity = (uint32_t)capacity;
	hooks->arrays[CPUS] = (struct shared_array){ "cpus", cpus, NULL };
	hooks->arrays[TOTALS] = (struct shared_array){ "totals", 2 * cpus * capacity, NULL };
	hooks->arrays[LONG_WAITS] =
		(struct shared_array){ "long_waits", 2 * cpus * capacity / TOTALS_PER_LONG_WAIT,
				       NULL };
	hooks->arrays[HISTORY] = (struct shared_array){ "history", cpus * capacity, NULL };
	hooks->object =
		object_load(&(struct object_plan){ .image = IMAGE_HOOKS,
						   .constants = &hooks->constants,
						   .constants_size = sizeof(hooks->constants),
						   .arrays = hooks->arrays,
						   .nr_arrays = NR_ARRAYS,
						   .wakeup_map = "wakeups" },
			    error);
	if (!hooks->object)
		return -1;
	begin_period(hooks);
	return object_attach(hooks->object, error);
}

static void *hooks_open(const struct sample *latest, struct task_names names, struct error *error)
{
	struct hooks *hooks = xcalloc(1, sizeof(*hooks));

	(void)latest;
	hooks->nr_cpus = object_possible_cpus();
	hooks->running = xcalloc(hooks->nr_cpus, sizeof(*hooks->running));
	hooks->clock_offset_ns = monotonic_offset_ns();
	hooks->log.seen.names = names;
	if (!load(hooks, error))
		return hooks;
	hooks_close(hooks);
	return NULL;
}

const struct switch_source bpf_source = { hooks_open, hooks_fd, hooks_drain, hooks_finish,
					  hooks_close };
