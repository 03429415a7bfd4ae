/* SPDX-License-Identifier: MIT */
/* The cgroups that have been seen, each with its last reading. Removed ones are forgotten. */
#ifndef SCHEDTOP_COLLECT_CGROUP_TREE_H
#define SCHEDTOP_COLLECT_CGROUP_TREE_H

#include "base/map.h"
#include "collect/cgroup/files.h"

struct known_cgroup {
	struct known_cgroup *parent;
	struct intern_set held; /* its path */
	struct cgroup_files files;
	struct cgroup_sample reading;
	bool checked;	   /* cgroup_check_hierarchies() has been called */
	bool recent;	   /* it is read at every poll */
	bool just_removed; /* its usage was there at the read before this one */
	bool keep;	   /* used while pruning */

	/* Numbers of polls. */
	uint64_t read_at;
	uint64_t active_at;
	uint64_t next_sweep_at;

	/* Usage that neither its threads nor the children that were read account for. */
	int64_t unexplained_ns;
	int64_t explained_ns; /* what they account for in this poll */
	size_t nr_children;
};

/* Call cgroup_mounts_find() on the first, and zero the rest. It must not be moved. */
struct cgroup_tree {
	struct cgroup_mounts mounts;
	struct known_cgroup **groups; /* parents before their children */
	size_t count;
	size_t count_after_pruning;
	struct map by_path;
};

/* Adds the group and its ancestors, if they are new. */
struct known_cgroup *cgroup_tree_get(struct cgroup_tree *tree, const char *path);
/* If the tree has doubled, forgets the groups that no longer exist and are not recent. */
void cgroup_tree_prune(struct cgroup_tree *tree);
void cgroup_tree_free(struct cgroup_tree *tree);

#endif
