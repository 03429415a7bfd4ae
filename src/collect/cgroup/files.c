// SPDX-License-Identifier: MIT
#include "collect/cgroup/files.h"

#include <string.h>
#include <sys/stat.h>

#include "parse/kernel_files.h"

static const struct {
	enum hierarchy_id hierarchy;
	const char *names[2]; /* on versions 1 and 2; NULL where another file has the figure */
} locations[NR_CGROUP_FILES] = {
	[FILE_USAGE] = { HIERARCHY_CPUACCT, { "cpuacct.usage", "cpu.stat" } },
	[FILE_THROTTLING] = { HIERARCHY_CPU, { "cpu.stat", NULL } },
	[FILE_LOCAL_THROTTLING] = { HIERARCHY_CPU, { "cpu.stat.local", "cpu.stat.local" } },
	[FILE_PRESSURE] = { HIERARCHY_UNIFIED, { NULL, "cpu.pressure" } },
	[FILE_QUOTA] = { HIERARCHY_CPU, { "cpu.cfs_quota_us", "cpu.max" } },
	[FILE_PERIOD] = { HIERARCHY_CPU, { "cpu.cfs_period_us", NULL } },
	[FILE_WEIGHT] = { HIERARCHY_CPU, { "cpu.shares", "cpu.weight" } },
	[FILE_IDLE] = { HIERARCHY_CPU, { "cpu.idle", "cpu.idle" } },
	[FILE_CPUS] = { HIERARCHY_CPUSET, { "cpuset.effective_cpus", "cpuset.cpus.effective" } },
};

/* Where the cpu controller is on version 2, cpu.stat has the usage, even if cpuacct is mounted. */
static enum hierarchy_id hierarchy_of(const struct cgroup_files *files, enum cgroup_file file)
{
	const bool unified = files->mounts->hierarchies[HIERARCHY_CPU].version == 2;

	return file == FILE_USAGE && unified ? HIERARCHY_CPU : locations[file].hierarchy;
}

static bool read_file(struct cgroup_files *files, enum cgroup_file file, struct span *text)
{
	const enum hierarchy_id id = hierarchy_of(files, file);
	const struct hierarchy *hierarchy = &files->mounts->hierarchies[id];
	const char *name =
		hierarchy->version ? locations[file].names[hierarchy->version - 1] : NULL;
	struct kfile *open = &files->files[file];
	struct cgroup_directory directory;

	if (!name || files->unrelated >> id & 1)
		return false;
	open->one_record = true;
	/* A descriptor fails once its group is removed, even if the path has been made again. */
	if (open->open && kfile_poll(open, text, "%s", name))
		return true;
	return cgroup_directory(hierarchy, files->path, &directory) &&
	       kfile_poll(open, text, "%s/%s", directory.text, name);
}

static bool read_number(struct cgroup_files *files, enum cgroup_file file, uint64_t *number)
{
	struct span text;

	return read_file(files, file, &text) && scan_number(&text, number);
}

void cgroup_read_usage(struct cgroup_files *files, struct cgroup_counters *counters)
{
	const struct kfile *usage = &files->files[FILE_USAGE];
	struct stat status;
	struct span text;
	uint64_t ns;

	if (!read_file(files, FILE_USAGE, &text))
		return;
	if (scan_number(&text, &ns))
		cgroup_count(counters, CGROUP_USAGE_NS, ns);
	else
		parse_cpu_stat(text, counters);
	if (usage->open && !fstat(usage->fd, &status))
		files->inode = status.st_ino;
}

void cgroup_read_other_counters(struct cgroup_files *files, struct cgroup_counters *counters)
{
	struct cgroup_counters local = { 0 };
	struct span text;

	if (files->ancestors_hidden && read_file(files, FILE_LOCAL_THROTTLING, &text))
		parse_cpu_stat(text, &local);
	if (cgroup_counted(&local, CGROUP_THROTTLED_NS))
		cgroup_count(counters, CGROUP_LOCAL_THROTTLED_NS,
			     local.values[CGROUP_THROTTLED_NS]);
	if (read_file(files, FILE_THROTTLING, &text))
		parse_cpu_stat(text, counters);
	if (read_file(files, FILE_PRESSURE, &text))
		parse_cpu_pressure(text, counters);
}

/* No quota is "max" or "-1", neither of which scan_number() takes. */
static bool read_quota(struct cgroup_files *files, struct cgroup_settings *settings)
{
	struct span text;

	return read_file(files, FILE_QUOTA, &text) && scan_number(&text, &settings->quota_us) &&
	       (scan_number(&text, &settings->period_us) ||
		read_number(files, FILE_PERIOD, &settings->period_us));
}

struct cgroup_settings cgroup_read_settings(struct cgroup_files *files)
{
	struct cgroup_settings settings = { 0 };
	struct cpumask cpus;
	struct span text;
	uint64_t idle;

	/* Without a weight the cpu controller is off here, and its other files are missing too. */
	if (read_number(files, FILE_WEIGHT, &settings.weight)) {
		settings.shares = files->mounts->hierarchies[HIERARCHY_CPU].version == 1;
		settings.idle = read_number(files, FILE_IDLE, &idle) && idle;
		if (!read_quota(files, &settings))
			settings.quota_us = settings.period_us = 0;
	}
	if (read_file(files, FILE_CPUS, &text)) {
		text = span_trim(text);
		if (cpumask_parse_list(&cpus, text.start, text.length))
			settings.cpus = cpumask_intern(&cpus);
	}
	return settings;
}

static bool same_span(struct span a, struct span b)
{
	return a.length == b.length && !memcmp(a.start, b.start, a.length);
}

void cgroup_check_hierarchies(struct cgroup_files *files, int pid, int tid)
{
	struct span text, own, other;

	if (!kfile_read(&text, "/proc/%d/task/%d/cgroup", pid, tid) ||
	    !parse_task_cgroup(text, hierarchy_controllers[HIERARCHY_CPU], &own))
		return;
	files->unrelated = 0;
	for (int id = 0; id < NR_HIERARCHIES; id++)
		if (parse_task_cgroup(text, hierarchy_controllers[id], &other) &&
		    !same_span(own, other))
			files->unrelated |= 1U << id;
}

void cgroup_close_files(struct cgroup_files *files)
{
	for (int file = 0; file < NR_CGROUP_FILES; file++)
		kfile_close(&files->files[file]);
}
