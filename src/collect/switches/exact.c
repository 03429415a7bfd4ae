// SPDX-License-Identifier: MIT
#include "collect/switches/exact.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/memory.h"
#include "collect/kfile.h"
#include "collect/perf/checks.h"
#include "collect/proc/tasks.h"
#include "collect/switches/log_builder.h"

struct exact {
	const struct switch_source *source;
	void *state;
	struct error no_bpf;
};

static void *open_source(const struct switch_source *source, const struct collection *collection,
			 const struct sample *latest, struct error *error)
{
	if (!kfile_is_foreign())
		return source->open(latest, (struct task_names){ tasks_name_of, collection->tasks },
				    error);
	error_set(error, "--exact needs this machine, not --sysroot");
	return NULL;
}

int exact_start(struct collection *collection, const struct sample *latest, struct error *error)
{
	struct exact exact = { .source = &bpf_source };

	exact.state = open_source(exact.source, collection, latest, &exact.no_bpf);
	if (!exact.state) {
		exact.source = &perf_source;
		exact.state = open_source(exact.source, collection, latest, error);
	}
	if (!exact.state)
		return -1;
	collection->exact = xmemdup(&exact, 1, sizeof(exact));
	return 0;
}

void exact_stop(struct collection *collection)
{
	if (collection->exact)
		collection->exact->source->close(collection->exact->state);
	free(collection->exact);
	collection->exact = NULL;
}

bool exact_uses_perf(const struct collection *collection)
{
	return collection->exact && collection->exact->source == &perf_source;
}

const char *exact_why_no_bpf(const struct collection *collection)
{
	return exact_uses_perf(collection) ? collection->exact->no_bpf.message : NULL;
}

/* Before the scan of threads, which forgets the names of those that have gone. */
static void exact_poll(void *state, struct sample *sample)
{
	const struct exact *exact = ((struct collection *)state)->exact;

	if (exact)
		exact->source->drain(exact->state, sample->monotonic_ns);
}

static void exact_scan(void *state, struct sample *sample)
{
	const struct collection *collection = state;

	if (!collection->exact)
		return;
	sample->switch_log = collection->exact->source->finish(collection->exact->state, sample);
	tasks_add_recorded(collection->tasks, sample);
	if (sample->switch_log && !sample->threads_unread)
		log_merge_exited_threads(sample->switch_log, sample);
}

static int exact_fd(const void *state)
{
	const struct exact *exact = ((const struct collection *)state)->exact;

	return exact ? exact->source->fd(exact->state) : -1;
}

static void exact_drain(void *state)
{
	const struct exact *exact = ((struct collection *)state)->exact;

	exact->source->drain(exact->state, monotonic_ns());
}

static void exact_close(void *collection)
{
	exact_stop(collection);
}

static bool can_open(const struct switch_source *source, const struct collection *collection,
		     const struct sample *sample, struct error *refusal)
{
	void *state = open_source(source, collection, sample, refusal);

	if (state)
		source->close(state);
	return state;
}

static void exact_check(void *collection, const struct sample *sample, struct checks *checks)
{
	struct check *check = check_add(checks, "exact", "--exact");
	struct error no_bpf, no_perf;
	const bool has_bpf = can_open(&bpf_source, collection, sample, &no_bpf);

	if (has_bpf) {
		check_state(check, true, "BPF follows every context switch");
	} else if (can_open(&perf_source, collection, sample, &no_perf)) {
		check_state(check, true, "context-switch records can be read");
	} else if (!perf_check_cpus_refused(sample, check)) {
		check_state(check, false, "perf's rings cannot be mapped");
		check_remedy(check, "Allow more locked memory:",
			     "sudo sysctl kernel.perf_event_mlock_kb=2048");
	}
	check = check_add(checks, "latency", "--latency");
	if (has_bpf)
		check_state(check, true, "BPF times every wait, and finds who ran meanwhile");
	else
		check_state(check, false, "no p99 or max, and \"delayed by\" is estimated: %s",
			    no_bpf.message);
}

const struct collector exact_collector = {
	.poll = exact_poll,
	.scan = exact_scan,
	.fd = exact_fd,
	.drain = exact_drain,
	.close = exact_close,
	.check = exact_check,
};
