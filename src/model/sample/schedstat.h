/* SPDX-License-Identifier: MIT */
/*
 * The fields of /proc/schedstat, in one order for every version. A domain's counters are three
 * blocks, one for each state that a CPU can be in when it balances, and then a tail.
 */
#ifndef SCHEDTOP_MODEL_SAMPLE_SCHEDSTAT_H
#define SCHEDTOP_MODEL_SAMPLE_SCHEDSTAT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum cpu_field {
	CPU_YLD_COUNT,
	CPU_ARRAY_EXP,
	CPU_SCHED_COUNT,
	CPU_SCHED_GOIDLE,
	CPU_TTWU_COUNT,
	CPU_TTWU_LOCAL,
	/* These count even while schedstats are off. */
	CPU_RQ_CPU_TIME,
	CPU_RUN_DELAY,
	CPU_PCOUNT,
	NR_CPU_FIELDS
};

enum balance_kind {
	BALANCE_BUSY,
	BALANCE_IDLE,
	BALANCE_NEWIDLE,
	NR_BALANCE_KINDS
};

enum balance_field {
	LB_COUNT,
	LB_BALANCED,
	LB_FAILED,
	LB_IMBALANCE, /* version 17 splits this into the next four */
	LB_IMBALANCE_LOAD,
	LB_IMBALANCE_UTIL,
	LB_IMBALANCE_TASK,
	LB_IMBALANCE_MISFIT,
	LB_GAINED,
	LB_HOT_GAINED,
	LB_NOBUSYQ,
	LB_NOBUSYG,
	NR_BALANCE_FIELDS
};

#define LB(kind, field) ((kind)*NR_BALANCE_FIELDS + (field))

enum domain_field {
	ALB_COUNT = LB(NR_BALANCE_KINDS, 0),
	ALB_FAILED,
	ALB_PUSHED,
	SBE_COUNT,
	SBE_BALANCED,
	SBE_PUSHED,
	SBF_COUNT,
	SBF_BALANCED,
	SBF_PUSHED,
	TTWU_WAKE_REMOTE,
	TTWU_MOVE_AFFINE,
	TTWU_MOVE_BALANCE,
	NR_DOMAIN_FIELDS
};

/* Whether a field adds up amounts of imbalance, where the others count events. */
bool field_is_amount(int field);
bool field_exists(int field, bool split_imbalance);

/* Which field each column of a domain line holds, in one version of /proc/schedstat. */
struct domain_layout {
	size_t nr_columns;
	uint8_t fields[NR_DOMAIN_FIELDS];
};

struct domain_layout domain_layout(bool split_imbalance, bool idle_first);

#endif
