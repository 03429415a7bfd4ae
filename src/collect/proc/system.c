// SPDX-License-Identifier: MIT
#include "collect/proc/system.h"

#include <errno.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "collect/control/sysctl.h"
#include "parse/schedstat.h"
#include "parse/system_files.h"

/* Only the true root has a release_agent; a container's root accounts for the container alone. */
static void find_cpuacct(struct system_reader *reader)
{
	struct cgroup_mount mount;
	struct span text;
	char point[200];

	if (!kfile_read(&text, "/proc/self/mountinfo") ||
	    !parse_cgroup_mount(text, "cpuacct", &mount) || mount.version != 1)
		return;
	mount_path_copy(point, sizeof(point), mount.point);
	if (kfile_read(&text, "%s/release_agent", point))
		TEXT_APPEND(reader->cpuacct_path, "%s/cpuacct.usage_percpu", point);
}

static void read_word(char *word, size_t size, const char *path)
{
	struct span text = span_of("");

	kfile_read(&text, "%s", path);
	span_copy(word, size, span_trim(text));
}

void system_open(struct system_reader *reader)
{
	reader->stat.one_record = reader->sysctl.one_record = reader->softirqs.one_record =
		reader->pressure.one_record = reader->cpuacct.one_record = true;
	find_cpuacct(reader);
}

static void discard_schedstat(struct sample *sample, enum reason why)
{
	sample->no_schedstat = why;
	for (size_t i = 0; i < sample->nr_cpus; i++) {
		sample->cpus[i].has_sched = false;
		sample->cpus[i].nr_domains = 0;
	}
}

static void read_schedstat(struct system_reader *reader, struct sample *sample)
{
	struct schedstat_reader parser = { 0 };
	struct span text;

	if (reader->lacks_schedstat ||
	    !kfile_poll(&reader->schedstat, &parser.rest, "/proc/schedstat")) {
		reader->lacks_schedstat |= errno == ENOENT;
		discard_schedstat(sample, REASON_NO_SCHEDSTAT);
		return;
	}
	error_set(&reader->schedstat_error, "it has no version line");
	if (schedstat_read(&parser, sample, &reader->schedstat_error) != 1)
		discard_schedstat(sample, REASON_BAD_SCHEDSTAT);
	reader->schedstat_version = parser.version;
	if (kfile_poll(&reader->sysctl, &text, SCHEDSTATS_SYSCTL))
		sample->schedstats = span_is(span_trim(text), "0") ? SCHEDSTATS_OFF : SCHEDSTATS_ON;
}

int system_read(struct system_reader *reader, struct sample *sample, struct error *error)
{
	struct span text;

	if (!reader->boot_id[0] || kfile_is_foreign())
		read_word(reader->boot_id, sizeof(reader->boot_id),
			  "/proc/sys/kernel/random/boot_id");
	TEXT_COPY(sample->boot_id, reader->boot_id);
	sample->realtime_ns = clock_ns(CLOCK_REALTIME);
	sample->monotonic_ns = monotonic_ns();
	if (!kfile_poll(&reader->stat, &text, "/proc/stat"))
		return error_errno(error, "cannot read %s/proc/stat", kfile_root());
	if (!parse_proc_stat(text, sample))
		return error_set(error, "%s/proc/stat lists no CPU", kfile_root());
	read_schedstat(reader, sample);
	if (reader->cpuacct_path[0] &&
	    kfile_poll(&reader->cpuacct, &text, "%s", reader->cpuacct_path))
		parse_cpuacct_usage(text, sample);
	if (kfile_poll(&reader->softirqs, &text, "/proc/softirqs"))
		parse_softirqs(text, sample);
	if (!reader->lacks_pressure && kfile_poll(&reader->pressure, &text, "/proc/pressure/cpu"))
		parse_pressure(text, sample);
	reader->lacks_pressure = !sample->pressure_us.present;
	return 0;
}

void system_close(struct system_reader *reader)
{
	kfile_close(&reader->stat);
	kfile_close(&reader->schedstat);
	kfile_close(&reader->sysctl);
	kfile_close(&reader->softirqs);
	kfile_close(&reader->pressure);
	kfile_close(&reader->cpuacct);
}

void system_describe(const struct system_reader *reader, struct machine *machine)
{
	struct timespec tick;

	/* The coarse clock steps once a jiffy. */
	clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
	*machine = (struct machine){
		.hz = (int)CLAMP(round_to_u64(1 / seconds(timespec_ns(tick))), 1, MAX_HZ),
		.hz_assumed = kfile_is_foreign(),
		.user_hz = (int)sysconf(_SC_CLK_TCK),
		.schedstat_version = reader->schedstat_version,
	};
	read_word(machine->kernel, sizeof(machine->kernel), "/proc/sys/kernel/osrelease");
}
