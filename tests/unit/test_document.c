// SPDX-License-Identifier: MIT
#include "tests/unit/unit.h"

#include <stdlib.h>

#include "base/memory.h"
#include "report/document.h"

/* Frees the document. */
static void assert_printed(struct document *document,
			   void (*print)(FILE *out, const struct document *document),
			   const char *expected)
{
	size_t length;
	char *text;
	FILE *out = xopen_memstream(&text, &length);

	print(out, document);
	fclose(out);
	assert_string_equal(text, expected);
	free(text);
	document_free(document);
}

static void shorten(struct document *document, size_t lines)
{
	document_shorten(document, (struct doc_page){ .lines = lines });
}

#define LONG_PATH \
	"/sys/fs/cgroup/kubepods.slice/kubepods-burstable.slice/kubepods-burstable-pod12.slice"

TEST(a_command_and_a_long_word_stay_whole)
{
	struct document document = { 0 };

	document_item(&document, STYLE_PLAIN, "! ", "slow");
	document_detail(&document, STYLE_PLAIN, "Try: ", "Look at %s first.", LONG_PATH);
	document_command(&document, "echo 1 > " LONG_PATH "/cpu.idle");
	assert_printed(&document, document_print_text,
		       "! slow\n"
		       "  Try: Look at\n"
		       "       " LONG_PATH "\n"
		       "       first.\n"
		       "         echo 1 > " LONG_PATH "/cpu.idle\n");
}

TEST(blank_lines_are_single_and_never_at_the_ends)
{
	struct document document = { 0 };

	document_break(&document);
	document_paragraph(&document, STYLE_PLAIN, "one");
	document_break(&document);
	document_paragraph(&document, STYLE_PLAIN, "%s", "");
	document_break(&document);
	document_heading(&document, "two\033");
	document_break(&document);
	assert_printed(&document, document_print_text, "one\n\ntwo\\x1b\n");
}

static struct doc_table *start_table(struct document *document)
{
	static const struct doc_column columns[] = {
		{ "name", .kind = COLUMN_NAME, .width = 5 },
		{ "count", .width = 5 },
	};

	return document_table(document, columns, ARRAY_SIZE(columns));
}

static struct doc_row *add_row(struct doc_table *table, int rank, const char *name,
			       struct value count)
{
	struct doc_row *row = doc_add_row(table, rank);

	doc_add_name(table, name, "");
	doc_add_value(table, count, UNIT_COUNT);
	return row;
}

TEST(columns_line_up_whatever_the_characters_widths)
{
	struct document document = { 0 };
	struct doc_table *table = start_table(&document);

	add_row(table, 0, "\u6570\u636e\u5e93", value_of(1));
	add_row(table, 0, "e\u0301te\u0301", value_missing(REASON_DENIED));
	assert_printed(&document, document_print_text,
		       "name   count\n"
		       "\u6570\u636e       1\n"
		       "e\u0301te\u0301   denied\n");
}

TEST(a_label_that_differs_at_both_ends_keeps_both)
{
	const struct doc_column column = { .kind = COLUMN_NAME, .width = 10, .cut_middle = true };
	struct document document = { 0 };
	struct doc_table *table = document_table(&document, &column, 1);

	doc_add_column(table, (struct doc_column){ .width = 1 });
	add_row(table, 0, "shop/checkout-7", value_of(1));
	add_row(table, 0, "shop/web-7", value_of(2));
	assert_printed(&document, document_print_text, "shop..ut-7 1\nshop/web-7 2\n");
}

TEST(the_columns_of_the_highest_rank_go_first)
{
	static const struct doc_column columns[] = {
		{ "a", .width = 10 },
		{ "b", .width = 10, .rank = 2 },
		{ "c", .width = 10, .rank = 1 },
		{ "d", .width = 10, .optional = true },
	};
	struct document document = { 0 };
	struct doc_table *table = document_table(&document, columns, ARRAY_SIZE(columns));
	struct doc_place *places = doc_table_layout(table, 31);

	assert_int_equal(places[1].width, 0);
	assert_int_equal(places[2].start, 11);
	assert_int_equal(places[2].width, 10);
	assert_int_equal(places[3].width, 0);
	free(places);
	document_free(&document);
}

/* The row of rank 2 is an estimate, and so costs a line of legend as well as its own. */
static struct document ranked_document(void)
{
	struct document document = { 0 };
	struct doc_table *table = start_table(&document);

	table->more = "rows";
	add_row(table, 3, "d", value_of(1));
	add_row(table, 2, "c", value_estimate(2, true));
	add_row(table, 4, "e", value_of(0));
	add_row(table, 0, "a", value_of(3));
	document.rank = -1;
	document_paragraph(&document, STYLE_PLAIN, "no details");
	document.rank = 1;
	document_paragraph(&document, STYLE_PLAIN, "detail 1");
	document_paragraph(&document, STYLE_PLAIN, "detail 2");
	document.rank = 0;
	document_legend(&document, '~', "an estimate");
	return document;
}

TEST(a_short_page_has_the_lowest_ranks_and_says_what_it_lacks)
{
	struct document document = ranked_document();

	shorten(&document, 4);
	assert_printed(&document, document_print_text,
		       "name  count\na         3\nand 3 more rows\nno details\n");
	document = ranked_document();
	shorten(&document, 7);
	assert_printed(
		&document, document_print_text,
		"name  count\nc        ~2\na         3\nand 2 more rows\ndetail 1\ndetail 2\n  ~ an estimate\n");
}

TEST(a_row_never_takes_the_line_of_a_more_important_one)
{
	struct document document = ranked_document();

	shorten(&document, 6);
	assert_printed(&document, document_print_text,
		       "name  count\na         3\nand 3 more rows\ndetail 1\ndetail 2\n");
}

TEST(a_child_moves_up_when_its_parent_is_left_out)
{
	struct document document = { 0 };
	struct doc_table *table = start_table(&document);

	add_row(table, 0, "a", value_of(3));
	add_row(table, 1, "b", value_of(2))->depth = 1;
	add_row(table, 0, "c", value_of(1))->depth = 2;
	shorten(&document, 3);
	assert_printed(&document, document_print_text, "name  count\na         3\n c        1\n");
}

TEST(text_stays_text_in_markdown)
{
	static const char *const cases[][2] = {
		{ "<b>*x*</b> [a](b) &amp;", "\\<b\\>\\*x\\*\\</b\\> \\[a\\](b) \\&amp;\n" },
		{ "- item", "\\- item\n" },
		{ "12. item", "12\\. item\n" },
		{ "12.5 s", "12.5 s\n" },
		{ "     code", "code\n" },
		{ "a\n# b", "a\\\\n\\# b\n" },
		{ "getty@tty1.service, @all", "`getty@tty1.service`, `@all`\n" },
		{ "see http://a.example/_b_", "see `http://a.example/_b_`\n" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct document document = { 0 };

		document_paragraph(&document, STYLE_PLAIN, "%s", cases[i][0]);
		assert_printed(&document, document_print_markdown, cases[i][1]);
	}
}

TEST(a_command_cannot_close_its_fence)
{
	struct document document = { 0 };

	document_item(&document, STYLE_WARNING, "! ", "slow");
	document_command(&document, "echo '```'");
	assert_printed(&document, document_print_markdown,
		       "- **Warning:** slow\n  ````sh\n  echo '```'\n  ````\n");
	document_command_item(&document, "ran  ", "echo ``` *");
	assert_printed(&document, document_print_markdown, "- **ran** ```` echo ``` * ````\n");
	document_command_item(&document, "ran  ", "cat " LONG_PATH " b");
	assert_printed(&document, document_print_text, "ran  cat " LONG_PATH " b\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_command_and_a_long_word_stay_whole),
		cmocka_unit_test(blank_lines_are_single_and_never_at_the_ends),
		cmocka_unit_test(columns_line_up_whatever_the_characters_widths),
		cmocka_unit_test(a_label_that_differs_at_both_ends_keeps_both),
		cmocka_unit_test(the_columns_of_the_highest_rank_go_first),
		cmocka_unit_test(a_short_page_has_the_lowest_ranks_and_says_what_it_lacks),
		cmocka_unit_test(a_row_never_takes_the_line_of_a_more_important_one),
		cmocka_unit_test(a_child_moves_up_when_its_parent_is_left_out),
		cmocka_unit_test(text_stays_text_in_markdown),
		cmocka_unit_test(a_command_cannot_close_its_fence),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
