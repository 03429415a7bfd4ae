/* SPDX-License-Identifier: MIT */
/* The clocks, in nanoseconds. */
#ifndef SCHEDTOP_BASE_CLOCK_H
#define SCHEDTOP_BASE_CLOCK_H

#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "base/util.h"

static inline uint64_t timespec_ns(struct timespec time)
{
	return (uint64_t)time.tv_sec * NS_PER_S + (uint64_t)time.tv_nsec;
}

/* User and system time together. */
static inline uint64_t rusage_cpu_ns(const struct rusage *usage)
{
	return (uint64_t)(usage->ru_utime.tv_sec + usage->ru_stime.tv_sec) * NS_PER_S +
	       (uint64_t)(usage->ru_utime.tv_usec + usage->ru_stime.tv_usec) * NS_PER_US;
}

/* For the system's clocks, which cannot fail. */
static inline uint64_t clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return timespec_ns(now);
}

static inline uint64_t monotonic_ns(void)
{
	return clock_ns(CLOCK_MONOTONIC);
}

/* A time on CLOCK_BOOTTIME in the unit of a task's start time, and rounded down as that is. */
static inline uint64_t ticks_of(uint64_t boottime_ns)
{
	return boottime_ns / (NS_PER_S / (uint64_t)sysconf(_SC_CLK_TCK));
}

static inline uint64_t ticks_since_boot(void)
{
	return ticks_of(clock_ns(CLOCK_BOOTTIME));
}

#endif
