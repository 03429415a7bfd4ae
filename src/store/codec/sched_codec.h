/* SPDX-License-Identifier: MIT */
/* A sample's scheduler settings, interrupt counts and sched_ext scheduler. */
#ifndef SCHEDTOP_STORE_CODEC_SCHED_CODEC_H
#define SCHEDTOP_STORE_CODEC_SCHED_CODEC_H

#include "model/sample/sched.h"
#include "store/codec/codec.h"

/* @object is the sample's. */
void sched_encode(json_t *object, const struct sched_sample *sched);
void sched_decode(struct decoder *decoder, const json_t *object, struct sched_sample *sched);

#endif
