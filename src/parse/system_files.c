// SPDX-License-Identifier: MIT
#include "parse/system_files.h"

static void read_ticks(struct span line, struct sample *sample)
{
	uint64_t id, ticks[NR_TICK_KINDS];
	struct cpu_sample *cpu;

	/* The total's line has no number straight after "cpu". */
	if (!line.length || *line.start == ' ' || !scan_number(&line, &id) || id >= MAX_CPUS ||
	    scan_numbers(&line, ticks, NR_TICK_KINDS) != NR_TICK_KINDS)
		return;
	cpu = sample_add_cpu(sample, (int)id);
	cpu->has_ticks = true;
	for (int kind = 0; kind < NR_TICK_KINDS; kind++)
		cpu->ticks[kind] = ticks[kind];
}

static void read_optional(struct span *text, struct optional *optional)
{
	optional->present = scan_number(text, &optional->value);
}

bool parse_proc_stat(struct span text, struct sample *sample)
{
	struct span line;

	while (scan_line(&text, &line)) {
		if (scan_prefix(&line, "cpu"))
			read_ticks(line, sample);
		else if (scan_prefix(&line, "ctxt "))
			read_optional(&line, &sample->switches);
		else if (scan_prefix(&line, "processes "))
			read_optional(&line, &sample->forks);
		else if (scan_prefix(&line, "procs_running "))
			read_optional(&line, &sample->runnable);
	}
	/* Sandboxes that emulate the file print 0 for what they do not count. */
	sample->switches.present &= sample->switches.value > 0;
	sample->forks.present &= sample->forks.value > 0;
	return sample->nr_cpus > 0;
}

/* The columns are the possible CPUs, which the first line names. */
void parse_softirqs(struct span text, struct sample *sample)
{
	struct span headings, heading, line;
	uint64_t id, count;

	if (!scan_line(&text, &headings))
		return;
	do {
		if (!scan_line(&text, &line))
			return;
		line = span_trim(line);
	} while (!scan_prefix(&line, "SCHED:"));
	while (scan_word(&headings, &heading) && scan_prefix(&heading, "CPU") &&
	       span_number(heading, &id) && id < MAX_CPUS && scan_number(&line, &count)) {
		struct cpu_sample *cpu = sample_cpu(sample, (int)id);

		if (cpu)
			cpu->softirqs = (struct optional){ count, true };
	}
}

void parse_cpuacct_usage(struct span text, struct sample *sample)
{
	uint64_t ns;

	for (int id = 0; id < MAX_CPUS && scan_number(&text, &ns); id++) {
		struct cpu_sample *cpu = sample_cpu(sample, id);

		if (cpu)
			cpu->usage_ns = (struct optional){ ns, true };
	}
}

bool parse_pressure_total(struct span text, const char *key, uint64_t *total_us)
{
	struct span line, word;

	if (!scan_field(text, key, &line))
		return false;
	while (scan_word(&line, &word))
		if (scan_prefix(&word, "total="))
			return scan_number(&word, total_us);
	return false;
}

void parse_pressure(struct span text, struct sample *sample)
{
	sample->pressure_us.present =
		parse_pressure_total(text, "some ", &sample->pressure_us.value);
}

bool parse_loadavg(struct span text, struct loadavg *loadavg)
{
	struct span word = { 0 }, running;

	for (int i = 0; i < 4; i++)
		scan_word(&text, &word);
	return scan_until(&word, '/', &running) && span_number(running, &loadavg->runnable) &&
	       scan_number(&text, &loadavg->last_pid);
}
