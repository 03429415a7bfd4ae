// SPDX-License-Identifier: MIT
/* --full: every field under perf's name, with its share or the jiffies between events. */
#include <inttypes.h>

#include "base/text.h"
#include "model/metrics/cpu_metrics.h"
#include "model/metrics/domain_metrics.h"
#include "report/prose.h"
#include "report/text/parts.h"

static void print_cpu_counter(FILE *out, const struct cpu_interval *cpu, enum cpu_field field)
{
	const struct tally *tally = &cpu->tallies[field];
	const struct metric *share = cpu_counter_share(field);

	fprintf(out, "%-28s %21s %9s", cpu_counters[field].name, format_tally(tally).text,
		format_value(tally_rate(tally), UNIT_RATE).text);
	if (share)
		fprintf(out, " %11s", format_precise(metric_value(share, cpu), UNIT_PERCENT).text);
	fputc('\n', out);
}

static void print_cpu(FILE *out, const char *title, const struct cpu_interval *cpu)
{
	fprintf(out, "\n%-28s %21s %9s %11s\n", title, "count", "/s", "share");
	for (enum cpu_field field = 0; field < NR_CPU_FIELDS; field++)
		print_cpu_counter(out, cpu, field);
	for (int i = 0; i < CPU_GOIDLE_SHARE; i++) {
		const struct metric *metric = &cpu_metrics[i];

		if (metric_value(metric, cpu).why != REASON_NOT_RECORDED)
			fprintf(out, "%-28s %21s\n", metric->name,
				format_precise(metric_value(metric, cpu), metric->unit).text);
	}
}

static void print_domain_counter(FILE *out, const struct interval *window,
				 const struct domain_interval *domain, const struct metric *counter)
{
	const struct value total = metric_value(counter, domain);

	fprintf(out, "%-28s %21s", counter->name,
		format_precise(total, counter->unit == UNIT_RATIO ? UNIT_RATE : counter->unit)
			.text);
	if (domain_counter_counts_events(counter) && total.number > 0)
		fprintf(out, " %9s %11s",
			format_value(coverage_rate(&domain->coverage, total.number), UNIT_RATE)
				.text,
			format_precise(domain_period_jiffies(domain, counter, window), UNIT_RATE)
				.text);
	fputc('\n', out);
}

static void print_domain(FILE *out, const struct interval *window, const char *owner,
			 const struct domain_interval *domain, bool one_cpu)
{
	char title[128] = "";

	TEXT_APPEND(title, "%s, %s %s", owner, domain_marked_label(domain).text,
		    one_cpu ? cpumask_label(domain->span).text : "");
	fputc('\n', out);
	prose_name(out, title, 44, true);
	fprintf(out, " %5s %9s %11s\n", "count", "/s", "avg jiffies");
	if (!domain->coverage.nr_cpus) {
		prose_paragraph(out, "unavailable: ", "%s",
				reasons[coverage_total(&domain->coverage, 0).why].sentence);
		return;
	}
	for (int i = 0; i < NR_DOMAIN_COUNTERS; i++)
		if (domain_has_counter(domain, &domain_counters[i]))
			print_domain_counter(out, window, domain, &domain_counters[i]);
}

static void print_summary(FILE *out, const struct interval *window, const struct summary *summary)
{
	char title[32] = "";

	TEXT_APPEND(title, "SUM OF %zu CPUS", window->nr_cpus);
	print_cpu(out, title, &summary->cpus);
	for (size_t i = 0; i < summary->nr_levels; i++)
		print_domain(out, window, title, &summary->levels[i].domain, false);
}

void text_fields(FILE *out, const struct interval *window, const struct summary *summary)
{
	fputc('\n', out);
	if (window->jiffies)
		fprintf(out, "%-28s %21" PRIu64 "\n", "jiffies elapsed", window->jiffies);
	for (int i = 0; i < NR_SYSTEM_METRICS; i++)
		if (value_known(metric_value(&system_metrics[i], window)))
			fprintf(out, "%-28s %21s\n", system_metrics[i].name,
				format_precise(metric_value(&system_metrics[i], window),
					       system_metrics[i].unit)
					.text);
	if (window->nr_cpus > 1)
		print_summary(out, window, summary);
	for (const struct cpu_interval *cpu = window->cpus;
	     cpu < ARRAY_END(window->cpus, window->nr_cpus); cpu++) {
		char title[32] = "";

		TEXT_APPEND(title, "CPU %d", cpu->id);
		print_cpu(out, title, cpu);
		if (!cpu->nr_domains && summary->nr_levels)
			fprintf(out, "\n%s is not balanced: it has no domains\n", title);
		for (size_t level = 0; level < cpu->nr_domains; level++)
			print_domain(out, window, title, &cpu->domains[level], true);
	}
}
