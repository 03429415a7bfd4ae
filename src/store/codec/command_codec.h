/* SPDX-License-Identifier: MIT */
/* The "command" member of a sample. */
#ifndef SCHEDTOP_STORE_CODEC_COMMAND_CODEC_H
#define SCHEDTOP_STORE_CODEC_COMMAND_CODEC_H

#include "model/sample/sample.h"
#include "store/codec/codec.h"

/* Both take the sample's object, and do nothing if there is no command. */
void command_encode(json_t *object, const struct sample *sample);
void command_decode(struct decoder *decoder, const json_t *object, struct sample *sample);

#endif
