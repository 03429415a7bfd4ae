// SPDX-License-Identifier: MIT
#include "report/phrases.h"

#include <math.h>

#include "base/text.h"
#include "model/metrics/task_metrics.h"

/* A ratio's interval that is this wide is too lopsided to give as plus or minus. */
#define LOPSIDED_INTERVAL 1.5

struct sentence phrase_machine(const struct interval *interval)
{
	const size_t nr_cpus = interval->last->nr_cpus;
	const int nr_nodes = topology_count_nodes(interval->last->topology);
	struct sentence phrase = { "" };

	if (interval->machine->kernel[0])
		TEXT_APPEND(phrase.text, "Linux %s, ", interval->machine->kernel);
	TEXT_APPEND(phrase.text, "%zu CPU%s", nr_cpus, plural((double)nr_cpus));
	if (nr_nodes > 1)
		TEXT_APPEND(phrase.text, ", %d nodes", nr_nodes);
	return phrase;
}

struct short_string phrase_elapsed(const struct interval *interval)
{
	const struct value elapsed_s = interval_elapsed_s(interval);
	struct short_string phrase = { "" };

	if (!value_known(elapsed_s))
		TEXT_COPY(phrase.text, "no interval");
	else if (interval->machine->since_boot)
		TEXT_APPEND(phrase.text, "%s since boot",
			    format_value(elapsed_s, UNIT_SECONDS).text);
	else
		TEXT_APPEND(phrase.text, "%.*f s", elapsed_s.number < 0.1 ? 3 : 2,
			    elapsed_s.number);
	return phrase;
}

struct sentence phrase_hz(const struct machine *machine)
{
	struct sentence phrase = { "" };

	TEXT_APPEND(phrase.text, "HZ %d%s", machine->hz,
		    machine->hz_assumed ? " (assumed; --hz sets it)" : "");
	return phrase;
}

struct sentence phrase_episodes(const struct logged_finding *entry)
{
	struct sentence phrase = { "" };

	for (size_t i = 0; i < entry->nr_episodes; i++)
		TEXT_APPEND(phrase.text, "%s%s-%s", i ? ", " : "",
			    format_clock(entry->episodes[i].from_s).text,
			    format_clock(entry->episodes[i].to_s).text);
	return phrase;
}

struct sentence phrase_side(const struct compare_side *side)
{
	struct sentence phrase = { "" };

	TEXT_COPY(phrase.text, side->name);
	if (side->pid)
		TEXT_APPEND(phrase.text, " %d", side->pid);
	if (side->exited)
		TEXT_APPEND(phrase.text, ", exited");
	else if (side->nr_threads > 1)
		TEXT_APPEND(phrase.text, ", %d threads", side->nr_threads);
	if (side->allowed)
		TEXT_APPEND(phrase.text, ", allowed on CPU%s %s",
			    plural(cpumask_count(side->allowed)),
			    cpumask_label(side->allowed).text);
	if (side->ran && !cpumask_empty(side->ran))
		TEXT_APPEND(phrase.text, ", ran on %s", cpumask_label(side->ran).text);
	if (side->user_only)
		TEXT_APPEND(phrase.text, ", user space only");
	return phrase;
}

struct short_string phrase_change(const struct change *change, const char *plus_minus)
{
	const double pct = 100 * (change->ratio.number - 1);
	const double margin = 100 * (change->ci95[1] - change->ci95[0]) / 2;
	struct short_string phrase = { "" };

	if (change->finding == CHANGE_UNKNOWN)
		return phrase;
	if (change->finding == CHANGE_TOO_EARLY)
		TEXT_COPY(phrase.text, "too early");
	else if (change->finding == CHANGE_UNCLEAR)
		TEXT_COPY(phrase.text, "no clear difference");
	else if (!value_known(change->ratio))
		TEXT_COPY(phrase.text, "only in B");
	else if (pct >= 900)
		TEXT_APPEND(phrase.text, "x%s",
			    format_number(change->ratio.number, UNIT_RATE).text);
	else if (change->has_ci95 && change->ci95[1] > LOPSIDED_INTERVAL * change->ci95[0])
		TEXT_APPEND(phrase.text, "%+.0f%% (%+.0f..%+.0f)", pct, 100 * (change->ci95[0] - 1),
			    100 * (change->ci95[1] - 1));
	else if (change->has_ci95)
		TEXT_APPEND(phrase.text, "%+.1f%% %s%s", pct, plus_minus,
			    format_number(margin, UNIT_PERCENT).text);
	else
		TEXT_APPEND(phrase.text, "%+.1f%%", pct);
	return phrase;
}

struct short_string phrase_policy(const struct task *task)
{
	struct short_string phrase = { "" };

	if (task->short_lived)
		TEXT_COPY(phrase.text, reasons[REASON_EXITED].word);
	else
		TEXT_APPEND(phrase.text, "%s %d", policy_name(task->policy), task->priority);
	return phrase;
}

struct short_string phrase_affinity(const struct task_row *row)
{
	const struct sample *sample = row->interval->last;
	const struct cpumask *affinity = row->task.affinity;
	struct short_string phrase = { "any" };

	if (!affinity)
		TEXT_COPY(phrase.text, reasons[REASON_UNSUPPORTED].word);
	for (size_t i = 0; affinity && i < sample->nr_cpus; i++) {
		if (!cpumask_has(affinity, sample->cpus[i].id)) {
			TEXT_COPY(phrase.text, cpumask_label(affinity).text);
			break;
		}
	}
	return phrase;
}

struct short_string phrase_wait_bucket(int bucket)
{
	struct short_string phrase = { "" };

	if (bucket + 1 == NR_WAIT_BUCKETS)
		TEXT_APPEND(phrase.text, "over %s",
			    format_number(wait_bucket_start_s(bucket), UNIT_SECONDS).text);
	else
		TEXT_APPEND(phrase.text, "under %s",
			    format_number(wait_bucket_start_s(bucket + 1), UNIT_SECONDS).text);
	return phrase;
}

struct sentence phrase_profile(const struct profile *profile)
{
	const struct interval *window = &profile->window;
	struct sentence phrase = { "" };

	TEXT_APPEND(phrase.text, "%s: %s, %s", profile->name, phrase_elapsed(window).text,
		    phrase_machine(window).text);
	if (profile->machine.hz_assumed)
		TEXT_APPEND(phrase.text, ", %s", phrase_hz(&profile->machine).text);
	return phrase;
}

struct sentence phrase_diff_caveats(const struct diff *diff)
{
	struct sentence phrase = { "Rates are summed over the CPUs" };
	enum reason why = REASON_NONE;
	bool untested = false;

	for (const struct diff_row *row = diff->rows; row < diff->rows + diff->nr_rows; row++) {
		untested |= row->verdict == DIFF_UNTESTED;
		if (!why)
			why = diff_row_why(row);
	}
	TEXT_APPEND(phrase.text, diff->old->window.nr_cpus == diff->new->window.nr_cpus
					 ? "."
					 : ", and their number differs.");
	if (untested)
		TEXT_APPEND(phrase.text,
			    " With under %d intervals in a run, noise cannot be told from change.",
			    SERIES_LEAST_TERMS);
	else if (diff->rows->verdict <= DIFF_NOISE)
		TEXT_APPEND(
			phrase.text,
			" Noise is each run's own variation over time. One steady row in 20 passes for real.");
	if (why)
		TEXT_APPEND(phrase.text, " Some rows are unavailable: %s.", reasons[why].sentence);
	return phrase;
}
