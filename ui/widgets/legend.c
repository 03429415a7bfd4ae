// SPDX-License-Identifier: MIT
#include "ui/widgets/legend.h"

#include "base/text.h"

enum {
	MAX_ENTRIES = 64,
	LEAST_TERM_WIDTH = 9
};

static struct entry {
	struct short_string term;
	const char *meaning;
} entries[MAX_ENTRIES];
static size_t count;

void legend_clear(void)
{
	count = 0;
}

void legend_add(const char *term, const char *meaning)
{
	for (size_t i = 0; i < count; i++)
		if (!strcmp(entries[i].term.text, term))
			return;
	if (count == MAX_ENTRIES)
		return;
	TEXT_COPY(entries[count].term.text, term);
	entries[count++].meaning = meaning;
}

void legend_add_metric(const char *group, const struct metric *metric)
{
	struct short_string term = { "" };

	TEXT_APPEND(term.text, "%s%s%s", group ? group : "", group ? " " : "", metric->heading);
	legend_add(term.text, metric->help);
}

void legend_draw(struct page *page, const char *heading)
{
	int width = LEAST_TERM_WIDTH;

	if (count)
		page_heading(page, "%s", heading);
	for (size_t i = 0; i < count; i++)
		width = MAX(width, text_width(entries[i].term.text));
	for (size_t i = 0; i < count; i++)
		page_definition(page, entries[i].term.text, width + 2, entries[i].meaning);
}
