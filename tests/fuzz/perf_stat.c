// SPDX-License-Identifier: MIT
/* A file given to --compare, set against an ordinary one. */
#include "tests/fuzz/fuzz.h"

#include "parse/perf_stat/perf_stat.h"

static const char ordinary[] = "1500.25,msec,task-clock,1500250000,100.00,0.750,CPUs utilized\n"
			       "3000500,,cycles,1200200000,80.00,0.002,GHz\n";

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct selection everything;
	struct comparison *comparison = comparison_new(COMPARISON_FILES, 2);
	struct report report = { .comparison = comparison, .selection = &everything };
	const struct span text = { (const char *)data, size };
	const size_t side = size / 8 % 2;
	struct error error;

	if (parse_perf_stat(span_of(ordinary), &comparison->sides[1 - side], &comparison->counters,
			    &error))
		abort();
	if (!parse_perf_stat(text, &comparison->sides[side], &comparison->counters, &error))
		check_report(&report, size);
	free(comparison);
	return 0;
}
