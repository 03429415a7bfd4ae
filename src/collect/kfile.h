/* SPDX-License-Identifier: MIT */
/*
 * Files of /proc and /sys. Paths are absolute, and are looked up under --sysroot if there is one.
 * The text that a read returns is good until the next read. Failures leave errno set.
 */
#ifndef SCHEDTOP_COLLECT_KFILE_H
#define SCHEDTOP_COLLECT_KFILE_H

#include <stdbool.h>
#include <stddef.h>

#include "base/cpumask.h"
#include "parse/scan.h"

/* @directory must outlive every read. */
void kfile_set_root(const char *directory);
/* For messages: empty unless one was set. */
const char *kfile_root(void);
/* Whether the files describe some other machine, so that system calls must not be mixed in. */
bool kfile_is_foreign(void);

int kfile_open(int flags, const char *format, ...) PRINTF_LIKE(2, 3);
bool kfile_read(struct span *text, const char *format, ...) PRINTF_LIKE(2, 3);
bool kfile_read_number(uint64_t *number, const char *format, ...) PRINTF_LIKE(2, 3);
bool kfile_read_cpus(struct cpumask *cpus, const char *format, ...) PRINTF_LIKE(2, 3);

/*
 * A file that is read at every poll stays open while descriptors are plentiful: opening it costs
 * more than reading it. Zero-initialise one.
 */
struct kfile {
	int fd;
	bool open;
	/* The kernel makes the whole text in one go, so a short read is the end of it. */
	bool one_record;
};

bool kfile_poll(struct kfile *file, struct span *text, const char *format, ...) PRINTF_LIKE(3, 4);
/* Opens a closed file for the next kfile_poll(), with fewer lookups than its whole path takes. */
void kfile_open_in(struct kfile *file, int directory, const char *path);
void kfile_close(struct kfile *file);

/* The numbers N of a directory's entries "<prefix>N", ascending. Zero-initialise and reuse. */
struct id_list {
	int *ids;
	size_t count;
};

bool kfile_list(struct id_list *list, const char *prefix, const char *format, ...)
	PRINTF_LIKE(3, 4);

#endif
