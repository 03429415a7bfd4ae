/* SPDX-License-Identifier: MIT */
/*
 * Reads snapshots and recordings. Several files make one recording, whose samples are numbered
 * through from the first file to the last. A sample is decoded only when it is asked for.
 */
#ifndef SCHEDTOP_STORE_RECORDING_H
#define SCHEDTOP_STORE_RECORDING_H

#include "model/sample/sample.h"
#include "store/codec/header_codec.h"
#include "store/read/indexed_file.h"
#include "store/read/text_file.h"

struct recording_file {
	/* One or the other. */
	struct text_file *text;
	struct indexed_file *indexed;

	const struct header *header; /* NULL until it is needed, or if it is damaged */
	bool damaged;
	uint64_t start_ns; /* on the wall clock, for sorting */
	size_t position;   /* of the first sample that it adds */
	size_t repeats;	   /* 1 if its own first is the last of the file before, or else 0 */
};

/* Zero-initialise one, add its files, and then call recording_start(). It must not move. */
struct recording {
	struct recording_file *files;
	size_t nr_files;
	size_t nr_reached;	      /* files whose samples have been numbered, if only in part */
	size_t nr_samples;	      /* so far */
	bool complete;		      /* every sample has been found */
	struct known_header *headers; /* files whose headers have the same text share one */
	struct frame_cache cache;
	unsigned int nr_damaged;
};

/* Takes over whichever of the two is not NULL. */
void recording_add_file(struct recording *recording, struct text_file *text,
			struct indexed_file *indexed);
/* With @by_time, it first sorts the files. It fails unless one has a header that can be read. */
int recording_start(struct recording *recording, bool by_time, struct error *error);
void recording_free(struct recording *recording);

/* Finds more samples. It waits if recording_waits_on() gives a pipe. */
int recording_scan(struct recording *recording, struct error *error);
/* The file that is being scanned, if it is one that must be read from its start. */
struct text_file *recording_scanned_text(const struct recording *recording);
/* The descriptor that more must come from, or -1 if it is at hand. */
int recording_waits_on(const struct recording *recording);
/* Frees the memory and the room in $TMPDIR of samples that will not be asked for again. */
int recording_forget_before(struct recording *recording, size_t position, struct error *error);

/* That of the first file, from @position on, that has a sound one. NULL if none has. */
const struct header *recording_header(struct recording *recording, size_t position,
				      struct error *error);
struct recording_file *recording_file_at(const struct recording *recording, size_t position);
const char *recording_file_name(const struct recording_file *file);
/* NULL, with a warning, if that one is damaged. Otherwise its file has a header from then on. */
struct sample *recording_sample(struct recording *recording, size_t position);

/* NULL if the file holds none, or recording_load_previews() has not come to it. */
const struct preview *recording_preview(const struct recording *recording, size_t position);
/* Loads those of one more file that has samples from @begin up to @end, if there is one. */
bool recording_load_previews(struct recording *recording, size_t begin, size_t end);

#endif
