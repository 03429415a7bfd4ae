// SPDX-License-Identifier: MIT
#include "store/recording.h"

#include <stdlib.h>

#include "base/memory.h"
#include "store/codec/json_text.h"
#include "store/codec/sample_codec.h"

enum {
	MOST_WARNINGS = 10
};

struct known_header {
	struct header header;
	uint64_t hash;
	struct known_header *next;
};

void recording_add_file(struct recording *recording, struct text_file *text,
			struct indexed_file *indexed)
{
	*ARRAY_APPEND(recording->files, recording->nr_files) =
		(struct recording_file){ .text = text, .indexed = indexed };
	recording->complete = false;
}

void recording_free(struct recording *recording)
{
	for (size_t i = 0; i < recording->nr_files; i++) {
		struct recording_file *file = &recording->files[i];

		text_file_close(file->text);
		indexed_file_close(file->indexed);
	}
	while (recording->headers) {
		struct known_header *known = recording->headers;

		recording->headers = known->next;
		topology_release(known->header.topology);
		free(known);
	}
	free(recording->files);
	frame_cache_free(&recording->cache);
}

const char *recording_file_name(const struct recording_file *file)
{
	return file->text ? file->text->input.name : file->indexed->path;
}

static size_t samples_in(const struct recording_file *file)
{
	return file->text ? file->text->index.nr_records : file->indexed->nr_samples;
}

static const struct header *decode_header(struct recording *recording, const struct line *line,
					  struct error *error)
{
	struct known_header fresh = { .hash = note_hash(line->text), .next = recording->headers };
	json_t *object;

	for (const struct known_header *known = recording->headers; known; known = known->next)
		if (known->hash == fresh.hash)
			return &known->header;
	object = json_text_parse(line->text, line->number, error);
	if (object && header_decode(object, &fresh.header, error))
		error_prefix(error, "line %zu", line->number);
	json_decref(object);
	if (!fresh.header.topology)
		return NULL;
	recording->headers = xmemdup(&fresh, 1, sizeof(fresh));
	return &recording->headers->header;
}

static int read_header(struct recording *recording, struct recording_file *file,
		       struct error *error)
{
	struct line line;

	if (file->header)
		return 0;
	if (file->text)
		line = text_file_header(file->text);
	else if (indexed_file_header(file->indexed, &line, error))
		return -1;
	file->header = decode_header(recording, &line, error);
	return file->header ? 0 : -1;
}

const struct header *recording_header(struct recording *recording, size_t position,
				      struct error *error)
{
	struct recording_file *const end = recording->files + recording->nr_files;

	for (struct recording_file *file = recording_file_at(recording, position); file < end;
	     file++)
		if (!read_header(recording, file, error))
			return file->header;
	error_prefix(error, "%s", recording_file_name(end - 1));
	return NULL;
}

static struct sample *decode(const struct recording_file *file, const struct line *line,
			     struct error *error)
{
	json_t *object = json_text_parse(line->text, line->number, error);
	struct sample *sample = NULL;

	if (!object)
		return NULL;
	if (header_is(object))
		error_set(
			error,
			"another recording begins here, and is read with the first one's HZ and topology");
	else
		sample = sample_decode(object, file->header, error);
	if (!sample)
		error_prefix(error, "line %zu", line->number);
	json_decref(object);
	return sample;
}

static void complain(struct recording *recording, const struct recording_file *file, bool torn,
		     const struct error *error)
{
	if (++recording->nr_damaged <= MOST_WARNINGS)
		warning("%s: %s; skipped%s", recording_file_name(file), error->message,
			torn ? ", as the file is cut short" : "");
	else if (recording->nr_damaged == MOST_WARNINGS + 1)
		warning("%s: more lines are damaged, and are skipped silently",
			recording_file_name(file));
}

/* @number counts within the file. */
static struct sample *read_sample(struct recording *recording, struct recording_file *file,
				  size_t number)
{
	struct sample *sample = NULL;
	struct line line = { 0 };
	struct error error;

	if (file->damaged)
		return NULL;
	file->damaged = read_header(recording, file, &error);
	if (!file->damaged &&
	    !(file->text ? text_file_sample(file->text, number, &line, &error)
			 : indexed_file_sample(file->indexed, number, &line, &error))) {
		if (!line.text.length)
			return NULL;
		sample = decode(file, &line, &error);
	}
	if (!sample)
		complain(recording, file, line.torn, &error);
	return sample;
}

/* Files with the same start, as when there is no wall clock, stay in the order given. */
static int by_start(const void *left, const void *right)
{
	const struct recording_file *a = left, *b = right;

	return a->start_ns != b->start_ns ? ORDER(a->start_ns, b->start_ns)
					  : ORDER(a->position, b->position);
}

static int sort_by_time(struct recording *recording, struct error *error)
{
	for (size_t i = 0; i < recording->nr_files; i++) {
		struct recording_file *file = &recording->files[i];
		struct sample *first;

		if (read_header(recording, file, error))
			return error_prefix(error, "%s", recording_file_name(file));
		while (file->text && !file->text->complete && !samples_in(file))
			if (text_file_scan(file->text, error))
				return -1;
		first = samples_in(file) ? read_sample(recording, file, 0) : NULL;
		file->start_ns = first ? first->realtime_ns : i ? file[-1].start_ns : 0;
		file->position = i;
		sample_release(first);
	}
	ARRAY_SORT(recording->files, recording->nr_files, by_start);
	return 0;
}

static bool continues(const struct recording_file *file, const struct recording_file *previous)
{
	return file->indexed && previous->indexed &&
	       file->indexed->previous_id == previous->indexed->id;
}

/* Numbers the samples that are known, up to the first file that may have more. */
static void count_samples(struct recording *recording)
{
	for (;;) {
		const struct recording_file *last = &recording->files[recording->nr_reached - 1];
		struct recording_file *next = &recording->files[recording->nr_reached];

		recording->nr_samples =
			last->position + (size_t)clamped_delta(last->repeats, samples_in(last));
		if (last->text && !last->text->complete)
			return;
		recording->complete = recording->nr_reached == recording->nr_files;
		if (recording->complete)
			return;
		next->position = recording->nr_samples;
		next->repeats = continues(next, last);
		recording->nr_reached++;
	}
}

int recording_start(struct recording *recording, bool by_time, struct error *error)
{
	if (by_time && recording->nr_files > 1 && sort_by_time(recording, error))
		return -1;
	recording->files[0].position = 0;
	recording->nr_reached = 1;
	count_samples(recording);
	return recording_header(recording, 0, error) ? 0 : -1;
}

struct text_file *recording_scanned_text(const struct recording *recording)
{
	struct text_file *text = recording->files[recording->nr_reached - 1].text;

	return text && !text->complete ? text : NULL;
}

int recording_waits_on(const struct recording *recording)
{
	const struct text_file *text = recording_scanned_text(recording);

	return text ? text_file_waits_on(text) : -1;
}

int recording_scan(struct recording *recording, struct error *error)
{
	struct text_file *text = recording_scanned_text(recording);

	if (text && text_file_scan(text, error))
		return -1;
	count_samples(recording);
	return 0;
}

int recording_forget_before(struct recording *recording, size_t position, struct error *error)
{
	const struct recording_file *file = recording_file_at(recording, position);

	return file->text ? text_file_forget_before(file->text, position - file->position, error)
			  : 0;
}

struct recording_file *recording_file_at(const struct recording *recording, size_t position)
{
	size_t low = 0, high = recording->nr_reached;

	while (high > low + 1) {
		const size_t middle = (low + high) / 2;

		if (recording->files[middle].position <= position)
			low = middle;
		else
			high = middle;
	}
	return &recording->files[low];
}

struct sample *recording_sample(struct recording *recording, size_t position)
{
	struct recording_file *file = recording_file_at(recording, position);
	const size_t number = position - file->position + file->repeats;
	struct sample *sample = read_sample(recording, file, number);

	/* The file that this one continues is not among them. */
	if (sample && position && !number && file->indexed && file->indexed->previous_id)
		sample->gap_before = REASON_FILE_MISSING;
	return sample;
}

const struct preview *recording_preview(const struct recording *recording, size_t position)
{
	const struct recording_file *file = recording_file_at(recording, position);
	const size_t number = position - file->position + file->repeats;
	const struct indexed_file *indexed = file->indexed;

	return indexed && number < indexed->nr_loaded && indexed->previews[number].known
		       ? &indexed->previews[number]
		       : NULL;
}

bool recording_load_previews(struct recording *recording, size_t begin, size_t end)
{
	const struct recording_file *last = recording_file_at(recording, MAX(end, 1) - 1);

	for (struct recording_file *file = recording_file_at(recording, begin); file <= last;
	     file++)
		if (file->indexed && indexed_file_load(file->indexed))
			return true;
	return false;
}
