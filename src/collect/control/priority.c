// SPDX-License-Identifier: MIT
#include "collect/control/priority.h"

#include <sys/resource.h>

#include "collect/control/privilege.h"

static enum priority_state state;
static int original_nice;

int priority_nice(void)
{
	return getpriority(PRIO_PROCESS, 0);
}

void priority_raise(void)
{
	original_nice = priority_nice();
	privilege_raise(PRIVILEGE_SCHEDULE);
	state = setpriority(PRIO_PROCESS, 0, PRIO_MIN) ? PRIORITY_DENIED : PRIORITY_RAISED;
	privilege_lower();
}

/* Raising the nice value needs no privilege, so this cannot fail. */
void priority_restore(void)
{
	if (state == PRIORITY_RAISED)
		setpriority(PRIO_PROCESS, 0, original_nice);
}

enum priority_state priority_state(void)
{
	return state;
}
