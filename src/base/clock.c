// SPDX-License-Identifier: MIT
#include "base/clock.h"

#include <stdbool.h>
#include <string.h>
#include <time.h>

#include "base/text.h"

struct walltime_text walltime_format(uint64_t unix_ns, enum walltime_style style)
{
	const time_t when = (time_t)(unix_ns / NS_PER_S);
	struct walltime_text result = { "" };
	struct tm local;

	if (when && localtime_r(&when, &local))
		strftime(result.text, sizeof(result.text),
			 style == WALLTIME_CLOCK   ? "%T"
			 : style == WALLTIME_SHORT ? "%m-%d %R"
			 : style == WALLTIME_DAY   ? "%m-%d %T"
			 : style == WALLTIME_DATE  ? "%F %T"
						   : "%F %T %z",
			 &local);
	return result;
}

struct walltime_text walltime_format_after(uint64_t unix_ns, uint64_t before_ns)
{
	const struct walltime_text dated = walltime_format(unix_ns, WALLTIME_DATE);

	return strncmp(dated.text, walltime_format(before_ns, WALLTIME_DATE).text,
		       strlen("2026-12-24"))
		       ? dated
		       : walltime_format(unix_ns, WALLTIME_CLOCK);
}

/* Such as " +0100", or "" if the time is unknown. */
static struct walltime_text zone_at(uint64_t unix_ns)
{
	struct walltime_text zone = { "" };
	const struct walltime_text zoned = walltime_format(unix_ns, WALLTIME_ZONE);

	if (zoned.text[0])
		TEXT_COPY(zone.text, strrchr(zoned.text, ' '));
	return zone;
}

struct walltime_text walltime_format_span(uint64_t from_ns, uint64_t to_ns)
{
	const struct walltime_text end = walltime_format_after(to_ns, from_ns);
	const struct walltime_text zone = zone_at(to_ns);
	const bool zone_changed = strcmp(zone_at(from_ns).text, zone.text) != 0;
	struct walltime_text span =
		walltime_format(from_ns, zone_changed ? WALLTIME_ZONE : WALLTIME_DATE);

	if (span.text[0] && end.text[0])
		TEXT_APPEND(span.text, " to %s%s", end.text, zone.text);
	return span;
}
