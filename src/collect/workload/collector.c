// SPDX-License-Identifier: MIT
/* Gives each thread of a sample the description of its process. */
#include "collect/collector.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "collect/control/privilege.h"
#include "collect/proc/tasks.h"
#include "collect/workload/process_infos.h"

enum {
	/* Of the time that a poll may spend on threads, this may take one part in so many more. */
	PARTS_OF_SCAN_LIMIT = 4
};

struct describer {
	const struct collection *collection;
	struct process_infos infos;
};

/* A descendant that sleeps now may be an orphan by the time that it first runs. */
static void note_parents(struct process_infos *infos)
{
	struct id_list pids = { 0 };

	privilege_raise(PRIVILEGE_SEE_TASKS);
	kfile_list(&pids, "", "/proc");
	for (size_t i = 0; i < pids.count; i++)
		process_infos_get(infos, pids.ids[i]);
	privilege_lower();
	free(pids.ids);
}

static void *open_describer(struct collection *collection)
{
	struct describer *describer = xcalloc(1, sizeof(*describer));
	const struct selection *selection = collection->selection;

	describer->collection = collection;
	describer->infos.with_cmdlines = selection->cmdlines != CMDLINES_NOWHERE;
	for (size_t i = 0; i < selection->nr_workloads; i++)
		if (selection->workloads[i].kind == WORKLOAD_TREE)
			note_parents(&describer->infos);
	return describer;
}

/* The leader's own files have just been read, and show an execve() or a reused PID. */
static bool is_outdated(const struct process_info *info, const struct thread *thread)
{
	return info && thread->tid == thread->pid &&
	       (info->start_ticks != thread->start_ticks ||
		(!thread->kernel && strcmp(info->name, thread->comm) != 0));
}

static void describe_processes(void *state, struct sample *sample)
{
	struct describer *describer = state;
	struct process_infos *infos = &describer->infos;
	const uint64_t limit_ns = describer->collection->scan_limit_ns / PARTS_OF_SCAN_LIMIT;
	const uint64_t deadline_ns = limit_ns ? monotonic_ns() + limit_ns : UINT64_MAX;
	struct thread *const end = sample->threads + sample->nr_threads;

	process_infos_next_poll(infos);
	sample->export_cmdlines = describer->collection->selection->cmdlines == CMDLINES_EVERYWHERE;
	if (describer->collection->tasks->hidden)
		privilege_raise(PRIVILEGE_SEE_TASKS);
	for (const struct thread *thread = sample->threads;
	     thread < end && monotonic_ns() < deadline_ns; thread++)
		if (is_outdated(process_infos_get(infos, thread->pid), thread))
			process_infos_refresh(infos, thread->pid);
	if (describer->collection->tasks->hidden)
		privilege_lower();
	for (struct thread *thread = sample->threads; thread < end; thread++)
		thread->process =
			process_info_hold(&sample->held, process_infos_last(infos, thread->pid));
}

static void close_describer(void *state)
{
	struct describer *describer = state;

	process_infos_free(&describer->infos);
	free(describer);
}

const struct collector process_infos_collector = {
	.open = open_describer,
	.scan = describe_processes,
	.close = close_describer,
};
