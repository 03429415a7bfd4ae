// SPDX-License-Identifier: MIT
/*
 * Overlapping runs find each other through fcntl() locks on the sysctl's own file, which the
 * kernel releases however a run ends. Each run that needs schedstats on holds one byte from
 * FIRST_USER_BYTE up, and the last of them turns schedstats off. They are write locks, so only
 * root can take one.
 */
#include "collect/control/sysctl.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "collect/control/guardian.h"
#include "collect/control/privilege.h"
#include "collect/kfile.h"

enum {
	MUTEX_BYTE = 0, /* held from looking for other runs until the sysctl is written */
	FIRST_USER_BYTE = 1,
	MAX_USERS = 1024,
	MUTEX_TRIES = 200,
	MUTEX_RETRY_US = 10000
};

static int sysctl_fd = -1; /* open while we are one of the runs that need schedstats */

/* Locks or unlocks some bytes of the file. A @length of 0 means all from @start on. */
static bool set_lock(short type, off_t start, off_t length)
{
	return !fcntl(sysctl_fd, F_OFD_SETLK,
		      &(struct flock){ .l_type = type, .l_start = start, .l_len = length });
}

/* Any user can block the mutex with a read lock, so after two seconds we go on without it. */
static void lock_mutex(void)
{
	for (int i = 0; i < MUTEX_TRIES && !set_lock(F_WRLCK, MUTEX_BYTE, 1) && errno == EAGAIN;
	     i++)
		usleep(MUTEX_RETRY_US);
}

static bool has_other_users(void)
{
	struct flock query = { .l_type = F_RDLCK, .l_start = FIRST_USER_BYTE };

	return !fcntl(sysctl_fd, F_OFD_GETLK, &query) && query.l_type != F_UNLCK;
}

static bool is_on(void)
{
	uint64_t on;

	return kfile_read_number(&on, SCHEDSTATS_SYSCTL) && on;
}

static bool write_sysctl(char digit)
{
	bool written;

	privilege_raise(PRIVILEGE_SYSCTL);
	written = pwrite(sysctl_fd, &digit, 1, 0) == 1;
	privilege_lower();
	return written;
}

/* Turns schedstats off, unless another run still needs them. The guardian may call it. */
static void leave(void *unused)
{
	(void)unused;
	lock_mutex();
	if (!has_other_users() && !write_sysctl('0'))
		warning("cannot turn schedstats off again; run: sudo sysctl kernel.sched_schedstats=0");
	set_lock(F_UNLCK, 0, 0);
}

static int explain_refusal(struct error *error)
{
	if (errno == EACCES || errno == EPERM)
		return error_set(
			error,
			"turning schedstats on needs root: use sudo, or run sudo sysctl kernel.sched_schedstats=1");
	return error_errno(error, "cannot write " SCHEDSTATS_SYSCTL);
}

/* Becomes one of the runs that need schedstats, and turns them on. */
static int join(struct error *error)
{
	guardian_keep_open(sysctl_fd);
	if (guardian_add(leave, NULL, error))
		return -1;
	for (int i = 0; i < MAX_USERS && !set_lock(F_WRLCK, FIRST_USER_BYTE + i, 1); i++)
		continue;
	if (write_sysctl('1'))
		return 0;
	explain_refusal(error);
	guardian_cancel(leave, NULL);
	return -1;
}

static void close_sysctl(void)
{
	set_lock(F_UNLCK, 0, 0);
	guardian_close(sysctl_fd);
	sysctl_fd = -1;
}

int schedstats_enable(struct error *error)
{
	uint64_t on;
	int result;

	if (kfile_is_foreign())
		return error_set(error, "nothing under --sysroot is ever changed");
	if (!kfile_read_number(&on, SCHEDSTATS_SYSCTL))
		return error_set(
			error,
			"this kernel has no kernel.sched_schedstats to turn on (CONFIG_SCHEDSTATS); see --doctor");
	if (sysctl_fd >= 0)
		return 0;
	sysctl_fd = kfile_open(O_WRONLY, SCHEDSTATS_SYSCTL);
	if (sysctl_fd < 0)
		return on ? 0 : explain_refusal(error);
	lock_mutex();
	if (is_on() && !has_other_users()) {
		close_sysctl();
		return 0;
	}
	result = join(error);
	if (result)
		close_sysctl();
	else
		set_lock(F_UNLCK, MUTEX_BYTE, 1);
	return result;
}

void schedstats_restore(void)
{
	if (sysctl_fd < 0)
		return;
	guardian_undo(leave, NULL);
	close_sysctl();
}

bool schedstats_enabled_by_us(void)
{
	return sysctl_fd >= 0;
}
