/* SPDX-License-Identifier: MIT */
/* Reads the files of one cgroup, on version 1 or 2, and keeps them open for the next poll. */
#ifndef SCHEDTOP_COLLECT_CGROUP_FILES_H
#define SCHEDTOP_COLLECT_CGROUP_FILES_H

#include "collect/cgroup/mounts.h"
#include "collect/kfile.h"
#include "model/sample/cgroup.h"

enum cgroup_file {
	FILE_USAGE,
	FILE_THROTTLING,
	FILE_LOCAL_THROTTLING,
	FILE_PRESSURE,
	FILE_QUOTA,
	FILE_PERIOD,
	FILE_WEIGHT,
	FILE_IDLE,
	FILE_CPUS,
	NR_CGROUP_FILES
};

/* Set the first two, and zero the rest. */
struct cgroup_files {
	const struct cgroup_mounts *mounts;
	const char *path;
	/*
	 * A bit for each hierarchy whose group of this path has different tasks, and is not read.
	 */
	unsigned int unrelated;
	bool ancestors_hidden; /* as in struct cgroup_sample */
	uint64_t inode;	       /* of the usage file: a group that is made again has another */
	struct kfile files[NR_CGROUP_FILES];
};

/*
 * The usage is enough to tell whether a group ran, so it is read apart from the rest. Both
 * functions leave a counter absent if it cannot be read.
 */
void cgroup_read_usage(struct cgroup_files *files, struct cgroup_counters *counters);
void cgroup_read_other_counters(struct cgroup_files *files, struct cgroup_counters *counters);
struct cgroup_settings cgroup_read_settings(struct cgroup_files *files);
/* Sets @files->unrelated from the groups that one of its threads is in on each hierarchy. */
void cgroup_check_hierarchies(struct cgroup_files *files, int pid, int tid);
void cgroup_close_files(struct cgroup_files *files);

#endif
