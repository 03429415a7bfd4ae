/* SPDX-License-Identifier: MIT */
/* Files that we write. None goes through a symbolic link, and none is replaced without --force. */
#ifndef SCHEDTOP_STORE_OUTPUT_H
#define SCHEDTOP_STORE_OUTPUT_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

#include "base/error.h"

struct destination {
	const char *path; /* "-" is standard output */
	bool force;
	bool transient; /* it will soon be replaced, so do not wait for the disk */
	mode_t mode;	/* exactly this; or 0 for what the umask allows */
};

/* The reader of a pipe has gone, as head does. That ends the output, but is no failure. */
enum {
	OUTPUT_CLOSED = 1
};

/* Finds out now, and not at the end of a long run, whether the file could be made. */
int output_check(const struct destination *to, struct error *error);
/* Gives a descriptor for a file that is written bit by bit. */
int output_open(const struct destination *to, struct error *error);
/* Gives 0, -1 or OUTPUT_CLOSED. */
int output_write(const struct destination *to, int fd, const char *bytes, size_t count,
		 struct error *error);
/* Takes back a file that output_open() made. */
void output_remove(const struct destination *to);
/* The file appears whole, or not at all. It is compressed if its name says so. */
int output_write_whole(const struct destination *to, const char *bytes, size_t count,
		       struct error *error);

/* Whether its name ends in .zst. */
bool output_is_compressed(const struct destination *to);
/* Fails in a build without libzstd. */
int output_check_compression(struct error *error);
const char *output_name(const struct destination *to);
/* Leaves errno set on failure. */
bool write_fully(int fd, const char *bytes, size_t count);

#endif
