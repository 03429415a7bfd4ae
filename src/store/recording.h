/* SPDX-License-Identifier: MIT */
/*
 * Reads snapshots and recordings. Several files of one machine make one recording, whose lines are
 * numbered through from the first file to the last. That number is a sample's position.
 *
 * A sample is decoded only when it is asked for. A compressed file of our own is opened by its
 * index. Any other is a text file, which is searched for the ends of its lines, a piece at a time.
 *
 * Damage never changes a figure: a line that fails its checksum is unreadable, and the time that
 * it covered is a gap.
 */
#ifndef SCHEDTOP_STORE_RECORDING_H
#define SCHEDTOP_STORE_RECORDING_H

#include "parse/record_index.h"
#include "store/codec/sample_codec.h"
#include "store/indexed_file.h"
#include "store/input.h"

struct text_file {
	struct input input;
	struct record_index index;
	struct buffer text;
	bool complete; /* every line has been found */
	/* Recordings that were joined with cat have more headers. Each holds from its line on. */
	struct later_header {
		size_t record;
		const struct header *header;
	} * later_headers;
	size_t nr_later_headers;
	size_t nr_checked;	/* lines that have been checked for being such a header */
	size_t newest_readable; /* of the lines that have been decoded */
	uint64_t damaged_bytes; /* in the unreadable lines after @newest_readable */
};

struct recording_file {
	/* Exactly one of @text and @indexed is set. */
	struct text_file *text;
	struct indexed_file *indexed;

	const struct header *header;
	bool in_use;			 /* a recorder was writing it when it was opened */
	uint64_t start_ns, own_start_ns; /* for sorting; see sort_by_time() */
	size_t position;		 /* of the first sample that it adds */
	size_t repeats; /* 1 if its first sample repeats the previous file's last; or else 0 */
};

/* Zero-initialise one, add its files, and then call recording_start(). It must not move. */
struct recording {
	struct recording_file *files;
	size_t nr_files;
	size_t nr_reached;	      /* files whose samples have been numbered, if only in part */
	size_t nr_samples;	      /* so far */
	bool complete;		      /* every sample has been found */
	bool unfinished;	      /* the last file was cut short, or its recorder killed */
	struct known_header *headers; /* files whose headers have the same text share one */
	struct frame_cache cache;
	unsigned int nr_damaged;
	int nr_foreign_files;
};

/*
 * Both add a file, unless its header is unreadable. recording_add_text() takes over @input even if
 * it fails.
 */
int recording_add_text(struct recording *recording, struct input *input, struct record start,
		       struct error *error);
int recording_add_indexed(struct recording *recording, struct indexed_file *indexed,
			  struct error *error);
/* Leaves out a file of another machine. Every header then counts it, so that reports say so. */
void recording_drop_file(struct recording *recording, size_t index);
/* With @by_time, it first sorts the files. */
int recording_start(struct recording *recording, bool by_time, struct error *error);
void recording_free(struct recording *recording);

/* Finds more samples. It waits if recording_waits_on() gives a pipe. */
int recording_scan(struct recording *recording, struct error *error);
/* The text file that is being searched for lines, if there is one. */
struct text_file *recording_scanned_text(const struct recording *recording);
/*
 * The pipe to poll before calling recording_scan(). Returns -1 if that call would not block, as
 * with a file or a pipe that has ended.
 */
int recording_waits_on(const struct recording *recording);
/* Frees the memory and the room in $TMPDIR of samples that will not be asked for again. */
int recording_forget_before(struct recording *recording, size_t position, struct error *error);

const struct header *recording_header(const struct recording *recording, size_t position);
const char *recording_file_name(const struct recording_file *file);
/*
 * Returns NULL if the line is a header or is damaged. Damage also sets @damaged, and gives a
 * warning.
 */
struct sample *recording_sample(struct recording *recording, size_t position, bool *damaged);
/*
 * Why samples are missing between two positions that have no readable sample between them. For
 * neighbouring lines of one file it gives REASON_NONE, since someone has removed the lines between
 * them on purpose.
 */
enum reason recording_why_missing(const struct recording *recording, size_t before, size_t after);

/* NULL if the file holds none, or recording_load_previews() has not come to it. */
const struct preview *recording_preview(const struct recording *recording, size_t position);
/*
 * Loads the previews of one more file among those with samples from @begin up to @end. Returns
 * false if none was left to load.
 */
bool recording_load_previews(struct recording *recording, size_t begin, size_t end);

/* Fails unless both headers are of one machine: by its name, or else by its CPUs. */
int header_require_same_machine(const struct header *first, const struct header *other,
				struct error *error);

#endif
