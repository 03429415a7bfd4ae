/* SPDX-License-Identifier: MIT */
/* What only a folded sample has. */
#ifndef SCHEDTOP_STORE_CODEC_FOLD_FOLD_CODEC_H
#define SCHEDTOP_STORE_CODEC_FOLD_FOLD_CODEC_H

#include "model/sample/sample.h"
#include "store/codec/codec.h"

/* The members that make a thread's object a sum of threads. */
void sum_encode(json_t *item, const struct folded_threads *folded);
void sum_decode(struct decoder *decoder, const json_t *item, struct folded_threads *folded);

json_t *fold_totals_encode(const struct fold_totals *totals);
struct fold_totals *fold_totals_decode(struct decoder *decoder, const json_t *object);

#endif
