/* SPDX-License-Identifier: MIT */
/* Between JSON values and their text. */
#ifndef SCHEDTOP_STORE_CODEC_JSON_TEXT_H
#define SCHEDTOP_STORE_CODEC_JSON_TEXT_H

#include <jansson.h>

#include "base/buffer.h"
#include "base/error.h"
#include "parse/scan.h"

/*
 * No JSON tool writes a space before a colon and none after it. So a line that has been through
 * one, and may have been edited on purpose, no longer has this spelling, and is not checked.
 */
#define CHECKSUM_KEY ",\"checksum\" :\""

/* Appends the value on one line, with no newline, and lets go of it. */
void json_text_append(struct buffer *text, json_t *value);
/* The same to a stream, with the newline. */
void json_text_print(FILE *out, json_t *value);
/* An error begins with the number of the line, counted on from @first_line. */
json_t *json_text_parse(struct span text, size_t first_line, struct error *error);

/*
 * The same for a header or a sample, whose last member is a checksum of the text before it. An
 * object that has none, or that a tool such as jq has written anew, is taken unchecked.
 */
void json_text_append_checked(struct buffer *text, json_t *object);
json_t *json_text_parse_checked(struct span text, size_t first_line, struct error *error);

#endif
