/* SPDX-License-Identifier: MIT */
/*
 * A compressed recording is a series of zstd frames: one for the header line, and then one for
 * every few samples. A note follows each frame, as a skippable frame that zstdcat passes over:
 *
 *	header  note  samples  note  samples  note  [samples, in a frame that has not ended]
 *
 * The notes are the file's index. The last one gives the number of samples, and each gives the size
 * of its frame, and so leads to the one before. They are written as the file grows, so a killed
 * recorder leaves them all. Each has a checksum, and can be found by searching.
 *
 * Opening a file reads only its two ends. No descriptor is kept, so a folder may hold any number.
 */
#ifndef SCHEDTOP_STORE_INDEXED_FILE_H
#define SCHEDTOP_STORE_INDEXED_FILE_H

#include "model/findings/episodes.h"
#include "parse/scan.h"

enum {
	FRAME_SAMPLES = 16,
	NOTE_PREFIX_SIZE = 8, /* its magic number and its size */
	LONGEST_NOTE = 8192
};

/* A frame ends with the sample that takes its text past this, so that a seek unpacks little. */
#define FRAME_TEXT_SIZE (4 * MIB)

/* A reading of the monotonic clock, which means something only within one boot. */
struct note_time {
	uint64_t boot; /* a hash of the boot ID */
	uint64_t monotonic_ns;
};

struct note {
	uint64_t file_id;
	uint64_t previous_id; /* of the file that this one continues, or 0 */
	uint64_t nr_before;   /* samples in earlier frames */
	uint64_t frame_size;  /* compressed; the frame ends where the note begins */
	size_t nr_samples;    /* 0 for the header's frame */
	struct preview previews[FRAME_SAMPLES];

	bool of_version_1;     /* a note of version 1, which lacks @is_last and @time */
	bool is_last;	       /* the recorder finished the file here */
	struct note_time time; /* of the latest sample; in the header's note, of the first */
};

struct note_time note_time_of(const struct sample *sample);
void note_append(struct buffer *out, const struct note *note);
/* The bytes of the first undamaged note in @bytes. Their start is NULL if there is none. */
struct span note_find_first(struct span bytes, struct note *note);
/* The size that the note at the start of @bytes claims to have, or 0 if none starts there. */
uint64_t note_stated_size(struct span bytes);

/* Whether the file is known to go on after this note. */
static inline bool note_promises_more(const struct note *note)
{
	return !note->of_version_1 && !note->is_last;
}

/* The zstd frame that was unpacked last. All the files of a recording share one. */
struct frame_cache {
	struct decompressor *decompressor;
	const struct indexed_file *file;
	uint64_t offset;
	struct buffer packed, text;
	struct span lines[FRAME_SAMPLES];
	size_t nr_lines;
};

struct indexed_file {
	char *path;
	struct frame_cache *cache;
	uint64_t size;
	uint64_t id, previous_id; /* as in its notes */
	uint64_t boot;		  /* of its first sample, as in its notes; 0 in version 1 */
	size_t nr_samples;
	bool unfinished; /* it stops before the end that a recorder gives it */

	uint64_t body_offset; /* the end of the header's note */
	uint64_t tail_offset; /* the end of the last note */
	size_t nr_noted;      /* samples before that */

	/* As far as indexed_file_load() has read the notes. */
	uint64_t loaded_offset;
	size_t nr_loaded;
	struct preview *previews;
	struct zstd_frame *frames;
	size_t nr_frames;
};

/* The first and the last of a file's undamaged notes. Fails if it has none. */
bool indexed_file_end_notes(const char *path, struct note *first, struct note *last);
/*
 * Returns NULL if the file has no index, or its index does not cover the whole file. The file can
 * then still be read as a stream, from its start.
 */
struct indexed_file *indexed_file_open(const char *path, struct frame_cache *cache);
void indexed_file_close(struct indexed_file *file);
void frame_cache_free(struct frame_cache *cache);

/* Counts the samples that a recorder has added since. */
void indexed_file_refresh(struct indexed_file *file);
/* Reads the notes that have not been read. Says whether there were any. */
bool indexed_file_load(struct indexed_file *file);

/* The text that these give is good until the next call on any file that shares the cache. */
int indexed_file_header(struct indexed_file *file, struct span *text, struct error *error);
/* The first request for a sample in a damaged frame fails. Later ones give empty text. */
int indexed_file_sample(struct indexed_file *file, size_t sample, struct span *text,
			struct error *error);

#endif
