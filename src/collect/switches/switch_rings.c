// SPDX-License-Identifier: MIT
/* The source of --exact where BPF does not load: perf's switch records, a ring for each CPU. */
#include <stdlib.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "collect/namespaces.h"
#include "collect/switches/switch_ring.h"

enum {
	MOST_CPUS_WITH_LARGE_RINGS = 16
};

struct switch_rings {
	int epoll;
	struct ring *rings;
	size_t nr_rings;
	bool large;
	int64_t clock_offset_ns;
	bool whole; /* the log in hand began at a poll, and no ring has come or gone since */
	struct switch_tracker tracker;
};

static int open_ring(struct switch_rings *rings, int cpu, struct error *error)
{
	struct ring ring;

	if (ring_open(&ring, cpu, rings->large, error))
		return -1;
	epoll_ctl(rings->epoll, EPOLL_CTL_ADD, ring.fd, &(struct epoll_event){ .events = EPOLLIN });
	*ARRAY_APPEND(rings->rings, rings->nr_rings) = ring;
	switch_tracker_watch(&rings->tracker, cpu, monotonic_ns());
	rings->whole = false;
	return 0;
}

static void close_ring(struct switch_rings *rings, struct ring *ring)
{
	switch_tracker_unwatch(&rings->tracker, ring->cpu);
	ring_close(ring);
	*ring = rings->rings[--rings->nr_rings];
	rings->whole = false;
}

static void close_all_rings(struct switch_rings *rings)
{
	while (rings->nr_rings)
		close_ring(rings, rings->rings);
}

static int open_missing_rings(struct switch_rings *rings, const struct sample *sample,
			      struct error *error)
{
	struct cpumask watched = { 0 };

	for (size_t i = 0; i < rings->nr_rings; i++)
		cpumask_add(&watched, rings->rings[i].cpu);
	for (size_t i = 0; i < sample->nr_cpus; i++)
		if (!cpumask_has(&watched, sample->cpus[i].id) &&
		    open_ring(rings, sample->cpus[i].id, error))
			return -1;
	return 0;
}

/* The rings share one allowance of locked memory, so a few large ones could leave none for the
 * rest. */
static int open_all_rings(struct switch_rings *rings, const struct sample *sample,
			  struct error *error)
{
	rings->large = sample->nr_cpus <= MOST_CPUS_WITH_LARGE_RINGS;
	if (rings->large && !open_missing_rings(rings, sample, error))
		return 0;
	close_all_rings(rings);
	rings->large = false;
	return open_missing_rings(rings, sample, error);
}

static void rings_close(void *state)
{
	struct switch_rings *rings = state;

	close_all_rings(rings);
	if (rings->epoll >= 0)
		close(rings->epoll);
	switch_tracker_free(&rings->tracker);
	free(rings->rings);
	free(rings);
}

static void *rings_open(const struct sample *latest, struct task_names names, struct error *error)
{
	struct switch_rings *rings = xcalloc(1, sizeof(*rings));

	rings->tracker = (struct switch_tracker){ .names = names };
	rings->epoll = epoll_create1(EPOLL_CLOEXEC);
	rings->clock_offset_ns = monotonic_offset_ns();
	if (!proc_has_our_pids())
		error_set(
			error,
			"perf's task IDs would not match /proc, which is of another PID namespace; mount this namespace's /proc");
	else if (rings->epoll < 0)
		error_errno(error, "cannot wait for perf's rings");
	else if (!open_all_rings(rings, latest, error))
		return rings;
	rings_close(rings);
	return NULL;
}

static int rings_fd(const void *state)
{
	return ((const struct switch_rings *)state)->epoll;
}

/* In a heap of rings, the one with the earliest record is on top. */
static void sift_down(struct ring **heap, size_t count, size_t at)
{
	for (size_t child; (child = 2 * at + 1) < count; at = child) {
		struct ring *parent = heap[at];

		child += child + 1 < count &&
			 heap[child + 1]->record.time_ns < heap[child]->record.time_ns;
		if (parent->record.time_ns <= heap[child]->record.time_ns)
			return;
		heap[at] = heap[child];
		heap[child] = parent;
	}
}

/* In order of time, so that a task is seen to leave one CPU before it reaches another. */
static void rings_drain(void *state, uint64_t until_ns)
{
	struct switch_rings *rings = state;
	struct ring **heap = xcalloc(rings->nr_rings, sizeof(struct ring *));
	size_t count = 0;

	until_ns -= (uint64_t)rings->clock_offset_ns;
	for (struct ring *ring = rings->rings; ring < ARRAY_END(rings->rings, rings->nr_rings);
	     ring++) {
		ring_begin(ring);
		if (ring_next(ring, until_ns))
			heap[count++] = ring;
	}
	for (size_t at = count / 2; at--;)
		sift_down(heap, count, at);
	while (count) {
		struct switch_record record = heap[0]->record;

		record.time_ns += (uint64_t)rings->clock_offset_ns;
		switch_tracker_feed(&rings->tracker, &record);
		if (!ring_next(heap[0], until_ns))
			heap[0] = heap[--count];
		sift_down(heap, count, 0);
	}
	free(heap);
}

static void close_dead_rings(struct switch_rings *rings, const struct sample *sample)
{
	for (size_t i = rings->nr_rings; i--;)
		if (!ring_is_alive(&rings->rings[i]) || !sample_cpu(sample, rings->rings[i].cpu))
			close_ring(rings, &rings->rings[i]);
}

/* A log that does not cover the whole interval on every CPU is dropped in favour of polling. */
static struct switch_log *rings_finish(void *state, struct sample *sample)
{
	struct switch_rings *rings = state;
	struct switch_log *log;
	struct error ignored;

	/* A ring that was full has had the room to say how much it lost. */
	rings_drain(rings, sample->monotonic_ns);
	close_dead_rings(rings, sample);
	log = switch_tracker_close_log(&rings->tracker, sample);
	if (!rings->whole || rings->nr_rings != sample->nr_cpus) {
		switch_log_free(log);
		log = NULL;
	}
	rings->whole = true;
	open_missing_rings(rings, sample, &ignored);
	return log;
}

const struct switch_source perf_source = { rings_open, rings_fd, rings_drain, rings_finish,
					   rings_close };
