/* SPDX-License-Identifier: MIT */
/*
 * Writes recordings and snapshots.
 *
 * A recording is a header and then a sample to a line, each in one write as it is taken. A name
 * that ends in .zst gets the same lines in zstd frames, with the notes of indexed_file.h.
 *
 * A reader must be able to tell a whole file from one that was cut short. So the header gives
 * the number of samples as 0 at first, and is written again on closing: in place in a plain file,
 * and otherwise as the last line. A compressed file also gets a note that is marked as the last.
 */
#ifndef SCHEDTOP_STORE_RECORDER_H
#define SCHEDTOP_STORE_RECORDER_H

#include "model/sample/sample.h"
#include "store/codec/sample_codec.h"
#include "store/indexed_file.h"
#include "store/output.h"

struct recorder {
	struct output output;
	struct header header; /* has no topology until the first sample */
	size_t nr_samples;    /* that were written whole */
	bool failed; /* the file will not be marked as finished, nor replace an older one */
	struct buffer line, bytes;

	struct compressor *compressor; /* NULL if the file is plain */
	struct note note;	       /* of the zstd frame that is open */
	size_t text_size;	       /* of that frame */
};

/* A file that this one replaces stays until output_publish() or recorder_close(). */
int recorder_open(struct recorder *recorder, const struct destination *to,
		  const struct machine *machine, struct error *error);
/* @preview is of the interval that the sample ends. Returns 0, -1 or OUTPUT_CLOSED. */
int recorder_add(struct recorder *recorder, const struct sample *sample,
		 const struct preview *preview, struct error *error);
int recorder_close(struct recorder *recorder, struct error *error);

#define SNAPSHOT_LIMIT (64 * MIB)

/* A snapshot is the header with the samples inside it. It is built in memory, and written whole. */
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
