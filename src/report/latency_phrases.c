// SPDX-License-Identifier: MIT
#include "report/latency_phrases.h"

#include "base/text.h"
#include "base/walltime.h"
#include "model/groups/cgroup_path.h"
#include "model/groups/group_metrics.h"
#include "model/latency/latency_metrics.h"
#include "model/metrics/cpu_metrics.h"
#include "model/metrics/task_metrics.h"

enum {
	CULPRITS_IN_A_SENTENCE = 3
};

struct sentence phrase_latency_log(const struct interval *interval)
{
	const struct value switches = tally_total(&interval->tallies[TALLY_RECORDED_SWITCHES]);
	const struct value cost = metric_value(&system_metrics[SYSTEM_EXACT_COST], interval);
	struct sentence phrase = { "" };

	TEXT_APPEND(phrase.text, "--latency followed %s switches and lost %s records. ",
		    format_value(switches, UNIT_COUNT).text,
		    metric_format(&system_metrics[SYSTEM_LOST_RECORDS], interval).text);
	if (value_known(cost))
		TEXT_APPEND(phrase.text, "Its hooks took %s of a CPU.",
			    format_value(cost, UNIT_PERCENT).text);
	else
		TEXT_APPEND(phrase.text, "The cost of perf's records cannot be measured.");
	return phrase;
}

struct sentence phrase_culprit(const struct culprit *culprit)
{
	struct sentence phrase = { "" };

	if (culprit->kind == CULPRIT_TASK)
		TEXT_COPY(phrase.text, culprit->comm);
	else if (culprit->kind == CULPRIT_GROUP)
		TEXT_COPY(phrase.text, culprit->cgroup[0] == '/'
					       ? cgroup_label(culprit->cgroup).text
					       : culprit->cgroup);
	else
		TEXT_COPY(phrase.text, culprit_kinds[culprit->kind].phrase);
	if (culprit->pid)
		TEXT_APPEND(phrase.text, " %d", culprit->pid);
	return phrase;
}

static void append_with_share(struct sentence *phrase, const struct wait_summary *whole,
			      const struct culprit *culprit)
{
	TEXT_APPEND(phrase->text, "%s (%s)", phrase_culprit(culprit).text,
		    format_value(culprit_share(whole, culprit), UNIT_PERCENT).text);
}

struct sentence phrase_main_culprit(const struct wait_summary *summary)
{
	struct sentence phrase = { "" };

	if (summary->main_culprit.wait_ns)
		append_with_share(&phrase, summary, &summary->main_culprit);
	return phrase;
}

struct sentence phrase_culprits(const struct culprit *items, size_t count, bool estimate)
{
	struct culprits list = culprits_by_name(items, count);
	const struct wait_summary whole = { .blamed_ns = culprits_total_ns(&list),
					    .blame_estimate = estimate };
	struct sentence phrase = { "" };
	size_t shown = MIN(list.count, CULPRITS_IN_A_SENTENCE);

	while (shown > 1 && list.items[shown - 1].wait_ns < whole.blamed_ns / 100)
		shown--;
	for (size_t i = 0; i < shown; i++) {
		TEXT_APPEND(phrase.text, "%s", !i ? "" : i + 1 < shown ? ", " : " and ");
		append_with_share(&phrase, &whole, &list.items[i]);
	}
	culprits_free(&list);
	return phrase;
}

static struct short_string figure(const struct latency_subject *waits, enum latency_metric metric)
{
	return metric_format(&latency_metrics[metric], waits);
}

/* @wait_time is the polled one, for when the waits were not timed. */
static void append_waits(struct sentence *phrase, const struct latency_subject *waits,
			 struct short_string wait_time, const struct culprits *list)
{
	if (waits->summary.count)
		TEXT_APPEND(phrase->text, " waited %s time%s (p99 %s, max %s)",
			    figure(waits, LATENCY_COUNT).text, plural((double)waits->summary.count),
			    figure(waits, LATENCY_P99).text, figure(waits, LATENCY_MAX).text);
	else
		TEXT_APPEND(phrase->text, " waited %s", wait_time.text);
	TEXT_APPEND(phrase->text, ", delayed by %s.",
		    phrase_culprits(list->items, list->count, list->estimate).text);
}

struct sentence phrase_victim(const struct task_row *process)
{
	struct latency latency = task_row_latency(process);
	struct sentence phrase = { "" };

	TEXT_COPY(phrase.text, process->task.comm);
	if (!task_is_gathered_by_name(&process->task))
		TEXT_APPEND(phrase.text, " %d", process->task.pid);
	append_waits(&phrase, &(struct latency_subject){ process->interval, process->waits },
		     metric_format(&task_metrics[TASK_WAIT_TIME], process), &latency.delayed_by);
	latency_free(&latency);
	return phrase;
}

struct sentence phrase_program_victim(const struct group *program)
{
	struct sentence phrase = { "" };

	TEXT_APPEND(phrase.text, "%s (%u processes)", group_label(program).text,
		    program->nr_processes);
	append_waits(&phrase, &(struct latency_subject){ program->interval, program->waits },
		     metric_format(&group_metrics[GROUP_WAIT_TIME], program),
		     &program->latency.delayed_by);
	return phrase;
}

struct short_string phrase_wait_time(const struct worst_wait *wait)
{
	struct short_string phrase = { "" };

	TEXT_APPEND(phrase.text, "%s.%03d", walltime_format(wait->realtime_ns, WALLTIME_CLOCK).text,
		    (int)(wait->realtime_ns % NS_PER_S / NS_PER_MS));
	return phrase;
}

struct sentence phrase_wait_cause(const struct worst_wait *wait)
{
	static const char *const causes[NR_WAIT_CAUSES] = {
		[CAUSE_UNKNOWN] = "woken",	    [CAUSE_PREEMPTED] = "preempted",
		[CAUSE_FORKED] = "created by",	    [CAUSE_TASK] = "woken by",
		[CAUSE_TIMER] = "woken by a timer", [CAUSE_INTERRUPT] = "woken by an interrupt",
	};
	struct sentence phrase = { "" };

	TEXT_COPY(phrase.text, causes[wait->cause]);
	if (cause_has_waker(wait->cause))
		TEXT_APPEND(phrase.text, " %s %d", wait->waker.comm, wait->waker.tid);
	return phrase;
}

struct sentence phrase_worst_wait(const struct worst_wait *wait)
{
	struct sentence phrase = { "" };

	TEXT_APPEND(phrase.text, "%s: %s %d, %s, got CPU %d at %s, delayed by %s.",
		    format_number(seconds(wait->wait_ns), UNIT_SECONDS).text, wait->thread.comm,
		    wait->thread.tid, phrase_wait_cause(wait).text, wait->cpu,
		    phrase_wait_time(wait).text,
		    phrase_culprits(wait->delayed_by, wait->nr_culprits, wait->estimate).text);
	return phrase;
}

struct short_string phrase_doubling(int step)
{
	struct short_string phrase = { "" };

	TEXT_COPY(phrase.text, format_number(seconds(doubling_start_ns(step)), UNIT_SECONDS).text);
	if (step + 1 == NR_DOUBLINGS)
		TEXT_APPEND(phrase.text, " or more");
	else
		TEXT_APPEND(phrase.text, " to %s",
			    format_number(seconds(doubling_start_ns(step + 1)), UNIT_SECONDS).text);
	return phrase;
}
