// SPDX-License-Identifier: MIT
#include "report/latency_phrases.h"

#include "base/text.h"
#include "model/metrics/cpu_metrics.h"

struct sentence phrase_switch_log(const struct interval *interval)
{
	const struct value switches = tally_total(&interval->tallies[TALLY_RECORDED_SWITCHES]);
	const struct value cost = metric_value(&system_metrics[SYSTEM_EXACT_COST], interval);
	struct sentence phrase = { "" };

	TEXT_APPEND(phrase.text, "--exact followed %s switches and lost %s records. ",
		    format_value(switches, UNIT_COUNT).text,
		    metric_format(&system_metrics[SYSTEM_LOST_RECORDS], interval).text);
	if (value_known(cost))
		TEXT_APPEND(phrase.text, "Its hooks took %s of a CPU.",
			    format_value(cost, UNIT_PERCENT).text);
	else
		TEXT_APPEND(phrase.text, "The cost of perf's records cannot be measured.");
	return phrase;
}
