// SPDX-License-Identifier: MIT
/*
 * Random runs, each taken three ways: live, through a plain recording, and through a recorder's
 * folder, which sums the light threads. All three must give the same totals, or mark the figure.
 */
#include "unit.h"

#include "base/text.h"
#include "dice.h"
#include "model/findings/findings.h"
#include "model/groups/group_metrics.h"
#include "model/interval/summed_sample.h"
#include "model/interval/summing.h"
#include "model/latency/latency_metrics.h"
#include "model/metrics/task_metrics.h"
#include "samples.h"
#include "store/codec/sample_codec.h"

enum {
	NR_CPUS = 4,
	NR_SECONDS = 8,
	MOST_THREADS = 12
};

enum source {
	POLLS,
	PERF,
	BPF,
	NR_SOURCES
};

struct process {
	int pid;
	int name, cgroup; /* their numbers */
	int nr_threads;	  /* 0 once it has exited */
	struct thread_state threads[MOST_THREADS];
};

/* The made-up machine. */
static struct world {
	enum source source;
	int nr_names, nr_cgroups;
	int percent_active;
	int last_pid;
	struct process *processes;
	size_t nr_processes;
	uint64_t *usage_ns, *usage_before; /* of each cgroup */
	uint64_t busy_ns[NR_CPUS];
} world;

static bool chance(int percent)
{
	return roll(100) < percent;
}

/* Most are light, so the heaviest threads differ from one second to the next. */
static uint64_t roll_time_ns(void)
{
	return 1 + (uint64_t)roll(chance(10) ? 10 * NS_PER_MS : NS_PER_MS / 2);
}

static const char *cgroup_path(struct sample *sample, int number)
{
	char path[32] = "";

	TEXT_APPEND(path, "/jobs/%d", number);
	return intern_text_in(&sample->held, path);
}

static void start_process(struct process *process)
{
	world.last_pid += MOST_THREADS + 1;
	*process = (struct process){ .pid = world.last_pid,
				     .name = roll(world.nr_names),
				     .cgroup = roll(world.nr_cgroups),
				     .nr_threads = chance(10) ? MOST_THREADS : 1 };
	for (int i = 0; i < process->nr_threads; i++)
		process->threads[i].present = COUNTERS_BEFORE(THREAD_WAKEUPS);
}

static struct short_string name_of(const struct process *process, int index)
{
	struct short_string name = { "" };

	TEXT_APPEND(name.text, index ? "worker" : "job%d", process->name);
	return name;
}

/* Runs a thread for a while, and gives what its counters gain. Its TID is the PID plus @index. */
static struct thread_state run(struct sample *sample, const struct process *process, int index)
{
	const struct thread_state gain = { { roll_time_ns(), roll_time_ns(), 1 },
					   .cpu = roll(NR_CPUS) };
	const uint64_t wait_ns = gain.counters[THREAD_WAIT_NS];
	const struct thread_id id = { process->pid, process->pid + index, 1 };
	struct logged_thread *logged;

	world.busy_ns[gain.cpu] += gain.counters[THREAD_RUN_NS];
	world.usage_ns[process->cgroup] += gain.counters[THREAD_RUN_NS];
	if (!sample->latency)
		return gain;
	logged = latency_log_thread(sample->latency, id);
	TEXT_COPY(logged->comm, name_of(process, index).text);
	*logged_thread_stay(logged, gain.cpu) =
		(struct stay){ gain.cpu, gain.counters[THREAD_RUN_NS], 1 };
	if (world.source == BPF) {
		logged->cgroup = cgroup_path(sample, process->cgroup);
		histogram_add(&logged->latency.waits,
			      (struct bucket_count){ bucket_of(wait_ns), 1 }, wait_ns, wait_ns);
		culprits_add(&logged->latency.delayed_by,
			     &(struct culprit){ CULPRIT_SHORT, .wait_ns = wait_ns });
	}
	return gain;
}

static void poll_thread(struct sample *sample, struct process *process, int index)
{
	const struct short_string name = name_of(process, 0);
	const struct process_info info = { .pid = process->pid,
					   .start_ticks = 1,
					   .uid = (uint32_t)process->pid % 2,
					   .user = process->pid % 2 ? "odd" : "even",
					   .name = name.text };
	const struct thread_state gain = run(sample, process, index);
	struct thread_state *state = &process->threads[index];
	struct thread *thread = ARRAY_APPEND(sample->threads, sample->nr_threads);

	*thread = (struct thread){ .pid = process->pid,
				   .tid = process->pid + index,
				   .start_ticks = 1,
				   .cgroup = cgroup_path(sample, process->cgroup),
				   .process = process_info_intern(&sample->held, &info),
				   .before = *state };
	TEXT_COPY(thread->comm, name_of(process, index).text);
	for (int i = 0; i < NR_THREAD_COUNTERS; i++)
		state->counters[i] += gain.counters[i];
	state->state = 'S';
	state->cpu = gain.cpu;
	thread->now = *state;
	/* A thread that came and went leaves its time on the process's clock. */
	if (!index && chance(10))
		thread->exited_threads_ns =
			run(sample, process, MOST_THREADS).counters[THREAD_RUN_NS];
}

static void live_a_second(struct sample *sample, struct process *process)
{
	if (chance(3))
		process->name = roll(world.nr_names);
	if (chance(3))
		process->cgroup = roll(world.nr_cgroups);
	/* It exits, and so may a few successors, before the poll sees any of them. */
	while (chance(15)) {
		for (int i = 0; i < process->nr_threads; i++)
			run(sample, process, i);
		start_process(process);
	}
	for (int i = 0; i < process->nr_threads; i++)
		if (chance(world.percent_active) || !process->threads[i].state)
			poll_thread(sample, process, i);
}

static void add_cgroup(struct sample *sample, const char *path, uint64_t before, uint64_t now)
{
	struct cgroup_sample *cgroup = ARRAY_APPEND(sample->cgroups, sample->nr_cgroups);

	cgroup->path = intern_text_in(&sample->held, path);
	cgroup->before[CGROUP_USAGE_NS] = before;
	cgroup_count(&cgroup->now, CGROUP_USAGE_NS, now);
}

static void poll_cgroups(struct sample *sample)
{
	uint64_t before = 0, now = 0;

	for (int i = 0; i < world.nr_cgroups; i++) {
		before += world.usage_before[i];
		now += world.usage_ns[i];
	}
	add_cgroup(sample, "/", before, now);
	add_cgroup(sample, "/jobs", before, now);
	for (int i = 0; i < world.nr_cgroups; i++) {
		if (world.usage_ns[i] > world.usage_before[i])
			add_cgroup(sample, cgroup_path(sample, i), world.usage_before[i],
				   world.usage_ns[i]);
		world.usage_before[i] = world.usage_ns[i];
	}
}

static struct sample *take_sample(uint64_t second)
{
	struct sample *sample = sample_at(second, "0-3");

	sample->no_threads = REASON_NONE;
	if (world.source != POLLS) {
		sample->latency = xcalloc(1, sizeof(*sample->latency));
		sample->latency->timed = world.source == BPF;
	}
	for (size_t i = 0; i < world.nr_processes; i++)
		live_a_second(sample, &world.processes[i]);
	for (int cpu = 0; cpu < NR_CPUS; cpu++) {
		sample->cpus[cpu].usage_ns = (struct optional){ world.busy_ns[cpu], true };
		if (sample->latency)
			machine_latency_cpu(&sample->latency->machine, cpu);
	}
	poll_cgroups(sample);
	sample_sort_threads(sample);
	return sample;
}

static struct sample *write_and_read(const struct sample *sample)
{
	const struct header header = { .machine = plain_machine, .topology = sample->topology };
	json_t *object = sample_encode(sample, &header);
	struct error error;
	struct sample *copy = sample_decode(object, &header, &error);

	assert_non_null(copy);
	json_decref(object);
	return copy;
}

/* One way of taking the run. */
struct reader {
	struct sample *last;
	struct interval interval, window;
};

/* Takes over the sample. */
static void read_sample(struct reader *reader, struct sample *sample)
{
	interval_free(&reader->interval);
	if (reader->last) {
		interval_make(&reader->interval, &plain_machine, reader->last, sample);
		interval_add(&reader->window, &reader->interval);
	}
	sample_release(reader->last);
	reader->last = sample;
}

static void close_reader(struct reader *reader)
{
	sample_release(reader->last);
	interval_free(&reader->interval);
	interval_free(&reader->window);
}

struct run {
	struct reader live, plain, folder;
};

static void take_run(struct run *run, struct world settings)
{
	world = settings;
	world.processes = xcalloc(world.nr_processes, sizeof(*world.processes));
	world.usage_ns = xcalloc((size_t)world.nr_cgroups, sizeof(uint64_t));
	world.usage_before = xcalloc((size_t)world.nr_cgroups, sizeof(uint64_t));
	for (size_t i = 0; i < world.nr_processes; i++)
		start_process(&world.processes[i]);
	for (uint64_t second = 1; second <= NR_SECONDS; second++) {
		struct sample *sample = take_sample(second), *bounded;

		read_sample(&run->live, sample);
		read_sample(&run->plain, write_and_read(sample));
		bounded = sample_sum_light_threads(sample, &run->live.interval,
						   &(struct findings){ 0 });
		read_sample(&run->folder, write_and_read(bounded));
		sample_release(bounded);
	}
	free(world.processes);
	free(world.usage_ns);
	free(world.usage_before);
}

/* How many figures were found equal without being marked for a sum, and how many were not equal. */
static struct {
	int whole, different;
} seen;

static void assert_same_or_marked(struct value live, struct value other, bool partial)
{
	const bool same = live.why == other.why && live.number == other.number;

	assert_true(same || (partial && (other.estimate || !value_known(other))));
	seen.whole += same && !partial;
	seen.different += !same;
}

static void compare_group(const struct group *live, const struct group *other)
{
	static const enum group_metric totals[] = { GROUP_RUN_TIME, GROUP_WAIT_TIME,
						    GROUP_MEAN_WAIT, GROUP_P99, GROUP_MAX };

	for (size_t i = 0; i < ARRAY_SIZE(totals); i++)
		assert_same_or_marked(metric_value(&group_metrics[totals[i]], live),
				      metric_value(&group_metrics[totals[i]], other),
				      other->partial);
	assert_same_or_marked(latency_value(live->interval, &live->waits, LATENCY_COUNT),
			      latency_value(other->interval, &other->waits, LATENCY_COUNT),
			      other->partial);
	assert_true(other->nr_processes == live->nr_processes ||
		    !value_known(metric_value(&group_metrics[GROUP_PROCESSES], other)) ||
		    metric_value(&group_metrics[GROUP_PROCESSES], other).estimate);
}

static void compare_groups(const struct interval *live, const struct interval *other,
			   enum group_by by)
{
	struct groups expected = groups_make(live, by), actual = groups_make(other, by);

	for (size_t i = 0; i < expected.count; i++) {
		const struct group *group = groups_find(&actual, expected.all[i]->key);

		if (group)
			compare_group(expected.all[i], group);
		assert_true(other->tasks.lost || (group && !group->partial));
	}
	groups_free(&expected);
	groups_free(&actual);
}

static void compare_processes(const struct interval *live, const struct interval *other)
{
	const struct task_rows expected = task_rows_by_process(live);
	const struct task_rows actual = task_rows_by_process(other);

	for (size_t i = 0; i < actual.count; i++) {
		const struct task_row *row = &actual.rows[i], *whole = expected.rows;

		if (task_is_gathered_by_name(&row->task))
			continue;
		while (!task_row_includes(whole, &row->task))
			assert_true(++whole < expected.rows + expected.count);
		assert_same_or_marked(metric_value(&task_metrics[TASK_RUN_TIME], whole),
				      metric_value(&task_metrics[TASK_RUN_TIME], row),
				      row->waits.partial);
		assert_same_or_marked(metric_value(&task_latency_metrics[LATENCY_COUNT], whole),
				      metric_value(&task_latency_metrics[LATENCY_COUNT], row),
				      row->waits.partial);
	}
	free(expected.rows);
	free(actual.rows);
}

/* A report's victims have all their program's waits, and not only those of the rows that stayed. */
static void compare_victims(const struct interval *window)
{
	struct groups programs = groups_make(window, GROUP_BY_NAME);
	const struct task_rows victims = victims_rank_programs(&programs);

	for (size_t i = 0; i < victims.count; i++) {
		const struct group *program =
			groups_find_name(&programs, task_process_name(&victims.rows[i].task));

		if (program->has_sums)
			assert_int_equal(victims.rows[i].waits.count, program->waits.count);
	}
	free(victims.rows);
	groups_free(&programs);
}

static void assert_tasks_add_up_to_busy_time(const struct interval *window)
{
	double missing_s = -unattributed_s(window).number;

	for (size_t i = 0; i < window->nr_cpus; i++)
		missing_s += seconds(window->cpus[i].tallies[TALLY_BUSY_NS].sum);
	for (size_t i = 0; i < window->tasks.nr_tasks; i++)
		missing_s -= seconds(window->tasks.tasks[i].counters[THREAD_RUN_NS]);
	assert_float_equal(missing_s, 0, 1e-6);
}

static void check_run(struct world settings)
{
	struct run run = { 0 };
	const struct interval *others[] = { &run.plain.window, &run.folder.window };

	take_run(&run, settings);
	assert_int_equal(run.plain.window.tasks.lost, 0);
	assert_int_equal(run.folder.window.tasks.lost != 0, settings.nr_names > 100);
	for (size_t i = 0; i < ARRAY_SIZE(others); i++) {
		compare_groups(&run.live.window, others[i], GROUP_BY_NAME);
		compare_groups(&run.live.window, others[i], GROUP_BY_CGROUP);
		compare_processes(&run.live.window, others[i]);
		compare_victims(others[i]);
		assert_tasks_add_up_to_busy_time(others[i]);
	}
	close_reader(&run.live);
	close_reader(&run.plain);
	close_reader(&run.folder);
}

static void test_three_ways_agree(void **state)
{
	(void)state;
	for (int round = 0; round < 18; round++) {
		/* A third of the runs have more names and cgroups than a sample has room for. */
		const bool crowded = round % 9 >= 6;

		check_run((struct world){ .source = (enum source)(round % NR_SOURCES),
					  .nr_names = crowded ? 300 : 1 + roll(4),
					  .nr_cgroups = crowded ? 1 + roll(2) * 200 : 1 + roll(3),
					  .nr_processes = crowded ? 300 : 15 + (size_t)roll(100),
					  .percent_active = 50 + roll(51) });
	}
	assert_true(seen.whole > 1000 && seen.different > 100);
}

/* As a window does once a fork storm has given it too many rows. */
static void test_summing_a_window_keeps_its_totals(void **state)
{
	struct run run = { 0 };

	(void)state;
	take_run(&run, (struct world){ BPF, 2, 2, 80, .nr_processes = 400 });
	sums_replace_light(&run.plain.window.tasks, 400, &run.plain.window.held);
	assert_true(run.plain.window.tasks.nr_tasks < run.live.window.tasks.nr_tasks / 3);
	assert_int_equal(run.plain.window.tasks.lost, 0);
	compare_groups(&run.live.window, &run.plain.window, GROUP_BY_NAME);
	compare_groups(&run.live.window, &run.plain.window, GROUP_BY_CGROUP);
	compare_processes(&run.live.window, &run.plain.window);
	assert_tasks_add_up_to_busy_time(&run.plain.window);
	close_reader(&run.live);
	close_reader(&run.plain);
	close_reader(&run.folder);
}

/* Groups by name take a renamed row's time from table.renamed, so it must be there. */
TEST(test_a_rename_within_an_interval_loses_no_time)
{
	struct task_table interval = { 0 }, window = { 0 };
	struct task task = { .pid = 7, .tid = 7, .comm = "sh", .counters[THREAD_RUN_NS] = 10 };

	task_table_add(&interval, &task);
	TEXT_COPY(task.comm, "xz");
	task_table_add(&interval, &task);
	assert_true(interval.tasks[0].renamed);
	task_table_merge(&window, &interval, NULL);
	assert_false(window.tasks[0].renamed);

	TEXT_COPY(task.comm, "gzip");
	task_table_add(&window, &task);
	assert_int_equal(window.renamed->nr_tasks, 2);
	assert_int_equal(window.renamed->tasks[0].counters[THREAD_RUN_NS], 20);
	assert_int_equal(window.renamed->tasks[1].counters[THREAD_RUN_NS], 10);
	task_table_free(&interval);
	task_table_free(&window);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_three_ways_agree),
		cmocka_unit_test(test_a_rename_within_an_interval_loses_no_time),
		cmocka_unit_test(test_summing_a_window_keeps_its_totals),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
