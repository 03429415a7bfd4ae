// SPDX-License-Identifier: MIT
/* The table of findings, and running its rules on one interval. */
#include "base/memory.h"
#include "model/findings/rule.h"

enum {
	MOST_OF_A_KIND = 8
};

const struct finding_kind finding_kinds[] = {
	{ "throttled", examine_throttled, "a cgroup's quota holds its tasks back" },
	{ "deadline-overrun", examine_deadline_overrun,
	  "a deadline task needs more than its budget" },
	{ "rt-queued", examine_rt_queued, "real-time tasks queue while CPUs idle" },
	{ "rt-throttled", examine_rt_throttled, "the real-time limit stops a task" },
	{ "starved", examine_starved, "a real-time task leaves another next to no CPU" },
	{ "interrupts", examine_interrupts, "interrupts take a CPU from its tasks" },
	{ "yield-spin", examine_yield_spin, "tasks keep CPUs busy with sched_yield()" },
	{ "outweighed", examine_outweighed, "a weight leaves a task next to nothing" },
	{ "nice-ignored", examine_nice_ignored, "a niced task competes from another group" },
	{ "wakeup-storm", examine_wakeup_storm, "threads queue because they all wake at once" },
	{ "noisy-neighbour", examine_noisy_neighbour, "one workload waits mostly behind another" },
	{ "ext-imbalanced", examine_ext_imbalanced,
	  "a sched_ext scheduler queues tasks beside idle CPUs" },
	{ "imbalanced", examine_imbalanced, "tasks queue beside idle CPUs that they may use" },
	{ "isolated", examine_isolated, "tasks queue beside idle CPUs that nothing balances" },
	{ "pinned", examine_pinned, "tasks queue beside idle CPUs that they may not use" },
	{ "smt-shared", examine_smt_shared, "busy tasks share cores while whole cores idle" },
	{ "overloaded", examine_overloaded, "every usable CPU has a queue" },
	{ "steal", examine_steal, "the hypervisor withholds CPU time" },
	{ "cross-node-wakeups", examine_cross_node, "many wakeups cross NUMA nodes" },
	{ "tick-aliasing", examine_tick_aliasing, "tick-sampled busy time is wrong" },
};

const int nr_finding_kinds = ARRAY_SIZE(finding_kinds);

_Static_assert(ARRAY_SIZE(finding_kinds) <= MAX_FINDING_KINDS, "too many kinds of finding");

/*
 * Merges two findings that are one problem with different victims. The costs add up, but the
 * figures stay those of @kept, the costlier.
 */
static void absorb(struct finding *kept, const struct finding *other)
{
	cpumask_or(&kept->cpus, &other->cpus);
	kept->cost_s += other->cost_s;
	named_times_merge(&kept->victims, &other->victims);
	named_times_merge(&kept->culprits, &other->culprits);
}

/*
 * Runs one rule, and merges those of its findings that match, or a report would count the interval
 * twice. Only the costliest MOST_OF_A_KIND are kept: nobody reads about a thousand throttled
 * cgroups.
 */
static void run_rule(struct rule_context *context)
{
	struct findings *found = &context->found;
	const size_t first = found->count;
	struct findings kept;

	finding_kinds[context->id].examine(context);
	if (found->count == first)
		return;
	kept = (struct findings){ .items = found->items + first };
	array_sort(kept.items, found->count - first, sizeof(*kept.items), findings_costliest_first);
	for (const struct finding *each = kept.items; each < ARRAY_END(found->items, found->count);
	     each++) {
		struct finding *same = findings_find(&kept, each);

		if (same)
			absorb(same, each);
		else if (kept.count < MOST_OF_A_KIND)
			kept.items[kept.count++] = *each;
	}
	found->count = first + kept.count;
}

/*
 * Writes the finding's text. After a slow scan its figures are marked as estimates, because the two
 * readings of a thread may not have been one interval apart.
 */
static void complete(struct finding *finding, const struct interval *interval)
{
	const bool slow = sample_scans_slow(interval->first, interval->last, interval->elapsed_ns);

	for (size_t i = 0; i < finding->nr_figures; i++)
		finding->figures[i].estimate |= slow && finding->figures[i].how != FIGURE_SETTING;
	finding->peak_cost_s = finding->cost_s;
	finding_write_text(finding);
}

struct findings findings_examine(const struct interval *interval)
{
	struct rule_context context;

	if (seconds(interval->elapsed_ns) < LEAST_EXAMINED_S || interval->machine->since_boot)
		return (struct findings){ 0 };
	rule_context_make(&context, interval);
	for (context.id = 0; context.id < nr_finding_kinds; context.id++)
		run_rule(&context);
	rule_context_free(&context);
	for (size_t i = 0; i < context.found.count; i++)
		complete(&context.found.items[i], interval);
	if (context.found.superseded)
		complete(context.found.superseded, interval);
	ARRAY_SORT(context.found.items, context.found.count, findings_costliest_first);
	return context.found;
}
