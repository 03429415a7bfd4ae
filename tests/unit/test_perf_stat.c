// SPDX-License-Identifier: MIT
#include "tests/unit/unit.h"

#include "base/buffer.h"
#include "parse/perf_stat/perf_stat.h"

#define HEADER " Performance counter stats for 'make':\n\n"
#define FOOTER "\n 2.000000000 seconds time elapsed\n"
#define TEXT(rows) HEADER rows FOOTER

static const char plain_text[] = TEXT("  1,500.25 msec task-clock  #  0.750 CPUs utilized\n"
				      " 3,000,500      cycles      #  0.002 GHz   (80.00%)\n");
static const char plain_csv[] = "1500.25,msec,task-clock,1500250000,100.00,0.750,CPUs utilized\n"
				"3000500,,cycles,1200200000,80.00,0.002,GHz\n";
static const char plain_json[] =
	"{\"counter-value\" : \"1500.250000\", \"unit\" : \"msec\", \"event\" : \"task-clock\", \"pcnt-running\" : 100.00, \"metric-value\" : 0.750125, \"metric-unit\" : \"CPUs utilized\"}\n"
	"{\"counter-value\" : \"3000500.000000\", \"unit\" : \"\", \"event\" : \"cpu-cycles\", \"pcnt-running\" : 80.00}\n";

static struct compare_side side;
static struct counter_table counters;

static void parse(const char *text)
{
	struct error error;

	counters = (struct counter_table){ 0 };
	if (parse_perf_stat(span_of(text), &side, &counters, &error))
		fail_msg("%s\n%s", error.message, text);
}

static void refuse(const char *text, const char *cause)
{
	struct error error;

	if (!parse_perf_stat(span_of(text), &side, &counters, &error))
		fail_msg("accepted:\n%s", text);
	assert_contains(error.message, cause);
}

static void expect_plain(const char *text)
{
	parse(text);
	assert_value(side.counters[COMPARE_TASK_CLOCK], 1500.25, 1e-9);
	assert_value(side.counters[COMPARE_CYCLES], 3000500, 0);
	assert_true(side.counters[COMPARE_CYCLES].estimate);
	assert_value(side.coverage_pct[COMPARE_CYCLES], 80, 0);
	assert_value(side.elapsed_s, 2, 0.001);
	assert_missing(side.counters[COMPARE_INSTRUCTIONS], REASON_NOT_RECORDED);
}

TEST(every_form_survives_being_passed_around)
{
	static const char *const forms[] = { plain_text, plain_csv, plain_json };
	static const struct {
		const char *top, *before, *after;
	} changes[] = {
		{ "", "", "\n" },
		{ "\xef\xbb\xbf", "", "\r\n" },
		{ "", "\u00a0 \u00a0", "\r" },
		{ "\n\n", "", "  \n\n" },
		{ "Results:\n$ perf stat -e task-clock,cycles,instructions -e cycles make\n", "",
		  "\n" },
		{ "On Monday you wrote:\n", "> > ", "\n" },
	};
	struct buffer text = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(forms); i++) {
		for (size_t c = 0; c < ARRAY_SIZE(changes); c++) {
			struct span rest = span_of(forms[i]), line;

			buffer_clear(&text);
			buffer_printf(&text, "%s", changes[c].top);
			while (scan_line(&rest, &line))
				buffer_printf(&text, "%s%.*s%s", changes[c].before,
					      (int)line.length, line.start, changes[c].after);
			expect_plain(text.data);
			text.data[text.length - strlen(changes[c].after)] = '\0';
			expect_plain(text.data);
		}
	}
	buffer_free(&text);
}

TEST(digits_of_any_locale)
{
	expect_plain(TEXT("1500.25 msec task-clock\n3000500 cycles (80.00%)\n"));
	expect_plain(
		HEADER
		"1.500,25 msec task-clock\n3.000.500 cycles (80,00%)\n2,000000000 seconds time elapsed\n");
	expect_plain(TEXT("1\u202f500,25 msec task-clock\n3\u202f000\u202f500 cycles (80,00%)\n"));
	expect_plain(TEXT("1 500,25 msec task-clock\n3 000 500 cycles (80,00%)\n"));
	expect_plain(TEXT("1\u2019500.25 msec task-clock\n3'000'500 cycles (80.00%)\n"));
	expect_plain(TEXT("1,500.25 msec task-clock\n30,00,500 cycles (80.00%)\n"));
	expect_plain(
		"1500,25;msec;task-clock;1;100,00;0,750;CPUs utilized\n3000500;;cycles;1;80,00;;\n");
	parse(TEXT("21.066 page-faults\n"));
	assert_value(side.counters[COMPARE_FAULTS], 21066, 0);
}

TEST(clocks_of_any_age)
{
	expect_plain(TEXT("1500.250000 task-clock\n3000500 cycles [80.00%]\n"));
	expect_plain(TEXT("1500.250000 task-clock (msec)\n3000500 cycles (80.00%)\n"));
	expect_plain(TEXT("1,500,250,000 task-clock:u\n3000500 cpu-cycles (80.00%)\n"));
	expect_plain(
		"1500.250000,,task-clock,1,100.00,0.750,CPUs utilized\n3000500,,cycles,1,80.00,,\n,,,,,0.36,stalled cycles per insn\n");
	expect_plain(
		"1500250000,,task-clock,1,100.00,,\n2000000000,ns,duration_time,1,100.00,,\n3000500,,cycles,1,80.00,,\n");
	parse(TEXT("5 cycles\n") "1.250000000 seconds user\n0.250000000 seconds sys\n");
	assert_value(side.counters[COMPARE_TASK_CLOCK], 1500, 1e-9);
	assert_true(side.counters[COMPARE_TASK_CLOCK].estimate);
}

TEST(what_was_not_counted_is_not_zero)
{
	parse(TEXT(
		"0 context-switches:u\n<not supported> cycles:u\n<not counted> branches:u (0.00%)\n7 instructions:u\n"));
	assert_missing(side.counters[COMPARE_SWITCHES], REASON_USER_ONLY);
	assert_missing(side.counters[COMPARE_CYCLES], REASON_UNSUPPORTED);
	assert_missing(side.counters[COMPARE_BRANCHES], REASON_NOT_COUNTED);
	assert_true(side.user_only);
	parse("0,,cycles,0,100.00,,\n0,,page-faults,900,100.00,,\n");
	assert_missing(side.counters[COMPARE_CYCLES], REASON_NOT_COUNTED);
	assert_value(side.counters[COMPARE_FAULTS], 0, 0);
	parse("{\"counter-value\" : \"0.0\", \"event\" : \"cycles\", \"event-runtime\" : 0}\n");
	assert_missing(side.counters[COMPARE_CYCLES], REASON_NOT_COUNTED);
	parse(TEXT("7 cycles:u\n3 cycles:k\n900 arm_dsu_0/cycles/\n"));
	assert_value(side.counters[COMPARE_CYCLES], 10, 0);
	assert_false(side.user_only);
}

TEST(a_zero_that_no_cpu_could_give_is_unavailable)
{
	parse(TEXT("50,000,000 cycles\n0 stalled-cycles-backend\n9 branches\n0 branch-misses\n"
		   "0 cache-references\n70 topdown-retiring\n0 topdown-bad-spec\n"));
	assert_missing(side.counters[COMPARE_BACKEND_STALLS], REASON_NEVER_COUNTS);
	assert_value(side.counters[COMPARE_BRANCH_MISSES], 0, 0);
	assert_value(side.counters[COMPARE_CACHE_REFERENCES], 0, 0);
	assert_value(side.counters[COMPARE_BAD_SPEC_SLOTS], 0, 0);
	parse(TEXT("900 cycles\n0 stalled-cycles-backend\n"));
	assert_value(side.counters[COMPARE_BACKEND_STALLS], 0, 0);
	parse(TEXT("500.00 msec task-clock\n0 cycles\n0 instructions\n"));
	assert_missing(side.counters[COMPARE_CYCLES], REASON_NEVER_COUNTS);
	assert_missing(side.counters[COMPARE_INSTRUCTIONS], REASON_NEVER_COUNTS);
	/* One long system call takes no cycles in user space. */
	parse(TEXT("500.00 msec task-clock\n0 cycles:u\n"));
	assert_value(side.counters[COMPARE_CYCLES], 0, 0);
}

TEST(top_down_tables)
{
	parse(TEXT("retiring  bad speculation  frontend bound  backend bound\n"
		   "30.0%  5.0%  15.0%  50.0%\n"));
	assert_value(side.stated_slots_pct[1], 5, 0);
	assert_value(side.stated_slots_pct[3], 50, 0);
	parse(TEXT("% tma_fetch_latency % tma_backend_bound % tma_retiring\n\n9.0 50.0 30.0\n"));
	assert_value(side.stated_slots_pct[0], 30, 0);
	assert_missing(side.stated_slots_pct[2], REASON_NOT_RECORDED);
	/* With a cell empty, the others cannot be placed. */
	parse(TEXT("% tma_frontend_bound % tma_backend_bound % tma_retiring\n50.0 30.0\n"));
	assert_missing(side.stated_slots_pct[2], REASON_NOT_RECORDED);
}

TEST(hybrid_rows_are_weighted_by_their_shares)
{
	parse(TEXT(
		"1,000 cpu_atom/cycles/u (10.00%)\n3,000 cpu_core/cycles/u (90.00%)\n<not counted> cpu_lowpower/cycles/u (0.00%)\n"
		"# 60.0 % tma_backend_bound (10.00%)\n# 20.0 % tma_backend_bound (90.00%)\n"));
	assert_value(side.counters[COMPARE_CYCLES], 2800, 1e-9);
	assert_missing(side.stated_slots_pct[3], REASON_NOT_RECORDED);
	parse(TEXT("1,000 cpu_atom/cycles/ (60.00%)\n3,000 cpu_core/cycles/ (60.00%)\n"));
	assert_value(side.counters[COMPARE_CYCLES], 2400, 1e-9);
}

TEST(repeats_and_top_down)
{
	parse("Performance counter stats for 'make' (20 runs):\n"
	      "4.00 msec task-clock # 0.5 CPUs CPUs_utilized ( +- 1.50% )\n"
	      "100 cpu-cycles ( +- 2.00% ) (40.00%)\n110 cpu-cycles ( +- 2.00% ) (60.00%)\n"
	      "TopdownL1 # 31.5 % tma_backend_bound\n"
	      "0.008 +- 0.001 seconds time elapsed ( +- 2.00% )\n");
	assert_int_equal(side.nr_runs, 20);
	assert_near(side.noise[COMPARE_TASK_CLOCK], 0.015, 1e-12);
	assert_value(side.counters[COMPARE_CYCLES], 110, 0);
	assert_value(side.elapsed_s, 0.008, 1e-12);
	assert_value(metric_value(&compare_metrics[COMPARE_BACKEND_SLOTS_PCT], &side), 31.5, 1e-9);
	parse("100,,cycles,2.00%,5000,40.00,,\n");
	assert_value(side.coverage_pct[COMPARE_CYCLES], 40, 0);
}

TEST(intervals_are_not_added_to_their_summary)
{
	parse("1.000100000 40 cycles\n2.000200000 60 cycles\nPerformance counter stats for 'system wide':\n8,000.00 msec cpu-clock\n100 cycles\n" FOOTER);
	assert_value(side.counters[COMPARE_CYCLES], 100, 0);
	assert_missing(side.counters[COMPARE_TASK_CLOCK], REASON_NOT_RECORDED);
	parse("1.000100000,40,,cycles,1,100.00,,\nsummary,100,,cycles,1,100.00,,\n");
	assert_value(side.counters[COMPARE_CYCLES], 100, 0);
	refuse("1.000100000 40 cycles\n", "--summary");
	refuse("1.000100000,40,,cycles,1,100.00,,\n", "--summary");
}

TEST(several_runs_are_refused)
{
	refuse(TEXT("1 cycles\n") TEXT("2 cycles\n"), "line 6: a second run");
	refuse("1 cycles\n" FOOTER "2 cycles\n" FOOTER, "line 4: a second run");
	refuse("1,,cycles,1,100.00,,\n2,,cycles,1,100.00,,\n", "line 2: a second run");
}

TEST(breakdowns_are_refused)
{
	refuse(TEXT("CPU0 5 cycles\n"), "line 3: the counts are broken down");
	refuse(TEXT("make-1234 5 cycles\n"), "broken down");
	refuse(TEXT("5 cycles user.slice\n"), "broken down");
	refuse("S0-D0-C0,2,5,,cycles,1,100.00,,\n", "broken down");
	refuse("{\"cpu\" : \"0\", \"counter-value\" : \"5.0\", \"event\" : \"cycles\"}\n",
	       "broken down");
}

TEST(ambiguity_and_damage_are_refused)
{
	refuse("", "empty");
	refuse("version 17\ntimestamp 4\n", "not perf stat output");
	refuse(TEXT("1.234 msec task-clock\n"), "line 3: \"1.234\" is ambiguous");
	refuse(TEXT("12x4 cycles\n"), "not a number");
	refuse("n/a,,cycles,1,100.00,,\n", "not a number");
	refuse(TEXT("12,34 cycles\n"), "not a whole count");
	refuse(TEXT("1.500 task-clock # 0.750 CPUs utilized\n"), "contradict");
	refuse("1500,25,msec,task-clock,1,100,00,0,750,CPUs utilized\n", "decimal comma");
	refuse("{\"counter-value\" : \"1,500000\", \"unit\" :\n", "invalid JSON");
	refuse(HEADER "5 cyc", "line 3: the file is cut short");
	refuse(HEADER "5 cycles\n7 stalled-cycles-fr", "line 4: the file is cut short");
	refuse(HEADER "5 cycles\n7,0", "line 4: the file is cut short");
	refuse("5,,cycles,1,100.00,,\n7,,instr", "line 2: the file is cut short");
	refuse("{\"counter-value\" : \"5.0\", \"event\" : \"cyc", "cut short");
}

static struct value other(const char *name)
{
	const int counter = counter_table_find(&counters, name);

	if (counter < 0)
		fail_msg("no counter is called %s", name);
	return side.counters[MAX(counter, 0)];
}

static void expect_others(const char *text)
{
	parse(text);
	assert_int_equal(counters.nr_added, 5);
	assert_value(other("sched:sched_switch"), 1200, 0);
	assert_value(other("cpu/event=0x3c,umask=1/u"), 70, 0);
	assert_true(other("cpu/event=0x3c,umask=1/u").estimate);
	assert_value(other("power/energy-pkg/"), 12.5, 0);
	assert_value(other("lsd"), 9, 0);
	assert_missing(other("LLC-loads"), REASON_UNSUPPORTED);
}

TEST(other_events_keep_their_spelling_in_every_form)
{
#define ROWS(s)                                                              \
	"1200" s s "sched:sched_switch" s "9" s "100.00" s "1.2" s "K/sec\n" \
	"70" s s "cpu/event=0x3c,umask=1/u" s "9" s "50.00" s s "\n"         \
	"12.50" s "Joules" s "power/energy-pkg/" s "9" s "100.00" s s "\n"   \
	"9" s s "lsd" s "9" s "100.00" s s "\n"                              \
	"<not supported>" s s "LLC-loads" s "0" s "100.00" s s "\n"
#define OBJECT(value, unit, event, share)                                                   \
	"{\"counter-value\" : \"" value "\", \"unit\" : \"" unit "\", \"event\" : \"" event \
	"\", \"pcnt-running\" : " share "}\n"
	expect_others(TEXT(
		"1,200 sched:sched_switch # 1.2 K/sec\n70 cpu/event=0x3c,umask=1/u (50.00%)\n12.50 Joules power/energy-pkg/\n9 lsd\n<not supported> LLC-loads\n"));
	expect_others(ROWS(","));
	expect_others(ROWS(";"));
	expect_others(ROWS(":"));
	expect_others(OBJECT("1200.0", "", "sched:sched_switch",
			     "100.00") OBJECT("70.0", "", "cpu/event=0x3c,umask=1/u", "50.00")
			      OBJECT("12.5", "Joules", "power/energy-pkg/", "100.00")
				      OBJECT("9.0", "", "lsd", "100.00")
					      OBJECT("<not supported>", "", "LLC-loads", "100.00"));
	parse("\"3,000\",\"\",\"cpu/event=1\",\"umask=2/\",\"1,500\",\"100.00\"\n");
	assert_value(other("cpu/event=1,umask=2/"), 3000, 0);
	parse("4\t\tcpu/event=1\tumask=2/\t9\t100.00\n");
	assert_value(other("cpu/event=1,umask=2/"), 4, 0);
	refuse("5,,cycles,9,100.00,,\nn/a,,LLC-loads,9,100.00,,\n",
	       "line 2: \"n/a\" is not a number");
	refuse(ROWS(",") ROWS(","), "line 6: a second run");
	refuse(TEXT("CPU0 5 LLC-loads\n"), "broken down");
	refuse(TEXT("5 LLC-loads user.slice\n"), "broken down");
	refuse("CPU0,5,,LLC-loads,9,100.00,,\n", "broken down");
}

TEST(levels_of_a_built_in_event_get_rows_of_their_own)
{
	parse(TEXT(
		"10 cycles\n7 cycles:u\n2 cycles:G\n3 instructions:k\n8.00 msec task-clock\n9.00 msec cpu-clock\n"));
	assert_value(side.counters[COMPARE_CYCLES], 10, 0);
	assert_value(other("cycles:u"), 7, 0);
	assert_value(other("cycles:G"), 2, 0);
	assert_value(other("instructions:k"), 3, 0);
	assert_value(other("cpu-clock"), 9, 0);
	assert_missing(side.counters[COMPARE_INSTRUCTIONS], REASON_NOT_RECORDED);
}

TEST(prose_and_wrapped_ratios_are_not_events)
{
	parse("I ran it on\n2 machines\n5 cycles\n" FOOTER "3 well-known\n");
	parse(HEADER "5 cycles #\n3.022 GHz\n12 branches #\n1.200 M/sec\n0.709 CPUs utilized\n\n"
		     "Thanks, see run-2\n2 of my so-called\n3 well-known programs do this\n");
	assert_int_equal(counters.nr_added, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_form_survives_being_passed_around),
		cmocka_unit_test(digits_of_any_locale),
		cmocka_unit_test(clocks_of_any_age),
		cmocka_unit_test(what_was_not_counted_is_not_zero),
		cmocka_unit_test(a_zero_that_no_cpu_could_give_is_unavailable),
		cmocka_unit_test(top_down_tables),
		cmocka_unit_test(hybrid_rows_are_weighted_by_their_shares),
		cmocka_unit_test(repeats_and_top_down),
		cmocka_unit_test(intervals_are_not_added_to_their_summary),
		cmocka_unit_test(several_runs_are_refused),
		cmocka_unit_test(breakdowns_are_refused),
		cmocka_unit_test(ambiguity_and_damage_are_refused),
		cmocka_unit_test(other_events_keep_their_spelling_in_every_form),
		cmocka_unit_test(levels_of_a_built_in_event_get_rows_of_their_own),
		cmocka_unit_test(prose_and_wrapped_ratios_are_not_events),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
