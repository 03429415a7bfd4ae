/* SPDX-License-Identifier: MIT */
/* Reading an interval that ends at a folded sample (fold.h). */
#ifndef SCHEDTOP_MODEL_FOLD_UNFOLD_H
#define SCHEDTOP_MODEL_FOLD_UNFOLD_H

#include "model/interval/interval.h"

/* The enum cpu_tally of each of a CPU's fold_totals. */
extern const int folded_cpu_tallies[NR_FOLDED_TALLIES];

/* Gives the CPUs the figures that the recorder had, and counts what was folded. */
void unfold_totals(struct interval *interval);

/*
 * The rules for findings reason about single threads. This gives the interval's tasks with each sum
 * split into as many equal ones as went into it. The caller frees the table.
 */
struct task_table unfold_tasks(const struct interval *interval);

#endif
