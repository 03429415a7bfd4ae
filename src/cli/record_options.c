// SPDX-License-Identifier: MIT
#include "cli/record_options.h"

#include <stdlib.h>
#include <sys/stat.h>

static bool parse_mode(const char *text, mode_t *mode)
{
	char *end;
	const unsigned long bits = strtoul(text, &end, 8);

	*mode = (mode_t)bits;
	return !*end && !(bits & ~(unsigned long)DEFFILEMODE) && bits & S_IRUSR;
}

int record_options_take(struct record_options *options, enum option_id id, const char *argument,
			struct error *error)
{
	struct record_plan *plan = &options->plan;
	const char *wanted = NULL;

	if (id == OPT_RECORD)
		plan->file.path = argument;
	else if (id == OPT_RECORD_DIR)
		plan->folder = argument;
	else if (id == OPT_METRICS_FILE)
		options->metrics_file = argument;
	else if (id == OPT_KEEP)
		return retention_parse(&plan->keep, argument, error);
	else if (id == OPT_RECORD_MODE && !parse_mode(argument, &options->mode))
		wanted = "a file's mode in octal, such as 640 or 644";
	else if ((id == OPT_FROM || id == OPT_TO) &&
		 !time_spec_parse(span_of(argument),
				  id == OPT_FROM ? &options->range.from : &options->range.to))
		wanted = "a time such as " TIME_EXAMPLES;
	return wanted ? error_set(error, "--%s takes %s, not '%s'", option_specs[id].name, wanted,
				  argument)
		      : 0;
}

int record_options_settle(struct record_options *options, const bool *given, struct error *error)
{
	struct record_plan *plan = &options->plan;
	const bool records = given[OPT_RECORD] || given[OPT_RECORD_DIR];

	if (given[OPT_KEEP] && !given[OPT_RECORD_DIR])
		return error_set(error, "--keep is for --record-dir");
	if (given[OPT_DASHBOARD] && !records)
		return error_set(error, "--dashboard is for --record and --record-dir");
	if (given[OPT_DASHBOARD] && plan->file.path && span_is(span_of(plan->file.path), "-"))
		return error_set(error, "--dashboard needs standard output, so record to a file");
	if (given[OPT_METRICS_FILE] &&
	    (given[OPT_DASHBOARD] || given[OPT_BATCH] || given[OPT_REPORT] || given[OPT_SNAPSHOT] ||
	     given[OPT_DOCTOR]))
		return error_set(error,
				 "--metrics-file goes alone, or with --record or --record-dir");
	plan->file.force = given[OPT_FORCE];
	plan->needs_intervals = given[OPT_METRICS_FILE];
	return 0;
}
