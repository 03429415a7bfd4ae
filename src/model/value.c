// SPDX-License-Identifier: MIT
#include "model/value.h"

#include <string.h>

const struct reason_text reasons[NR_REASONS] = {
	[REASON_NONE] = { "", "", "" },
	[REASON_OFF] = { "off", "off", "schedstats are off (kernel.sched_schedstats=0)" },
	[REASON_NO_SCHEDSTAT] = { "no-schedstat", "n/a", "this kernel has no /proc/schedstat" },
	[REASON_BAD_SCHEDSTAT] = { "bad-schedstat", "n/a",
				   "/proc/schedstat has a layout that schedtop does not know" },
	[REASON_OTHER_VERSION] = { "other-version", "n/a",
				   "this version of /proc/schedstat has no such field" },
	[REASON_DENIED] = { "denied", "denied",
			    "perf events are denied to this user (kernel.perf_event_paranoid)" },
	[REASON_FILTERED] = { "filtered", "denied",
			      "perf events are blocked by a seccomp filter or security policy" },
	[REASON_NO_PMU] = { "no-pmu", "n/a", "this machine exposes no hardware counters" },
	[REASON_UNSUPPORTED] = { "unsupported", "n/a", "this kernel or CPU does not provide it" },
	[REASON_USER_ONLY] = { "user-only", "n/a",
			       "only user space was counted, and this happens in the kernel" },
	[REASON_NOT_COUNTED] = { "not-counted", "n/a", "the event never got a hardware counter" },
	[REASON_NO_DESCRIPTORS] = { "no-descriptors", "n/a",
				    "too few file descriptors are allowed (ulimit -n)" },
	[REASON_ISOLATED] = { "isolated", "n/a",
			      "reading it would disturb an isolated CPU; name the CPU with -C" },
	[REASON_NEEDS_LATENCY] = { "not-exact", "n/a",
				   "it takes context-switch records (--latency)" },
	[REASON_NOT_RECORDED] = { "not-recorded", "n/a", "the input does not hold it" },
	[REASON_HIDDEN] = { "hidden", "hidden", "/proc does not show the tasks to this user" },
	[REASON_EXITED] = { "exited", "exited", "the task exited before it could be read" },
	[REASON_UNREAD] = { "unread", "unread", "threads went unread, to keep the polls on time" },
	[REASON_RESET] = { "reset", "reset",
			   "the kernel reset the counters, as on rebuilding its domains" },
	[REASON_HOTPLUG] = { "hotplug", "gap", "the CPU went offline or came online" },
	[REASON_REBOOT] = { "reboot", "reboot",
			    "the machine rebooted between the samples, or they are out of order" },
	[REASON_RESTART] = { "restart", "gap",
			     "schedtop was restarted, so the samples come from different runs" },
	[REASON_DISK_FULL] = { "disk-full", "gap", "the recorder's disk was full" },
	[REASON_WRITE_FAILED] = { "write-failed", "gap", "the recorder could not write its file" },
	[REASON_FILE_MISSING] = { "file-missing", "gap", "a file of the recording is missing" },
	[REASON_DAMAGED] = { "damaged", "gap", "a part of the recording is damaged or cut off" },
	[REASON_UNFINISHED] = { "unfinished", "gap",
				"the file was cut short or its recorder was killed, so its end is missing" },
	[REASON_WRAPPED] = { "wrapped", "wrap", "a 32-bit counter has wrapped since boot" },
	[REASON_NO_EVENTS] = { "no-events", "-", "nothing happened that it could be a ratio of" },
	[REASON_TOO_SHORT] = { "too-short", "-", "too little time passed to measure it" },
	[REASON_NO_QUOTA] = { "no-quota", "-", "no CPU quota was seen over the task" },
	[REASON_NO_LEVEL] = { "no-level", "n/a", "that machine has no such level of domain" },
	[REASON_NEVER_COUNTS] = { "never-counts", "n/a",
				  "the event opens, but this CPU never counts it" },
	[REASON_YIELDED] = { "yielded", "n/a", "the hardware counters are left to the comparison" },
	[REASON_LOWER_BOUND] = { "lower-bound", "n/a",
				 "threads that came and went were missed, so only a lower bound is known" },
	[REASON_NEEDS_BPF] = { "needs-bpf", "n/a", "it takes --latency with BPF; see --doctor" },
	[REASON_SCHED_EXT] = { "sched-ext", "n/a",
			       "a sched_ext scheduler places the tasks, so the balancer's figures stand still" },
	[REASON_MANY_ACTIVE] = { "many-active", "n/a",
				 "over 2,000 threads were active, and this one ran too little to be read in full" },
	[REASON_OUT_OF_REACH] = { "out-of-reach", "hidden",
				  "outside the cgroup mount; in a container, use --cgroupns host" },
	[REASON_NO_CONTROLLER] = { "no-controller", "-",
				   "the group has no such cgroup file of its own" },
	[REASON_NO_REQUESTS] = { "no-requests", "n/a",
				 "the command of --requests failed, or its count fell" },
};

bool reason_from_key(const char *key, enum reason *reason)
{
	for (*reason = 0; *reason < NR_REASONS; ++*reason)
		if (!strcmp(reasons[*reason].key, key))
			return true;
	return false;
}

struct value value_ratio(struct value numerator, struct value denominator)
{
	if (!value_known(numerator))
		return numerator;
	if (!value_known(denominator))
		return denominator;
	if (denominator.number == 0)
		return value_missing(REASON_NO_EVENTS);
	return (struct value){ .number = numerator.number / denominator.number,
			       .estimate = numerator.estimate || denominator.estimate,
			       .close = (numerator.close || denominator.close) &&
					!value_is_rough(numerator) &&
					!value_is_rough(denominator) };
}

struct value value_scale(struct value value, double factor)
{
	value.number *= factor;
	return value;
}
