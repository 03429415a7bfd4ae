// SPDX-License-Identifier: MIT
#include "model/interval/tally.h"

#include <inttypes.h>

#include "base/text.h"

struct coverage coverage_of(uint64_t span_ns, enum reason why)
{
	if (why)
		return (struct coverage){ .why = why };
	return (struct coverage){ .span_ns = span_ns, .nr_cpus = 1 };
}

static bool is_rough(const struct coverage *coverage)
{
	return coverage->estimate && !coverage->close;
}

static void mark_gap(struct coverage *coverage, bool gap)
{
	coverage->estimate |= gap;
	coverage->close &= !gap;
}

void coverage_add(struct coverage *total, const struct coverage *part, enum axis axis)
{
	if (!part->nr_cpus) {
		mark_gap(total, total->nr_cpus && part->why);
		if (!total->nr_cpus && part->why)
			total->why = part->why;
		return;
	}
	total->close = (total->close || part->close) && !is_rough(total) && !is_rough(part);
	total->estimate |= part->estimate;
	mark_gap(total, total->why);
	total->why = REASON_NONE;
	if (axis == OVER_CPUS) {
		mark_gap(total, total->span_ns * part->nr_cpus != part->span_ns * total->nr_cpus);
		total->nr_cpus += part->nr_cpus;
	} else {
		total->nr_cpus = MAX(total->nr_cpus, part->nr_cpus);
	}
	total->span_ns += part->span_ns;
}

struct value coverage_total(const struct coverage *coverage, double sum)
{
	if (!coverage->nr_cpus)
		return value_missing(coverage->why ? coverage->why : REASON_NOT_RECORDED);
	return (struct value){ .number = sum,
			       .estimate = coverage->estimate,
			       .close = coverage->close };
}

struct value coverage_rate(const struct coverage *coverage, double sum)
{
	if (!coverage->nr_cpus)
		return coverage_total(coverage, sum);
	if (!coverage->span_ns)
		return value_missing(REASON_TOO_SHORT);
	return coverage_total(coverage, sum * coverage->nr_cpus / seconds(coverage->span_ns));
}

struct tally tally_of(uint64_t sum, uint64_t span_ns, bool estimate)
{
	return (struct tally){ sum, { .span_ns = span_ns, .nr_cpus = 1, .estimate = estimate } };
}

struct tally tally_missing(enum reason why)
{
	return (struct tally){ .coverage.why = why };
}

void tally_add(struct tally *total, const struct tally *part, enum axis axis)
{
	total->sum += part->sum;
	coverage_add(&total->coverage, &part->coverage, axis);
}

struct value tally_total(const struct tally *tally)
{
	return coverage_total(&tally->coverage, (double)tally->sum);
}

struct value tally_rate(const struct tally *tally)
{
	return coverage_rate(&tally->coverage, (double)tally->sum);
}

struct value tally_share(const struct tally *tally)
{
	return value_ratio(value_scale(tally_rate(tally), seconds(1)),
			   value_of(tally->coverage.nr_cpus));
}

struct short_string format_tally(const struct tally *tally)
{
	struct short_string figure = { "" };

	if (!tally_known(tally))
		return format_value(tally_total(tally), UNIT_COUNT);
	TEXT_APPEND(figure.text, "%s%" PRIu64, tally->coverage.estimate ? "~" : "", tally->sum);
	return figure;
}
