// SPDX-License-Identifier: MIT
/* A note is text, as schedtop-recording(5) describes under COMPRESSION. */
#include "store/note.h"

#include <endian.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "store/zstd.h"

#define NOTE_MAGIC "\x53\x2a\x4d\x18"
#define NOTE_TAG "schedtop-index "

/* On a note's second line. */
enum {
	NR_NUMBERS_IN_VERSION_1 = 4,
	NR_NUMBERS = 7
};

/* A figure is stored as a whole number of these parts. */
#define PARTS_OF_A_SECOND 1e3
#define PARTS_OF_A_PERCENT 10.0
#define PARTS_OF_A_TASK 100.0

struct note_time note_time_of(const struct sample *sample)
{
	return (struct note_time){ span_hash(span_of(sample->boot_id)), sample->monotonic_ns };
}

static void append_figure(struct buffer *text, float figure, double parts)
{
	if (isnan(figure))
		buffer_printf(text, " -");
	else
		buffer_printf(text, " %" PRIu64, round_to_u64(figure * parts));
}

static void append_preview(struct buffer *text, const struct preview *preview)
{
	buffer_printf(text, "%s",
		      !preview->known		   ? "?"
		      : preview->gap		   ? "g"
		      : preview->scheduler_changed ? "s"
						   : ".");
	if (preview->known) {
		append_figure(text, preview->elapsed_s, PARTS_OF_A_SECOND);
		append_figure(text, preview->busy_pct, PARTS_OF_A_PERCENT);
		append_figure(text, preview->queue_per_cpu, PARTS_OF_A_TASK);
	}
	for (size_t i = 0; i < preview->nr_findings; i++) {
		buffer_printf(text, " %s%s", preview->findings[i].conclusive ? "!" : "",
			      finding_kinds[preview->findings[i].id].name);
		append_figure(text, preview->findings[i].cost_s, PARTS_OF_A_SECOND);
	}
	buffer_printf(text, "\n");
}

void note_append(struct buffer *out, const struct note *note)
{
	struct buffer body = { 0 };
	const size_t start = out->length;
	uint32_t size = 0;

	buffer_printf(&body, "%" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64, note->file_id,
		      note->previous_id, note->nr_before, note->frame_size);
	buffer_printf(&body, " %d %" PRIu64 " %" PRIu64 "\n", note->is_last, note->time.boot,
		      note->time.monotonic_ns);
	for (size_t i = 0; i < note->nr_samples; i++)
		append_preview(&body, &note->previews[i]);
	buffer_append(out, NOTE_MAGIC, ZSTD_MAGIC_SIZE);
	buffer_append(out, (const char *)&size, sizeof(size));
	buffer_printf(out, NOTE_TAG "%" PRIu64 "\n%s", span_hash(span_of_buffer(&body)), body.data);
	size = htole32((uint32_t)(out->length - start - NOTE_PREFIX_SIZE));
	memcpy(out->data + start + ZSTD_MAGIC_SIZE, &size, sizeof(size));
	buffer_free(&body);
}

static float scan_figure(struct span *line, double parts)
{
	struct span word;
	uint64_t number;

	return scan_word(line, &word) && span_number(word, &number)
		       ? (float)((double)number / parts)
		       : NAN;
}

/* A kind of finding that only a later schedtop knows is left out. */
static void scan_findings(struct span line, struct preview *preview)
{
	for (struct span name; scan_word(&line, &name);) {
		const bool conclusive = scan_prefix(&name, "!");
		const float cost_s = fmaxf(scan_figure(&line, PARTS_OF_A_SECOND), 0);
		int id = 0;

		while (id < nr_finding_kinds && !span_is(name, finding_kinds[id].name))
			id++;
		if (id < nr_finding_kinds)
			preview_add_finding(preview, (struct previewed_finding){
							     cost_s, (uint8_t)id, conclusive });
	}
}

static struct preview scan_preview(struct span line)
{
	struct preview preview = { 0 };
	struct span mark;

	if (!scan_word(&line, &mark) || span_is(mark, "?"))
		return preview;
	preview.known = true;
	preview.gap = span_is(mark, "g");
	preview.scheduler_changed = span_is(mark, "s");
	preview.elapsed_s = fmaxf(scan_figure(&line, PARTS_OF_A_SECOND), 0);
	preview.busy_pct = scan_figure(&line, PARTS_OF_A_PERCENT);
	preview.queue_per_cpu = scan_figure(&line, PARTS_OF_A_TASK);
	scan_findings(line, &preview);
	return preview;
}

static bool scan_note(struct span text, struct note *note)
{
	uint64_t hash, numbers[NR_NUMBERS] = { 0 };
	struct span line;
	size_t count;

	if (!scan_prefix(&text, NOTE_TAG) || !scan_line(&text, &line) ||
	    !span_number(line, &hash) || hash != span_hash(text) || !scan_line(&text, &line))
		return false;
	count = scan_numbers(&line, numbers, NR_NUMBERS);
	if (count != NR_NUMBERS && count != NR_NUMBERS_IN_VERSION_1)
		return false;
	*note = (struct note){ .file_id = numbers[0],
			       .previous_id = numbers[1],
			       .nr_before = numbers[2],
			       .frame_size = numbers[3],
			       .is_last = numbers[4],
			       .time = { numbers[5], numbers[6] },
			       .of_version_1 = count != NR_NUMBERS };
	while (note->nr_samples < FRAME_SAMPLES && scan_line(&text, &line))
		note->previews[note->nr_samples++] = scan_preview(line);
	return !text.length;
}

uint64_t note_stated_size(struct span bytes)
{
	uint32_t size;

	if (bytes.length < NOTE_PREFIX_SIZE ||
	    memcmp(bytes.start, NOTE_MAGIC, ZSTD_MAGIC_SIZE) != 0)
		return 0;
	memcpy(&size, bytes.start + ZSTD_MAGIC_SIZE, sizeof(size));
	return (uint64_t)le32toh(size) + NOTE_PREFIX_SIZE;
}

static struct span note_at(struct span bytes, size_t offset, struct note *note)
{
	const struct span rest = { bytes.start + offset, bytes.length - offset };
	const uint64_t size = note_stated_size(rest);

	if (!size || size > MIN(rest.length, LONGEST_NOTE) ||
	    !scan_note(
		    (struct span){ rest.start + NOTE_PREFIX_SIZE, (size_t)size - NOTE_PREFIX_SIZE },
		    note))
		return (struct span){ 0 };
	return (struct span){ rest.start, (size_t)size };
}

struct span note_find_first(struct span bytes, struct note *note)
{
	struct span found = { 0 };

	for (size_t offset = 0; offset < bytes.length && !found.start; offset++)
		found = note_at(bytes, offset, note);
	return found;
}

struct span note_find_last(struct span bytes, struct note *note)
{
	struct span found = { 0 };

	for (size_t offset = bytes.length; offset && !found.start; offset--)
		found = note_at(bytes, offset - 1, note);
	return found;
}
