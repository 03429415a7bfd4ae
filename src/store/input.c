// SPDX-License-Identifier: MIT
#include "store/input.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "store/output.h"
#include "store/zstd/unpacker.h"

/* The most unpacked text that is kept in $TMPDIR. */
#define MOST_UNPACKED_GIB 16
/* A pipe that is silent for this long is live, and its lines must not wait for their checksum. */
#define PIPE_SILENCE_MS 50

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

static int begin_unpacking(struct input *input, struct error *error)
{
	input->unpacker = unpacker_open(error);
	return input->unpacker ? 0 : error_prefix(error, "%s", input->name);
}

static bool starts_compressed(int fd)
{
	char start[8];
	const ssize_t count = pread(fd, start, sizeof(start), 0);

	return count > 0 && unpacker_recognises((struct span){ start, (size_t)count });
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
	if (starts_compressed(input->fd)) {
		input->packed_size = (uint64_t)status.st_size;
		return begin_unpacking(input, error) ? -1 : begin_spool(input, error);
	}
	input->size = (uint64_t)status.st_size;
	return 0;
}

struct input input_take(struct input *input)
{
	const struct input taken = *input;

	input->fd = input->pipe = -1;
	input->unpacker = NULL;
	return taken;
}

bool input_is_stream(const struct input *input)
{
	return input->pipe >= 0 && !input->packed_size;
}

int input_waits_on(const struct input *input)
{
	return input_is_stream(input) && (!input->unpacker || input->unpacker->hungry) ? input->pipe
										       : -1;
}

double input_progress(const struct input *input, uint64_t offset)
{
	if (input->unpacker && input->packed_size)
		return (double)input->unpacker->total_in / (double)input->packed_size;
	return (double)offset / (double)input->size;
}

static void close_pipe(struct input *input)
{
	if (input->pipe >= 0)
		close(input->pipe);
	input->pipe = -1;
	unpacker_close(input->unpacker);
	input->unpacker = NULL;
}

void input_close(struct input *input)
{
	close_pipe(input);
	if (input->fd >= 0)
		close(input->fd);
	input->fd = -1;
}

static int spool(struct input *input, struct span text, struct error *error)
{
	if (!write_fully(input->fd, text.start, text.length))
		return error_errno(error, "cannot keep %s in a temporary file (TMPDIR)",
				   input->name);
	input->size += text.length;
	return 0;
}

static bool is_silent(const struct input *input)
{
	return input_waits_on(input) >= 0 &&
	       !poll(&(struct pollfd){ input->pipe, POLLIN, 0 }, 1, PIPE_SILENCE_MS);
}

static int unpack(struct input *input, bool ended, struct error *error)
{
	struct buffer text = { 0 };
	int result = ended ? 0 : unpacker_step(input->unpacker, input->name, &text, error);

	if (ended || is_silent(input))
		unpacker_release(input->unpacker, &text);
	if (ended && !input->size && !text.length)
		result = error_set(
			error,
			"%s: the file is compressed, but cut short or damaged before its first line; zstdcat may say more",
			input->name);
	if (!result && input->size - input->forgotten > (uint64_t)MOST_UNPACKED_GIB * KIB * MIB)
		result = error_set(error, "%s: it unpacks to over the limit of %d GiB", input->name,
				   MOST_UNPACKED_GIB);
	if (!result)
		result = spool(input, span_of_buffer(&text), error);
	buffer_free(&text);
	return result;
}

int input_receive(struct input *input, struct error *error)
{
	char bytes[64 * KIB];
	struct span piece = { bytes, 0 };
	ssize_t count;
	int result;

	if (input->unpacker && !input->unpacker->hungry)
		return unpack(input, false, error);
	count = read(input->pipe, bytes, sizeof(bytes));
	if (count < 0)
		return errno == EINTR || errno == EAGAIN
			       ? 0
			       : error_errno(error, "cannot read %s", input->name);
	piece.length = (size_t)count;
	if (!input->size && !input->unpacker && unpacker_recognises(piece) &&
	    begin_unpacking(input, error))
		return -1;
	if (input->unpacker)
		unpacker_feed(input->unpacker, piece);
	result = input->unpacker ? unpack(input, !count, error) : spool(input, piece, error);
	if (!count)
		close_pipe(input);
	return result;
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
