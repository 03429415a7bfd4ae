// SPDX-License-Identifier: MIT
#include "base/cpumask.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "base/intern.h"
#include "base/text.h"

int cpumask_next(const struct cpumask *set, int from)
{
	uint64_t wanted = ~UINT64_C(0) << (from % 64);

	for (int word = from / 64; word < CPUMASK_WORDS; word++, wanted = ~UINT64_C(0))
		if (set->words[word] & wanted)
			return word * 64 + __builtin_ctzll(set->words[word] & wanted);
	return -1;
}

int cpumask_count(const struct cpumask *set)
{
	int count = 0;

	for (int i = 0; i < CPUMASK_WORDS; i++)
		if (set->words[i])
			count += __builtin_popcountll(set->words[i]);
	return count;
}

bool cpumask_empty(const struct cpumask *set)
{
	return cpumask_next(set, 0) < 0;
}

bool cpumask_equal(const struct cpumask *a, const struct cpumask *b)
{
	return !memcmp(a, b, sizeof(*a));
}

bool cpumask_intersects(const struct cpumask *a, const struct cpumask *b)
{
	for (int i = 0; i < CPUMASK_WORDS; i++)
		if (a->words[i] & b->words[i])
			return true;
	return false;
}

void cpumask_or(struct cpumask *set, const struct cpumask *other)
{
	for (int i = 0; i < CPUMASK_WORDS; i++)
		set->words[i] |= other->words[i];
}

void cpumask_and(struct cpumask *set, const struct cpumask *other)
{
	for (int i = 0; i < CPUMASK_WORDS; i++)
		set->words[i] &= other->words[i];
}

void cpumask_remove(struct cpumask *set, const struct cpumask *other)
{
	for (int i = 0; i < CPUMASK_WORDS; i++)
		set->words[i] &= ~other->words[i];
}

static int take_cpu(const char **text, const char *end)
{
	const char *start = *text;
	int cpu = 0;

	while (*text < end && isdigit((unsigned char)**text) && cpu < MAX_CPUS)
		cpu = 10 * cpu + *(*text)++ - '0';
	return *text > start && cpu < MAX_CPUS ? cpu : -1;
}

static void add_range(struct cpumask *set, int first, int last)
{
	for (int word = first / 64; word <= last / 64; word++) {
		const int low = MAX(first - 64 * word, 0), high = MIN(last - 64 * word, 63);

		set->words[word] |= ~UINT64_C(0) << low & ~UINT64_C(0) >> (63 - high);
	}
}

bool cpumask_parse_list(struct cpumask *set, const char *text, size_t length)
{
	const char *end = text + length;

	*set = (struct cpumask){ 0 };
	while (text < end) {
		const int first = take_cpu(&text, end);
		int last = first;

		if (text < end && *text == '-') {
			text++;
			last = take_cpu(&text, end);
		}
		if (first < 0 || last < first || (text < end && (*text++ != ',' || text == end)))
			return false;
		add_range(set, first, last);
	}
	return true;
}

static int hex_digit(char c)
{
	if (c >= '0' && c <= '9')
		return c - '0';
	return c >= 'a' && c <= 'f' ? c - 'a' + 10 : -1;
}

/* Read from the right: every group but the first has eight digits. */
bool cpumask_parse_mask(struct cpumask *set, const char *text, size_t length)
{
	size_t bit = 0;

	*set = (struct cpumask){ 0 };
	for (size_t place = 1; place <= length; place++) {
		const char c = text[length - place];
		const int digit = hex_digit(c);

		if (place % 9 == 0) {
			if (c != ',' || place == length)
				return false;
			continue;
		}
		if (digit < 0 || (digit && bit >= MAX_CPUS))
			return false;
		if (digit)
			set->words[bit / 64] |= (uint64_t)digit << (bit % 64);
		bit += 4;
	}
	return length > 0;
}

/* Spells the run of CPUs that starts at *@cpu, and moves on to the start of the next run. */
static struct cpumask_label take_range(const struct cpumask *set, int *cpu)
{
	struct cpumask_label range;
	int last = *cpu;

	while (cpumask_has(set, last + 1))
		last += last % 64 == 63 && set->words[last / 64 + 1] == UINT64_MAX ? 64 : 1;
	if (last > *cpu)
		snprintf(range.text, sizeof(range.text), "%d-%d", *cpu, last);
	else
		snprintf(range.text, sizeof(range.text), "%d", last);
	*cpu = cpumask_next(set, last + 1);
	return range;
}

const char *cpumask_list(const struct cpumask *set, struct buffer *buffer)
{
	buffer_clear(buffer);
	for (int cpu = cpumask_next(set, 0); cpu >= 0;)
		buffer_printf(buffer, "%s%s", buffer->length ? "," : "",
			      take_range(set, &cpu).text);
	return buffer->data;
}

struct cpumask_label cpumask_label(const struct cpumask *set)
{
	struct cpumask_label label = { "" };

	for (int cpu = cpumask_next(set, 0); cpu >= 0;) {
		const struct cpumask_label range = take_range(set, &cpu);

		if (strlen(label.text) + strlen(range.text) + sizeof(",...") > sizeof(label.text)) {
			TEXT_APPEND(label.text, "...");
			break;
		}
		TEXT_APPEND(label.text, "%s%s", label.text[0] ? "," : "", range.text);
	}
	return label;
}

const struct cpumask *cpumask_intern(const struct cpumask *set)
{
	return intern(set, sizeof(*set));
}
