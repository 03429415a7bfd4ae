// SPDX-License-Identifier: MIT
/*
 * Format 1 lists the cgroups that have a quota in "quotas". Where a sample also has "cgroups", that
 * list is a copy and is not read. The oldest files have only "quotas".
 */
#include "base/memory.h"
#include "store/codec/group_codec.h"

enum {
	MOST_QUOTAS = 1 << 14
};

void format1_decode_quotas(struct decoder *decoder, const json_t *object, struct sample *sample)
{
	static const int columns[] = { CGROUP_PERIODS, CGROUP_THROTTLED_PERIODS,
				       CGROUP_THROTTLED_NS };
	const json_t *quotas = decode_array(decoder, object, "quotas", MOST_QUOTAS);

	for (size_t i = 0; i < json_array_size(quotas) && !decoder->failed; i++) {
		const json_t *item = json_array_get(quotas, i);
		struct cgroup_sample *cgroup = ARRAY_APPEND(sample->cgroups, sample->nr_cgroups);
		uint64_t row[ARRAY_SIZE(columns)] = { 0 };

		cgroup->path = decode_cgroup(decoder, item, sample);
		cgroup->quota_only = true;
		cgroup->settings.quota_us = decode_counter(decoder, item, "quota_us");
		cgroup->settings.period_us = decode_counter(decoder, item, "period_us");
		decode_row(decoder, item, "counters", row, ARRAY_SIZE(row), ARRAY_SIZE(row));
		for (size_t k = 0; k < ARRAY_SIZE(row); k++)
			cgroup_count(&cgroup->now, columns[k], row[k]);
	}
}
