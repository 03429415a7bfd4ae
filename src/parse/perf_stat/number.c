// SPDX-License-Identifier: MIT
#include "parse/perf_stat/number.h"

#include <math.h>
#include <string.h>

enum {
	NR_POINTS = 3,
	MOST_DIGITS = 30,
	TIMESTAMP_DECIMALS = 9
};

/* Every locale's separators. The first NR_POINTS can also be a decimal point. */
static const char *const marks[] = {
	".", ",", "\u066b", "\u066c", "'", "\u2019", " ", "\u202f", "\u2009", "\xa0",
};

/* The runs of digits in a number, and the mark before each but the first. */
struct layout {
	int lengths[MOST_DIGITS];
	int marks[MOST_DIGITS];
	int count;
};

bool perf_stat_starts_number(struct span text)
{
	return text.length && *text.start >= '0' && *text.start <= '9';
}

struct span perf_stat_last_word(struct span *rest)
{
	struct span words = *rest, word, last = *rest;

	while (scan_word(&words, &word))
		last = word;
	*rest = span_trim((struct span){ rest->start, (size_t)(last.start - rest->start) });
	return last;
}

static int take_mark(struct span *text)
{
	for (int i = 0; i < (int)ARRAY_SIZE(marks); i++)
		if (scan_prefix(text, marks[i]))
			return i;
	return -1;
}

static bool split(struct span text, struct layout *layout, struct perf_stat_number *number)
{
	for (int digits = 0;;) {
		if (!perf_stat_starts_number(text))
			return false;
		for (; perf_stat_starts_number(text); text.start++, text.length--) {
			if (++digits == MOST_DIGITS)
				return false;
			number->value = 10 * number->value + (*text.start - '0');
			number->significant_digits += number->value > 0;
			layout->lengths[layout->count]++;
		}
		layout->count++;
		if (!text.length)
			return true;
		layout->marks[layout->count] = take_mark(&text);
	}
}

static enum lone_mark last_mark(const struct layout *layout, char first_digit, enum lone_mark lone)
{
	const int last = layout->count - 1;

	if (!last || layout->marks[last] >= NR_POINTS)
		return MARK_GROUPS;
	if (last > 1)
		return layout->marks[last] == layout->marks[last - 1] ? MARK_GROUPS : MARK_IS_POINT;
	if (layout->lengths[1] != 3 || layout->lengths[0] > 3 || first_digit == '0')
		return MARK_IS_POINT;
	return lone;
}

/* Groups are of three digits; in India all but the last have two, and in Taiwan all have four. */
static bool well_grouped(const struct layout *layout)
{
	for (int i = 1; i < layout->count; i++)
		if (layout->marks[i] != layout->marks[1] || layout->lengths[i] > 4 ||
		    layout->lengths[i] < (i == layout->count - 1 ? 3 : 2) || layout->lengths[0] > 4)
			return false;
	return true;
}

bool perf_stat_number(struct span text, enum lone_mark lone, struct perf_stat_number *number)
{
	struct layout layout = { 0 };

	*number = (struct perf_stat_number){ 0 };
	if (!split(text, &layout, number))
		return false;
	lone = last_mark(&layout, *text.start, lone);
	if (lone == MARK_IS_POINT)
		number->decimals = layout.lengths[--layout.count];
	number->value /= pow(10, number->decimals);
	return lone != MARK_IS_AMBIGUOUS && well_grouped(&layout);
}

double perf_stat_plain(struct span text, double otherwise)
{
	struct perf_stat_number number;
	struct span digits;

	if (!scan_until(&text, '%', &digits) ||
	    !perf_stat_number(span_trim(digits), MARK_IS_POINT, &number))
		return otherwise;
	return number.value;
}

bool perf_stat_is_timestamp(struct span text)
{
	struct perf_stat_number number;

	return perf_stat_number(text, MARK_IS_POINT, &number) &&
	       number.decimals == TIMESTAMP_DECIMALS;
}
