// SPDX-License-Identifier: MIT
#include "collect/command/command_probe.h"

#include <stdlib.h>
#include <sys/timerfd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "collect/collector.h"
#include "collect/command/command_tree.h"
#include "collect/control/pin.h"
#include "collect/control/privilege.h"

#define SHORTEST_PERIOD_NS (20 * NS_PER_MS)
#define FIRST_STEP_NS (50 * NS_PER_MS)
/* The time between two readings, over the CPU time that one takes. */
#define PERIOD_PER_COST 100

struct command_probe {
	struct command_tree tree;
	int timer;
	uint64_t start_ns; /* 0 until it starts */
};

struct command_probe *command_probe_open(int pid, struct error *error)
{
	const int timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
	struct command_probe *probe;

	if (timer < 0) {
		error_errno(error, "cannot make a timer to follow the command");
		return NULL;
	}
	probe = xcalloc(1, sizeof(*probe));
	probe->timer = timer;
	command_tree_open(&probe->tree, pid);
	probe->tree.totals->step_ns = FIRST_STEP_NS;
	return probe;
}

/* Setting the timer also makes it unreadable again. */
static void read_again_after(const struct command_probe *probe, uint64_t period_ns)
{
	const struct itimerspec once = { .it_value = { (time_t)(period_ns / NS_PER_S),
						       (long)(period_ns % NS_PER_S) } };

	timerfd_settime(probe->timer, 0, &once, NULL);
}

void command_probe_start(struct command_probe *probe)
{
	probe->start_ns = monotonic_ns();
	read_again_after(probe, SHORTEST_PERIOD_NS);
}

/* Fills the steps that have ended since the reading at @from_ns, which gave @from_run_ns. */
static void add_steps(struct command_sample *totals, uint64_t from_ns, uint64_t from_run_ns)
{
	for (uint64_t at_ns;
	     (at_ns = (totals->nr_steps + 1) * totals->step_ns) <= totals->elapsed_ns;) {
		const double share =
			(double)(at_ns - from_ns) / (double)(totals->elapsed_ns - from_ns);
		const double gain_ns = share * (double)clamped_delta(from_run_ns, totals->run_ns);

		totals->steps_us[totals->nr_steps++] =
			(from_run_ns + round_to_u64(gain_ns)) / NS_PER_US;
		if (totals->nr_steps < COMMAND_MAX_STEPS)
			continue;
		totals->nr_steps /= 2;
		totals->step_ns *= 2;
		for (size_t i = 0; i < totals->nr_steps; i++)
			totals->steps_us[i] = totals->steps_us[2 * i + 1];
	}
}

static void read_command(struct command_probe *probe, uint64_t now_ns)
{
	struct command_sample *totals = probe->tree.totals;
	const uint64_t from_ns = totals->elapsed_ns, from_run_ns = totals->run_ns;
	const uint64_t cpu_before_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	struct cpumask allowed;
	uint64_t cost_ns;

	if (!totals->ended)
		totals->elapsed_ns = now_ns - probe->start_ns;
	privilege_raise(PRIVILEGE_SEE_TASKS);
	command_tree_read(&probe->tree);
	privilege_lower();
	if (pin_get_affinity(totals->pid, &allowed))
		totals->allowed = cpumask_intern(&allowed);
	add_steps(totals, from_ns, from_run_ns);
	cost_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_before_ns;
	read_again_after(probe, MAX(PERIOD_PER_COST * cost_ns, SHORTEST_PERIOD_NS));
}

static void command_poll(void *state, struct sample *sample)
{
	struct command_probe *probe = ((struct collection *)state)->command;
	const struct command_sample *totals;

	if (!probe)
		return;
	if (probe->start_ns)
		read_command(probe, sample->monotonic_ns);
	totals = probe->tree.totals;
	sample->command = xmemdup(totals, 1, command_sample_size(totals->nr_programs));
}

static int command_fd(const void *state)
{
	const struct command_probe *probe = ((const struct collection *)state)->command;

	return probe ? probe->timer : -1;
}

static void command_drain(void *state)
{
	read_command(((struct collection *)state)->command, monotonic_ns());
}

static void command_close(void *state)
{
	struct command_probe *probe = ((struct collection *)state)->command;

	if (!probe)
		return;
	command_tree_close(&probe->tree);
	close(probe->timer);
	free(probe);
}

const struct collector command_collector = {
	.poll = command_poll,
	.fd = command_fd,
	.drain = command_drain,
	.close = command_close,
};
