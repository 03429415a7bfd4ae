// SPDX-License-Identifier: MIT
/*
 * Rules about limits and real-time tasks:
 *
 *   throttled         a cgroup has used up its quota, and its tasks wait for the next period
 *   deadline-overrun  a SCHED_DEADLINE task has used up its runtime, and does the same
 *   starved           a real-time task leaves another task next to no CPU time
 *   rt-throttled      kernel.sched_rt_runtime_us stops a real-time task
 *   rt-queued         a real-time task waits behind another while a CPU is idle
 */
#include "model/findings/rule.h"
#include "model/metrics/task_rows.h"

static void describe_quota(struct finding *finding, const struct cgroup_interval *quota)
{
	finding_total(finding, "periods", UNIT_COUNT,
		      (double)quota->changes.values[CGROUP_PERIODS]);
	finding_total(finding, "throttled_periods", UNIT_COUNT,
		      (double)quota->changes.values[CGROUP_THROTTLED_PERIODS]);
	finding_setting(finding, "quota_cpus", UNIT_RATIO,
			(double)quota->settings.quota_us /
				(double)MAX(quota->settings.period_us, 1));
	finding_setting(finding, "quota_s", UNIT_SECONDS, (double)quota->settings.quota_us / 1e6);
	finding_setting(finding, "period_s", UNIT_SECONDS, (double)quota->settings.period_us / 1e6);
	finding_summary(finding, "cgroup {cgroup} is throttled by its quota of {quota_cpus} CPUs");
	finding_evidence(
		finding,
		"It may run for {quota_s} in every {period_s}, and used that up in {throttled_periods} of {periods} periods. It was held back for {throttled_s}, summed over CPUs.");
	finding_advice(
		finding,
		"Raise the group's cpu.max (cpu.cfs_quota_us in cgroup v1, CPUQuota= in systemd, the CPU limit in Kubernetes), or run fewer threads in it.");
}

static void describe_hidden_quota(struct finding *finding)
{
	finding_summary(finding, "cgroup {cgroup} is throttled by the quota of a hidden parent");
	finding_evidence(
		finding,
		"By its cpu.stat.local, it was held back for {throttled_s}, summed over CPUs. The quota is above this cgroup namespace or mount, so its size is unknown here.");
	finding_advice(
		finding,
		"Run schedtop on the host, or with --cgroupns host, to see which parent it is. Then raise that group's cpu.max (the pod's CPU limit in Kubernetes).");
}

static void describe_throttled(struct finding *finding, const struct cgroup_interval *quota,
			       size_t nr_tasks)
{
	finding_name(finding, "cgroup", "%s", quota->path);
	finding_total(finding, "throttled_s", UNIT_SECONDS, seconds(cgroup_throttled_ns(quota)));
	if (cgroup_quota_is_hidden(quota))
		describe_hidden_quota(finding);
	else
		describe_quota(finding, quota);
	if (!nr_tasks)
		return;
	finding_name_tasks(finding, nr_tasks);
	finding_mean(finding, "waiting", UNIT_RATIO, finding->cost_s / finding->held_s);
	finding_summary(finding, " ({tasks})");
	finding_evidence(finding, " On average {waiting} of its tasks were waiting{waiting^}.");
}

static void report_throttled(struct rule_context *context, const struct cgroup_interval *quota)
{
	const double throttled_s = seconds(cgroup_throttled_ns(quota));
	struct finding *finding = finding_new(context);
	size_t nr_tasks = 0;

	for_each_task(task, context) {
		if (!cgroup_contains(quota->path, task->cgroup))
			continue;
		task_explain(context, task);
		if (thread_wait(context, task) < THROTTLED_WAIT_SHARE)
			continue;
		finding_add_victim(finding, task, task_wait(context, task));
		nr_tasks += task_nr_threads(task);
	}
	describe_throttled(finding, quota, nr_tasks);
	finding_set_cgroup(finding, quota->path);
	/* Tasks that have ended since were held back too. */
	finding->cost_s = MAX(finding->cost_s, throttled_s);
	finding->conclusive = throttled_s >= THROTTLED_CONCLUSIVE_S;
}

void examine_throttled(struct rule_context *context)
{
	const double least_s =
		MIN(THROTTLED_TIME_SHARE * context->elapsed_s, THROTTLED_CONCLUSIVE_S);
	const struct cgroup_interval *quota;

	for (size_t i = 0; (quota = cgroup_table_quota(&context->interval->cgroups, i)); i++)
		if (seconds(cgroup_throttled_ns(quota)) >= least_s)
			report_throttled(context, quota);
}

static void report_overrun(struct rule_context *context, const struct task *task,
			   const struct deadline_budget *budget)
{
	struct finding *finding = finding_new(context);

	finding_add_victim(finding, task, task_wait(context, task));
	finding->subject = (uint64_t)task->tid;
	finding_name_task(finding, "task", task);
	finding_setting(finding, "runtime_s", UNIT_SECONDS, seconds(budget->runtime_ns));
	finding_setting(finding, "period_s", UNIT_SECONDS, seconds(budget->period_ns));
	finding_percent(finding, "budget_pct",
			(double)budget->runtime_ns / (double)budget->period_ns);
	finding_percent(finding, "cpu_pct", task_run(context, task));
	finding_percent(finding, "waiting_pct", MIN(task_wait(context, task), 1));
	finding_summary(
		finding,
		"{task} overruns its deadline budget of {runtime_s} in every {period_s}, and is stopped for {waiting_pct} of the time");
	finding_evidence(
		finding,
		"It ran {cpu_pct} of the time against a budget of {budget_pct}, and was preempted with work left to do, until its next period.");
	finding_advice(finding,
		       "Do less in each period, or give it a runtime that covers its longest job.");
	finding_command(finding, task, "chrt -d -T NANOSECONDS -P %ju -p 0 %d",
			(uintmax_t)budget->period_ns, task->tid);
	task_explain(context, task);
}

/*
 * A deadline task that ends each job with sched_yield() also waits for its next period. It leaves
 * some of its budget unused, so only a task that used nearly all of it is reported.
 */
void examine_deadline_overrun(struct rule_context *context)
{
	for_each_task(task, context) {
		const struct deadline_budget *budget =
			task->policy == POLICY_DEADLINE
				? sched_budget(&context->interval->last->sched, task->tid)
				: NULL;
		const double forced = (double)task->counters[THREAD_FORCED];

		if (budget && budget->period_ns && task_wait(context, task) >= OVERRUN_WAIT_SHARE &&
		    forced >= 1 &&
		    (double)task->counters[THREAD_RUN_NS] >=
			    OVERRUN_BUDGET_USED * (double)budget->runtime_ns *
				    MIN(forced, (double)context->interval->elapsed_ns /
							(double)budget->period_ns))
			report_overrun(context, task, budget);
	}
}

/*
 * A task that starves on @cpu, or NULL. The CPU's kernel threads starve too, but a user's task is
 * the better one to name.
 */
static const struct task *find_starved(const struct rule_context *context, int cpu)
{
	const struct task *victim = NULL;

	for_each_task(task, context) {
		if (task->cpu != cpu || task_is_explained(context, task) ||
		    thread_run(context, task) >= STARVED_RUN_SHARE ||
		    thread_wait(context, task) < STARVED_WAIT_SHARE)
			continue;
		if (!victim || (victim->kernel && !task->kernel))
			victim = task;
	}
	return victim;
}

static void report_starved(struct rule_context *context, const struct cpu_load *load,
			   const struct task *victim)
{
	const struct task *holder = load->top_realtime;
	struct finding *finding = finding_new(context);

	finding_add_task(finding, victim);
	finding_add_culprit(finding, holder, task_run(context, holder));
	cpumask_add(&finding->cpus, victim->cpu);
	for_each_task(task, context) {
		const double lost_s = seconds(task->counters[THREAD_WAIT_NS]);

		if (task->cpu != victim->cpu || task_is_explained(context, task))
			continue;
		task_explain(context, task);
		if (task == holder || thread_wait(context, task) < WAITER_SHARE)
			continue;
		named_times_add(&finding->victims, task_process_name(task), lost_s);
		finding->cost_s += lost_s;
	}
	finding_name_task(finding, "task", victim);
	finding_name_task(finding, "holder", holder);
	finding_name(finding, "policy", "policy %s and priority %d", policy_name(holder->policy),
		     holder->priority);
	finding_percent(finding, "waiting_pct", MIN(thread_wait(context, victim), 1));
	finding_percent(finding, "cpu_pct", thread_run(context, victim));
	finding_percent(finding, "realtime_pct", MIN(load->realtime, 1));
	finding_summary(finding, "{task} is starved on {cpus} by the real-time task {holder}");
	finding_evidence(
		finding,
		"It waited {waiting_pct} of the time and ran {cpu_pct}. Real-time tasks took {realtime_pct} of the CPU; {holder} has {policy}.");
	finding_advice(finding, victim->kernel
					? "Make"
					: "Keep the two on different CPUs with taskset, make");
	finding_advice(finding, " the real-time task sleep, or take its policy away.");
	finding_command(finding, holder, "chrt -o -p 0 %d", holder->tid);
}

void examine_starved(struct rule_context *context)
{
	for_each_load(load, context) {
		const struct task *victim = load->realtime >= REALTIME_HOLD_SHARE
						    ? find_starved(context, load->cpu->id)
						    : NULL;

		if (victim)
			report_starved(context, load, victim);
	}
}

/*
 * The part of a real-time task's wait that is not explained by other real-time tasks, interrupts or
 * stolen time.
 */
static double wait_beyond_rivals(const struct rule_context *context, const struct cpu_load *load,
				 const struct task *task)
{
	return task_wait(context, task) - (load->realtime - task_run(context, task)) -
	       (load_number(load, CPU_STEAL) + load_interrupts_pct(load)) / 100;
}

static void report_rt_throttled(struct rule_context *context, const struct cpu_load *load,
				const struct sched_sample *sched)
{
	const struct task *task = load->top_realtime;
	struct finding *finding = finding_new(context);

	finding_add_victim(finding, task, task_wait(context, task));
	finding->conclusive = context->elapsed_s >= (double)sched->rt_period_us.value / 2e6;
	finding_name_task(finding, "task", task);
	finding_percent(finding, "waiting_pct", task_wait(context, task));
	finding_percent(finding, "realtime_pct", MIN(load->realtime, 1));
	finding_setting(finding, "rt_runtime_s", UNIT_SECONDS,
			(double)sched->rt_runtime_us.value / 1e6);
	finding_setting(finding, "rt_period_s", UNIT_SECONDS,
			(double)sched->rt_period_us.value / 1e6);
	finding_summary(
		finding,
		"The real-time task {task} is stopped for {waiting_pct} of the time on {cpus} by sched_rt_runtime_us");
	finding_evidence(
		finding,
		"Real-time tasks may use {rt_runtime_s} of every {rt_period_s}. They used {realtime_pct} of the CPU, and then waited while it idled or ran normal tasks.");
	finding_advice(
		finding,
		"kernel.sched_rt_runtime_us=-1 lifts the limit, but then the CPU's kernel threads starve unless it is isolated. Better, make the task sleep now and then, or take its policy away.");
	finding_command(finding, task, "chrt -o -p 0 %d", task->tid);
	for_each_task(other, context)
		if (other->cpu == task->cpu && (other->kernel || other == task))
			task_explain(context, other);
}

/*
 * From Linux 6.12 the fair server replaces the limit, though the sysctl remains. The fair server
 * takes its 5% only for normal tasks that wait, and so never leaves the CPU idle. Unless the limit
 * was set low, it is therefore blamed only if the CPU idled while the task waited.
 */
static bool is_rt_throttled(const struct rule_context *context, const struct cpu_load *load,
			    double limit)
{
	const struct task *task = load->top_realtime, *starved;
	double stopped;

	if (!task || task->policy == POLICY_DEADLINE || task->cpu != load->cpu->id ||
	    task_is_explained(context, task) || load->realtime < RT_LIMIT_USED * limit)
		return false;
	stopped = wait_beyond_rivals(context, load, task);
	starved = find_starved(context, task->cpu);
	return stopped >= MAX((1 - limit) / 2, RT_STOPPED_SHARE) &&
	       (limit < RT_LOW_LIMIT ||
		(1 - load->taken >= stopped / 2 && (!starved || starved->kernel)));
}

void examine_rt_throttled(struct rule_context *context)
{
	const struct sched_sample *sched = &context->interval->last->sched;

	if (!sched->rt_runtime_us.present ||
	    sched->rt_runtime_us.value >= sched->rt_period_us.value)
		return;
	for_each_load(load, context)
		if (is_rt_throttled(context, load,
				    (double)sched->rt_runtime_us.value /
					    (double)sched->rt_period_us.value))
			report_rt_throttled(context, load, sched);
}

/* The real-time task on the same CPU that ran longest, of those that this one cannot preempt. */
static const struct task *task_ahead_of(const struct rule_context *context, const struct task *task)
{
	const struct task *ahead = NULL;

	for_each_task(other, context)
		if (other != task && other->cpu == task->cpu && policy_is_realtime(other->policy) &&
		    (other->policy == POLICY_DEADLINE || other->priority >= task->priority) &&
		    (!ahead || task_run(context, other) > task_run(context, ahead)))
			ahead = other;
	return ahead;
}

/*
 * Two tasks of equal priority each wait behind the other. Moving either ends both waits, so one
 * finding takes the cost of both.
 */
static void add_mutual_wait(struct rule_context *context, struct finding *finding,
			    const struct task *task, const struct task *ahead)
{
	const double wait = task_wait(context, ahead);

	if (task_ahead_of(context, ahead) != task || task_is_explained(context, ahead) ||
	    ahead->policy == POLICY_DEADLINE || wait < RT_QUEUED_WAIT_SHARE)
		return;
	named_times_add(&finding->victims, task_process_name(ahead), wait * context->elapsed_s);
	finding->cost_s += wait * context->elapsed_s;
	task_explain(context, ahead);
}

static void report_rt_queued(struct rule_context *context, const struct task *task,
			     const struct task *ahead, const struct cpumask *idle)
{
	struct finding *finding = finding_new(context);

	finding_add_victim(finding, task, task_wait(context, task));
	finding_add_culprit(finding, ahead, task_wait(context, task));
	finding->subject = (uint64_t)task->tid;
	finding_name_task(finding, "task", task);
	finding_name_task(finding, "ahead", ahead);
	finding_name(finding, "priorities", "%s %d and %s %d", policy_name(task->policy),
		     task->priority, policy_name(ahead->policy), ahead->priority);
	finding_name(finding, "allowed", "%s", phrase_cpus(task->affinity).text);
	finding_percent(finding, "waiting_pct", MIN(task_wait(context, task), 1));
	finding_percent(finding, "culprit_cpu_pct", task_run(context, ahead));
	finding_mean(finding, "spare_cpus", UNIT_RATIO, cpumask_count(idle));
	finding_summary(
		finding,
		"{task} waits {waiting_pct} of the time behind {ahead} on {cpus} while {spare_cpus|CPU idles|CPUs idle}; both are real-time");
	finding_evidence(
		finding,
		"Their priorities are {priorities}, and {ahead} ran {culprit_cpu_pct} of the time. {task} may run on {allowed}.");
	if (cpumask_intersects(task->affinity, idle))
		finding_evidence(
			finding,
			" The kernel does not push a task out of its cpuset partition, or off an isolated CPU.");
	finding_advice(finding, "Give it a CPU of its own.");
	finding_command(finding, task, "taskset -pc %d %d", cpumask_next(idle, 0), task->tid);
	task_explain(context, task);
	add_mutual_wait(context, finding, task, ahead);
}

void examine_rt_queued(struct rule_context *context)
{
	for_each_task(task, context) {
		const struct task *ahead;
		struct cpumask idle, here;

		if ((task->policy != POLICY_FIFO && task->policy != POLICY_RR) || !task->affinity ||
		    task_is_per_cpu_thread(task) || task_is_explained(context, task) ||
		    thread_wait(context, task) < RT_QUEUED_WAIT_SHARE)
			continue;
		here = (struct cpumask){ 0 };
		cpumask_add(&here, task->cpu);
		idle = context->idle;
		cpumask_remove(&idle, &here);
		ahead = task_ahead_of(context, task);
		if (ahead &&
		    task_run(context, ahead) >= MAIN_CAUSE_PART * task_wait(context, task) &&
		    !cpumask_empty(&idle))
			report_rt_queued(context, task, ahead, &idle);
	}
}
