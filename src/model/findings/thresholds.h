/* SPDX-License-Identifier: MIT */
/* Every threshold of every finding. docs/findings.md gives the reasons. */
#ifndef SCHEDTOP_MODEL_FINDINGS_THRESHOLDS_H
#define SCHEDTOP_MODEL_FINDINGS_THRESHOLDS_H

/* Shorter intervals are too few ticks to judge. */
#define LEAST_EXAMINED_S 0.04

/* A report lists what showed this often and cost this share of the run, or this much time. */
#define RECURRING_INTERVALS 3
#define RECURRING_COST_SHARE 0.01
#define RECURRING_COST_S 10

/* A CPU is crowded when it is this busy and has this many tasks waiting. */
#define CROWDED_BUSY_SHARE 0.7
#define CROWDED_QUEUE 0.5
/* A task that waits less than the first is passing through; one is named from the second up. */
#define WAITER_SHARE 0.02
#define PRINCIPAL_WAIT_SHARE 0.2
/* A cause is named when it accounts for this much of a crowded CPU's queue. */
#define CAUSE_QUEUE 0.4
/* A CPU has room for more below the first; the balancer is blamed only below the second. */
#define ROOMY_BUSY_SHARE 0.5
#define IDLE_BUSY_SHARE 0.25

#define OVERLOADED_BUSY_SHARE 0.85
#define OVERLOADED_QUEUE 0.4
#define OVERLOADED_CONCLUSIVE_QUEUE 4

#define THROTTLED_TIME_SHARE 0.05
#define THROTTLED_CONCLUSIVE_S 0.2
#define THROTTLED_WAIT_SHARE 0.005

#define STARVED_RUN_SHARE 0.12
#define STARVED_WAIT_SHARE 0.6
#define REALTIME_HOLD_SHARE 0.7

#define CROSS_NODE_PER_S 1000
#define CROSS_NODE_PCT 25

#define STEAL_PCT 10

#endif
