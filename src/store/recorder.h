/* SPDX-License-Identifier: MIT */
/* Writes a recording: a header and then a sample to a line, each in one write as it is taken. */
#ifndef SCHEDTOP_STORE_RECORDER_H
#define SCHEDTOP_STORE_RECORDER_H

#include "base/buffer.h"
#include "model/sample/sample.h"
#include "store/codec/header_codec.h"
#include "store/output.h"

struct recorder {
	struct destination to;
	int fd;
	struct header header; /* has no topology until the first sample */
	struct buffer line;
};

int recorder_open(struct recorder *recorder, const struct destination *to,
		  const struct machine *machine, struct error *error);
/* Gives what output_write() does. */
int recorder_add(struct recorder *recorder, const struct sample *sample, struct error *error);
/* A file system may hold back an error until now. */
int recorder_close(struct recorder *recorder, struct error *error);

#endif
