// SPDX-License-Identifier: MIT
#include "parse/cgroup_files.h"

#include "parse/system_files.h"

void parse_cpu_stat(struct span text, struct cgroup_counters *counters)
{
	static const struct {
		const char *key;
		enum cgroup_counter counter;
		uint64_t scale;
	} fields[] = {
		{ "usage_usec ", CGROUP_USAGE_NS, NS_PER_US },
		{ "nr_periods ", CGROUP_PERIODS, 1 },
		{ "nr_throttled ", CGROUP_THROTTLED_PERIODS, 1 },
		{ "throttled_usec ", CGROUP_THROTTLED_NS, NS_PER_US },
		{ "throttled_time ", CGROUP_THROTTLED_NS, 1 },
	};
	struct span line;
	uint64_t number;

	while (scan_line(&text, &line))
		for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
			if (scan_prefix(&line, fields[i].key) && scan_number(&line, &number))
				cgroup_count(counters, (int)fields[i].counter,
					     number * fields[i].scale);
}

void parse_cpu_pressure(struct span text, struct cgroup_counters *counters)
{
	uint64_t us;

	if (parse_pressure_total(text, "some ", &us))
		cgroup_count(counters, CGROUP_SOME_NS, us * NS_PER_US);
	if (parse_pressure_total(text, "full ", &us))
		cgroup_count(counters, CGROUP_FULL_NS, us * NS_PER_US);
}

static bool has_option(struct span options, const char *wanted)
{
	struct span option;

	while (scan_until(&options, ',', &option))
		if (span_is(option, wanted))
			return true;
	return false;
}

bool parse_task_cgroup(struct span text, const char *controller, struct span *path)
{
	struct span line, id, controllers;
	bool found = false;

	while (scan_line(&text, &line)) {
		if (!scan_until(&line, ':', &id) || !scan_until(&line, ':', &controllers))
			continue;
		if (span_is(id, "0")) {
			*path = line;
			found = true;
		} else if (has_option(controllers, controller)) {
			*path = line;
			return true;
		}
	}
	return found;
}

/* "ID PARENT DEVICE ROOT POINT OPTIONS [TAGS...] - TYPE SOURCE OPTIONS" */
static struct cgroup_mount read_mount(struct span line, const char *controller)
{
	struct cgroup_mount mount = { 0 };
	struct span word, type;

	for (int i = 0; i < 4; i++)
		scan_word(&line, &mount.root);
	scan_word(&line, &mount.point);
	while (scan_word(&line, &word) && !span_is(word, "-"))
		continue;
	if (!scan_word(&line, &type) || !scan_word(&line, &word) || !scan_word(&line, &word))
		return mount;
	if (span_is(type, "cgroup2"))
		mount.version = 2;
	else if (span_is(type, "cgroup") && has_option(word, controller))
		mount.version = 1;
	return mount;
}

static bool shows_more(const struct cgroup_mount *a, const struct cgroup_mount *b)
{
	const bool a_above = span_contains(a->root, "/.."), b_above = span_contains(b->root, "/..");

	return a_above != b_above ? a_above : !a_above && a->root.length < b->root.length;
}

bool parse_cgroup_mount(struct span text, const char *controller, struct cgroup_mount *mount)
{
	struct span line;

	*mount = (struct cgroup_mount){ 0 };
	while (scan_line(&text, &line)) {
		const struct cgroup_mount candidate = read_mount(line, controller);

		if (candidate.version &&
		    (!mount->version || candidate.version < mount->version ||
		     (candidate.version == mount->version && shows_more(&candidate, mount))))
			*mount = candidate;
	}
	return mount->version != 0;
}

void mount_path_copy(char *to, size_t size, struct span path)
{
	static const struct {
		const char *spelling;
		char character;
	} escapes[] = { { "\\040", ' ' }, { "\\011", '\t' }, { "\\012", '\n' }, { "\\134", '\\' } };
	size_t length = 0;

	while (path.length && length + 1 < size) {
		size_t i = 0;

		while (i < ARRAY_SIZE(escapes) && !scan_prefix(&path, escapes[i].spelling))
			i++;
		if (i < ARRAY_SIZE(escapes)) {
			to[length++] = escapes[i].character;
		} else {
			to[length++] = *path.start++;
			path.length--;
		}
	}
	to[length] = '\0';
}
