// SPDX-License-Identifier: MIT
#include "collect/perf/perf.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "collect/control/privilege.h"
#include "collect/kfile.h"

static enum reason reason_for(int number, const struct perf_event_attr *attr)
{
	switch (number) {
	case EACCES:
		return REASON_DENIED;
	case EPERM:
		return REASON_FILTERED;
	case EMFILE:
	case ENFILE:
		return REASON_NO_DESCRIPTORS;
	case ESRCH:
		return REASON_EXITED;
	case ENOENT:
		/* Every PMU counts cycles, so if that event is unknown the machine has no PMU. */
		if (attr->type == PERF_TYPE_HARDWARE &&
		    (uint32_t)attr->config == PERF_COUNT_HW_CPU_CYCLES)
			return REASON_NO_PMU;
		return REASON_UNSUPPORTED;
	default:
		return REASON_UNSUPPORTED;
	}
}

static int open_once(struct perf_event_attr *attr, int tid, int cpu, int group)
{
	const unsigned long cgroup = tid >= 0 && cpu >= 0 ? PERF_FLAG_PID_CGROUP : 0;

	return (int)syscall(SYS_perf_event_open, attr, tid, cpu, group,
			    PERF_FLAG_FD_CLOEXEC | cgroup);
}

/*
 * Apple's PMU, and any PMU that a running guest has been given, answer EOPNOTSUPP without
 * exclude_guest. A PMU with PERF_PMU_CAP_NO_EXCLUDE answers EINVAL with it.
 */
static bool objects_to_exclude_guest(const struct perf_event_attr *attr)
{
	return !attr->exclude_host && errno == (attr->exclude_guest ? EINVAL : EOPNOTSUPP);
}

int perf_open(struct perf_event_attr *attr, int tid, int cpu, int group, enum reason *why)
{
	int fd;

	attr->size = sizeof(*attr);
	privilege_raise(PRIVILEGE_PERF);
	fd = open_once(attr, tid, cpu, group);
	if (fd < 0 && objects_to_exclude_guest(attr)) {
		attr->exclude_guest = !attr->exclude_guest;
		fd = open_once(attr, tid, cpu, group);
	}
	privilege_lower();
	if (fd >= 0 && !descriptor_may_keep(fd)) {
		close(fd);
		fd = -1;
		errno = EMFILE;
	}
	*why = fd < 0 ? reason_for(errno, attr) : REASON_NONE;
	return fd;
}

struct perf_count perf_read(int fd)
{
	uint64_t words[3];

	if (read(fd, words, sizeof(words)) != sizeof(words))
		return (struct perf_count){ .why = REASON_NOT_COUNTED };
	return (struct perf_count){ words[0], words[1], words[2], REASON_NONE };
}
