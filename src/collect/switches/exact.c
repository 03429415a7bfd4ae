// SPDX-License-Identifier: MIT
/* The collector behind --exact. It does nothing until the collection has rings. */
#include "base/clock.h"
#include "collect/collector.h"
#include "collect/kfile.h"
#include "collect/perf/checks.h"
#include "collect/proc/tasks.h"
#include "collect/switches/switch_rings.h"

/* Before the scan of threads, which forgets the names of those that have gone. */
static void exact_poll(void *state, struct sample *sample)
{
	const struct collection *collection = state;

	if (collection->rings)
		switch_rings_drain(collection->rings, sample->monotonic_ns);
}

static void exact_scan(void *state, struct sample *sample)
{
	const struct collection *collection = state;

	if (!collection->rings)
		return;
	switch_rings_read(collection->rings, sample);
	tasks_add_recorded(collection->tasks, sample);
}

static int exact_fd(const void *state)
{
	const struct collection *collection = state;

	return collection->rings ? switch_rings_fd(collection->rings) : -1;
}

static void exact_drain(void *state)
{
	switch_rings_drain(((struct collection *)state)->rings, monotonic_ns());
}

static void exact_close(void *state)
{
	switch_rings_close(((struct collection *)state)->rings);
}

static void exact_check(void *state, const struct sample *sample, struct checks *checks)
{
	const struct collection *collection = state;
	struct check *check = check_add(checks, "exact", "--exact");
	struct switch_rings *rings = NULL;
	struct error refusal;

	if (!kfile_is_foreign())
		rings = switch_rings_open(sample, tasks_name_of, collection->tasks, &refusal);
	if (rings) {
		check_state(check, true, "context-switch records can be read");
	} else if (!perf_check_cpus_refused(sample, check)) {
		check_state(check, false, "perf's rings cannot be mapped");
		check_remedy(check, "Allow more locked memory:",
			     "sudo sysctl kernel.perf_event_mlock_kb=2048");
	}
	switch_rings_close(rings);
}

const struct collector exact_collector = {
	.poll = exact_poll,
	.scan = exact_scan,
	.fd = exact_fd,
	.drain = exact_drain,
	.close = exact_close,
	.check = exact_check,
};
