// SPDX-License-Identifier: MIT
/* Event names: cycles, cpu-cycles:u, cpu_core/cycles/u and the like. */
#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "parse/perf_stat/table.h"

static const struct {
	const char *name;
	int id;
} other_names[] = {
	{ "task-clock-msecs", COMPARE_TASK_CLOCK },
	{ "cpu-cycles", COMPARE_CYCLES },
	{ "cpu_cycles", COMPARE_CYCLES },
	{ "idle-cycles-frontend", COMPARE_FRONTEND_STALLS },
	{ "idle-cycles-backend", COMPARE_BACKEND_STALLS },
	{ "stall_frontend", COMPARE_FRONTEND_STALLS },
	{ "stall_backend", COMPARE_BACKEND_STALLS },
	{ "branch-instructions", COMPARE_BRANCHES },
	{ "topdown.slots", COMPARE_SLOTS },
	{ "topdown-total-slots", COMPARE_SLOTS },
	{ "topdown-slots-retired", COMPARE_RETIRING_SLOTS },
	{ "topdown-fetch-bubbles", COMPARE_FRONTEND_SLOTS },
	{ "faults", COMPARE_FAULTS },
	{ "cs", COMPARE_SWITCHES },
	{ "migrations", COMPARE_MIGRATIONS },
	{ "cpu-clock", STAT_CPU_CLOCK },
	{ "duration_time", STAT_ELAPSED },
	{ "user_time", STAT_USER_TIME },
	{ "system_time", STAT_SYSTEM_TIME },
};

static bool is_named(struct span name, const char *text)
{
	return name.length == strlen(text) && !strncasecmp(name.start, text, name.length);
}

static int find_event(struct span name)
{
	for (int i = 0; i < NR_COMPARE_COUNTERS; i++)
		if (is_named(name, compare_counters[i].name))
			return i;
	for (size_t i = 0; i < ARRAY_SIZE(other_names); i++)
		if (is_named(name, other_names[i].name))
			return other_names[i].id;
	return -1;
}

/* Interconnects and memory controllers count "cycles" too. */
static bool is_core_pmu(struct span pmu)
{
	return scan_prefix(&pmu, "cpu") || scan_prefix(&pmu, "armv") || scan_prefix(&pmu, "apple_");
}

static bool parse_modifiers(struct span modifiers, enum stat_scope *scope)
{
	const bool user = span_contains(modifiers, "u");
	const bool kernel = span_contains(modifiers, "k");

	for (size_t i = 0; i < modifiers.length; i++)
		if (!strchr("ukhIGHpPSDWebRX:/", modifiers.start[i]))
			return false;
	/* What only guests or the hypervisor did is not the task's count. */
	if ((span_contains(modifiers, "G") && !span_contains(modifiers, "H")) ||
	    (span_contains(modifiers, "h") && !user && !kernel))
		return false;
	*scope = user == kernel ? SCOPE_ALL : user ? SCOPE_USER : SCOPE_KERNEL;
	return true;
}

static bool parse_known(struct span name, struct stat_event *event)
{
	struct span base;

	if (span_contains(name, "/") &&
	    (!scan_until(&name, '/', &event->pmu) || !is_core_pmu(event->pmu)))
		return false;
	if (span_is(event->pmu, "cpu"))
		event->pmu.length = 0;
	base = (struct span){ name.start, 0 };
	while (base.length < name.length && !strchr(":/", name.start[base.length]))
		base.length++;
	event->id = find_event(base);
	return event->id >= 0 &&
	       parse_modifiers((struct span){ name.start + base.length, name.length - base.length },
			       &event->scope);
}

struct stat_event stat_event_parse(struct span name)
{
	struct stat_event event = { .name = name };

	return parse_known(name, &event) ? event
					 : (struct stat_event){ .id = STAT_OTHER, .name = name };
}

bool stat_name_is_cut(struct span name)
{
	for (int i = 0; i < NR_COMPARE_COUNTERS; i++)
		if (name.length < strlen(compare_counters[i].name) &&
		    !memcmp(name.start, compare_counters[i].name, name.length))
			return true;
	return false;
}

size_t stat_count_slashes(struct span name)
{
	size_t count = 0;

	for (size_t i = 0; i < name.length; i++)
		count += name.start[i] == '/';
	return count;
}

/* A unit such as K/sec has one slash, and pmu/terms/ has two. */
bool stat_name_is_possible(struct span name)
{
	if (!name.length || !isalpha((unsigned char)*name.start) || stat_count_slashes(name) % 2)
		return false;
	for (size_t i = 0; i < name.length; i++)
		if (name.start[i] <= ' ' || name.start[i] > '~')
			return false;
	return !span_is(name, "GHz");
}

bool stat_name_is_distinct(struct span name)
{
	bool raw = name.length > 1 && *name.start == 'r', has_digit = false, joined = false;

	for (size_t i = 1; i < name.length; i++) {
		raw &= isxdigit((unsigned char)name.start[i]) || name.start[i] == 'x';
		has_digit |= isdigit((unsigned char)name.start[i]) != 0;
		joined |= i + 1 < name.length && strchr("-_.:/", name.start[i]);
	}
	return stat_name_is_possible(name) && (joined || (raw && has_digit));
}
