// SPDX-License-Identifier: MIT
/* Vendors' names on a hybrid CPU, against a stand-in for libpfm4 that knows two types of core. */
#include "tests/unit/unit.h"

#include "collect/perf/vendor_events.h"

#ifdef HAVE_LIBPFM

#include <dlfcn.h>
#include <perfmon/pfmlib_perf_event.h>

/* The second is past the PMUs that the headers know, as in a newer library. */
enum {
	BIG = 1,
	SMALL = PFM_PMU_MAX + 1
};

/* "Loads" this program, which has the functions below. */
void *dlopen(const char *file __attribute__((unused)), int mode)
{
	return dlmopen(LM_ID_BASE, NULL, mode);
}

pfm_err_t pfm_initialize(void)
{
	return PFM_SUCCESS;
}

pfm_err_t pfm_get_pmu_info(pfm_pmu_t pmu, pfm_pmu_info_t *output)
{
	output->name = (int)pmu == BIG ? "adl_glc" : "adl_grt";
	output->is_present = (int)pmu == BIG || (int)pmu == SMALL;
	output->type = PFM_PMU_TYPE_CORE;
	return PFM_SUCCESS;
}

/* As the library does, it gives the first PMU's event for a name without a PMU. */
pfm_err_t pfm_get_os_event_encoding(const char *str, int dfl_plm __attribute__((unused)),
				    pfm_os_t os __attribute__((unused)), void *args)
{
	pfm_perf_encode_arg_t *encoding = args;
	const bool small = strstr(str, "adl_grt::");

	encoding->idx = small ? SMALL : BIG;
	encoding->attr->type = small ? 10 : 4;
	encoding->attr->config = small ? 0x7ec4 : 0x11c4;
	return PFM_SUCCESS;
}

pfm_err_t pfm_get_event_info(int idx, pfm_os_t os __attribute__((unused)), pfm_event_info_t *output)
{
	output->pmu = (pfm_pmu_t)idx;
	return PFM_SUCCESS;
}

int pfm_get_event_next(int idx __attribute__((unused)))
{
	return -1;
}

pfm_err_t pfm_get_event_attr_info(int eidx __attribute__((unused)),
				  int aidx __attribute__((unused)),
				  pfm_os_t os __attribute__((unused)),
				  pfm_event_attr_info_t *output __attribute__((unused)))
{
	return PFM_ERR_INVAL;
}

TEST(each_type_of_core_gets_its_own_code)
{
	struct near_matches near = { .wanted = "" };
	struct vendor_event events[4];

	assert_int_equal(vendor_event_find("br_inst_retired.cond", events, 4, &near), 2);
	assert_int_equal(events[0].config[0], 0x11c4);
	assert_int_equal(events[1].config[0], 0x7ec4);
	assert_int_equal(events[1].type, 10);
	assert_int_equal(vendor_event_find("adl_grt::br_inst_retired.cond", events, 4, &near), 1);
}

#else

TEST(each_type_of_core_gets_its_own_code)
{
	print_message("this build has no libpfm4\n");
	skip();
}

#endif

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(each_type_of_core_gets_its_own_code) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
