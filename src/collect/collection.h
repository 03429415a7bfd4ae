/* SPDX-License-Identifier: MIT */
/*
 * Takes samples of this machine, or of the one under --sysroot.
 *
 * A poll begins with the clock, /proc/stat and /proc/schedstat, which make the sample. Every
 * collector then adds its part: first all that is quick to read, so that those counters are from
 * one moment, and then what is slow, such as the threads. Between polls, a collector that gets
 * events from the kernel can ask to be woken to drain them.
 */
#ifndef SCHEDTOP_COLLECT_COLLECTION_H
#define SCHEDTOP_COLLECT_COLLECTION_H

#include <poll.h>

#include "base/error.h"
#include "collect/collector.h"

enum {
	MOST_COLLECTOR_FDS = 4
};

/* Set @collection->selection and scan_limit_ns first, and zero the rest. */
void collection_open(struct collection *collection);
struct sample *collection_poll(struct collection *collection, struct error *error);
void collection_close(struct collection *collection);

/*
 * collection_fds() fills in entries for poll(2) and returns how many. After the poll(2),
 * collection_drain() drains each collector whose entry is ready.
 */
size_t collection_fds(const struct collection *collection, struct pollfd *fds);
void collection_drain(struct collection *collection, const struct pollfd *fds);

/* The caller frees the items. */
struct checks collection_check(const struct collection *collection, const struct sample *latest);

#endif
