// SPDX-License-Identifier: MIT
#include "store/import/compare_files.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "base/text.h"
#include "parse/perf_stat/perf_stat.h"

#define READ_SIZE (64 * KIB)

/* Stops once past the limit, for the parser to refuse. */
static int read_stream(FILE *file, struct buffer *text)
{
	size_t got;

	do {
		got = fread(buffer_reserve(text, READ_SIZE), 1, READ_SIZE, file);
		buffer_commit(text, got);
	} while (got && text->length <= PERF_STAT_LIMIT);
	return ferror(file) ? -1 : 0;
}

static int load_side(const char *path, struct compare_side *side, struct error *error)
{
	FILE *file = strcmp(path, "-") ? fopen(path, "re") : stdin;
	const char *name = file == stdin ? "standard input" : path;
	struct buffer text = { 0 };
	int result = 0;

	if (!file)
		return error_errno(error, "cannot open %s", path);
	if (read_stream(file, &text))
		result = error_errno(error, "cannot read %s", name);
	else if (parse_perf_stat(span_of_buffer(&text), side, error))
		result = error_prefix(error, "%s", name);
	TEXT_COPY(side->name, name);
	buffer_free(&text);
	if (file != stdin)
		fclose(file);
	return result;
}

struct comparison *compare_files(const char *const *paths, int count, struct error *error)
{
	struct comparison *comparison = comparison_new(COMPARISON_FILES, count);

	for (int i = 0; i < count; i++) {
		if (load_side(paths[i], &comparison->sides[i], error)) {
			free(comparison);
			return NULL;
		}
	}
	return comparison;
}
