/* SPDX-License-Identifier: MIT */
/* Builds a snapshot: a recording's header, with the samples inside it. */
#ifndef SCHEDTOP_STORE_SNAPSHOT_H
#define SCHEDTOP_STORE_SNAPSHOT_H

#include "model/sample/sample.h"
#include "store/codec/header_codec.h"
#include "store/output.h"

#define SNAPSHOT_LIMIT (64 * MIB)

struct snapshot {
	struct header header; /* has no topology until the first sample */
	struct entry *entries;
	size_t nr_samples;
	size_t bytes;
};

void snapshot_init(struct snapshot *snapshot, const struct machine *machine);
/* Samples are written in the order of @position, however they come. False if it is full. */
bool snapshot_add(struct snapshot *snapshot, const struct sample *sample, size_t position);
int snapshot_write(struct snapshot *snapshot, const struct destination *to, struct error *error);
void snapshot_free(struct snapshot *snapshot);

#endif
