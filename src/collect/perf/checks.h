/* SPDX-License-Identifier: MIT */
/* What --doctor says of perf events. */
#ifndef SCHEDTOP_COLLECT_PERF_CHECKS_H
#define SCHEDTOP_COLLECT_PERF_CHECKS_H

#include "collect/collector.h"
#include "model/sample/sample.h"

/* Fills in @check and returns true if no event could be opened on the sample's CPUs. */
bool perf_check_cpus_refused(const struct sample *sample, struct check *check);

#endif
