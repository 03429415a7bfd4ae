// SPDX-License-Identifier: MIT
#include "model/groups/process_info.h"

#include <string.h>

const struct process_info *process_info_intern(struct intern_set *set,
					       const struct process_info *info)
{
	struct process_info copy;

	/* Any padding is compared too. */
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
