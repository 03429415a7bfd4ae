// SPDX-License-Identifier: MIT
#include "tests/unit/unit.h"

#include "engine/cursor.h"
#include "engine/source.h"
#include "report/report.h"
#include "tests/unit/dice.h"
#include "tests/unit/samples.h"

enum {
	MOST_POSITIONS = 512
};

static const struct selection everything;

static void open_to_the_end(struct source *source, const char *path)
{
	struct error error;

	if (source_open_replay(source, &path, 1, 0, &error))
		fail_msg("%s", error.message);
	while (!source->ended)
		assert_false(source_wait(source, NULL, 0, &error));
}

/* Everything that can be seen at the cursor. The caller frees it. */
static char *describe(const struct cursor *cursor)
{
	struct range range = { 0 };
	size_t length;
	char *text;
	FILE *out = xopen_memstream(&text, &length);

	range_add(&range, cursor);
	report_json(out, &(struct report){ .window = &range.window,
					   .findings = &range.findings,
					   .comparison = cursor->comparison,
					   .selection = cursor->selection,
					   .start_s = range.start_s });
	fclose(out);
	range_free(&range);
	return text;
}

static void check_seeks(const char *path)
{
	struct source source = { 0 };
	struct cursor cursor = { .timeline = &source.timeline, .selection = &everything };
	char *stepped[MOST_POSITIONS] = { 0 };

	open_to_the_end(&source, path);
	assert_in_range(source.timeline.end, 3, MOST_POSITIONS);
	while (cursor_step(&cursor))
		stepped[cursor.position] = describe(&cursor);
	for (int round = 0; round < 60; round++) {
		const size_t wanted = (size_t)roll((int)source.timeline.end + 2);
		char *text;

		assert_true(cursor_seek(&cursor, wanted));
		assert_int_equal(cursor.position, CLAMP(wanted, 1, source.timeline.end - 1));
		text = describe(&cursor);
		assert_string_equal(text, stepped[cursor.position]);
		free(text);
	}
	for (size_t i = 0; i < MOST_POSITIONS; i++)
		free(stepped[i]);
	cursor_free(&cursor);
	source_close(&source);
}

TEST(a_seek_shows_what_stepping_did)
{
	check_seeks("tests/data/format-1/minute.jsonl");
	check_seeks("tests/data/format-1/busy.jsonl");
	check_seeks("tests/data/format-1/compare.json");
}

static void append_at(struct timeline *timeline, uint64_t second)
{
	struct sample *sample = sample_at(second, "0-3");

	timeline_append(timeline, sample);
	sample_release(sample);
}

TEST(a_time_is_found_among_uneven_samples)
{
	struct timeline timeline = { .machine = &plain_machine };
	uint64_t times[200] = { 0 };

	append_at(&timeline, 1000);
	for (size_t i = 1; i < ARRAY_SIZE(times); i++) {
		times[i] = times[i - 1] + 1 + (uint64_t)roll(roll(20) ? 2 : 5000);
		append_at(&timeline, 1000 + times[i]);
	}
	for (size_t i = 0; i < ARRAY_SIZE(times); i++) {
		assert_int_equal(timeline_find_time(&timeline, (double)times[i]), i);
		assert_int_equal(timeline_find_time(&timeline, (double)times[i] - 0.5), i);
	}
	assert_int_equal(timeline_find_time(&timeline, 1e12), ARRAY_SIZE(times) - 1);
	timeline_free(&timeline);
}

TEST(history_keeps_to_its_budget_and_its_numbering)
{
	struct timeline timeline = { .machine = &plain_machine };
	struct cursor cursor = { .timeline = &timeline, .selection = &everything };

	append_at(&timeline, 0);
	for (uint64_t second = 1; second <= 1000; second++) {
		append_at(&timeline, second);
		assert_true(cursor_step(&cursor));
		timeline_trim(&timeline, 64 * KIB);
		assert_true(timeline.bytes <= 64 * KIB);
	}
	assert_in_range(timeline.begin, 900, 990);
	assert_true(cursor_seek(&cursor, 0));
	assert_int_equal(cursor.position, timeline.begin + 1);
	assert_near(timeline_time_s(&timeline, cursor.interval.last), (double)cursor.position, 0);
	cursor_free(&cursor);
	timeline_free(&timeline);
	assert_int_equal(timeline.bytes, 0);
}

static struct sample *compared_at(uint64_t second, struct compare_sample *totals)
{
	struct sample *sample = sample_at(second, "0");

	for (int side = 0; side <= SIDE_B; side++) {
		struct compare_count *clock = &totals->sides[side].counts[COMPARE_TASK_CLOCK];

		totals->sides[side].pid = 10 + side;
		totals->sides[side].alive_ns = second * NS_PER_S;
		clock->scaled = clock->raw.count += (uint64_t)roll(1000) * NS_PER_MS;
	}
	sample->compare = xmemdup(totals, 1, compare_sample_bytes(totals));
	return sample;
}

/* Long enough to thin out the checkpoints, and with the start of the history forgotten. */
TEST(a_seek_in_a_long_comparison_gives_the_same_error_bars)
{
	static double stepped[6000];
	struct timeline timeline = { .machine = &plain_machine };
	struct cursor cursor = { .timeline = &timeline, .selection = &everything };
	struct compare_sample *totals = compare_sample_new(2);

	for (size_t i = 0; i < ARRAY_SIZE(stepped); i++) {
		struct sample *sample = compared_at(i, totals);

		timeline_append(&timeline, sample);
		sample_release(sample);
		if (cursor_step(&cursor))
			stepped[i] = comparison_margin_pct(cursor.comparison);
	}
	timeline_trim(&timeline, timeline.bytes * 9 / 10);
	for (int round = 0; round < 60; round++) {
		assert_true(cursor_seek(&cursor, (size_t)roll(ARRAY_SIZE(stepped))));
		assert_true(isfinite(stepped[cursor.position]));
		assert_true(comparison_margin_pct(cursor.comparison) == stepped[cursor.position]);
	}
	free(totals);
	cursor_free(&cursor);
	timeline_free(&timeline);
}

TEST(the_number_of_samples_has_no_limit)
{
	const struct span header = span_of("{}\n");
	struct record_index index = { 0 };
	struct buffer lines = { 0 };
	struct error error;

	for (int i = 0; i < 1000; i++)
		buffer_printf(&lines, "{%0200d}\n", i);
	assert_false(record_index_feed(&index, header, &error));
	while (index.nr_records < 4500000) {
		assert_false(record_index_feed(&index, span_of_buffer(&lines), &error));
		record_index_forget_before(&index, index.nr_records - 1);
	}
	assert_int_equal(record_index_at(&index, 4499999)->line, 4500000);
	record_index_free(&index);
	buffer_free(&lines);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_seek_shows_what_stepping_did),
		cmocka_unit_test(a_seek_in_a_long_comparison_gives_the_same_error_bars),
		cmocka_unit_test(the_number_of_samples_has_no_limit),
		cmocka_unit_test(a_time_is_found_among_uneven_samples),
		cmocka_unit_test(history_keeps_to_its_budget_and_its_numbering),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
