// SPDX-License-Identifier: MIT
#include "collect/perf/chosen_events.h"

#include <string.h>

#include "base/text.h"
#include "collect/perf/event_names.h"
#include "model/compare/side.h"

static struct chosen_event {
	char spelling[LONGEST_EVENT]; /* with its group's modifiers; empty if it was not chosen */
	int group;		      /* an event outside braces has one to itself */
	struct pmu_event events[MAX_PMUS];
} chosen[MAX_COMPARE_COUNTERS];
static struct counter_table counters;
static int nr_groups;

/* u, k and h each name a level to count, and so exclude those not named. So do G and H. */
static struct event_modifiers parse_modifiers(const char *letters)
{
	const bool levels = strpbrk(letters, "ukh"), machines = strpbrk(letters, "GH");

	return (struct event_modifiers){
		.sets_levels = levels,
		.exclude_user = levels && !strchr(letters, 'u'),
		.exclude_kernel = levels && !strchr(letters, 'k'),
		.exclude_hv = levels && !strchr(letters, 'h'),
		.exclude_guest = machines && !strchr(letters, 'G'),
		.exclude_host = machines && !strchr(letters, 'H'),
		.exclude_idle = strchr(letters, 'I'),
		.pinned = strchr(letters, 'D'),
		.exclusive = strchr(letters, 'e'),
		.weak = strchr(letters, 'W'),
	};
}

static int spell(const struct listed_event *listed, char spelling[LONGEST_EVENT],
		 struct error *error)
{
	const struct span text = listed->text, added = listed->group_modifiers;
	const bool colon =
		added.length && !listed->pmu.length && listed->name.length == text.length;

	if (text.length + colon + added.length >= LONGEST_EVENT)
		return error_set(error, "\"%.*s...\" is longer than %d characters",
				 SPAN_QUOTE(text), LONGEST_EVENT - 1);
	span_copy(spelling, LONGEST_EVENT, text);
	text_append(spelling, LONGEST_EVENT, "%s%.*s", colon ? ":" : "", (int)added.length,
		    added.start);
	return 0;
}

static bool is_built_in_counter(const char *name)
{
	const int counter = counter_table_find(&counters, name);

	return counter >= 0 && counter < NR_COMPARE_COUNTERS;
}

static bool is_built_in(const char *name)
{
	for (int i = 0; i < NR_COMPARE_METRICS; i++)
		if (!strcmp(name, compare_metrics[i].name))
			return true;
	return is_built_in_counter(name);
}

static int resolve(const struct listed_event *listed, struct chosen_event *event,
		   struct error *error)
{
	char letters[LONGEST_EVENT] = "";

	/* A built-in counter needs no event of its name: wait-time has none, and a Zen no slots. */
	if (event_resolve(listed, event->events, error) && !is_built_in_counter(event->spelling))
		return -1;
	TEXT_APPEND(letters, "%.*s%.*s", (int)listed->modifiers.length, listed->modifiers.start,
		    (int)listed->group_modifiers.length, listed->group_modifiers.start);
	for (size_t i = 0; i < MAX_PMUS; i++)
		event->events[i].modifiers = parse_modifiers(letters);
	return 0;
}

static int keep(const struct chosen_event *event, struct span label, struct error *error)
{
	char name[LONGEST_EVENT];
	int counter;

	span_copy(name, sizeof(name), label.length ? label : span_of(event->spelling));
	if (label.length && is_built_in(name))
		return error_set(error, "%s is the name of a built-in figure", name);
	counter = counter_table_choose(&counters, name,
				       pmu_event_is_clock(&event->events[0]) ? UNIT_MILLISECONDS
									     : UNIT_COUNT);
	if (counter < 0)
		return error_set(error, "at most %d events can be added", MAX_ADDED_COUNTERS);
	if (!chosen[counter].spelling[0])
		chosen[counter] = *event;
	else if (strcmp(chosen[counter].spelling, event->spelling) != 0)
		return error_set(error, "%s is already the name of another event", name);
	return 0;
}

int chosen_events_add(const char *list, struct error *error)
{
	struct event_list rest = { .rest = span_of(list) };

	do {
		struct chosen_event event = { 0 };
		struct listed_event listed;

		if (event_list_next(&rest, &listed, error) || spell(&listed, event.spelling, error))
			return -1;
		nr_groups += listed.starts_group;
		event.group = nr_groups;
		if (resolve(&listed, &event, error) || keep(&event, listed.label, error))
			return error_prefix(error, "%s", event.spelling);
	} while (event_list_has_more(&rest));
	return 0;
}

/*
 * A built-in counter keeps its planned event. One that has none takes what its name means here,
 * unless that is a generic event, which the plan leaves out only where it counts the wrong thing.
 */
static bool takes_its_own_events(const struct pmu_plan *plan, int counter)
{
	if (counter >= NR_COMPARE_COUNTERS)
		return true;
	return compare_counter_is_hardware(counter) && !pmu_plan_has(plan, counter) &&
	       chosen[counter].events[0].type != PERF_TYPE_HARDWARE;
}

/* On a hybrid, a software event in a group would count on that group's type of core only. */
static bool can_join(const struct pmu_plan *plan, int counter, size_t pmu)
{
	const struct pmu_event *event = &plan->events[counter][pmu];

	return chosen[counter].group && compare_counter_is_hardware(counter) && event->exists &&
	       !event->leader && (plan->nr_pmus == 1 || !event->on_any_core);
}

/* Counters are opened in the order of their numbers, so a group's lowest leads it. */
static int find_leader(const struct pmu_plan *plan, int counter, size_t pmu)
{
	for (int other = 0; other < counter; other++)
		if (chosen[other].group == chosen[counter].group && can_join(plan, other, pmu))
			return other;
	return 0;
}

void chosen_events_plan(struct pmu_plan *plan)
{
	plan->nr_counters = counter_table_size(&counters);
	for (int counter = 0; counter < plan->nr_counters; counter++) {
		if (takes_its_own_events(plan, counter))
			memcpy(plan->events[counter], chosen[counter].events,
			       sizeof(chosen[counter].events));
		/* The kernel wants slots to lead whatever group it is in. */
		for (size_t pmu = 0; pmu < plan->nr_pmus && counter != COMPARE_SLOTS; pmu++)
			if (can_join(plan, counter, pmu))
				plan->events[counter][pmu].leader = find_leader(plan, counter, pmu);
	}
}

const struct counter_table *chosen_events_counters(void)
{
	return &counters;
}

void chosen_events_reset(void)
{
	memset(chosen, 0, sizeof(chosen));
	nr_groups = 0;
	counters = (struct counter_table){ 0 };
}
