/* SPDX-License-Identifier: MIT */
/* Former names, until their last users have changed over. */
#include "collect/latency/collector.h"

#define exact_start latency_start
#define exact_stop latency_stop
#define exact_uses_perf latency_why_no_bpf
#define exact_why_no_bpf latency_why_no_bpf
