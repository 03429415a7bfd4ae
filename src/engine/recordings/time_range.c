// SPDX-License-Identifier: MIT
#include "engine/recordings/time_range.h"

#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "base/walltime.h"
#include "model/format.h"

#define DAY_S 86400
/* A time on a day of the week is in a recording twice within this many days, or never. */
#define MOST_DAYS 22
/* Polls come a little after their time, and one that is this late still counts as on it. */
#define ON_TIME_S 0.05

/* A time on one of the timeline's two clocks. */
struct target {
	bool on_wall_clock;
	double time_s;
};

/* The first two moments of a recording that a typed time could mean. */
struct matches {
	struct moment first, last; /* of the recording */
	double after_s;		   /* moments up to this one are passed over */
	double times_s[2];
	size_t count;
};

static int parse_end(struct span text, struct time_spec *end, const char *operand,
		     struct error *error)
{
	*end = (struct time_spec){ 0 };
	if (!text.length || time_spec_parse(text, end))
		return 0;
	return error_set(error, "%s: '%.*s' is not a time such as " TIME_EXAMPLES, operand,
			 SPAN_QUOTE(text));
}

int time_range_split(const char *operand, char *path, size_t size, struct time_range *range,
		     struct error *error)
{
	for (const char *at = strchr(operand, '@'); at && access(operand, F_OK);
	     at = strchr(at + 1, '@')) {
		const char *dots = strstr(at, "..");

		span_copy(path, size, (struct span){ operand, (size_t)(at - operand) });
		if (!dots || access(path, F_OK))
			continue;
		if (parse_end((struct span){ at + 1, (size_t)(dots - at - 1) }, &range->from,
			      operand, error))
			return -1;
		return parse_end(span_of(dots + 2), &range->to, operand, error);
	}
	text_copy(path, size, operand);
	return 0;
}

static void offer(struct matches *matches, const struct time_spec *time, double time_s)
{
	if (time_s + seconds(time->precision_ns) > seconds(matches->first.unix_ns) &&
	    time_s <= seconds(matches->last.unix_ns) + 1 && time_s > matches->after_s &&
	    matches->count < ARRAY_SIZE(matches->times_s))
		matches->times_s[matches->count++] = time_s;
}

/* The date of that moment, in the zone that the time was given in. */
static struct tm date_of(const struct time_spec *time, double unix_s)
{
	const time_t when = (time_t)unix_s + time->zone_s;
	struct tm date = { 0 };

	if (time->has_zone)
		gmtime_r(&when, &date);
	else
		localtime_r(&when, &date);
	return date;
}

static bool has_weekday(const struct time_spec *time, const struct tm *date)
{
	return !time->weekday || time->weekday == date->tm_wday + 1;
}

/* When summer time ends, the clock shows a time twice. When it begins, some are never shown. */
static void offer_on_date(struct matches *matches, const struct time_spec *time, struct tm date)
{
	const int second = (int)(time->ns / NS_PER_S);
	const double fraction_s = seconds(time->ns % NS_PER_S);

	date.tm_hour = second / 3600;
	date.tm_min = second / 60 % 60;
	date.tm_sec = second % 60;
	if (time->has_zone) {
		const time_t when = timegm(&date) - time->zone_s;

		if (has_weekday(time, &date))
			offer(matches, time, (double)when + fraction_s);
		return;
	}
	for (date.tm_isdst = 1; date.tm_isdst >= 0; date.tm_isdst--) {
		struct tm local = date;
		const time_t when = mktime(&local);

		if (local.tm_isdst == date.tm_isdst && local.tm_hour == date.tm_hour &&
		    local.tm_min == date.tm_min && has_weekday(time, &local) &&
		    (!time->zone_name[0] || !strcasecmp(time->zone_name, local.tm_zone)))
			offer(matches, time, (double)when + fraction_s);
	}
}

static void offer_on_each_day(struct matches *matches, const struct time_spec *time)
{
	const double first_s = MAX(seconds(matches->first.unix_ns), matches->after_s);
	const double days = (seconds(matches->last.unix_ns) - first_s) / DAY_S;
	struct tm date = date_of(time, first_s);

	for (int day = 0; day < MIN(days + 2, MOST_DAYS); day++, date.tm_mday++)
		offer_on_date(matches, time, date);
}

static void offer_on_its_date(struct matches *matches, const struct time_spec *time)
{
	const int first_year = date_of(time, seconds(matches->first.unix_ns)).tm_year;
	const int last_year = date_of(time, seconds(matches->last.unix_ns)).tm_year;
	struct tm date = { .tm_mon = time->month - 1, .tm_mday = time->day };

	for (date.tm_year = first_year; date.tm_year <= last_year; date.tm_year++)
		if (!time->year || time->year == 1900 + date.tm_year)
			offer_on_date(matches, time, date);
}

static void find_matches(struct matches *matches, const struct time_spec *time)
{
	const double now_s = seconds(clock_ns(CLOCK_REALTIME));
	struct tm today = date_of(time, now_s);

	today.tm_mday -= time->days_ago;
	if (time->kind == TIME_UNIX)
		offer(matches, time, seconds(time->ns));
	else if (time->kind == TIME_AGO)
		offer(matches, time, now_s - seconds(time->ns));
	else if (time->kind == TIME_OF_DAY)
		offer_on_each_day(matches, time);
	else if (time->kind == TIME_DAYS_AGO)
		offer_on_date(matches, time, today);
	else
		offer_on_its_date(matches, time);
}

/* Adds the range that there is to the message. */
static int give_range(const struct matches *matches, struct error *error)
{
	const struct short_string length =
		format_clock(matches->last.offset_s - matches->first.offset_s);

	if (matches->first.unix_ns)
		TEXT_APPEND(error->message, "; the recording runs from %s to %s (%s)",
			    walltime_format(matches->first.unix_ns, WALLTIME_DATE).text,
			    walltime_format(matches->last.unix_ns, WALLTIME_ZONE).text,
			    length.text);
	else
		TEXT_APPEND(error->message, "; the recording is %s long, and has no wall clock",
			    length.text);
	return -1;
}

static int refuse_outside(const struct matches *matches, const struct time_spec *time,
			  struct error *error)
{
	error_set(error, "'%s' is outside the recording", time->text);
	return give_range(matches, error);
}

/* Names are not unique: CST is in China, Cuba and Chicago. So only the local zone's are known. */
static int refuse_zone(const struct matches *matches, const struct time_spec *time,
		       struct error *error)
{
	error_set(
		error,
		"'%s' is outside the recording, or %s is not the local zone then; give an offset such as +0100",
		time->text, time->zone_name);
	return give_range(matches, error);
}

static struct walltime_text with_zone(double unix_s)
{
	return walltime_format(round_to_u64(unix_s) * NS_PER_S, WALLTIME_ZONE);
}

static int locate_wall_time(const struct time_spec *time, struct matches matches,
			    const struct target *from, struct target *target, struct error *error)
{
	/* --from 23:50 --to 00:10 ends at the first 00:10 after its start. */
	const bool follows = from && from->on_wall_clock && time->kind == TIME_OF_DAY;

	matches.after_s = follows ? from->time_s : 0;
	if (matches.first.unix_ns)
		find_matches(&matches, time);
	if (!matches.count && time->zone_name[0])
		return refuse_zone(&matches, time, error);
	if (!matches.count && follows) {
		error_set(error, "the recording has no '%s' after the start of the range",
			  time->text);
		return give_range(&matches, error);
	}
	if (!matches.count)
		return refuse_outside(&matches, time, error);
	*target = (struct target){ true, matches.times_s[0] };
	if (matches.count == 1 || follows)
		return 0;
	error_set(error, "'%s' is ambiguous: say '%s' or '%s'", time->text,
		  with_zone(matches.times_s[0]).text, with_zone(matches.times_s[1]).text);
	return give_range(&matches, error);
}

/* @from is the start of the range if this is its end, unless that is an offset from the start. */
static int locate(const struct time_spec *time, const struct matches *ends,
		  const struct target *from, struct target *target, struct error *error)
{
	const bool wall = from && from->on_wall_clock && time->kind == TIME_AFTER_START;
	const double first_s = wall ? seconds(ends->first.unix_ns) : ends->first.offset_s;
	const double last_s = wall ? seconds(ends->last.unix_ns) : ends->last.offset_s;

	if (time->kind != TIME_AFTER_START && time->kind != TIME_BEFORE_END)
		return locate_wall_time(time, *ends, from, target, error);
	*target = (struct target){ wall,
				   time->kind == TIME_BEFORE_END
					   ? last_s - seconds(time->ns)
					   : (from ? from->time_s : first_s) + seconds(time->ns) };
	if (target->time_s < first_s - 1 || target->time_s > last_s + 1)
		return refuse_outside(ends, time, error);
	return 0;
}

/* The first position at or after the time, or the last if there is none. */
static size_t position_after(struct timeline *timeline, struct target target)
{
	const double time_s = target.time_s;

	return target.on_wall_clock
		       ? timeline_find_wall_time(timeline, round_to_u64(time_s * (double)NS_PER_S))
		       : timeline_find_time(timeline, time_s);
}

/* The last position up to the time, or the first if there is none. */
static size_t position_up_to(struct timeline *timeline, struct target target)
{
	size_t position = position_after(timeline, target), before = position;
	const double late_s =
		timeline_clock_s(timeline, position, target.on_wall_clock) - target.time_s;
	double early_s;

	if (late_s <= 0 || !timeline_previous(timeline, &before))
		return position;
	early_s = target.time_s - timeline_clock_s(timeline, before, target.on_wall_clock);
	return late_s < MIN(early_s, ON_TIME_S) ? position : before;
}

static int find_ends(struct timeline *timeline, struct matches *ends, struct error *error)
{
	*ends = (struct matches){ 0 };
	return timeline_ends(timeline, &ends->first, &ends->last)
		       ? 0
		       : error_set(error, "there is no readable sample");
}

int time_range_find(const struct time_spec *time, struct timeline *timeline, size_t *position,
		    struct error *error)
{
	struct target target = { 0 };
	struct matches ends;

	if (find_ends(timeline, &ends, error) || locate(time, &ends, NULL, &target, error))
		return -1;
	*position = position_after(timeline, target);
	return 0;
}

int time_range_apply(const struct time_range *range, struct timeline *timeline, struct error *error)
{
	const bool chained = range->from.kind && range->from.kind != TIME_AFTER_START;
	struct target from = { 0 }, to = { 0 };
	struct matches ends;
	size_t first, last;

	if (find_ends(timeline, &ends, error) ||
	    (range->from.kind && locate(&range->from, &ends, NULL, &from, error)) ||
	    (range->to.kind && locate(&range->to, &ends, chained ? &from : NULL, &to, error)))
		return -1;
	first = range->from.kind ? position_up_to(timeline, from) : timeline->begin;
	last = range->to.kind ? position_up_to(timeline, to) : timeline->end - 1;
	if (first >= last) {
		error_set(error, "no interval ends between '%s' and '%s'",
			  range->from.kind ? range->from.text : "the start",
			  range->to.kind ? range->to.text : "the end");
		return give_range(&ends, error);
	}
	timeline_forget_from(timeline, last + 1);
	timeline_forget_before(timeline, first);
	return 0;
}
