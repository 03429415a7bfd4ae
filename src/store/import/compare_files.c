// SPDX-License-Identifier: MIT
#include "store/import/compare_files.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "base/text.h"
#include "parse/perf_stat/perf_stat.h"
#include "store/saved_runs.h"

#define READ_SIZE (64 * KIB)

/* Stops once past the limit, for the parser to refuse. */
static int read_stream(FILE *file, struct buffer *text)
{
	size_t got, limit = PERF_STAT_LIMIT;

	do {
		got = fread(buffer_reserve(text, READ_SIZE), 1, READ_SIZE, file);
		buffer_commit(text, got);
		if (text->length > limit && saved_runs_recognise(span_of_buffer(text)))
			limit = SAVED_RUNS_LIMIT;
	} while (got && text->length <= limit);
	return ferror(file) ? -1 : 0;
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
	if (parse_perf_stat(text, side, error))
		return -1;
	TEXT_COPY(side->name, name);
	side->session = session;
	return 0;
}

int compare_add_file(struct comparison *comparison, const char *path, struct error *error)
{
	FILE *file = strcmp(path, "-") ? fopen(path, "re") : stdin;
	const char *name = file == stdin ? "standard input" : path;
	struct buffer text = { 0 };
	int result = 0;

	if (!file)
		return error_errno(error, "cannot open %s", path);
	if (read_stream(file, &text))
		result = error_errno(error, "cannot read %s", name);
	else if (add_sides(span_of_buffer(&text), name, comparison, error))
		result = error_prefix(error, "%s", name);
	buffer_free(&text);
	if (file != stdin)
		fclose(file);
	return result;
}

struct comparison *compare_files(const char *const *paths, int count, struct error *error)
{
	struct comparison *comparison = comparison_new_empty(COMPARISON_FILES);
	int result = 0;

	for (int i = 0; i < count && !result; i++)
		result = compare_add_file(comparison, paths[i], error);
	if (!result && comparison->nr_sides < 2)
		result = error_set(error,
				   "%s holds only one side; give another file to compare it with",
				   paths[0]);
	if (!result)
		return comparison;
	free(comparison);
	return NULL;
}
