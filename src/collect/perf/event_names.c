// SPDX-License-Identifier: MIT
#include "collect/perf/event_names.h"

#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "collect/kfile.h"
#include "collect/perf/vendor_events.h"

#define TRACING "/sys/kernel/tracing"

enum {
	/* Newer than the oldest headers that we build with. */
	SW_CGROUP_SWITCHES = 11
};

/* One search for a name. Each source of names offers all of its own to @near. */
struct lookup {
	char name[LONGEST_EVENT];
	struct pmu pmus[MAX_PMUS];
	size_t nr_pmus; /* 0 on a machine without any */
	struct pmu_event *events;
	struct near_matches near;
	bool tracing_unreadable;
};

#define HW(name, id)                                         \
	{                                                    \
		name, PERF_TYPE_HARDWARE, PERF_COUNT_HW_##id \
	}
#define SW(name, id)                                         \
	{                                                    \
		name, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##id \
	}

static const struct generic_name {
	const char *name;
	uint32_t type;
	uint64_t config;
} generic_names[] = {
	HW("cycles", CPU_CYCLES),
	HW("cpu-cycles", CPU_CYCLES),
	HW("instructions", INSTRUCTIONS),
	HW("cache-references", CACHE_REFERENCES),
	HW("cache-misses", CACHE_MISSES),
	HW("branches", BRANCH_INSTRUCTIONS),
	HW("branch-instructions", BRANCH_INSTRUCTIONS),
	HW("branch-misses", BRANCH_MISSES),
	HW("bus-cycles", BUS_CYCLES),
	HW("stalled-cycles-frontend", STALLED_CYCLES_FRONTEND),
	HW("idle-cycles-frontend", STALLED_CYCLES_FRONTEND),
	HW("stalled-cycles-backend", STALLED_CYCLES_BACKEND),
	HW("idle-cycles-backend", STALLED_CYCLES_BACKEND),
	HW("ref-cycles", REF_CPU_CYCLES),
	SW("cpu-clock", CPU_CLOCK),
	SW("task-clock", TASK_CLOCK),
	SW("page-faults", PAGE_FAULTS),
	SW("faults", PAGE_FAULTS),
	SW("minor-faults", PAGE_FAULTS_MIN),
	SW("major-faults", PAGE_FAULTS_MAJ),
	SW("context-switches", CONTEXT_SWITCHES),
	SW("cs", CONTEXT_SWITCHES),
	SW("cpu-migrations", CPU_MIGRATIONS),
	SW("migrations", CPU_MIGRATIONS),
	SW("alignment-faults", ALIGNMENT_FAULTS),
	SW("emulation-faults", EMULATION_FAULTS),
	{ "cgroup-switches", PERF_TYPE_SOFTWARE, SW_CGROUP_SWITCHES },
};

/* In the order of enum perf_hw_cache_id; and of perf_hw_cache_op_id, each with its misses. */
static const char *const caches[] = { "L1-dcache", "L1-icache", "LLC", "dTLB",
				      "iTLB",	   "branch",	"node" };
static const char *const cache_operations[][2] = {
	{ "loads", "load-misses" },
	{ "stores", "store-misses" },
	{ "prefetches", "prefetch-misses" },
};

static bool matches(struct lookup *lookup, const char *name)
{
	near_matches_offer(&lookup->near, name);
	return !strcasecmp(lookup->name, name);
}

static bool set_generic(struct lookup *lookup, uint32_t type, uint64_t config)
{
	if (type == PERF_TYPE_SOFTWARE) {
		lookup->events[0] = pmu_software_event(config);
		lookup->events[0].only_in_kernel = config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
						   config == PERF_COUNT_SW_CPU_MIGRATIONS ||
						   config == SW_CGROUP_SWITCHES;
		return true;
	}
	for (size_t i = 0; i < MAX(lookup->nr_pmus, 1); i++)
		lookup->events[i] =
			pmu_generic_event(&lookup->pmus[i], lookup->nr_pmus, type, config);
	return true;
}

static bool find_generic(struct lookup *lookup)
{
	for (size_t i = 0; i < ARRAY_SIZE(generic_names); i++)
		if (matches(lookup, generic_names[i].name))
			return set_generic(lookup, generic_names[i].type, generic_names[i].config);
	for (uint64_t cache = 0; cache < ARRAY_SIZE(caches); cache++) {
		for (uint64_t i = 0; i < 2 * ARRAY_SIZE(cache_operations); i++) {
			const uint64_t operation = i / 2, missed = i % 2;
			char name[LONGEST_EVENT] = "";

			TEXT_APPEND(name, "%s-%s", caches[cache],
				    cache_operations[operation][missed]);
			if (matches(lookup, name))
				return set_generic(lookup, PERF_TYPE_HW_CACHE,
						   cache | operation << 8 | missed << 16);
		}
	}
	return false;
}

static bool find_raw(struct lookup *lookup)
{
	uint64_t config;

	if (!pmu_parse_raw(lookup->name, &config))
		return false;
	for (size_t i = 0; i < MAX(lookup->nr_pmus, 1); i++)
		lookup->events[i] = (struct pmu_event){
			.exists = true,
			.type = lookup->nr_pmus > 1 ? lookup->pmus[i].type : PERF_TYPE_RAW,
			.config = config,
			.scale = 1,
		};
	return true;
}

/* Puts a PMU's event in that PMU's place, or in the first if it is not a core's. */
static void place(struct lookup *lookup, struct pmu_event event)
{
	size_t i = 0;

	while (i < lookup->nr_pmus && lookup->pmus[i].type != event.type)
		i++;
	event.on_any_core = i == lookup->nr_pmus;
	lookup->events[event.on_any_core ? 0 : i] = event;
}

static int encode(struct lookup *lookup, const struct pmu *pmu, struct error *error)
{
	struct pmu_event event;

	if (!pmu->counts_tasks)
		return error_set(error, "the PMU %s counts for the whole machine, not for tasks",
				 pmu->name);
	if (pmu_encode_terms(pmu, lookup->name, &event, error))
		return -1;
	place(lookup, event);
	return 0;
}

/* Gives 1 if the name is in sysfs, 0 if not, and -1 if it is and cannot be used. */
static int find_alias(struct lookup *lookup, struct error *error)
{
	struct pmu other;
	int found = 0;

	for (size_t i = 0; i < lookup->nr_pmus; i++) {
		if (!pmu_has_alias(&lookup->pmus[i], lookup->name, &lookup->near))
			continue;
		if (encode(lookup, &lookup->pmus[i], error))
			return -1;
		found = 1;
	}
	if (found || !pmu_find_by_alias(&other, lookup->name, &lookup->near))
		return found;
	return encode(lookup, &other, error) ? -1 : 1;
}

/* "subsystem:name" */
static bool find_tracepoint(struct lookup *lookup)
{
	const char *colon = strchr(lookup->name, ':');
	struct span all, line;
	uint64_t id;

	if (!colon)
		return false;
	if (kfile_read_number(&id, TRACING "/events/%.*s/%s/id", (int)(colon - lookup->name),
			      lookup->name, colon + 1)) {
		place(lookup, (struct pmu_event){ .exists = true,
						  .only_in_kernel = true,
						  .type = PERF_TYPE_TRACEPOINT,
						  .config = id,
						  .scale = 1 });
		return true;
	}
	lookup->tracing_unreadable = !kfile_read(&all, TRACING "/available_events");
	while (!lookup->tracing_unreadable && scan_line(&all, &line)) {
		char name[LONGEST_EVENT];

		span_copy(name, sizeof(name), line);
		near_matches_offer(&lookup->near, name);
	}
	return false;
}

static bool find_vendor(struct lookup *lookup)
{
	struct vendor_event found;

	if (!vendor_event_find(lookup->name, &found, &lookup->near))
		return false;
	place(lookup, (struct pmu_event){ .exists = true,
					  .type = found.type,
					  .config = found.config[0],
					  .config1 = found.config[1],
					  .config2 = found.config[2],
					  .scale = 1 });
	return true;
}

static int resolve_name(struct lookup *lookup, struct error *error)
{
	int found;

	if (find_generic(lookup) || find_raw(lookup))
		return 0;
	if (!strcmp(lookup->name, "duration_time") || !strcmp(lookup->name, "user_time") ||
	    !strcmp(lookup->name, "system_time"))
		return error_set(
			error, "perf works this out itself; elapsed and CPU time are always shown");
	found = find_alias(lookup, error);
	if (found || find_tracepoint(lookup) || find_vendor(lookup))
		return found < 0 ? -1 : 0;
	if (lookup->tracing_unreadable && !lookup->near.count)
		return error_set(
			error,
			"no such event is known; a tracepoint takes sudo, and tracefs at " TRACING);
	return error_set(error, "this machine has no such event%s%s", vendor_events_absence(),
			 near_matches_hint(&lookup->near));
}

static int resolve_terms(struct lookup *lookup, struct span pmu_name, struct error *error)
{
	char name[LONGEST_EVENT];
	struct pmu pmu;
	size_t own = 0;

	span_copy(name, sizeof(name), pmu_name);
	if (pmu_find(&pmu, name, error))
		return -1;
	while (own < lookup->nr_pmus && lookup->pmus[own].type != pmu.type)
		own++;
	/* cpu_core/cycles/ is the generic event, on that type of core alone. */
	if (own == lookup->nr_pmus || pmu_has_alias(&pmu, lookup->name, NULL) ||
	    !find_generic(lookup))
		return encode(lookup, &pmu, error);
	for (size_t i = 0; i < lookup->nr_pmus; i++)
		lookup->events[i].exists &= i == own || lookup->events[i].on_any_core;
	return 0;
}

int event_resolve(const struct listed_event *listed, struct pmu_event events[MAX_PMUS],
		  struct error *error)
{
	struct lookup lookup = { .events = events, .near.wanted = lookup.name };

	memset(events, 0, MAX_PMUS * sizeof(*events));
	span_copy(lookup.name, sizeof(lookup.name), listed->name);
	lookup.nr_pmus = pmu_list(lookup.pmus);
	return listed->pmu.length ? resolve_terms(&lookup, listed->pmu, error)
				  : resolve_name(&lookup, error);
}
