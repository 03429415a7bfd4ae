// SPDX-License-Identifier: MIT
#include "collect/perf/pmu_sysfs.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/text.h"
#include "collect/kfile.h"

#define DEVICES "/sys/bus/event_source/devices"

enum {
	CONFIG_BITS = 64,
	LONGEST_TERMS = 128
};

/* A core's PMU is "cpu", or lists its "cpus"; the others have a "cpumask". */
static bool read_pmu(const char *name, struct pmu *pmu)
{
	uint64_t type;

	*pmu = (struct pmu){ 0 };
	if (!kfile_read_cpus(&pmu->cpus, DEVICES "/%s/cpus", name) && strcmp(name, "cpu"))
		return false;
	/* A type of core may be disabled, or all offline. */
	if (cpumask_empty(&pmu->cpus) && strcmp(name, "cpu"))
		return false;
	if (!kfile_read_number(&type, DEVICES "/%s/type", name))
		return false;
	TEXT_COPY(pmu->name, name);
	pmu->type = (uint32_t)type;
	return true;
}

static int by_type(const void *a, const void *b)
{
	return ORDER(((const struct pmu *)a)->type, ((const struct pmu *)b)->type);
}

size_t pmu_list(struct pmu *pmus)
{
	const int fd = kfile_open(O_RDONLY | O_DIRECTORY, DEVICES);
	const struct dirent *entry;
	size_t count = 0;
	DIR *directory;

	if (fd < 0)
		return 0;
	directory = fdopendir(fd);
	if (!directory) {
		close(fd);
		return 0;
	}
	while (count < MAX_PMUS && (entry = readdir(directory)))
		count += read_pmu(entry->d_name, &pmus[count]);
	closedir(directory);
	ARRAY_SORT(pmus, count, by_type);
	return count;
}

/* A field's bits are listed as CPUs are, and may be apart: "config:0-7,32-35". */
static bool place_field(const struct pmu *pmu, const char *field, uint64_t value, uint64_t *config)
{
	struct cpumask bits;
	struct span format;

	if (!kfile_read(&format, DEVICES "/%s/format/%s", pmu->name, field))
		return false;
	format = span_trim(format);
	if (!scan_prefix(&format, "config:") ||
	    !cpumask_parse_list(&bits, format.start, format.length) ||
	    cpumask_next(&bits, CONFIG_BITS) >= 0)
		return false;
	cpumask_for_each(bit, &bits) {
		*config |= (value & 1) << bit;
		value >>= 1;
	}
	return !value;
}

struct pmu_event pmu_encode(const struct pmu *pmu, const char *terms)
{
	struct pmu_event event = { .exists = true, .type = pmu->type, .scale = 1 };
	char copy[LONGEST_TERMS], *rest = copy, *value;

	TEXT_COPY(copy, terms);
	while (event.exists && (value = strsep(&rest, ","))) {
		const char *field = strsep(&value, "=");

		/* "any" counts both threads of a core, whichever task the other one runs. */
		event.exists = strcmp(field, "any") &&
			       place_field(pmu, field, value ? strtoull(value, NULL, 0) : 1,
					   &event.config);
	}
	return event;
}

struct pmu_event pmu_named_event(const struct pmu *pmu, const char *name)
{
	char terms[LONGEST_TERMS];
	struct pmu_event event;
	struct span text;
	uint64_t scale;

	if (!kfile_read(&text, DEVICES "/%s/events/%s", pmu->name, name))
		return (struct pmu_event){ 0 };
	span_copy(terms, sizeof(terms), span_trim(text));
	event = pmu_encode(pmu, terms);
	if (kfile_read(&text, DEVICES "/%s/events/%s.scale", pmu->name, name)) {
		if (!span_number(span_trim(text), &scale))
			return (struct pmu_event){ 0 };
		event.scale = (uint32_t)scale;
	}
	return event;
}
