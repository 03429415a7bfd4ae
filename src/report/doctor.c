// SPDX-License-Identifier: MIT
#include "report/doctor.h"

#include <stdarg.h>

#include "base/text.h"
#include "collect/control/priority.h"
#include "report/phrases.h"
#include "report/prose.h"
#include "store/codec/codec.h"
#include "store/codec/json_text.h"

struct check {
	const char *id;
	const char *subject;
	bool available;
	char state[512];
	const char *remedy; /* in words; NULL if there is nothing to mend */
	const char *command;
};

struct patient {
	const struct machine *machine;
	const struct collector *collector;
	struct sample *sample;
	struct survey survey;
};

PRINTF_LIKE(3, 4) static void state(struct check *check, bool available, const char *format, ...)
{
	va_list arguments;

	check->available = available;
	va_start(arguments, format);
	vsnprintf(check->state, sizeof(check->state), format, arguments);
	va_end(arguments);
}

static void remedy(struct check *check, const char *words, const char *command)
{
	check->remedy = words;
	check->command = command;
}

static void check_schedstat(const struct patient *patient, struct check *check)
{
	if (patient->sample->no_schedstat == REASON_BAD_SCHEDSTAT) {
		state(check, false, "/proc/schedstat: %s",
		      patient->collector->system.schedstat_error.message);
		remedy(check, "A newer schedtop may know this layout.", NULL);
	} else if (patient->sample->no_schedstat) {
		state(check, false,
		      "this kernel has no /proc/schedstat; queues and waits come from each thread's accounting instead");
		remedy(check,
		       "Boot a kernel built with CONFIG_SCHEDSTATS=y, as Debian's are. To see what it would show:",
		       "schedtop --demo");
	} else {
		state(check, true, "/proc/schedstat version %d%s",
		      patient->machine->schedstat_version,
		      patient->sample->cpus[0].nr_domains &&
				      patient->sample->cpus[0].domains[0].inferred
			      ? "; names are inferred from the topology"
			      : "");
	}
}

static void check_switch(const struct patient *patient, struct check *check)
{
	if (patient->sample->no_schedstat) {
		state(check, false, "they are in /proc/schedstat");
	} else if (patient->sample->schedstats == SCHEDSTATS_OFF) {
		state(check, false, "%s", reasons[REASON_OFF].sentence);
		remedy(check,
		       "sudo schedtop --enable-schedstats turns them on for one run. Until the next boot:",
		       "sudo sysctl kernel.sched_schedstats=1");
	} else {
		state(check, true, "schedstats are on");
	}
}

static void explain_perf(const struct patient *patient, struct check *check, enum reason why,
			 const char *command)
{
	if (why == REASON_DENIED && patient->survey.has_paranoid)
		state(check, false, "denied to this user: kernel.perf_event_paranoid is %d",
		      patient->survey.paranoid);
	else if (why == REASON_NOT_RECORDED)
		state(check, false, "perf is not used under --sysroot");
	else
		state(check, false, "%s", reasons[why].sentence);
	if (why == REASON_DENIED)
		remedy(check, "Run schedtop with sudo, or allow it to every user:", command);
	else if (why == REASON_FILTERED)
		remedy(check, "Let the sandbox call perf_event_open(2). For a container:",
		       "docker run --cap-add PERFMON ...");
	else if (why == REASON_NO_DESCRIPTORS)
		remedy(check, "Allow more open files:", "ulimit -n 65536");
	else if (why == REASON_NO_PMU)
		remedy(check,
		       "In a virtual machine, have the host pass its PMU through, as with QEMU's:",
		       "-cpu host,pmu=on");
}

#define PARANOID(level) "sudo sysctl kernel.perf_event_paranoid=" #level

static enum reason why_no_cpu_events(const struct sample *sample)
{
	for (size_t i = 0; i < sample->nr_cpus; i++)
		if (sample->cpus[i].events[EVENT_MIGRATIONS].why != REASON_ISOLATED)
			return sample->cpus[i].events[EVENT_MIGRATIONS].why;
	return REASON_ISOLATED;
}

static void check_cpu_events(const struct patient *patient, struct check *check)
{
	const enum reason why = why_no_cpu_events(patient->sample);

	if (why)
		explain_perf(patient, check, why, PARANOID(0));
	else
		state(check, true, "migrations are counted on each CPU, and with --exact switches");
}

static void check_rings(const struct patient *patient, struct check *check)
{
	const enum reason why = why_no_cpu_events(patient->sample);

	if (patient->survey.has_rings) {
		state(check, true, "context-switch records can be read");
	} else if (why) {
		explain_perf(patient, check, why, PARANOID(0));
	} else {
		state(check, false, "perf's rings cannot be mapped");
		remedy(check,
		       "Allow more locked memory:", "sudo sysctl kernel.perf_event_mlock_kb=2048");
	}
}

static void check_own_events(const struct patient *patient, struct check *check)
{
	if (patient->survey.no_own_events) {
		explain_perf(patient, check, patient->survey.no_own_events, PARANOID(2));
		return;
	}
	state(check, true, "your own processes are counted%s",
	      patient->survey.no_kernel_events ? ", in user space only" : "");
	if (patient->survey.no_kernel_events)
		remedy(check, "To count their time in the kernel too:", PARANOID(1));
}

static void check_pmu(const struct patient *patient, struct check *check)
{
	if (patient->survey.no_cycles)
		explain_perf(patient, check, patient->survey.no_cycles, PARANOID(2));
	else
		state(check, true, "the PMU counts cycles");
}

static void check_tasks(const struct patient *patient, struct check *check)
{
	if (patient->sample->no_threads || patient->sample->threads_hidden) {
		state(check, false,
		      "/proc shows only some tasks, because of hidepid or a PID namespace");
		remedy(check, "Run schedtop with sudo. In a container, share the host's PIDs:",
		       "docker run --pid host ...");
	} else if (!patient->survey.has_thread_waits) {
		state(check, false, "threads have no schedstat file, so their waits are unknown");
		remedy(check, "Boot a kernel built with CONFIG_SCHED_INFO=y.", NULL);
	} else {
		state(check, true, "every thread's run time and wait");
	}
}

static void check_cgroups(const struct patient *patient, struct check *check)
{
	if (patient->survey.cgroup_version) {
		state(check, true, "cgroup v%d", patient->survey.cgroup_version);
		return;
	}
	state(check, false, "no cgroup hierarchy is mounted");
	remedy(check, "Mount it:", "sudo mount -t cgroup2 none /sys/fs/cgroup");
}

static void check_pressure(const struct patient *patient, struct check *check)
{
	if (patient->sample->pressure_us.present) {
		state(check, true, "/proc/pressure/cpu");
		return;
	}
	state(check, false, "/proc/pressure/cpu cannot be read");
	remedy(check, "Boot a kernel built with CONFIG_PSI=y, with psi=1 on its command line.",
	       NULL);
}

static void check_priority(const struct patient *patient, struct check *check)
{
	(void)patient;
	if (priority_state() == PRIORITY_RAISED) {
		state(check, true,
		      "schedtop runs at nice %d, to stay on time under overload; a launched command does not",
		      priority_nice());
		return;
	}
	state(check, false, "schedtop stays at nice %d, so overload can delay its polls",
	      priority_nice());
	if (priority_state() == PRIORITY_DENIED)
		remedy(check, "Run schedtop with sudo, or give it CAP_SYS_NICE:",
		       "sudo setcap cap_sys_nice+p \"$(command -v schedtop)\"");
	else
		remedy(check, "Run it without --keep-priority and --sysroot.", NULL);
}

static void check_tunables(const struct patient *patient, struct check *check)
{
	if (patient->survey.has_tunables) {
		state(check, true, "from debugfs");
		return;
	}
	state(check, false, "debugfs does not show them");
	remedy(check, "Run schedtop with sudo, with debugfs mounted, after:",
	       "echo Y | sudo tee /sys/kernel/debug/sched/verbose");
}

static const struct {
	const char *id, *subject;
	void (*examine)(const struct patient *patient, struct check *check);
} examinations[] = {
	{ "schedstat", "domains", check_schedstat },
	{ "schedstats", "balance rates", check_switch },
	{ "tasks", "tasks", check_tasks },
	{ "cpu-events", "CPU counters", check_cpu_events },
	{ "exact", "--exact", check_rings },
	{ "process-events", "--compare", check_own_events },
	{ "pmu", "cycles, stalls", check_pmu },
	{ "cgroups", "throttling", check_cgroups },
	{ "pressure", "pressure", check_pressure },
	{ "tunables", "domain tunables", check_tunables },
	{ "priority", "priority", check_priority },
};

static void print_text(FILE *out, const struct patient *patient, const struct check *checks)
{
	const struct interval instant = { .machine = patient->machine, .last = patient->sample };

	prose_paragraph(out, "", "%s, %s", phrase_machine(&instant).text,
			phrase_hz(patient->machine).text);
	fputc('\n', out);
	for (const struct check *check = checks; check < checks + ARRAY_SIZE(examinations);
	     check++) {
		char lead[32] = "";

		TEXT_APPEND(lead, "%-4s%-17s", check->available ? "yes" : "NO", check->subject);
		prose_paragraph(out, lead, "%s", check->state);
		if (check->remedy)
			prose_paragraph(out, "                     ", "%s", check->remedy);
		if (check->command)
			fprintf(out, "%23s%s\n", "", check->command);
	}
}

static void print_json(FILE *out, const struct patient *patient, const struct check *checks)
{
	json_t *list = json_array();

	for (const struct check *check = checks; check < checks + ARRAY_SIZE(examinations); check++)
		json_array_append_new(list, json_pack("{ss sb so ss? ss?}", "id", check->id,
						      "available", check->available, "state",
						      encode_text(check->state), "remedy",
						      check->remedy, "command", check->command));
	json_text_print(out,
			json_pack("{so si so}", "kernel", encode_text(patient->machine->kernel),
				  "hz", patient->machine->hz, "checks", list));
}

void report_doctor(FILE *out, enum format format, const struct machine *machine,
		   const struct collector *collector, struct sample *sample)
{
	struct patient patient = { .machine = machine, .collector = collector, .sample = sample };
	struct check checks[ARRAY_SIZE(examinations)];

	survey_make(&patient.survey, collector, sample);
	for (size_t i = 0; i < ARRAY_SIZE(examinations); i++) {
		checks[i] = (struct check){ .id = examinations[i].id,
					    .subject = examinations[i].subject };
		examinations[i].examine(&patient, &checks[i]);
	}
	if (format == FORMAT_JSON)
		print_json(out, &patient, checks);
	else
		print_text(out, &patient, checks);
}
