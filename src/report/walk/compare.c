// SPDX-License-Identifier: MIT
/* The part of a report that holds a comparison. */
#include "report/walk/walk.h"
#include "store/codec/codec.h"

static const char *const side_keys[MAX_SIDES] = { "a", "b", "c", "d", "e", "f", "g", "h" };

static const struct metric ratio = { .name = "cpu_time_ratio",
				     .unit = UNIT_RATIO,
				     .help = "CPU time over A's; B's, unless a side is named" },
			   ratio_low = { .name = "cpu_time_ratio_low",
					 .unit = UNIT_RATIO,
					 .help = "lower end of that ratio's 95% interval" },
			   ratio_high = { .name = "cpu_time_ratio_high",
					  .unit = UNIT_RATIO,
					  .help = "upper end of that ratio's 95% interval" };

static json_t *interval_of(const struct change *change)
{
	json_t *bounds =
		change->has_ci95 ? json_pack("[ff]", change->ci95[0], change->ci95[1]) : NULL;

	return bounds ? bounds : json_null();
}

static void add_change(json_t *changes, const struct comparison *comparison, int side,
		       const struct metric *figure)
{
	static const char *const words[] = {
		[CHANGE_LOWER_BOUND] = "lower-bound", [CHANGE_BOTH_ZERO] = "unclear",
		[CHANGE_TOO_EARLY] = "too-early",     [CHANGE_UNCLEAR] = "unclear",
		[CHANGE_UNTESTED] = "untested",	      [CHANGE_CLEAR] = "clear"
	};
	const struct change change = comparison_change(comparison, side, figure);

	if (change.finding != CHANGE_UNKNOWN)
		json_object_set_new(
			changes, figure->name,
			json_pack("{so? so ss}", "ratio",
				  value_known(change.ratio) ? json_real(change.ratio.number) : NULL,
				  "ci95", interval_of(&change), "verdict", words[change.finding]));
}

static json_t *changes_of(const struct comparison *comparison, int side)
{
	json_t *changes = json_object();

	for (int i = 0; i < compare_nr_counters(); i++)
		add_change(changes, comparison, side, &compare_counters[i]);
	for (int i = 0; i < NR_COMPARE_METRICS; i++)
		add_change(changes, comparison, side, &compare_metrics[i]);
	add_change(changes, comparison, side, &compare_elapsed);
	return changes;
}

static void describe_side(const struct section *section, const struct compare_side *side)
{
	section_set(section, "name", encode_text(side->name));
	section_set(section, "pid", side->pid ? json_integer(side->pid) : json_null());
	section_set(section, "allowed", encode_cpus(side->allowed));
	section_set(section, "ran", encode_cpus(side->ran));
	section_set(section, "exited", json_boolean(side->exited));
	section_set(section, "user_only", json_boolean(side->user_only));
	if (side->pid || side->is_group) {
		section_set(section, "processes", json_integer(side->nr_processes));
		section_set(section, "threads", json_integer(side->nr_threads));
		section_set(section, "threads_counted", json_integer(side->nr_covered));
		section_set(section, "children_s", json_real(side->children_ms / 1000));
	}
	if (side->file[0])
		section_set(section, "file", encode_text(side->file));
	if (side->nr_runs)
		section_set(section, "runs", json_integer(side->nr_runs));
}

static void describe_coverage(const struct section *section, const struct compare_side *side)
{
	json_t *coverage = json_object(), *lower_bounds = json_array();

	for (int i = 0; i < compare_nr_counters(); i++) {
		const char *name = compare_counters[i].name;

		if (value_known(side->counters[i]) && value_known(side->coverage_pct[i]))
			json_object_set_new(coverage, name,
					    json_real(side->coverage_pct[i].number));
		if (side->lower_bound[i])
			json_array_append_new(lower_bounds, json_string(name));
	}
	section_set(section, "coverage_pct", coverage);
	section_set(section, "lower_bounds", lower_bounds);
}

static void walk_ratio(const struct section *section, const struct change *change, const char *text)
{
	section_row(section, &ratio, change->ratio, text);
	if (change->has_ci95) {
		section_row(section, &ratio_low, value_of(change->ci95[0]), NULL);
		section_row(section, &ratio_high, value_of(change->ci95[1]), NULL);
	}
}

static void walk_side(const struct section *parent, const struct comparison *comparison, int index,
		      const struct change *change)
{
	const struct compare_side *side = &comparison->sides[index];
	struct section section = section_item(parent, "sides", SUBJECT_COMPARE), part;

	section.texts[LABEL_SCOPE] = side_keys[index];
	section.texts[LABEL_NAME] = side->name;
	if (side->pid)
		section_label_number(&section, LABEL_PID, side->pid);
	describe_side(&section, side);
	section_metrics(&section, &compare_elapsed, 1, side);
	part = section_object(&section, "metrics", SUBJECT_COMPARE);
	section_metrics(&part, compare_metrics, NR_COMPARE_METRICS, side);
	part = section_counters(&section, "counters");
	section_metrics(&part, compare_counters, (size_t)compare_nr_counters(), side);
	describe_coverage(&section, side);
	if (index <= SIDE_B)
		section_set(parent, side_keys[index], json_deep_copy(section.json.object));
	else
		walk_ratio(&section, change, NULL);
	json_add_figure(section.json, "ratio", index == SIDE_A ? value_of(1) : change->ratio,
			UNIT_RATIO);
	section_set(&section, "ci95", interval_of(change));
	if (index != SIDE_A)
		section_set(&section, "changes", changes_of(comparison, index));
}

static void describe_verdict(const struct section *parent, const struct metric *figure,
			     const struct verdict *verdict)
{
	const struct section section = section_object(parent, "verdict", SUBJECT_COMPARE);
	json_t *warnings = json_array();

	for (int i = 0; i < verdict->warnings.count; i++)
		json_array_append_new(warnings, encode_text(verdict->warnings.texts[i]));
	section_set(&section, "by", json_string(figure->name));
	section_set(&section, "less_cpu",
		    verdict->less_cpu == NO_SIDE ? json_null()
						 : json_string(side_keys[verdict->less_cpu]));
	section_set(&section, "ci95", interval_of(&verdict->changes[SIDE_B]));
	section_set(&section, "sentence", encode_text(verdict->sentence));
	section_set(&section, "caveat", encode_text(verdict->caveat));
	section_set(&section, "warnings", warnings);
	section_set(&section, "missing", encode_text(verdict->missing));
	json_add_figure(section.json, "ratio", verdict->changes[SIDE_B].ratio, UNIT_RATIO);
}

void walk_comparison(const struct section *root, const struct report *report)
{
	static const char *const kinds[] = {
		[COMPARISON_LIVE] = "live", [COMPARISON_RUNS] = "runs", [COMPARISON_FILES] = "files"
	};
	const struct comparison *comparison = report->comparison;
	struct section section = section_object(root, "compare", SUBJECT_COMPARE);
	struct verdict verdict;

	/* Where a name is missing for the machine too, the sides' own reason is the one to give. */
	section.json.unavailable = json_object();
	comparison_verdict(comparison, report->topology, &verdict);
	section_set(&section, "kind", json_string(kinds[comparison->kind]));
	walk_ratio(&section, &verdict.changes[SIDE_B], verdict.sentence);
	section_list(&section, "sides");
	for (int i = 0; i < comparison->nr_sides; i++)
		walk_side(&section, comparison, i, &verdict.changes[i]);
	section_set(&section, "changes", changes_of(comparison, SIDE_B));
	describe_verdict(&section, verdict_figure(comparison), &verdict);
	json_object_update_new(root->json.unavailable, section.json.unavailable);
}
