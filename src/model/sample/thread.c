// SPDX-License-Identifier: MIT
#include "model/sample/thread.h"

#include <assert.h>
#include <string.h>

const struct process_info *process_info_intern(struct intern_set *set,
					       const struct process_info *info)
{
	struct process_info copy;

	/* Interning compares every byte, padding included. */
	memset(&copy, 0, sizeof(copy));
	if (info->parent && info->parent->depth < MAX_PROCESS_DEPTH) {
		copy.parent = process_info_hold(set, info->parent);
		copy.depth = info->parent->depth + 1;
	}
	copy.start_ticks = info->start_ticks;
	copy.pid = info->pid;
	copy.ppid = info->ppid;
	copy.uid = info->uid;
	copy.name = intern_text_in(set, info->name);
	copy.user = intern_text_in(set, info->user);
	copy.cmdline = info->cmdline ? intern_text_in(set, info->cmdline) : NULL;
	return intern_in(set, &copy, sizeof(copy));
}

const struct process_info *process_info_hold(struct intern_set *set,
					     const struct process_info *info)
{
	for (const struct process_info *each = info; each; each = each->parent) {
		intern_hold(set, each);
		intern_hold(set, each->name);
		intern_hold(set, each->user);
		intern_hold(set, each->cmdline);
	}
	return info;
}

bool process_is_in_tree(const struct process_info *info, int pid)
{
	for (; info; info = info->parent)
		if (info->pid == pid)
			return true;
	return false;
}

static_assert(NR_THREAD_COUNTERS < 32, "widen the masks of counters");

#define THREAD_COUNTER_ROW(id, name, source, help) [id] = { name, source },
const struct thread_counter_row thread_counters[NR_THREAD_COUNTERS] = { THREAD_COUNTERS(
	THREAD_COUNTER_ROW) };

const char *policy_name(int policy)
{
	static const char *const names[NR_POLICIES] = {
		[POLICY_OTHER] = "other", [POLICY_FIFO] = "fifo", [POLICY_RR] = "rr",
		[POLICY_BATCH] = "batch", [POLICY_IDLE] = "idle", [POLICY_DEADLINE] = "deadline",
		[POLICY_EXT] = "ext",
	};

	return policy >= 0 && policy < NR_POLICIES && names[policy] ? names[policy] : "unknown";
}

bool policy_is_realtime(int policy)
{
	return policy == POLICY_FIFO || policy == POLICY_RR || policy == POLICY_DEADLINE;
}
