/* SPDX-License-Identifier: MIT */
/* The first object of a snapshot or recording: the format's version, and the machine. */
#ifndef SCHEDTOP_STORE_CODEC_HEADER_CODEC_H
#define SCHEDTOP_STORE_CODEC_HEADER_CODEC_H

#include "model/sample/machine.h"
#include "model/sample/topology.h"
#include "store/codec/codec.h"

/* Adding a member is no new version, since readers pass over those that they do not know. */
enum {
	FORMAT_VERSION = 2
};

struct header {
	struct machine machine;
	struct topology *topology;  /* of every sample that does not bring its own */
	struct optional nr_samples; /* that a plain file had when it was finished; 0 until then */
	int version; /* of a file that is being read; files are always written in FORMAT_VERSION */
};

json_t *header_encode(const struct header *header);
bool header_is(const json_t *object);
/* On success the caller holds the topology. */
int header_decode(const json_t *object, struct header *header, struct error *error);

json_t *topology_encode(const struct topology *topology);
struct topology *topology_decode(struct decoder *decoder, const json_t *object);

#endif
