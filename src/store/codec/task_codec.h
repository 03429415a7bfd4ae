/* SPDX-License-Identifier: MIT */
/* The members of a sample that hold its threads, their sums, their cgroups and their waits. */
#ifndef SCHEDTOP_STORE_CODEC_TASK_CODEC_H
#define SCHEDTOP_STORE_CODEC_TASK_CODEC_H

#include "model/sample/sample.h"
#include "store/codec/codec.h"

void tasks_encode(json_t *object, const struct sample *sample);
void tasks_decode(struct decoder *decoder, const json_t *object, struct sample *sample);

/* The member "summed" of a sample, and one item of its "sums" without placements or latency. */
void decode_summed(struct decoder *decoder, const json_t *object, struct sample *sample);
struct task decode_sum(struct decoder *decoder, const json_t *item, struct sample *sample);

/*
 * Reads the members "folded" and "thread_sums" of format 1. The sample's threads and latency log
 * must have been decoded already.
 */
void format1_decode_sums(struct decoder *decoder, const json_t *object, struct sample *sample);

#endif
