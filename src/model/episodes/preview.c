// SPDX-License-Identifier: MIT
#include "model/episodes/preview.h"

#include <math.h>

#include "model/metrics/cpu_metrics.h"

void preview_add_finding(struct preview *preview, struct previewed_finding finding)
{
	for (size_t i = 0; i < preview->nr_findings; i++) {
		if (preview->findings[i].id == finding.id) {
			preview->findings[i].cost_s += finding.cost_s;
			preview->findings[i].conclusive |= finding.conclusive;
			return;
		}
	}
	if (preview->nr_findings < PREVIEW_FINDINGS)
		preview->findings[preview->nr_findings++] = finding;
}

struct preview preview_make(const struct interval *interval, const struct findings *found)
{
	struct preview preview = { .known = true,
				   .elapsed_s = (float)seconds(interval->elapsed_ns),
				   .gap = interval->gap != REASON_NONE,
				   .scheduler_changed = interval->ext.nr_changes > 0 };
	struct cpu_interval all = { 0 };

	for (size_t i = 0; i < interval->nr_cpus; i++)
		cpu_interval_add(&all, &interval->cpus[i], OVER_CPUS);
	preview.busy_pct = (float)value_or(cpu_value(&all, CPU_BUSY), NAN);
	preview.queue_per_cpu = (float)(value_or(cpu_value(&all, CPU_QUEUE), NAN) /
					(double)MAX(interval->nr_cpus, 1));
	for (size_t i = 0; i < found->count; i++) {
		const struct finding *finding = &found->items[i];

		preview_add_finding(&preview, (struct previewed_finding){ (float)finding->cost_s,
									  (uint8_t)finding->id,
									  finding->conclusive });
	}
	return preview;
}

uint32_t preview_kinds(const struct preview *preview)
{
	uint32_t kinds = 0;

	for (size_t i = 0; preview && i < preview->nr_findings; i++)
		kinds |= 1U << preview->findings[i].id;
	return kinds;
}
