/* SPDX-License-Identifier: MIT */
/*
 * /proc/schedstat, versions 15 to 17 and the forms that vendors have given them. The text may hold
 * several dumps, one after another, and lines of other text around them.
 */
#ifndef SCHEDTOP_PARSE_SCHEDSTAT_H
#define SCHEDTOP_PARSE_SCHEDSTAT_H

#include "model/sample/sample.h"
#include "parse/scan.h"

struct schedstat_reader {
	struct span rest;
	size_t line; /* the last one read */
	int version; /* of the last dump, even if it was refused */
};

/* Whether a line is the one that begins a dump. */
bool schedstat_is_first_line(struct span line);

/*
 * Reads the next dump into @sample, leaving unnamed domains unnamed. Returns 1, or 0 if there are
 * no more, or -1 with an error that begins with the line's number.
 */
int schedstat_read(struct schedstat_reader *reader, struct sample *sample, struct error *error);

#endif
