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

void coverage_add(struct coverage *total, const struct coverage *part, enum axis axis)
{
	if (!part->nr_cpus) {
		total->estimate |= total->nr_cpus && part->why;
		if (!total->nr_cpus && part->why)
			total->why = part->why;
		return;
	}
	total->estimate |= part->estimate || total->why;
	total->why = REASON_NONE;
	if (axis == OVER_CPUS) {
		total->estimate |= total->span_ns * part->nr_cpus != part->span_ns * total->nr_cpus;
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
	return value_estimate(sum, coverage->estimate);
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
