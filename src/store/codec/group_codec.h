/* SPDX-License-Identifier: MIT */
/* The members of a sample that say which groups its threads are in: cgroups and process_infos. */
#ifndef SCHEDTOP_STORE_CODEC_GROUP_CODEC_H
#define SCHEDTOP_STORE_CODEC_GROUP_CODEC_H

#include "model/sample/sample.h"
#include "store/codec/codec.h"

void groups_encode(json_t *object, const struct sample *sample);
/* The sample's threads must have been decoded already. */
void groups_decode(struct decoder *decoder, const json_t *object, struct sample *sample);
/* The member "cgroup" of @object, interned in the sample. */
const char *decode_cgroup(struct decoder *decoder, const json_t *object, struct sample *sample);

/* Reads the member "quotas" of format 1 into the sample's cgroups. */
void format1_decode_quotas(struct decoder *decoder, const json_t *object, struct sample *sample);

#endif
