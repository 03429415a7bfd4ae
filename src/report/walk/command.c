// SPDX-License-Identifier: MIT
/* The "command" member: what a launched command and its descendants used. */
#include "model/metrics/command_usage.h"
#include "report/walk/walk.h"
#include "store/codec/codec.h"

static json_t *cpus_over_time(const struct command_usage *usage)
{
	double cpus[COMMAND_MAX_STEPS];
	const size_t count = command_usage_over_time(usage, cpus, ARRAY_SIZE(cpus));
	json_t *list = json_array();

	for (size_t i = 0; i < count; i++)
		json_array_append_new(list, json_real(cpus[i]));
	return list;
}

void walk_command(const struct section *root, const struct interval *window)
{
	struct command_usage usage;
	struct section command;
	const char *limit;

	if (!command_usage_make(&usage, window))
		return;
	limit = command_limit_names[usage.limit];
	command = section_object(root, "command", SUBJECT_COMMAND);
	section_set(&command, "command_line", encode_text(window->machine->command));
	section_set(&command, "pid", json_integer(usage.to->run.pid));
	section_set(&command, "exit_status",
		    usage.to->run.exited ? json_integer(usage.to->exit_status) : json_null());
	section_set(&command, "allowed", encode_cpus(usage.to->run.allowed));
	section_set(&command, "left_running", json_boolean(usage.to->run.left_running));
	section_metrics(&command, command_metrics, NR_COMMAND_METRICS, &usage);
	section_set(&command, "limited_by", limit ? json_string(limit) : json_null());
	section_set(&command, "throttled_by",
		    usage.quota ? encode_text(usage.quota->path) : json_null());
	section_set(&command, "cpus_over_time", cpus_over_time(&usage));
	section_list(&command, "groups");
	for (size_t i = 0; i < usage.nr_programs; i++) {
		struct section item = section_item(&command, "groups", SUBJECT_PROGRAM);

		item.texts[LABEL_NAME] = usage.programs[i].name;
		section_set(&item, "by", json_string("name"));
		section_set(&item, "name", encode_text(usage.programs[i].name));
		section_metrics(&item, program_metrics, NR_PROGRAM_METRICS, &usage.programs[i]);
	}
}
