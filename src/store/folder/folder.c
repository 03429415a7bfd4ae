// SPDX-License-Identifier: MIT
#include "store/folder/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/text.h"
#include "store/zstd/note.h"

static uint64_t serial_of(const char *name)
{
	struct span rest = span_of(name), digits;
	uint64_t serial;

	if (fnmatch("schedtop-*-*Z.jsonl.zst", name, 0) || !scan_prefix(&rest, "schedtop-") ||
	    !scan_until(&rest, '-', &digits) || !span_number(digits, &serial))
		return 0;
	return serial < INT64_MAX ? serial : 0;
}

static int by_serial(const void *left, const void *right)
{
	const struct folder_file *a = left, *b = right;

	return a->serial != b->serial ? ORDER(a->serial, b->serial) : strcmp(a->path, b->path);
}

int folder_list(const char *folder, struct folder_listing *listing, struct error *error)
{
	DIR *entries = opendir(folder);

	*listing = (struct folder_listing){ 0 };
	if (!entries)
		return error_errno(error, "cannot list %s", folder);
	for (const struct dirent *entry; (entry = readdir(entries));) {
		char path[PATH_MAX] = "";

		if (fnmatch("*.@(jsonl|zst)", entry->d_name, FNM_EXTMATCH | FNM_PERIOD))
			continue;
		TEXT_APPEND(path, "%s/%s", folder, entry->d_name);
		*ARRAY_APPEND(listing->files, listing->count) =
			(struct folder_file){ xstrdup(path), serial_of(entry->d_name) };
	}
	closedir(entries);
	ARRAY_SORT(listing->files, listing->count, by_serial);
	return 0;
}

void folder_listing_free(struct folder_listing *listing)
{
	for (size_t i = 0; i < listing->count; i++)
		free(listing->files[i].path);
	free(listing->files);
	*listing = (struct folder_listing){ 0 };
}

struct folder_path folder_name_file(const char *folder, uint64_t serial, uint64_t unix_ns)
{
	const time_t when = (time_t)(unix_ns / NS_PER_S);
	struct folder_path path = { "" };
	char stamp[32] = "";
	struct tm utc;

	if (gmtime_r(&when, &utc))
		strftime(stamp, sizeof(stamp), "%Y%m%dT%H%M%S", &utc);
	TEXT_APPEND(path.text, "%s/schedtop-%08" PRIu64 "-%sZ.jsonl.zst", folder, serial, stamp);
	return path;
}

uint64_t folder_file_id(const char *path)
{
	const char *slash = strrchr(path, '/');

	return note_hash(span_of(slash ? slash + 1 : path));
}

/*
 * flock() keeps a second recorder out, but it cannot be tested without being taken. So the
 * recorder also takes an fcntl() lock, which readers can test.
 */
int folder_lock(const char *folder, struct error *error)
{
	const int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd < 0)
		return error_errno(error, "cannot open the folder %s", folder);
	if (!flock(fd, LOCK_EX | LOCK_NB) &&
	    !fcntl(fd, F_OFD_SETLK, &(struct flock){ .l_type = F_RDLCK }))
		return fd;
	if (errno == EWOULDBLOCK)
		error_set(error, "another schedtop is already recording in %s", folder);
	else
		error_errno(error, "cannot lock %s", folder);
	close(fd);
	return -1;
}

bool folder_is_locked(const char *folder)
{
	const int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	struct flock lock = { .l_type = F_WRLCK };
	const bool locked = fd >= 0 && !fcntl(fd, F_OFD_GETLK, &lock) && lock.l_type != F_UNLCK;

	if (fd >= 0)
		close(fd);
	return locked;
}
