// SPDX-License-Identifier: MIT
#include "collect/compare/probe.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "collect/collector.h"
#include "collect/compare/group.h"
#include "collect/compare/process.h"
#include "collect/compare/requests.h"
#include "collect/control/pin.h"
#include "collect/control/privilege.h"
#include "collect/namespaces.h"

/* One of @process and @group is set. */
struct side {
	int pid; /* of the process */
	struct process_side *process;
	struct group_side *group;
	struct request_counter requests;
};

struct compare_probe {
	struct side sides[MAX_SIDES];
	int nr_sides;
	struct pin *pin;
};

static int find_side(struct side *side, const char *spelling, struct error *error)
{
	struct workload workload;

	if (workload_parse(&workload, spelling, error) ||
	    (workload.pid && process_side_check(workload.pid, error)))
		return -1;
	if (workload.kind == WORKLOAD_PROCESS) {
		side->pid = workload.pid;
		return 0;
	}
	side->group = group_side_open(&workload, error);
	return side->group ? 0 : -1;
}

static int refuse_twins(const struct side *sides, int first, int second, struct error *error)
{
	const struct side *a = &sides[first], *b = &sides[second];

	if (a->group && b->group) {
		const struct workload *one = group_side_workload(a->group),
				      *other = group_side_workload(b->group);

		if (one->kind == other->kind && one->pid == other->pid &&
		    !strcmp(one->name, other->name))
			return error_set(error, "%c and %c are the same workload, %s", 'A' + first,
					 'A' + second, one->spelling);
	}
	if (a->pid && a->pid == b->pid)
		return error_set(error, "%c and %c are the same process, %d", 'A' + first,
				 'A' + second, a->pid);
	return 0;
}

static int find_sides(struct compare_probe *probe, const struct compare_plan *plan,
		      struct error *error)
{
	for (int i = 0; i < plan->nr_sides; i++) {
		if (find_side(&probe->sides[i], plan->workloads[i], error))
			return -1;
		for (int other = 0; other < i; other++)
			if (refuse_twins(probe->sides, other, i, error))
				return -1;
	}
	return 0;
}

static struct id_list pids_of(struct side *side)
{
	return side->group ? *group_side_pids(side->group) : (struct id_list){ &side->pid, 1 };
}

/* Members that are born later inherit the pin. */
static int pin_sides(struct compare_probe *probe, const struct cpumask *pins, struct error *error)
{
	struct pin_request *requests = NULL;
	size_t count = 0;
	int shared_pid = 0;

	for (int side = 0; side < probe->nr_sides; side++) {
		const struct id_list pids = pids_of(&probe->sides[side]);

		for (size_t i = 0; i < pids.count; i++)
			*ARRAY_APPEND(requests, count) =
				(struct pin_request){ pids.ids[i], &pins[side],
						      probe->sides[side].group != NULL };
	}
	ARRAY_SORT(requests, count, order_by_int);
	for (size_t i = 1; i < count; i++)
		if (requests[i].pid == requests[i - 1].pid)
			shared_pid = requests[i].pid;
	if (shared_pid)
		error_set(error, "cannot pin process %d, which belongs to two sides", shared_pid);
	else
		probe->pin = pin_apply(requests, count, error);
	free(requests);
	return probe->pin ? 0 : -1;
}

static int count_threads(struct side *side)
{
	const struct id_list pids = pids_of(side);
	struct id_list tids = { 0 };
	size_t count = 0;

	for (size_t i = 0; i < pids.count; i++)
		if (kfile_list(&tids, "", "/proc/%d/task", pids.ids[i]))
			count += tids.count;
	free(tids.ids);
	return (int)count;
}

/* Those with fewer threads go first, so that the last can have the descriptors that they leave. */
static int start_sides(struct compare_probe *probe, struct error *error)
{
	struct {
		int nr_threads;
		struct side *side;
	} order[MAX_SIDES];
	struct pmu_plan plan;

	pmu_plan(&plan);
	for (int i = 0; i < probe->nr_sides; i++) {
		order[i].side = &probe->sides[i];
		order[i].nr_threads = count_threads(order[i].side);
	}
	ARRAY_SORT(order, (size_t)probe->nr_sides, order_by_int);
	for (int i = 0; i < probe->nr_sides; i++) {
		const bool leave_half = i < probe->nr_sides - 1;
		struct side *side = order[i].side;

		if (side->group)
			group_side_start(side->group, &plan, leave_half);
		else
			side->process = process_side_open(side->pid, &plan, leave_half, error);
		if (!side->group && !side->process)
			return -1;
	}
	return 0;
}

static int attach(struct compare_probe *probe, const struct compare_plan *plan, struct error *error)
{
	int result;

	privilege_raise(PRIVILEGE_SEE_TASKS);
	/* Pinning comes first, or the CPUs where they ran would include those from before. */
	result = find_sides(probe, plan, error) ||
		 (plan->pins && pin_sides(probe, plan->pins, error)) || start_sides(probe, error);
	privilege_lower();
	return result ? -1 : 0;
}

struct compare_probe *compare_probe_open(const struct compare_plan *plan, struct error *error)
{
	struct compare_probe *probe = xcalloc(1, sizeof(*probe));
	int result = 0;

	probe->nr_sides = plan->nr_sides;
	if (kfile_is_foreign())
		result = error_set(error, "processes cannot be compared or pinned under --sysroot");
	else if (require_our_pids(error))
		result = error_prefix(error, "processes cannot be compared or pinned");
	for (int i = 0; i < plan->nr_sides && !result; i++)
		result = request_counter_open(&probe->sides[i].requests, plan->requests[i], error);
	if (!result && !attach(probe, plan, error))
		return probe;
	compare_probe_close(probe);
	return NULL;
}

/* A side's requests are counted right before its CPU time is read, so that both cover one time. */
static void read_side(struct side *side, struct compare_process *now)
{
	request_counter_poll(&side->requests);
	privilege_raise(PRIVILEGE_SEE_TASKS);
	*now = *(side->group ? group_side_poll(side->group) : process_side_poll(side->process));
	privilege_lower();
	now->counts[COMPARE_REQUESTS] = request_counter_settle(&side->requests, now->exited);
}

struct compare_sample *compare_probe_read(struct compare_probe *probe)
{
	struct compare_sample *sample = compare_sample_new(probe->nr_sides);

	for (int i = 0; i < probe->nr_sides; i++)
		read_side(&probe->sides[i], &sample->sides[i]);
	return sample;
}

void compare_probe_close(struct compare_probe *probe)
{
	if (!probe)
		return;
	for (int i = 0; i < probe->nr_sides; i++) {
		process_side_close(probe->sides[i].process);
		group_side_close(probe->sides[i].group);
	}
	pin_restore(probe->pin);
	free(probe);
}

static void poll_sides(void *state, struct sample *sample)
{
	const struct collection *collection = state;

	if (collection->probe)
		sample->compare = compare_probe_read(collection->probe);
}

static void add_waits(void *state, struct sample *sample)
{
	const struct compare_probe *probe = ((struct collection *)state)->probe;

	for (int i = 0; probe && i < probe->nr_sides; i++) {
		const struct side *side = &probe->sides[i];

		sample->compare->sides[i].waits =
			side->group ? group_side_waits(side->group, sample->switch_log)
				    : side_waits_pick(sample->switch_log,
						      &(struct wait_filter){ .pids = &side->pid,
									     .nr_pids = 1 });
	}
}

static void close_sides(void *state)
{
	compare_probe_close(((struct collection *)state)->probe);
}

const struct collector compare_collector = { .poll = poll_sides, .close = close_sides };
const struct collector compare_waits_collector = { .scan = add_waits };
