// SPDX-License-Identifier: MIT
#include "parse/schedstat.h"

#include <ctype.h>
#include <string.h>

#include "base/intern.h"
#include "base/memory.h"

enum {
	OLDEST_VERSION = 15,
	BUSY_FIRST_VERSION = 16,
	SPLIT_IMBALANCE_VERSION = 17,
	NEWEST_VERSION = 17,
	/*
	 * openEuler's task stealing adds seven columns to each CPU's line. Such a kernel says
	 * version 16, but keeps version 15's order of domain counters.
	 */
	OPENEULER_CPU_COLUMNS = 16,
	MOST_COLUMNS = 64,
	LONGEST_NAME = DOMAIN_NAME_SIZE - 1
};

struct dump {
	int version;
	struct sample *sample;
	struct cpu_sample *cpu; /* whose domains come next */
	bool has_timestamp;
	size_t nr_cpu_columns;
	struct domain_layout layout;
	/* Neighbouring CPUs mostly repeat each other's masks, which are long on large machines. */
	struct {
		struct span text;
		const struct cpumask *span;
	} last_masks[MAX_DOMAIN_LEVELS];
};

static bool is_numbered(struct span word, const char *prefix, uint64_t *number)
{
	return scan_prefix(&word, prefix) && span_number(word, number);
}

static bool version_of(struct span line, uint64_t *version)
{
	struct span word;

	line = span_unquote(line);
	return scan_word(&line, &word) && span_is(word, "version") && span_number(line, version) &&
	       *version <= INT16_MAX;
}

bool schedstat_is_first_line(struct span line)
{
	uint64_t version;

	return version_of(line, &version);
}

static int read_columns(struct span text, uint64_t *columns, size_t *count, struct error *error)
{
	struct span word;

	*count = scan_numbers(&text, columns, MOST_COLUMNS);
	if (!scan_word(&text, &word))
		return 0;
	if (*count == MOST_COLUMNS)
		return error_set(error, "more than %d values", MOST_COLUMNS);
	return error_set(error, "\"%.*s\" is not a counter", SPAN_QUOTE(word));
}

static int read_cpu(struct dump *dump, uint64_t id, struct span text, struct error *error)
{
	uint64_t columns[MOST_COLUMNS];
	size_t count;

	if (!dump->has_timestamp)
		return error_set(error, "the timestamp line is missing");
	if (id >= MAX_CPUS)
		return error_set(error, "CPU numbers must be below %d", MAX_CPUS);
	if (dump->cpu && (int)id <= dump->cpu->id)
		return error_set(error, "cpu%d comes after cpu%d with no version line between them",
				 (int)id, dump->cpu->id);
	if (read_columns(text, columns, &count, error))
		return -1;
	if (count < NR_CPU_FIELDS || (dump->cpu && count != dump->nr_cpu_columns))
		return error_set(error,
				 "cpu%d has %zu values, not %zu; is the line cut or wrapped?",
				 (int)id, count, dump->cpu ? dump->nr_cpu_columns : NR_CPU_FIELDS);
	dump->nr_cpu_columns = count;
	dump->cpu = sample_add_cpu(dump->sample, (int)id);
	dump->cpu->has_sched = true;
	for (int field = 0; field < NR_CPU_FIELDS; field++)
		dump->cpu->sched[field] = columns[field];
	return 0;
}

/*
 * Chooses the layout from the first domain line. The version is not enough: some kernels split the
 * imbalance counter as version 17 does, but still say 16.
 */
static void choose_layout(struct dump *dump, size_t nr_columns)
{
	const bool idle_first = dump->version < BUSY_FIRST_VERSION ||
				(dump->version == BUSY_FIRST_VERSION &&
				 dump->nr_cpu_columns == OPENEULER_CPU_COLUMNS);

	if (dump->version == BUSY_FIRST_VERSION)
		dump->sample->split_imbalance = nr_columns == domain_layout(true, false).nr_columns;
	dump->layout = domain_layout(dump->sample->split_imbalance, idle_first);
}

static const struct cpumask *read_mask(struct dump *dump, size_t level, struct span text)
{
	struct span last = dump->last_masks[level].text;
	struct cpumask span;

	if (last.length != text.length || memcmp(last.start, text.start, text.length) != 0) {
		if (!cpumask_parse_mask(&span, text.start, text.length))
			return NULL;
		dump->last_masks[level].text = text;
		dump->last_masks[level].span = cpumask_intern(&span);
	}
	return dump->last_masks[level].span;
}

/*
 * Reads a domain's optional name and its mask. Names such as CLS and DIE begin with a hex digit, so
 * case tells them apart: masks are in lower case.
 */
static int read_heading(struct dump *dump, struct domain_sample *domain, struct span *text,
			struct error *error)
{
	char name[LONGEST_NAME + 1];
	struct span word;

	if (scan_word(text, &word) && isupper((unsigned char)*word.start) &&
	    word.length <= LONGEST_NAME) {
		span_copy(name, sizeof(name), word);
		domain->name = intern_text(name);
		scan_word(text, &word);
	}
	domain->span = word.length ? read_mask(dump, dump->cpu->nr_domains, word) : NULL;
	if (!domain->span)
		return error_set(error, "\"%.*s\" is not a mask of CPUs below %d", SPAN_QUOTE(word),
				 MAX_CPUS);
	if (!cpumask_has(domain->span, dump->cpu->id))
		return error_set(error, "the domain does not span its own CPU, %d", dump->cpu->id);
	return 0;
}

static int read_domain(struct dump *dump, uint64_t level, struct span text, struct error *error)
{
	struct domain_sample domain = { 0 };
	uint64_t columns[MOST_COLUMNS];
	size_t count;

	if (!dump->cpu || level != dump->cpu->nr_domains)
		return error_set(error, "a line is missing before this domain");
	if (level >= MAX_DOMAIN_LEVELS)
		return error_set(error, "more than %d levels of domain", MAX_DOMAIN_LEVELS);
	if (read_heading(dump, &domain, &text, error) || read_columns(text, columns, &count, error))
		return -1;
	if (!dump->layout.nr_columns)
		choose_layout(dump, count);
	if (count != dump->layout.nr_columns)
		return error_set(
			error,
			"the domain has %zu values, where version %d has %zu; is the line cut or wrapped?",
			count, dump->version, dump->layout.nr_columns);
	for (size_t i = 0; i < count; i++) {
		if (columns[i] > UINT32_MAX)
			return error_set(error, "value %zu is too large for a 32-bit counter",
					 i + 1);
		domain.counters[dump->layout.fields[i]] = (uint32_t)columns[i];
	}
	*ARRAY_APPEND(dump->cpu->domains, dump->cpu->nr_domains) = domain;
	return 0;
}

/* Lines of other kinds are skipped: Android's "eas", a shell's prompt, the rest of a mail. */
static int read_line(struct dump *dump, struct span line, struct error *error)
{
	struct span word;
	uint64_t number;

	line = span_unquote(line);
	if (!scan_word(&line, &word))
		return 0;
	if (is_numbered(word, "domain", &number))
		return read_domain(dump, number, line, error);
	if (!dump->version)
		return 0;
	if (is_numbered(word, "cpu", &number))
		return read_cpu(dump, number, line, error);
	if (span_is(word, "timestamp") && !dump->has_timestamp)
		dump->has_timestamp = span_number(line, &dump->sample->jiffies);
	return 0;
}

static int begin_dump(struct dump *dump, int version, struct error *error)
{
	if (version < OLDEST_VERSION || version > NEWEST_VERSION)
		return error_set(error,
				 "schedstat version %d is not known; schedtop reads %d to %d",
				 version, OLDEST_VERSION, NEWEST_VERSION);
	dump->version = version;
	dump->sample->split_imbalance = version >= SPLIT_IMBALANCE_VERSION;
	return 0;
}

static int read_dump(struct schedstat_reader *reader, struct dump *dump, struct error *error)
{
	struct span line, ahead = reader->rest;
	uint64_t version;

	while (scan_line(&ahead, &line)) {
		const bool first = version_of(line, &version);

		if (first && dump->version)
			break;
		reader->rest = ahead;
		reader->line++;
		if (first)
			reader->version = (int)version;
		if (first ? begin_dump(dump, reader->version, error) : read_line(dump, line, error))
			return -1;
	}
	if (dump->version && !dump->cpu)
		return error_set(error, "the dump ends before its first CPU");
	return 0;
}

int schedstat_read(struct schedstat_reader *reader, struct sample *sample, struct error *error)
{
	struct dump dump = { .sample = sample };

	if (read_dump(reader, &dump, error))
		return error_prefix(error, "line %zu", reader->line);
	return dump.version != 0;
}
