/* SPDX-License-Identifier: MIT */
/*
 * Where the cgroup files are. Groups are named by their path on the hierarchy that has the cpu
 * controller. Version 1 may mount cpuacct and cpuset apart from it, and has pressure only if
 * version 2 is mounted beside it.
 */
#ifndef SCHEDTOP_COLLECT_CGROUP_MOUNTS_H
#define SCHEDTOP_COLLECT_CGROUP_MOUNTS_H

#include <limits.h>
#include <stdbool.h>

#include "base/intern.h"

enum hierarchy_id {
	HIERARCHY_CPU,
	HIERARCHY_CPUACCT,
	HIERARCHY_CPUSET,
	HIERARCHY_UNIFIED,
	NR_HIERARCHIES
};

/* As /proc/PID/cgroup and the mount options name them; version 2 has no name. */
extern const char *const hierarchy_controllers[NR_HIERARCHIES];

struct hierarchy {
	int version; /* 0 if it is not mounted */
	char point[256];
	char root[512]; /* the group at the mount point, which in a container is seldom "/" */
};

struct cgroup_mounts {
	struct hierarchy hierarchies[NR_HIERARCHIES];
	/*
	 * If the mount reaches above our cgroup namespace: the namespace's root, as a path below
	 * the mount point. Paths are then translated to start from the mount point. Otherwise "".
	 */
	char namespace_root[512];
};

void cgroup_mounts_find(struct cgroup_mounts *mounts);
/* The name that we use for a path of /proc/PID/cgroup. Interned in @set. */
const char *cgroup_translate(const struct cgroup_mounts *mounts, struct intern_set *set,
			     const char *path);
/* The translated cgroup of a process, or NULL. */
const char *cgroup_of_process(const struct cgroup_mounts *mounts, struct intern_set *set, int pid);

struct cgroup_directory {
	char text[PATH_MAX];
};

/* Fails if the group is out of reach: not at or below the mount point. */
bool cgroup_directory(const struct hierarchy *hierarchy, const char *path,
		      struct cgroup_directory *directory);

typedef void (*cgroup_fn)(void *context, const char *path);
/*
 * The paths that these pass are good only during the call. The first returns how many it passed,
 * and the walk includes @path itself.
 */
size_t cgroup_list_children(const struct hierarchy *hierarchy, const char *path, cgroup_fn visit,
			    void *context);
void cgroup_walk(const struct hierarchy *hierarchy, const char *path, cgroup_fn visit,
		 void *context);

struct id_list;
/* Appends the IDs in one of the group's files, such as cgroup.procs. A failure sets errno. */
bool cgroup_list_tasks(const struct hierarchy *hierarchy, const char *path, const char *file,
		       struct id_list *ids);

#endif
