// SPDX-License-Identifier: MIT
#include "collect/compare/run.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "collect/compare/descendants.h"
#include "collect/control/command.h"
#include "collect/control/pin.h"
#include "collect/control/privilege.h"
#include "collect/namespaces.h"
#include "collect/perf/process_events.h"

enum {
	QUOTED_STDERR = 600,
	OUTPUT_PATIENCE_S = 2,
	OUTPUT_POLL_US = 200
};

struct child {
	pid_t pid;
	int stderr_fd;
	struct rusage before; /* what launching it cost */
};

static uint64_t timeval_ns(struct timeval time)
{
	return (uint64_t)time.tv_sec * NS_PER_S + (uint64_t)time.tv_usec * NS_PER_US;
}

static uint64_t cpu_ns(const struct rusage *usage)
{
	return timeval_ns(usage->ru_utime) + timeval_ns(usage->ru_stime);
}

static void gather(struct compare_events *events, const struct rusage *from,
		   const struct rusage *to, struct compare_process *run)
{
	struct compare_count *counts = run->counts;
	const uint64_t waited_ns = clamped_delta(cpu_ns(from), cpu_ns(to));
	const long faults = to->ru_minflt + to->ru_majflt - from->ru_minflt - from->ru_majflt;
	const long voluntary = to->ru_nvcsw - from->ru_nvcsw,
		   forced = to->ru_nivcsw - from->ru_nivcsw;
	const uint64_t seen_ns = compare_events_read(events, counts, waited_ns, false);
	/*
	 * Usage leaves out children that nobody waited for, and perf does not. But perf's time also
	 * takes in what a hypervisor stole, so it is believed only when it is far ahead.
	 */
	const bool orphans = seen_ns > waited_ns + waited_ns / 2 + 10 * NS_PER_MS;

	compare_count_set(&counts[COMPARE_TASK_CLOCK], orphans ? seen_ns : waited_ns, 0, 0);
	compare_count_set(&counts[COMPARE_FAULTS], (uint64_t)faults, 0, 0);
	compare_count_set(&counts[COMPARE_VOLUNTARY], (uint64_t)voluntary, 0, 0);
	compare_count_set(&counts[COMPARE_FORCED], (uint64_t)forced, 0, 0);
	compare_count_set(&counts[COMPARE_SWITCHES], (uint64_t)(voluntary + forced), 0, 0);
	for (int i = COMPARE_FAULTS; orphans && i <= COMPARE_FORCED; i++) {
		counts[i].raw.enabled_ns = counts[i].scaled_ns = seen_ns;
		counts[i].raw.running_ns = waited_ns;
	}
	counts[COMPARE_MIGRATIONS].raw.why = events->why[COMPARE_MIGRATIONS];
	/* The kernel keeps it for each thread and hands none of it to a parent, so it takes BPF. */
	compare_count_set(&counts[COMPARE_WAIT], run->waits.sum_ns, 0, 0);
	counts[COMPARE_WAIT].raw.why = run->waits.why;
	run->user_only = events->user_only;
}

static int report_failure(int status, int stderr_fd, struct error *error)
{
	const off_t size = lseek(stderr_fd, 0, SEEK_END);
	char said[QUOTED_STDERR];
	const ssize_t got = pread(stderr_fd, said, sizeof(said), MAX(size - QUOTED_STDERR, 0));
	const struct span tail = span_trim((struct span){ said, (size_t)MAX(got, 0) });

	if (WIFSIGNALED(status))
		error_set(error, "was killed by signal %d (%s)", WTERMSIG(status),
			  strsignal(WTERMSIG(status)));
	else
		error_set(error, "failed with status %d", WEXITSTATUS(status));
	if (tail.length)
		TEXT_APPEND(error->message, ": %s%.*s", size > QUOTED_STDERR ? "..." : "",
			    (int)tail.length, tail.start);
	return -1;
}

static int wait_for_stop(pid_t pid, int *status, struct rusage *usage, struct error *error)
{
	if (TEMP_FAILURE_RETRY(wait4(pid, status, WUNTRACED, usage)) < 0)
		return error_errno(error, "cannot be waited for");
	return 0;
}

static int start_shell(struct child *child, const char *prefix, const char *text,
		       const int stdio[3], struct error *error)
{
	char usual[] = "/bin/sh", on_path[] = "sh", option[] = "-c";
	char *argv[] = { access(usual, X_OK) ? on_path : usual, option, NULL, NULL };
	struct buffer script = { 0 };

	buffer_printf(&script, "%s%s", prefix, text);
	argv[2] = script.data;
	*child = (struct child){ .pid = command_spawn(argv, stdio, error),
				 .stderr_fd = stdio[STDERR_FILENO] };
	buffer_free(&script);
	return child->pid < 0 ? -1 : 0;
}

/*
 * Leaves the shell stopped just before the command, so that its own start is not measured. Events
 * could not be opened earlier anyway: root's first exec gains back the capabilities that we gave
 * up, and the kernel strips such a task of its events.
 */
static int launch(struct child *child, const char *text, const int stdio[3], struct error *error)
{
	int status;

	if (start_shell(child, "kill -STOP $$; ", text, stdio, error) ||
	    wait_for_stop(child->pid, &status, &child->before, error))
		return -1;
	return WIFSTOPPED(status) ? 0 : report_failure(status, child->stderr_fd, error);
}

static void signal_tree(pid_t root, int signal)
{
	struct descendants tree = { .root = root };

	if (proc_has_our_pids())
		descendants_update(&tree);
	kill(root, signal);
	for (size_t i = 0; i < tree.pids.count; i++)
		if (tree.pids.ids[i] != root)
			kill(tree.pids.ids[i], signal);
	descendants_free(&tree);
}

/* A terminal's Ctrl-C reaches the command too, but kill(2) does not. A second stop is for good. */
static int wait_for_exit(pid_t pid, const struct run_request *request, int *status,
			 struct rusage *usage, struct error *error)
{
	int signal = SIGTERM;

	while ((request->timer && !wait_timer_await(request->timer, pid)) ||
	       wait4(pid, status, 0, usage) < 0) {
		if (errno != EINTR)
			return error_errno(error, "cannot be waited for");
		if (request->stopping()) {
			signal_tree(pid, signal);
			signal = SIGKILL;
		}
	}
	return 0;
}

static int measure(const struct child *child, const struct run_request *request,
		   struct compare_process *run, struct error *error)
{
	struct compare_events events = { 0 };
	struct rusage usage;
	uint64_t start_ns;
	int result, status = 0;

	/* Once for all the events, as each change of capabilities takes longer than an open. */
	privilege_raise(PRIVILEGE_PERF);
	if (request->events)
		compare_events_follow(&events, request->events, child->pid);
	privilege_lower();
	if (request->timer)
		wait_timer_restart(request->timer);
	run->pid = child->pid;
	start_ns = monotonic_ns();
	kill(child->pid, SIGCONT);
	result = wait_for_exit(child->pid, request, &status, &usage, error);
	run->alive_ns = monotonic_ns() - start_ns;
	if (request->timer)
		run->waits = wait_timer_read(request->timer, child->pid);
	if (!result && status)
		result = report_failure(status, child->stderr_fd, error);
	if (!result && request->events)
		gather(&events, &child->before, &usage, run);
	compare_events_close(&events);
	return result;
}

static int place(pid_t pid, const struct cpumask *cpus, struct compare_process *run,
		 struct error *error)
{
	struct cpumask allowed;

	if (cpus && pin_task(pid, cpus, error)) {
		kill(pid, SIGKILL);
		TEMP_FAILURE_RETRY(waitpid(pid, NULL, 0));
		return error_prefix(error, "was not run");
	}
	if (pin_get_affinity(pid, &allowed))
		run->allowed = cpumask_intern(&allowed);
	return 0;
}

/* Output goes to files, since a pipe would have us running beside the command to drain it. */
static int open_stdio(int stdio[3], bool keeps_output, struct error *error)
{
	stdio[STDIN_FILENO] = open("/dev/null", O_RDONLY | O_CLOEXEC);
	stdio[STDOUT_FILENO] = keeps_output ? memfd_create("stdout", MFD_CLOEXEC)
					    : open("/dev/null", O_WRONLY | O_CLOEXEC);
	stdio[STDERR_FILENO] = memfd_create("stderr", MFD_CLOEXEC);
	return stdio[0] < 0 || stdio[1] < 0 || stdio[2] < 0 ? error_errno(error, "was not run") : 0;
}

static void close_stdio(const int stdio[3])
{
	for (int i = 0; i < 3; i++)
		if (stdio[i] >= 0)
			close(stdio[i]);
}

int compare_command(const struct run_request *request, struct compare_process *run,
		    struct error *error)
{
	struct child child;
	int stdio[3], result = -1;

	compare_process_init(run);
	if (!open_stdio(stdio, false, error) && !launch(&child, request->text, stdio, error) &&
	    !place(child.pid, request->cpus, run, error))
		result = measure(&child, request, run, error);
	close_stdio(stdio);
	return result;
}

static int wait_briefly(const struct child *child, struct error *error)
{
	const uint64_t deadline_ns = monotonic_ns() + OUTPUT_PATIENCE_S * NS_PER_S;
	int status = 0;

	while (!waitpid(child->pid, &status, WNOHANG)) {
		if (monotonic_ns() > deadline_ns) {
			signal_tree(child->pid, SIGKILL);
			TEMP_FAILURE_RETRY(waitpid(child->pid, NULL, 0));
			return error_set(error, "took more than %d seconds", OUTPUT_PATIENCE_S);
		}
		usleep(OUTPUT_POLL_US);
	}
	return status ? report_failure(status, child->stderr_fd, error) : 0;
}

int compare_command_output(const char *text, char output[COMMAND_OUTPUT_SIZE], struct error *error)
{
	int stdio[3], result = -1;
	struct child child;
	ssize_t got;

	if (!open_stdio(stdio, true, error) && !start_shell(&child, "", text, stdio, error))
		result = wait_briefly(&child, error);
	got = pread(stdio[STDOUT_FILENO], output, COMMAND_OUTPUT_SIZE - 1, 0);
	output[MAX(got, 0)] = '\0';
	close_stdio(stdio);
	return result;
}
