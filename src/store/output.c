// SPDX-License-Identifier: MIT
#include "store/output.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "store/zstd/stream.h"

#define NEW_FILE (O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC)

static bool is_standard(const struct destination *to)
{
	return !strcmp(to->path, "-");
}

/* A pipe or a device such as /dev/null has nothing to overwrite, and must not be replaced. */
static bool is_stream(const struct destination *to)
{
	struct stat status;

	return is_standard(to) ||
	       (!lstat(to->path, &status) && (S_ISFIFO(status.st_mode) || S_ISCHR(status.st_mode)));
}

bool output_is_compressed(const struct destination *to)
{
	return !fnmatch("*.zst", to->path, 0);
}

int output_check_compression(struct error *error)
{
	struct compressor *trial = compressor_open(error);

	compressor_close(trial);
	return trial ? 0 : -1;
}

static int create(const char *path, mode_t mode)
{
	const int fd = open(path, NEW_FILE, mode ? mode : DEFFILEMODE);

	/* This puts back what the umask took. A file system that has no modes may refuse. */
	if (fd >= 0 && mode)
		fchmod(fd, mode);
	return fd;
}

const char *output_name(const struct destination *to)
{
	return is_standard(to) ? "standard output" : to->path;
}

bool write_fully(int fd, const char *bytes, size_t count)
{
	while (count) {
		const ssize_t written = write(fd, bytes, count);

		if (written < 0)
			return false;
		bytes += written;
		count -= (size_t)written;
	}
	return true;
}

int output_write(const struct destination *to, int fd, const char *bytes, size_t count,
		 struct error *error)
{
	if (write_fully(fd, bytes, count))
		return 0;
	return errno == EPIPE ? OUTPUT_CLOSED
			      : error_errno(error, "cannot write %s", output_name(to));
}

int output_check(const struct destination *to, struct error *error)
{
	char folder[PATH_MAX];
	struct stat status;

	if (output_is_compressed(to) && output_check_compression(error))
		return error_prefix(error, "%s", to->path);
	if (is_stream(to))
		return 0;
	if (!lstat(to->path, &status)) {
		if (S_ISLNK(status.st_mode))
			return error_set(
				error,
				"%s is a symbolic link, and schedtop writes through none; name the file itself, or - for standard output",
				to->path);
		if (!S_ISREG(status.st_mode))
			return error_set(error, "%s exists, and is not a regular file", to->path);
		if (!to->force)
			return error_set(error, "%s exists; --force overwrites it", to->path);
	}
	TEXT_COPY(folder, to->path);
	if (faccessat(AT_FDCWD, dirname(folder), W_OK | X_OK, AT_EACCESS))
		return error_errno(error, "cannot create %s", to->path);
	return 0;
}

int output_open(const struct destination *to, struct error *error)
{
	int fd;

	if (output_check(to, error))
		return -1;
	if (is_standard(to)) {
		fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	} else if (is_stream(to)) {
		fd = open(to->path, O_WRONLY | O_NOFOLLOW | O_NOCTTY | O_CLOEXEC);
	} else {
		if (to->force)
			unlink(to->path);
		fd = create(to->path, to->mode);
	}
	return fd < 0 ? error_errno(error, "cannot create %s", output_name(to)) : fd;
}

void output_remove(const struct destination *to)
{
	if (!is_stream(to))
		unlink(to->path);
}

/* NFS and 9p cannot rename without replacing, but they can link. */
static int publish(const char *draft, const struct destination *to)
{
	if (to->force)
		return rename(draft, to->path);
	if (!renameat2(AT_FDCWD, draft, AT_FDCWD, to->path, RENAME_NOREPLACE))
		return 0;
	return errno == EINVAL ? link(draft, to->path) : -1;
}

static int write_whole(const struct destination *to, const char *bytes, size_t count,
		       struct error *error)
{
	const bool stream = is_stream(to);
	char folder[PATH_MAX], draft[PATH_MAX] = "";
	int fd, result = 0;

	if (output_check(to, error))
		return -1;
	TEXT_COPY(folder, to->path);
	TEXT_APPEND(draft, "%s/schedtop-%d-%" PRIx64 ".part", dirname(folder), getpid(),
		    monotonic_ns());
	fd = stream ? output_open(to, error) : create(draft, to->mode);
	if (fd < 0)
		return stream ? -1 : error_errno(error, "cannot create %s", to->path);
	if (output_write(to, fd, bytes, count, error) < 0)
		result = -1;
	else if (!stream && ((!to->transient && fsync(fd)) || publish(draft, to)))
		result = error_errno(error, "cannot write %s", output_name(to));
	close(fd);
	if (!stream)
		unlink(draft);
	return result;
}

int output_write_whole(const struct destination *to, const char *bytes, size_t count,
		       struct error *error)
{
	struct compressor *compressor;
	struct buffer packed = { 0 };
	int result;

	if (!output_is_compressed(to))
		return write_whole(to, bytes, count, error);
	compressor = compressor_open(error);
	if (!compressor)
		return error_prefix(error, "%s", to->path);
	compressor_add(compressor, (struct span){ bytes, count }, true, &packed);
	compressor_close(compressor);
	result = write_whole(to, packed.data, packed.length, error);
	buffer_free(&packed);
	return result;
}
