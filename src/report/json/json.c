// SPDX-License-Identifier: MIT
/* The report for scripts: one object on one line. */
#include "report/json/figures.h"
#include "store/codec/codec.h"
#include "store/codec/json_text.h"

static json_t *finding_of(const struct logged_finding *entry)
{
	const struct finding *finding = &entry->finding;
	json_t *tasks = json_array(), *episodes = json_array();

	for (const struct culprit *task = finding->tasks; task < finding->tasks + finding->nr_tasks;
	     task++)
		json_array_append_new(tasks, json_pack("{si si so}", "pid", task->pid, "tid",
						       task->tid, "comm", encode_text(task->comm)));
	for (size_t i = 0; i < entry->nr_episodes; i++)
		json_array_append_new(episodes,
				      json_pack("{sf sf}", "from_s", entry->episodes[i].from_s,
						"to_s", entry->episodes[i].to_s));
	return json_pack("{ss so so so so so so sf so}", "id", finding_kinds[finding->id].name,
			 "cpus", encode_cpus(&finding->cpus), "summary",
			 encode_text(finding->summary), "evidence", encode_text(finding->evidence),
			 "advice", encode_text(finding->advice), "tasks", tasks, "cgroup",
			 finding->cgroup ? encode_text(finding->cgroup) : json_null(), "held_s",
			 entry->held_s, "episodes", episodes);
}

static json_t *findings_of(const struct finding_log *log)
{
	json_t *findings = json_array();

	for (size_t i = 0; log && i < log->count; i++)
		json_array_append_new(findings, finding_of(&log->entries[i]));
	return findings;
}

void report_json(FILE *out, const struct report *report)
{
	const struct json_target to = json_target_new(json_object());
	/* First, so that a counter's reason is the processes' own, and not the machine's. */
	json_t *comparison = report->comparison ? json_of_comparison(to.unavailable, report) : NULL;

	if (report->window)
		json_add_window(to, report);
	if (comparison)
		json_object_set_new(to.object, "compare", comparison);
	if (report->diff)
		json_add_diff(to, report->diff);
	json_object_set_new(to.object, "findings", findings_of(report->findings));
	json_object_set_new(to.object, "unavailable", to.unavailable);
	json_text_print(out, to.object);
}
