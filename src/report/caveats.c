// SPDX-License-Identifier: MIT
#include "report/caveats.h"

#include <inttypes.h>
#include <math.h>

#include "base/text.h"

static void describe_late_polls(struct caveat *caveat, const struct interval *interval)
{
	const struct short_string worst =
		format_number(seconds(interval->worst_late_ns), UNIT_SECONDS);

	if (interval->nr_polls == 1)
		TEXT_APPEND(caveat->brief, "The poll came %s late", worst.text);
	else
		TEXT_APPEND(
			caveat->brief, "%" PRIu64 " of %" PRIu32 " polls came late, by up to %s",
			interval->tallies[TALLY_LATE_POLLS].sum, interval->nr_polls, worst.text);
	TEXT_COPY(
		caveat->detail,
		"Rates are over the time that really passed. schedtop waits its turn too: CAP_SYS_NICE puts it first only within its cgroup or autogroup.");
}

static void describe_unread_threads(struct caveat *caveat, const struct interval *interval)
{
	const double each =
		ceil((double)interval->tallies[TALLY_UNREAD_THREADS].sum / interval->nr_polls);

	TEXT_APPEND(caveat->brief, "%.0f thread%s a poll went unread, to stay on time", each,
		    plural(each));
	TEXT_COPY(caveat->detail, "They are read in turn, so some tasks may be missing.");
}

static void describe_clock_step(struct caveat *caveat, double step_s)
{
	TEXT_APPEND(caveat->brief, "The wall clock jumped %s %s", format_clock(fabs(step_s)).text,
		    step_s > 0 ? "forward" : "back");
	TEXT_APPEND(caveat->detail, "It was set%s. Lengths and rates are not affected.",
		    step_s > 0 ? ", or the machine was suspended" : "");
}

static void describe_sums(struct caveat *caveat, const struct interval *interval)
{
	const struct summed_counts *summed = &interval->summed;
	const double threads = ceil((double)summed->nr_threads / summed->nr_polls);
	const double cgroups = ceil((double)summed->nr_cgroups / summed->nr_polls);

	TEXT_APPEND(caveat->brief, "%.0f light thread%s a poll %s summed by name and cgroup",
		    threads, plural(threads), threads == 1 ? "is" : "are");
	TEXT_COPY(caveat->detail, "A figure that may have lost a part to a sum is marked ~.");
	if (cgroups > 0)
		TEXT_APPEND(caveat->detail, " The recorder left out %.0f light cgroup%s a poll.",
			    cgroups, plural(cgroups));
}

static void describe_gap(struct caveat *caveat, enum reason why)
{
	TEXT_APPEND(caveat->brief, "The recording has a gap (%s)", reasons[why].key);
	TEXT_APPEND(caveat->detail, "That time is left out: %s.", reasons[why].sentence);
}

struct caveats caveats_find(const struct interval *interval)
{
	struct caveats caveats = { 0 };

	if (interval->tallies[TALLY_LATE_POLLS].sum)
		describe_late_polls(&caveats.items[caveats.count++], interval);
	if (interval->tallies[TALLY_UNREAD_THREADS].sum)
		describe_unread_threads(&caveats.items[caveats.count++], interval);
	if (interval->clock_step_s != 0)
		describe_clock_step(&caveats.items[caveats.count++], interval->clock_step_s);
	if (interval->gap && interval->elapsed_ns)
		describe_gap(&caveats.items[caveats.count++], interval->gap);
	if (interval->summed.nr_threads || interval->summed.nr_cgroups)
		describe_sums(&caveats.items[caveats.count++], interval);
	return caveats;
}
