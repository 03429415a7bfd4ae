// SPDX-License-Identifier: MIT
#include "model/sample/switch_log.h"

#include <stdlib.h>

void switch_log_free(struct switch_log *log)
{
	if (!log)
		return;
	free(log->runs);
	free(log->moves);
	free(log);
}
