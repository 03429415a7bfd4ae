/* SPDX-License-Identifier: MIT */
/*
 * A workload is a set of tasks that the user names: "1234", "tree:1234", "cgroup:/a/b" or
 * "name:nginx". The word means nothing else in this program.
 */
#ifndef SCHEDTOP_MODEL_GROUPS_WORKLOAD_H
#define SCHEDTOP_MODEL_GROUPS_WORKLOAD_H

#include <limits.h>

#include "base/error.h"
#include "model/near_match.h"
#include "model/sample/thread.h"

enum workload_kind {
	WORKLOAD_PROCESS,
	WORKLOAD_TREE,
	WORKLOAD_CGROUP,
	WORKLOAD_NAME
};

struct workload {
	const char *spelling; /* as typed; not owned */
	enum workload_kind kind;
	int pid; /* of a process, or of the root of a tree */
	/* The name or the path. A cgroup's short name stays until a search finds its path. */
	char name[PATH_MAX];
};

/* Whether @text is digits, or starts with "tree:", "cgroup:" or "name:". */
bool workload_is_spelt(const char *text);
int workload_parse(struct workload *workload, const char *text, struct error *error);

/* What a workload may ask about a task. @process and @cgroup are NULL if they are unknown. */
struct workload_candidate {
	int pid;
	const char *comm; /* stands in for the name of an unknown process */
	const struct process_info *process;
	const char *cgroup;
};

bool workload_has(const struct workload *workload, const struct workload_candidate *candidate);
bool workload_has_cgroup(const struct workload *workload, const char *path);

/* Looks for a workload among what exists: begin, offer every candidate, and end. */
struct workload_search {
	struct workload *workload;
	bool found;
	char path[PATH_MAX];	   /* the cgroup that was found */
	char other_path[PATH_MAX]; /* a second one that has the same short name */
	struct near_matches near;
};

void workload_search_begin(struct workload_search *search, struct workload *workload);
void workload_search_offer(struct workload_search *search,
			   const struct workload_candidate *candidate);
/* Fails if it matched nothing, or two cgroups. Otherwise a cgroup's name becomes its path. */
int workload_search_end(struct workload_search *search, struct error *error);

#endif
