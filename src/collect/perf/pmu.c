// SPDX-License-Identifier: MIT
#include "collect/perf/pmu.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/text.h"
#include "collect/kfile.h"
#include "collect/perf/perf.h"

#define DEVICES "/sys/bus/event_source/devices"

enum {
	CONFIG_BITS = 64
};

/* Steps through a directory under DEVICES. *@directory starts NULL, and is closed at the end. */
static const char *next_entry(DIR **directory, const char *pmu, const char *folder)
{
	const struct dirent *entry;

	if (!*directory)
		*directory = kfile_listing(
			kfile_open(O_RDONLY | O_DIRECTORY, DEVICES "/%s/%s", pmu, folder));
	if (!*directory)
		return NULL;
	/* Skip names with a dot: ".", "..", and properties of events such as slots.scale. */
	while ((entry = readdir(*directory)))
		if (!strchr(entry->d_name, '.'))
			return entry->d_name;
	closedir(*directory);
	return NULL;
}

/* Whether the folder has @wanted. It reads on after a match, to offer every name to @near. */
static bool has_entry(const char *pmu, const char *folder, const char *wanted,
		      struct near_matches *near)
{
	DIR *directory = NULL;
	const char *entry;
	bool found = false;

	while ((entry = next_entry(&directory, pmu, folder))) {
		found |= !strcmp(entry, wanted);
		if (near)
			near_matches_offer(near, entry);
	}
	return found;
}

/* A core's PMU is "cpu", or lists its "cpus". One that serves a socket has a "cpumask". */
static bool read_pmu(const char *name, struct pmu *pmu)
{
	struct cpumask readers;
	uint64_t type;

	*pmu = (struct pmu){ 0 };
	if (!kfile_read_number(&type, DEVICES "/%s/type", name))
		return false;
	TEXT_COPY(pmu->name, name);
	pmu->type = (uint32_t)type;
	/* "cpus" is empty if that type of core is disabled, or all its CPUs are offline. */
	pmu->is_core = (kfile_read_cpus(&pmu->cpus, DEVICES "/%s/cpus", name) &&
			!cpumask_empty(&pmu->cpus)) ||
		       !strcmp(name, "cpu");
	pmu->counts_tasks = pmu->is_core || !kfile_read_cpus(&readers, DEVICES "/%s/cpumask", name);
	return true;
}

static int by_type(const void *a, const void *b)
{
	return ORDER(((const struct pmu *)a)->type, ((const struct pmu *)b)->type);
}

size_t pmu_list(struct pmu *pmus)
{
	DIR *directory = NULL;
	const char *name;
	size_t count = 0;
	struct pmu pmu;

	while ((name = next_entry(&directory, "", "")))
		if (count < MAX_PMUS && read_pmu(name, &pmu) && pmu.is_core)
			pmus[count++] = pmu;
	ARRAY_SORT(pmus, count, by_type);
	return count;
}

int pmu_find(struct pmu *pmu, const char *name, struct error *error)
{
	struct near_matches near = { .wanted = name };

	if (has_entry("", "", name, &near) && read_pmu(name, pmu))
		return 0;
	return error_set(error, "this machine has no event and no PMU called %s%s", name,
			 near_matches_hint(&near));
}

bool pmu_has_alias(const struct pmu *pmu, const char *alias, struct near_matches *near)
{
	return has_entry(pmu->name, "events", alias, near);
}

bool pmu_find_by_alias(struct pmu *pmu, const char *alias, struct near_matches *near)
{
	DIR *directory = NULL;
	const char *name;
	bool found = false;

	while ((name = next_entry(&directory, "", "")))
		found = found || (has_entry(name, "events", alias, near) && read_pmu(name, pmu));
	return found;
}

static bool parse_number(const char *text, int base, uint64_t *number)
{
	char *end;

	errno = 0;
	*number = strtoull(text, &end, base);
	return isxdigit((unsigned char)*text) && !*end && !errno;
}

bool pmu_parse_raw(const char *text, uint64_t *config)
{
	return *text == 'r' && parse_number(text + 1, 16, config);
}

static uint64_t *config_word(struct pmu_event *event, struct span name)
{
	if (span_is(name, "config1"))
		return &event->config1;
	if (span_is(name, "config2"))
		return &event->config2;
	return span_is(name, "config") ? &event->config : NULL;
}

/*
 * Stores @value in the bits that the PMU's format file gives for @field. They are written like a
 * list of CPUs, and need not be adjacent: "config:0-7,32-35".
 */
static int set_field(const struct pmu *pmu, const char *field, uint64_t value,
		     struct pmu_event *event, struct error *error)
{
	struct near_matches near = { .wanted = field };
	struct span format, word_name;
	struct cpumask bits;
	uint64_t *word;

	if (!kfile_read(&format, DEVICES "/%s/format/%s", pmu->name, field)) {
		has_entry(pmu->name, "format", field, &near);
		pmu_has_alias(pmu, field, &near);
		return error_set(error, "the PMU %s has no term or event \"%s\"%s", pmu->name,
				 field, near_matches_hint(&near));
	}
	format = span_trim(format);
	word = scan_until(&format, ':', &word_name) ? config_word(event, word_name) : NULL;
	if (!word || !cpumask_parse_list(&bits, format.start, format.length) ||
	    cpumask_next(&bits, CONFIG_BITS) >= 0)
		return error_set(error, "%s lies outside config, config1 and config2", field);
	cpumask_for_each(bit, &bits) {
		*word = (*word & ~(UINT64_C(1) << bit)) | (value & 1) << bit;
		value >>= 1;
	}
	return value ? error_set(error, "the value of %s takes more than its %d bits", field,
				 cpumask_count(&bits))
		     : 0;
}

/*
 * Whether @field is one of perf's terms for naming or sampling an event, which do not affect its
 * count.
 */
static bool leaves_count_alone(const char *field)
{
	static const char *const fields[] = { "name",	    "metric-id", "period",
					      "freq",	    "time",	 "call-graph",
					      "stack-size", "max-stack", "percore" };

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		if (!strcmp(field, fields[i]))
			return true;
	return false;
}

/* A term without a value is a flag, or a raw code. */
static int apply_term(const struct pmu *pmu, struct span term, struct pmu_event *event,
		      struct error *error)
{
	char copy[LONGEST_EVENT], *text = copy;
	const char *field;
	uint64_t value = 1, *word;

	span_copy(copy, sizeof(copy), span_trim(term));
	field = strsep(&text, "=");
	if (leaves_count_alone(field))
		return 0;
	if (!text && pmu_parse_raw(field, &value))
		field = "config";
	if (text && !parse_number(text, strncmp(text, "0x", 2) ? 10 : 16, &value))
		return error_set(error, "the value of %s, \"%s\", is not a number", field, text);
	word = config_word(event, span_of(field));
	if (!word && !pmu)
		return error_set(error, "this event has no term \"%s\"", field);
	if (!word)
		return set_field(pmu, field, value, event, error);
	*word = value;
	return 0;
}

int pmu_apply_terms(const struct pmu *pmu, struct span terms, struct pmu_event *event,
		    struct error *error)
{
	struct span term;

	/* In sysfs, "term=?" is one that the user must fill in. */
	while (scan_until(&terms, ',', &term))
		if (!span_contains(term, "=?") && apply_term(pmu, term, event, error))
			return -1;
	return 0;
}

static int apply_alias(const struct pmu *pmu, const char *alias, struct pmu_event *event,
		       struct error *error)
{
	char terms[LONGEST_EVENT];
	struct span text;
	uint64_t scale = 1;

	if (kfile_read(&text, DEVICES "/%s/events/%s.scale", pmu->name, alias) &&
	    !span_number(span_trim(text), &scale))
		return error_set(error, "%s has a scale that is not a whole number", alias);
	event->scale = (uint32_t)scale;
	if (!kfile_read(&text, DEVICES "/%s/events/%s", pmu->name, alias))
		return error_errno(error, "cannot read the event %s", alias);
	span_copy(terms, sizeof(terms), span_trim(text));
	return pmu_apply_terms(pmu, span_of(terms), event, error);
}

int pmu_encode_terms(const struct pmu *pmu, const char *terms, struct pmu_event *event,
		     struct error *error)
{
	struct span term;

	*event = (struct pmu_event){ .exists = true, .type = pmu->type, .scale = 1 };
	/* Aliases go first, so that the other terms override them wherever they stand. */
	for (int aliases = 1; aliases >= 0; aliases--) {
		for (struct span rest = span_of(terms); scan_until(&rest, ',', &term);) {
			char name[LONGEST_EVENT];

			span_copy(name, sizeof(name), span_trim(term));
			if (pmu_has_alias(pmu, name, NULL) != aliases)
				continue;
			if (aliases ? apply_alias(pmu, name, event, error)
				    : apply_term(pmu, term, event, error))
				return -1;
		}
	}
	return 0;
}

/* If @terms cannot be encoded, the result has .exists false. */
static struct pmu_event pmu_encode(const struct pmu *pmu, const char *terms)
{
	struct pmu_event event;
	struct error ignored;

	return pmu_encode_terms(pmu, terms, &event, &ignored) ? (struct pmu_event){ 0 } : event;
}

static struct pmu_event pmu_named_event(const struct pmu *pmu, const char *alias)
{
	struct span terms;

	/*
	 * Refuse an event with the "any" term: it counts both SMT threads of a core, and so
	 * includes other tasks.
	 */
	if (!kfile_read(&terms, DEVICES "/%s/events/%s", pmu->name, alias) ||
	    span_contains(terms, ",any"))
		return (struct pmu_event){ 0 };
	return pmu_encode(pmu, alias);
}

enum {
	/* PERF_PMU_TYPE_SHIFT, which headers before Linux 5.13 lack. */
	PMU_TYPE_SHIFT = 32
};

struct cpu_model {
	bool intel, amd;
	uint64_t family, model;
};

static const struct {
	enum compare_counter counter;
	enum perf_hw_id id;
} generic_events[] = {
	{ COMPARE_CYCLES, PERF_COUNT_HW_CPU_CYCLES },
	{ COMPARE_INSTRUCTIONS, PERF_COUNT_HW_INSTRUCTIONS },
	{ COMPARE_FRONTEND_STALLS, PERF_COUNT_HW_STALLED_CYCLES_FRONTEND },
	{ COMPARE_BACKEND_STALLS, PERF_COUNT_HW_STALLED_CYCLES_BACKEND },
	{ COMPARE_BRANCHES, PERF_COUNT_HW_BRANCH_INSTRUCTIONS },
	{ COMPARE_BRANCH_MISSES, PERF_COUNT_HW_BRANCH_MISSES },
	{ COMPARE_CACHE_REFERENCES, PERF_COUNT_HW_CACHE_REFERENCES },
	{ COMPARE_CACHE_MISSES, PERF_COUNT_HW_CACHE_MISSES },
};

/* The sysfs names of the generic events on Arm's and Apple's PMUs, in order of preference. */
static const char *const generic_aliases[PERF_COUNT_HW_MAX][2] = {
	[PERF_COUNT_HW_CPU_CYCLES] = { "cpu_cycles", "cycles" },
	[PERF_COUNT_HW_INSTRUCTIONS] = { "inst_retired", "instructions" },
	[PERF_COUNT_HW_STALLED_CYCLES_FRONTEND] = { "stall_frontend" },
	[PERF_COUNT_HW_STALLED_CYCLES_BACKEND] = { "stall_backend" },
	[PERF_COUNT_HW_BRANCH_INSTRUCTIONS] = { "br_retired", "pc_write_retired" },
	[PERF_COUNT_HW_BRANCH_MISSES] = { "br_mis_pred" },
	[PERF_COUNT_HW_CACHE_REFERENCES] = { "l1d_cache" },
	[PERF_COUNT_HW_CACHE_MISSES] = { "l1d_cache_refill" },
	[PERF_COUNT_HW_BUS_CYCLES] = { "bus_cycles" },
};

/* Intel's top-down events: the name since Ice Lake and Tremont, and the name on older cores. */
static const struct {
	enum compare_counter counter;
	const char *name, *old_name;
} topdown_events[] = {
	{ COMPARE_SLOTS, "slots", "topdown-total-slots" },
	{ COMPARE_RETIRING_SLOTS, "topdown-retiring", "topdown-slots-retired" },
	{ COMPARE_BAD_SPEC_SLOTS, "topdown-bad-spec", NULL },
	{ COMPARE_FRONTEND_SLOTS, "topdown-fe-bound", "topdown-fetch-bubbles" },
	{ COMPARE_BACKEND_SLOTS, "topdown-be-bound", NULL },
	{ COMPARE_ISSUED_SLOTS, NULL, "topdown-slots-issued" },
	{ COMPARE_RECOVERY_SLOTS, NULL, "topdown-recovery-bubbles" },
};

/*
 * A raw code opens on any model, but may count something else there. So raw codes are used only on
 * the models in these two lists, which follow bsp_init_amd() and
 * tools/perf/pmu-events/arch/x86/mapfile.csv.
 */
static const struct zen_model {
	uint64_t family, first_model, last_model;
	uint32_t slots_a_cycle; /* 0 if it cannot count slots */
} zen_models[] = {
	{ 0x17, 0x30, 0x4f, 0 }, { 0x17, 0x60, 0xaf, 0 }, /* Zen 2 */
	{ 0x19, 0x00, 0x0f, 0 }, { 0x19, 0x20, 0x5f, 0 }, /* Zen 3 */
	{ 0x19, 0x10, 0x1f, 6 }, { 0x19, 0x60, 0xaf, 6 }, /* Zen 4 */
	{ 0x1a, 0x00, 0xaf, 8 }, { 0x1a, 0xc0, 0xef, 8 }, /* Zen 5 and Zen 6 */
};

static const uint8_t stalls_total_models[] = {
	0x3c, 0x3f, 0x45, 0x46,			  /* Haswell */
	0x3d, 0x47, 0x4f, 0x56,			  /* Broadwell */
	0x4e, 0x55, 0x5e, 0x8e, 0x9e, 0xa5, 0xa6, /* Skylake to Comet Lake */
	0x6a, 0x6c, 0x7d, 0x7e, 0x8c, 0x8d, 0xa7, /* Ice Lake, Tiger Lake and Rocket Lake */
	0x8f, 0xcf, 0xad, 0xae,			  /* Sapphire, Emerald and Granite Rapids */
};

/* Opens the event on this thread, in the way that takes the least privilege. */
static int open_on_self(const struct pmu_event *event, int leader, enum reason *why)
{
	struct perf_event_attr attr = { .type = event->type,
					.config = event->config,
					.disabled = true,
					.exclude_kernel = true,
					.exclude_hv = true,
					.exclude_guest = true };

	return perf_open(&attr, 0, -1, leader, why);
}

/* Whether the kernel lacks @event, as opposed to denying it. It is tried in @leader's group. */
static bool is_rejected(const struct pmu_event *event, const struct pmu_event *leader)
{
	enum reason why = REASON_NONE;
	const int group = leader ? open_on_self(leader, -1, &why) : -1;
	const int fd = why ? -1 : open_on_self(event, group, &why);

	if (fd >= 0)
		close(fd);
	if (group >= 0)
		close(group);
	return why == REASON_UNSUPPORTED || why == REASON_NO_PMU;
}

/*
 * Without its PMU's type in the upper half of the config, a generic event silently counts on one
 * type of core only. Arm's driver lacks PERF_PMU_CAP_EXTENDED_HW_TYPE in Linux 6.1, so there we
 * take the PMU's own event from sysfs.
 */
struct pmu_event pmu_generic_event(const struct pmu *pmu, size_t nr_pmus, uint32_t type,
				   uint64_t id)
{
	struct pmu_event event = { .exists = true, .type = type, .config = id, .scale = 1 };

	if (nr_pmus < 2)
		return event;
	event.config |= (uint64_t)pmu->type << PMU_TYPE_SHIFT;
	if (type != PERF_TYPE_HARDWARE)
		return event;
	for (size_t i = 0; i < ARRAY_SIZE(*generic_aliases) && generic_aliases[id][i]; i++) {
		const struct pmu_event own = pmu_named_event(pmu, generic_aliases[id][i]);

		if (own.exists)
			return is_rejected(&event, NULL) ? own : event;
	}
	return event;
}

struct pmu_event pmu_cpu_event(int cpu, enum perf_hw_id id)
{
	struct pmu pmus[MAX_PMUS];
	const size_t count = pmu_list(pmus);

	for (size_t i = 0; i < count; i++)
		if (cpumask_has(&pmus[i].cpus, cpu))
			return pmu_generic_event(&pmus[i], count, PERF_TYPE_HARDWARE, id);
	return pmu_generic_event(NULL, 0, PERF_TYPE_HARDWARE, id);
}

static struct cpu_model read_cpu_model(void)
{
	struct cpu_model cpu = { 0 };
	struct span text, vendor, family, model;

	if (kfile_read(&text, "/proc/cpuinfo") && scan_field(text, "vendor_id\t:", &vendor) &&
	    scan_field(text, "cpu family\t:", &family) && span_number(family, &cpu.family) &&
	    scan_field(text, "model\t\t:", &model) && span_number(model, &cpu.model)) {
		cpu.intel = span_is(vendor, "GenuineIntel");
		cpu.amd = span_is(vendor, "AuthenticAMD");
	}
	return cpu;
}

/*
 * Each top-down event is opened as a trial, because a guest's sysfs can list events that its
 * hypervisor does not provide.
 */
static void plan_topdown(struct pmu_plan *plan, const struct pmu *pmu, size_t column)
{
	/* The older events are useless without topdown-total-slots, so test for that one. */
	const bool old = pmu_named_event(pmu, "topdown-total-slots").exists;
	const struct pmu_event slots = pmu_named_event(pmu, "slots");

	for (size_t i = 0; i < ARRAY_SIZE(topdown_events); i++) {
		const enum compare_counter counter = topdown_events[i].counter;
		const char *name = old ? topdown_events[i].old_name : topdown_events[i].name;
		struct pmu_event event;

		if (!name)
			continue;
		event = pmu_named_event(pmu, name);
		event.leader = slots.exists && counter != COMPARE_SLOTS ? COMPARE_SLOTS : 0;
		if (event.exists && !is_rejected(&event, event.leader ? &slots : NULL))
			plan->events[counter][column] = event;
	}
}

static const struct zen_model *find_zen(const struct cpu_model *cpu)
{
	for (const struct zen_model *zen = zen_models;
	     zen < ARRAY_END(zen_models, ARRAY_SIZE(zen_models)); zen++)
		if (cpu->amd && cpu->family == zen->family && cpu->model >= zen->first_model &&
		    cpu->model <= zen->last_model)
			return zen;
	return NULL;
}

/* Linux 6.1 maps both generic stall events to Zen 1's codes, which count stalls of fetching. */
static void plan_zen(struct pmu_plan *plan, const struct pmu *pmu, const struct zen_model *zen)
{
	plan->events[COMPARE_FRONTEND_STALLS][0] = pmu_encode(pmu, "event=0xa9");
	plan->events[COMPARE_BACKEND_STALLS][0].exists = false;
	if (!zen->slots_a_cycle)
		return;
	plan->events[COMPARE_SLOTS][0] = plan->events[COMPARE_CYCLES][0];
	plan->events[COMPARE_SLOTS][0].scale = zen->slots_a_cycle;
	plan->events[COMPARE_FRONTEND_SLOTS][0] = pmu_encode(pmu, "event=0x1a0,umask=0x01");
	plan->events[COMPARE_BACKEND_SLOTS][0] = pmu_encode(pmu, "event=0x1a0,umask=0x1e");
}

/* For CPUs whose top-down events are absent, or count both threads of a core. */
static void plan_by_model(struct pmu_plan *plan, const struct pmu *pmu)
{
	const struct cpu_model cpu = read_cpu_model();
	const struct zen_model *zen = find_zen(&cpu);

	if (zen)
		plan_zen(plan, pmu, zen);
	for (size_t i = 0; i < ARRAY_SIZE(stalls_total_models); i++)
		if (cpu.intel && cpu.family == 6 && cpu.model == stalls_total_models[i])
			plan->events[COMPARE_EXECUTION_STALLS][0] =
				pmu_encode(pmu, "event=0xa3,umask=4,cmask=4");
}

/*
 * Drops each counter that some type of core lacks, since its total would leave those cores out. The
 * slots event has to stay because it leads a group, but it is then not reported.
 */
static void drop_uneven(struct pmu_plan *plan)
{
	for (int counter = 0; counter < NR_COMPARE_COUNTERS; counter++) {
		if (counter == COMPARE_SLOTS ||
		    pmu_plan_is_even(plan, (enum compare_counter)counter))
			continue;
		for (size_t i = 0; i < plan->nr_pmus; i++)
			plan->events[counter][i].exists = false;
	}
}

bool pmu_plan_has(const struct pmu_plan *plan, int counter)
{
	for (size_t i = 0; i < plan->nr_pmus; i++)
		if (plan->events[counter][i].exists)
			return true;
	return false;
}

bool pmu_plan_is_even(const struct pmu_plan *plan, enum compare_counter counter)
{
	for (size_t i = 0; i < plan->nr_pmus; i++)
		if (!plan->events[counter][i].exists)
			return false;
	return true;
}

void pmu_plan(struct pmu_plan *plan)
{
	struct pmu pmus[MAX_PMUS] = { 0 };
	const size_t count = pmu_list(pmus);

	*plan = (struct pmu_plan){ .nr_pmus = MAX(count, 1), .nr_counters = NR_COMPARE_COUNTERS };
	for (size_t i = 0; i < plan->nr_pmus; i++)
		for (size_t e = 0; e < ARRAY_SIZE(generic_events); e++)
			plan->events[generic_events[e].counter][i] = pmu_generic_event(
				&pmus[i], count, PERF_TYPE_HARDWARE, generic_events[e].id);
	for (size_t i = 0; i < count; i++) {
		plan->cpus[i] = pmus[i].cpus;
		plan_topdown(plan, &pmus[i], i);
	}
	if (count == 1 && !plan->events[COMPARE_FRONTEND_SLOTS][0].exists)
		plan_by_model(plan, &pmus[0]);
	drop_uneven(plan);
}
