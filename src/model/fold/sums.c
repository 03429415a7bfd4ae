// SPDX-License-Identifier: MIT
#include "model/fold/sums.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"

/* In parentheses, as "(exited threads)" is. */
#define OTHER_NAMES "(others)"

/* What the tasks of a sum have in common. Each is less than the one before. */
enum likeness {
	SAME_CPU,
	SAME_NAME, /* and user, policy, priority and affinity */
	SAME_CGROUP,
	SAME_NOTHING
};

struct group {
	const struct task *first;
	enum likeness likeness;
	uint64_t weight;
};

struct grouping {
	const struct task_table *table;
	enum likeness *likenesses; /* for each task */
	size_t *group_of_task;
	struct group *groups;
	size_t count;
};

static uint64_t mix_number(uint64_t hash, uint64_t number)
{
	return map_hash((const uint64_t[]){ hash, number }, 2 * sizeof(uint64_t));
}

static uint64_t mix_text(uint64_t hash, const char *text)
{
	return mix_number(hash, text ? map_hash(text, strlen(text)) : 0);
}

/* Workers' names go on after a slash with their CPU and their work, and there are hundreds. */
static void name_of(char *name, size_t size, const struct task *task)
{
	text_copy(name, size, task_process_name(task));
	if (task->kernel)
		name[strcspn(name, "/")] = '\0';
}

static uint64_t process_key(const struct task *task, enum likeness likeness)
{
	uint64_t key = likeness < SAME_NOTHING ? mix_text(1, task->cgroup) : 0;
	char name[COMM_SIZE];

	if (likeness > SAME_NAME)
		return key;
	name_of(name, sizeof(name), task);
	key = mix_number(mix_text(key, name), task->kernel);
	return mix_number(key, task->process ? task->process->uid : UINT64_MAX);
}

/* Tasks that lack a wait time are kept apart, so that they make no other sum an estimate. */
static uint64_t thread_key(const struct task *task, enum likeness likeness)
{
	uint64_t key = process_key(task, likeness);

	if (likeness > SAME_NAME)
		return key;
	key = mix_number(key, map_pair(task->policy, task->priority));
	key = mix_number(key, task->present & COUNTERS_BEFORE(THREAD_VOLUNTARY));
	if (task->kernel && likeness == SAME_NAME)
		return key;
	key = mix_number(key, (uintptr_t)task->affinity);
	return likeness == SAME_CPU ? mix_number(key, (uint64_t)task->cpu + 1) : key;
}

static void regroup(struct grouping *grouping)
{
	struct map by_key = { 0 };

	free(grouping->groups);
	grouping->groups = xcalloc(grouping->table->nr_tasks, sizeof(*grouping->groups));
	grouping->count = 0;
	for (size_t i = 0; i < grouping->table->nr_tasks; i++) {
		const struct task *task = &grouping->table->tasks[i];
		const enum likeness likeness = grouping->likenesses[i];
		size_t *at = &grouping->group_of_task[i];
		uint64_t key;

		if (*at == TASK_WAS_KEPT)
			continue;
		key = thread_key(task, likeness);
		if (!map_get(&by_key, key, at)) {
			*at = grouping->count;
			map_set(&by_key, key, *at);
			grouping->groups[grouping->count++] = (struct group){ task, likeness, 0 };
		}
		grouping->groups[*at].weight +=
			task->counters[THREAD_RUN_NS] + task->counters[THREAD_WAIT_NS];
	}
	map_free(&by_key);
}

static int heaviest_first(const void *a, const void *b)
{
	return ORDER(*(const uint64_t *)b, *(const uint64_t *)a);
}

/* If there are more than @most groups of that likeness, the lighter ones move on to the next. */
static void coarsen(struct grouping *grouping, enum likeness likeness, size_t most)
{
	uint64_t *weights = xcalloc(grouping->count, sizeof(*weights)), threshold;
	size_t count = 0;

	for (size_t i = 0; i < grouping->count; i++)
		if (grouping->groups[i].likeness == likeness)
			weights[count++] = grouping->groups[i].weight;
	ARRAY_SORT(weights, count, heaviest_first);
	threshold = likeness == SAME_CPU || count <= most ? UINT64_MAX : weights[most];
	free(weights);
	if (count <= most)
		return;
	for (size_t i = 0; i < grouping->table->nr_tasks; i++)
		if (grouping->group_of_task[i] != TASK_WAS_KEPT &&
		    grouping->likenesses[i] == likeness &&
		    grouping->groups[grouping->group_of_task[i]].weight <= threshold)
			grouping->likenesses[i]++;
	regroup(grouping);
}

static int id_of(uint64_t key)
{
	return FIRST_FOLDED_ID + (int)(key % NR_FOLDED_IDS);
}

static struct thread begin_entry(const struct group *group, struct intern_set *held)
{
	const struct task *task = group->first;
	struct thread entry = { .pid = id_of(process_key(task, group->likeness)),
				.tid = id_of(thread_key(task, group->likeness)),
				.comm = OTHER_NAMES,
				.cgroup = group->likeness < SAME_NOTHING ? task->cgroup : NULL,
				.before.cpu = task->cpu,
				.now = { .state = 'S', .cpu = task->cpu },
				.folded.any_cpu = group->likeness > SAME_CPU };

	if (group->likeness > SAME_NAME)
		return entry;
	name_of(entry.comm, sizeof(entry.comm), task);
	entry.policy = task->policy;
	entry.priority = task->priority;
	entry.kernel = task->kernel;
	entry.affinity = task->kernel && entry.folded.any_cpu ? NULL : task->affinity;
	if (task->process)
		entry.process = process_info_intern(
			held, &(struct process_info){ .pid = entry.pid,
						      .uid = task->process->uid,
						      .user = task->process->user,
						      .name = entry.comm });
	return entry;
}

static void add_task(struct thread *entry, const struct task *task)
{
	struct folded_threads *folded = &entry->folded;

	folded->counts_estimate |= task->counts_estimate ||
				   (folded->nr_threads && entry->now.present != task->present);
	folded->run_estimate |= task->run_estimate;
	folded->wait_estimate |= task->wait_estimate || task->short_lived;
	folded->nr_threads++;
	folded->nr_runnable += task->state == 'R';
	entry->now.present |= task->present;
	if (task->state == 'R')
		entry->now.state = 'R';
	for (int i = 0; i < NR_THREAD_COUNTERS; i++)
		entry->now.counters[i] += task->counters[i];
}

static void fill_entries(struct sums *sums, const struct task_table *table)
{
	struct map processes = { 0 };
	size_t unused;

	for (size_t i = 0; i < table->nr_tasks; i++) {
		const size_t at = sums->entry_of_task[i];
		const uint64_t key = map_pair((int)(at & INT32_MAX), table->tasks[i].pid);

		if (at == TASK_WAS_KEPT)
			continue;
		add_task(&sums->entries[at], &table->tasks[i]);
		sums->entries[at].folded.nr_processes += !map_get(&processes, key, &unused);
		map_set(&processes, key, 0);
	}
	map_free(&processes);
}

/* Two keys can give one ID. */
static void make_ids_unique(struct sums *sums)
{
	struct map taken = { 0 };
	size_t unused;

	for (struct thread *entry = sums->entries; entry < ARRAY_END(sums->entries, sums->count);
	     entry++) {
		while (map_get(&taken, (uint64_t)entry->tid, &unused))
			entry->tid++;
		map_set(&taken, (uint64_t)entry->tid, 0);
	}
	map_free(&taken);
}

void sums_make(struct sums *sums, const struct task_table *table, const bool *kept, size_t most,
	       struct intern_set *held)
{
	struct grouping grouping = {
		.table = table,
		.likenesses = xcalloc(table->nr_tasks, sizeof(*grouping.likenesses)),
		.group_of_task = xcalloc(table->nr_tasks, sizeof(*grouping.group_of_task)),
	};

	for (size_t i = 0; i < table->nr_tasks; i++)
		grouping.group_of_task[i] = kept[i] ? TASK_WAS_KEPT : 0;
	regroup(&grouping);
	for (enum likeness likeness = SAME_CPU; likeness < SAME_NOTHING; likeness++)
		coarsen(&grouping, likeness, most);
	*sums = (struct sums){ xcalloc(grouping.count, sizeof(*sums->entries)), grouping.count,
			       grouping.group_of_task };
	for (size_t i = 0; i < sums->count; i++)
		sums->entries[i] = begin_entry(&grouping.groups[i], held);
	fill_entries(sums, table);
	make_ids_unique(sums);
	free(grouping.groups);
	free(grouping.likenesses);
}

void sums_free(struct sums *sums)
{
	free(sums->entries);
	free(sums->entry_of_task);
}
