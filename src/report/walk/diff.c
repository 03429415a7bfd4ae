// SPDX-License-Identifier: MIT
/* The members of the JSON report that hold a diff. */
#include "report/walk/walk.h"
#include "store/codec/codec.h"

static json_t *text_or_null(const char *text)
{
	return text[0] ? encode_text(text) : json_null();
}

static json_t *unix_time_of(const struct sample *sample)
{
	return sample->realtime_ns ? json_real(seconds(sample->realtime_ns)) : json_null();
}

static json_t *run_of(const struct profile *run)
{
	const struct machine *machine = &run->machine;

	return json_pack(
		"{so so so so so so sf sI si so so}", "name", encode_text(run->name), "kernel",
		text_or_null(machine->kernel), "kernel_build", text_or_null(machine->kernel_build),
		"cpu_model", text_or_null(machine->cpu_model), "scheduler",
		text_or_null(run->window.last->sched.ext.name), "command_line",
		text_or_null(machine->command), "elapsed_s", seconds(run->window.elapsed_ns),
		"intervals", (json_int_t)run->window.nr_polls, "nr_cpus", (int)run->window.nr_cpus,
		"start_unix_s", unix_time_of(run->window.first), "unix_time_s",
		unix_time_of(run->window.last));
}

/* The first run, with all of them under "runs". */
static json_t *side_of(const struct profile *runs, size_t count)
{
	json_t *side = run_of(runs), *list = json_array();

	for (size_t i = 0; i < count; i++)
		json_array_append_new(list, run_of(&runs[i]));
	json_object_set_new(side, "runs", list);
	return side;
}

static json_t *row_of(json_t *unavailable, const struct diff_row *row)
{
	const double *ci95 = row->test.ci95;
	const struct json_target item = {
		json_pack("{so ss ss sb so?}", "scope", encode_text(row->scope.text), "name",
			  row->name, "verdict", diff_verdict_names[row->verdict], "new",
			  diff_row_is_new(row), "ci95_pct",
			  row->test.has_ci95
				  ? json_pack("[ff]", 100 * (ci95[0] - 1), 100 * (ci95[1] - 1))
				  : NULL),
		unavailable
	};

	if (row->table != DIFF_WAITS) {
		json_add_figure(item, "old_per_s", row->old.means[PER_SECOND], UNIT_RATE);
		json_add_figure(item, "new_per_s", row->new.means[PER_SECOND], UNIT_RATE);
	}
	json_add_figure(item, "old_per_run", row->old.means[PER_RUN], UNIT_RATE);
	json_add_figure(item, "new_per_run", row->new.means[PER_RUN], UNIT_RATE);
	json_add_figure(item, "change_pct", row->change_pct, UNIT_PERCENT);
	return item.object;
}

static json_t *rows_of(json_t *unavailable, const struct diff_table *table)
{
	json_t *list = json_array();

	for (size_t i = 0; i < table->count; i++)
		json_array_append_new(list, row_of(unavailable, &table->rows[i]));
	return list;
}

void json_add_diff(struct json_target to, const struct diff *diff)
{
	static const char *const members[NR_DIFF_TABLES] = {
		[DIFF_COMMAND] = "diff_command",
		[DIFF_WAITS] = "diff_latency",
		[DIFF_COUNTERS] = "diff",
	};
	json_t *warnings = json_array();

	for (size_t i = 0; i < diff->nr_warnings; i++)
		json_array_append_new(warnings, encode_text(diff->warnings[i].text));
	json_object_set_new(to.object, "old", side_of(diff->old, diff->nr_old));
	json_object_set_new(to.object, "new", side_of(diff->new, diff->nr_new));
	json_object_set_new(to.object, "diff_per",
			    json_string(diff->basis == PER_RUN ? "run" : "second"));
	json_object_set_new(to.object, "diff_warnings", warnings);
	for (int id = 0; id < NR_DIFF_TABLES; id++)
		json_object_set_new(to.object, members[id],
				    rows_of(to.unavailable, &diff->tables[id]));
}
