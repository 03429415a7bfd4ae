// SPDX-License-Identifier: MIT
#include "model/sample/sched.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/util.h"

bool field_is_amount(int field)
{
	const int column = field % NR_BALANCE_FIELDS;

	return field < ALB_COUNT && column >= LB_IMBALANCE && column <= LB_IMBALANCE_MISFIT;
}

bool field_exists(int field, bool split_imbalance)
{
	return !field_is_amount(field) ||
	       (field % NR_BALANCE_FIELDS != LB_IMBALANCE) == split_imbalance;
}

struct domain_layout domain_layout(bool split_imbalance, bool idle_first)
{
	struct domain_layout layout = { 0 };

	for (int place = 0; place < NR_DOMAIN_FIELDS; place++) {
		int field = place;

		if (idle_first && place < LB(BALANCE_NEWIDLE, 0))
			field = (place + NR_BALANCE_FIELDS) % LB(BALANCE_NEWIDLE, 0);
		if (field_exists(field, split_imbalance))
			layout.fields[layout.nr_columns++] = (uint8_t)field;
	}
	return layout;
}

static int by_cpu_and_name(const void *left, const void *right)
{
	const struct interrupt_count *a = left, *b = right;

	if (a->cpu != b->cpu)
		return ORDER(a->cpu, b->cpu);
	return a->soft != b->soft ? ORDER(a->soft, b->soft) : strcmp(a->name, b->name);
}

const struct autogroup *sched_autogroup(const struct sched_sample *sched, int pid)
{
	return ARRAY_FIND(&pid, sched->autogroups, sched->nr_autogroups, order_by_int);
}

const struct deadline_budget *sched_budget(const struct sched_sample *sched, int tid)
{
	return ARRAY_FIND(&tid, sched->budgets, sched->nr_budgets, order_by_int);
}

const struct interrupt_count *sched_interrupt(const struct sched_sample *sched,
					      const struct interrupt_count *like)
{
	return ARRAY_FIND(like, sched->interrupts, sched->nr_interrupts, by_cpu_and_name);
}

void sched_sample_sort(struct sched_sample *sched)
{
	ARRAY_SORT(sched->autogroups, sched->nr_autogroups, order_by_int);
	ARRAY_SORT(sched->budgets, sched->nr_budgets, order_by_int);
	ARRAY_SORT(sched->interrupts, sched->nr_interrupts, by_cpu_and_name);
}
