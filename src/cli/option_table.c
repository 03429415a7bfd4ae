// SPDX-License-Identifier: MIT
#include "cli/option_table.h"

#include "base/text.h"

#define WITH(source) (1U << SOURCE_##source)
#define LIVE (WITH(LIVE) | WITH(COMMAND) | WITH(PIDS))
#define TIMED (LIVE | WITH(REPLAY) | WITH(DEMO))
#define REPLAYED (WITH(REPLAY) | WITH(DEMO) | WITH(DIFF))
#define ANY (~0U)

const struct option_spec option_specs[NR_OPTIONS] = {
	[OPT_COMPARE] = { "compare", 0, "A B...", ANY,
			  "running workloads, or files of perf stat or of runs" },
	[OPT_COMPARE_RUN] = { "compare-run", 0, "'A' 'B'...", ANY,
			      "up to 8 shell commands, run in turn" },
	[OPT_REPLAY] = { "replay", 0, "FILE...", ANY,
			 "recordings, a folder, a snapshot, - or dumps" },
	[OPT_DIFF] = { "diff", 0, "OLD NEW", ANY,
		       "two snapshots, recordings or scoreboard folders" },
	[OPT_DEMO] = { "demo", 0, NULL, ANY, "the bundled recording" },

	[OPT_BATCH] = { "batch", 'b', NULL, ANY, "every interval as it ends" },
	[OPT_REPORT] = { "report", 0, NULL, ANY, "one summary of the whole run" },
	[OPT_SNAPSHOT] = { "snapshot", 0, "FILE", TIMED | WITH(RUNS),
			   "every sample or run, in one JSON document" },
	[OPT_RECORD] = { "record", 0, "FILE", TIMED,
			 "JSON Lines; FILE.zst is compressed, - is stdout" },
	[OPT_RECORD_DIR] = { "record-dir", 0, "DIR", TIMED,
			     "record for ever, into rotating compressed files" },
	[OPT_DOCTOR] = { "doctor", 0, NULL, WITH(LIVE),
			 "what can be measured here, and how to get the rest" },
	[OPT_HELP] = { "help", 'h', NULL, ANY, "this text" },
	[OPT_VERSION] = { "version", 'V', NULL, ANY, "the version" },

	[OPT_FORMAT] = { "format", 0, "FORMAT", ANY, "text, json, csv, openmetrics or markdown" },
	[OPT_FULL] = { "full", 0, NULL, ANY, "every field of every CPU and domain" },
	[OPT_DELAY] = { "delay", 'd', "SECONDS", TIMED, "time between samples (1)" },
	[OPT_ITERATIONS] = { "iterations", 'n', "N", TIMED,
			     "stop after N intervals; inf waits for Ctrl-C" },
	[OPT_CPU] = { "cpu", 'C', "LIST", TIMED | WITH(DIFF),
		      "show only these CPUs, such as 0-3,8" },
	[OPT_PID] = { "pid", 'p', "LIST", TIMED | WITH(DIFF), "show only these processes" },
	[OPT_WORKLOAD] = { "workload", 'w', "WORKLOAD", TIMED | WITH(DIFF),
			   "show only PID, tree:PID, cgroup:PATH or name:NAME" },
	[OPT_BY] = { "by", 0, "KIND", TIMED | WITH(DIFF),
		     "group tasks by cgroup, name, user or tree" },
	[OPT_COMMAND_LINES] = { "command-lines", 0, NULL, LIVE,
				"put tasks' command lines in reports and files" },
	[OPT_PIN] = { "pin", 0, "CPUS:CPUS...", WITH(PIDS) | WITH(RUNS),
		      "pin each side while they are compared" },
	[OPT_EVENT] = { "event", 'e', "LIST", WITH(PIDS) | WITH(RUNS),
			"more perf events to compare, as for perf stat" },
	[OPT_RUNS] = { "runs", 0, "N", WITH(RUNS), "runs of each command (10)" },
	[OPT_PREPARE] = { "prepare", 0, "'COMMAND'", WITH(RUNS),
			  "run this, unmeasured, before each run" },
	[OPT_REQUESTS] = { "requests", 0, "'COMMAND'", WITH(PIDS),
			   "prints a side's count of jobs done; one for each" },
	[OPT_PRECISION] = { "precision", 0, "PCT", WITH(PIDS) | WITH(RUNS),
			    "go on until each ratio is known to +-PCT" },
	[OPT_BASELINE] = { "baseline", 0, "FILE", WITH(RUNS),
			   "compare the commands with saved runs" },
	[OPT_FAIL_ABOVE] = { "fail-above", 0, "[NAME=]PCT",
			     WITH(PIDS) | WITH(PERF_STAT) | WITH(RUNS) | WITH(REPLAY),
			     "exit 3 if a side is surely that much worse than A" },
	[OPT_ENABLE_SCHEDSTATS] = { "enable-schedstats", 0, NULL, LIVE,
				    "turn schedstats on for this run; needs root" },
	[OPT_EXACT] = { "exact", 0, NULL, LIVE | WITH(RUNS),
			"follow every context switch, at some cost" },
	[OPT_JITTER] = { "jitter", 0, NULL, LIVE, "draw each period at random around the delay" },
	[OPT_KEEP_PRIORITY] = { "keep-priority", 0, NULL, LIVE,
				"do not go to nice -20 to stay on time" },
	[OPT_VS] = { "vs", 0, NULL, WITH(DIFF), "several runs a side: --diff OLD... --vs NEW..." },
	[OPT_PER_RUN] = { "per-run", 0, NULL, WITH(DIFF), "diff each run's totals, not its rates" },
	[OPT_FROM] = { "from", 0, "TIME", REPLAYED,
		       "replay from 03:10, '2026-12-24 03:10', -15m or +90s" },
	[OPT_TO] = { "to", 0, "TIME", REPLAYED,
		     "replay up to then; or name a part as PATH@FROM..TO" },
	[OPT_KEEP] = { "keep", 0, "AGE|SIZE", TIMED,
		       "prune --record-dir to 7d, say, or 2G, or both" },
	[OPT_RECORD_MODE] = { "record-mode", 0, "MODE", TIMED,
			      "of recorded files (600 in --record-dir)" },
	[OPT_DASHBOARD] = { "dashboard", 0, NULL, WITH(LIVE) | WITH(PIDS),
			    "show the dashboard while recording" },
	[OPT_METRICS_FILE] = { "metrics-file", 0, "FILE", TIMED,
			       "keep OpenMetrics fresh there, for node_exporter" },
	[OPT_HZ] = { "hz", 0, "N", WITH(REPLAY) | WITH(DIFF),
		     "the HZ of the kernel that raw dumps came from (250)" },
	[OPT_SYSROOT] = { "sysroot", 0, "DIR", WITH(LIVE) | WITH(COMMAND),
			  "read /proc and /sys under DIR" },
	[OPT_FORCE] = { "force", 0, NULL, ANY, "overwrite an existing file" },
	[OPT_ASCII] = { "ascii", 0, NULL, ANY, "draw with ASCII only" },
};

static void print_options(FILE *out, const char *heading, enum option_id first, enum option_id end)
{
	fprintf(out, "\n%s\n", heading);
	for (const struct option_spec *spec = option_specs + first; spec < option_specs + end;
	     spec++) {
		char call[64] = "";

		if (spec->letter)
			TEXT_APPEND(call, "-%c, ", spec->letter);
		TEXT_APPEND(call, "--%s %s", spec->name, spec->argument ? spec->argument : "");
		fprintf(out, "  %-24s %s\n", call, spec->help);
	}
}

void options_print_help(FILE *out)
{
	fputs("Usage: schedtop [SOURCE] [OUTPUT] [SETTING]... [-- COMMAND...]\n"
	      "Watch the Linux scheduler: CPUs, sched domains and tasks.\n",
	      out);
	print_options(out, "Source (this machine by default; with a COMMAND, while it runs):",
		      OPT_COMPARE, OPT_BATCH);
	print_options(out, "Output (the dashboard by default; the report if there is no terminal):",
		      OPT_BATCH, OPT_FORMAT);
	print_options(out, "Settings:", OPT_FORMAT, NR_OPTIONS);
	fputs("\nIn the dashboard, ? lists the keys. See schedtop(1) for the rest.\n", out);
}
