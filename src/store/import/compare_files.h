/* SPDX-License-Identifier: MIT */
/* Comparing files of perf stat output. */
#ifndef SCHEDTOP_STORE_IMPORT_COMPARE_FILES_H
#define SCHEDTOP_STORE_IMPORT_COMPARE_FILES_H

#include "base/error.h"
#include "model/compare/comparison.h"

/* Each is read once, from start to end, so it may be a pipe; "-" is standard input. */
struct comparison *compare_files(const char *const *paths, int count, struct error *error);

#endif
