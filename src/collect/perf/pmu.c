// SPDX-License-Identifier: MIT
#include "collect/perf/pmu.h"

#include <linux/perf_event.h>

#include "collect/kfile.h"
#include "collect/perf/pmu_sysfs.h"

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

/* The names since Ice Lake and Tremont, and those of the cores before. */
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

/* A raw code opens on any model and counts something else there, hence these two lists. */
static const struct {
	uint64_t family, first_model, last_model;
	uint32_t slots_a_cycle;
} zen_models[] = {
	{ 0x19, 0x10, 0x1f, 6 }, { 0x19, 0x60, 0xaf, 6 },			   /* Zen 4 */
	{ 0x1a, 0x00, 0x2f, 8 }, { 0x1a, 0x40, 0x4f, 8 }, { 0x1a, 0x60, 0x7f, 8 }, /* Zen 5 */
};

static const uint8_t stalls_total_models[] = {
	0x3c, 0x3f, 0x45, 0x46,			  /* Haswell */
	0x4e, 0x55, 0x5e, 0x8e, 0x9e, 0xa5, 0xa6, /* Skylake to Comet Lake */
	0x6a, 0x6c, 0x7d, 0x7e,			  /* Ice Lake */
	0x8f,					  /* Sapphire Rapids */
};

/* Without its PMU's type, a generic event counts on one type of core only, and says nothing. */
static uint64_t generic_config(const struct pmu *pmu, size_t nr_pmus, uint64_t id)
{
	return nr_pmus > 1 ? (uint64_t)pmu->type << PMU_TYPE_SHIFT | id : id;
}

uint64_t pmu_hardware_config(int cpu, uint64_t generic_event)
{
	struct pmu pmus[MAX_PMUS];
	const size_t count = pmu_list(pmus);

	for (size_t i = 0; i < count; i++)
		if (cpumask_has(&pmus[i].cpus, cpu))
			return generic_config(&pmus[i], count, generic_event);
	return generic_event;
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

static void plan_topdown(struct pmu_plan *plan, const struct pmu *pmu, size_t column)
{
	/* The old events are of no use without their total. */
	const bool old = pmu_named_event(pmu, "topdown-total-slots").exists;
	const bool grouped = pmu_named_event(pmu, "slots").exists;

	for (size_t i = 0; i < ARRAY_SIZE(topdown_events); i++) {
		const enum compare_counter counter = topdown_events[i].counter;
		const char *name = old ? topdown_events[i].old_name : topdown_events[i].name;
		struct pmu_event *event = &plan->events[counter][column];

		if (name)
			*event = pmu_named_event(pmu, name);
		event->in_slots_group = grouped && counter != COMPARE_SLOTS;
	}
}

static void plan_zen(struct pmu_plan *plan, const struct pmu *pmu, const struct cpu_model *cpu)
{
	for (size_t i = 0; i < ARRAY_SIZE(zen_models); i++) {
		if (cpu->family != zen_models[i].family || cpu->model < zen_models[i].first_model ||
		    cpu->model > zen_models[i].last_model)
			continue;
		plan->events[COMPARE_SLOTS][0] = plan->events[COMPARE_CYCLES][0];
		plan->events[COMPARE_SLOTS][0].scale = zen_models[i].slots_a_cycle;
		plan->events[COMPARE_FRONTEND_SLOTS][0] = pmu_encode(pmu, "event=0x1a0,umask=0x01");
		plan->events[COMPARE_BACKEND_SLOTS][0] = pmu_encode(pmu, "event=0x1a0,umask=0x1e");
	}
}

/* For CPUs whose top-down events are hidden from a guest, or count both threads of a core. */
static void plan_by_model(struct pmu_plan *plan, const struct pmu *pmu)
{
	const struct cpu_model cpu = read_cpu_model();

	if (cpu.amd)
		plan_zen(plan, pmu, &cpu);
	for (size_t i = 0; i < ARRAY_SIZE(stalls_total_models); i++)
		if (cpu.intel && cpu.family == 6 && cpu.model == stalls_total_models[i])
			plan->events[COMPARE_EXECUTION_STALLS][0] =
				pmu_encode(pmu, "event=0xa3,umask=4,cmask=4");
}

/*
 * An event that one type of core lacks would give a total that leaves that type out. The leader of
 * a group has to stay, and is then not reported.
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

	*plan = (struct pmu_plan){ .nr_pmus = MAX(count, 1) };
	for (size_t i = 0; i < plan->nr_pmus; i++)
		for (size_t e = 0; e < ARRAY_SIZE(generic_events); e++)
			plan->events[generic_events[e].counter][i] = (struct pmu_event){
				.exists = true,
				.type = PERF_TYPE_HARDWARE,
				.config = generic_config(&pmus[i], count, generic_events[e].id),
				.scale = 1,
			};
	for (size_t i = 0; i < count; i++)
		plan_topdown(plan, &pmus[i], i);
	if (count == 1 && !plan->events[COMPARE_FRONTEND_SLOTS][0].exists)
		plan_by_model(plan, &pmus[0]);
	drop_uneven(plan);
}
