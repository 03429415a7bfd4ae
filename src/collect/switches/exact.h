/* SPDX-License-Identifier: MIT */
/* --exact: following every context switch, with BPF where it loads and otherwise with perf. */
#ifndef SCHEDTOP_COLLECT_SWITCHES_EXACT_H
#define SCHEDTOP_COLLECT_SWITCHES_EXACT_H

#include "base/error.h"
#include "collect/collector.h"

/* From the second poll after this, samples have a switch log. The error says what is needed. */
int exact_start(struct collection *collection, const struct sample *latest, struct error *error);
void exact_stop(struct collection *collection);

/* Whether it has been started and reads perf's records, which overflow far sooner than BPF's maps.
 */
bool exact_uses_perf(const struct collection *collection);
/* Why waits are not timed although it has been started; NULL if they are. */
const char *exact_why_no_bpf(const struct collection *collection);

#endif
