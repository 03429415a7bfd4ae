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
};

/* @hz is for raw dumps, and may be 0. A failure leaves nothing to close. */
int archive_open(struct archive *archive, const char *const *paths, size_t nr_paths, int hz,
		 struct error *error);
void archive_close(struct archive *archive);

#endif
