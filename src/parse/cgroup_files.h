/* SPDX-License-Identifier: MIT */
/* The files of cgroups, and those of /proc that say where cgroups are. */
#ifndef SCHEDTOP_PARSE_CGROUP_FILES_H
#define SCHEDTOP_PARSE_CGROUP_FILES_H

#include "model/sample/cgroup.h"
#include "parse/scan.h"

/* These set the counters that the text has. cpu.stat may be of either version. */
void parse_cpu_stat(struct span text, struct cgroup_counters *counters);
void parse_cpu_pressure(struct span text, struct cgroup_counters *counters);

/* From /proc/PID/cgroup: its group on the controller's version 1 hierarchy, or else on version 2.
 */
bool parse_task_cgroup(struct span text, const char *controller, struct span *path);

struct cgroup_mount {
	struct span point;
	struct span root; /* the group that is seen at the mount point */
	int version;
};

/*
 * From /proc/self/mountinfo: the controller's version 1 hierarchy, or else version 2's. Of several
 * mounts of it, the one that shows most.
 */
bool parse_cgroup_mount(struct span text, const char *controller, struct cgroup_mount *mount);
/* Copies one of its paths, in which a space is "\040" and a backslash "\134". */
void mount_path_copy(char *to, size_t size, struct span path);

#endif
