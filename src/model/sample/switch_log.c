// SPDX-License-Identifier: MIT
#include "model/sample/switch_log.h"

#include <stdlib.h>

void switch_log_free(struct switch_log *log)
{
	if (!log)
		return;
	for (size_t i = 0; i < log->nr_threads; i++)
		latency_free(&log->threads[i].latency);
	machine_latency_free(&log->latency);
	free(log->threads);
	free(log->runs);
	free(log->moves);
	free(log);
}

size_t switch_log_bytes(const struct switch_log *log)
{
	size_t bytes;

	if (!log)
		return 0;
	bytes = log->nr_runs * sizeof(*log->runs) + log->nr_moves * sizeof(*log->moves) +
		log->nr_threads * sizeof(*log->threads);
	for (size_t i = 0; i < log->nr_threads; i++)
		bytes += latency_bytes(&log->threads[i].latency);
	/* Arrays grow by doubling. */
	return sizeof(*log) + 2 * (bytes + machine_latency_bytes(&log->latency));
}
