// SPDX-License-Identifier: MIT
#include "report/compare_phrases.h"

#include "base/text.h"

/* A ratio's interval that is this wide is too lopsided to give as plus or minus. */
#define LOPSIDED_INTERVAL 1.5

struct sentence phrase_side(const struct compare_side *side)
{
	struct sentence phrase = { "" };

	TEXT_COPY(phrase.text, side->name);
	if (side->root_name[0])
		TEXT_APPEND(phrase.text, " (%s)", side->root_name);
	if (side->is_group && !side->exited)
		TEXT_APPEND(phrase.text, ", %d process%s", side->nr_processes,
			    side->nr_processes == 1 ? "" : "es");
	if (side->pid && !side->is_group)
		TEXT_APPEND(phrase.text, " %d", side->pid);
	if (side->file[0])
		TEXT_APPEND(phrase.text, ", saved in %s", side->file);
	if (side->exited)
		TEXT_APPEND(phrase.text, ", exited");
	else if (side->nr_threads > MAX(side->nr_processes, 1))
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

struct sentence phrase_runs(const struct comparison *comparison)
{
	const struct compare_side *sides = comparison->sides;
	struct sentence phrase = { "" };
	bool same = true, any = false;

	for (int i = 0; i < comparison->nr_sides; i++) {
		same &= sides[i].nr_runs == sides[SIDE_A].nr_runs;
		any |= comparison->histories[i].elapsed.nr_terms > 0;
	}
	if (!any)
		return phrase;
	TEXT_APPEND(phrase.text, "Figures are for one run, the mean of %d",
		    MAX(sides[SIDE_A].nr_runs, 1));
	for (int i = SIDE_B; i < comparison->nr_sides && !same; i++)
		TEXT_APPEND(phrase.text, "%s, %d for %c", i == SIDE_B ? " for A" : "",
			    MAX(sides[i].nr_runs, 1), side_letter(i));
	TEXT_APPEND(phrase.text, ".");
	return phrase;
}

struct short_string phrase_change(const struct change *change, int side, const char *plus_minus)
{
	const double pct = 100 * (change->ratio.number - 1);
	const double margin = 100 * (change->ci95[1] - change->ci95[0]) / 2;
	struct short_string phrase = { "" };

	if (change->finding == CHANGE_UNKNOWN)
		return phrase;
	if (change->finding == CHANGE_TOO_EARLY)
		TEXT_COPY(phrase.text, "too early");
	else if (change->finding == CHANGE_LOWER_BOUND)
		TEXT_COPY(phrase.text, "not comparable");
	else if (change->finding == CHANGE_BOTH_ZERO)
		TEXT_COPY(phrase.text, "none in either");
	else if (change->finding == CHANGE_UNCLEAR)
		TEXT_COPY(phrase.text, "no clear difference");
	else if (!value_known(change->ratio))
		TEXT_APPEND(phrase.text, "only in %c", side_letter(side));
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
