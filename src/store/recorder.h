/* SPDX-License-Identifier: MIT */
/*
 * Writes a recording: a header and then a sample to a line, each in one write as it is taken. A
 * name that ends in .zst gets the same lines, compressed.
 */
#ifndef SCHEDTOP_STORE_RECORDER_H
#define SCHEDTOP_STORE_RECORDER_H

#include "model/sample/sample.h"
#include "store/codec/header_codec.h"
#include "store/output.h"
#include "store/zstd/framer.h"

struct recorder {
	struct destination to;
	int fd;
	struct header header; /* has no topology until the first sample */
	struct framer framer; /* has no compressor if the file is plain */
	struct buffer line, bytes;
	size_t nr_samples; /* that were written whole */
	bool failed;
};

int recorder_open(struct recorder *recorder, const struct destination *to,
		  const struct machine *machine, struct error *error);
/* @preview is of the interval that the sample ends. Gives what output_write() does. */
int recorder_add(struct recorder *recorder, const struct sample *sample,
		 const struct preview *preview, struct error *error);
/* A file system may hold back an error until now. */
int recorder_close(struct recorder *recorder, struct error *error);

#endif
