// SPDX-License-Identifier: MIT
/* --help, by the job that the reader has come to do. Options that no job lists are only named. */
#include "cli/help.h"

#include <stdbool.h>
#include <string.h>

#include "base/text.h"
#include "cli/option_table.h"

enum {
	LINE_WIDTH = 80
};

static const struct job {
	const char *title;
	const char *example;
	enum option_id options[10]; /* ends with NR_OPTIONS */
} jobs[] = {
	{ "Find who waits, and why",
	  "sudo schedtop --latency -w name:redis-server",
	  { OPT_LATENCY, OPT_WORKLOAD, OPT_BY, OPT_DELAY, OPT_ENABLE_SCHEDSTATS, OPT_DOCTOR,
	    OPT_DEMO, NR_OPTIONS } },
	{ "Report on the machine or a command",
	  "schedtop -- make -j4",
	  { OPT_REPORT, OPT_BATCH, OPT_ITERATIONS, OPT_FORMAT, NR_OPTIONS } },
	{ "Record, and look back",
	  "schedtop --replay /var/log/schedtop --from 03:10",
	  { OPT_RECORD, OPT_RECORD_DIR, OPT_KEEP, OPT_REPLAY, OPT_FROM, OPT_TO, NR_OPTIONS } },
	{ "Compare",
	  "schedtop --compare-run 'gzip -c f' 'xz -c f' 'zstd -c f'",
	  { OPT_COMPARE, OPT_COMPARE_RUN, OPT_EVENT, OPT_PIN, OPT_FAIL_ABOVE, OPT_DIFF, OPT_VS,
	    NR_OPTIONS } },
};

static void print_option(FILE *out, const struct option_spec *spec)
{
	char call[64] = "";

	if (spec->letter)
		TEXT_APPEND(call, "-%c, ", spec->letter);
	TEXT_APPEND(call, "--%s %s", spec->name, spec->argument ? spec->argument : "");
	fprintf(out, "  %-24s %s\n", call, spec->help);
}

static void print_names_of_the_rest(FILE *out, const bool *listed)
{
	size_t column = LINE_WIDTH;

	fputs("\nAlso, in schedtop(1):", out);
	for (enum option_id id = 0; id < NR_OPTIONS; id++) {
		const struct option_spec *spec = &option_specs[id];
		char name[64] = "";

		if (listed[id])
			continue;
		if (spec->letter)
			TEXT_APPEND(name, "-%c/", spec->letter);
		TEXT_APPEND(name, "--%s", spec->name);
		if (column + 2 + strlen(name) > LINE_WIDTH) {
			fputc('\n', out);
			column = 0;
		}
		fprintf(out, "  %s", name);
		column += 2 + strlen(name);
	}
	fputc('\n', out);
}

void help_print(FILE *out)
{
	bool listed[NR_OPTIONS] = { false };

	fputs("Usage: schedtop [OPTION]... [-- COMMAND...]\n"
	      "Shows who waits for a CPU, behind whom and why. In the dashboard, ? is help.\n",
	      out);
	for (const struct job *job = jobs; job < ARRAY_END(jobs, ARRAY_SIZE(jobs)); job++) {
		fprintf(out, "\n%s:\n  $ %s\n", job->title, job->example);
		for (const enum option_id *id = job->options; *id != NR_OPTIONS; id++) {
			print_option(out, &option_specs[*id]);
			listed[*id] = true;
		}
	}
	print_names_of_the_rest(out, listed);
}
