/* SPDX-License-Identifier: MIT */
/* One sample as a JSON object, as schedtop-recording(5) and the schema describe it. */
#ifndef SCHEDTOP_STORE_CODEC_SAMPLE_CODEC_H
#define SCHEDTOP_STORE_CODEC_SAMPLE_CODEC_H

#include "model/sample/sample.h"
#include "store/codec/header_codec.h"

json_t *sample_encode(const struct sample *sample, const struct header *header);
struct sample *sample_decode(const json_t *object, const struct header *header,
			     struct error *error);

#endif
