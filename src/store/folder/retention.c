// SPDX-License-Identifier: MIT
#include "store/folder/retention.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "parse/time_spec.h"
#include "store/read/indexed_file.h"

#define LONGEST_FILE_NS (3600 * NS_PER_S)
#define LARGEST_FILE (64 * MIB)
#define FILES_IN_A_LIMIT 8

/* "2G", "2GB" and "2GiB" are all 2^31 bytes. A lone "m" is minutes, so it never comes here. */
static bool parse_size(struct span text, uint64_t *size)
{
	static const char units[] = "KMGTkmgt";
	char number[32], *unit;
	const char *found;
	double count;

	span_copy(number, sizeof(number), text);
	count = strtod(number, &unit);
	found = *unit ? strchr(units, *unit++) : NULL;
	if (!found || (*unit && strcasecmp(unit, "B") != 0 && strcasecmp(unit, "iB") != 0))
		return false;
	*size = round_to_u64(count * (double)(UINT64_C(1024) << 10 * ((found - units) % 4)));
	return *size > 0;
}

bool retention_parse(struct retention *keep, const char *text)
{
	struct span rest = span_of(text), word;

	while (scan_until(&rest, ',', &word)) {
		uint64_t age_ns = 0;

		if (duration_parse(word, &age_ns) && age_ns)
			keep->age_ns = age_ns;
		else if (!parse_size(word, &keep->size))
			return false;
	}
	return true;
}

uint64_t retention_file_age_ns(const struct retention *keep)
{
	return keep->age_ns ? MIN(keep->age_ns / FILES_IN_A_LIMIT, LONGEST_FILE_NS)
			    : LONGEST_FILE_NS;
}

uint64_t retention_file_size(const struct retention *keep)
{
	return keep->size ? MIN(keep->size / FILES_IN_A_LIMIT, LARGEST_FILE) : LARGEST_FILE;
}

/* A name is not proof. The ID in the file must be that of the name, so a renamed copy is safe. */
static bool is_ours(const struct folder_file *file, struct stat *status)
{
	struct note note;

	return file->serial && !lstat(file->path, status) && S_ISREG(status->st_mode) &&
	       indexed_file_identify(file->path, &note) &&
	       note.file_id == folder_file_id(file->path);
}

void retention_prune(const struct retention *keep, const struct folder_listing *listing)
{
	const uint64_t now_ns = clock_ns(CLOCK_REALTIME);
	uint64_t total = retention_file_size(keep);

	for (size_t i = listing->count; i-- > 0 && (keep->age_ns || keep->size);) {
		const struct folder_file *file = &listing->files[i];
		struct stat status;

		if (!is_ours(file, &status))
			continue;
		total += (uint64_t)status.st_size;
		if ((!keep->size || total <= keep->size) &&
		    (!keep->age_ns ||
		     clamped_delta(timespec_ns(status.st_mtim), now_ns) <= keep->age_ns))
			continue;
		if (unlink(file->path))
			warning("cannot delete %s: %s", file->path, strerror(errno));
	}
}
