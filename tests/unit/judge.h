/* SPDX-License-Identifier: MIT */
/* What the tests of comparisons share. */
#ifndef SCHEDTOP_TESTS_UNIT_JUDGE_H
#define SCHEDTOP_TESTS_UNIT_JUDGE_H

#include "tests/unit/unit.h"

#include <stdlib.h>

#include "base/memory.h"
#include "report/describe_comparison.h"

static inline struct compare_row row_named(const struct comparison *comparison, const char *name)
{
	struct compare_table table;
	struct compare_row row;

	compare_table_make(&table, comparison);
	assert_non_null(compare_table_find(&table, name));
	row = *compare_table_find(&table, name);
	compare_table_free(&table);
	return row;
}

static inline struct change change_of_b(const struct comparison *comparison, const char *name)
{
	return row_named(comparison, name).cells[SIDE_B].change;
}

static inline void comparison_verdict(const struct comparison *comparison,
				      const struct topology *topology, struct verdict *verdict)
{
	struct compare_table table;

	compare_table_make(&table, comparison);
	verdict_make(verdict, &table, topology);
	compare_table_free(&table);
}

/* The text report, with one space for each run of spaces and newlines. Good until the next call. */
static inline const char *words_of(const struct comparison *comparison)
{
	static char words[8192];
	struct document document = { 0 };
	struct comparison_page page = { .document = &document };
	size_t length, kept = 0;
	char *text;
	FILE *out = xopen_memstream(&text, &length);

	comparison_page_begin(&page, comparison, NULL);
	comparison_page_end(&page);
	document_print_text(out, &document);
	fclose(out);
	for (const char *word = strtok(text, " \n"); word && kept < sizeof(words);
	     word = strtok(NULL, " \n"))
		kept += (size_t)snprintf(words + kept, sizeof(words) - kept, "%s ", word);
	document_free(&document);
	free(text);
	return words;
}

/* A draw from the standard normal distribution. */
static inline double normal(unsigned short seed[3])
{
	const double radius = sqrt(-2 * log(1 - erand48(seed)));

	return radius * cos(2 * M_PI * erand48(seed));
}

#endif
