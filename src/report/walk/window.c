// SPDX-License-Identifier: MIT
/* The sections of the report that describe a stretch of time on a machine. */
#include <stdlib.h>

#include "base/memory.h"
#include "model/latency/latency_metrics.h"
#include "model/metrics/cpu_metrics.h"
#include "model/metrics/domain_metrics.h"
#include "model/metrics/gaps.h"
#include "model/metrics/task_metrics.h"
#include "model/metrics/tree.h"
#include "report/walk/walk.h"
#include "store/codec/codec.h"

static const struct metric unattributed = { .name = "unattributed_s",
					    .unit = UNIT_SECONDS,
					    .help = "busy time of tasks that no poll saw" },
			   share = { .name = "share_pct",
				     .unit = UNIT_PERCENT,
				     .help = "time on this CPU / elapsed" };

static void walk_domain(struct section *section, const struct domain_interval *domain)
{
	const struct short_string label = domain_label(domain);
	struct section counters;

	section->texts[LABEL_SCOPE] = label.text;
	section_set(section, "name", encode_text(domain->name));
	section_set(section, "label", encode_text(label.text));
	section_set(section, "name_inferred", json_boolean(domain->inferred));
	section_metrics(section, domain_metrics, NR_DOMAIN_METRICS, domain);
	counters = section_counters(section, "counters");
	for (int i = 0; i < NR_DOMAIN_COUNTERS; i++)
		if (domain_has_counter(domain, &domain_counters[i]))
			section_metrics(&counters, &domain_counters[i], 1, domain);
	section->texts[LABEL_SCOPE] = NULL;
}

static void walk_cpu_figures(const struct section *section, const struct cpu_interval *cpu)
{
	struct section counters;

	section_metrics(section, cpu_metrics, NR_CPU_METRICS, cpu);
	counters = section_counters(section, "counters");
	for (int field = 0; field < NR_CPU_FIELDS; field++)
		section_tally(&counters, &cpu_counters[field], &cpu->tallies[field]);
	counters = section_counters(section, "events");
	section_metrics(&counters, cpu_event_counters, NR_CPU_EVENTS, cpu);
}

static void walk_summary(const struct section *root, const struct interval *window,
			 const struct summary *summary)
{
	const struct section section = section_object(root, "summary", SUBJECT_MACHINE);
	struct latency machine = latency_of_machine(window);

	section_figure(&section, &unattributed, unattributed_s(window));
	section_metrics(&section, system_metrics, NR_SYSTEM_METRICS, window);
	walk_cpu_figures(&section, &summary->cpus);
	walk_waits(&section, window, &machine.waits);
	latency_free(&machine);
	section_list(&section, "levels");
	for (size_t i = 0; i < summary->nr_levels; i++) {
		struct section level = section_item(&section, "levels", SUBJECT_LEVEL);

		walk_domain(&level, &summary->levels[i].domain);
	}
}

static void name_task(struct section *section, const struct task *task)
{
	const bool is_sum = task_is_sum(task);

	if (!is_sum) {
		section_label_number(section, LABEL_PID, task->pid);
		section_label_number(section, LABEL_TID, task->tid);
	}
	section->texts[LABEL_NAME] = task->comm;
	section_set(section, "pid", is_sum ? json_null() : json_integer(task->pid));
	section_set(section, "tid", is_sum ? json_null() : json_integer(task->tid));
	section_set(section, "comm", encode_text(task->comm));
	if (is_sum)
		section_set(section, "sum_of_threads", json_integer(task->sum_threads));
}

static void walk_runners(const struct section *cpu, const struct interval *window,
			 struct runners runners)
{
	section_list(cpu, "tasks");
	for (const struct placement *on = runners.placements;
	     on < ARRAY_END(runners.placements, runners.count); on++) {
		struct section runner = section_item(cpu, "tasks", SUBJECT_RUNNER);

		name_task(&runner, &window->tasks.tasks[on->task]);
		json_add_figure(runner.json, "run_s",
				value_estimate(seconds(on->run_ns), on->estimate), UNIT_SECONDS);
		section_figure(&runner, &share, runner_share(window, on));
	}
}

static struct section walk_cpu(const struct section *root, const struct cpu_interval *cpu)
{
	struct section section = section_item(root, "cpus", SUBJECT_CPU);

	section_label_number(&section, LABEL_CPU, cpu->id);
	section_set(&section, "cpu", json_integer(cpu->id));
	walk_cpu_figures(&section, cpu);
	section_list(&section, "domains");
	for (size_t level = 0; level < cpu->nr_domains; level++) {
		struct section domain = section_item(&section, "domains", SUBJECT_DOMAIN);

		section_set(&domain, "level", json_integer((json_int_t)level));
		section_set(&domain, "cpus", encode_cpus(cpu->domains[level].span));
		encode_flag(domain.json.object, "retired", cpu->domains[level].retired);
		walk_domain(&domain, &cpu->domains[level]);
	}
	return section;
}

/* CSV has no column for text, so it gives the user beside the ID, and the command beside the PID.
 */
static void walk_process(const struct section *item, const struct process_info *process,
			 bool with_cmdline)
{
	static const struct metric
		uid = { .name = "uid", .unit = UNIT_COUNT, .help = "effective user" },
		ppid = { .name = "ppid", .unit = UNIT_COUNT, .help = "parent process" },
		pid = { .name = "process", .unit = UNIT_COUNT, .help = "its process" };
	const char *cmdline = process && with_cmdline ? process->cmdline : NULL;
	struct section raw = *item;

	section_set(item, "process_name", process ? encode_text(process->name) : json_null());
	section_set(item, "ppid",
		    process && process->pid ? json_integer(process->ppid) : json_null());
	section_set(item, "uid", process ? json_integer(process->uid) : json_null());
	section_set(item, "user", process ? encode_text(process->user) : json_null());
	section_set(item, "command_line", cmdline ? encode_text(cmdline) : json_null());
	if (!process)
		return;
	raw.raw = true;
	if (process->pid) {
		section_row(&raw, &pid, value_of(process->pid), cmdline ? cmdline : process->name);
		section_row(&raw, &ppid, value_of(process->ppid), NULL);
	}
	section_row(&raw, &uid, value_of(process->uid), process->user);
}

static void walk_task(const struct section *root, const struct task_row *row)
{
	const struct task *task = &row->task;
	const char state[] = { task->state, '\0' };
	const bool has_policy = !task->short_lived && task->policy != POLICY_MIXED;
	struct section item = section_item(root, "tasks", SUBJECT_TASK), counters;
	struct latency latency = task->latency ? *task->latency : (struct latency){ 0 };

	latency_mark(&latency, row->waits.partial);
	name_task(&item, task);
	section_metrics(&item, task_metrics, NR_TASK_METRICS, row);
	counters = section_counters(&item, "counters");
	section_metrics(&counters, task_counters, NR_TASK_COUNTERS, row);
	walk_latency(&item, row->interval, &latency);
	walk_process(&item, task->process, row->interval->last->export_cmdlines);
	section_set(&item, "last_cpu", json_integer(task->cpu));
	section_set(&item, "affinity", encode_cpus(task->affinity));
	section_set(&item, "cgroup", task->cgroup ? encode_text(task->cgroup) : json_null());
	section_set(&item, "state", task->short_lived ? json_null() : encode_text(state));
	section_set(&item, "policy",
		    has_policy ? json_string(policy_name(task->policy)) : json_null());
	section_set(&item, "priority", has_policy ? json_integer(task->priority) : json_null());
	encode_flag(item.json.object, "fleeting", task->short_lived);
	encode_flag(item.json.object, "exited_threads", task->exited_threads);
}

/* The flat formats list who ran on each CPU after all the tasks. */
static void walk_cpus_and_tasks(const struct section *root, const struct interval *window)
{
	const struct task_rows threads = task_rows_by_thread(window);
	const struct runners runners = runners_make(window);
	struct section *cpus = xcalloc(window->nr_cpus, sizeof(*cpus));

	section_list(root, "cpus");
	for (size_t i = 0; i < window->nr_cpus; i++) {
		cpus[i] = walk_cpu(root, &window->cpus[i]);
		walk_waits(&cpus[i], window, latency_of_cpu(window, window->cpus[i].id));
	}
	section_list(root, "tasks");
	for (size_t i = 0; i < threads.count; i++)
		walk_task(root, &threads.rows[i]);
	for (size_t i = 0; i < window->nr_cpus; i++)
		walk_runners(&cpus[i], window, runners_on(runners, window->cpus[i].id));
	free(cpus);
	free(runners.placements);
	free(threads.rows);
}

static void walk_quotas(const struct section *root, const struct interval *window)
{
	const struct cgroup_interval *quota;

	section_list(root, "cgroups");
	for (size_t i = 0; (quota = cgroup_table_quota(&window->cgroups, i)); i++) {
		struct section item = section_item(root, "cgroups", SUBJECT_CGROUP);

		item.texts[LABEL_NAME] = quota->path;
		section_set(&item, "cgroup", encode_text(quota->path));
		section_metrics(&item, quota_metrics, NR_QUOTA_METRICS, quota);
	}
}

static json_t *moves_by_level(const struct interval *window)
{
	json_t *list = json_array();
	struct level_moves *levels;
	struct tree tree;
	size_t count;

	tree_make(&tree, window);
	levels = tree_moves_by_level(&tree, &count);
	for (size_t i = 0; i < count; i++)
		json_array_append_new(list,
				      json_pack("{so sI}", "label",
						encode_text(domain_label(&levels[i].level).text),
						"count", (json_int_t)levels[i].moves.sum));
	free(levels);
	tree_free(&tree);
	return list;
}

/* The last row has all the waits from its start on. */
static json_t *preempted_waits(const struct histogram *waits)
{
	enum {
		LAST_ROW = 23
	};
	json_t *rows = json_array();
	uint64_t left = waits->count;

	for (int step = 0; step <= LAST_ROW; step++) {
		const uint64_t count =
			step < LAST_ROW ? histogram_count_in_doubling(waits, step) : left;

		json_array_append_new(rows, json_pack("{sf sI}", "from_s",
						      seconds(doubling_start_ns(step)), "count",
						      (json_int_t)count));
		left -= count;
	}
	return rows;
}

static json_t *exact_of(json_t *unavailable, const struct interval *window)
{
	const struct value recorded = tally_total(&window->tallies[TALLY_RECORDED_SWITCHES]);
	json_t *moves, *exact;

	if (!value_known(recorded)) {
		json_note_missing(unavailable, "exact", recorded.why);
		return json_null();
	}
	moves = json_array();
	for (const struct move *move = window->latency.moves;
	     move < ARRAY_END(window->latency.moves, window->latency.nr_moves); move++)
		json_array_append_new(moves, json_pack("{si si sI}", "from", move->from, "to",
						       move->to, "count", (json_int_t)move->count));
	exact = json_pack("{ss so so so}", "scope", "machine", "waits",
			  preempted_waits(&window->latency.preempted), "migrations", moves,
			  "migrations_by_level", moves_by_level(window));
	/* Records were lost, so each count may be too low. */
	if (recorded.estimate)
		json_object_set_new(
			exact, "estimated",
			json_pack("[sss]", "waits", "migrations", "migrations_by_level"));
	return exact;
}

/* The means are over the intervals whose samples were summed. */
static json_t *summed_of(const struct summed_counts *summed)
{
	return json_pack("{sI sf sf}", "intervals", (json_int_t)summed->nr_polls, "mean_threads",
			 (double)summed->nr_threads / summed->nr_polls, "mean_cgroups",
			 (double)summed->nr_cgroups / summed->nr_polls);
}

static void add_machine(struct json_target to, const struct interval *window, double start_s)
{
	const struct machine *machine = window->machine;
	const struct value elapsed_s = interval_elapsed_s(window);
	const enum reason no_jiffies = elapsed_s.why ? elapsed_s.why : window->last->no_schedstat;

	json_object_set_new(to.object, "hz", json_integer(machine->hz));
	json_object_set_new(to.object, "hz_assumed", json_boolean(machine->hz_assumed));
	json_object_set_new(to.object, "start_s", json_real(start_s));
	json_object_set_new(to.object, "intervals", json_integer(window->nr_polls));
	json_object_set_new(to.object, "since_boot", json_boolean(machine->since_boot));
	json_add_figure(to, "jiffies",
			no_jiffies ? value_missing(no_jiffies) : value_of((double)window->jiffies),
			UNIT_COUNT);
	if (window->gap)
		json_object_set_new(to.object, "gap", encode_reason(window->gap));
	if (window->summed.nr_polls)
		json_object_set_new(to.object, "folded", summed_of(&window->summed));
	if (window->first->realtime_ns)
		json_object_set_new(to.object, "start_unix_s",
				    json_real(seconds(window->first->realtime_ns)));
	json_add_figure(to, "unix_time_s",
			window->last->realtime_ns ? value_of(seconds(window->last->realtime_ns))
						  : value_missing(REASON_NOT_RECORDED),
			UNIT_SECONDS);
	json_object_set_new(to.object, "host",
			    machine->host[0] ? encode_text(machine->host) : json_null());
	json_object_set_new(to.object, "kernel",
			    machine->kernel[0] ? encode_text(machine->kernel) : json_null());
	json_object_set_new(to.object, "schedstat_version",
			    machine->schedstat_version ? json_integer(machine->schedstat_version)
						       : json_null());
	if (machine->note[0])
		json_object_set_new(to.object, "note", encode_text(machine->note));
}

void walk_window(const struct section *root, const struct report *report)
{
	const struct interval *window = report->window;
	struct summary summary;
	struct gaps gaps;

	summary_make(&summary, window);
	gaps = gaps_find(window, &summary);
	for (size_t i = 0; i < gaps.count; i++)
		json_note_missing(root->json.unavailable, gaps.items[i].key, gaps.items[i].why);
	section_figure(root, &elapsed_metric, interval_elapsed_s(window));
	add_machine(root->json, window, report->start_s);
	walk_scheduler(root, report);
	walk_summary(root, window, &summary);
	walk_cpus_and_tasks(root, window);
	walk_victims(root, window);
	walk_quotas(root, window);
	walk_groups(root, report);
	section_set(root, "exact", exact_of(root->json.unavailable, window));
	summary_free(&summary);
}
