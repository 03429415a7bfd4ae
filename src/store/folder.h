/* SPDX-License-Identifier: MIT */
/*
 * The recorder's side of --record-dir: it writes one file after another, and deletes the oldest.
 * archive.h has the reader's side.
 *
 * A file is named schedtop-00000042-20261224T031005Z.jsonl.zst. The serial number comes first, so
 * that files sort in the order of writing even if the clock was set back. Each begins with the last
 * sample of the one before, so that it replays alone and no interval falls between two files.
 *
 * Deleting never relies on the wall clock, which can be wrong. A file's age is the time that is
 * known to have passed since its last sample, by the readings of the monotonic clock in the indexes
 * of later files (see indexed_file.h).
 */
#ifndef SCHEDTOP_STORE_FOLDER_H
#define SCHEDTOP_STORE_FOLDER_H

#include "store/recorder.h"

/* What --keep says. 0 is no limit. */
struct retention {
	uint64_t age_ns;
	uint64_t size;
};

struct folder {
	const char *path;
	struct retention keep;
	const struct machine *machine;
	int lock; /* a descriptor of the folder, which keeps other recorders out; or -1 */

	bool writing; /* a file is open; if not, the next four describe the one that was */
	struct recorder recorder;
	char file_path[PATH_MAX];
	uint64_t serial;
	uint64_t started_ns;

	struct sample *last; /* the last sample written; NULL after a failed write */
	enum reason lost;    /* why writing fails; REASON_NONE while it works */
};

/* Adds a limit such as "7d", "2G" or "7d,2G". */
int retention_parse(struct retention *keep, const char *text, struct error *error);

/* Makes the folder if there is none. A failure leaves nothing to close. */
int folder_open(struct folder *folder, const char *path, struct retention keep,
		const struct machine *machine, struct error *error);
/* If the sample cannot be written, this warns, and tries a new file for the next sample. */
void folder_add(struct folder *folder, struct sample *sample, const struct preview *preview);
/* Fails if the last samples could not be written. */
int folder_close(struct folder *folder, struct error *error);

#endif
