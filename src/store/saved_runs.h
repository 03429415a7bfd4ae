/* SPDX-License-Identifier: MIT */
/* Every run of some commands, kept by --compare-run --snapshot to be compared later. */
#ifndef SCHEDTOP_STORE_SAVED_RUNS_H
#define SCHEDTOP_STORE_SAVED_RUNS_H

#include "model/compare/comparison.h"
#include "parse/scan.h"
#include "store/output.h"

enum {
	MOST_SAVED_RUNS = 1000 /* of each command */
};
/* Eight commands with that many runs and every event fit. */
#define SAVED_RUNS_LIMIT (64 * MIB)

struct saved_runs;

struct saved_runs *saved_runs_new(const char *machine, const char *const *commands, int count);
void saved_runs_add(struct saved_runs *saved, int command, const struct compare_process *run,
		    const struct counter_table *counters);
int saved_runs_write(const struct saved_runs *saved, const struct destination *to,
		     struct error *error);
/* Takes NULL too. */
void saved_runs_free(struct saved_runs *saved);

bool saved_runs_recognise(struct span text);
/* Adds a side for each command. @name is the file's. */
int saved_runs_load(struct span text, const char *name, int session, struct comparison *comparison,
		    struct error *error);

#endif
