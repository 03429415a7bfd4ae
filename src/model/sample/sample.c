// SPDX-License-Identifier: MIT
#include "model/sample/sample.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "model/sample/command_sample.h"
#include "model/sample/compare_sample.h"

struct sample *sample_new(struct topology *topology)
{
	struct sample *sample = xcalloc(1, sizeof(*sample));

	sample->topology = topology ? topology_hold(topology) : topology_new();
	return sample_hold(sample);
}

struct sample *sample_derive(struct sample *base)
{
	struct sample *sample = xmemdup(base, 1, sizeof(*base));

	sample->references = 1;
	sample->base = sample_hold(base);
	sample->threads = NULL;
	sample->cgroups = NULL;
	sample->nr_threads = sample->nr_cgroups = 0;
	sample->sched.autogroups = NULL;
	sample->sched.budgets = NULL;
	sample->sched.nr_autogroups = sample->sched.nr_budgets = 0;
	sample->latency = NULL;
	sample->held = (struct intern_set){ 0 };
	return sample;
}

struct sample *sample_hold(struct sample *sample)
{
	sample->references++;
	return sample;
}

/* What a derived sample shares with its base. */
static void free_shared_parts(struct sample *sample)
{
	for (size_t i = 0; i < sample->nr_cpus; i++)
		free(sample->cpus[i].domains);
	sched_sample_free(&sample->sched);
	topology_release(sample->topology);
	free(sample->cpus);
	free(sample->compare);
	free(sample->command);
}

static void free_summed(struct summed *summed)
{
	if (!summed)
		return;
	task_table_free(&summed->sums);
	free(summed->cpus);
	free(summed);
}

void sample_release(struct sample *sample)
{
	while (sample && !--sample->references) {
		struct sample *base = sample->base;

		if (base) {
			free(sample->sched.autogroups);
			free(sample->sched.budgets);
		} else {
			free_shared_parts(sample);
		}
		latency_log_free(sample->latency);
		free(sample->threads);
		free(sample->cgroups);
		free_summed(sample->summed);
		intern_set_free(&sample->held);
		free(sample);
		sample = base;
	}
}

static int cpu_by_id(const void *id, const void *cpu)
{
	return ORDER(*(const int *)id, ((const struct cpu_sample *)cpu)->id);
}

struct cpu_sample *sample_cpu(const struct sample *sample, int id)
{
	return ARRAY_FIND(&id, sample->cpus, sample->nr_cpus, cpu_by_id);
}

struct cpu_sample *sample_add_cpu(struct sample *sample, int id)
{
	struct cpu_sample *cpu = sample_cpu(sample, id);

	if (cpu)
		return cpu;
	for (cpu = ARRAY_APPEND(sample->cpus, sample->nr_cpus);
	     cpu > sample->cpus && cpu[-1].id > id; cpu--)
		cpu[0] = cpu[-1];
	*cpu = (struct cpu_sample){ .id = id };
	for (int event = 0; event < NR_CPU_EVENTS; event++)
		cpu->events[event].why = REASON_NOT_RECORDED;
	return cpu;
}

double sample_clock_step_s(const struct sample *from, const struct sample *to)
{
	const double step_s = (seconds(to->realtime_ns) - seconds(from->realtime_ns)) -
			      (seconds(to->monotonic_ns) - seconds(from->monotonic_ns));

	/* NTP slews both clocks alike, so a second is more than they could drift apart. */
	return from->realtime_ns && to->realtime_ns && fabs(step_s) >= 1 ? step_s : 0;
}

bool sample_scans_slow(const struct sample *from, const struct sample *to, uint64_t elapsed_ns)
{
	return MAX(from->scan_ns.value, to->scan_ns.value) > elapsed_ns / 10;
}

struct cpumask sample_online(const struct sample *sample)
{
	struct cpumask online = { 0 };

	for (size_t i = 0; i < sample->nr_cpus; i++)
		cpumask_add(&online, sample->cpus[i].id);
	return online;
}

static int thread_by_tid(const void *a, const void *b)
{
	return ORDER(((const struct thread *)a)->tid, ((const struct thread *)b)->tid);
}

void sample_sort_threads(struct sample *sample)
{
	ARRAY_SORT(sample->threads, sample->nr_threads, thread_by_tid);
}

const struct thread *sample_thread(const struct sample *sample, int tid)
{
	const struct thread key = { .tid = tid };

	return ARRAY_FIND(&key, sample->threads, sample->nr_threads, thread_by_tid);
}

/* Arrays grow by doubling, so each is counted at the most that it could have taken. */
static size_t array_bytes(size_t count, size_t size)
{
	size_t capacity = count ? 4 : 0;

	while (capacity < count)
		capacity *= 2;
	return capacity * size;
}

size_t sample_bytes(const struct sample *sample)
{
	size_t bytes = sizeof(*sample) + sched_sample_bytes(&sample->sched) +
		       array_bytes(sample->nr_cpus, sizeof(*sample->cpus)) +
		       array_bytes(sample->nr_threads, sizeof(*sample->threads)) +
		       array_bytes(sample->nr_cgroups, sizeof(*sample->cgroups)) +
		       intern_set_bytes(&sample->held);

	for (size_t i = 0; i < sample->nr_cpus; i++)
		bytes += array_bytes(sample->cpus[i].nr_domains, sizeof(struct domain_sample));
	if (sample->summed)
		bytes += task_table_bytes(&sample->summed->sums);
	if (sample->command)
		bytes += command_sample_size(sample->command->nr_programs);
	return bytes + latency_log_bytes(sample->latency) + compare_sample_bytes(sample->compare);
}
