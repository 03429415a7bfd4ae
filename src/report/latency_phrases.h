/* SPDX-License-Identifier: MIT */
/* Wording about --exact and waits, for text reports and the dashboard. Not safe to print raw. */
#ifndef SCHEDTOP_REPORT_LATENCY_PHRASES_H
#define SCHEDTOP_REPORT_LATENCY_PHRASES_H

#include "report/phrases.h"

/* How many switches --exact followed, what it lost, and what that cost. */
struct sentence phrase_switch_log(const struct interval *interval);

#endif
