// SPDX-License-Identifier: MIT
#include "store/codec/json_text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"

/*
 * A few bytes of JSON can ask for a hundred of memory, so the length of the text is no bound. What
 * we write takes up to 16 times its length.
 */
#define LEAST_BUDGET (256 * MIB)
#define BUDGET_PER_BYTE 20
#define MALLOC_OVERHEAD 16
/* Enough digits for the date in milliseconds, and too few for the noise of binary fractions. */
#define STYLE (JSON_COMPACT | JSON_REAL_PRECISION(13))

static size_t spent, budget;

static int append(const char *bytes, size_t count, void *text)
{
	buffer_append(text, bytes, count);
	return 0;
}

void json_text_append(struct buffer *text, json_t *value)
{
	json_dump_callback(value, append, text, STYLE);
	json_decref(value);
}

void json_text_print(FILE *out, json_t *value)
{
	json_dumpf(value, out, STYLE);
	json_decref(value);
	fputc('\n', out);
}

static void *malloc_counted(size_t size)
{
	spent += size + MALLOC_OVERHEAD;
	return xreallocarray(NULL, size, 1);
}

/* jansson does not survive every failed allocation, so it is the text that runs out instead. */
static size_t feed_within_budget(void *piece, size_t size, void *text)
{
	struct span *rest = text;

	if (spent > budget)
		return (size_t)-1;
	size = MIN(size, rest->length);
	memcpy(piece, rest->start, size);
	*rest = (struct span){ rest->start + size, rest->length - size };
	return size;
}

json_t *json_text_parse(struct span text, size_t first_line, struct error *error)
{
	json_error_t fault;
	json_t *value;

	spent = 0;
	budget = MAX(LEAST_BUDGET, BUDGET_PER_BYTE * text.length);
	json_set_alloc_funcs(malloc_counted, free);
	value = json_load_callback(feed_within_budget, &text, JSON_REJECT_DUPLICATES, &fault);
	json_set_alloc_funcs(malloc, free);
	if (value)
		return value;
	if (spent > budget)
		error_set(error, "line %zu: the object takes too much memory to read", first_line);
	else
		error_set(error, "line %zu: bad JSON: %s",
			  first_line + (size_t)MAX(fault.line - 1, 0), fault.text);
	return NULL;
}

struct checksum_member {
	char text[32];
};

/* The checksum's text, with its key and comma, for an object whose text so far is @before. */
static struct checksum_member checksum_member(struct span before)
{
	struct checksum_member member = { "" };

	TEXT_APPEND(member.text, CHECKSUM_KEY "%08" PRIx32 "\"", (uint32_t)span_hash(before));
	return member;
}

void json_text_append_checked(struct buffer *text, json_t *object)
{
	const size_t start = text->length;

	json_text_append(text, object);
	text->length--; /* takes the closing brace off */
	buffer_printf(
		text, "%s}",
		checksum_member((struct span){ text->data + start, text->length - start }).text);
}

static bool passes_checksum(struct span text)
{
	const char *key = memmem(text.start, text.length, CHECKSUM_KEY, strlen(CHECKSUM_KEY));
	const struct span before = { text.start, key ? (size_t)(key - text.start) : 0 };
	struct span rest = { key, text.length - before.length };

	return !key || scan_prefix(&rest, checksum_member(before).text);
}

json_t *json_text_parse_checked(struct span text, size_t first_line, struct error *error)
{
	json_t *object = json_text_parse(text, first_line, error);

	if (!object || passes_checksum(text))
		return object;
	json_decref(object);
	error_set(
		error,
		"line %zu fails its checksum: it is damaged, or else was edited and must go through jq -c .",
		first_line);
	return NULL;
}
