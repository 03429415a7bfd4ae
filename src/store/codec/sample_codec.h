/* SPDX-License-Identifier: MIT */
/*
 * The header and the samples of a snapshot or recording as JSON objects, as schedtop-recording(5)
 * and the schema describe them. Tasks, cgroups, waits and comparisons have codecs of their own.
 */
#ifndef SCHEDTOP_STORE_CODEC_SAMPLE_CODEC_H
#define SCHEDTOP_STORE_CODEC_SAMPLE_CODEC_H

#include "model/sample/sample.h"
#include "store/codec/codec.h"

/* A new member needs no new version, since readers skip members that they do not know. */
enum {
	FORMAT_VERSION = 2
};

struct header {
	struct machine machine;
	struct topology *topology;  /* of every sample that does not bring its own */
	struct optional nr_samples; /* in a recording; 0 until it is finished */
	int version; /* of a file that is being read; files are always written in FORMAT_VERSION */
};

json_t *header_encode(const struct header *header);
/* On success the caller holds the topology. */
int header_decode(const json_t *object, struct header *header, struct error *error);

json_t *sample_encode(const struct sample *sample, const struct header *header);
struct sample *sample_decode(const json_t *object, const struct header *header,
			     struct error *error);

#endif
