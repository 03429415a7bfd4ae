// SPDX-License-Identifier: MIT
#include "collect/proc/sweep.h"

enum {
	/* After a sweep, its excess is tolerated for one poll for every this many threads. */
	READS_PER_POLL = 100,
	LEAST_POLLS_BETWEEN = 4,
	/* For every this many threads, the excess must last one more poll to cause a sweep. */
	READS_PER_SUSPICIOUS_POLL = 2000
};
/* A real-time thread that sleeps more often than this is not holding its CPU. */
#define HOG_RUN_NS (20 * NS_PER_MS)

static bool is_realtime_hog(const struct thread *thread)
{
	const uint64_t *before = thread->before.counters, *now = thread->now.counters;

	return thread->now.state == 'R' && policy_is_realtime(thread->policy) &&
	       clamped_delta(before[THREAD_RUN_NS], now[THREAD_RUN_NS]) / HOG_RUN_NS >
		       clamped_delta(before[THREAD_VOLUNTARY], now[THREAD_VOLUNTARY]);
}

static bool has_realtime_hog(const struct sample *sample)
{
	for (size_t i = 0; i < sample->nr_threads; i++)
		if (is_realtime_hog(&sample->threads[i]))
			return true;
	return false;
}

static bool some_cpu_never_idled(const struct sample *from, const struct sample *to)
{
	for (const struct cpu_sample *now = to->cpus; now < ARRAY_END(to->cpus, to->nr_cpus);
	     now++) {
		const struct cpu_sample *before = sample_cpu(from, now->id);

		if (before && before->ticks[TICKS_IDLE] == now->ticks[TICKS_IDLE] &&
		    before->ticks[TICKS_IOWAIT] == now->ticks[TICKS_IOWAIT])
			return true;
	}
	return false;
}

/*
 * Runnable tasks must go unfound for several polls in which a CPU never idled, unless a
 * real-time task holds a CPU, which makes starvation likely at once.
 */
bool sweep_is_due(struct sweep_policy *policy, const struct sweep_evidence *evidence)
{
	const bool hog = has_realtime_hog(evidence->sample);

	if (!policy->polls_of_tolerance || !--policy->polls_of_tolerance ||
	    (hog && !has_realtime_hog(evidence->previous)))
		policy->tolerated_unfound = 0;
	if (evidence->unfound <= policy->tolerated_unfound) {
		policy->suspicious_polls = 0;
		return false;
	}
	if (!some_cpu_never_idled(evidence->previous, evidence->sample))
		policy->suspicious_polls = 0;
	return hog || policy->suspicious_polls++ > evidence->nr_threads / READS_PER_SUSPICIOUS_POLL;
}

/*
 * The same excess of runnable tasks causes no other sweep for a while. But a real-time hog may
 * starve more tasks at any time, so beside one, only the excess that the sweep left is tolerated.
 */
void sweep_note_result(struct sweep_policy *policy, const struct sweep_evidence *evidence,
		       uint64_t still_unfound)
{
	*policy = (struct sweep_policy){
		.tolerated_unfound =
			has_realtime_hog(evidence->sample) ? still_unfound : evidence->unfound,
		.polls_of_tolerance =
			MAX(evidence->nr_threads / READS_PER_POLL, LEAST_POLLS_BETWEEN),
	};
}
