/* SPDX-License-Identifier: MIT */
/* Takes samples of this machine, or of the one under --sysroot, by running every collector. */
#ifndef SCHEDTOP_COLLECT_COLLECTION_H
#define SCHEDTOP_COLLECT_COLLECTION_H

#include <poll.h>

#include "base/error.h"
#include "collect/collector.h"

enum {
	MOST_COLLECTOR_FDS = 4
};

/* The caller has set the selection and the limit, and zeroed the rest. */
void collection_open(struct collection *collection);
struct sample *collection_poll(struct collection *collection, struct error *error);
void collection_close(struct collection *collection);

/* Fills entries for poll(2) and gives their number; afterwards, serves those that are ready. */
size_t collection_fds(const struct collection *collection, struct pollfd *fds);
void collection_drain(struct collection *collection, const struct pollfd *fds);

/* The caller frees the items. */
struct checks collection_check(const struct collection *collection, const struct sample *latest);

#endif
