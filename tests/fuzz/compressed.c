// SPDX-License-Identifier: MIT
/*
 * A compressed recording, opened at a typed time and then read in every way that the dashboard
 * does. Changed bytes would never pass a checksum, so the input is a recipe for the file. It is
 * cut at each 0xff, and the first byte of a piece says what becomes of the rest:
 *
 *	z  a frame	o  a frame that has not ended	n  a note	t  the time	other itself
 */
#include "tests/fuzz/fuzz.h"

#include <endian.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/intern.h"
#include "base/text.h"
#include "engine/cursor.h"
#include "engine/source.h"
#include "model/findings/episodes.h"
#include "store/zstd.h"

static void ignore_warning(void *context, const char *message)
{
	(void)context;
	(void)message;
}

static void add_frame(struct buffer *file, struct span text, bool last)
{
	struct error error;
	struct compressor *compressor = compressor_open(&error);

	compressor_add(compressor, text, last, file);
	compressor_close(compressor);
}

static void add_note(struct buffer *file, struct span body)
{
	char head[64] = "";
	uint32_t size;

	TEXT_APPEND(head, "schedtop-index %" PRIu64 "\n", span_hash(body));
	size = htole32((uint32_t)(strlen(head) + body.length));
	buffer_append(file, "\x53\x2a\x4d\x18", ZSTD_MAGIC_SIZE);
	buffer_append(file, (const char *)&size, sizeof(size));
	buffer_append(file, head, strlen(head));
	buffer_append(file, body.start, body.length);
}

static void follow_recipe(struct span recipe, struct buffer *file, struct time_spec *from)
{
	for (struct span piece; scan_until(&recipe, '\xff', &piece);) {
		if (scan_prefix(&piece, "z"))
			add_frame(file, piece, true);
		else if (scan_prefix(&piece, "o"))
			add_frame(file, piece, false);
		else if (scan_prefix(&piece, "n"))
			add_note(file, piece);
		else if (!scan_prefix(&piece, "t"))
			buffer_append(file, piece.start, piece.length);
		else if (!time_spec_parse(piece, from))
			from->kind = TIME_NONE;
	}
}

static void browse(struct timeline *timeline)
{
	static const struct selection everything;
	struct cursor cursor = { .timeline = timeline, .selection = &everything };
	struct episode_list episodes = { 0 };

	while (cursor_step(&cursor))
		continue;
	while (timeline_load_previews(timeline))
		continue;
	for (size_t position = timeline->begin; position < timeline->end; position++)
		if (timeline_preview(timeline, position))
			episode_list_add(&episodes, position, timeline_preview(timeline, position));
	episode_list_finish(&episodes);
	if (episodes.count)
		cursor_seek(&cursor, episodes.items[0].worst);
	cursor_seek(&cursor, timeline_find_time(timeline, 1.5));
	episode_list_free(&episodes);
	cursor_free(&cursor);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const int fd = memfd_create("input", 0);
	struct source source = { 0 };
	struct buffer file = { 0 };
	struct error error;
	char path[32] = "";

	follow_recipe((struct span){ (const char *)data, size }, &file, &source.range.from);
	if (!write_fully(fd, file.data, file.length))
		abort();
	TEXT_APPEND(path, "/proc/self/fd/%d", fd);
	warning_redirect(ignore_warning, NULL);
	if (!source_open_replay(&source, (const char *[]){ path }, 1, 0, &error)) {
		while (!source.ended)
			source_wait(&source, NULL, 0, &error);
		browse(&source.timeline);
	}
	source_close(&source);
	intern_forget_all();
	buffer_free(&file);
	close(fd);
	return 0;
}
