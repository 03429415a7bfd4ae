/* SPDX-License-Identifier: MIT */
/*
 * Records into one file of a folder after another. A file begins with the last sample of the one
 * before, so that each replays alone and no interval falls between two.
 */
#ifndef SCHEDTOP_STORE_FOLDER_ROTATION_H
#define SCHEDTOP_STORE_FOLDER_ROTATION_H

#include <sys/stat.h>

#include "store/folder/retention.h"
#include "store/recorder.h"

#define PRIVATE_FILE_MODE (S_IRUSR | S_IWUSR)

struct rotation_plan {
	const char *folder;
	struct retention keep;
	mode_t mode; /* of the files */
};

struct rotation {
	struct rotation_plan plan;
	const struct machine *machine;
	int lock;

	bool writing; /* the next three describe an open file */
	struct recorder recorder;
	struct folder_path path;
	uint64_t started_ns;

	struct sample *last; /* that was written, unless some have been lost since */
	enum reason lost;    /* why they were */
};

/* Makes the folder if there is none. A failure leaves nothing to close. */
int rotation_open(struct rotation *rotation, const struct rotation_plan *plan,
		  const struct machine *machine, struct error *error);
/* If the sample cannot be written, that is a warning, and the next is tried in a new file. */
void rotation_add(struct rotation *rotation, struct sample *sample, const struct preview *preview);
/* Fails if the last samples could not be written. */
int rotation_close(struct rotation *rotation, struct error *error);

#endif
