// SPDX-License-Identifier: MIT
/* throttled: a cgroup has used up its quota, and its tasks wait for the next period. */
#include "model/findings/rule.h"
#include "model/metrics/task_rows.h"

static void describe(struct finding *finding, const struct quota *quota, size_t nr_tasks)
{
	finding_name(finding, "cgroup", "%s", quota->path);
	finding_total(finding, "throttled_s", UNIT_SECONDS, seconds(quota->counters[THROTTLE_NS]));
	finding_total(finding, "periods", UNIT_COUNT, (double)quota->counters[THROTTLE_PERIODS]);
	finding_total(finding, "throttled_periods", UNIT_COUNT,
		      (double)quota->counters[THROTTLE_THROTTLED_PERIODS]);
	finding_setting(finding, "quota_cpus", UNIT_RATIO,
			(double)quota->quota_us / (double)MAX(quota->period_us, 1));
	finding_setting(finding, "quota_s", UNIT_SECONDS, (double)quota->quota_us / 1e6);
	finding_setting(finding, "period_s", UNIT_SECONDS, (double)quota->period_us / 1e6);
	finding_summary(finding, "cgroup {cgroup} is throttled by its quota of {quota_cpus} CPUs");
	finding_evidence(
		finding,
		"It may run for {quota_s} in every {period_s}, and used that up in {throttled_periods} of {periods} periods. It was held back for {throttled_s}, summed over CPUs.");
	finding_advice(
		finding,
		"Raise the group's cpu.max (cpu.cfs_quota_us in cgroup v1, CPUQuota= in systemd, the CPU limit in Kubernetes), or run fewer threads in it.");
	if (!nr_tasks)
		return;
	finding_name_tasks(finding, nr_tasks);
	finding_mean(finding, "waiting", UNIT_RATIO, finding->cost_s / finding->held_s);
	finding_summary(finding, " ({tasks})");
	finding_evidence(finding, " On average {waiting} of its tasks were waiting{waiting^}.");
}

static void report(struct rule_context *context, const struct quota *quota)
{
	const double throttled_s = seconds(quota->counters[THROTTLE_NS]);
	struct finding *finding = finding_new(context);
	size_t nr_tasks = 0;

	for_each_task(task, context) {
		if (!quota_applies(quota, task->cgroup))
			continue;
		task_explain(context, task);
		if (task_wait(context, task) < THROTTLED_WAIT_SHARE)
			continue;
		finding_add_victim(finding, task, task_wait(context, task));
		nr_tasks++;
	}
	describe(finding, quota, nr_tasks);
	finding_set_cgroup(finding, quota->path);
	/* Tasks that have ended since were held back too. */
	finding->cost_s = MAX(finding->cost_s, throttled_s);
	finding->conclusive = throttled_s >= THROTTLED_CONCLUSIVE_S;
}

void examine_throttled(struct rule_context *context)
{
	const double least_s =
		MIN(THROTTLED_TIME_SHARE * context->elapsed_s, THROTTLED_CONCLUSIVE_S);

	for (size_t i = 0; i < context->interval->nr_quotas; i++)
		if (seconds(context->interval->quotas[i].counters[THROTTLE_NS]) >= least_s)
			report(context, &context->interval->quotas[i]);
}
