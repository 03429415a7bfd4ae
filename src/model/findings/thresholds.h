/* SPDX-License-Identifier: MIT */
/* Every threshold of every finding. docs/findings.md gives the reasons. */
#ifndef SCHEDTOP_MODEL_FINDINGS_THRESHOLDS_H
#define SCHEDTOP_MODEL_FINDINGS_THRESHOLDS_H

/* An interval shorter than this holds too few ticks to judge, and is not examined. */
#define LEAST_EXAMINED_S 0.04

/*
 * A report also lists an unconfirmed finding that showed in this many intervals, if it cost either
 * this share of the run or this many seconds.
 */
#define RECURRING_INTERVALS 3
#define RECURRING_COST_SHARE 0.01
#define RECURRING_COST_S 10

/* A CPU is crowded when it is this busy and has this many tasks waiting. */
#define CROWDED_BUSY_SHARE 0.7
#define CROWDED_QUEUE 0.5
/* A task that waits for less of the interval than this is not counted as a victim. */
#define WAITER_SHARE 0.02
/* A contender that waits this much would use any CPU that its affinity allows. */
#define PRINCIPAL_WAIT_SHARE 0.2
/* A victim goes ahead of another in a finding only if it lost this many times as much. */
#define PRINCIPAL_RATIO 2
/* A cause is named when it accounts for this much of a crowded CPU's queue. */
#define CAUSE_QUEUE 0.4
/* A CPU that is less busy than this has room for another task. */
#define SPARE_BUSY_SHARE 0.5
/* The balancer is blamed only for leaving a CPU less busy than this. */
#define IDLE_BUSY_SHARE 0.25

#define OVERLOADED_BUSY_SHARE 0.85
#define OVERLOADED_QUEUE 0.4
#define OVERLOADED_CONCLUSIVE_QUEUE 4
#define OVERLOADED_HUGE_QUEUE 16

#define THROTTLED_TIME_SHARE 0.05
#define THROTTLED_CONCLUSIVE_S 0.2
#define THROTTLED_WAIT_SHARE 0.005

#define STARVED_RUN_SHARE 0.12
#define STARVED_WAIT_SHARE 0.6
#define REALTIME_HOLD_SHARE 0.7

#define RT_LIMIT_USED 0.7
#define RT_STOPPED_SHARE 0.01
#define RT_LOW_LIMIT 0.9
#define RT_QUEUED_WAIT_SHARE 0.05
#define OVERRUN_WAIT_SHARE 0.05
#define OVERRUN_BUDGET_USED 0.85

#define INTERRUPTS_PCT 25
#define INTERRUPTED_DEMAND 0.3
#define OWN_SOFTIRQ_RATIO 2

#define YIELDS_PER_S 2000
#define YIELD_SYSTEM_PCT 15
#define YIELD_DEMAND 0.5

/* A cause is named only if it accounts for this part of the victim's wait. */
#define MAIN_CAUSE_PART 0.5
/* A noisy neighbour needs this larger part while other tasks overload the machine too. */
#define MAIN_CAUSE_PART_IN_OVERLOAD 0.8
/* A cgroup below the noisy one is named in its place if it caused this part of the delay. */
#define MAIN_MEMBER_PART 0.7

#define OUTWEIGHED_WAIT_SHARE 0.3
#define OUTWEIGHED_RUN_PART 0.15
#define OUTWEIGHED_RATIO 4
/* With weights this far apart, a victim that gets up to a third of its demand still counts. */
#define FAR_OUTWEIGHED_RATIO 16
#define FAR_OUTWEIGHED_RUN_PART 0.33

/* Five nice steps are a third of the weight. */
#define NICED_RATIO 3
#define NICE_IGNORED_RUN_SHARE 0.25
#define NICE_IGNORED_WAIT_SHARE 0.15
#define NICE_IGNORED_WAIT_PART 0.2

#define STORM_QUEUE 0.2
#define STORM_THREADS 8
#define STORM_WAKEUPS_PER_S 200
#define STORM_RUN_LENGTH_S 0.001
#define STORM_WAIT_PER_RUN 2
#define STORM_BUSY_SHARE 0.7

/* A run length is the time that a task runs between two sleeps. */
#define NEIGHBOUR_WAIT_SHARE 0.02
#define NEIGHBOUR_RUN_SHARE 0.005
#define NEIGHBOUR_WAIT_PER_RUN 0.15
#define NEIGHBOUR_SPINNER_WAIT_PER_RUN 1.5
#define NEIGHBOUR_HOG_SHARE 0.6
#define NEIGHBOUR_WEIGHT_RATIO 2
#define NEIGHBOUR_DEMAND_RATIO 2.5
#define NEIGHBOUR_RUN_LENGTH_S 0.002
#define NEIGHBOUR_RUN_LENGTH_RATIO 10
#define NEIGHBOUR_MEAN_WAIT_S 0.001
#define NEIGHBOUR_CONCLUSIVE_S 0.1
#define CPU_BOUND_RUN_LENGTH_S 0.03

#define SMT_BUSY_SHARE 0.8
#define SMT_TASK_SHARE 0.6
#define SMT_LOSS 0.25

#define CROSS_NODE_PER_S 1000
#define CROSS_NODE_PCT 25

#define STEAL_PCT 10

#endif
