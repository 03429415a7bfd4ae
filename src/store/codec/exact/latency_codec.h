/* SPDX-License-Identifier: MIT */
/* The member "latency" of a sample's "exact": the waits that BPF timed. */
#ifndef SCHEDTOP_STORE_CODEC_EXACT_LATENCY_CODEC_H
#define SCHEDTOP_STORE_CODEC_EXACT_LATENCY_CODEC_H

#include "model/sample/sample.h"
#include "store/codec/codec.h"

/* @exact is the object of the whole log. Without timed waits, these do nothing. */
void latency_encode(json_t *exact, const struct switch_log *log);
void latency_decode(struct decoder *decoder, const json_t *exact, struct switch_log *log,
		    struct sample *sample);

/* As the members "times" and "buckets" of @item. */
void encode_histogram(json_t *item, const struct histogram *histogram);
void decode_histogram(struct decoder *decoder, const json_t *item, struct histogram *histogram);

#endif
