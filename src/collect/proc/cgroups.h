/* SPDX-License-Identifier: MIT */
/* The CPU quotas of the active threads' cgroups and of their ancestors, version 1 or 2. */
#ifndef SCHEDTOP_COLLECT_PROC_CGROUPS_H
#define SCHEDTOP_COLLECT_PROC_CGROUPS_H

#include "base/map.h"
#include "collect/kfile.h"
#include "model/sample/sample.h"

struct cgroup_reader {
	int version; /* 0 if no hierarchy is mounted */
	char mount_point[256];
	char mount_root[256];
	struct known_cgroup *groups;
	size_t nr_groups;
	struct map by_path;
};

void cgroups_open(struct cgroup_reader *reader);
/* The sample's threads must be in. */
void cgroups_read(struct cgroup_reader *reader, struct sample *sample);
void cgroups_close(struct cgroup_reader *reader);

#endif
