/* SPDX-License-Identifier: MIT */
/*
 * What a process is, as opposed to what it did: its name, its user and where it came from. These
 * are interned, so each sample that has the process points to the same one.
 */
#ifndef SCHEDTOP_MODEL_GROUPS_PROCESS_INFO_H
#define SCHEDTOP_MODEL_GROUPS_PROCESS_INFO_H

#include <stdbool.h>
#include <stdint.h>

#include "base/intern.h"
#include "base/map.h"

enum {
	/* A process that has more ancestors than this is taken to have no parent. */
	MAX_PROCESS_DEPTH = 255,
	CMDLINE_SIZE = 512
};

struct process_info {
	/* The parent that it was first seen with, which stays even if it has exited. Or NULL. */
	const struct process_info *parent;
	uint64_t start_ticks; /* with the pid, names a process for good */
	int pid;
	int ppid;     /* its parent now: after that one's exit, init or a subreaper */
	uint32_t uid; /* effective */
	int depth;    /* how many ancestors it has; process_info_intern() sets it */
	/* Interned. */
	const char *name;
	const char *user;    /* the uid in digits, if it has no name */
	const char *cmdline; /* with spaces between the arguments; NULL if it was not read */
};

/* The strings of @info may be anywhere, but its parent must be interned. */
const struct process_info *process_info_intern(struct intern_set *set,
					       const struct process_info *info);
/* Holds it with its strings and ancestors, or does nothing for NULL. Returns @info. */
const struct process_info *process_info_hold(struct intern_set *set,
					     const struct process_info *info);

/* A key for a map, which an execve() does not change. */
static inline uint64_t process_info_key(const struct process_info *info)
{
	return map_pair(info->pid, (int)(uint32_t)info->start_ticks);
}

/* Whether it is the process @pid or a descendant. False for NULL. */
bool process_is_in_tree(const struct process_info *info, int pid);

#endif
