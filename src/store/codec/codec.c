// SPDX-License-Identifier: MIT
#include "store/codec/codec.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "parse/scan.h"

/* Written from the end, digit by digit: printf would be most of the cost of recording. */
json_t *encode_row(const uint64_t *numbers, size_t count)
{
	char text[LONGEST_ROW * sizeof("18446744073709551615")];
	char *const end = text + sizeof(text);
	char *start = end;

	while (count--) {
		uint64_t number = numbers[count];

		do
			*--start = (char)('0' + number % 10);
		while (number /= 10);
		if (count)
			*--start = ' ';
	}
	return json_stringn_nocheck(start, (size_t)(end - start));
}

json_t *encode_counter(uint64_t number)
{
	return encode_row(&number, 1);
}

json_t *encode_text(const char *text)
{
	char valid[3 * PATH_MAX];

	return json_string(text_valid(valid, sizeof(valid), text));
}

json_t *encode_cpus(const struct cpumask *cpus)
{
	static struct buffer list;

	return cpus ? json_string_nocheck(cpumask_list(cpus, &list)) : json_null();
}

json_t *encode_reason(enum reason why)
{
	return json_string_nocheck(reasons[why].key);
}

json_t *encode_reading(const struct perf_count *reading)
{
	const uint64_t row[] = { reading->count, reading->enabled_ns, reading->running_ns };

	return reading->why ? encode_reason(reading->why) : encode_row(row, ARRAY_SIZE(row));
}

void encode_flag(json_t *object, const char *key, bool flag)
{
	if (flag)
		json_object_set_new(object, key, json_true());
}

void encode_optional(json_t *object, const char *key, struct optional counter)
{
	if (counter.present)
		json_object_set_new(object, key, encode_counter(counter.value));
}

void encode_reason_if_any(json_t *object, const char *key, enum reason why)
{
	if (why)
		json_object_set_new(object, key, encode_reason(why));
}

void encode_array_if_any(json_t *object, const char *key, json_t *array)
{
	if (json_array_size(array))
		json_object_set(object, key, array);
	json_decref(array);
}

void decode_fail(struct decoder *decoder, const char *key, const char *expected)
{
	if (!decoder->failed)
		error_set(decoder->error, "\"%s\" should be %s", key, expected);
	decoder->failed = true;
}

bool decode_has(const json_t *object, const char *key)
{
	const json_t *member = json_object_get(object, key);

	return member && !json_is_null(member);
}

size_t decode_element(struct decoder *decoder, const json_t *row, const char *key,
		      uint64_t *numbers, size_t least, size_t most)
{
	struct span text = span_of(json_is_string(row) ? json_string_value(row) : "?");
	const size_t count = scan_numbers(&text, numbers, most);

	if (count >= least && !text.length)
		return count;
	memset(numbers, 0, most * sizeof(*numbers));
	decode_fail(decoder, key, "a string with the right number of counters");
	return least;
}

size_t decode_row(struct decoder *decoder, const json_t *object, const char *key, uint64_t *numbers,
		  size_t least, size_t most)
{
	return decode_element(decoder, json_object_get(object, key), key, numbers, least, most);
}

uint64_t decode_counter(struct decoder *decoder, const json_t *object, const char *key)
{
	uint64_t number;

	decode_row(decoder, object, key, &number, 1, 1);
	return number;
}

int decode_int(struct decoder *decoder, const json_t *object, const char *key, int least, int most)
{
	const json_t *member = json_object_get(object, key);
	const json_int_t number = json_integer_value(member);
	char expected[64] = "";

	if (json_is_integer(member) && number >= least && number <= most)
		return (int)number;
	TEXT_APPEND(expected, "a whole number from %d to %d", least, most);
	decode_fail(decoder, key, expected);
	return CLAMP(0, least, most);
}

const char *decode_text(struct decoder *decoder, const json_t *object, const char *key)
{
	const char *text = json_string_value(json_object_get(object, key));

	if (!text)
		decode_fail(decoder, key, "a string");
	return text ? text : "";
}

enum reason decode_reason_instead(const json_t *object, const char *key)
{
	const char *text = json_string_value(json_object_get(object, key));
	enum reason why;

	if (!text || *text < 'a' || *text > 'z')
		return REASON_NONE;
	return reason_from_key(text, &why) ? why : REASON_NOT_RECORDED;
}

struct perf_count decode_reading(struct decoder *decoder, const json_t *object, const char *key)
{
	const enum reason why = decode_reason_instead(object, key);
	uint64_t row[3];

	if (why)
		return (struct perf_count){ .why = why };
	decode_row(decoder, object, key, row, ARRAY_SIZE(row), ARRAY_SIZE(row));
	return (struct perf_count){ row[0], row[1], row[2], REASON_NONE };
}

struct optional decode_optional(struct decoder *decoder, const json_t *object, const char *key)
{
	const bool present = decode_has(object, key);

	return (struct optional){ present ? decode_counter(decoder, object, key) : 0, present };
}

bool decode_flag(struct decoder *decoder, const json_t *object, const char *key)
{
	const json_t *member = json_object_get(object, key);

	if (member && !json_is_boolean(member))
		decode_fail(decoder, key, "true or false");
	return json_is_true(member);
}

const struct cpumask *decode_cpus(struct decoder *decoder, const json_t *object, const char *key)
{
	struct cpumask cpus;
	const char *list;

	if (!decode_has(object, key))
		return NULL;
	list = decode_text(decoder, object, key);
	if (cpumask_parse_list(&cpus, list, strlen(list)))
		return cpumask_intern(&cpus);
	decode_fail(decoder, key, "a list of CPUs below 8192");
	return NULL;
}

enum reason decode_reason(struct decoder *decoder, const json_t *object, const char *key)
{
	const enum reason why = decode_reason_instead(object, key);

	if (!why && decode_has(object, key))
		decode_fail(decoder, key, "the key of a reason");
	return why;
}

const json_t *decode_array(struct decoder *decoder, const json_t *object, const char *key,
			   size_t most)
{
	const json_t *member = json_object_get(object, key);
	char expected[64] = "";

	if (!member || (json_is_array(member) && json_array_size(member) <= most))
		return member;
	TEXT_APPEND(expected, "an array of at most %zu", most);
	decode_fail(decoder, key, expected);
	return NULL;
}

/*
 * Parsing gets a memory budget, because a few bytes of JSON can take a hundred bytes of memory. The
 * JSON that we write takes up to 16 times its length when parsed, which fits the budget.
 */
#define LEAST_BUDGET (256 * MIB)
#define BUDGET_PER_BYTE 20
#define MALLOC_OVERHEAD 16
/* 13 digits keep the milliseconds of a Unix time, and hide the rounding errors of a double. */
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

/*
 * Gives jansson the text piece by piece, and reports a read error once the memory budget is spent.
 * Failing an allocation instead is not safe, since jansson does not handle that everywhere.
 */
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
