// SPDX-License-Identifier: MIT
#include "collect/namespaces.h"

#include <sys/stat.h>

#include "collect/kfile.h"
#include "parse/kernel_files.h"

/* The kernel's PROC_PID_INIT_INO. */
#define INITIAL_PID_NAMESPACE 0xEFFFFFFCU

/* Each line of timens_offsets is "CLOCK SECONDS NANOSECONDS". */
int64_t clock_offset_ns(const char *clock)
{
	uint64_t whole_s, part_ns;
	struct span file, text;
	bool negative;

	if (!kfile_read(&file, "/proc/self/timens_offsets") || !scan_field(file, clock, &text))
		return 0;
	text = span_trim(text);
	negative = scan_prefix(&text, "-");
	if (!scan_number(&text, &whole_s) || !scan_number(&text, &part_ns))
		return 0;
	return (negative ? -1 : 1) * (int64_t)(whole_s * NS_PER_S) + (int64_t)part_ns;
}

/* NSpid has our ID in each namespace from that of /proc down to our own, each after a tab. */
bool proc_has_our_pids(void)
{
	struct span text, ids;

	if (kfile_is_foreign() || !kfile_read(&text, "/proc/self/status"))
		return false;
	return !scan_field(text, "NSpid:", &ids) || !span_contains(span_trim(ids), "\t");
}

int require_our_pids(struct error *error)
{
	if (proc_has_our_pids())
		return 0;
	return error_set(error, "/proc is of another PID namespace; mount this namespace's /proc");
}

/* A PID namespace and hidepid both hide kthreadd, which is always number 2. */
bool proc_shows_kernel_threads(void)
{
	struct process_stat process;
	struct thread thread;
	struct span text;

	return kfile_read(&text, "/proc/2/stat") && parse_task_stat(text, &thread, &process) &&
	       thread.kernel;
}

bool proc_has_global_pids(void)
{
	struct stat own;

	return (!stat("/proc/self/ns/pid", &own) && own.st_ino == INITIAL_PID_NAMESPACE) ||
	       proc_shows_kernel_threads();
}
