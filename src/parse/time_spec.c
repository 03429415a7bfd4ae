// SPDX-License-Identifier: MIT
#include "parse/time_spec.h"

#include <ctype.h>
#include <string.h>

#define NS_PER_MINUTE (60 * NS_PER_S)
#define NS_PER_HOUR (60 * NS_PER_MINUTE)
#define NS_PER_DAY (24 * NS_PER_HOUR)
#define LONGEST_NS 0x1p62
/* With fewer than ten digits, a bare number is more likely an offset, or 0310. */
#define EARLIEST_BARE_UNIX_NS (1000000000 * NS_PER_S)

static bool at_digit(struct span rest)
{
	return rest.length && isdigit((unsigned char)*rest.start);
}

static int take_digit(struct span *rest)
{
	rest->length--;
	return *rest->start++ - '0';
}

static bool scan_digits(struct span *rest, int least, int most, int *number)
{
	int count = 0;

	for (*number = 0; count < most && at_digit(*rest); count++)
		*number = 10 * *number + take_digit(rest);
	return count >= least;
}

/* The ".25" that may follow a whole number, in billionths. */
static uint64_t scan_fraction(struct span *rest, bool comma_too)
{
	struct span digits = *rest;
	uint64_t fraction = 0;

	if ((!scan_prefix(&digits, ".") && !(comma_too && scan_prefix(&digits, ","))) ||
	    !at_digit(digits))
		return 0;
	for (uint64_t place = NS_PER_S / 10; at_digit(digits); place /= 10)
		fraction += place * (uint64_t)take_digit(&digits);
	*rest = digits;
	return fraction;
}

static bool scan_billionths(struct span *rest, uint64_t *billionths)
{
	const bool found = at_digit(*rest);
	uint64_t whole = 0;

	while (at_digit(*rest) && whole <= UINT32_MAX)
		whole = 10 * whole + (uint64_t)take_digit(rest);
	*billionths = whole * NS_PER_S + scan_fraction(rest, false);
	return found && whole <= UINT32_MAX;
}

static bool scan_word_in_any_case(struct span *rest, const char *word)
{
	const struct span trimmed = span_trim(*rest);
	const size_t length = strlen(word);

	if (trimmed.length < length || strncasecmp(trimmed.start, word, length) != 0)
		return false;
	*rest = span_trim((struct span){ trimmed.start + length, trimmed.length - length });
	return true;
}

static struct span scan_letters(struct span *rest)
{
	struct span word = { span_trim(*rest).start, 0 };
	const char *end = rest->start + rest->length;

	while (word.start + word.length < end && isalpha((unsigned char)word.start[word.length]))
		word.length++;
	*rest = (struct span){ word.start + word.length, (size_t)(end - word.start) - word.length };
	return word;
}

/*
 * Takes one of @names, whole or cut to three letters or more, and returns its position from 1. If
 * none matches, it takes nothing and returns 0.
 */
static int scan_name(struct span *rest, const char *const *names, int count)
{
	struct span text = *rest;
	const struct span word = scan_letters(&text);

	for (int i = 0; i < count && word.length >= 3; i++) {
		if (word.length <= strlen(names[i]) &&
		    !strncasecmp(word.start, names[i], word.length)) {
			scan_prefix(&text, ",");
			*rest = span_trim(text);
			return i + 1;
		}
	}
	return 0;
}

static int scan_month(struct span *rest)
{
	static const char *const names[] = { "January",	  "February", "March",	  "April",
					     "May",	  "June",     "July",	  "August",
					     "September", "October",  "November", "December" };

	return scan_name(rest, names, ARRAY_SIZE(names));
}

static int scan_weekday(struct span *rest)
{
	static const char *const names[] = { "Sunday",	 "Monday", "Tuesday", "Wednesday",
					     "Thursday", "Friday", "Saturday" };

	return scan_name(rest, names, ARRAY_SIZE(names));
}

/*
 * Takes a unit and returns its length in nanoseconds, or 0 if there is none. A unit may be
 * abbreviated. It must be in lower case, since --keep 5M is a size.
 */
static uint64_t scan_unit(struct span *rest)
{
	static const struct {
		const char *name;
		uint64_t ns;
	} units[] = { { "seconds", NS_PER_S },	    { "secs", NS_PER_S },
		      { "minutes", NS_PER_MINUTE }, { "mins", NS_PER_MINUTE },
		      { "ms", NS_PER_MS },	    { "hours", NS_PER_HOUR },
		      { "hrs", NS_PER_HOUR },	    { "days", NS_PER_DAY },
		      { "weeks", 7 * NS_PER_DAY } };
	const struct span word = scan_letters(rest);

	for (size_t i = 0; i < ARRAY_SIZE(units) && word.length; i++)
		if (word.length <= strlen(units[i].name) &&
		    !memcmp(word.start, units[i].name, word.length))
			return units[i].ns;
	return 0;
}

static bool scan_duration(struct span *rest, uint64_t *ns)
{
	double total_ns = 0;

	*rest = span_trim(*rest);
	do {
		uint64_t billionths;
		const uint64_t unit_ns = scan_billionths(rest, &billionths) ? scan_unit(rest) : 0;

		if (!unit_ns)
			return false;
		total_ns += seconds(billionths) * (double)unit_ns;
		*rest = span_trim(*rest);
	} while (at_digit(*rest));
	*ns = round_to_u64(total_ns);
	return total_ns < LONGEST_NS;
}

bool duration_parse(struct span text, uint64_t *ns)
{
	return scan_duration(&text, ns) && !text.length;
}

static bool parse_ago(struct span text, uint64_t *ns)
{
	return scan_duration(&text, ns) && scan_word_in_any_case(&text, "ago") && !text.length;
}

static bool parse_seconds(struct span text, uint64_t *ns)
{
	return scan_billionths(&text, ns) && !text.length;
}

static bool is_real_date(const struct time_spec *spec)
{
	static const int lengths[] = { 31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31 };

	return spec->month >= 1 && spec->month <= 12 && spec->day >= 1 &&
	       spec->day <= lengths[spec->month - 1] - (spec->month == 2 && spec->year % 4);
}

/* It takes nothing unless there are four digits. */
static bool scan_year(struct span *rest, int *year)
{
	struct span text = span_trim(*rest);
	int number;

	if (!scan_digits(&text, 4, 4, &number) || !number)
		return false;
	*year = number;
	*rest = text;
	return true;
}

/*
 * "2026-12-24", "2026/12/24", or "12-24" as the dashboard shows it. "01/02" is refused, since
 * either number could be the month.
 */
static bool scan_numbered_date(struct span *rest, struct time_spec *spec)
{
	const bool has_year = scan_year(rest, &spec->year);
	const char *between = has_year && scan_prefix(rest, "/") ? "/" : "-";

	if (has_year && *between == '-' && !scan_prefix(rest, between))
		return false;
	return scan_digits(rest, 1, 2, &spec->month) && scan_prefix(rest, between) &&
	       scan_digits(rest, 1, 2, &spec->day);
}

/* "Dec 24" or "24 December", perhaps with a year; or "24/Dec/2026:", as web servers log it. */
static bool scan_named_date(struct span *rest, struct time_spec *spec)
{
	spec->month = scan_month(rest);
	if (!scan_digits(rest, 1, 2, &spec->day) || at_digit(*rest))
		return false;
	if (!spec->month) {
		scan_prefix(rest, "/");
		spec->month = scan_month(rest);
		scan_prefix(rest, "/");
	}
	scan_prefix(rest, ",");
	if (scan_year(rest, &spec->year))
		scan_prefix(rest, ":");
	return true;
}

/* It takes nothing if there is no date. */
static bool scan_date(struct span *rest, struct time_spec *spec)
{
	static bool (*const forms[])(struct span *, struct time_spec *) = { scan_numbered_date,
									    scan_named_date };

	for (size_t i = 0; i < ARRAY_SIZE(forms); i++) {
		struct time_spec dated = *spec;
		struct span text = *rest;

		if (forms[i](&text, &dated) && is_real_date(&dated)) {
			*spec = dated;
			*rest = span_trim(text);
			return true;
		}
	}
	return false;
}

/* "03:10", "03:10:05.5", "3:10pm" or "3 am". */
static bool scan_clock(struct span *rest, struct time_spec *spec)
{
	int hour, minute = 0, second = 0;
	bool has_minute, has_second, am, pm;

	if (!scan_digits(rest, 1, 2, &hour))
		return false;
	has_minute = scan_prefix(rest, ":");
	if (has_minute && !scan_digits(rest, 2, 2, &minute))
		return false;
	has_second = scan_prefix(rest, ":");
	if (has_second && !scan_digits(rest, 2, 2, &second))
		return false;
	spec->ns = has_second ? scan_fraction(rest, true) : 0;
	am = scan_word_in_any_case(rest, "am");
	pm = !am && scan_word_in_any_case(rest, "pm");
	if (am || pm ? hour < 1 || hour > 12 : !has_minute || hour > 23)
		return false;
	hour = am || pm ? hour % 12 + 12 * pm : hour;
	spec->ns += (uint64_t)((hour * 60 + minute) * 60 + second) * NS_PER_S;
	spec->precision_ns = has_second ? NS_PER_S : has_minute ? NS_PER_MINUTE : NS_PER_HOUR;
	return minute < 60 && second < 60;
}

/* "+01", "+0100" or "-05:00". It also succeeds if there is no offset. */
static bool scan_zone_offset(struct span *rest, struct time_spec *spec)
{
	const bool west = scan_prefix(rest, "-");
	int hours, minutes = 0;

	if (!west && !scan_prefix(rest, "+"))
		return true;
	if (!scan_digits(rest, 1, 2, &hours) ||
	    ((scan_prefix(rest, ":") || at_digit(*rest)) && !scan_digits(rest, 2, 2, &minutes)))
		return false;
	spec->has_zone = true;
	spec->zone_s = (west ? -60 : 60) * (hours * 60 + minutes);
	return hours <= 14 && minutes < 60 && !at_digit(*rest);
}

/* Nothing, "Z", "UTC", an offset, or a name such as "CET". */
static bool scan_zone(struct span *rest, struct time_spec *spec)
{
	struct span name;

	spec->has_zone = scan_word_in_any_case(rest, "Z") || scan_word_in_any_case(rest, "UTC") ||
			 scan_word_in_any_case(rest, "GMT");
	name = scan_letters(rest);
	if (!name.length)
		return scan_zone_offset(rest, spec);
	span_copy(spec->zone_name, sizeof(spec->zone_name), name);
	return !spec->has_zone && name.length >= 3 && name.length < sizeof(spec->zone_name);
}

static enum time_kind scan_day(struct span *rest, struct time_spec *spec)
{
	spec->days_ago = scan_word_in_any_case(rest, "yesterday");
	if (spec->days_ago || scan_word_in_any_case(rest, "today"))
		return TIME_DAYS_AGO;
	spec->weekday = scan_weekday(rest);
	return scan_date(rest, spec) ? TIME_DATE : TIME_OF_DAY;
}

static bool parse_wall_time(struct span text, struct time_spec *spec)
{
	spec->kind = scan_day(&text, spec);
	if ((spec->kind != TIME_OF_DAY || spec->weekday) && !text.length) {
		spec->precision_ns = NS_PER_DAY;
		return true;
	}
	if (spec->kind == TIME_DATE)
		scan_word_in_any_case(&text, "T");
	if (!scan_clock(&text, spec) || !scan_zone(&text, spec))
		return false;
	/* date(1) and dmesg -T put the year last. */
	if (spec->kind == TIME_DATE && !spec->year)
		return (!text.length || scan_year(&text, &spec->year)) && !text.length &&
		       is_real_date(spec);
	return !text.length;
}

bool time_spec_parse(struct span text, struct time_spec *spec)
{
	bool marked;

	text = span_trim(text);
	*spec = (struct time_spec){ .precision_ns = NS_PER_S };
	span_copy(spec->text, sizeof(spec->text), text);
	if (scan_prefix(&text, "+"))
		spec->kind = TIME_AFTER_START;
	else if (scan_prefix(&text, "-"))
		spec->kind = TIME_BEFORE_END;
	if (spec->kind)
		return parse_seconds(text, &spec->ns) || duration_parse(text, &spec->ns);
	/* The dashboard needs the @ before a time of day, so it is allowed everywhere. */
	marked = scan_prefix(&text, "@");
	if (parse_seconds(text, &spec->ns) && (marked || spec->ns >= EARLIEST_BARE_UNIX_NS))
		spec->kind = TIME_UNIX;
	else if (parse_ago(text, &spec->ns))
		spec->kind = TIME_AGO;
	if (spec->kind)
		return true;
	spec->ns = 0;
	return parse_wall_time(text, spec);
}
