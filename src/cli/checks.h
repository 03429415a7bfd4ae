/* SPDX-License-Identifier: MIT */
/* Checks the files and workloads that a command line names, before anything is written. */
#ifndef SCHEDTOP_CLI_CHECKS_H
#define SCHEDTOP_CLI_CHECKS_H

#include "cli/options.h"
#include "engine/source.h"

/* Refuses an output that is also an input or another output, under whatever name. */
int files_check(const struct options *options, struct error *error);

/*
 * These fail, suggesting near matches, if a workload matches nothing. They replace the short name
 * of a cgroup with its path.
 */
int workloads_find_live(const struct selection *selection, struct error *error);
/*
 * Reads as many samples as the search needs. For a pipe that is still open, a workload that has not
 * appeared yet is only a warning.
 */
int workloads_find_in_replay(const struct selection *selection, struct source *source,
			     struct error *error);
/*
 * Checks that each workload occurs in one run of a diff, whose samples have been added up into
 * @window. Unlike the functions above, it leaves short names as they are.
 */
int workloads_find_in_window(const struct selection *selection, const struct interval *window,
			     struct error *error);

#endif
