// SPDX-License-Identifier: MIT
#include "collect/workload/members.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/memory.h"

static void add_cgroup_members(void *context, const char *path)
{
	struct workload_members *members = context;

	cgroup_list_processes(&members->mounts.hierarchies[HIERARCHY_CPU], path, &members->pids);
}

static void list_candidates(struct workload_members *members)
{
	const struct workload *workload = &members->workload;
	struct id_list *pids = &members->pids;

	pids->count = 0;
	if (workload->kind == WORKLOAD_PROCESS) {
		*ARRAY_APPEND(pids->ids, pids->count) = workload->pid;
	} else if (workload->kind == WORKLOAD_CGROUP) {
		cgroup_walk(&members->mounts.hierarchies[HIERARCHY_CPU], workload->name,
			    add_cgroup_members, members);
		ARRAY_SORT(pids->ids, pids->count, order_by_int);
	} else {
		kfile_list(pids, "", "/proc");
	}
}

static bool is_member(struct workload_members *members, int pid)
{
	const struct workload *workload = &members->workload;
	const struct process_info *info;

	if (workload->kind == WORKLOAD_CGROUP)
		return true;
	info = process_infos_refresh(&members->infos, pid);
	if (!info || process_infos_is_zombie(&members->infos, pid))
		return false;
	if (workload->kind == WORKLOAD_NAME)
		return workload_has(workload, &(struct workload_candidate){ .process = info });
	while (info && process_info_key(info) != members->root_key)
		info = info->parent;
	return info != NULL;
}

void workload_members_update(struct workload_members *members)
{
	const int self = kfile_is_foreign() ? 0 : getpid();
	struct id_list *pids = &members->pids;
	size_t kept = 0;

	process_infos_next_poll(&members->infos);
	list_candidates(members);
	/* A process whose threads are in several groups is listed in each. */
	for (size_t i = 0; i < pids->count; i++)
		if (pids->ids[i] != self && (!kept || pids->ids[i] != pids->ids[kept - 1]) &&
		    is_member(members, pids->ids[i]))
			pids->ids[kept++] = pids->ids[i];
	pids->count = kept;
}

static void offer_cgroup(void *search, const char *path)
{
	workload_search_offer(search, &(struct workload_candidate){ .cgroup = path });
}

/* A listing of /proc has no threads, though /proc/TID can be opened. */
static void offer_processes(struct workload_members *members, struct workload_search *search)
{
	const struct workload *workload = &members->workload;

	kfile_list(&members->pids, "", "/proc");
	for (size_t i = 0; i < members->pids.count; i++) {
		const int pid = members->pids.ids[i];
		const struct process_info *info = !workload->pid || pid == workload->pid
							  ? process_infos_get(&members->infos, pid)
							  : NULL;

		if (!info)
			continue;
		members->root_key = process_info_key(info);
		workload_search_offer(search,
				      &(struct workload_candidate){ .pid = pid, .process = info });
	}
}

int workload_members_open(struct workload_members *members, const struct workload *workload,
			  struct error *error)
{
	const struct hierarchy *cpu = &members->mounts.hierarchies[HIERARCHY_CPU];
	struct workload_search search;

	*members = (struct workload_members){ .workload = *workload };
	workload_search_begin(&search, &members->workload);
	if (workload->kind == WORKLOAD_CGROUP) {
		cgroup_mounts_find(&members->mounts);
		if (!cpu->version)
			return error_set(error, "'%s': no cgroup hierarchy is mounted",
					 workload->spelling);
		cgroup_walk(cpu, cpu->root, offer_cgroup, &search);
	} else {
		offer_processes(members, &search);
	}
	if (workload_search_end(&search, error)) {
		workload_members_close(members);
		return -1;
	}
	workload_members_update(members);
	return 0;
}

void workload_members_close(struct workload_members *members)
{
	process_infos_free(&members->infos);
	free(members->pids.ids);
}
