// SPDX-License-Identifier: MIT
#include "model/findings/misplaced.h"

#include <string.h>

#include "base/text.h"
#include "model/metrics/domain_metrics.h"

static void describe_pinned(struct finding *finding, const struct misplaced *misplaced)
{
	struct cpumask wider = misplaced->allowed;
	struct cpumask_label list;

	cpumask_or(&wider, &misplaced->spare);
	list = cpumask_label(&wider);
	TEXT_APPEND(finding->summary, "%s %s pinned there",
		    phrase_tasks(finding, misplaced->nr_tasks).text,
		    misplaced->nr_tasks == 1 ? "is" : "are");
	TEXT_APPEND(
		finding->advice,
		"Widen each one's affinity (taskset -apc %s %d) or its cgroup's cpuset.cpus, or run fewer of them.",
		strstr(list.text, "...") ? "CPUS" : list.text, finding->tasks[0].pid);
}

static void describe_isolated(struct finding *finding, const struct misplaced *misplaced)
{
	TEXT_APPEND(finding->summary, "isolation keeps the balancer from moving %s",
		    phrase_tasks(finding, misplaced->nr_tasks).text);
	TEXT_APPEND(finding->evidence, " No sched domain spans both sides.");
	TEXT_COPY(
		finding->advice,
		"Pin each task to a CPU of its own, or bring the CPUs back into load balancing (isolcpus=, cpuset.cpus.partition).");
}

static void describe_balancer(struct finding *finding, const struct cpu_interval *idle)
{
	const struct domain_interval *domain = NULL;

	for (size_t level = idle->nr_domains; level--;)
		if (cpumask_intersects(idle->domains[level].span, &finding->cpus))
			domain = &idle->domains[level];
	if (!domain || !domain->coverage.nr_cpus) {
		TEXT_APPEND(finding->evidence, " The balancer's own figures need schedstats.");
		return;
	}
	TEXT_APPEND(finding->evidence, " At %s, the level that joins them, each second CPU %d made",
		    domain_label(domain).text, idle->id);
	for (int kind = BALANCE_IDLE; kind <= BALANCE_NEWIDLE; kind++) {
		const struct metric *rates = &domain_metrics[BALANCE_RATE(kind, 0)];

		TEXT_APPEND(finding->evidence, " %s %s attempts (%s failed, %s tasks pulled)%s",
			    metric_format(&rates[RATE_ATTEMPTS], domain).text,
			    balance_kind_names[kind],
			    metric_format(&rates[RATE_FAILURES], domain).text,
			    metric_format(&rates[RATE_PULLED], domain).text,
			    kind == BALANCE_IDLE ? " and" : ".");
	}
}

static void describe_imbalanced(struct finding *finding, const struct misplaced *misplaced,
				const struct interval *interval)
{
	TEXT_APPEND(finding->summary, "the balancer could move %s, but has not",
		    phrase_tasks(finding, misplaced->nr_tasks).text);
	describe_balancer(finding, interval_cpu(interval, cpumask_next(&misplaced->spare, 0)));
	TEXT_COPY(
		finding->advice,
		"Look at the domain that joins these CPUs, and at the tasks' failed migrations. Pinning the tasks apart works around it; a recording makes a good bug report.");
}

void misplaced_report(const struct misplaced *misplaced, struct rule_context *context)
{
	struct finding *finding = finding_new(context, misplaced->finding.id);
	const int nr_spare = cpumask_count(&misplaced->spare);
	const double waiting = MAX((double)round_to_u64(misplaced->waiting), 1);

	*finding = misplaced->finding;
	TEXT_APPEND(finding->summary, "%.0f task%s wait%s on %s while %d CPU%s idle%s: ", waiting,
		    plural(waiting), waiting == 1 ? "s" : "", phrase_cpus(&finding->cpus).text,
		    nr_spare, plural(nr_spare), nr_spare == 1 ? "s" : "");
	TEXT_APPEND(finding->evidence,
		    "On average %.2f tasks were waiting. They may run on %s. %s had room to spare.",
		    misplaced->waiting, phrase_cpus(&misplaced->allowed).text,
		    phrase_cpus(&misplaced->spare).text);
	if (finding->id == FINDING_PINNED)
		describe_pinned(finding, misplaced);
	else if (finding->id == FINDING_ISOLATED)
		describe_isolated(finding, misplaced);
	else
		describe_imbalanced(finding, misplaced, context->interval);
}
