/* SPDX-License-Identifier: MIT */
/* The wait between polls, and the signals that end it. */
#ifndef SCHEDTOP_ENGINE_LOOP_H
#define SCHEDTOP_ENGINE_LOOP_H

#include <poll.h>
#include <stdbool.h>
#include <stdint.h>

#define NEVER UINT64_MAX

/* From now on INT, TERM and HUP ask the run to stop, and no longer kill. */
void loop_catch_stops(void);
/*
 * Like loop_catch_stops(), but those signals also make a blocked system call fail with EINTR. That
 * lasts until the next loop_catch_stops().
 */
void loop_interrupt_on_stops(void);
/*
 * Makes a closed pipe or a file size limit give a write error instead of killing us. The signals
 * are caught, not ignored, because a child would inherit SIG_IGN.
 */
void loop_catch_write_faults(void);
/* From now on, @signal wakes loop_wait(), and loop_take_signal() says whether it has come. */
void loop_watch_signal(int signal);
bool loop_take_signal(int signal);

/*
 * Whether a stop signal has come. Calling this also cancels the alarms that interrupt blocked calls
 * after such a signal.
 */
bool loop_stopping(void);
/*
 * Takes a stop signal that came from kill(2), or returns 0. Unlike one from the terminal, it has
 * not reached our children, so the caller passes it on.
 */
int loop_take_relayable_signal(void);

/* Sleeps until a descriptor is ready, a signal comes, or it is @until_ns on the monotonic clock. */
void loop_wait(struct pollfd *fds, nfds_t count, uint64_t until_ns);

#endif
