// SPDX-License-Identifier: MIT
/* The members of the JSON report that describe a stretch of time on a machine. */
#include <stdlib.h>

#include "model/metrics/cpu_metrics.h"
#include "model/metrics/domain_metrics.h"
#include "model/metrics/gaps.h"
#include "model/metrics/task_metrics.h"
#include "model/metrics/tree.h"
#include "report/json/figures.h"
#include "store/codec/codec.h"

static void add_domain_figures(struct json_target to, const struct domain_interval *domain)
{
	const struct json_target counters = json_target_new(to.unavailable);

	json_object_set_new(to.object, "name", encode_text(domain->name));
	json_object_set_new(to.object, "label", encode_text(domain_label(domain).text));
	json_object_set_new(to.object, "name_inferred", json_boolean(domain->inferred));
	for (int i = 0; i < NR_DOMAIN_COUNTERS; i++)
		if (domain_has_counter(domain, &domain_counters[i]))
			json_add_metrics(counters, &domain_counters[i], 1, domain);
	json_add_metrics(to, domain_metrics, NR_DOMAIN_METRICS, domain);
	json_object_set_new(to.object, "counters", counters.object);
}

static json_t *domains_of(json_t *unavailable, const struct cpu_interval *cpu)
{
	json_t *domains = json_array();

	for (size_t level = 0; level < cpu->nr_domains; level++) {
		const struct domain_interval *domain = &cpu->domains[level];
		json_t *item = json_pack("{si so}", "level", (int)level, "cpus",
					 encode_cpus(domain->span));

		encode_flag(item, "retired", domain->retired);
		add_domain_figures((struct json_target){ item, unavailable }, domain);
		json_array_append_new(domains, item);
	}
	return domains;
}

static void add_cpu_figures(struct json_target to, const struct cpu_interval *cpu)
{
	const struct json_target counters = json_target_new(to.unavailable);

	json_add_metrics(to, cpu_metrics, NR_CPU_METRICS, cpu);
	for (int field = 0; field < NR_CPU_FIELDS; field++)
		json_add_tally(counters, cpu_counters[field].name, &cpu->tallies[field]);
	json_object_set_new(to.object, "counters", counters.object);
	json_object_set_new(
		to.object, "events",
		json_of_metrics(to.unavailable, cpu_event_counters, NR_CPU_EVENTS, cpu));
}

static json_t *name_task(const struct task *task)
{
	return json_pack("{si si so}", "pid", task->pid, "tid", task->tid, "comm",
			 encode_text(task->comm));
}

static json_t *runners_of(json_t *unavailable, const struct interval *window,
			  struct runners runners)
{
	json_t *list = json_array();

	for (size_t i = 0; i < runners.count; i++) {
		const struct placement *placement = &runners.placements[i];
		const struct json_target to = { name_task(&window->tasks.tasks[placement->task]),
						unavailable };

		json_add_figure(to, "run_s",
				value_estimate(seconds(placement->run_ns), placement->estimate),
				UNIT_SECONDS);
		json_add_figure(to, "share_pct", runner_share(window, placement), UNIT_PERCENT);
		json_array_append_new(list, to.object);
	}
	return list;
}

static json_t *cpus_of(json_t *unavailable, const struct interval *window)
{
	const struct runners runners = runners_make(window);
	json_t *cpus = json_array();

	for (const struct cpu_interval *cpu = window->cpus; cpu < window->cpus + window->nr_cpus;
	     cpu++) {
		json_t *item = json_pack("{si}", "cpu", cpu->id);

		add_cpu_figures((struct json_target){ item, unavailable }, cpu);
		json_object_set_new(item, "domains", domains_of(unavailable, cpu));
		json_object_set_new(item, "tasks",
				    runners_of(unavailable, window, runners_on(runners, cpu->id)));
		json_array_append_new(cpus, item);
	}
	free(runners.placements);
	return cpus;
}

static json_t *summary_of(json_t *unavailable, const struct interval *window,
			  const struct summary *summary)
{
	const struct json_target to = json_target_new(unavailable);
	json_t *levels = json_array();

	add_cpu_figures(to, &summary->cpus);
	json_add_metrics(to, system_metrics, NR_SYSTEM_METRICS, window);
	json_add_figure(to, "unattributed_s", unattributed_s(window), UNIT_SECONDS);
	for (size_t i = 0; i < summary->nr_levels; i++) {
		const struct json_target level = json_target_new(unavailable);

		add_domain_figures(level, &summary->levels[i].domain);
		json_array_append_new(levels, level.object);
	}
	json_object_set_new(to.object, "levels", levels);
	return to.object;
}

static json_t *task_of(json_t *unavailable, const struct task_row *row)
{
	const struct task *task = &row->task;
	const char state[] = { task->state, '\0' };
	json_t *item = name_task(task);

	json_add_metrics((struct json_target){ item, unavailable }, task_metrics, NR_TASK_METRICS,
			 row);
	json_object_set_new(item, "counters",
			    json_of_metrics(unavailable, task_counters, NR_TASK_COUNTERS, row));
	json_object_set_new(item, "last_cpu", json_integer(task->cpu));
	json_object_set_new(item, "affinity", encode_cpus(task->affinity));
	json_object_set_new(item, "cgroup", task->cgroup ? encode_text(task->cgroup) : json_null());
	json_object_set_new(item, "state", task->short_lived ? json_null() : encode_text(state));
	json_object_set_new(item, "policy",
			    task->short_lived ? json_null()
					      : json_string(policy_name(task->policy)));
	json_object_set_new(item, "priority",
			    task->short_lived ? json_null() : json_integer(task->priority));
	encode_flag(item, "fleeting", task->short_lived);
	return item;
}

static json_t *tasks_of(json_t *unavailable, const struct interval *window)
{
	const struct task_rows threads = task_rows_by_thread(window);
	json_t *tasks = json_array();

	for (size_t i = 0; i < threads.count; i++)
		json_array_append_new(tasks, task_of(unavailable, &threads.rows[i]));
	free(threads.rows);
	return tasks;
}

static json_t *cgroups_of(json_t *unavailable, const struct interval *window)
{
	json_t *cgroups = json_array();

	for (size_t i = 0; i < window->nr_quotas; i++) {
		json_t *item = json_pack("{so}", "cgroup", encode_text(window->quotas[i].path));

		json_add_metrics((struct json_target){ item, unavailable }, quota_metrics,
				 NR_QUOTA_METRICS, &window->quotas[i]);
		json_array_append_new(cgroups, item);
	}
	return cgroups;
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

static json_t *exact_of(json_t *unavailable, const struct interval *window)
{
	const struct value recorded = tally_total(&window->tallies[TALLY_RECORDED_SWITCHES]);
	json_t *waits, *moves;

	if (!value_known(recorded)) {
		json_note_missing(unavailable, "exact", recorded.why);
		return json_null();
	}
	waits = json_array();
	moves = json_array();
	for (int bucket = 0; bucket < NR_WAIT_BUCKETS; bucket++)
		json_array_append_new(waits,
				      json_pack("{sf sI}", "from_s", wait_bucket_start_s(bucket),
						"count", (json_int_t)window->waits[bucket]));
	for (const struct move *move = window->moves; move < window->moves + window->nr_moves;
	     move++)
		json_array_append_new(moves, json_pack("{si si sI}", "from", move->from, "to",
						       move->to, "count", (json_int_t)move->count));
	return json_pack("{so so so}", "waits", waits, "migrations", moves, "migrations_by_level",
			 moves_by_level(window));
}

static void add_machine(struct json_target to, const struct interval *window, double start_s)
{
	const struct machine *machine = window->machine;
	const struct value elapsed_s = interval_elapsed_s(window);
	const enum reason no_jiffies = elapsed_s.why ? elapsed_s.why : window->last->no_schedstat;

	json_add_figure(to, "elapsed_s", elapsed_s, UNIT_SECONDS);
	json_object_set_new(to.object, "hz", json_integer(machine->hz));
	json_object_set_new(to.object, "hz_assumed", json_boolean(machine->hz_assumed));
	json_object_set_new(to.object, "start_s", json_real(start_s));
	json_object_set_new(to.object, "intervals", json_integer(window->nr_polls));
	json_object_set_new(to.object, "since_boot", json_boolean(machine->since_boot));
	json_add_figure(to, "jiffies",
			no_jiffies ? value_missing(no_jiffies) : value_of((double)window->jiffies),
			UNIT_COUNT);
	json_add_figure(to, "unix_time_s",
			window->last->realtime_ns ? value_of(seconds(window->last->realtime_ns))
						  : value_missing(REASON_NOT_RECORDED),
			UNIT_SECONDS);
	json_object_set_new(to.object, "kernel",
			    machine->kernel[0] ? encode_text(machine->kernel) : json_null());
	json_object_set_new(to.object, "schedstat_version",
			    machine->schedstat_version ? json_integer(machine->schedstat_version)
						       : json_null());
	if (machine->note[0])
		json_object_set_new(to.object, "note", encode_text(machine->note));
}

void json_add_window(struct json_target to, const struct report *report)
{
	const struct interval *window = report->window;
	struct summary summary;
	struct gaps gaps;

	summary_make(&summary, window);
	gaps = gaps_find(window, &summary);
	for (size_t i = 0; i < gaps.count; i++)
		json_note_missing(to.unavailable, gaps.items[i].key, gaps.items[i].why);
	add_machine(to, window, report->start_s);
	json_object_set_new(to.object, "cpus", cpus_of(to.unavailable, window));
	json_object_set_new(to.object, "summary", summary_of(to.unavailable, window, &summary));
	json_object_set_new(to.object, "tasks", tasks_of(to.unavailable, window));
	json_object_set_new(to.object, "cgroups", cgroups_of(to.unavailable, window));
	json_object_set_new(to.object, "exact", exact_of(to.unavailable, window));
	summary_free(&summary);
}
