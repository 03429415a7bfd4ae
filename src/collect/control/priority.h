/* SPDX-License-Identifier: MIT */
/*
 * Our own nice value. Beside 400 runnable tasks, a nice-0 schedtop gets too little of a CPU to
 * finish a poll within the delay.
 *
 * We take no real-time policy, under which a long scan would starve the work that we measure.
 * We also leave /proc/self/autogroup and our cgroup's weight alone: the shell and a launched
 * command share them with us.
 */
#ifndef SCHEDTOP_COLLECT_CONTROL_PRIORITY_H
#define SCHEDTOP_COLLECT_CONTROL_PRIORITY_H

/* Goes to nice -20, if CAP_SYS_NICE or RLIMIT_NICE allows. Call it before the first scan. */
void priority_raise(void);
/* For a forked child: goes back to the nice value that we were started with. */
void priority_restore(void);

#endif
