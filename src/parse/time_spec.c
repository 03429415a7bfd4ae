// SPDX-License-Identifier: MIT
#include "parse/time_spec.h"

#include <ctype.h>
#include <string.h>

#define NS_PER_MINUTE (60 * NS_PER_S)
#define NS_PER_HOUR (60 * NS_PER_MINUTE)
#define NS_PER_DAY (24 * NS_PER_HOUR)
#define LONGEST_NS 0x1p62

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
static uint64_t scan_fraction(struct span *rest)
{
	struct span digits = *rest;
	uint64_t fraction = 0;

	if (!scan_prefix(&digits, ".") || !at_digit(digits))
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
	*billionths = whole * NS_PER_S + scan_fraction(rest);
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

bool duration_parse(struct span text, uint64_t *ns)
{
	static const struct {
		const char *name;
		uint64_t ns;
	} units[] = { { "ms", NS_PER_MS },    { "sec", NS_PER_S },    { "min", NS_PER_MINUTE },
		      { "s", NS_PER_S },      { "m", NS_PER_MINUTE }, { "h", NS_PER_HOUR },
		      { "days", NS_PER_DAY }, { "day", NS_PER_DAY },  { "d", NS_PER_DAY },
		      { "w", 7 * NS_PER_DAY } };
	double total_ns = 0;

	do {
		uint64_t billionths;
		size_t unit = 0;

		text = span_trim(text);
		if (!scan_billionths(&text, &billionths))
			return false;
		text = span_trim(text);
		while (unit < ARRAY_SIZE(units) && !scan_prefix(&text, units[unit].name))
			unit++;
		if (unit == ARRAY_SIZE(units))
			return false;
		total_ns += seconds(billionths) * (double)units[unit].ns;
	} while (text.length);
	*ns = round_to_u64(total_ns);
	return total_ns < LONGEST_NS;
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

/* "2026-12-24", or "12-24" as the dashboard shows it. It takes nothing if there is neither. */
static bool scan_date(struct span *rest, struct time_spec *spec)
{
	struct span text = *rest;

	if (!scan_digits(&text, 4, 4, &spec->year) || !scan_prefix(&text, "-")) {
		text = *rest;
		spec->year = 0;
	}
	if (!scan_digits(&text, 1, 2, &spec->month) || !scan_prefix(&text, "-") ||
	    !scan_digits(&text, 1, 2, &spec->day) || !is_real_date(spec))
		return false;
	*rest = span_trim(text);
	return true;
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
	spec->ns = has_second ? scan_fraction(rest) : 0;
	am = scan_word_in_any_case(rest, "am");
	pm = !am && scan_word_in_any_case(rest, "pm");
	if (am || pm ? hour < 1 || hour > 12 : !has_minute || hour > 23)
		return false;
	hour = am || pm ? hour % 12 + 12 * pm : hour;
	spec->ns += (uint64_t)((hour * 60 + minute) * 60 + second) * NS_PER_S;
	spec->precision_ns = has_second ? NS_PER_S : has_minute ? NS_PER_MINUTE : NS_PER_HOUR;
	return minute < 60 && second < 60;
}

/* Nothing, "Z", "UTC", "+01", "+0100" or "-05:00". */
static bool parse_zone(struct span text, struct time_spec *spec)
{
	int hours, minutes = 0;
	bool west;

	spec->has_zone = scan_word_in_any_case(&text, "Z") || scan_word_in_any_case(&text, "UTC") ||
			 scan_word_in_any_case(&text, "GMT");
	text = span_trim(text);
	if (!text.length)
		return true;
	west = scan_prefix(&text, "-");
	if ((!west && !scan_prefix(&text, "+")) || !scan_digits(&text, 1, 2, &hours))
		return false;
	if ((scan_prefix(&text, ":") || text.length) && !scan_digits(&text, 2, 2, &minutes))
		return false;
	spec->has_zone = true;
	spec->zone_s = (west ? -60 : 60) * (hours * 60 + minutes);
	return !text.length && hours <= 14 && minutes < 60;
}

static bool parse_wall_time(struct span text, struct time_spec *spec)
{
	spec->days_ago = scan_word_in_any_case(&text, "yesterday");
	if (spec->days_ago || scan_word_in_any_case(&text, "today"))
		spec->kind = TIME_DAYS_AGO;
	else
		spec->kind = scan_date(&text, spec) ? TIME_DATE : TIME_OF_DAY;
	if (spec->kind != TIME_OF_DAY && !text.length) {
		spec->precision_ns = NS_PER_DAY;
		return true;
	}
	if (spec->kind == TIME_DATE)
		scan_word_in_any_case(&text, "T");
	return scan_clock(&text, spec) && parse_zone(text, spec);
}

bool time_spec_parse(struct span text, struct time_spec *spec)
{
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
	if (scan_prefix(&text, "@") && parse_seconds(text, &spec->ns)) {
		spec->kind = TIME_UNIX;
		return true;
	}
	spec->ns = 0;
	return parse_wall_time(text, spec);
}
