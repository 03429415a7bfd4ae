// SPDX-License-Identifier: MIT
#include "report/phrases.h"

#include "base/text.h"
#include "base/walltime.h"
#include "model/groups/group_metrics.h"
#include "model/metrics/task_metrics.h"

enum {
	EPISODES_NAMED = 4
};

struct sentence phrase_machine(const struct interval *interval)
{
	const size_t nr_cpus = interval->last->nr_cpus;
	const int nr_nodes = topology_count_nodes(interval->last->topology);
	struct sentence phrase = { "" };

	if (interval->machine->host[0])
		TEXT_APPEND(phrase.text, "%s, ", interval->machine->host);
	if (interval->machine->kernel[0])
		TEXT_APPEND(phrase.text, "Linux %s, ", interval->machine->kernel);
	TEXT_APPEND(phrase.text, "%zu CPU%s", nr_cpus, plural((double)nr_cpus));
	if (nr_nodes > 1)
		TEXT_APPEND(phrase.text, ", %d nodes", nr_nodes);
	if (interval->last->sched.ext.name[0])
		TEXT_APPEND(phrase.text, ", sched_ext %s", interval->last->sched.ext.name);
	return phrase;
}

struct sentence phrase_ext_events(const struct ext_interval *ext)
{
	struct sentence phrase = { "" };
	size_t nr_moving = 0;

	if (!ext->nr_events)
		return phrase;
	TEXT_COPY(phrase.text, "sched_ext events a second:");
	for (const struct ext_event_total *event = ext->events;
	     event < ARRAY_END(ext->events, ext->nr_events); event++)
		if (event->count)
			TEXT_APPEND(phrase.text, "%s %s %s", nr_moving++ ? "," : "", event->name,
				    format_value(ext_event_rate(event), UNIT_RATE).text);
	if (nr_moving < ext->nr_events)
		TEXT_APPEND(phrase.text, nr_moving ? "; the other %zu are 0" : " all %zu are 0",
			    ext->nr_events - nr_moving);
	return phrase;
}

struct sentence phrase_ext_change(const struct ext_change *change, double start_s)
{
	struct sentence phrase = { "" };

	TEXT_APPEND(phrase.text, "%s: %s%s was %s",
		    format_clock(start_s + seconds(change->offset_ns)).text,
		    change->name[0] ? "the sched_ext scheduler " : "a sched_ext scheduler",
		    change->name,
		    change->loaded ? "loaded" : "unloaded or ejected (dmesg says which)");
	return phrase;
}

struct short_string phrase_elapsed(const struct interval *interval)
{
	const struct value elapsed_s = interval_elapsed_s(interval);
	struct short_string phrase = { "" };

	if (!value_known(elapsed_s))
		TEXT_COPY(phrase.text, "no interval");
	else if (interval->machine->since_boot)
		TEXT_APPEND(phrase.text, "%s since boot",
			    format_value(elapsed_s, UNIT_SECONDS).text);
	else
		TEXT_APPEND(phrase.text, "%.*f s", elapsed_s.number < 0.1 ? 3 : 2,
			    elapsed_s.number);
	return phrase;
}

struct sentence phrase_hz(const struct machine *machine)
{
	struct sentence phrase = { "" };

	TEXT_APPEND(phrase.text, "HZ %d%s", machine->hz,
		    !machine->hz_assumed   ? ""
		    : machine->hz_inferred ? " (inferred; --hz sets it)"
					   : " (assumed; --hz sets it)");
	return phrase;
}

/* By the wall clock if there is one, with the date unless it is that of the time before. */
static struct walltime_text episode_end(double offset_s, double unix_s, uint64_t *before_ns)
{
	const uint64_t unix_ns = round_to_u64(unix_s * (double)NS_PER_S);
	struct walltime_text time = walltime_format_after(unix_ns, *before_ns);

	if (!time.text[0])
		TEXT_COPY(time.text, format_clock(offset_s).text);
	*before_ns = unix_ns;
	return time;
}

struct sentence phrase_episodes(const struct logged_finding *entry)
{
	const struct episode *episode = entry->episodes;
	struct sentence phrase = { "" };
	uint64_t before_ns = 0;

	for (size_t i = 0; i < MIN(entry->nr_episodes, EPISODES_NAMED); i++, episode++) {
		TEXT_APPEND(phrase.text, "%s%s", i ? ", " : "",
			    episode_end(episode->from_s, episode->from_unix_s, &before_ns).text);
		TEXT_APPEND(phrase.text, "-%s",
			    episode_end(episode->to_s, episode->to_unix_s, &before_ns).text);
	}
	if (entry->nr_episodes <= EPISODES_NAMED)
		return phrase;
	episode = &entry->episodes[entry->nr_episodes - 1];
	TEXT_APPEND(phrase.text, " and %zu more to %s", entry->nr_episodes - EPISODES_NAMED,
		    episode_end(episode->to_s, episode->to_unix_s, &before_ns).text);
	return phrase;
}

struct short_string phrase_policy(const struct task *task)
{
	struct short_string phrase = { "" };

	if (task->short_lived)
		TEXT_COPY(phrase.text, reasons[REASON_EXITED].word);
	else if (task->policy == POLICY_MIXED)
		TEXT_COPY(phrase.text, "mixed");
	else
		TEXT_APPEND(phrase.text, "%s %d", policy_name(task->policy), task->priority);
	return phrase;
}

static struct short_string phrase_cpus(const struct sample *sample, const struct cpumask *affinity)
{
	struct short_string phrase = { "any" };

	if (!affinity)
		TEXT_COPY(phrase.text, reasons[REASON_UNSUPPORTED].word);
	for (size_t i = 0; affinity && i < sample->nr_cpus; i++) {
		if (!cpumask_has(affinity, sample->cpus[i].id)) {
			TEXT_COPY(phrase.text, cpumask_label(affinity).text);
			break;
		}
	}
	return phrase;
}

struct short_string phrase_affinity(const struct task_row *row)
{
	return phrase_cpus(row->interval->last, row->task.affinity);
}

struct short_string phrase_allowed_cpus(const struct group *group)
{
	const struct cpumask *allowed = group_allowed_cpus(group);

	return allowed ? phrase_cpus(group->interval->last, allowed) : (struct short_string){ "-" };
}

/* Sums do not say which threads they had, so a count that takes them in is an estimate. */
static struct short_string headcount(uint32_t nr_processes, uint32_t nr_threads, const char *times,
				     bool estimate)
{
	struct short_string phrase = { "" };

	if (nr_processes > 1)
		TEXT_APPEND(phrase.text, " %s%s%u", times, estimate ? "~" : "", nr_processes);
	else if (nr_threads > 1)
		TEXT_APPEND(phrase.text, " %s%u thr", estimate ? "~" : "", nr_threads);
	return phrase;
}

struct short_string phrase_headcount(const struct task_row *row, const char *times)
{
	const struct task *task = &row->task;
	const bool estimate = task_is_sum(task) || row->waits.partial;
	/* Outside its sums, a row that is gathered by name has a process for each thread. */
	const uint32_t nr_processes = row->nr_threads - task->sum_threads + task->sum_processes;

	return headcount(task_is_gathered_by_name(task) ? nr_processes : 1,
			 row->nr_threads - row->has_exited_threads, times, estimate);
}

struct sentence phrase_members(const struct group *group, const char *times)
{
	const uint32_t others = group->nr_processes - group->nr_main_processes;
	const bool estimate = group->has_sums || group->partial;
	struct sentence phrase = { "" };

	if (!group->main_program)
		return phrase;
	TEXT_APPEND(
		phrase.text, "%s%s", group->main_program,
		headcount(group->nr_main_processes, others ? 0 : group->nr_threads, times, estimate)
			.text);
	if (others)
		TEXT_APPEND(phrase.text, " +%s%u", estimate ? "~" : "", others);
	return phrase;
}

struct sentence phrase_named_tasks(const struct selection *selection)
{
	struct sentence phrase = { "" };

	for (size_t i = 0; i < selection->nr_pids; i++)
		TEXT_APPEND(phrase.text, "%s%d", i ? "," : "-p ", selection->pids[i]);
	for (size_t i = 0; i < selection->nr_workloads; i++) {
		const struct workload *workload = &selection->workloads[i];
		const bool is_cgroup = workload->kind == WORKLOAD_CGROUP;

		TEXT_APPEND(phrase.text, "%s-w %s%s", phrase.text[0] ? " " : "",
			    is_cgroup ? "cgroup:" : "",
			    is_cgroup ? workload->name : workload->spelling);
	}
	return phrase;
}

struct sentence phrase_none_seen(const struct interval *interval, const char *if_sure)
{
	const enum reason why = interval_why_tasks_missed(interval);
	struct sentence phrase = { "" };

	if (interval->no_tasks)
		TEXT_APPEND(phrase.text, "Tasks are unavailable, as %s.", reasons[why].sentence);
	else if (why)
		TEXT_APPEND(phrase.text, "Nothing was seen, but %s.", reasons[why].sentence);
	else
		TEXT_APPEND(phrase.text, "%s in this interval.", if_sure);
	return phrase;
}
