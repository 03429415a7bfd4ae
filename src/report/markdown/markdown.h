/* SPDX-License-Identifier: MIT */
/* GitHub's Markdown. All text is escaped, so that a command or a name cannot become markup. */
#ifndef SCHEDTOP_REPORT_MARKDOWN_MARKDOWN_H
#define SCHEDTOP_REPORT_MARKDOWN_MARKDOWN_H

#include <stddef.h>
#include <stdio.h>

void markdown_text(FILE *out, const char *text);
/* @lead is markup, such as "- ". Prints nothing for an empty @text, and else a blank line after. */
void markdown_paragraph(FILE *out, const char *lead, const char *text);
/* Starts a table, whose first @nr_left columns are aligned left and the others right. */
void markdown_headings(FILE *out, const char *const *cells, size_t count, size_t nr_left);
void markdown_row(FILE *out, const char *const *cells, size_t count);

#endif
