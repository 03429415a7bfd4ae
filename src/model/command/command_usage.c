// SPDX-License-Identifier: MIT
#include "model/command/command_usage.h"

#include <math.h>

#include "base/memory.h"
#include "model/metrics/task_metrics.h"
#include "model/sample/thread.h"

/* Figures that come from reading processes are estimates unless they saw this much of the time. */
#define SEEN_ALL 0.99
/* With a fifth of the time seen, the scaled wait has been a sixth of the kernel's figure. */
#define SEEN_ENOUGH_TO_SHOW 0.5
/* A rough wait still tells threads that queue from threads that do not. */
#define SEEN_ENOUGH_TO_JUDGE 0.1
/* Of the time that its threads were runnable. */
#define SHORT_OF_CPUS_WAIT 0.15
#define FULL_USE 0.85
#define MOSTLY_ASLEEP_CPUS 0.5
/* Starting a program takes about a millisecond, and that says nothing of what limits it. */
#define SHORTEST_JUDGED_S 0.05

const char *const command_limit_names[NR_COMMAND_LIMITS] = {
	[LIMIT_CPUS] = "cpus",
	[LIMIT_PARALLEL_WORK] = "parallel-work",
	[LIMIT_SLEEP] = "sleep",
	[LIMIT_NEITHER] = "neither",
};

static struct value command_figure(const void *usage, int metric)
{
	return ((const struct command_usage *)usage)->figures[metric];
}

static struct value program_figure(const void *usage, int metric)
{
	return ((const struct program_usage *)usage)->figures[metric];
}

#define COMMAND_METRIC(id, name, heading, unit, help) \
	[id] = { name, heading, unit, command_figure, id, help }

const struct metric command_metrics[NR_COMMAND_METRICS] = {
	COMMAND_METRIC(COMMAND_ELAPSED, "elapsed_s", "elapsed", UNIT_SECONDS,
		       "how long the command ran"),
	COMMAND_METRIC(COMMAND_RUN, "run_s", "CPU time", UNIT_SECONDS,
		       "CPU time of the command and its descendants"),
	COMMAND_METRIC(COMMAND_WAIT, "wait_s", "wait time", UNIT_SECONDS,
		       "their time on a run queue"),
	COMMAND_METRIC(COMMAND_CPUS, "cpus_utilized", "CPUs", UNIT_RATIO,
		       "mean number of CPUs that they kept busy"),
	COMMAND_METRIC(COMMAND_WAITING, "threads_waiting", "queue", UNIT_RATIO,
		       "mean number of their threads that waited for a CPU"),
	COMMAND_METRIC(COMMAND_UNNAMED, "unnamed_s", "unnamed", UNIT_SECONDS,
		       "their CPU time that no listed program accounts for"),
};

const struct metric program_metrics[NR_PROGRAM_METRICS] = {
	[PROGRAM_PROCESSES] = { "processes", "processes", UNIT_COUNT, program_figure,
				PROGRAM_PROCESSES,
				"processes of that name since the command started" },
	[PROGRAM_RUN] = { "run_s", "CPU time", UNIT_SECONDS, program_figure, PROGRAM_RUN,
			  "their CPU time" },
};

static double gain_s(uint64_t from_ns, uint64_t to_ns)
{
	return seconds(clamped_delta(from_ns, to_ns));
}

/* What all tasks waited, which the command cannot have exceeded; INFINITY if unknown. */
static double machine_wait_s(const struct interval *window)
{
	double wait_ns = window->nr_cpus < window->last->nr_cpus ? INFINITY : 0;

	for (size_t i = 0; i < window->nr_cpus; i++) {
		const struct tally *delay = &window->cpus[i].tallies[CPU_RUN_DELAY];
		const struct value total = tally_total(delay);

		wait_ns += total.estimate ? INFINITY : value_or(total, INFINITY);
	}
	return wait_ns / NS_PER_S;
}

/*
 * Threads that exited unread are taken to have waited as much, for their run time, as the rest.
 * Missing unless the rest had @least_seen of the CPU time.
 */
static struct value total_wait(const struct command_usage *usage, const struct interval *window,
			       double least_seen)
{
	const struct value run = usage->figures[COMMAND_RUN];
	const double seen_run_s = gain_s(usage->from->seen_run_ns, usage->to->seen_run_ns);
	const double seen_wait_s = gain_s(usage->from->seen_wait_ns, usage->to->seen_wait_ns);

	if (seen_run_s >= SEEN_ALL * run.number)
		return value_estimate(seen_wait_s, run.estimate);
	if (seen_run_s < least_seen * run.number)
		return value_missing(REASON_EXITED);
	return value_estimate(
		fmax(fmin(seen_wait_s * run.number / seen_run_s, machine_wait_s(window)),
		     seen_wait_s),
		true);
}

static int heaviest_first(const void *a, const void *b)
{
	return ORDER(((const struct program_usage *)b)->figures[PROGRAM_RUN].number,
		     ((const struct program_usage *)a)->figures[PROGRAM_RUN].number);
}

static void list_programs(struct command_usage *usage)
{
	const struct command_sample *from = usage->from, *to = usage->to;
	struct value unnamed = usage->figures[COMMAND_RUN];
	bool missed_some;

	for (size_t i = 0; i < to->nr_programs; i++) {
		const struct command_program *program = &to->programs[i];
		const double run_s = gain_s(i < from->nr_programs ? from->programs[i].run_ns : 0,
					    program->run_ns);

		unnamed.number = fmax(unnamed.number - run_s, 0);
		if (run_s > 0)
			usage->programs[usage->nr_programs++] = (struct program_usage){
				program->name,
				{ [PROGRAM_PROCESSES] = value_of((double)program->processes),
				  [PROGRAM_RUN] = value_of(run_s) }
			};
	}
	missed_some = unnamed.estimate ||
		      unnamed.number > (1 - SEEN_ALL) * usage->figures[COMMAND_RUN].number;
	for (size_t i = 0; i < usage->nr_programs; i++)
		for (int metric = 0; metric < NR_PROGRAM_METRICS; metric++)
			usage->programs[i].figures[metric].estimate = missed_some;
	usage->figures[COMMAND_UNNAMED] = unnamed;
	ARRAY_SORT(usage->programs, usage->nr_programs, heaviest_first);
}

static struct value cpus_of_others(const struct command_usage *usage, const struct interval *window)
{
	double busy = 0;

	if (!usage->nr_cpus || !value_known(usage->figures[COMMAND_CPUS]))
		return value_missing(REASON_NOT_RECORDED);
	cpumask_for_each(id, usage->to->allowed) {
		const struct cpu_interval *cpu = interval_cpu(window, id);
		const struct value share = cpu ? tally_share(&cpu->tallies[TALLY_BUSY_NS])
					       : value_missing(REASON_NOT_RECORDED);

		if (!value_known(share))
			return share;
		busy += share.number;
	}
	return value_estimate(fmax(busy - usage->figures[COMMAND_CPUS].number, 0), true);
}

/* What the window's own polls, which are fewer than the command's reads, saw of it. */
static void find_its_tasks(struct command_usage *usage, const struct interval *window)
{
	uint64_t listed_ns = 0, throttled_ns = 0;

	for (size_t i = 0; i < window->tasks.nr_tasks; i++) {
		const struct task *task = &window->tasks.tasks[i];
		const struct cgroup_interval *quota;

		if (!process_is_in_tree(task->process, usage->to->pid))
			continue;
		listed_ns += task->counters[THREAD_RUN_NS];
		quota = cgroup_table_quota_over(&window->cgroups, task->cgroup);
		if (cgroup_throttled_ns(quota) > throttled_ns) {
			throttled_ns = cgroup_throttled_ns(quota);
			usage->quota = quota;
		}
	}
	usage->unlisted_s = fmax(usage->figures[COMMAND_RUN].number - seconds(listed_ns), 0);
}

static enum command_limit find_limit(const struct command_usage *usage,
				     const struct interval *window)
{
	const struct value cpus = usage->figures[COMMAND_CPUS];
	const struct value waiting = value_ratio(total_wait(usage, window, SEEN_ENOUGH_TO_JUDGE),
						 usage->figures[COMMAND_ELAPSED]);

	if (!value_known(waiting) || cpus.estimate || !usage->nr_cpus ||
	    usage->figures[COMMAND_ELAPSED].number < SHORTEST_JUDGED_S)
		return LIMIT_UNKNOWN;
	if (cpus.number + waiting.number < MOSTLY_ASLEEP_CPUS)
		return LIMIT_SLEEP;
	if (waiting.number >= SHORT_OF_CPUS_WAIT * (cpus.number + waiting.number))
		return LIMIT_CPUS;
	return cpus.number >= FULL_USE * usage->nr_cpus ? LIMIT_NEITHER : LIMIT_PARALLEL_WORK;
}

/* A window over several recordings may hold several commands. It then describes the last. */
bool command_usage_make(struct command_usage *usage, const struct interval *window)
{
	static const struct command_sample at_start;
	const struct command_sample *from, *to;
	struct value *figures = usage->figures;

	if (!window || !window->last || !window->last->command)
		return false;
	from = window->first->command;
	to = window->last->command;
	if (!from || from->pid != to->pid || from->elapsed_ns > to->elapsed_ns)
		from = &at_start;
	*usage = (struct command_usage){ .from = from,
					 .to = to,
					 .nr_cpus = to->allowed ? cpumask_count(to->allowed) : 0 };
	figures[COMMAND_ELAPSED] = value_of(gain_s(from->elapsed_ns, to->elapsed_ns));
	figures[COMMAND_RUN] = value_estimate(gain_s(from->run_ns, to->run_ns),
					      from->run_is_lower_bound || to->run_is_lower_bound);
	figures[COMMAND_WAIT] = total_wait(usage, window, SEEN_ENOUGH_TO_SHOW);
	figures[COMMAND_CPUS] = value_ratio(figures[COMMAND_RUN], figures[COMMAND_ELAPSED]);
	figures[COMMAND_WAITING] = value_ratio(figures[COMMAND_WAIT], figures[COMMAND_ELAPSED]);
	usage->others_cpus = cpus_of_others(usage, window);
	usage->limit = find_limit(usage, window);
	find_its_tasks(usage, window);
	list_programs(usage);
	return true;
}

/* The CPU time used by @at_s into the command, on a straight line between the nearest steps. */
static double run_s_at(const struct command_sample *sample, double at_s)
{
	const double step_s = seconds(sample->step_ns);
	const size_t passed = (size_t)fmin(at_s / step_s, (double)sample->nr_steps);
	const bool is_tail = passed == sample->nr_steps;
	const double start_s = (double)passed * step_s;
	const double length_s = is_tail ? seconds(sample->elapsed_ns) - start_s : step_s;
	const double low_s = passed ? (double)sample->steps_us[passed - 1] / 1e6 : 0;
	const double high_s =
		is_tail ? seconds(sample->run_ns) : (double)sample->steps_us[passed] / 1e6;

	return length_s > 0 ? low_s + (high_s - low_s) * (at_s - start_s) / length_s : high_s;
}

size_t command_usage_over_time(const struct command_usage *usage, double *cpus, size_t most)
{
	const struct command_sample *to = usage->to;
	const uint64_t elapsed_ns = to->elapsed_ns - usage->from->elapsed_ns;
	const size_t count = to->step_ns ? (size_t)MIN(elapsed_ns / to->step_ns, most) : 0;

	for (size_t i = 0; i < count; i++) {
		const double part_s = seconds(elapsed_ns) / (double)count;
		const double start_s = seconds(usage->from->elapsed_ns) + (double)i * part_s;

		cpus[i] = fmax(run_s_at(to, start_s + part_s) - run_s_at(to, start_s), 0) / part_s;
	}
	return count;
}
