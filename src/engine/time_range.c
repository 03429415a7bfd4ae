// SPDX-License-Identifier: MIT
#include "engine/time_range.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"
#include "model/value.h"

#define DAY_S 86400
/*
 * How many days are searched for a time that has no date. Even with a day of the week, it matches
 * twice in that span, which is enough to refuse it as ambiguous.
 */
#define MOST_DAYS 22
/* Polls come a little after they are due. One that is at most this late counts as on time. */
#define ON_TIME_S 0.05

/*
 * Files of version 1 do not count how often the wall clock was set. In those with at most this many
 * samples, every pair of neighbours is checked for a jump.
 */
#define SHORT_RECORDING 512
#define MOST_STRETCHES_NAMED 6

/*
 * A part of the timeline in which the wall clock never goes back. Usually that is all of it. If
 * the clock was set back, the timeline is split wherever the clock jumps, in either direction.
 */
struct stretch {
	struct moment first, last;
};

struct stretches {
	struct timeline *timeline;
	struct moment first, last; /* of the whole timeline */
	struct stretch *items;
	size_t count;
};

/* A moment that a typed time means. */
struct target {
	bool on_wall_clock; /* if not, the time is an offset on the timeline */
	double time_s;
	size_t stretch; /* in which a time on the wall clock lies */
};

/* A search for the first two moments that a typed time could mean. */
struct matches {
	struct moment first, last; /* of the stretch that is being searched */
	size_t stretch;
	double after_s; /* moments up to this one are passed over */
	struct target found[2];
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

/* How the wall clock went between two samples. */
enum clock_course {
	CLOCK_STEADY,
	CLOCK_IN_DOUBT, /* it agrees at both ends, but may have jumped and come back between them */
	CLOCK_JUMPED
};

static enum clock_course follow_clock(struct timeline *timeline, size_t low, size_t high)
{
	struct sample *from = sample_hold(timeline_sample(timeline, low));
	const struct sample *to = timeline_sample(timeline, high);
	enum clock_course course = CLOCK_STEADY;

	if (!from || !to)
		course = CLOCK_STEADY; /* its file has just been pruned */
	else if (strcmp(from->boot_id, to->boot_id) != 0 || sample_clock_step_s(from, to) != 0)
		course = CLOCK_JUMPED;
	else if (to->clock_steps != from->clock_steps ||
		 to->sequence - from->sequence != high - low ||
		 (timeline->recording && timeline->end - timeline->begin <= SHORT_RECORDING &&
		  recording_header(timeline->recording, low)->version == 1))
		course = CLOCK_IN_DOUBT;
	sample_release(from);
	return course;
}

/* Splits the last stretch at each jump between two readable positions, which bisection finds. */
static void split_at_jumps(struct stretches *all, size_t low, size_t high)
{
	const enum clock_course course = follow_clock(all->timeline, low, high);
	size_t middle = low + (high - low) / 2;

	if (course == CLOCK_STEADY)
		return;
	if (middle > low && timeline_readable_between(all->timeline, low, high, &middle)) {
		split_at_jumps(all, low, middle);
		split_at_jumps(all, middle, high);
	} else if (course == CLOCK_JUMPED) {
		all->items[all->count - 1].last = timeline_moment(all->timeline, low);
		*ARRAY_APPEND(all->items, all->count) =
			(struct stretch){ timeline_moment(all->timeline, high), all->last };
	}
}

/* The caller frees the items, even after a failure. */
static int find_stretches(struct stretches *all, struct timeline *timeline, struct error *error)
{
	size_t low, high;

	*all = (struct stretches){ .timeline = timeline };
	if (!timeline_readable_ends(timeline, &low, &high)) {
		error_set(error, "there is no readable sample");
		return -1;
	}
	all->first = timeline_moment(timeline, low);
	all->last = timeline_moment(timeline, high);
	*ARRAY_APPEND(all->items, all->count) = (struct stretch){ all->first, all->last };
	if (all->first.unix_ns)
		split_at_jumps(all, low, high);
	for (size_t i = 1; i < all->count; i++)
		if (all->items[i].first.unix_ns < all->items[i - 1].last.unix_ns)
			return 0;
	all->items[0].last = all->last;
	all->count = 1;
	return 0;
}

/*
 * If the wall clock was set back, one wall-clock time may occur twice. So this turns the target
 * into an offset on the timeline, which is unique.
 */
static struct target as_offset(const struct stretches *all, struct target target)
{
	const struct stretch *in = &all->items[target.stretch];
	const double offset_s = in->first.offset_s + (target.time_s - seconds(in->first.unix_ns));

	if (!target.on_wall_clock || all->count == 1)
		return target;
	return (struct target){ .time_s = CLAMP(offset_s, in->first.offset_s, in->last.offset_s) };
}

/*
 * Adds @time_s to the matches if it lies in the stretch. "03:10" stands for a whole minute, so it
 * also matches a stretch that begins at 03:10:20, unless an earlier stretch has matched the same
 * moment.
 */
static void offer(struct matches *matches, const struct time_spec *time, double time_s)
{
	const double first_s = seconds(matches->first.unix_ns);
	const bool found_already = matches->count && matches->found[0].time_s == time_s;

	if (time_s + (found_already ? 0 : seconds(time->precision_ns)) > first_s &&
	    time_s <= seconds(matches->last.unix_ns) + 1 && time_s > matches->after_s &&
	    matches->count < ARRAY_SIZE(matches->found))
		matches->found[matches->count++] =
			(struct target){ true, time_s, matches->stretch };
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

/*
 * Tries the time on that date, both as summer time and as standard time. When summer time ends, the
 * clock shows some times twice. When it begins, some are never shown.
 */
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

/* Adds the times that the recording covers to the error's message. Returns -1. */
static int give_range(const struct stretches *all, struct error *error)
{
	const double length_s = all->last.offset_s - all->first.offset_s;

	if (!all->first.unix_ns) {
		TEXT_APPEND(error->message, "; the recording is %s long, and has no wall clock",
			    format_clock(length_s).text);
		return -1;
	}
	for (size_t i = 0; i < MIN(all->count, MOST_STRETCHES_NAMED); i++)
		TEXT_APPEND(error->message, "%s %s",
			    i ? ", then from" : "; the recording runs from",
			    walltime_format_span(all->items[i].first.unix_ns,
						 all->items[i].last.unix_ns)
				    .text);
	if (all->count > MOST_STRETCHES_NAMED)
		TEXT_APPEND(error->message, ", and so on");
	TEXT_APPEND(error->message, " (%s)", format_clock(length_s).text);
	return -1;
}

/* Only the local zone's names are known, since CST, say, is in China, Cuba and Chicago. */
static int refuse_outside(const struct stretches *all, const struct time_spec *time,
			  struct error *error)
{
	error_set(error, "'%s' is outside the recording", time->text);
	if (time->zone_name[0])
		TEXT_APPEND(error->message,
			    ", or %s is not the local zone then; give an offset such as +0100",
			    time->zone_name);
	return give_range(all, error);
}

/* How the user can type this moment so that it is not ambiguous. */
static struct walltime_text spell(const struct stretches *all, struct target target)
{
	struct walltime_text offset = { "" };

	if (all->count == 1)
		return walltime_format(round_to_u64(target.time_s) * NS_PER_S, WALLTIME_ZONE);
	TEXT_APPEND(offset.text, "+%.3fs", as_offset(all, target).time_s - all->first.offset_s);
	return offset;
}

static int locate_wall_time(const struct time_spec *time, const struct stretches *all,
			    const struct target *from, struct target *target, struct error *error)
{
	/* --from 23:50 --to 00:10 ends at the first 00:10 after its start. */
	const bool follows = from && from->on_wall_clock && time->kind == TIME_OF_DAY;
	struct matches matches = { .stretch = from ? from->stretch : 0,
				   .after_s = follows ? from->time_s : 0 };

	for (; all->first.unix_ns && matches.stretch < all->count; matches.stretch++) {
		matches.first = all->items[matches.stretch].first;
		matches.last = all->items[matches.stretch].last;
		find_matches(&matches, time);
		matches.after_s = 0;
	}
	if (!matches.count && follows && !time->zone_name[0]) {
		error_set(error, "the recording has no '%s' after the start of the range",
			  time->text);
		return give_range(all, error);
	}
	if (!matches.count)
		return refuse_outside(all, time, error);
	*target = matches.found[0];
	if (matches.count == 1 || follows)
		return 0;
	error_set(error, "'%s' is ambiguous: say '%s' or '%s'", time->text,
		  spell(all, matches.found[0]).text, spell(all, matches.found[1]).text);
	return give_range(all, error);
}

/*
 * Finds the moment that @time means. When @time is the end of a range, @from is the range's start.
 * @from is NULL otherwise, and also if the start was given as an offset such as +90s.
 */
static int locate(const struct time_spec *time, const struct stretches *all,
		  const struct target *from, struct target *target, struct error *error)
{
	const struct target start =
		from ? as_offset(all, *from) : (struct target){ .time_s = all->first.offset_s };
	const bool wall = start.on_wall_clock && time->kind == TIME_AFTER_START;
	const double first_s = wall ? seconds(all->first.unix_ns) : all->first.offset_s;
	const double last_s = wall ? seconds(all->last.unix_ns) : all->last.offset_s;

	if (time->kind != TIME_AFTER_START && time->kind != TIME_BEFORE_END)
		return locate_wall_time(time, all, from, target, error);
	*target = (struct target){ .on_wall_clock = wall,
				   .time_s = time->kind == TIME_BEFORE_END
						     ? last_s - seconds(time->ns)
						     : start.time_s + seconds(time->ns) };
	if (target->time_s < first_s - 1 || target->time_s > last_s + 1)
		return refuse_outside(all, time, error);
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

int time_range_find(const struct time_spec *time, struct timeline *timeline, size_t *position,
		    struct error *error)
{
	struct target target = { 0 };
	struct stretches all;
	const bool failed =
		find_stretches(&all, timeline, error) || locate(time, &all, NULL, &target, error);

	if (!failed)
		*position = position_after(timeline, as_offset(&all, target));
	free(all.items);
	return failed ? -1 : 0;
}

static int cut(const struct time_range *range, const struct stretches *all, struct error *error)
{
	const bool chained = range->from.kind && range->from.kind != TIME_AFTER_START;
	struct timeline *timeline = all->timeline;
	struct target from = { 0 }, to = { 0 };
	size_t first, last;

	if ((range->from.kind && locate(&range->from, all, NULL, &from, error)) ||
	    (range->to.kind && locate(&range->to, all, chained ? &from : NULL, &to, error)))
		return -1;
	first = range->from.kind ? position_up_to(timeline, as_offset(all, from)) : timeline->begin;
	last = range->to.kind ? position_up_to(timeline, as_offset(all, to)) : timeline->end - 1;
	if (first >= last) {
		error_set(error, "no interval ends between '%s' and '%s'",
			  range->from.kind ? range->from.text : "the start",
			  range->to.kind ? range->to.text : "the end");
		return give_range(all, error);
	}
	timeline_forget_from(timeline, last + 1);
	timeline_forget_before(timeline, first);
	return 0;
}

int time_range_apply(const struct time_range *range, struct timeline *timeline, struct error *error)
{
	struct stretches all;
	const int result = find_stretches(&all, timeline, error) ? -1 : cut(range, &all, error);

	free(all.items);
	return result;
}
