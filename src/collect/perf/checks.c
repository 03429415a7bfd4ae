// SPDX-License-Identifier: MIT
#include "collect/perf/checks.h"

#include <unistd.h>

#include "collect/collector.h"
#include "collect/kfile.h"
#include "collect/perf/perf.h"

#define PARANOID(level) "sudo sysctl kernel.perf_event_paranoid=" #level

static enum reason try_event(uint32_t type, uint64_t config, bool user_only)
{
	struct perf_event_attr attr = {
		.type = type, .config = config, .exclude_kernel = user_only, .exclude_hv = user_only
	};
	enum reason why;
	int fd;

	if (kfile_is_foreign())
		return REASON_NOT_RECORDED;
	fd = perf_open(&attr, 0, -1, -1, &why);
	if (fd >= 0)
		close(fd);
	return why;
}

static bool read_paranoid(int *level)
{
	struct span text;
	uint64_t size;
	bool negative;

	if (!kfile_read(&text, "/proc/sys/kernel/perf_event_paranoid"))
		return false;
	negative = scan_prefix(&text, "-");
	if (!scan_number(&text, &size) || size >= 100)
		return false;
	*level = negative ? -(int)size : (int)size;
	return true;
}

static void explain_perf(struct check *check, enum reason why, const char *command)
{
	int level;

	if (why == REASON_DENIED && read_paranoid(&level))
		check_state(check, false, "denied to this user: kernel.perf_event_paranoid is %d",
			    level);
	else if (why == REASON_NOT_RECORDED)
		check_state(check, false, "perf is not used under --sysroot");
	else
		check_state(check, false, "%s", reasons[why].sentence);
	if (why == REASON_DENIED)
		check_remedy(check, "Run schedtop with sudo, or allow it to every user:", command);
	else if (why == REASON_FILTERED)
		check_remedy(check, "Let the sandbox call perf_event_open(2). For a container:",
			     "docker run --cap-add PERFMON ...");
	else if (why == REASON_NO_DESCRIPTORS)
		check_remedy(check, "Allow more open files:", "ulimit -n 65536");
	else if (why == REASON_NO_PMU)
		check_remedy(
			check,
			"In a virtual machine, have the host pass its PMU through, as with QEMU's:",
			"-cpu host,pmu=on");
}

static enum reason why_no_cpu_events(const struct sample *sample)
{
	for (size_t i = 0; i < sample->nr_cpus; i++)
		if (sample->cpus[i].events[EVENT_MIGRATIONS].why != REASON_ISOLATED)
			return sample->cpus[i].events[EVENT_MIGRATIONS].why;
	return REASON_ISOLATED;
}

bool perf_check_cpus_refused(const struct sample *sample, struct check *check)
{
	const enum reason why = why_no_cpu_events(sample);

	if (why)
		explain_perf(check, why, PARANOID(0));
	return why;
}

static void check_own_events(struct check *check)
{
	const enum reason why = try_event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK, true);
	const bool user_only = try_event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK, false);

	if (why) {
		explain_perf(check, why, PARANOID(2));
		return;
	}
	check_state(check, true, "your own processes are counted%s",
		    user_only ? ", in user space only" : "");
	if (user_only)
		check_remedy(check, "To count their time in the kernel too:", PARANOID(1));
}

static void check_cycles(struct check *check)
{
	const enum reason why = try_event(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, true);

	if (why)
		explain_perf(check, why, PARANOID(2));
	else
		check_state(check, true, "the PMU counts cycles");
}

static void pmu_check(void *state, const struct sample *sample, struct checks *checks)
{
	(void)state;
	(void)sample;
	check_own_events(check_add(checks, "process-events", "--compare"));
	check_cycles(check_add(checks, "pmu", "cycles, stalls"));
}

const struct collector pmu_collector = { .check = pmu_check };
