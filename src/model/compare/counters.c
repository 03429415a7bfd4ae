// SPDX-License-Identifier: MIT
/* The table of a side's counters, which grows as events are named. */
#include <string.h>

#include "base/text.h"
#include "model/compare/side.h"

enum {
	COUNTER_NAME_SIZE = 256
};

static char added_names[MAX_ADDED_COUNTERS][COUNTER_NAME_SIZE];
static bool chosen[MAX_COMPARE_COUNTERS], shown[MAX_COMPARE_COUNTERS];
static int nr_counters = NR_COMPARE_COUNTERS;

static struct value counter_value(const void *subject, int counter)
{
	const struct compare_side *side = subject;

	return value_or(side->elapsed_s, 1) == 0 ? value_missing(REASON_TOO_SHORT)
						 : side->counters[counter];
}

#define COUNTER_ROW(id, name, heading, unit, source, help) \
	{ name, heading, unit, counter_value, id, help },
struct metric compare_counters[MAX_COMPARE_COUNTERS] = { COMPARE_COUNTERS(COUNTER_ROW) };

int compare_nr_counters(void)
{
	return nr_counters;
}

/* The name may come from a file, and outputs print a metric's name as it is. */
int compare_counter_add(const char *name, enum unit unit)
{
	char printable[COUNTER_NAME_SIZE];
	int counter = 0;

	text_printable(printable, sizeof(printable), name);
	while (counter < nr_counters && strcmp(compare_counters[counter].name, printable) != 0)
		counter++;
	if (counter == MAX_COMPARE_COUNTERS)
		return -1;
	if (counter == nr_counters) {
		char *const kept = added_names[counter - NR_COMPARE_COUNTERS];

		text_copy(kept, COUNTER_NAME_SIZE, printable);
		compare_counters[nr_counters++] =
			(struct metric){ kept, kept, unit, counter_value, counter, "a perf event" };
	}
	chosen[counter] = shown[counter] = true;
	return counter;
}

bool compare_counter_is_chosen(int counter)
{
	return chosen[counter];
}

void compare_counter_show(int counter)
{
	shown[counter] = true;
}

bool compare_counter_is_shown(int counter)
{
	return shown[counter];
}

void compare_counters_reset(void)
{
	memset(chosen, 0, sizeof(chosen));
	memset(shown, 0, sizeof(shown));
	nr_counters = NR_COMPARE_COUNTERS;
}

int compare_counter_of(const struct metric *figure)
{
	return figure->formula == counter_value ? figure->argument : -1;
}

const struct metric *compare_find_figure(const char *name)
{
	for (int i = 0; i < nr_counters; i++)
		if (!strcmp(name, compare_counters[i].name))
			return &compare_counters[i];
	for (int i = 0; i < NR_COMPARE_METRICS; i++)
		if (!strcmp(name, compare_metrics[i].name))
			return &compare_metrics[i];
	return strcmp(name, compare_elapsed.name) ? NULL : &compare_elapsed;
}
