/* SPDX-License-Identifier: MIT */
/* Comparing files: perf stat's output, or the runs that --compare-run saved. */
#ifndef SCHEDTOP_STORE_IMPORT_COMPARE_FILES_H
#define SCHEDTOP_STORE_IMPORT_COMPARE_FILES_H

#include "base/error.h"
#include "model/compare/comparison.h"

/* Each is read once, from start to end, so it may be a pipe; "-" is standard input. */
struct comparison *compare_files(const char *const *paths, int count, struct error *error);
/* Adds a side for a file of perf stat, and one for each command of saved runs. */
int compare_add_file(struct comparison *comparison, const char *path, struct error *error);
/* Whether it is a file of saved runs. A pipe is not looked into, as that would use it up. */
bool compare_file_has_runs(const char *path);

#endif
