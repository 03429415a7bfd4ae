/* SPDX-License-Identifier: MIT */
/* The members of a sample that hold its CPUs and their domains. */
#ifndef SCHEDTOP_STORE_CODEC_CPU_CODEC_H
#define SCHEDTOP_STORE_CODEC_CPU_CODEC_H

#include "model/sample/sample.h"
#include "store/codec/codec.h"

void cpus_encode(json_t *object, const struct sample *sample);
/* sample->split_imbalance must be in, since it gives the length of a domain's row. */
void cpus_decode(struct decoder *decoder, const json_t *object, struct sample *sample);

#endif
