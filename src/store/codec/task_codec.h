/* SPDX-License-Identifier: MIT */
/* The members of a sample that hold its threads, their cgroups and the --exact totals. */
#ifndef SCHEDTOP_STORE_CODEC_TASK_CODEC_H
#define SCHEDTOP_STORE_CODEC_TASK_CODEC_H

#include "model/sample/sample.h"
#include "store/codec/codec.h"

void tasks_encode(json_t *object, const struct sample *sample);
void tasks_decode(struct decoder *decoder, const json_t *object, struct sample *sample);

#endif
