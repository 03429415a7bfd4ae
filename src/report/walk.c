// SPDX-License-Identifier: MIT
#include "report/walk.h"

#include <stdlib.h>

#include "base/text.h"
#include "model/metrics/cpu_metrics.h"
#include "model/metrics/domain_metrics.h"
#include "model/metrics/summary.h"
#include "model/metrics/task_metrics.h"

const char *const subject_kind_names[NR_SUBJECT_KINDS] = { "machine", "cpu",	 "level",
							   "domain",  "task",	 "runner",
							   "cgroup",  "finding", "compare" };
const char *const label_names[NR_LABELS] = { "cpu", "scope", "pid", "tid", "name" };

/* Figures that have no table of their own. */
static const struct metric
	elapsed = { .name = "elapsed_s", .unit = UNIT_SECONDS, .help = "length of the window" },
	unattributed = { .name = "unattributed_s",
			 .unit = UNIT_SECONDS,
			 .help = "busy time of tasks that no poll saw" },
	share = { .name = "share_pct", .unit = UNIT_PERCENT, .help = "time on this CPU / elapsed" },
	held = { .name = "held_s",
		 .unit = UNIT_SECONDS,
		 .help = "how long the finding held in the window" },
	ratio = { .name = "cpu_time_ratio", .unit = UNIT_RATIO, .help = "B's CPU time over A's" },
	ratio_low = { .name = "cpu_time_ratio_low",
		      .unit = UNIT_RATIO,
		      .help = "lower end of that ratio's 95% interval" },
	ratio_high = { .name = "cpu_time_ratio_high",
		       .unit = UNIT_RATIO,
		       .help = "upper end of that ratio's 95% interval" };

struct walk {
	figure_fn visit;
	void *context;
	struct flat_figure figure;
	struct short_string numbers[NR_LABELS];
};

static void begin(struct walk *walk, enum subject_kind kind)
{
	walk->figure = (struct flat_figure){ .kind = kind };
}

static void label_number(struct walk *walk, enum label label, int number)
{
	snprintf(walk->numbers[label].text, sizeof(walk->numbers[label].text), "%d", number);
	walk->figure.labels[label] = walk->numbers[label].text;
}

static void give(struct walk *walk, const struct metric *metric, struct value value)
{
	walk->figure.metric = metric;
	walk->figure.value = value;
	walk->visit(walk->context, &walk->figure);
}

static void give_table(struct walk *walk, const struct metric *metrics, size_t count,
		       const void *subject, bool raw)
{
	walk->figure.raw = raw;
	for (size_t i = 0; i < count; i++)
		give(walk, &metrics[i], metric_value(&metrics[i], subject));
	walk->figure.raw = false;
}

static void walk_cpu(struct walk *walk, const struct cpu_interval *cpu)
{
	give_table(walk, cpu_metrics, NR_CPU_METRICS, cpu, false);
	for (int field = 0; field < NR_CPU_FIELDS; field++) {
		walk->figure.tally = &cpu->tallies[field];
		give_table(walk, &cpu_counters[field], 1, cpu, true);
	}
	walk->figure.tally = NULL;
	give_table(walk, cpu_event_counters, NR_CPU_EVENTS, cpu, true);
}

static void walk_domain(struct walk *walk, const struct domain_interval *domain)
{
	walk->numbers[LABEL_SCOPE] = domain_label(domain);
	walk->figure.labels[LABEL_SCOPE] = walk->numbers[LABEL_SCOPE].text;
	give_table(walk, domain_metrics, NR_DOMAIN_METRICS, domain, false);
	for (int i = 0; i < NR_DOMAIN_COUNTERS; i++)
		if (domain_has_counter(domain, &domain_counters[i]))
			give_table(walk, &domain_counters[i], 1, domain, true);
}

static void walk_cpus(struct walk *walk, const struct interval *window)
{
	struct summary summary;

	summary_make(&summary, window);
	begin(walk, SUBJECT_MACHINE);
	give(walk, &elapsed, interval_elapsed_s(window));
	give(walk, &unattributed, unattributed_s(window));
	give_table(walk, system_metrics, NR_SYSTEM_METRICS, window, false);
	walk_cpu(walk, &summary.cpus);
	begin(walk, SUBJECT_LEVEL);
	for (size_t i = 0; i < summary.nr_levels; i++)
		walk_domain(walk, &summary.levels[i].domain);
	for (const struct cpu_interval *cpu = window->cpus; cpu < window->cpus + window->nr_cpus;
	     cpu++) {
		begin(walk, SUBJECT_CPU);
		label_number(walk, LABEL_CPU, cpu->id);
		walk_cpu(walk, cpu);
		walk->figure.kind = SUBJECT_DOMAIN;
		for (size_t level = 0; level < cpu->nr_domains; level++)
			walk_domain(walk, &cpu->domains[level]);
	}
	summary_free(&summary);
}

static void begin_task(struct walk *walk, enum subject_kind kind, const struct task *task)
{
	begin(walk, kind);
	label_number(walk, LABEL_PID, task->pid);
	label_number(walk, LABEL_TID, task->tid);
	walk->figure.labels[LABEL_NAME] = task->comm;
}

static void walk_tasks(struct walk *walk, const struct interval *window)
{
	const struct task_rows threads = task_rows_by_thread(window);
	const struct runners runners = runners_make(window);

	for (size_t i = 0; i < threads.count; i++) {
		begin_task(walk, SUBJECT_TASK, &threads.rows[i].task);
		give_table(walk, task_metrics, NR_TASK_METRICS, &threads.rows[i], false);
		give_table(walk, task_counters, NR_TASK_COUNTERS, &threads.rows[i], true);
	}
	for (const struct placement *on = runners.placements;
	     on < runners.placements + runners.count; on++) {
		begin_task(walk, SUBJECT_RUNNER, &window->tasks.tasks[on->task]);
		label_number(walk, LABEL_CPU, on->cpu);
		if (interval_cpu(window, on->cpu))
			give(walk, &share, runner_share(window, on));
	}
	begin(walk, SUBJECT_CGROUP);
	for (size_t i = 0; i < window->nr_quotas; i++) {
		walk->figure.labels[LABEL_NAME] = window->quotas[i].path;
		give_table(walk, quota_metrics, NR_QUOTA_METRICS, &window->quotas[i], false);
	}
	free(threads.rows);
	free(runners.placements);
}

static void walk_findings(struct walk *walk, const struct finding_log *log)
{
	struct buffer cpus = { 0 };

	begin(walk, SUBJECT_FINDING);
	for (const struct logged_finding *entry = log->entries; entry < log->entries + log->count;
	     entry++) {
		walk->figure.labels[LABEL_CPU] = cpumask_list(&entry->finding.cpus, &cpus);
		walk->figure.labels[LABEL_SCOPE] = finding_kinds[entry->finding.id].name;
		walk->figure.labels[LABEL_NAME] = entry->finding.cgroup;
		walk->figure.text = entry->finding.summary;
		give(walk, &held, value_of(entry->finding.held_s));
	}
	buffer_free(&cpus);
}

static void walk_comparison(struct walk *walk, const struct report *report)
{
	struct verdict verdict;

	begin(walk, SUBJECT_COMPARE);
	comparison_verdict(report->comparison, report->topology, &verdict);
	walk->figure.text = verdict.sentence;
	give(walk, &ratio, verdict.ratio);
	walk->figure.text = NULL;
	if (verdict.has_ci95) {
		give(walk, &ratio_low, value_of(verdict.ci95[0]));
		give(walk, &ratio_high, value_of(verdict.ci95[1]));
	}
	for (int i = 0; i < NR_SIDES; i++) {
		const struct compare_side *side = &report->comparison->sides[i];

		walk->figure.labels[LABEL_SCOPE] = i == SIDE_A ? "a" : "b";
		walk->figure.labels[LABEL_NAME] = side->name;
		if (side->pid)
			label_number(walk, LABEL_PID, side->pid);
		give(walk, &elapsed, side->elapsed_s);
		give_table(walk, compare_metrics, NR_COMPARE_METRICS, side, false);
		give_table(walk, compare_counters, NR_COMPARE_COUNTERS, side, true);
	}
}

void report_walk(const struct report *report, figure_fn visit, void *context)
{
	struct walk walk = { .visit = visit, .context = context };

	if (report->window) {
		walk_cpus(&walk, report->window);
		walk_tasks(&walk, report->window);
	}
	if (report->findings && report->findings->count)
		walk_findings(&walk, report->findings);
	if (report->comparison)
		walk_comparison(&walk, report);
}
