// SPDX-License-Identifier: MIT
#include "model/sample/schedstat.h"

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
