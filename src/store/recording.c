// SPDX-License-Identifier: MIT
#include "store/recording.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "store/codec/codec.h"

/* Small enough to stay in the cache between being read and being searched. */
#define PIECE_SIZE (128 * KIB)

enum {
	MOST_WARNINGS = 10,
	LONGEST_STRAY_TEXT = 80,
	MOST_HEADERS = 20000 /* in one file; a recording has up to two */
};

struct known_header {
	struct header header;
	uint64_t hash;
	struct known_header *next;
};

static const struct header *decode_header(struct recording *recording, struct span text,
					  size_t line, struct error *error)
{
	struct known_header fresh = { .hash = span_hash(text), .next = recording->headers };
	json_t *object;

	for (const struct known_header *known = recording->headers; known; known = known->next)
		if (known->hash == fresh.hash)
			return &known->header;
	object = json_text_parse_checked(text, line, error);
	if (object && header_decode(object, &fresh.header, error))
		error_prefix(error, "line %zu", line);
	json_decref(object);
	if (!fresh.header.topology)
		return NULL;
	fresh.header.machine.nr_foreign_files = recording->nr_foreign_files;
	recording->headers = xmemdup(&fresh, 1, sizeof(fresh));
	return &recording->headers->header;
}

int header_require_same_machine(const struct header *first, const struct header *other,
				struct error *error)
{
	const struct machine *a = &first->machine, *b = &other->machine;
	const bool named = a->host[0] && b->host[0];

	if (named && strcmp(a->host, b->host) != 0)
		return error_set(error, "it is from %s, and is not joined to a recording of %s",
				 b->host, a->host);
	if (strcmp(a->cpu_model, b->cpu_model) != 0 ||
	    first->topology->nr_cpus != other->topology->nr_cpus)
		return error_set(
			error,
			"it is from a machine with other CPUs (%zu %s), and is not joined to this one's (%zu %s)",
			other->topology->nr_cpus, b->cpu_model, first->topology->nr_cpus,
			a->cpu_model);
	return 0;
}

/* Looks through one more piece of the file. */
static int scan_text(struct text_file *file, struct error *error)
{
	struct input *input = &file->input;
	struct record_index *index = &file->index;

	if (input->pipe >= 0 && index->offset >= input->size && input_receive(input, error))
		return -1;
	if (input_read(input, index->offset, PIECE_SIZE, &file->text, error))
		return -1;
	file->complete = input->pipe < 0 && index->offset + file->text.length == input->size;
	if (record_index_feed(index, span_of_buffer(&file->text), error) ||
	    (file->complete && record_index_finish(index, error)))
		return error_prefix(error, "%s", input->name);
	return 0;
}

static int read_record(struct text_file *file, const struct record *record, struct span *text,
		       struct error *error)
{
	if (record->length > RECORD_LIMIT)
		return error_set(error, "line %zu: over the limit of %zu MiB for a sample",
				 record->line, RECORD_LIMIT / MIB);
	if (input_read(&file->input, record->offset, (size_t)record->length, &file->text, error))
		return -1;
	*text = span_unquote(span_of_buffer(&file->text));
	return 0;
}

/* Takes in the headers among the lines that have been found since the last call. */
static int read_later_headers(struct recording *recording, const struct recording_file *file,
			      struct error *error)
{
	struct text_file *text = file->text;

	for (; text->nr_checked < text->index.nr_records; text->nr_checked++) {
		const struct record *record = record_index_at(&text->index, text->nr_checked);
		const struct header *header;
		struct span line = { 0 };

		if (!record->is_header)
			continue;
		if (text->nr_later_headers == MOST_HEADERS)
			return error_set(error, "line %zu: over the limit of %d headers",
					 record->line, MOST_HEADERS);
		header = read_record(text, record, &line, error)
				 ? NULL
				 : decode_header(recording, line, record->line, error);
		if (!header)
			return -1;
		if (header_require_same_machine(file->header, header, error))
			return error_prefix(error, "line %zu: another recording begins",
					    record->line);
		*ARRAY_APPEND(text->later_headers, text->nr_later_headers) =
			(struct later_header){ text->nr_checked, header };
	}
	return 0;
}

static void close_file(struct recording_file *file)
{
	indexed_file_close(file->indexed);
	if (!file->text)
		return;
	input_close(&file->text->input);
	record_index_free(&file->text->index);
	buffer_free(&file->text->text);
	free(file->text->later_headers);
	free(file->text);
}

static int add_file(struct recording *recording, struct recording_file *file)
{
	if (!file->header) {
		close_file(file);
		return -1;
	}
	*ARRAY_APPEND(recording->files, recording->nr_files) = *file;
	recording->complete = false;
	return 0;
}

int recording_add_text(struct recording *recording, struct input *input, struct record start,
		       struct error *error)
{
	struct text_file *text = xcalloc(1, sizeof(*text));
	struct recording_file file = { .text = text };

	text->input = input_take(input);
	text->index = (struct record_index){ .offset = start.offset,
					     .line = start.line,
					     .is_endless = input_is_stream(&text->input) };
	while (!text->index.header_done)
		if (scan_text(text, error))
			return add_file(recording, &file);
	file.header =
		decode_header(recording, span_of_buffer(&text->index.header), start.line, error);
	if (!file.header || read_later_headers(recording, &file, error)) {
		file.header = NULL;
		error_prefix(error, "%s", text->input.name);
	}
	return add_file(recording, &file);
}

int recording_add_indexed(struct recording *recording, struct indexed_file *indexed,
			  struct error *error)
{
	struct recording_file file = { .indexed = indexed };
	struct span text;

	if (!indexed_file_header(indexed, &text, error))
		file.header = decode_header(recording, text, 1, error);
	if (!file.header)
		error_prefix(error, "%s", indexed->path);
	return add_file(recording, &file);
}

void recording_drop_file(struct recording *recording, size_t index)
{
	struct recording_file *file = &recording->files[index];

	close_file(file);
	memmove(file, file + 1, (--recording->nr_files - index) * sizeof(*file));
	recording->nr_foreign_files++;
	for (struct known_header *known = recording->headers; known; known = known->next)
		known->header.machine.nr_foreign_files = recording->nr_foreign_files;
}

void recording_free(struct recording *recording)
{
	for (size_t i = 0; i < recording->nr_files; i++)
		close_file(&recording->files[i]);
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

/* A header that no sample follows, such as the one that closes a recording, takes no position. */
static size_t samples_in(const struct recording_file *file)
{
	const struct record_index *index;

	if (!file->text)
		return file->indexed->nr_samples;
	index = &file->text->index;
	return index->nr_records -
	       (index->nr_records && record_index_at(index, index->nr_records - 1)->is_header);
}

static struct recording_file *file_at(const struct recording *recording, size_t position)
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

/* Counted from the file's first sample. */
static size_t number_in(const struct recording_file *file, size_t position)
{
	return position - file->position + file->repeats;
}

static const struct header *header_of(const struct recording_file *file, size_t number)
{
	for (size_t i = file->text ? file->text->nr_later_headers : 0; i-- > 0;)
		if (file->text->later_headers[i].record <= number)
			return file->text->later_headers[i].header;
	return file->header;
}

const struct header *recording_header(const struct recording *recording, size_t position)
{
	const struct recording_file *file = file_at(recording, position);

	return header_of(file, number_in(file, position));
}

static struct sample *decode(const struct header *header, struct span text, size_t line,
			     struct error *error)
{
	json_t *object = json_text_parse_checked(text, line, error);
	struct sample *sample = object ? sample_decode(object, header, error) : NULL;

	if (object && !sample)
		error_prefix(error, "line %zu", line);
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

/* A prompt or a Markdown fence after the samples is no sign that any of them has been lost. */
static bool is_stray_text(struct span text)
{
	return text.length && text.length < LONGEST_STRAY_TEXT && !span_contains(text, "{");
}

static struct sample *read_sample(struct recording *recording, const struct recording_file *file,
				  size_t number, bool *damaged)
{
	const struct record *record =
		file->text ? record_index_at(&file->text->index, number) : NULL;
	struct sample *sample = NULL;
	struct span text = { 0 };
	struct error error;

	*damaged = !record || !record->is_header;
	if (!*damaged)
		return NULL;
	if (!(record ? read_record(file->text, record, &text, &error)
		     : indexed_file_sample(file->indexed, number, &text, &error))) {
		if (!text.length)
			return NULL;
		sample = decode(header_of(file, number), text, record ? record->line : number + 2,
				&error);
	}
	*damaged = !sample && !is_stray_text(text);
	if (record && number > file->text->newest_readable) {
		file->text->damaged_bytes = sample ? 0 : file->text->damaged_bytes + text.length;
		file->text->newest_readable = sample ? number : file->text->newest_readable;
	}
	if (!sample)
		complain(recording, file,
			 record && record->offset + record->length == file->text->input.size,
			 &error);
	return sample;
}

struct sample *recording_sample(struct recording *recording, size_t position, bool *damaged)
{
	const struct recording_file *file = file_at(recording, position);

	return read_sample(recording, file, number_in(file, position), damaged);
}

static bool continues(const struct recording_file *file, const struct recording_file *previous)
{
	return file->indexed && previous->indexed &&
	       file->indexed->previous_id == previous->indexed->id;
}

enum reason recording_why_missing(const struct recording *recording, size_t before, size_t after)
{
	const struct recording_file *file = file_at(recording, after);
	const struct recording_file *earlier = file_at(recording, before);

	if (file != earlier)
		return continues(file, file - 1) || after > before + 1 ? REASON_DAMAGED
								       : REASON_FILE_MISSING;
	return after > before + 1 ? REASON_DAMAGED : REASON_NONE;
}

static int by_start(const void *left, const void *right)
{
	const struct recording_file *a = left, *b = right;

	if (a->start_ns != b->start_ns)
		return ORDER(a->start_ns, b->start_ns);
	return a->own_start_ns != b->own_start_ns ? ORDER(a->own_start_ns, b->own_start_ns)
						  : ORDER(a->position, b->position);
}

/* When the wall clock says that a boot began. */
struct boot_start {
	uint64_t id, realtime_ns;
};

/*
 * The sample's time for sorting files. The wall clock may have been set between two files, so it is
 * used only to date the start of each boot, from the first file seen of that boot. Within a boot,
 * the monotonic clock gives the order.
 */
static uint64_t place_in_boot(const struct sample *sample, struct boot_start *boots,
			      size_t *nr_boots)
{
	const uint64_t id = note_time_of(sample).boot;
	size_t i = 0;

	while (i < *nr_boots && boots[i].id != id)
		i++;
	if (i == *nr_boots)
		boots[(*nr_boots)++] =
			(struct boot_start){ id, sample->realtime_ns - sample->monotonic_ns };
	return boots[i].realtime_ns + sample->monotonic_ns;
}

/* Files that have no wall clock stay in the order given. */
static int sort_by_time(struct recording *recording, struct error *error)
{
	struct boot_start *boots = xcalloc(recording->nr_files, sizeof(*boots));
	size_t nr_boots = 0;
	int result = 0;

	for (size_t i = 0; i < recording->nr_files && !result; i++) {
		struct recording_file *file = &recording->files[i];
		struct sample *first;
		bool damaged;

		while (file->text && !file->text->complete && !samples_in(file) && !result)
			result = scan_text(file->text, error);
		first = samples_in(file) ? read_sample(recording, file, 0, &damaged) : NULL;
		file->position = i;
		if (first && first->realtime_ns) {
			file->own_start_ns = first->realtime_ns;
			file->start_ns = place_in_boot(first, boots, &nr_boots);
		} else if (i) {
			file->own_start_ns = file[-1].own_start_ns;
			file->start_ns = file[-1].start_ns;
		}
		sample_release(first);
	}
	free(boots);
	ARRAY_SORT(recording->files, recording->nr_files, by_start);
	return result;
}

/*
 * Whether someone may have picked these lines out of a recording, as they came through a pipe or
 * through jq. Having fewer samples than the header states is then no sign of damage.
 */
static bool may_be_excerpt(const struct record_index *index)
{
	return index->is_endless || !span_contains(span_of_buffer(&index->header), CHECKSUM_KEY);
}

static bool is_unfinished(const struct recording_file *file)
{
	const struct optional promised = file->header->nr_samples;
	/* A header that counts no samples is still to be filled in, or repeated at the end. */
	const struct optional closing = header_of(file, SIZE_MAX)->nr_samples;

	if (file->indexed)
		return file->indexed->unfinished;
	return file->text->input.unfinished || (closing.present && !closing.value) ||
	       (promised.present && promised.value > samples_in(file) &&
		!may_be_excerpt(&file->text->index));
}

/*
 * Warns if the last file was cut short. Earlier files need no such check, since what they lack
 * shows as a gap before the next file.
 */
static void check_end(struct recording *recording, const struct recording_file *last)
{
	if (recording->unfinished || last->in_use || !is_unfinished(last))
		return;
	recording->unfinished = true;
	warning("%s: %s", recording_file_name(last), reasons[REASON_UNFINISHED].sentence);
}

/* Numbers the samples that are known, up to the first file that may have more. */
static int count_samples(struct recording *recording, struct error *error)
{
	for (;;) {
		const struct recording_file *last = &recording->files[recording->nr_reached - 1];
		struct recording_file *next = &recording->files[recording->nr_reached];

		if (last->text && read_later_headers(recording, last, error))
			return error_prefix(error, "%s", recording_file_name(last));
		recording->nr_samples =
			last->position + (size_t)clamped_delta(last->repeats, samples_in(last));
		if (last->text && !last->text->complete)
			return 0;
		recording->complete = recording->nr_reached == recording->nr_files;
		if (recording->complete) {
			check_end(recording, last);
			return 0;
		}
		next->position = recording->nr_samples;
		next->repeats = continues(next, last) && !last->indexed->unfinished;
		recording->nr_reached++;
	}
}

int recording_start(struct recording *recording, bool by_time, struct error *error)
{
	if (by_time && recording->nr_files > 1 && sort_by_time(recording, error))
		return -1;
	recording->files[0].position = 0;
	recording->nr_reached = 1;
	return count_samples(recording, error);
}

struct text_file *recording_scanned_text(const struct recording *recording)
{
	struct text_file *text = recording->files[recording->nr_reached - 1].text;

	return text && !text->complete ? text : NULL;
}

int recording_waits_on(const struct recording *recording)
{
	const struct text_file *text = recording_scanned_text(recording);

	return text && text->index.offset >= text->input.size ? input_waits_on(&text->input) : -1;
}

int recording_scan(struct recording *recording, struct error *error)
{
	struct text_file *text = recording_scanned_text(recording);

	if (text && text->index.is_endless && text->damaged_bytes > RECORD_LIMIT)
		return error_set(error, "%s: line %zu: over the limit of %zu MiB without a sample",
				 text->input.name, text->index.line, RECORD_LIMIT / MIB);
	return text && scan_text(text, error) ? -1 : count_samples(recording, error);
}

int recording_forget_before(struct recording *recording, size_t position, struct error *error)
{
	const struct recording_file *file = file_at(recording, position);
	struct text_file *text = file->text;
	size_t number;

	if (!text || !text->index.nr_records)
		return 0;
	number = MIN(number_in(file, position), text->index.nr_records - 1);
	record_index_forget_before(&text->index, number);
	return input_forget_before(&text->input, record_index_at(&text->index, number)->offset,
				   error);
}

const struct preview *recording_preview(const struct recording *recording, size_t position)
{
	const struct recording_file *file = file_at(recording, position);
	const size_t number = number_in(file, position);
	const struct indexed_file *indexed = file->indexed;

	return indexed && number < indexed->nr_loaded && indexed->previews[number].known
		       ? &indexed->previews[number]
		       : NULL;
}

bool recording_load_previews(struct recording *recording, size_t begin, size_t end)
{
	const struct recording_file *last = file_at(recording, MAX(end, 1) - 1);

	for (struct recording_file *file = file_at(recording, begin); file <= last; file++)
		if (file->indexed && indexed_file_load(file->indexed))
			return true;
	return false;
}
