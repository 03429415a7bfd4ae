/* SPDX-License-Identifier: MIT */
/* The text of a header or a sample, as either kind of file gives it. */
#ifndef SCHEDTOP_STORE_READ_LINE_H
#define SCHEDTOP_STORE_READ_LINE_H

#include "parse/scan.h"

/* It is good until the next call on the file. Blank text stands for no sample, and is no fault. */
struct line {
	struct span text;
	size_t number;
	bool torn; /* the file ends in it */
};

#endif
