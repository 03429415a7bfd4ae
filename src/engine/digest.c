// SPDX-License-Identifier: MIT
#include "engine/digest.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "model/metrics/cpu_metrics.h"

enum {
	MOST_CPUS_WITH_HISTORY = 512
};

static float plain(struct value value)
{
	return (float)value_or(value, NAN);
}

static bool comparable(const struct sample *from, const struct sample *to)
{
	if (!from->compare || !to->compare || to->sequence <= from->sequence ||
	    from->compare->nr_sides != to->compare->nr_sides)
		return false;
	for (int side = 0; side < to->compare->nr_sides; side++)
		if (from->compare->sides[side].pid != to->compare->sides[side].pid ||
		    from->compare->sides[side].alive_ns > to->compare->sides[side].alive_ns)
			return false;
	return true;
}

struct comparison *comparison_extend(struct comparison *comparison, const struct sample *from,
				     const struct sample *to)
{
	if (!comparable(from, to) ||
	    (comparison && comparison->nr_sides != to->compare->nr_sides)) {
		free(comparison);
		return NULL;
	}
	if (!comparison)
		comparison = comparison_new(COMPARISON_LIVE, to->compare->nr_sides);
	comparison_add_interval(comparison, from->compare, to->compare,
				clamped_delta(from->monotonic_ns, to->monotonic_ns));
	return comparison;
}

static void digest_sides(struct digest *digest, const struct interval *interval)
{
	struct comparison *alone = comparison_extend(NULL, interval->first, interval->last);

	for (int side = 0; side < MAX_SIDES; side++) {
		digest->sides[side] = (struct side_digest){ NAN, NAN };
		if (alone && side < alone->nr_sides)
			digest->sides[side] = (struct side_digest){
				plain(metric_value(&compare_metrics[COMPARE_CPUS_UTILIZED],
						   &alone->sides[side])),
				plain(metric_value(&compare_metrics[COMPARE_IPC],
						   &alone->sides[side])),
			};
	}
	free(alone);
}

struct digest *digest_make(const struct interval *interval)
{
	const size_t nr_cpus = interval->nr_cpus > MOST_CPUS_WITH_HISTORY ? 0 : interval->nr_cpus;
	struct digest *digest = xcalloc(1, sizeof(*digest) + nr_cpus * sizeof(*digest->cpus));

	digest->elapsed_s = plain(interval_elapsed_s(interval));
	digest->nr_cpus = nr_cpus;
	for (size_t i = 0; i < nr_cpus; i++) {
		const struct cpu_interval *cpu = &interval->cpus[i];

		digest->cpus[i] = (struct cpu_digest){ cpu->id, plain(cpu_value(cpu, CPU_BUSY)),
						       plain(cpu_value(cpu, CPU_QUEUE)) };
	}
	digest_sides(digest, interval);
	digest->heat = heat_make(interval);
	return digest;
}

void digest_free(struct digest *digest)
{
	if (digest)
		free(digest->heat.columns);
	free(digest);
}

size_t digest_bytes(const struct digest *digest)
{
	return digest ? sizeof(*digest) + digest->nr_cpus * sizeof(*digest->cpus) +
				digest->heat.count * sizeof(*digest->heat.columns)
		      : 0;
}

static int by_id(const void *id, const void *cpu)
{
	return ORDER(*(const int *)id, ((const struct cpu_digest *)cpu)->id);
}

const struct cpu_digest *digest_cpu(const struct digest *digest, int id)
{
	return digest ? ARRAY_FIND(&id, digest->cpus, digest->nr_cpus, by_id) : NULL;
}
