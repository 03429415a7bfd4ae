// SPDX-License-Identifier: MIT
#include "model/sample/thread.h"

#include <assert.h>

static_assert(NR_THREAD_COUNTERS < 32, "widen the masks of counters");

#define THREAD_COUNTER_ROW(id, name, source, help) [id] = { name, source },
const struct thread_counter_row thread_counters[NR_THREAD_COUNTERS] = { THREAD_COUNTERS(
	THREAD_COUNTER_ROW) };

const char *policy_name(int policy)
{
	static const char *const names[NR_POLICIES] = {
		[POLICY_OTHER] = "other", [POLICY_FIFO] = "fifo", [POLICY_RR] = "rr",
		[POLICY_BATCH] = "batch", [POLICY_IDLE] = "idle", [POLICY_DEADLINE] = "deadline",
		[POLICY_EXT] = "ext",
	};

	return policy >= 0 && policy < NR_POLICIES && names[policy] ? names[policy] : "unknown";
}

bool policy_is_realtime(int policy)
{
	return policy == POLICY_FIFO || policy == POLICY_RR || policy == POLICY_DEADLINE;
}
