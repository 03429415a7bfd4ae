// SPDX-License-Identifier: MIT
#include "base/cpumask.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "base/intern.h"
#include "base/text.h"

int cpuset_next(const struct cpuset *set, int from)
{
	uint64_t wanted = ~UINT64_C(0) << (from % 64);

	for (int word = from / 64; word < CPUSET_WORDS; word++, wanted = ~UINT64_C(0))
		if (set->words[word] & wanted)
			return word * 64 + __builtin_ctzll(set->words[word] & wanted);
	return -1;
}

int cpuset_count(const struct cpuset *set)
{
	int count = 0;

	for (int i = 0; i < CPUSET_WORDS; i++)
		if (set->words[i])
			count += __builtin_popcountll(set->words[i]);
	return count;
}

bool cpuset_empty(const struct cpuset *set)
{
	return cpuset_next(set, 0) < 0;
}

bool cpuset_equal(const struct cpuset *a, const struct cpuset *b)
{
	return !memcmp(a, b, sizeof(*a));
}

bool cpuset_intersects(const struct cpuset *a, const struct cpuset *b)
{
	for (int i = 0; i < CPUSET_WORDS; i++)
		if (a->words[i] & b->words[i])
			return true;
	return false;
}

void cpuset_or(struct cpuset *set, const struct cpuset *other)
{
	for (int i = 0; i < CPUSET_WORDS; i++)
		set->words[i] |= other->words[i];
}

void cpuset_and(struct cpuset *set, const struct cpuset *other)
{
	for (int i = 0; i < CPUSET_WORDS; i++)
		set->words[i] &= other->words[i];
}

void cpuset_remove(struct cpuset *set, const struct cpuset *other)
{
	for (int i = 0; i < CPUSET_WORDS; i++)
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

static void add_range(struct cpuset *set, int first, int last)
{
	for (int word = first / 64; word <= last / 64; word++) {
		const int low = MAX(first - 64 * word, 0), high = MIN(last - 64 * word, 63);

		set->words[word] |= ~UINT64_C(0) << low & ~UINT64_C(0) >> (63 - high);
	}
}

bool cpuset_parse_list(struct cpuset *set, const char *text, size_t length)
{
	const char *end = text + length;

	*set = (struct cpuset){ 0 };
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
bool cpuset_parse_mask(struct cpuset *set, const char *text, size_t length)
{
	size_t bit = 0;

	*set = (struct cpuset){ 0 };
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
static struct cpuset_label take_range(const struct cpuset *set, int *cpu)
{
	struct cpuset_label range;
	int last = *cpu;

	while (cpuset_has(set, last + 1))
		last += last % 64 == 63 && set->words[last / 64 + 1] == UINT64_MAX ? 64 : 1;
	if (last > *cpu)
		snprintf(range.text, sizeof(range.text), "%d-%d", *cpu, last);
	else
		snprintf(range.text, sizeof(range.text), "%d", last);
	*cpu = cpuset_next(set, last + 1);
	return range;
}

const char *cpuset_list(const struct cpuset *set, struct buffer *buffer)
{
	buffer_clear(buffer);
	for (int cpu = cpuset_next(set, 0); cpu >= 0;)
		buffer_printf(buffer, "%s%s", buffer->length ? "," : "",
			      take_range(set, &cpu).text);
	return buffer->data;
}

struct cpuset_label cpuset_label(const struct cpuset *set)
{
	struct cpuset_label label = { "" };

	for (int cpu = cpuset_next(set, 0); cpu >= 0;) {
		const struct cpuset_label range = take_range(set, &cpu);

		if (strlen(label.text) + strlen(range.text) + sizeof(",...") > sizeof(label.text)) {
			TEXT_APPEND(label.text, "...");
			break;
		}
		TEXT_APPEND(label.text, "%s%s", label.text[0] ? "," : "", range.text);
	}
	return label;
}

const struct cpuset *cpuset_intern(const struct cpuset *set)
{
	return intern(set, sizeof(*set));
}
