// SPDX-License-Identifier: MIT
#include "model/diff/warnings.h"

#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "model/sample/command_sample.h"

#define WARN(diff, ...)                                                     \
	snprintf(ARRAY_APPEND((diff)->warnings, (diff)->nr_warnings)->text, \
		 sizeof(struct diff_warning), __VA_ARGS__)

/* One fact about a run, in words; empty if the run does not record it. */
struct fact {
	char text[sizeof(((struct machine *)NULL)->command)];
};

typedef void (*fact_fn)(const struct profile *run, struct fact *fact);

static void nr_cpus_of(const struct profile *run, struct fact *fact)
{
	TEXT_APPEND(fact->text, "%zu", run->window.nr_cpus);
}

static void nr_nodes_of(const struct profile *run, struct fact *fact)
{
	if (run->window.last->topology->nr_cpus)
		TEXT_APPEND(fact->text, "%d", topology_count_nodes(run->window.last->topology));
}

static void cpu_model_of(const struct profile *run, struct fact *fact)
{
	TEXT_COPY(fact->text, run->machine.cpu_model);
}

static void hz_of(const struct profile *run, struct fact *fact)
{
	if (!run->machine.hz_assumed)
		TEXT_APPEND(fact->text, "%d", run->machine.hz);
}

static void command_of(const struct profile *run, struct fact *fact)
{
	TEXT_COPY(fact->text, run->machine.command[0] ? run->machine.command : "none");
}

static void exact_of(const struct profile *run, struct fact *fact)
{
	const struct switch_log *log = run->window.last->switch_log;

	TEXT_COPY(fact->text, !log ? "off" : log->timed_waits ? "with BPF" : "with perf");
}

static void kernel_of(const struct profile *run, struct fact *fact)
{
	if (run->machine.kernel[0])
		TEXT_APPEND(fact->text, "%s%s%s", run->machine.kernel,
			    run->machine.kernel_build[0] ? " " : "", run->machine.kernel_build);
}

static void scheduler_of(const struct profile *run, struct fact *fact)
{
	const char *name = run->window.last->sched.ext.name;

	TEXT_COPY(fact->text, name[0] ? name : "the kernel's own");
}

/* Numbers the old runs first, and then the new. */
static const struct profile *run_at(const struct diff *diff, size_t index)
{
	return index < diff->nr_old ? &diff->old[index] : &diff->new[index - diff->nr_old];
}

static void warn_if_differs(struct diff *diff, size_t begin, size_t end, fact_fn fact_of,
			    const char *lead)
{
	const struct profile *first = NULL;
	struct fact expected;

	for (size_t i = begin; i < end; i++) {
		const struct profile *run = run_at(diff, i);
		struct fact fact = { "" };

		fact_of(run, &fact);
		if (fact.text[0] && !first) {
			first = run;
			expected = fact;
		} else if (fact.text[0] && strcmp(fact.text, expected.text) != 0) {
			WARN(diff, "%s: %.100s in %.60s, but %.100s in %.60s.", lead, expected.text,
			     first->name, fact.text, run->name);
			return;
		}
	}
}

static void check_each_run(struct diff *diff)
{
	for (size_t i = 0; i < diff->nr_old + diff->nr_new; i++) {
		const struct profile *run = run_at(diff, i);
		const struct command_sample *command = run->window.last->command;
		const struct command_sample *at_start = run->window.first->command;

		if (at_start && at_start->elapsed_ns)
			WARN(diff, "%s begins after its command did.", run->name);
		if (command && !command->ended)
			WARN(diff, "%s ends before its command did.", run->name);
		else if (command && command->exit_status)
			WARN(diff, "The command failed in %s, with status %d.", run->name,
			     command->exit_status);
		if (run->window.ext.nr_changes)
			WARN(diff, "A sched_ext scheduler came or went during %s.", run->name);
	}
}

/* Copies of one run agree perfectly, and would make any difference look real. */
static void warn_of_repeated_run(struct diff *diff, const struct profile *runs, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		for (size_t k = 0; k < i; k++) {
			const struct sample *a = runs[k].window.last, *b = runs[i].window.last;

			if (a->monotonic_ns == b->monotonic_ns && a->jiffies == b->jiffies &&
			    !strcmp(a->boot_id, b->boot_id)) {
				WARN(diff,
				     "%.150s and %.150s are the same run, so the noise is understated.",
				     runs[k].name, runs[i].name);
				return;
			}
		}
	}
}

static bool share_one_boot(const struct profile *runs, size_t count)
{
	const char *boot_id = runs->window.last->boot_id;

	for (size_t i = 1; i < count; i++)
		if (strcmp(runs[i].window.last->boot_id, boot_id) != 0)
			return false;
	return count > 1 && boot_id[0];
}

static void check_side(struct diff *diff, size_t begin, size_t count)
{
	warn_if_differs(diff, begin, begin + count, kernel_of, "One side has several kernels");
	warn_if_differs(diff, begin, begin + count, scheduler_of,
			"One side has several schedulers");
	warn_of_repeated_run(diff, run_at(diff, begin), count);
}

void diff_add_warnings(struct diff *diff)
{
	static const struct {
		fact_fn fact_of;
		const char *lead;
	} alike[] = {
		{ command_of, "The commands differ" },
		{ nr_cpus_of, "Counters are summed over the CPUs, and their number differs" },
		{ cpu_model_of, "The CPU models differ" },
		{ nr_nodes_of, "The number of NUMA nodes differs" },
		{ hz_of, "HZ differs" },
		{ exact_of, "--exact, which slows context switches, differs" },
	};
	const bool rebooted =
		strcmp(diff->old->window.last->boot_id, diff->new->window.last->boot_id) != 0;

	for (size_t i = 0; i < ARRAY_SIZE(alike); i++)
		warn_if_differs(diff, 0, diff->nr_old + diff->nr_new, alike[i].fact_of,
				alike[i].lead);
	check_each_run(diff);
	check_side(diff, 0, diff->nr_old);
	check_side(diff, diff->nr_old, diff->nr_new);
	if (rebooted && share_one_boot(diff->old, diff->nr_old) &&
	    share_one_boot(diff->new, diff->nr_new))
		WARN(diff,
		     "Each side's runs share one boot, so what differs from boot to boot can pass for a real change.");
	if (diff->basis == PER_RUN && !diff->tables[DIFF_COMMAND].count)
		WARN(diff,
		     "Not every run is of one whole command, so totals depend on how long each was recorded.");
}
