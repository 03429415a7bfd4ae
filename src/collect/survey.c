// SPDX-License-Identifier: MIT
#include "collect/survey.h"

#include <stdlib.h>
#include <unistd.h>

#include "collect/perf/perf.h"
#include "collect/proc/tunables.h"
#include "parse/system_files.h"
#include "parse/task_files.h"

static enum reason try_event(uint32_t type, uint64_t config, bool user_only)
{
	struct perf_event_attr attr = {
		.type = type, .config = config, .exclude_kernel = user_only, .exclude_hv = user_only
	};
	enum reason why;
	const int fd = perf_open(&attr, 0, -1, -1, &why);

	if (fd >= 0)
		close(fd);
	return why;
}

static void survey_perf(struct survey *survey, const struct collector *collector,
			const struct sample *sample)
{
	struct switch_rings *rings;
	struct error refusal;

	survey->no_own_events = survey->no_cycles = survey->no_kernel_events = REASON_NOT_RECORDED;
	if (kfile_is_foreign())
		return;
	survey->no_own_events = try_event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK, true);
	survey->no_kernel_events = try_event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK, false);
	survey->no_cycles = try_event(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, true);
	rings = switch_rings_open(sample, tasks_name_of, &collector->tasks, &refusal);
	survey->has_rings = rings;
	switch_rings_close(rings);
}

static void survey_paranoia(struct survey *survey)
{
	struct span text;
	uint64_t level;
	bool negative;

	if (!kfile_read(&text, "/proc/sys/kernel/perf_event_paranoid"))
		return;
	negative = scan_prefix(&text, "-");
	survey->has_paranoid = scan_number(&text, &level) && level < 100;
	if (survey->has_paranoid)
		survey->paranoid = negative ? -(int)level : (int)level;
}

void survey_make(struct survey *survey, const struct collector *collector,
		 const struct sample *sample)
{
	struct tunable tunables[MAX_TUNABLES];
	struct thread_state state;
	struct cgroup_mount mount;
	struct span text;

	*survey = (struct survey){ .has_tunables =
					   tunables_read(sample->cpus[0].id, 0, tunables) > 0 };
	survey->has_thread_waits =
		kfile_read(&text, "/proc/self/schedstat") && parse_task_schedstat(text, &state);
	if (kfile_read(&text, "/proc/self/mountinfo") && parse_cgroup_mount(text, "cpu", &mount))
		survey->cgroup_version = mount.version;
	survey_paranoia(survey);
	survey_perf(survey, collector, sample);
}
