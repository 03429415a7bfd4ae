// SPDX-License-Identifier: MIT
#include "tests/unit/unit.h"

#include <ftw.h>
#include <limits.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/text.h"
#include "collect/kfile.h"
#include "collect/perf/pmu.h"

static char root[64];
static struct pmu_plan plan;

static int make_root(void **state __attribute__((unused)))
{
	TEXT_COPY(root, "/tmp/schedtop-pmu-XXXXXX");
	kfile_set_root(root);
	return !mkdtemp(root);
}

static int remove_one(const char *path, const struct stat *status __attribute__((unused)),
		      int kind __attribute__((unused)), struct FTW *where __attribute__((unused)))
{
	return remove(path);
}

static int remove_root(void **state __attribute__((unused)))
{
	return nftw(root, remove_one, 16, FTW_DEPTH | FTW_PHYS);
}

static void write_file(const char *name, const char *text)
{
	char path[PATH_MAX] = "";
	FILE *file;

	TEXT_APPEND(path, "%s%s", root, name);
	for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = '\0';
		mkdir(path, 0700);
	}
	file = fopen(path, "w");
	assert_non_null(file);
	fprintf(file, "%s\n", text);
	fclose(file);
}

static void put(const char *pmu, const char *file, const char *text)
{
	char name[256] = "";

	TEXT_APPEND(name, "/sys/bus/event_source/devices/%s/%s", pmu, file);
	write_file(name, text);
}

static void add_pmu(const char *pmu, const char *type, const char *cpus)
{
	put(pmu, "type", type);
	if (cpus)
		put(pmu, "cpus", cpus);
	put(pmu, "format/event", "config:0-7,32-35");
	put(pmu, "format/umask", "config:8-15");
	put(pmu, "format/any", "config:21");
	put(pmu, "format/cmask", "config:24-31");
}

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
	assert_int_equal(pmu_hardware_config(0, 1), 1);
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
	assert_int_equal(pmu_hardware_config(5, PERF_COUNT_HW_INSTRUCTIONS), 0xa00000001);
	assert_int_equal(plan.events[COMPARE_FRONTEND_SLOTS][0].config, 0x8200);
	assert_true(plan.events[COMPARE_FRONTEND_SLOTS][0].in_slots_group);
	assert_int_equal(plan.events[COMPARE_FRONTEND_SLOTS][1].type, 10);
	assert_false(plan.events[COMPARE_FRONTEND_SLOTS][1].in_slots_group);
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

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(without_sysfs_the_generic_events_are_tried,
						make_root, remove_root),
		cmocka_unit_test_setup_teardown(a_hybrid_counts_on_every_type_of_core, make_root,
						remove_root),
		cmocka_unit_test_setup_teardown(skylake_has_slots_only_without_smt, make_root,
						remove_root),
		cmocka_unit_test_setup_teardown(zen_codes_go_by_model, make_root, remove_root),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
