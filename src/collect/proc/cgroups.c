// SPDX-License-Identifier: MIT
/* The CPU quotas of the active threads' cgroups and of their ancestors, version 1 or 2. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/intern.h"
#include "base/map.h"
#include "base/memory.h"
#include "base/text.h"
#include "collect/collector.h"
#include "collect/kfile.h"
#include "parse/system_files.h"

/* A group with a quota is followed through quiet spells, so that its next burst has a baseline. */
enum {
	REMEMBERED_POLLS = 60
};

struct known_cgroup {
	const char *path;   /* interned */
	uint64_t wanted_at; /* the sequence number of the last sample with a thread in it, plus 1 */
	bool has_quota;
	struct kfile limit;
	struct kfile stat;
};

struct cgroup_reader {
	int version; /* 0 if no hierarchy is mounted */
	char mount_point[256];
	char mount_root[256];
	struct known_cgroup *groups;
	size_t nr_groups;
	struct map by_path;
};

static void find_mount(struct cgroup_reader *reader)
{
	struct cgroup_mount mount;
	struct span text;

	*reader = (struct cgroup_reader){ 0 };
	if (!kfile_read(&text, "/proc/self/mountinfo") || !parse_cgroup_mount(text, "cpu", &mount))
		return;
	reader->version = mount.version;
	mount_path_copy(reader->mount_point, sizeof(reader->mount_point), mount.point);
	if (!span_is(mount.root, "/"))
		mount_path_copy(reader->mount_root, sizeof(reader->mount_root), mount.root);
}

static const char *parent_of(const char *path)
{
	char parent[PATH_MAX], *slash;

	TEXT_COPY(parent, path);
	slash = strrchr(parent, '/');
	if (!slash || !slash[1])
		return NULL;
	slash[slash == parent] = '\0';
	return intern_text(parent);
}

static void want_with_ancestors(struct cgroup_reader *reader, const char *path, uint64_t now)
{
	for (; path; path = parent_of(path)) {
		size_t at;

		if (!map_get(&reader->by_path, (uintptr_t)path, &at)) {
			at = reader->nr_groups;
			map_set(&reader->by_path, (uintptr_t)path, at);
			*ARRAY_APPEND(reader->groups, reader->nr_groups) = (struct known_cgroup){
				.path = path, .limit.one_record = true, .stat.one_record = true
			};
		}
		if (reader->groups[at].wanted_at == now)
			return;
		reader->groups[at].wanted_at = now;
	}
}

static bool read_limit(const struct cgroup_reader *reader, struct known_cgroup *group,
		       const char *below, struct quota *quota)
{
	const char *top = reader->mount_point;
	struct span text;

	if (reader->version == 2)
		return kfile_poll(&group->limit, &text, "%s%s/cpu.max", top, below) &&
		       parse_cpu_max(text, quota);
	/* No quota is -1, which is not a number to scan_number(). */
	return kfile_poll(&group->limit, &text, "%s%s/cpu.cfs_quota_us", top, below) &&
	       scan_number(&text, &quota->quota_us) &&
	       kfile_read_number(&quota->period_us, "%s%s/cpu.cfs_period_us", top, below);
}

/* A container may mount only a part of the hierarchy, and names what is above it with "..". */
static bool read_quota(const struct cgroup_reader *reader, struct known_cgroup *group,
		       struct quota *quota)
{
	struct span below = span_of(group->path), text;

	*quota = (struct quota){ .path = group->path };
	return scan_prefix(&below, reader->mount_root) && strncmp(below.start, "/..", 3) != 0 &&
	       read_limit(reader, group, below.start, quota) &&
	       kfile_poll(&group->stat, &text, "%s%s/cpu.stat", reader->mount_point, below.start) &&
	       parse_cpu_stat(text, quota);
}

static void forget_stale(struct cgroup_reader *reader, uint64_t now)
{
	size_t kept = 0;

	map_free(&reader->by_path);
	for (size_t i = 0; i < reader->nr_groups; i++) {
		struct known_cgroup *group = &reader->groups[i];

		if (now - group->wanted_at > REMEMBERED_POLLS) {
			kfile_close(&group->limit);
			kfile_close(&group->stat);
			continue;
		}
		map_set(&reader->by_path, (uintptr_t)group->path, kept);
		reader->groups[kept++] = *group;
	}
	reader->nr_groups = kept;
}

static void cgroups_scan(void *state, struct sample *sample)
{
	struct cgroup_reader *reader = state;
	const uint64_t now = sample->sequence + 1;

	if (!reader->version)
		return;
	for (size_t i = 0; i < sample->nr_threads; i++)
		want_with_ancestors(reader, sample->threads[i].cgroup, now);
	for (size_t i = 0; i < reader->nr_groups; i++) {
		struct known_cgroup *group = &reader->groups[i];
		struct quota quota;

		if (group->wanted_at != now && !group->has_quota)
			continue;
		group->has_quota = read_quota(reader, group, &quota);
		if (group->has_quota)
			*ARRAY_APPEND(sample->quotas, sample->nr_quotas) = quota;
	}
	if (now % REMEMBERED_POLLS == 0)
		forget_stale(reader, now);
}

static void cgroups_close(void *state)
{
	struct cgroup_reader *reader = state;

	forget_stale(reader, UINT64_MAX);
	free(reader->groups);
	free(reader);
}

static void *cgroups_open(struct collection *collection)
{
	struct cgroup_reader *reader = xcalloc(1, sizeof(*reader));

	(void)collection;
	find_mount(reader);
	return reader;
}

static void cgroups_check(void *state, const struct sample *sample, struct checks *checks)
{
	const struct cgroup_reader *reader = state;
	struct check *check = check_add(checks, "cgroups", "throttling");

	(void)sample;
	if (reader->version) {
		check_state(check, true, "cgroup v%d", reader->version);
		return;
	}
	check_state(check, false, "no cgroup hierarchy is mounted");
	check_remedy(check, "Mount it:", "sudo mount -t cgroup2 none /sys/fs/cgroup");
}

const struct collector cgroups_collector = {
	.open = cgroups_open,
	.scan = cgroups_scan,
	.close = cgroups_close,
	.check = cgroups_check,
};
