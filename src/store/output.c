// SPDX-License-Identifier: MIT
#include "store/output.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "store/zstd.h"

/* The metrics file is public, because node_exporter runs as another user. */
#define METRICS_MODE (S_IRUSR | S_IWUSR | S_IRGRP | S_IROTH)
#define METRICS_START "# HELP schedtop_"

static mode_t private_mode = S_IRUSR | S_IWUSR;

void output_set_mode(mode_t mode)
{
	private_mode = mode;
}

/*
 * The UID or GID that sudo put in @variable. Returns -1, which to fchown() means no change, if we
 * are not root or the variable is not set.
 */
static id_t id_from_sudo(const char *variable)
{
	const char *text = secure_getenv(variable);
	uint64_t id;

	return !geteuid() && text && span_number(span_of(text), &id) ? (id_t)id : (id_t)-1;
}

/*
 * Sets the mode, whatever the umask, and gives the file to the user who ran sudo. A group that it
 * has from a set-group-ID folder stays. A file system without modes or owners may refuse both.
 */
static void make_private(int fd, mode_t mode)
{
	struct stat status;

	if (fstat(fd, &status) || fchmod(fd, mode | (status.st_mode & S_ISGID)))
		return;
	(void)!fchown(fd, id_from_sudo("SUDO_UID"),
		      status.st_gid == getegid() ? id_from_sudo("SUDO_GID") : (gid_t)-1);
}

static int create(const char *path, const struct destination *to)
{
	const int fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);

	if (fd >= 0 && to->is_metrics)
		fchmod(fd, METRICS_MODE);
	else if (fd >= 0)
		make_private(fd, private_mode);
	return fd;
}

int output_make_folder(const char *path, struct error *error)
{
	const mode_t readers = private_mode & (S_IRGRP | S_IROTH), searchers = readers >> 2;
	int fd;

	if (mkdir(path, S_IRWXU))
		return errno == EEXIST ? 0
				       : error_errno(error, "cannot create the folder %s", path);
	fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (fd < 0)
		return error_errno(error, "cannot open the folder %s", path);
	make_private(fd, S_IRWXU | readers | searchers);
	return close(fd);
}

static bool is_standard(const struct destination *to)
{
	return !strcmp(to->path, "-");
}

static const char *name_of(const struct destination *to)
{
	return is_standard(to) ? "standard output" : to->path;
}

bool output_is_stream(const struct destination *to)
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

/*
 * Whether the file holds our metrics. An empty file counts too: metrics are never synced, so a
 * power cut can leave their file empty.
 */
static bool holds_metrics(const char *path)
{
	char start[sizeof(METRICS_START)] = "";
	const int fd = open(path, O_RDONLY | O_CLOEXEC);
	const ssize_t count = fd < 0 ? -1 : read(fd, start, strlen(METRICS_START));

	if (fd >= 0)
		close(fd);
	return !count || !strcmp(start, METRICS_START);
}

static bool may_replace(const struct destination *to)
{
	return to->force || (to->is_metrics && holds_metrics(to->path));
}

int output_check(const struct destination *to, struct error *error)
{
	char folder[PATH_MAX];
	struct stat status;

	if (output_is_compressed(to) && to->is_metrics)
		return error_set(error, "%s: node_exporter reads no compressed file", to->path);
	if (output_is_compressed(to) && output_check_compression(error))
		return error_prefix(error, "%s", to->path);
	if (output_is_stream(to))
		return 0;
	if (!lstat(to->path, &status)) {
		if (S_ISLNK(status.st_mode))
			return error_set(
				error,
				"%s is a symbolic link, and schedtop writes through none; name the file itself, or - for standard output",
				to->path);
		if (!S_ISREG(status.st_mode))
			return error_set(error, "%s exists, and is not a regular file", to->path);
		if (!may_replace(to))
			return error_set(error, "%s exists; --force overwrites it", to->path);
	}
	TEXT_COPY(folder, to->path);
	if (faccessat(AT_FDCWD, dirname(folder), W_OK | X_OK, AT_EACCESS))
		return error_errno(error, "cannot create %s", to->path);
	return 0;
}

static int begin(struct output *output, const struct destination *to, bool as_draft,
		 struct error *error)
{
	char folder[PATH_MAX];

	*output = (struct output){ .to = *to };
	if (output_check(to, error))
		return -1;
	if (is_standard(to)) {
		output->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	} else if (output_is_stream(to)) {
		output->fd = open(to->path, O_WRONLY | O_NOFOLLOW | O_NOCTTY | O_CLOEXEC);
	} else if (as_draft) {
		TEXT_COPY(folder, to->path);
		TEXT_APPEND(output->draft, "%s/schedtop-%d-%" PRIx64 ".part", dirname(folder),
			    getpid(), monotonic_ns());
		output->fd = create(output->draft, to);
	} else {
		output->fd = create(to->path, to);
	}
	return output->fd < 0 ? error_errno(error, "cannot create %s", name_of(to)) : 0;
}

int output_open(struct output *output, const struct destination *to, struct error *error)
{
	return begin(output, to, !access(to->path, F_OK), error);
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

int output_write(const struct output *output, const char *bytes, size_t count, struct error *error)
{
	if (write_fully(output->fd, bytes, count))
		return 0;
	return errno == EPIPE ? OUTPUT_CLOSED
			      : error_errno(error, "cannot write %s", name_of(&output->to));
}

/* NFS and 9p do not support RENAME_NOREPLACE. There, link() and unlink() do the same job. */
static int rename_draft(const char *draft, const struct destination *to)
{
	if (may_replace(to))
		return rename(draft, to->path);
	if (!renameat2(AT_FDCWD, draft, AT_FDCWD, to->path, RENAME_NOREPLACE))
		return 0;
	return errno != EINVAL || link(draft, to->path) ? -1 : unlink(draft);
}

int output_publish(struct output *output, struct error *error)
{
	if (!output->draft[0])
		return 0;
	/* Metrics are soon written again, so they do not wait for the disk. */
	if ((!output->to.is_metrics && fsync(output->fd)) ||
	    rename_draft(output->draft, &output->to))
		return error_errno(error, "cannot write %s", output->to.path);
	output->draft[0] = '\0';
	return 0;
}

int output_close(struct output *output, bool keep, struct error *error)
{
	if (output->draft[0])
		unlink(output->draft);
	else if (!keep && !output_is_stream(&output->to))
		unlink(output->to.path);
	/* A file system may hold back an error until now. */
	return close(output->fd) ? error_errno(error, "cannot write %s", name_of(&output->to)) : 0;
}

static int write_whole(const struct destination *to, const char *bytes, size_t count,
		       struct error *error)
{
	struct output output;
	int result;

	if (begin(&output, to, true, error))
		return -1;
	result = output_write(&output, bytes, count, error) < 0 ? -1
								: output_publish(&output, error);
	return output_close(&output, true, error) ? -1 : result;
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

/* The mark is an fcntl() lock, which unlike flock() can be tested without being taken. */
void output_mark_in_use(int fd)
{
	fcntl(fd, F_OFD_SETLK, &(struct flock){ .l_type = F_RDLCK });
}

/* A FIFO must not be opened, since its writer would take us for its reader. */
bool output_is_in_use(const char *path)
{
	const int fd = output_is_stream(&(struct destination){ .path = path })
			       ? -1
			       : open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	struct flock lock = { .l_type = F_WRLCK };
	const bool locked = fd >= 0 && !fcntl(fd, F_OFD_GETLK, &lock) && lock.l_type != F_UNLCK;

	if (fd >= 0)
		close(fd);
	return locked;
}
