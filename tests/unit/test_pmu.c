// SPDX-License-Identifier: MIT
#include "tests/unit/unit.h"

#include "collect/perf/cpu_events.h"
#include "collect/perf/process_events.h"
#include "tests/unit/fake_pmu.h"

static struct pmu_plan plan;

static void plan_for(const char *vendor, int family, int model)
{
	char text[256] = "";

	TEXT_APPEND(text, "vendor_id\t: %s\ncpu family\t: %d\nmodel\t\t: %d\nmodel name\t: 9",
		    vendor, family, model);
	write_file("/proc/cpuinfo", text);
	pmu_plan(&plan);
}

TEST(without_sysfs_the_generic_events_are_tried)
{
	pmu_plan(&plan);
	assert_int_equal(plan.nr_pmus, 1);
	assert_int_equal(plan.events[COMPARE_INSTRUCTIONS][0].config, PERF_COUNT_HW_INSTRUCTIONS);
	assert_false(plan.events[COMPARE_SLOTS][0].exists);
	assert_int_equal(pmu_cpu_event(0, PERF_COUNT_HW_INSTRUCTIONS).config, 1);
}

TEST(a_hybrid_counts_on_every_type_of_core)
{
	add_pmu("cpu_core", "4", "0-3");
	add_pmu("cpu_atom", "10", "4-7");
	put("uncore_imc", "type", "12");
	put("uncore_imc", "cpumask", "0");
	put("cpu_core", "events/slots", "event=0x00,umask=0x4");
	put("cpu_core", "events/topdown-fe-bound", "event=0x00,umask=0x82");
	put("cpu_core", "events/topdown-be-bound", "event=0x00,umask=0x83");
	put("cpu_atom", "events/topdown-fe-bound", "event=0x71,umask=0x0");
	pmu_plan(&plan);
	assert_int_equal(plan.nr_pmus, 2);
	assert_int_equal(plan.events[COMPARE_INSTRUCTIONS][0].config, 0x400000001);
	assert_int_equal(plan.events[COMPARE_INSTRUCTIONS][1].config, 0xa00000001);
	assert_int_equal(pmu_cpu_event(5, PERF_COUNT_HW_INSTRUCTIONS).config, 0xa00000001);
	assert_int_equal(plan.events[COMPARE_FRONTEND_SLOTS][0].config, 0x8200);
	assert_int_equal(plan.events[COMPARE_FRONTEND_SLOTS][0].leader, COMPARE_SLOTS);
	assert_int_equal(plan.events[COMPARE_FRONTEND_SLOTS][1].type, 10);
	assert_false(plan.events[COMPARE_FRONTEND_SLOTS][1].leader);
	/* One type of core is not the whole, but the leader must still be opened. */
	assert_false(plan.events[COMPARE_BACKEND_SLOTS][0].exists);
	assert_true(plan.events[COMPARE_SLOTS][0].exists);
	assert_false(pmu_plan_is_even(&plan, COMPARE_SLOTS));
}

TEST(skylake_has_slots_only_without_smt)
{
	add_pmu("cpu", "4", NULL);
	put("cpu", "events/topdown-total-slots", "event=0x3c,umask=0x0");
	put("cpu", "events/topdown-total-slots.scale", "4");
	put("cpu", "events/topdown-fetch-bubbles", "event=0x9c,umask=0x1");
	plan_for("GenuineIntel", 6, 0x55);
	assert_int_equal(plan.events[COMPARE_SLOTS][0].scale, 4);
	assert_int_equal(plan.events[COMPARE_FRONTEND_SLOTS][0].config, 0x19c);
	assert_false(plan.events[COMPARE_EXECUTION_STALLS][0].exists);
	put("cpu", "events/topdown-total-slots", "event=0x3c,umask=0x0,any=1");
	plan_for("GenuineIntel", 6, 0x55);
	assert_false(plan.events[COMPARE_FRONTEND_SLOTS][0].exists);
	assert_int_equal(plan.events[COMPARE_EXECUTION_STALLS][0].config, 0x040004a3);
	plan_for("GenuineIntel", 6, 0x5c);
	assert_false(plan.events[COMPARE_EXECUTION_STALLS][0].exists);
}

TEST(zen_codes_go_by_model)
{
	add_pmu("cpu", "4", NULL);
	plan_for("AuthenticAMD", 0x19, 0x11);
	assert_int_equal(plan.events[COMPARE_SLOTS][0].scale, 6);
	assert_int_equal(plan.events[COMPARE_FRONTEND_SLOTS][0].config, 0x1000001a0);
	assert_int_equal(plan.events[COMPARE_BACKEND_SLOTS][0].config, 0x100001ea0);
	plan_for("AuthenticAMD", 0x1a, 0x44);
	assert_int_equal(plan.events[COMPARE_SLOTS][0].scale, 8);
	plan_for("AuthenticAMD", 0x19, 0x21);
	assert_false(plan.events[COMPARE_BACKEND_SLOTS][0].exists);
	put("cpu", "format/event", "config:0-7");
	plan_for("AuthenticAMD", 0x19, 0x11);
	assert_false(plan.events[COMPARE_BACKEND_SLOTS][0].exists);
}

TEST(newer_models_share_the_codes)
{
	static const int intel[] = { 0x3d, 0x4f, 0x8c, 0xa7, 0xcf, 0xad };
	static const int zen[] = { 0x50, 0x80, 0xc0, 0xd0, 0xef };

	add_pmu("cpu", "4", NULL);
	for (size_t i = 0; i < ARRAY_SIZE(intel); i++) {
		plan_for("GenuineIntel", 6, intel[i]);
		assert_int_equal(plan.events[COMPARE_EXECUTION_STALLS][0].config, 0x040004a3);
	}
	for (size_t i = 0; i < ARRAY_SIZE(zen); i++) {
		plan_for("AuthenticAMD", 0x1a, zen[i]);
		assert_int_equal(plan.events[COMPARE_SLOTS][0].scale, 8);
	}
}

TEST(only_the_first_zen_uses_the_generic_stall_events)
{
	static const int later[][2] = {
		{ 0x17, 0x31 }, { 0x19, 0x21 }, { 0x19, 0x11 }, { 0x1a, 2 }
	};

	add_pmu("cpu", "4", NULL);
	for (size_t i = 0; i < ARRAY_SIZE(later); i++) {
		plan_for("AuthenticAMD", later[i][0], later[i][1]);
		assert_int_equal(plan.events[COMPARE_FRONTEND_STALLS][0].type, PERF_TYPE_RAW);
		assert_int_equal(plan.events[COMPARE_FRONTEND_STALLS][0].config, 0xa9);
		assert_false(plan.events[COMPARE_BACKEND_STALLS][0].exists);
	}
	plan_for("AuthenticAMD", 0x17, 0x01);
	assert_int_equal(plan.events[COMPARE_FRONTEND_STALLS][0].type, PERF_TYPE_HARDWARE);
	assert_true(plan.events[COMPARE_BACKEND_STALLS][0].exists);
}

static int without_slots_counter(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_RAW && attr->config == 0x400 ? EINVAL : 0;
}

TEST(top_down_events_that_do_not_open_give_way_to_the_model_list)
{
	add_pmu("cpu", "4", NULL);
	put("cpu", "events/slots", "event=0x00,umask=0x4");
	put("cpu", "events/topdown-fe-bound", "event=0x00,umask=0x82");
	plan_for("GenuineIntel", 6, 0x6a);
	assert_true(plan.events[COMPARE_FRONTEND_SLOTS][0].exists);
	assert_false(plan.events[COMPARE_EXECUTION_STALLS][0].exists);
	fake.refuse = without_slots_counter;
	plan_for("GenuineIntel", 6, 0x6a);
	assert_false(plan.events[COMPARE_FRONTEND_SLOTS][0].exists);
	assert_true(plan.events[COMPARE_EXECUTION_STALLS][0].exists);
}

static enum reason why_no_task_cycles(void)
{
	struct compare_events events;
	enum reason why;

	pmu_plan(&plan);
	compare_events_try(&events, &plan);
	why = events.why[COMPARE_CYCLES];
	compare_events_close(&events);
	return why;
}

static enum reason why_no_cpu_cycles(struct compare_sample *compare)
{
	struct topology topology = { 0 };
	struct cpu_sample cpu = { 0 };
	struct sample sample = {
		.topology = &topology, .cpus = &cpu, .nr_cpus = 1, .compare = compare
	};
	struct cpu_events events = { 0 };

	cpu_events_read(&events, &sample);
	cpu_events_close(&events);
	return cpu.events[EVENT_CYCLES].why;
}

static int without_extended_types(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_HARDWARE && attr->config >> 32 ? ENOENT : 0;
}

TEST(two_arm_pmus_on_a_kernel_without_extended_types)
{
	static const char *const names[] = { "armv8_cortex_a55", "armv8_cortex_a76" };

	add_pmu(names[0], "8", "0-3");
	add_pmu(names[1], "9", "4-7");
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		put(names[i], "events/cpu_cycles", "event=0x0011");
		put(names[i], "events/inst_retired", "event=0x0008");
	}
	assert_int_equal(pmu_cpu_event(5, PERF_COUNT_HW_CPU_CYCLES).config, 0x900000000);
	fake.refuse = without_extended_types;
	assert_int_equal(why_no_task_cycles(), REASON_NONE);
	assert_int_equal(why_no_cpu_cycles(NULL), REASON_NONE);
	assert_int_equal(plan.events[COMPARE_INSTRUCTIONS][1].type, 9);
	assert_int_equal(plan.events[COMPARE_INSTRUCTIONS][1].config, 0x08);
	assert_int_equal(pmu_cpu_event(0, PERF_COUNT_HW_CPU_CYCLES).type, 8);
}

TEST(a_cgroup_opens_each_cpus_own_type_of_event)
{
	struct compare_events events;
	struct cpumask cpus;
	size_t hardware = 0;

	add_pmu("cpu_core", "4", "0");
	add_pmu("cpu_atom", "10", "1");
	assert_true(cpumask_parse_list(&cpus, "0-1", 3));
	pmu_plan(&plan);
	fake.nr_opened = 0;
	compare_events_attach_cgroup(&events, &plan, 0, &cpus);
	assert_int_equal(events.why[COMPARE_CYCLES], REASON_NONE);
	assert_int_equal(events.why[COMPARE_SWITCHES], REASON_NONE);
	for (const struct fake_event *event = fake.opened; event < fake.opened + fake.nr_opened;
	     event++) {
		if (event->attr.type != PERF_TYPE_HARDWARE)
			continue;
		assert_int_equal(event->attr.config >> 32, event->cpu ? 10 : 4);
		hardware++;
	}
	assert_int_equal(hardware, 2 * 8);
	compare_events_close(&events);
}

static int as_apple(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_HARDWARE && !attr->exclude_guest ? EOPNOTSUPP : 0;
}

static int without_exclusion(const struct perf_event_attr *attr)
{
	return attr->exclude_guest ? EINVAL : 0;
}

TEST(guests_are_excluded_on_cpus_and_where_the_pmu_insists)
{
	assert_int_equal(why_no_cpu_cycles(NULL), REASON_NONE);
	assert_true(fake.opened[fake.nr_opened - 1].attr.exclude_guest);
	fake.nr_opened = 0;
	assert_int_equal(why_no_task_cycles(), REASON_NONE);
	for (size_t i = 0; i < fake.nr_opened; i++)
		assert_false(fake.opened[i].attr.exclude_guest);
	fake.refuse = as_apple;
	assert_int_equal(why_no_task_cycles(), REASON_NONE);
	fake.refuse = without_exclusion;
	assert_int_equal(why_no_cpu_cycles(NULL), REASON_NONE);
}

TEST(cpus_leave_the_pmu_to_a_comparison_that_uses_it)
{
	struct compare_sample *compare = compare_sample_new(2);

	assert_int_equal(why_no_cpu_cycles(compare), REASON_YIELDED);
	compare->sides[0].exited = true;
	compare->sides[1].counts[COMPARE_CYCLES].raw.why = REASON_DENIED;
	assert_int_equal(why_no_cpu_cycles(compare), REASON_NONE);
	free(compare);
}

TEST(a_cpu_that_counts_no_cycles_has_none)
{
	fake.count = 0;
	assert_int_equal(why_no_cpu_cycles(NULL), REASON_NEVER_COUNTS);
}

static int as_offline_cpu(const struct perf_event_attr *attr __attribute__((unused)))
{
	return ENODEV;
}

TEST(a_cpu_that_was_going_offline_is_tried_again)
{
	struct topology topology = { 0 };
	struct cpu_sample cpu = { 0 };
	struct sample sample = { .topology = &topology, .cpus = &cpu, .nr_cpus = 1 };
	struct cpu_events events = { 0 };

	fake.refuse = as_offline_cpu;
	cpu_events_read(&events, &sample);
	assert_int_equal(cpu.events[EVENT_MIGRATIONS].why, REASON_HOTPLUG);
	fake.refuse = NULL;
	cpu_events_read(&events, &sample);
	assert_int_equal(cpu.events[EVENT_MIGRATIONS].why, REASON_NONE);
	assert_int_equal(cpu.events[EVENT_CYCLES].why, REASON_NONE);
	cpu_events_close(&events);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FAKE_PMU_TEST(without_sysfs_the_generic_events_are_tried),
		FAKE_PMU_TEST(a_hybrid_counts_on_every_type_of_core),
		FAKE_PMU_TEST(skylake_has_slots_only_without_smt),
		FAKE_PMU_TEST(zen_codes_go_by_model),
		FAKE_PMU_TEST(newer_models_share_the_codes),
		FAKE_PMU_TEST(only_the_first_zen_uses_the_generic_stall_events),
		FAKE_PMU_TEST(top_down_events_that_do_not_open_give_way_to_the_model_list),
		FAKE_PMU_TEST(two_arm_pmus_on_a_kernel_without_extended_types),
		FAKE_PMU_TEST(a_cgroup_opens_each_cpus_own_type_of_event),
		FAKE_PMU_TEST(guests_are_excluded_on_cpus_and_where_the_pmu_insists),
		FAKE_PMU_TEST(cpus_leave_the_pmu_to_a_comparison_that_uses_it),
		FAKE_PMU_TEST(a_cpu_that_counts_no_cycles_has_none),
		FAKE_PMU_TEST(a_cpu_that_was_going_offline_is_tried_again),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
