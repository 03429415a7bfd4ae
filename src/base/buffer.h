/* SPDX-License-Identifier: MIT */
/* Bytes that grow at the end. Zero-initialise one, and reuse it to stop allocating. */
#ifndef SCHEDTOP_BASE_BUFFER_H
#define SCHEDTOP_BASE_BUFFER_H

#include <stddef.h>

#include "base/util.h"

struct buffer {
	char *data; /* followed by a NUL once anything has been appended */
	size_t length;
	size_t capacity;
};

/* Room for @extra bytes at the end. Fill some of it, then say how much with buffer_commit(). */
char *buffer_reserve(struct buffer *buffer, size_t extra);
void buffer_commit(struct buffer *buffer, size_t count);

void buffer_append(struct buffer *buffer, const char *bytes, size_t count);
void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);
/* Empties the buffer but keeps its memory. @data is then "", never NULL. */
void buffer_clear(struct buffer *buffer);
void buffer_free(struct buffer *buffer);

#endif
