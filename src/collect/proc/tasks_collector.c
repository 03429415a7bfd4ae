// SPDX-License-Identifier: MIT
/* The scan of threads as a collector, and what --doctor says of it. */
#include <stdlib.h>

#include "base/clock.h"
#include "base/memory.h"
#include "collect/collector.h"
#include "collect/proc/tasks.h"
#include "parse/task_files.h"

/* On a machine so slow that these take too long, a late poll tells more than one without tasks. */
enum {
	LEAST_THREADS = 128
};

static void *open_tasks(struct collection *collection)
{
	collection->tasks = xcalloc(1, sizeof(*collection->tasks));
	tasks_open(collection->tasks, collection->selection,
		   (struct scan_limit){ collection->scan_limit_ns, LEAST_THREADS });
	return collection;
}

static void scan_tasks(void *state, struct sample *sample)
{
	const struct collection *collection = state;

	collection->tasks->limit.ns = collection->scan_limit_ns;
	tasks_read(collection->tasks, sample);
	sample->scan_ns = (struct optional){ monotonic_ns() - sample->monotonic_ns, true };
}

static void close_tasks(void *state)
{
	const struct collection *collection = state;

	tasks_close(collection->tasks);
	free(collection->tasks);
}

static void check_tasks(void *state, const struct sample *sample, struct checks *checks)
{
	struct check *check = check_add(checks, "tasks", "tasks");
	struct thread_state own;
	struct span text;

	(void)state;
	if (sample->no_threads || sample->threads_hidden) {
		check_state(check, false,
			    "/proc shows only some tasks, because of hidepid or a PID namespace");
		check_remedy(check,
			     "Run schedtop with sudo. In a container, share the host's PIDs:",
			     "docker run --pid host ...");
	} else if (!kfile_read(&text, "/proc/self/schedstat") ||
		   !parse_task_schedstat(text, &own)) {
		check_state(check, false,
			    "threads have no schedstat file, so their waits are unknown");
		check_remedy(check, "Boot a kernel built with CONFIG_SCHED_INFO=y.", NULL);
	} else {
		check_state(check, true, "every thread's run time and wait");
	}
}

const struct collector tasks_collector = {
	.open = open_tasks,
	.scan = scan_tasks,
	.close = close_tasks,
	.check = check_tasks,
};
