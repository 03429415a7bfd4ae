/* SPDX-License-Identifier: MIT */
/* The clocks, in nanoseconds and as text. */
#ifndef SCHEDTOP_BASE_CLOCK_H
#define SCHEDTOP_BASE_CLOCK_H

#include <stdint.h>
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

/* Converts a time on CLOCK_BOOTTIME to clock ticks, rounded down as a task's start time is. */
static inline uint64_t ticks_of(uint64_t boottime_ns)
{
	return boottime_ns / (NS_PER_S / (uint64_t)sysconf(_SC_CLK_TCK));
}

static inline uint64_t ticks_since_boot(void)
{
	return ticks_of(clock_ns(CLOCK_BOOTTIME));
}

/* The wall clock for people, in the local zone. An unknown time is 0, and gives "". */
enum walltime_style {
	WALLTIME_CLOCK, /* 03:10:05 */
	WALLTIME_SHORT, /* 12-24 03:10 */
	WALLTIME_DAY,	/* 12-24 03:10:05 */
	WALLTIME_DATE,	/* 2026-12-24 03:10:05 */
	WALLTIME_ZONE,	/* 2026-12-24 03:10:05 +0100 */
};

/* Returned by value, so walltime_format(...).text can be an argument. */
struct walltime_text {
	char text[64];
};

struct walltime_text walltime_format(uint64_t unix_ns, enum walltime_style style);
/* Formats a time with its date, unless that is also the date of @before_ns. */
struct walltime_text walltime_format_after(uint64_t unix_ns, uint64_t before_ns);
/*
 * "2026-12-24 03:10:05 to 03:12:00 +0100". The end has its own date if that differs, and the start
 * has its own offset if that differs, as when summer time ends.
 */
struct walltime_text walltime_format_span(uint64_t from_ns, uint64_t to_ns);

#endif
