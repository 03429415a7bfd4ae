/* SPDX-License-Identifier: MIT */
/* Comparing two files of perf stat output. */
#ifndef SCHEDTOP_STORE_IMPORT_COMPARE_FILES_H
#define SCHEDTOP_STORE_IMPORT_COMPARE_FILES_H

#include "base/error.h"
#include "model/compare/comparison.h"

/* Each is read once, from start to end, so it may be a pipe; "-" is standard input. */
int compare_files(const char *a, const char *b, struct comparison *comparison, struct error *error);

#endif
