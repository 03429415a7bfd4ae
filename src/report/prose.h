/* SPDX-License-Identifier: MIT */
/* Lines for people, 72 columns wide to survive a mail. Other people's text is made safe. */
#ifndef SCHEDTOP_REPORT_PROSE_H
#define SCHEDTOP_REPORT_PROSE_H

#include <stdio.h>

#include "base/util.h"
#include "model/metrics/metric.h"

enum {
	PROSE_WIDTH = 72
};

/* Wraps; the first line starts with @lead, and the others with as many spaces. */
void prose_paragraph(FILE *out, const char *lead, const char *format, ...) PRINTF_LIKE(3, 4);
/* Exactly @width characters, or at most that many if @pad is false. */
void prose_name(FILE *out, const char *name, int width, bool pad);

/* Those of a table's metrics that are worth a column. */
struct columns {
	const struct metric *metrics[16];
	size_t count;
};

int prose_width(const struct columns *columns);
void prose_headings(FILE *out, const struct columns *columns);
void prose_cells(FILE *out, const struct columns *columns, const void *subject);

#endif
