// SPDX-License-Identifier: MIT
#include "model/perf_remedy.h"

#define SUDO_OR "Run schedtop with sudo, or allow it to every user:"
#define PARANOID(level) "sudo sysctl kernel.perf_event_paranoid=" #level

static const struct perf_remedy denied_on_cpus = {
	"sudo, CAP_PERFMON with kernel.perf_event_paranoid at 2 or less, or that sysctl at 0",
	SUDO_OR, PARANOID(0)
};

static const struct perf_remedy remedies[NR_REASONS] = {
	[REASON_DENIED] = { "Use sudo; for your own processes, sysctl kernel.perf_event_paranoid=2 is enough.",
			    SUDO_OR, PARANOID(2) },
	[REASON_USER_ONLY] = { "Measure with sudo, or with sysctl kernel.perf_event_paranoid=1.",
			       "To count their time in the kernel too:", PARANOID(1) },
	[REASON_FILTERED] = { "In a container, add CAP_PERFMON.",
			      "Let the sandbox call perf_event_open(2). For a container:",
			      "docker run --cap-add PERFMON ..." },
	[REASON_NO_PMU] = { "In a virtual machine, have the host pass its PMU through.",
			    "In a virtual machine, have the host pass its PMU through, as with QEMU's:",
			    "-cpu host,pmu=on" },
	[REASON_NO_DESCRIPTORS] = { "Raise the hard limit.",
				    "Allow more open files:", "ulimit -n 65536" },
	[REASON_NOT_COUNTED] = { .brief = "Stop whatever else is using the counters." },
	[REASON_NOT_RECORDED] = { .brief = "Give perf stat -e task-clock,cycles,instructions." },
	[REASON_UNSUPPORTED] = { .brief = "Use a machine with hardware counters." },
};

const struct perf_remedy *perf_remedy(enum reason why, enum perf_scope scope)
{
	if (why == REASON_DENIED && scope == PERF_SCOPE_CPUS)
		return &denied_on_cpus;
	return &remedies[remedies[why].brief ? why : REASON_UNSUPPORTED];
}
