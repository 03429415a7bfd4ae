// SPDX-License-Identifier: MIT
#include "model/diff/diff.h"

#include <stdlib.h>

const char *const diff_verdict_names[NR_DIFF_VERDICTS] = {
	[DIFF_REAL] = "real",
	[DIFF_UNTESTED] = "untested",
	[DIFF_INCONCLUSIVE] = "inconclusive",
	[DIFF_NOISE] = "noise",
	[DIFF_FEW] = "few-events",
	[DIFF_SAME] = "same",
	[DIFF_UNAVAILABLE] = "unavailable",
};

void diff_free(struct diff *diff)
{
	for (int id = 0; id < NR_DIFF_TABLES; id++)
		free(diff->tables[id].rows);
	free(diff->warnings);
	*diff = (struct diff){ 0 };
}
