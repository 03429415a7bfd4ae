// SPDX-License-Identifier: MIT
#include "model/near_match.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

#include "base/text.h"

enum {
	/* One edit is allowed for every this many characters of the wanted name. */
	CHARACTERS_PER_EDIT = 3,
	SHORTEST_PART = 3
};

static bool same_letter(char a, char b)
{
	return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Insertions, deletions, replacements and swaps of neighbours. Both must fit NEAR_MATCH_SIZE. */
static size_t edit_distance(const char *a, const char *b)
{
	const size_t a_length = strlen(a), b_length = strlen(b);
	size_t rows[3][NEAR_MATCH_SIZE] = { 0 };

	for (size_t j = 0; j <= b_length; j++)
		rows[0][j] = j;
	for (size_t i = 1; i <= a_length; i++) {
		const size_t *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
		size_t *row = rows[i % 3];

		row[0] = i;
		for (size_t j = 1; j <= b_length; j++) {
			row[j] = MIN(above[j], row[j - 1]) + 1;
			row[j] = MIN(row[j], above[j - 1] + !same_letter(a[i - 1], b[j - 1]));
			if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
			    same_letter(a[i - 2], b[j - 1]))
				row[j] = MIN(row[j], two_above[j - 2] + 1);
		}
	}
	return rows[a_length % 3][b_length];
}

static bool contains(const char *whole, const char *part)
{
	return strlen(part) >= SHORTEST_PART && strcasestr(whole, part);
}

void near_matches_offer_as(struct near_matches *matches, const char *name, const char *spelling)
{
	const char *wanted = matches->wanted;
	const size_t most_edits = strlen(wanted) / CHARACTERS_PER_EDIT;
	const bool overlap = contains(name, wanted) || contains(wanted, name);
	struct near_match match;
	size_t at = matches->count;

	if (strlen(name) >= NEAR_MATCH_SIZE || strlen(wanted) >= NEAR_MATCH_SIZE)
		return;
	/* Each character by which the lengths differ takes an edit. */
	if (!overlap &&
	    MAX(strlen(name), strlen(wanted)) - MIN(strlen(name), strlen(wanted)) > most_edits)
		return;
	match.distance = edit_distance(wanted, name);
	if (!overlap && match.distance > most_edits)
		return;
	text_printable(match.name, sizeof(match.name), spelling);
	for (size_t i = 0; i < matches->count; i++)
		if (!strcmp(matches->best[i].name, match.name))
			return;
	for (; at && matches->best[at - 1].distance > match.distance; at--)
		if (at < MAX_NEAR_MATCHES)
			matches->best[at] = matches->best[at - 1];
	if (at < MAX_NEAR_MATCHES)
		matches->best[at] = match;
	matches->count = MIN(matches->count + 1, MAX_NEAR_MATCHES);
}

void near_matches_offer(struct near_matches *matches, const char *name)
{
	near_matches_offer_as(matches, name, name);
}

const char *near_matches_hint(struct near_matches *matches)
{
	matches->hint[0] = '\0';
	for (size_t i = 0; i < matches->count; i++) {
		const bool last = i + 1 == matches->count;
		const char *separator = last ? " or " : ", ";

		TEXT_APPEND(matches->hint, "%s%s%s", i ? separator : "; did you mean ",
			    matches->best[i].name, last ? "?" : "");
	}
	return matches->hint;
}
