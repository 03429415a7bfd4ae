/* SPDX-License-Identifier: MIT */
/* The two compared processes in a recording, as data/schedtop.schema.json describes them. */
#ifndef SCHEDTOP_STORE_CODEC_COMPARE_CODEC_H
#define SCHEDTOP_STORE_CODEC_COMPARE_CODEC_H

#include "model/sample/compare_sample.h"
#include "store/codec/codec.h"

json_t *compare_encode(const struct compare_sample *sample);
/* @object is what compare_encode() gave. */
void compare_decode(struct decoder *decoder, const json_t *object, struct compare_sample *sample);

#endif
