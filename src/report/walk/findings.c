// SPDX-License-Identifier: MIT
/* The report's "findings". */
#include "base/text.h"
#include "report/walk/walk.h"
#include "store/codec/codec.h"
#include "store/codec/json_text.h"

static json_t *tasks_of(const struct finding *finding)
{
	json_t *tasks = json_array();

	for (const struct finding_task *task = finding->tasks;
	     task < ARRAY_END(finding->tasks, finding->nr_tasks); task++)
		json_array_append_new(
			tasks, json_pack("{so so so}", "pid",
					 task->pid ? json_integer(task->pid) : json_null(), "tid",
					 task->pid ? json_integer(task->tid) : json_null(), "comm",
					 encode_text(task->comm)));
	return tasks;
}

static json_t *workloads_of(const struct workload_times *times)
{
	json_t *workloads = json_array();

	for (size_t i = 0; i < times->count; i++)
		json_array_append_new(workloads, json_pack("{so sf}", "name",
							   encode_text(times->items[i].name),
							   "time_s", times->items[i].seconds));
	return workloads;
}

static json_t *unix_time(double time_s)
{
	return time_s > 0 ? json_real(time_s) : json_null();
}

static json_t *episodes_of(const struct logged_finding *entry)
{
	json_t *episodes = json_array();

	for (const struct episode *episode = entry->episodes;
	     episode < ARRAY_END(entry->episodes, entry->nr_episodes); episode++)
		json_array_append_new(episodes,
				      json_pack("{sf sf so so}", "from_s", episode->from_s, "to_s",
						episode->to_s, "from_unix_s",
						unix_time(episode->from_unix_s), "to_unix_s",
						unix_time(episode->to_unix_s)));
	return episodes;
}

static void add_figures(struct json_target to, const struct finding *finding)
{
	const struct json_target figures = json_target_new(to.unavailable);
	json_t *peaks = json_object();

	for (const struct finding_figure *figure = finding->figures;
	     figure < ARRAY_END(finding->figures, finding->nr_figures); figure++) {
		json_add_figure(figures, figure->name, figure_value(figure), figure->unit);
		if (figure->how == FIGURE_RATIO && value_known(figure_value(figure)))
			json_object_set_new(peaks, figure->name, json_real(figure->peak));
	}
	json_object_set_new(to.object, "figures", figures.object);
	json_object_set_new(to.object, "peaks", peaks);
}

/* The advice, with the command on a line of its own. */
static json_t *advice_of(const struct finding *finding)
{
	char text[sizeof(finding->advice) + sizeof(finding->command)] = "";

	TEXT_APPEND(text, "%s%s%s", finding->advice, finding->command[0] ? "\n" : "",
		    finding->command);
	return encode_text(text);
}

static json_t *cures_of(const struct finding *finding)
{
	return json_pack("[{ss? so}]", "command", finding->command[0] ? finding->command : NULL,
			 "explanation", encode_text(finding->advice));
}

static void describe(const struct section *item, const struct logged_finding *entry)
{
	const struct finding *finding = &entry->finding;
	json_t *object = json_pack(
		"{ss so so so so so so so sf sf so so so}", "id", finding_kinds[finding->id].name,
		"cpus", encode_cpus(&finding->cpus), "summary", encode_text(finding->summary),
		"evidence", encode_text(finding->evidence), "advice", advice_of(finding), "cures",
		cures_of(finding), "tasks", tasks_of(finding), "cgroup",
		finding->cgroup[0] ? encode_text(finding->cgroup) : json_null(), "held_s",
		finding->held_s, "cost_s", finding->cost_s, "episodes", episodes_of(entry),
		"victims", workloads_of(&finding->victims), "culprits",
		workloads_of(&finding->culprits));

	json_object_update(item->json.object, object);
	json_decref(object);
	add_figures(item->json, finding);
}

void walk_findings(const struct section *root, const struct finding_log *log)
{
	static const struct metric held = { .name = "held_s",
					    .unit = UNIT_SECONDS,
					    .help = "how long the finding held in the window" };
	struct buffer cpus = { 0 };

	section_list(root, "findings");
	for (size_t i = 0; log && i < log->count; i++) {
		const struct finding *finding = &log->entries[i].finding;
		struct section item = section_item(root, "findings", SUBJECT_FINDING);

		item.texts[LABEL_CPU] = cpumask_list(&finding->cpus, &cpus);
		item.texts[LABEL_SCOPE] = finding_kinds[finding->id].name;
		item.texts[LABEL_NAME] = finding->cgroup[0] ? finding->cgroup : NULL;
		describe(&item, &log->entries[i]);
		section_row(&item, &held, value_of(finding->held_s), finding->summary);
	}
	buffer_free(&cpus);
}
