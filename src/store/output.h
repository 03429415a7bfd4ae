/* SPDX-License-Identifier: MIT */
/*
 * Every file that schedtop writes is created here, under the same rules:
 *
 *  - None is written through a symbolic link, and none is replaced without --force.
 *  - A file that replaces another is written as a draft beside it, and then renamed over it.
 *  - Any of them may hold a command line, and so a password. They are private to the user, who
 *    under sudo is the one who ran sudo. Only the metrics file, which holds none, is public.
 */
#ifndef SCHEDTOP_STORE_OUTPUT_H
#define SCHEDTOP_STORE_OUTPUT_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

#include "base/error.h"

struct destination {
	const char *path; /* "-" is standard output */
	bool force;
	bool is_metrics; /* it is public, and replaces earlier metrics without --force */
};

/* A file that is written a piece at a time. */
struct output {
	struct destination to;
	int fd;
	char draft[PATH_MAX]; /* its temporary name until output_publish(), or empty */
};

/* The reader of a pipe has gone, as head does. That ends the output, but is no failure. */
enum {
	OUTPUT_CLOSED = 1
};

/* Sets the mode of all private files from now on. It is 600 until then. */
void output_set_mode(mode_t mode);
/* Makes a folder for private files, unless it exists. Whoever may read the files may list it. */
int output_make_folder(const char *path, struct error *error);

/* Finds out now, and not at the end of a long run, whether the file could be made. */
int output_check(const struct destination *to, struct error *error);
/* The file appears whole, or not at all. It is compressed if its name says so. */
int output_write_whole(const struct destination *to, const char *bytes, size_t count,
		       struct error *error);

/* If a file of that name exists, it is not replaced until output_publish(). */
int output_open(struct output *output, const struct destination *to, struct error *error);
/* Gives 0, -1 or OUTPUT_CLOSED. */
int output_write(const struct output *output, const char *bytes, size_t count, struct error *error);
/* Renames a draft to its final name. Does nothing for any other output. */
int output_publish(struct output *output, struct error *error);
/* Removes the file unless it is to be kept. A draft is always removed. */
int output_close(struct output *output, bool keep, struct error *error);

/* Whether it is standard output, a pipe or a device, which have nothing to overwrite. */
bool output_is_stream(const struct destination *to);
/* Whether its name ends in .zst. */
bool output_is_compressed(const struct destination *to);
/* Fails in a build without libzstd. */
int output_check_compression(struct error *error);
/* Leaves errno set on failure. */
bool write_fully(int fd, const char *bytes, size_t count);

/* Lets readers see that a file or folder is being recorded to, until @fd is closed. */
void output_mark_in_use(int fd);
bool output_is_in_use(const char *path);

#endif
