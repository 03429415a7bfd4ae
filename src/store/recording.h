/* SPDX-License-Identifier: MIT */
/* Reads a snapshot or a recording. A sample is decoded only when it is asked for. */
#ifndef SCHEDTOP_STORE_RECORDING_H
#define SCHEDTOP_STORE_RECORDING_H

#include "model/sample/sample.h"
#include "parse/record_index.h"
#include "store/codec/header_codec.h"
#include "store/input.h"

struct recording {
	struct input input;
	struct header header;
	struct record_index index;
	struct buffer text;
	bool complete; /* every sample has been found */
	unsigned int nr_damaged;
};

/* Takes over @input, whose first "{" is at @start, and reads as far as the end of the header. */
struct recording *recording_open(struct input *input, struct record start, struct error *error);
void recording_close(struct recording *recording);

/* Looks through one more piece of the file. It waits if recording_waits_on() gives a pipe. */
int recording_scan(struct recording *recording, struct error *error);
/* The descriptor that the next piece must come from, or -1 if it is at hand. */
int recording_waits_on(const struct recording *recording);

/* Frees the memory and the room in $TMPDIR of samples that will not be asked for again. */
int recording_forget_before(struct recording *recording, size_t position, struct error *error);

/* NULL, with a warning, if that one is damaged. */
struct sample *recording_sample(struct recording *recording, size_t position);

#endif
