/* SPDX-License-Identifier: MIT */
/* The processes that belong to a workload on this machine, as they come and go. */
#ifndef SCHEDTOP_COLLECT_WORKLOAD_MEMBERS_H
#define SCHEDTOP_COLLECT_WORKLOAD_MEMBERS_H

#include "collect/cgroup/mounts.h"
#include "collect/kfile.h"
#include "collect/workload/process_infos.h"
#include "model/groups/workload.h"

struct workload_members {
	struct workload workload; /* a cgroup's name is its whole path here */
	struct id_list pids;	  /* ascending; neither zombies nor schedtop itself */

	struct cgroup_mounts mounts;
	struct process_infos infos;
	uint64_t root_key; /* process_info_key() of the PID that was named, in case it is reused */
};

/*
 * Fails, suggesting near matches, if there is no such process or cgroup, and then needs no closing.
 * A cgroup may exist and be empty. Where hidepid applies, raise PRIVILEGE_SEE_TASKS around these.
 */
int workload_members_open(struct workload_members *members, const struct workload *workload,
			  struct error *error);
/* Lists them again. For a name or a tree, that reads one file of every process. */
void workload_members_update(struct workload_members *members);
void workload_members_close(struct workload_members *members);

#endif
