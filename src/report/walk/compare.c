// SPDX-License-Identifier: MIT
/* The members of the JSON report that hold a comparison or a diff. */
#include "report/walk/walk.h"
#include "store/codec/codec.h"

static json_t *lower_bounds_of(const struct compare_side *side)
{
	json_t *names = json_array();

	for (int i = 0; i < NR_COMPARE_COUNTERS; i++)
		if (side->lower_bound[i])
			json_array_append_new(names, json_string(compare_counters[i].name));
	return names;
}

static json_t *side_of(json_t *unavailable, const struct compare_side *side)
{
	json_t *coverage = json_object();
	json_t *item = json_pack("{so so so so sb sb}", "name", encode_text(side->name), "pid",
				 side->pid ? json_integer(side->pid) : json_null(), "allowed",
				 encode_cpus(side->allowed), "ran", encode_cpus(side->ran),
				 "exited", side->exited, "user_only", side->user_only);

	if (side->pid) {
		json_object_set_new(item, "threads", json_integer(side->nr_threads));
		json_object_set_new(item, "threads_counted", json_integer(side->nr_covered));
		json_object_set_new(item, "children_s", json_real(side->children_ms / 1000));
	}
	if (side->nr_runs)
		json_object_set_new(item, "runs", json_integer(side->nr_runs));
	json_add_figure((struct json_target){ item, unavailable }, "elapsed_s", side->elapsed_s,
			UNIT_SECONDS);
	for (int i = 0; i < NR_COMPARE_COUNTERS; i++)
		if (value_known(side->counters[i]) && value_known(side->coverage_pct[i]))
			json_object_set_new(coverage, compare_counters[i].name,
					    json_real(side->coverage_pct[i].number));
	json_object_set_new(
		item, "counters",
		json_of_metrics(unavailable, compare_counters, NR_COMPARE_COUNTERS, side));
	json_object_set_new(
		item, "metrics",
		json_of_metrics(unavailable, compare_metrics, NR_COMPARE_METRICS, side));
	json_object_set_new(item, "coverage_pct", coverage);
	json_object_set_new(item, "lower_bounds", lower_bounds_of(side));
	return item;
}

static json_t *interval_of(bool known, const double ci95[2])
{
	json_t *bounds = known ? json_pack("[ff]", ci95[0], ci95[1]) : NULL;

	return bounds ? bounds : json_null();
}

static json_t *verdict_of(json_t *unavailable, const struct report *report)
{
	json_t *warnings = json_array(), *item;
	struct verdict verdict;

	comparison_verdict(report->comparison, report->topology, &verdict);
	for (int i = 0; i < verdict.nr_warnings; i++)
		json_array_append_new(warnings, encode_text(verdict.warnings[i]));
	item = json_pack("{ss? so so so so so}", "less_cpu",
			 verdict.less_cpu == NO_SIDE  ? NULL
			 : verdict.less_cpu == SIDE_A ? "a"
						      : "b",
			 "ci95", interval_of(verdict.has_ci95, verdict.ci95), "sentence",
			 encode_text(verdict.sentence), "caveat", encode_text(verdict.caveat),
			 "warnings", warnings, "missing", encode_text(verdict.missing));
	json_add_figure((struct json_target){ item, unavailable }, "ratio", verdict.ratio,
			UNIT_RATIO);
	return item;
}

static void add_change(json_t *changes, const char *name, struct change change)
{
	static const char *const words[] = {
		[CHANGE_LOWER_BOUND] = "lower-bound", [CHANGE_BOTH_ZERO] = "unclear",
		[CHANGE_TOO_EARLY] = "too-early",     [CHANGE_UNCLEAR] = "unclear",
		[CHANGE_UNTESTED] = "untested",	      [CHANGE_CLEAR] = "clear"
	};

	if (change.finding != CHANGE_UNKNOWN)
		json_object_set_new(
			changes, name,
			json_pack("{so? so ss}", "ratio",
				  value_known(change.ratio) ? json_real(change.ratio.number) : NULL,
				  "ci95", interval_of(change.has_ci95, change.ci95), "verdict",
				  words[change.finding]));
}

json_t *json_of_comparison(json_t *unavailable, const struct report *report)
{
	static const char *const kinds[] = {
		[COMPARISON_LIVE] = "live", [COMPARISON_RUNS] = "runs", [COMPARISON_FILES] = "files"
	};
	const struct comparison *comparison = report->comparison;
	json_t *a = side_of(unavailable, &comparison->sides[SIDE_A]);
	json_t *b = side_of(unavailable, &comparison->sides[SIDE_B]);
	json_t *changes = json_object();

	for (enum compare_counter i = 0; i < NR_COMPARE_COUNTERS; i++)
		add_change(changes, compare_counters[i].name,
			   comparison_counter_change(comparison, i));
	for (enum compare_metric i = 0; i < NR_COMPARE_METRICS; i++)
		add_change(changes, compare_metrics[i].name,
			   comparison_metric_change(comparison, i));
	return json_pack("{ss so so so so}", "kind", kinds[comparison->kind], "a", a, "b", b,
			 "changes", changes, "verdict", verdict_of(unavailable, report));
}

static json_t *run_of(const struct profile *profile)
{
	return json_pack(
		"{so so sf sI si}", "name", encode_text(profile->name), "kernel",
		profile->machine.kernel[0] ? encode_text(profile->machine.kernel) : json_null(),
		"elapsed_s", seconds(profile->window.elapsed_ns), "intervals",
		(json_int_t)profile->window.nr_polls, "nr_cpus", (int)profile->window.nr_cpus);
}

void json_add_diff(struct json_target to, const struct diff *diff)
{
	json_t *rows = json_array();

	for (const struct diff_row *row = diff->rows; row < diff->rows + diff->nr_rows; row++) {
		const struct json_target item = {
			json_pack("{so ss ss sb}", "scope", encode_text(row->scope.text), "name",
				  row->name, "verdict", diff_verdict_names[row->verdict], "new",
				  diff_row_is_new(row)),
			to.unavailable
		};

		json_add_figure(item, "old_per_s", row->old_per_s, UNIT_RATE);
		json_add_figure(item, "new_per_s", row->new_per_s, UNIT_RATE);
		json_add_figure(item, "change_pct", row->change_pct, UNIT_PERCENT);
		json_array_append_new(rows, item.object);
	}
	json_object_set_new(to.object, "old", run_of(diff->old));
	json_object_set_new(to.object, "new", run_of(diff->new));
	json_object_set_new(to.object, "diff", rows);
}

static const struct metric ratio = { .name = "cpu_time_ratio",
				     .unit = UNIT_RATIO,
				     .help = "B's CPU time over A's" },
			   ratio_low = { .name = "cpu_time_ratio_low",
					 .unit = UNIT_RATIO,
					 .help = "lower end of that ratio's 95% interval" },
			   ratio_high = { .name = "cpu_time_ratio_high",
					  .unit = UNIT_RATIO,
					  .help = "upper end of that ratio's 95% interval" };

void walk_comparison(const struct section *root, const struct report *report)
{
	struct section section = *root;
	struct verdict verdict;

	section.kind = SUBJECT_COMPARE;
	comparison_verdict(report->comparison, report->topology, &verdict);
	section_row(&section, &ratio, verdict.ratio, verdict.sentence);
	if (verdict.has_ci95) {
		section_row(&section, &ratio_low, value_of(verdict.ci95[0]), NULL);
		section_row(&section, &ratio_high, value_of(verdict.ci95[1]), NULL);
	}
	for (int i = 0; section.visit && i < NR_SIDES; i++) {
		const struct compare_side *side = &report->comparison->sides[i];

		section.texts[LABEL_SCOPE] = i == SIDE_A ? "a" : "b";
		section.texts[LABEL_NAME] = side->name;
		if (side->pid)
			section_label_number(&section, LABEL_PID, side->pid);
		section.raw = false;
		section_figure(&section, &elapsed_metric, side->elapsed_s);
		section_metrics(&section, compare_metrics, NR_COMPARE_METRICS, side);
		section.raw = true;
		section_metrics(&section, compare_counters, NR_COMPARE_COUNTERS, side);
	}
}
