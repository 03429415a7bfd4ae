/* SPDX-License-Identifier: MIT */
/*
 * Helpers for writing and reading the members of the recording format.
 *
 * Counters are stored as rows: strings of decimal numbers. Tools such as jq pass JSON numbers
 * through a double, which would round a nanosecond counter after 104 days.
 */
#ifndef SCHEDTOP_STORE_CODEC_CODEC_H
#define SCHEDTOP_STORE_CODEC_CODEC_H

#include <jansson.h>
#include <stdbool.h>

#include "base/buffer.h"
#include "base/cpumask.h"
#include "base/error.h"
#include "model/sample/perf_count.h"
#include "parse/scan.h"

enum {
	LONGEST_ROW = 64
};

json_t *encode_row(const uint64_t *numbers, size_t count);
json_t *encode_counter(uint64_t number);
/* Any bytes; what is not UTF-8 becomes U+FFFD. */
json_t *encode_text(const char *text);
/* A CPU list, or null for NULL. */
json_t *encode_cpus(const struct cpumask *cpus);
json_t *encode_reason(enum reason why);
/*
 * A row of the count, the time enabled and the time running; or, if the event was not read, the key
 * of the reason.
 */
json_t *encode_reading(const struct perf_count *reading);

/* These add a member to @object, unless it would be false, absent, REASON_NONE or empty. */
void encode_flag(json_t *object, const char *key, bool flag);
void encode_optional(json_t *object, const char *key, struct optional counter);
void encode_reason_if_any(json_t *object, const char *key, enum reason why);
void encode_array_if_any(json_t *object, const char *key, json_t *array);

/*
 * Each decode_ function reads one member of an object. A bad member sets @failed and reads as zero
 * or empty, and only the first error is kept. So a caller can read all its members, and then check
 * @failed once.
 */
struct decoder {
	struct error *error;
	bool failed;
	int version; /* of the file's format; left at 0, it means the newest */
};

void decode_fail(struct decoder *decoder, const char *key, const char *expected);
/* Whether the member is there, and not null. */
bool decode_has(const json_t *object, const char *key);

/* Returns the row's length, which must be from @least to @most. */
size_t decode_row(struct decoder *decoder, const json_t *object, const char *key, uint64_t *numbers,
		  size_t least, size_t most);
/* The same for a row that is an element of the array named @key. */
size_t decode_element(struct decoder *decoder, const json_t *row, const char *key,
		      uint64_t *numbers, size_t least, size_t most);
uint64_t decode_counter(struct decoder *decoder, const json_t *object, const char *key);
int decode_int(struct decoder *decoder, const json_t *object, const char *key, int least, int most);
/* Never NULL. */
const char *decode_text(struct decoder *decoder, const json_t *object, const char *key);
/*
 * A member may hold the key of a reason instead of a row of numbers. Returns that reason, or
 * REASON_NONE if it holds none. A key that this version does not know gives REASON_NOT_RECORDED.
 */
enum reason decode_reason_instead(const json_t *object, const char *key);
struct perf_count decode_reading(struct decoder *decoder, const json_t *object, const char *key);

/*
 * The next five read members that may be absent. An absent member gives, in order: a value that is
 * not present, false, NULL, REASON_NONE and NULL.
 */
struct optional decode_optional(struct decoder *decoder, const json_t *object, const char *key);
bool decode_flag(struct decoder *decoder, const json_t *object, const char *key);
const struct cpumask *decode_cpus(struct decoder *decoder, const json_t *object, const char *key);
enum reason decode_reason(struct decoder *decoder, const json_t *object, const char *key);
const json_t *decode_array(struct decoder *decoder, const json_t *object, const char *key,
			   size_t most);

/*
 * The key has a space before its colon and none after it, which no JSON tool writes. So a line that
 * has been through a tool such as jq, and may have been edited on purpose, no longer has this
 * spelling. Its checksum is then not checked.
 */
#define CHECKSUM_KEY ",\"checksum\" :\""

/* Appends the text of the value on one line, with no newline, and drops the reference to it. */
void json_text_append(struct buffer *text, json_t *value);
/* The same to a stream, with the newline. */
void json_text_print(FILE *out, json_t *value);
/* An error begins with the number of the line, counted on from @first_line. */
json_t *json_text_parse(struct span text, size_t first_line, struct error *error);

/*
 * Like json_text_append() and json_text_parse(), for a header or a sample. Its last member is a
 * checksum of the text before that member. An object that has no checksum, or that a tool such as
 * jq has rewritten, is accepted without a check.
 */
void json_text_append_checked(struct buffer *text, json_t *object);
json_t *json_text_parse_checked(struct span text, size_t first_line, struct error *error);

#endif
