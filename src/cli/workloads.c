// SPDX-License-Identifier: MIT
#include "cli/workloads.h"

#include <stdlib.h>

#include "base/memory.h"
#include "collect/control/privilege.h"
#include "collect/workload/members.h"
#include "engine/loop.h"

enum {
	/* A file is searched this far in any case, for a second cgroup of the same short name. */
	LEAST_SAMPLES = 64,
	/* The first sample has only the threads that were running. */
	SAMPLES_OF_A_PIPE = 2
};

int workloads_find_live(const struct selection *selection, struct error *error)
{
	int result = 0;

	privilege_raise(PRIVILEGE_SEE_TASKS);
	for (size_t i = 0; i < selection->nr_workloads && !result; i++)
		result = workload_find_live(&selection->workloads[i], error);
	privilege_lower();
	return result;
}

/* Hands the search each cgroup and thread of the sample as a candidate. */
static void offer_sample(struct workload_search *search, const struct sample *sample)
{
	const bool wants_cgroup = search->workload->kind == WORKLOAD_CGROUP;

	for (size_t i = 0; wants_cgroup && i < sample->nr_cgroups; i++)
		workload_search_offer(
			search, &(struct workload_candidate){ .cgroup = sample->cgroups[i].path });
	/* A sample's list of cgroups, if it has one, has those of all its threads. */
	for (size_t i = 0; !(wants_cgroup && sample->nr_cgroups) && i < sample->nr_threads; i++) {
		const struct thread *thread = &sample->threads[i];

		workload_search_offer(
			search, &(struct workload_candidate){ thread->pid, thread->comm,
							      thread->process, thread->cgroup });
	}
	for (size_t i = 0; sample->summed && i < sample->summed->sums.nr_tasks; i++) {
		const struct workload_candidate sum = candidate_of(&sample->summed->sums.tasks[i]);

		workload_search_offer(search, &sum);
	}
}

static bool has_searched_enough(const struct workload_search *search, const struct source *source,
				size_t nr_samples)
{
	if (source_is_streaming(source) && nr_samples >= SAMPLES_OF_A_PIPE)
		return true;
	return search->found &&
	       (nr_samples >= LEAST_SAMPLES || search->workload->kind != WORKLOAD_CGROUP);
}

static int find_in_replay(struct workload_search *search, struct source *source,
			  struct error *error)
{
	struct timeline *timeline = &source->timeline;
	size_t position = timeline->begin, nr_samples = 0;

	while (!has_searched_enough(search, source, nr_samples) && !loop_stopping() &&
	       (position < timeline->end || !source->ended)) {
		const struct sample *sample;

		if (position == timeline->end) {
			if (source_wait(source, NULL, NEVER, error))
				return -1;
			continue;
		}
		sample = timeline_sample(timeline, position++);
		if (sample)
			offer_sample(search, sample);
		nr_samples += sample != NULL;
	}
	if (search->found || source->ended)
		return workload_search_end(search, error);
	warning("nothing matches '%s' so far%s", search->workload->spelling,
		near_matches_hint(&search->near));
	return 0;
}

int workloads_find_in_replay(const struct selection *selection, struct source *source,
			     struct error *error)
{
	struct workload_search *search = xcalloc(1, sizeof(*search));
	int result = 0;

	for (size_t i = 0; i < selection->nr_workloads && !result; i++) {
		workload_search_begin(search, &selection->workloads[i]);
		result = find_in_replay(search, source, error);
	}
	free(search);
	return result;
}

int workloads_find_in_window(const struct selection *selection, const struct interval *window,
			     struct error *error)
{
	struct workload_search *search = xcalloc(1, sizeof(*search));
	int result = 0;

	for (size_t i = 0; i < selection->nr_workloads && !result; i++) {
		struct workload workload = selection->workloads[i];

		workload_search_begin(search, &workload);
		for (size_t k = 0; k < window->tasks.nr_tasks; k++) {
			const struct workload_candidate task =
				candidate_of(&window->tasks.tasks[k]);

			workload_search_offer(search, &task);
		}
		for (size_t k = 0; k < window->cgroups.count; k++)
			workload_search_offer(search,
					      &(struct workload_candidate){
						      .cgroup = window->cgroups.cgroups[k].path });
		offer_sample(search, window->last);
		result = workload_search_end(search, error);
	}
	free(search);
	return result;
}
