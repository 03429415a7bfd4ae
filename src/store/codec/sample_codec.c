// SPDX-License-Identifier: MIT
#include "store/codec/sample_codec.h"

#include "base/memory.h"
#include "base/text.h"
#include "store/codec/command_codec.h"
#include "store/codec/compare_codec.h"
#include "store/codec/cpu_codec.h"
#include "store/codec/sched_codec.h"
#include "store/codec/task_codec.h"

static void encode_system(json_t *object, const struct sample *sample)
{
	encode_reason_if_any(object, "gap_before", sample->gap_before);
	encode_reason_if_any(object, "no_schedstat", sample->no_schedstat);
	if (sample->schedstats != SCHEDSTATS_UNKNOWN)
		json_object_set_new(object, "schedstats",
				    json_boolean(sample->schedstats == SCHEDSTATS_ON));
	encode_flag(object, "split_imbalance", sample->split_imbalance);
	json_object_set_new(object, "jiffies", encode_counter(sample->jiffies));
	encode_optional(object, "switches", sample->switches);
	encode_optional(object, "forks", sample->forks);
	encode_optional(object, "runnable", sample->runnable);
	encode_optional(object, "pressure_us", sample->pressure_us);
	if (sample->clock_steps)
		json_object_set_new(object, "clock_steps", encode_counter(sample->clock_steps));
	encode_optional(object, "late_ns", sample->late_ns);
	encode_optional(object, "scan_ns", sample->scan_ns);
}

json_t *sample_encode(const struct sample *sample, const struct header *header)
{
	json_t *object = json_pack("{so so so so}", "sequence", encode_counter(sample->sequence),
				   "monotonic_ns", encode_counter(sample->monotonic_ns),
				   "realtime_ns", encode_counter(sample->realtime_ns), "boot_id",
				   encode_text(sample->boot_id));

	encode_system(object, sample);
	if (sample->topology != header->topology)
		json_object_set_new(object, "topology", topology_encode(sample->topology));
	cpus_encode(object, sample);
	sched_encode(object, &sample->sched);
	tasks_encode(object, sample);
	command_encode(object, sample);
	if (sample->compare)
		json_object_set_new(object, "compare", compare_encode(sample->compare));
	return object;
}

static void decode_system(struct decoder *decoder, const json_t *object, struct sample *sample)
{
	sample->gap_before = decode_reason(decoder, object, "gap_before");
	sample->no_schedstat = decode_reason(decoder, object, "no_schedstat");
	if (decode_has(object, "schedstats"))
		sample->schedstats =
			decode_flag(decoder, object, "schedstats") ? SCHEDSTATS_ON : SCHEDSTATS_OFF;
	sample->split_imbalance = decode_flag(decoder, object, "split_imbalance");
	sample->jiffies = decode_counter(decoder, object, "jiffies");
	sample->switches = decode_optional(decoder, object, "switches");
	sample->forks = decode_optional(decoder, object, "forks");
	sample->runnable = decode_optional(decoder, object, "runnable");
	sample->pressure_us = decode_optional(decoder, object, "pressure_us");
	sample->clock_steps = decode_optional(decoder, object, "clock_steps").value;
	sample->late_ns = decode_optional(decoder, object, "late_ns");
	sample->scan_ns = decode_optional(decoder, object, "scan_ns");
}

struct sample *sample_decode(const json_t *object, const struct header *header, struct error *error)
{
	struct decoder decoder = { .error = error, .version = header->version };
	struct sample *sample = sample_new(header->topology);

	sample->sequence = decode_counter(&decoder, object, "sequence");
	sample->monotonic_ns = decode_counter(&decoder, object, "monotonic_ns");
	sample->realtime_ns = decode_counter(&decoder, object, "realtime_ns");
	TEXT_COPY(sample->boot_id, decode_text(&decoder, object, "boot_id"));
	decode_system(&decoder, object, sample);
	if (decode_has(object, "topology")) {
		topology_release(sample->topology);
		sample->topology = topology_decode(&decoder, json_object_get(object, "topology"));
	}
	cpus_decode(&decoder, object, sample);
	sched_decode(&decoder, object, &sample->sched);
	tasks_decode(&decoder, object, sample);
	command_decode(&decoder, object, sample);
	if (decode_has(object, "compare"))
		sample->compare = compare_decode(&decoder, json_object_get(object, "compare"));
	if (!decoder.failed)
		return sample;
	sample_release(sample);
	return NULL;
}
