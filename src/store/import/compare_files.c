// SPDX-License-Identifier: MIT
#include "store/import/compare_files.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "base/buffer.h"
#include "base/text.h"
#include "parse/perf_stat/perf_stat.h"
#include "store/input.h"
#include "store/saved_runs.h"

/* Saved runs name their format within this many bytes. */
#define HEAD_SIZE 256

/* Reads up to one byte more than @limit, so that the parser can refuse a longer file. */
static int read_start(struct input *input, size_t limit, struct buffer *text, struct error *error)
{
	return input_await(input, limit, error) ? -1 : input_read(input, 0, limit + 1, text, error);
}

bool compare_file_has_runs(const char *path)
{
	struct buffer head = { 0 };
	struct error ignored;
	struct input input;
	struct stat status;
	bool result;

	if (stat(path, &status) || !S_ISREG(status.st_mode) || input_open(&input, path, &ignored))
		return false;
	result = !read_start(&input, HEAD_SIZE, &head, &ignored) &&
		 saved_runs_recognise(span_of_buffer(&head));
	input_close(&input);
	buffer_free(&head);
	return result;
}

static int add_sides(struct span text, const char *name, struct comparison *comparison,
		     struct error *error)
{
	const int session = comparison->nr_sides + 1;
	struct compare_side *side;

	if (saved_runs_recognise(text))
		return saved_runs_load(text, name, session, comparison, error);
	if (comparison_add_side(comparison, name, session) < 0)
		return error_set(error, "it makes more than %d sides", MAX_SIDES);
	side = &comparison->sides[comparison->nr_sides - 1];
	if (parse_perf_stat(text, side, &comparison->counters, error))
		return -1;
	TEXT_COPY(side->name, name);
	side->session = session;
	return 0;
}

int compare_add_file(struct comparison *comparison, const char *path, struct error *error)
{
	struct buffer text = { 0 };
	struct input input;
	int result;

	if (input_open(&input, path, error))
		return -1;
	result = read_start(&input, PERF_STAT_LIMIT, &text, error);
	if (!result && saved_runs_recognise(span_of_buffer(&text)))
		result = read_start(&input, SAVED_RUNS_LIMIT, &text, error);
	if (!result && add_sides(span_of_buffer(&text), input.name, comparison, error))
		result = error_prefix(error, "%s", input.name);
	buffer_free(&text);
	input_close(&input);
	return result;
}

struct comparison *compare_files(const char *const *paths, int count, struct error *error)
{
	struct comparison *comparison = comparison_new_empty(COMPARISON_FILES);
	int result = 0;

	for (int i = 0; i < count && !result; i++)
		result = compare_add_file(comparison, paths[i], error);
	if (!result && comparison->nr_sides == 1 && !comparison->histories[SIDE_A].nr_runs)
		result = error_set(error,
				   "%s holds only one side; give another file to compare it with",
				   paths[0]);
	if (!result)
		return comparison;
	free(comparison);
	return NULL;
}
