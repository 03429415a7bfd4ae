// SPDX-License-Identifier: MIT
#include "collect/perf/pmu_sysfs.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/text.h"
#include "collect/kfile.h"

#define DEVICES "/sys/bus/event_source/devices"

enum {
	CONFIG_BITS = 64
};

/* Steps through a directory under DEVICES. *@directory starts NULL, and is closed at the end. */
static const char *next_entry(DIR **directory, const char *pmu, const char *folder)
{
	const struct dirent *entry;

	if (!*directory) {
		const int fd = kfile_open(O_RDONLY | O_DIRECTORY, DEVICES "/%s/%s", pmu, folder);

		*directory = fd < 0 ? NULL : fdopendir(fd);
		if (!*directory) {
			if (fd >= 0)
				close(fd);
			return NULL;
		}
	}
	/* A dot also marks the properties of an event: slots.scale, energy-pkg.unit. */
	while ((entry = readdir(*directory)))
		if (!strchr(entry->d_name, '.'))
			return entry->d_name;
	closedir(*directory);
	return NULL;
}

/* Goes through all of them, to offer each to @near. */
static bool has_entry(const char *pmu, const char *folder, const char *wanted,
		      struct near_matches *near)
{
	DIR *directory = NULL;
	const char *entry;
	bool found = false;

	while ((entry = next_entry(&directory, pmu, folder))) {
		found |= !strcmp(entry, wanted);
		if (near)
			near_matches_offer(near, entry);
	}
	return found;
}

/* A core's PMU is "cpu", or lists its "cpus". One that serves a socket has a "cpumask". */
static bool read_pmu(const char *name, struct pmu *pmu)
{
	struct cpumask readers;
	uint64_t type;

	*pmu = (struct pmu){ 0 };
	if (!kfile_read_number(&type, DEVICES "/%s/type", name))
		return false;
	TEXT_COPY(pmu->name, name);
	pmu->type = (uint32_t)type;
	/* A type of core may be disabled, or all offline. */
	pmu->is_core = (kfile_read_cpus(&pmu->cpus, DEVICES "/%s/cpus", name) &&
			!cpumask_empty(&pmu->cpus)) ||
		       !strcmp(name, "cpu");
	pmu->counts_tasks = pmu->is_core || !kfile_read_cpus(&readers, DEVICES "/%s/cpumask", name);
	return true;
}

static int by_type(const void *a, const void *b)
{
	return ORDER(((const struct pmu *)a)->type, ((const struct pmu *)b)->type);
}

size_t pmu_list(struct pmu *pmus)
{
	DIR *directory = NULL;
	const char *name;
	size_t count = 0;
	struct pmu pmu;

	while ((name = next_entry(&directory, "", "")))
		if (count < MAX_PMUS && read_pmu(name, &pmu) && pmu.is_core)
			pmus[count++] = pmu;
	ARRAY_SORT(pmus, count, by_type);
	return count;
}

int pmu_find(struct pmu *pmu, const char *name, struct error *error)
{
	struct near_matches near = { .wanted = name };

	if (has_entry("", "", name, &near) && read_pmu(name, pmu))
		return 0;
	return error_set(error, "this machine has no event and no PMU called %s%s", name,
			 near_matches_hint(&near));
}

bool pmu_has_alias(const struct pmu *pmu, const char *alias, struct near_matches *near)
{
	return has_entry(pmu->name, "events", alias, near);
}

bool pmu_find_by_alias(struct pmu *pmu, const char *alias, struct near_matches *near)
{
	DIR *directory = NULL;
	const char *name;
	bool found = false;

	while ((name = next_entry(&directory, "", "")))
		found = found || (has_entry(name, "events", alias, near) && read_pmu(name, pmu));
	return found;
}

static bool parse_number(const char *text, int base, uint64_t *number)
{
	char *end;

	errno = 0;
	*number = strtoull(text, &end, base);
	return isxdigit((unsigned char)*text) && !*end && !errno;
}

bool pmu_parse_raw(const char *text, uint64_t *config)
{
	return *text == 'r' && parse_number(text + 1, 16, config);
}

static uint64_t *config_word(struct pmu_event *event, struct span name)
{
	if (span_is(name, "config1"))
		return &event->config1;
	if (span_is(name, "config2"))
		return &event->config2;
	return span_is(name, "config") ? &event->config : NULL;
}

/* A field's bits are listed as CPUs are, and may be apart: "config:0-7,32-35". */
static int set_field(const struct pmu *pmu, const char *field, uint64_t value,
		     struct pmu_event *event, struct error *error)
{
	struct near_matches near = { .wanted = field };
	struct span format, word_name;
	struct cpumask bits;
	uint64_t *word;

	if (!kfile_read(&format, DEVICES "/%s/format/%s", pmu->name, field)) {
		has_entry(pmu->name, "format", field, &near);
		pmu_has_alias(pmu, field, &near);
		return error_set(error, "the PMU %s has no term or event \"%s\"%s", pmu->name,
				 field, near_matches_hint(&near));
	}
	format = span_trim(format);
	word = scan_until(&format, ':', &word_name) ? config_word(event, word_name) : NULL;
	if (!word || !cpumask_parse_list(&bits, format.start, format.length) ||
	    cpumask_next(&bits, CONFIG_BITS) >= 0)
		return error_set(error, "%s lies outside config, config1 and config2", field);
	cpumask_for_each(bit, &bits) {
		*word = (*word & ~(UINT64_C(1) << bit)) | (value & 1) << bit;
		value >>= 1;
	}
	return value ? error_set(error, "the value of %s takes more than its %d bits", field,
				 cpumask_count(&bits))
		     : 0;
}

/* perf's own terms for naming an event or sampling it. */
static bool leaves_count_alone(const char *field)
{
	static const char *const fields[] = { "name",	    "metric-id", "period",
					      "freq",	    "time",	 "call-graph",
					      "stack-size", "max-stack", "percore" };

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		if (!strcmp(field, fields[i]))
			return true;
	return false;
}

/* A term without a value is a flag, or a raw code. */
static int apply_term(const struct pmu *pmu, struct span term, struct pmu_event *event,
		      struct error *error)
{
	char copy[LONGEST_EVENT], *text = copy;
	const char *field;
	uint64_t value = 1, *word;

	span_copy(copy, sizeof(copy), span_trim(term));
	field = strsep(&text, "=");
	if (leaves_count_alone(field))
		return 0;
	if (!text && pmu_parse_raw(field, &value))
		field = "config";
	if (text && !parse_number(text, strncmp(text, "0x", 2) ? 10 : 16, &value))
		return error_set(error, "the value of %s, \"%s\", is not a number", field, text);
	word = config_word(event, span_of(field));
	if (!word && !pmu)
		return error_set(error, "this event has no term \"%s\"", field);
	if (!word)
		return set_field(pmu, field, value, event, error);
	*word = value;
	return 0;
}

int pmu_apply_terms(const struct pmu *pmu, struct span terms, struct pmu_event *event,
		    struct error *error)
{
	struct span term;

	/* In sysfs, "term=?" is one that the user must fill in. */
	while (scan_until(&terms, ',', &term))
		if (!span_contains(term, "=?") && apply_term(pmu, term, event, error))
			return -1;
	return 0;
}

static int apply_alias(const struct pmu *pmu, const char *alias, struct pmu_event *event,
		       struct error *error)
{
	char terms[LONGEST_EVENT];
	struct span text;
	uint64_t scale = 1;

	if (kfile_read(&text, DEVICES "/%s/events/%s.scale", pmu->name, alias) &&
	    !span_number(span_trim(text), &scale))
		return error_set(error, "%s has a scale that is not a whole number", alias);
	event->scale = (uint32_t)scale;
	if (!kfile_read(&text, DEVICES "/%s/events/%s", pmu->name, alias))
		return error_errno(error, "cannot read the event %s", alias);
	span_copy(terms, sizeof(terms), span_trim(text));
	return pmu_apply_terms(pmu, span_of(terms), event, error);
}

int pmu_encode_terms(const struct pmu *pmu, const char *terms, struct pmu_event *event,
		     struct error *error)
{
	struct span term;

	*event = (struct pmu_event){ .exists = true, .type = pmu->type, .scale = 1 };
	/* Aliases go first, so that the other terms override them wherever they stand. */
	for (int aliases = 1; aliases >= 0; aliases--) {
		for (struct span rest = span_of(terms); scan_until(&rest, ',', &term);) {
			char name[LONGEST_EVENT];

			span_copy(name, sizeof(name), span_trim(term));
			if (pmu_has_alias(pmu, name, NULL) != aliases)
				continue;
			if (aliases ? apply_alias(pmu, name, event, error)
				    : apply_term(pmu, term, event, error))
				return -1;
		}
	}
	return 0;
}

struct pmu_event pmu_encode(const struct pmu *pmu, const char *terms)
{
	struct pmu_event event;
	struct error ignored;

	return pmu_encode_terms(pmu, terms, &event, &ignored) ? (struct pmu_event){ 0 } : event;
}

struct pmu_event pmu_named_event(const struct pmu *pmu, const char *alias)
{
	struct span terms;

	/* "any" counts both threads of a core, whichever task the other one runs. */
	if (!kfile_read(&terms, DEVICES "/%s/events/%s", pmu->name, alias) ||
	    span_contains(terms, ",any"))
		return (struct pmu_event){ 0 };
	return pmu_encode(pmu, alias);
}
