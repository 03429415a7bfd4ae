// SPDX-License-Identifier: MIT
#include "collect/control/priority.h"

#include <sys/resource.h>

#include "collect/collector.h"
#include "collect/control/privilege.h"

static enum {
	PRIORITY_KEPT, /* priority_raise() was not called */
	PRIORITY_RAISED,
	PRIORITY_DENIED,
} state;
static int original_nice;

void priority_raise(void)
{
	original_nice = getpriority(PRIO_PROCESS, 0);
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

static void priority_check(void *unused, const struct sample *sample, struct checks *checks)
{
	struct check *check = check_add(checks, "priority", "priority");

	(void)unused;
	(void)sample;
	if (state == PRIORITY_RAISED) {
		check_state(
			check, true,
			"schedtop runs at nice %d, to stay on time under overload; a launched command does not",
			getpriority(PRIO_PROCESS, 0));
		return;
	}
	check_state(check, false, "schedtop stays at nice %d, so overload can delay its polls",
		    getpriority(PRIO_PROCESS, 0));
	if (state == PRIORITY_DENIED)
		check_remedy(check, "Run schedtop with sudo, or give it CAP_SYS_NICE:",
			     "sudo setcap cap_sys_nice+p \"$(command -v schedtop)\"");
	else
		check_remedy(check, "Run it without --keep-priority and --sysroot.", NULL);
}

const struct collector priority_collector = { .check = priority_check };
