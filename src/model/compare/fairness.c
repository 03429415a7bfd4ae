// SPDX-License-Identifier: MIT
#include "model/compare/fairness.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"

/* Those that there is no room for are dropped, so the checks go from the gravest down. */
void compare_warn(struct compare_warnings *warnings, const char *format, ...)
{
	va_list arguments;

	if (warnings->count == MAX_COMPARE_WARNINGS)
		return;
	va_start(arguments, format);
	vsnprintf(warnings->texts[warnings->count++], sizeof(*warnings->texts), format, arguments);
	va_end(arguments);
}

/* "B", "A and B", "A, C and D" */
static struct short_string letters(unsigned int sides)
{
	struct short_string list = { "" };

	for (int i = 0; i < MAX_SIDES; i++)
		if (sides >> i & 1)
			TEXT_APPEND(list.text, "%s%c",
				    !list.text[0]    ? ""
				    : sides >> i > 1 ? ", "
						     : " and ",
				    side_letter(i));
	return list;
}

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

static bool check_pinned(const struct comparison *comparison, const struct topology *topology,
			 struct compare_warnings *warnings)
{
	const struct compare_side *sides = comparison->sides;
	unsigned int loose = 0;

	for (int i = 0; i < comparison->nr_sides; i++)
		for (int other = 0; other < comparison->nr_sides; other++)
			if (other != i &&
			    is_loose(sides[i].allowed, sides[other].allowed, topology))
				loose |= 1U << i;
	if (loose)
		compare_warn(warnings,
			     "%s %s not pinned, so %s may move and meet; --pin keeps them apart.",
			     letters(loose).text, loose & (loose - 1) ? "are" : "is",
			     comparison->nr_sides == 2 ? "the two" : "the sides");
	return !loose;
}

static void check_placement(const struct comparison *comparison, const struct topology *topology,
			    struct compare_warnings *warnings)
{
	const struct compare_side *sides = comparison->sides;
	struct cpumask shared = { 0 };
	unsigned int on_cpu = 0, on_core = 0;

	for (int i = 0; i < comparison->nr_sides; i++)
		if (!sides[i].allowed)
			return;
	if (!check_pinned(comparison, topology, warnings))
		return;
	for (int i = 0; i < comparison->nr_sides; i++) {
		const struct cpumask cores = with_siblings(sides[i].allowed, topology);

		for (int other = 0; other < i; other++) {
			const unsigned int pair = 1U << i | 1U << other;
			struct cpumask both = *sides[i].allowed;

			cpumask_and(&both, sides[other].allowed);
			cpumask_or(&shared, &both);
			if (!cpumask_empty(&both))
				on_cpu |= pair;
			else if (cpumask_intersects(&cores, sides[other].allowed))
				on_core |= pair;
		}
	}
	if (on_cpu)
		compare_warn(warnings, "%s share CPU %s, so each makes the other wait.",
			     letters(on_cpu).text, cpumask_label(&shared).text);
	if (on_core)
		compare_warn(warnings, "%s share an SMT core, so each slows the other.",
			     letters(on_core).text);
}

static void check_core_types(const struct comparison *comparison, const struct topology *topology,
			     struct compare_warnings *warnings)
{
	int capacity = 0;

	for (int i = 0; i < comparison->nr_sides; i++) {
		const struct compare_side *side = &comparison->sides[i];
		const struct cpumask *cpus = side->ran ? side->ran : side->allowed;

		if (!cpus)
			return;
		cpumask_for_each(id, cpus) {
			const struct topology_cpu *cpu = topology_cpu(topology, id);

			if (!cpu || !cpu->capacity)
				continue;
			if (capacity && cpu->capacity != capacity) {
				compare_warn(
					warnings,
					"%s are on different core types, which differ in speed; --pin %s to one type.",
					letters((1U << comparison->nr_sides) - 1).text,
					comparison->nr_sides == 2 ? "both" : "all");
				return;
			}
			capacity = cpu->capacity;
		}
	}
}

bool compare_children_do_the_work(const struct compare_side *side)
{
	return side->children_ms >
	       MAX(value_or(side->counters[COMPARE_TASK_CLOCK], 0), LEAST_CHILDREN_MS);
}

static void check_side(const struct compare_side *side, char letter,
		       struct compare_warnings *warnings)
{
	if (side->children_ms >
	    MAX(value_or(side->counters[COMPARE_TASK_CLOCK], 0) / 20, LEAST_CHILDREN_MS))
		compare_warn(warnings,
			     "%c's children used another %s of CPU time, which is not counted.",
			     letter, format_number(side->children_ms, UNIT_MILLISECONDS).text);
	if (side->events_left_out)
		compare_warn(
			warnings,
			"Some of %c's events are left out: there is room for %d beside the built-in ones.",
			letter, MAX_ADDED_COUNTERS);
	if (side->is_group && side->counters[COMPARE_TASK_CLOCK].estimate)
		compare_warn(
			warnings,
			"%c's CPU time is too low: processes exited, and what they did after their last poll is lost. A cgroup loses nothing.",
			letter);
	if (side->cut_short)
		compare_warn(warnings,
			     "%c's file lacks \"seconds time elapsed\", so it may be cut short.",
			     letter);
	if (value_known(side->counters[COMPARE_CYCLES]) && side->nr_covered < side->nr_threads)
		compare_warn(
			warnings,
			"Counters cover %d of %c's %d threads, and are scaled up to stand for all.",
			side->nr_covered, letter, side->nr_threads);
}

static void check_kernel_counted(const struct comparison *comparison,
				 struct compare_warnings *warnings)
{
	unsigned int without = 0, with = 0;

	for (int i = 0; i < comparison->nr_sides; i++)
		if (value_known(comparison->sides[i].counters[COMPARE_CYCLES]))
			*(comparison->sides[i].user_only ? &without : &with) |= 1U << i;
	if (without && with)
		compare_warn(warnings,
			     "%s's hardware counters leave out the kernel, and %s's do not.",
			     letters(without).text, letters(with).text);
}

static void check_machines(const struct comparison *comparison, struct compare_warnings *warnings)
{
	const char *const first = comparison->sides[SIDE_A].machine;

	for (int i = SIDE_B; i < comparison->nr_sides; i++) {
		const char *const own = comparison->sides[i].machine;

		if (*first && *own && strcmp(first, own) != 0) {
			compare_warn(warnings, "A ran on %s, and %c on %s.", first, side_letter(i),
				     own);
			return;
		}
	}
}

void compare_check_fairness(const struct comparison *comparison, const struct topology *topology,
			    struct compare_warnings *warnings)
{
	/* Commands take turns, so they cannot get in each other's way. */
	if (comparison->kind == COMPARISON_LIVE)
		check_placement(comparison, topology, warnings);
	if (topology)
		check_core_types(comparison, topology, warnings);
	check_machines(comparison, warnings);
	check_kernel_counted(comparison, warnings);
	for (int i = 0; i < comparison->nr_sides; i++)
		check_side(&comparison->sides[i], side_letter(i), warnings);
}
