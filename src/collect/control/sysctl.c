// SPDX-License-Identifier: MIT
#include "collect/control/sysctl.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "collect/control/guardian.h"
#include "collect/control/privilege.h"
#include "collect/kfile.h"

static bool enabled_by_us;

static bool write_switch(char digit)
{
	bool written;
	int fd;

	privilege_raise(PRIVILEGE_SYSCTL);
	fd = kfile_open(O_WRONLY, SCHEDSTATS_SYSCTL);
	written = fd >= 0 && write(fd, &digit, 1) == 1;
	if (fd >= 0)
		close(fd);
	privilege_lower();
	return written;
}

static void switch_off(void *unused)
{
	(void)unused;
	if (!write_switch('0'))
		warning("cannot turn schedstats off again; run: sudo sysctl kernel.sched_schedstats=0");
}

static int explain_refusal(struct error *error)
{
	if (errno == EACCES || errno == EPERM)
		return error_set(
			error,
			"turning schedstats on needs root: use sudo, or run sudo sysctl kernel.sched_schedstats=1");
	return error_errno(error, "cannot write " SCHEDSTATS_SYSCTL);
}

int schedstats_enable(struct error *error)
{
	uint64_t on;

	if (kfile_is_foreign())
		return error_set(error, "nothing under --sysroot is ever changed");
	if (!kfile_read_number(&on, SCHEDSTATS_SYSCTL))
		return error_set(
			error,
			"this kernel has no kernel.sched_schedstats to turn on (CONFIG_SCHEDSTATS); see --doctor");
	if (on)
		return 0;
	if (!enabled_by_us && guardian_add(switch_off, NULL, error))
		return -1;
	if (write_switch('1')) {
		enabled_by_us = true;
		return 0;
	}
	explain_refusal(error);
	guardian_cancel(switch_off, NULL);
	enabled_by_us = false;
	return -1;
}

void schedstats_restore(void)
{
	guardian_undo(switch_off, NULL);
	enabled_by_us = false;
}

bool schedstats_enabled_by_us(void)
{
	return enabled_by_us;
}
