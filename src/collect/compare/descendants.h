/* SPDX-License-Identifier: MIT */
/*
 * A process and its descendants, other than schedtop and its own. /proc/PID/task/TID/children is
 * optional, so it goes by ppid.
 */
#ifndef SCHEDTOP_COLLECT_COMPARE_DESCENDANTS_H
#define SCHEDTOP_COLLECT_COMPARE_DESCENDANTS_H

#include "collect/kfile.h"

/* Zero-initialise all but the root. */
struct descendants {
	int root;
	struct id_list pids; /* ascending, the root among them; zombies and orphans stay */
	struct id_list seen; /* every process at the last call, none of which is read again */
};

void descendants_update(struct descendants *tree);
void descendants_free(struct descendants *tree);

#endif
