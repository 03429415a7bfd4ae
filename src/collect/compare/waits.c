// SPDX-License-Identifier: MIT
#include "collect/compare/waits.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/map.h"
#include "base/memory.h"
#include "collect/latency/collector.h"
#include "collect/namespaces.h"
#include "model/groups/cgroup_path.h"

enum {
	MOST_GENERATIONS = 64
};

struct wait_timer {
	void *hooks;
};

static bool is_picked(const struct wait_filter *filter, const struct map *parents,
		      const struct logged_thread *thread)
{
	int pid = thread->id.pid;
	size_t parent;

	if (filter->cgroup && thread->cgroup)
		return cgroup_contains(filter->cgroup, thread->cgroup);
	for (int generation = 0; generation < MOST_GENERATIONS; generation++) {
		if (ARRAY_FIND(&pid, filter->pids, filter->nr_pids, order_by_int))
			return true;
		if (!map_get(parents, (uint64_t)pid, &parent))
			break;
		pid = (int)parent;
	}
	return false;
}

struct side_waits side_waits_pick(const struct latency_log *log, const struct wait_filter *filter)
{
	const int self = getpid();
	struct side_waits waits = { 0 };
	struct map parents = { 0 };

	if (!log || !log->timed)
		return (struct side_waits){ .why = REASON_NEEDS_BPF };
	/* schedtop may be in a tree that it watches, and does not count as part of it. */
	for (size_t i = 0; i < log->nr_threads && filter->descendants; i++)
		if (log->threads[i].parent_pid && log->threads[i].id.pid != self)
			map_set(&parents, (uint64_t)log->threads[i].id.pid,
				(size_t)log->threads[i].parent_pid);
	for (size_t i = 0; i < log->nr_threads; i++)
		if (is_picked(filter, &parents, &log->threads[i]))
			side_waits_add(&waits, &log->threads[i].latency.waits);
	waits.incomplete = log->lost > 0;
	map_free(&parents);
	return waits;
}

static const char *no_name(const void *context, struct task_id id)
{
	(void)context;
	(void)id;
	return NULL;
}

struct wait_timer *wait_timer_open(struct error *error)
{
	struct wait_timer timer;

	if (require_our_pids(error))
		return NULL;
	timer.hooks = bpf_source.open(NULL, (struct task_names){ no_name, NULL }, error);
	return timer.hooks ? xmemdup(&timer, 1, sizeof(timer)) : NULL;
}

struct side_waits wait_timer_read(struct wait_timer *timer, int pid)
{
	struct sample *sample = sample_new(NULL);
	struct side_waits waits;

	bpf_source.drain(timer->hooks, monotonic_ns());
	sample->latency = bpf_source.finish(timer->hooks, sample);
	waits = side_waits_pick(
		sample->latency,
		&(struct wait_filter){ .pids = &pid, .nr_pids = 1, .descendants = true });
	sample_release(sample);
	return waits;
}

void wait_timer_restart(struct wait_timer *timer)
{
	wait_timer_read(timer, 0);
}

bool wait_timer_await(struct wait_timer *timer, int pid)
{
	struct pollfd fds[] = { { (int)syscall(SYS_pidfd_open, pid, 0), POLLIN, 0 },
				{ bpf_source.fd(timer->hooks), POLLIN, 0 } };

	if (fds[0].fd < 0)
		return true;
	while (poll(fds, ARRAY_SIZE(fds), -1) > 0 && !fds[0].revents)
		bpf_source.drain(timer->hooks, monotonic_ns());
	close(fds[0].fd);
	return fds[0].revents;
}

void wait_timer_close(struct wait_timer *timer)
{
	if (timer)
		bpf_source.close(timer->hooks);
	free(timer);
}
