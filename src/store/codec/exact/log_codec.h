/* SPDX-License-Identifier: MIT */
/* The member "exact" of a sample: its switch log. */
#ifndef SCHEDTOP_STORE_CODEC_EXACT_LOG_CODEC_H
#define SCHEDTOP_STORE_CODEC_EXACT_LOG_CODEC_H

#include "model/sample/sample.h"
#include "store/codec/codec.h"

json_t *switch_log_encode(const struct switch_log *log);
/* The log's cgroup paths are interned in @sample. */
struct switch_log *switch_log_decode(struct decoder *decoder, const json_t *object,
				     struct sample *sample);

#endif
