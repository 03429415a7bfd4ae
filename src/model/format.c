// SPDX-License-Identifier: MIT
#include "model/format.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"

PRINTF_LIKE(1, 2) static struct short_string figure(const char *format, ...)
{
	struct short_string result;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(result.text, sizeof(result.text), format, arguments);
	va_end(arguments);
	return result;
}

static struct short_string three_digits(double number, const char *suffix)
{
	const double size = fabs(number);

	return figure("%.*f%s", size < 9.995 ? 2 : size < 99.95, number, suffix);
}

static struct short_string with_prefix(double number)
{
	static const char *const prefixes[] = { "", "k", "M", "G", "T", "P", "E" };
	size_t step = 0;

	for (; fabs(number) >= 999.5 && step + 1 < ARRAY_SIZE(prefixes); step++)
		number /= 1000;
	return three_digits(number, prefixes[step]);
}

/* Something that happened never reads as 0. */
static struct short_string two_digits(double number, const char *suffix)
{
	if (number > 0 && number < 0.05)
		return figure("<0.1%s", suffix);
	return figure("%.*f%s", number != 0 && fabs(number) < 9.95, number, suffix);
}

static struct short_string duration(double s)
{
	if (s == 0)
		return figure("0");
	if (s < 999.5e-9)
		return figure("%.0fns", s * 1e9);
	if (s < 999.5e-6)
		return two_digits(s * 1e6, "us");
	if (s < 999.5e-3)
		return two_digits(s * 1e3, "ms");
	if (s < 9999.5)
		return three_digits(s, "s");
	return s < 3600 * 999.5 ? three_digits(s / 3600, "h") : three_digits(s / 86400, "d");
}

struct short_string format_number(double number, enum unit unit)
{
	const bool large = fabs(number) >= 999.5;

	switch (unit) {
	case UNIT_COUNT:
		return large ? with_prefix(number) : figure("%.0f", number);
	case UNIT_RATE:
		return large ? with_prefix(number) : two_digits(number, "");
	case UNIT_PERCENT:
		return two_digits(number, "%");
	case UNIT_SECONDS:
		return duration(number);
	case UNIT_MILLISECONDS:
		return duration(number / 1000);
	case UNIT_RATIO:
	case UNIT_GHZ:
		break;
	}
	return with_prefix(number);
}

struct short_string format_value(struct value value, enum unit unit)
{
	if (!value_known(value))
		return figure("%s", reasons[value.why].word);
	if (value.estimate)
		return figure("~%.30s", format_number(value.number, unit).text);
	return format_number(value.number, unit);
}

struct short_string format_precise(struct value value, enum unit unit)
{
	static const struct {
		int decimals;
		const char *suffix;
	} styles[] = {
		[UNIT_COUNT] = { 0, "" },     [UNIT_RATE] = { 2, "" },
		[UNIT_PERCENT] = { 2, "%" },  [UNIT_RATIO] = { 3, "" },
		[UNIT_SECONDS] = { 6, " s" }, [UNIT_MILLISECONDS] = { 2, " ms" },
		[UNIT_GHZ] = { 3, "" },
	};

	if (!value_known(value))
		return format_value(value, unit);
	return figure("%s%.*f%s", value.estimate ? "~" : "", styles[unit].decimals, value.number,
		      styles[unit].suffix);
}

struct short_string format_clock(double elapsed_s)
{
	const long long s = (long long)(elapsed_s + 0.5);

	if (s < 3600)
		return figure("%lld:%02lld", s / 60, s % 60);
	return figure("%lld:%02lld:%02lld", s / 3600, s / 60 % 60, s % 60);
}
