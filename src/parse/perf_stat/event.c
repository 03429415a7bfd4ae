// SPDX-License-Identifier: MIT
/* Event names: cycles, cpu-cycles:u, cpu_core/cycles/u and the like. */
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
	*scope = user == kernel ? SCOPE_ALL : user ? SCOPE_USER : SCOPE_KERNEL;
	return true;
}

bool stat_event_parse(struct span name, struct stat_event *event)
{
	struct span base;

	*event = (struct stat_event){ 0 };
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
