// SPDX-License-Identifier: MIT
#include "model/compare/fairness.h"

#include "base/text.h"

/* Each check gives one warning at most, or one a side, and there is room for them all. */
#define WARN(verdict, ...)                                                                       \
	text_append((verdict)->warnings[(verdict)->nr_warnings++], sizeof(*(verdict)->warnings), \
		    __VA_ARGS__)

/* Two that may use the same several CPUs are not pinned, even if a cpuset confines both. */
static bool is_loose(const struct cpumask *own, const struct cpumask *other,
		     const struct topology *topology)
{
	const size_t count = (size_t)cpumask_count(own);

	if (count < 2)
		return false;
	return cpumask_equal(own, other) ||
	       (topology && topology->nr_cpus && count >= topology->nr_cpus);
}

static struct cpumask with_siblings(const struct cpumask *cpus, const struct topology *topology)
{
	struct cpumask cores = *cpus;

	cpumask_for_each(id, cpus) {
		const struct topology_cpu *cpu = topology ? topology_cpu(topology, id) : NULL;

		if (cpu && cpu->shares[TOPOLOGY_CORE])
			cpumask_or(&cores, cpu->shares[TOPOLOGY_CORE]);
	}
	return cores;
}

static void check_placement(const struct cpumask *a, const struct cpumask *b,
			    const struct topology *topology, struct verdict *verdict)
{
	const bool loose_a = is_loose(a, b, topology), loose_b = is_loose(b, a, topology);
	const struct cpumask cores = with_siblings(a, topology);
	struct cpumask shared = *a;

	cpumask_and(&shared, b);
	if (loose_a || loose_b)
		WARN(verdict,
		     "%s not pinned, so the two may move and meet; --pin keeps them apart.",
		     loose_a && loose_b ? "A and B are"
		     : loose_a		? "A is"
					: "B is");
	else if (!cpumask_empty(&shared))
		WARN(verdict, "A and B share CPU %s, so each makes the other wait.",
		     cpumask_label(&shared).text);
	else if (cpumask_intersects(&cores, b))
		WARN(verdict, "A and B share an SMT core, so each slows the other.");
}

static void check_core_types(const struct compare_side *sides, const struct topology *topology,
			     struct verdict *verdict)
{
	int capacity = 0;

	for (int i = 0; i < NR_SIDES; i++) {
		const struct cpumask *cpus = sides[i].ran ? sides[i].ran : sides[i].allowed;

		if (!cpus)
			return;
		cpumask_for_each(id, cpus) {
			const struct topology_cpu *cpu = topology_cpu(topology, id);

			if (!cpu || !cpu->capacity)
				continue;
			if (capacity && cpu->capacity != capacity) {
				WARN(verdict,
				     "A and B are on different core types, which differ in speed; --pin both to one type.");
				return;
			}
			capacity = cpu->capacity;
		}
	}
}

static void check_children(const struct compare_side *sides, struct verdict *verdict)
{
	for (int i = 0; i < NR_SIDES; i++)
		if (sides[i].children_ms >
		    MAX(value_or(sides[i].counters[COMPARE_TASK_CLOCK], 0) / 20, LEAST_CHILDREN_MS))
			WARN(verdict,
			     "%c's children used another %s of CPU time, which is not counted.",
			     'A' + i, format_number(sides[i].children_ms, UNIT_MILLISECONDS).text);
}

static void check_counting(const struct compare_side *sides, struct verdict *verdict)
{
	for (int i = 0; i < NR_SIDES; i++) {
		if (sides[i].cut_short)
			WARN(verdict,
			     "%c's file lacks \"seconds time elapsed\", so it may be cut short.",
			     'A' + i);
		if (!value_known(sides[i].counters[COMPARE_CYCLES]))
			continue;
		if (sides[i].nr_covered < sides[i].nr_threads)
			WARN(verdict,
			     "Counters cover %d of %c's %d threads, and are scaled up to stand for all.",
			     sides[i].nr_covered, 'A' + i, sides[i].nr_threads);
		if (sides[i].user_only && !sides[!i].user_only &&
		    value_known(sides[!i].counters[COMPARE_CYCLES]))
			WARN(verdict,
			     "%c's hardware counters leave out the kernel, and %c's do not.",
			     'A' + i, 'A' + !i);
	}
}

void compare_check_fairness(const struct comparison *comparison, const struct topology *topology,
			    struct verdict *verdict)
{
	const struct compare_side *sides = comparison->sides;

	/* Commands take turns, so they cannot get in each other's way. */
	if (comparison->kind == COMPARISON_LIVE && sides[SIDE_A].allowed && sides[SIDE_B].allowed)
		check_placement(sides[SIDE_A].allowed, sides[SIDE_B].allowed, topology, verdict);
	if (topology)
		check_core_types(sides, topology, verdict);
	check_children(sides, verdict);
	check_counting(sides, verdict);
}
