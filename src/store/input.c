// SPDX-License-Identifier: MIT
#include "store/input.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "store/output.h"

static int begin_spool(struct input *input, struct error *error)
{
	const char *folder = secure_getenv("TMPDIR");
	char path[PATH_MAX] = "";

	if (!folder || !*folder)
		folder = P_tmpdir;
	TEXT_APPEND(path, "%s/schedtop-XXXXXX", folder);
	input->pipe = input->fd;
	input->fd = mkostemp(path, O_CLOEXEC);
	if (input->fd < 0)
		return error_errno(error, "cannot make a file in %s (TMPDIR) to hold %s", folder,
				   input->name);
	unlink(path);
	return 0;
}

int input_open(struct input *input, const char *path, struct error *error)
{
	const bool standard = !strcmp(path, "-");
	struct stat status;

	*input = (struct input){ .pipe = -1 };
	TEXT_COPY(input->name, standard ? "standard input" : path);
	input->fd = standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
			     : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	if (input->fd < 0 || fstat(input->fd, &status))
		return error_errno(error, "cannot open %s", input->name);
	if (isatty(input->fd))
		return error_set(error,
				 "%s is a terminal; pipe a recording into it, or name a file",
				 input->name);
	/* Files of /proc claim to be empty. */
	if (!S_ISREG(status.st_mode) || !status.st_size)
		return begin_spool(input, error);
	input->size = (uint64_t)status.st_size;
	return 0;
}

static void close_pipe(struct input *input)
{
	if (input->pipe >= 0)
		close(input->pipe);
	input->pipe = -1;
}

void input_close(struct input *input)
{
	close_pipe(input);
	if (input->fd >= 0)
		close(input->fd);
	input->fd = -1;
}

int input_receive(struct input *input, struct error *error)
{
	char bytes[64 * KIB];
	const ssize_t count = read(input->pipe, bytes, sizeof(bytes));

	if (count < 0)
		return errno == EINTR || errno == EAGAIN
			       ? 0
			       : error_errno(error, "cannot read %s", input->name);
	if (!count)
		close_pipe(input);
	if (!write_fully(input->fd, bytes, (size_t)count))
		return error_errno(error, "cannot keep %s in a temporary file (TMPDIR)",
				   input->name);
	input->size += (uint64_t)count;
	return 0;
}

int input_await(struct input *input, uint64_t offset, struct error *error)
{
	while (input->pipe >= 0 && input->size <= offset)
		if (input_receive(input, error))
			return -1;
	return 0;
}

int input_read(const struct input *input, uint64_t offset, size_t most, struct buffer *buffer,
	       struct error *error)
{
	const size_t wanted = (size_t)MIN(clamped_delta(offset, input->size), most);
	ssize_t count;

	buffer_clear(buffer);
	count = pread(input->fd, buffer_reserve(buffer, wanted), wanted,
		      (off_t)(offset - input->forgotten));
	if (count < 0)
		return error_errno(error, "cannot read %s", input->name);
	if ((size_t)count < wanted)
		return error_set(error, "%s shrank while it was being read", input->name);
	buffer_commit(buffer, wanted);
	return 0;
}

/* What is left moves to the start of the file, once it is the smaller part and so cannot overlap.
 */
int input_forget_before(struct input *input, uint64_t offset, struct error *error)
{
	const off_t left = (off_t)(input->size - offset);
	off_t from = (off_t)(offset - input->forgotten), to = 0;

	if (input->pipe < 0 || from < MAX(left, (off_t)MIB))
		return 0;
	while (to < left)
		if (copy_file_range(input->fd, &from, input->fd, &to, (size_t)(left - to), 0) <= 0)
			break;
	input->forgotten = offset;
	if (to < left || ftruncate(input->fd, left) || lseek(input->fd, left, SEEK_SET) < 0)
		return error_errno(error, "cannot keep %s in a temporary file (TMPDIR)",
				   input->name);
	return 0;
}
