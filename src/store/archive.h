/* SPDX-License-Identifier: MIT */
/* Whatever --replay and --diff are given, told apart by what is in it and never by its name. */
#ifndef SCHEDTOP_STORE_ARCHIVE_H
#define SCHEDTOP_STORE_ARCHIVE_H

#include "store/import/dumps.h"
#include "store/recording.h"

/* One or the other. */
struct archive {
	struct recording *recording;
	struct dumps dumps;

	/* If it is one folder of --record-dir. */
	char *folder;
	uint64_t last_serial;
	size_t nr_deleted; /* of its first files, since it was opened */
};

/* @hz is for raw dumps, and may be 0. A failure leaves nothing to close. */
int archive_open(struct archive *archive, const char *const *paths, size_t nr_paths, int hz,
		 struct error *error);
void archive_close(struct archive *archive);

/* Takes in what a recorder has added to the folder. Gives the first position not yet deleted. */
size_t archive_refresh(struct archive *archive);

#endif
