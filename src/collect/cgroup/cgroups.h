/* SPDX-License-Identifier: MIT */
/*
 * The cgroups that were active in a poll, found without reading the idle ones.
 *
 * Each poll reads the groups of the active threads, their ancestors, and those that were active
 * lately. A group's usage includes its children's. So when a group used more than its threads and
 * those children account for, tasks that no poll saw may have run in another child, and a sweep
 * reads the rest of its children.
 */
#ifndef SCHEDTOP_COLLECT_CGROUP_CGROUPS_H
#define SCHEDTOP_COLLECT_CGROUP_CGROUPS_H

#include "collect/cgroup/tree.h"
#include "model/sample/sample.h"

struct cgroup_reader {
	struct cgroup_tree tree;
	struct known_cgroup **recent; /* parents before their children */
	size_t nr_recent;
	uint64_t poll;
};

/* Reads every group once, so that the first poll has something to subtract. */
void cgroups_open(struct cgroup_reader *reader);
/* The sample's threads must be in. In a cgroup namespace it may rename their groups. */
void cgroups_read(struct cgroup_reader *reader, struct sample *sample);
void cgroups_close(struct cgroup_reader *reader);

#endif
