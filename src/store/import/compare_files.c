// SPDX-License-Identifier: MIT
#include "store/import/compare_files.h"

#include <stdio.h>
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

int compare_files(const char *a, const char *b, struct comparison *comparison, struct error *error)
{
	*comparison = (struct comparison){ .kind = COMPARISON_FILES };
	if (load_side(a, &comparison->sides[SIDE_A], error))
		return -1;
	return load_side(b, &comparison->sides[SIDE_B], error);
}
