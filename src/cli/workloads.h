/* SPDX-License-Identifier: MIT */
/* Looking for the workloads of -w in a source, before anything is shown. */
#ifndef SCHEDTOP_CLI_WORKLOADS_H
#define SCHEDTOP_CLI_WORKLOADS_H

#include "engine/source.h"

/*
 * These fail, suggesting near matches, if a workload matches nothing. They replace the short name
 * of a cgroup with its path.
 */
int workloads_find_live(const struct selection *selection, struct error *error);
/* Reads as far as it must. What a pipe has not brought yet is only warned of. */
int workloads_find_in_replay(const struct selection *selection, struct source *source,
			     struct error *error);
/* For a run of a diff, which has been read and narrowed already. It changes no name. */
int workloads_find_in_window(const struct selection *selection, const struct interval *window,
			     struct error *error);

#endif
