/* SPDX-License-Identifier: MIT */
/* --keep: how much of a folder's past stays, and deleting the rest. */
#ifndef SCHEDTOP_STORE_FOLDER_RETENTION_H
#define SCHEDTOP_STORE_FOLDER_RETENTION_H

#include "store/folder/folder.h"

/* 0 is no limit. */
struct retention {
	uint64_t age_ns;
	uint64_t size;
};

/* Adds "7d", "2G" or "7d,2G" to it. Fails if that is none of those. */
bool retention_parse(struct retention *keep, const char *text);

/* A file is ended once it is this long or this large, so that pruning takes a little at a time. */
uint64_t retention_file_age_ns(const struct retention *keep);
uint64_t retention_file_size(const struct retention *keep);

/* Deletes the oldest files that a recorder wrote, leaving room for one more. */
void retention_prune(const struct retention *keep, const struct folder_listing *listing);

#endif
