/* SPDX-License-Identifier: MIT */
/*
 * The folder of --record-dir, as its recorder and its readers both see it. Its files are named
 * schedtop-00000042-20261224T031005Z.jsonl.zst. The serial number comes first, so that they sort
 * in the order of writing even if the clock was set back.
 */
#ifndef SCHEDTOP_STORE_FOLDER_FOLDER_H
#define SCHEDTOP_STORE_FOLDER_FOLDER_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"

struct folder_listing {
	struct folder_file {
		char *path;
		uint64_t serial; /* 0 if the name is not one that a recorder gives */
	} * files;
	size_t count;
};

struct folder_path {
	char text[PATH_MAX];
};

/* Everything in it that is named *.jsonl or *.zst, by serial number and then by name. */
int folder_list(const char *folder, struct folder_listing *listing, struct error *error);
void folder_listing_free(struct folder_listing *listing);
struct folder_path folder_name_file(const char *folder, uint64_t serial, uint64_t unix_ns);
/* The ID in the notes of the file that a recorder wrote under that name. */
uint64_t folder_file_id(const char *path);

/* Gives a descriptor that keeps other recorders out until it is closed, or its process dies. */
int folder_lock(const char *folder, struct error *error);
bool folder_is_locked(const char *folder);

#endif
