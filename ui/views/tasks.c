// SPDX-License-Identifier: MIT
/* Who ran, and who wanted to. Tasks that slept through the interval are not listed. */
#include "base/text.h"
#include "model/metrics/task_metrics.h"
#include "report/phrases.h"
#include "ui/views/task_list.h"
#include "ui/views/view.h"
#include "ui/widgets/legend.h"
#include "ui/widgets/list.h"

enum {
	ID_WIDTH = 8,
	CPU_WIDTH = 5,
	AFFINITY_WIDTH = 9,
	POLICY_WIDTH = 11,
	CGROUP_WIDTH = 20,
	ROOMY = 130
};

#define COLUMN(metric, rank)                         \
	{                                            \
		&task_metrics[metric], rank, 0, NULL \
	}

static const struct column activity[] = {
	COLUMN(TASK_CPU, 0),	   COLUMN(TASK_WAITING, 0),  COLUMN(TASK_MEAN_WAIT, 1),
	COLUMN(TASK_VOLUNTARY, 4), COLUMN(TASK_FORCED, 3),   COLUMN(TASK_MIGRATIONS, 5),
	COLUMN(TASK_RUNNABLE, 6),  COLUMN(TASK_RUN_TIME, 7), COLUMN(TASK_WAIT_TIME, 7),
	COLUMN(TASK_THROTTLED, 2),
};

/* What a narrow screen has no room for beside those. */
static const struct column constraints[] = { COLUMN(TASK_CPU, 0), COLUMN(TASK_RUNNABLE, 0),
					     COLUMN(TASK_THROTTLED, 2) };

static struct task_list tasks;
static struct list list;
static struct table table = { .sort = COLUMN(TASK_CPU, 0) };
static bool shows_constraints;

/* 0 for a column that is left out. The cgroup takes the rest. */
static struct widths {
	int name, cpu, affinity, policy;
} widths;

static void choose_columns(const struct scene *scene, int width)
{
	const bool all = width >= ROOMY;
	const size_t no_quotas = !scene->interval->nr_quotas;

	widths = (struct widths){ CLAMP(width / 6, 15, 32), CPU_WIDTH, AFFINITY_WIDTH - 1,
				  all || shows_constraints ? POLICY_WIDTH : 0 };
	if (shows_constraints && !all)
		widths.cpu = 0;
	width -= ID_WIDTH + widths.name + widths.cpu + widths.affinity + widths.policy;
	if (shows_constraints)
		table_choose(&table, constraints, ARRAY_SIZE(constraints) - no_quotas, NULL, width);
	else
		table_choose(&table, activity, ARRAY_SIZE(activity) - no_quotas, NULL,
			     MAX(width - (all ? CGROUP_WIDTH : 0), 2 * COLUMN_WIDTH));
}

static void draw_constraints(struct pen pen, enum style style, const char *const texts[4])
{
	pen_figure(&pen, style, widths.cpu - 1, texts[0]);
	pen_take(&pen, 2);
	pen_label(&pen, style, widths.affinity, texts[1]);
	pen_take(&pen, 1);
	pen_label(&pen, style, widths.policy, texts[2]);
	pen_text(&pen, style, widths.policy ? texts[3] : "");
}

static void draw_headings(const struct scene *scene, struct pen pen)
{
	pen_figure(&pen, STYLE_STRONG, ID_WIDTH - 1, tasks.threads_only ? "TID" : "PID");
	pen_label(&pen, STYLE_STRONG, widths.name + 1, "  TASK");
	table_draw_headings(&table, scene, &pen);
	legend_add("on", "the CPU that it was last seen on");
	legend_add("allowed", "the CPUs that its affinity and cpuset allow");
	legend_add("policy", "the scheduling policy, with its priority or nice value");
	draw_constraints(pen, STYLE_STRONG,
			 (const char *const[]){ "on", "allowed", "policy", "cgroup" });
}

static struct short_string workload_of(const struct task *task)
{
	struct short_string pid = { "" };

	TEXT_APPEND(pid.text, "%d", task->pid);
	return pid;
}

static void draw_name(const struct task_line *line, struct pen pen)
{
	const struct task *task = &line->row->task;
	struct short_string count = { "" };
	struct pen end;

	if (line->is_process && compare_is_marked(workload_of(task).text))
		pen_text(&pen, STYLE_ACCENT, " A ");
	else if (line->row->nr_threads > 1)
		pen_text(&pen, STYLE_ACCENT, line->open ? " ▾" : " ▸");
	else
		pen_take(&pen, line->is_process || tasks.threads_only ? 2 : 3);
	if (line->row->nr_threads > 1)
		TEXT_APPEND(count.text, " ×%u", line->row->nr_threads);
	end = pen_take_right(&pen, text_width(count.text));
	pen_text(&pen,
		 task->kernel || task->short_lived ? STYLE_FAINT
		 : task->state == 'R'		   ? STYLE_STRONG
						   : STYLE_PLAIN,
		 task->exited_threads ? "(exited threads)" : task->comm);
	pen.room += end.room;
	pen_text(&pen, STYLE_FAINT, count.text);
}

static void draw_line(const void *scene, int index, struct pen pen)
{
	const struct task_line *line = &tasks.lines[index];
	const struct task *task = &line->row->task;
	struct short_string id = { "" }, cpu = { "" };

	TEXT_APPEND(id.text, "%d", line->is_process ? task->pid : task->tid);
	TEXT_APPEND(cpu.text, "%d", task->cpu);
	pen_figure(&pen, line->is_process || tasks.threads_only ? STYLE_PLAIN : STYLE_FAINT,
		   ID_WIDTH - 1,
		   task->exited_threads || (task->short_lived && line->row->nr_threads > 1)
			   ? "-"
			   : id.text);
	draw_name(line, pen_take(&pen, widths.name + 1));
	table_draw_row(&table, scene, &pen, line->row);
	draw_constraints(pen, STYLE_PLAIN,
			 (const char *const[]){ cpu.text, phrase_affinity(line->row).text,
						phrase_policy(task).text,
						task->cgroup ? task->cgroup : "" });
}

/* It stays at the foot, so that the CPU column adds up to the machine. */
static void draw_unattributed(const struct scene *scene, struct pen pen)
{
	const struct value share = value_ratio(value_scale(unattributed_s(scene->interval), 100),
					       interval_elapsed_s(scene->interval));

	if (tasks.filter[0]) {
		pen_printf(&pen, STYLE_ACCENT, "Only those that match \"%s\"; Esc shows all",
			   tasks.filter);
	} else if (!scene->selection->nr_pids && value_known(share)) {
		pen_figure(&pen, style_of_value(share), ID_WIDTH + widths.name + COLUMN_WIDTH,
			   format_value(share, UNIT_PERCENT).text);
		pen_printf(&pen, STYLE_FAINT, "  %s", unattributed_name(scene->interval));
	}
}

static void draw(const struct scene *scene, struct area area)
{
	struct pen pen;

	choose_columns(scene, area.width);
	draw_headings(scene, pen_top(&area));
	if (area.height > 3)
		draw_unattributed(scene, pen_bottom(&area));
	task_list_build(&tasks, scene->interval, &table);
	list_update(&list, area, tasks.lines, tasks.count, task_line_key);
	list_draw(&list, draw_line, scene);
	pen = pen_on_row(area, 0);
	if (scene->interval->no_tasks)
		pen_printf(&pen, STYLE_FAINT, "Tasks are unavailable, as %s.",
			   reasons[scene->interval->no_tasks].sentence);
	else if (!tasks.count)
		pen_text(&pen, STYLE_FAINT, "No such task ran or waited in this interval.");
}

static void mark_for_comparison(const struct scene *scene, const struct task *task)
{
	char label[COMM_SIZE + 16] = "";

	TEXT_APPEND(label, "%s %d", task->comm, task->pid);
	compare_mark(scene, workload_of(task).text, label);
}

static void fold(const struct task_line *line, bool open)
{
	while (!line->is_process && !tasks.threads_only)
		line--;
	folds_set(&tasks.folds, task_line_key(line, 0), open);
	list_follow(&list, task_line_key(line, 0));
}

static bool act_on_line(const struct scene *scene, const struct task_line *line, enum action action)
{
	if (action == ACTION_OPEN)
		task_detail_open(line->row, line->is_process);
	else if (action == ACTION_UNFOLD || action == ACTION_RIGHT)
		fold(line, true);
	else if (action == ACTION_FOLD || action == ACTION_LEFT)
		fold(line, false);
	else if (action == ACTION_COMPARE)
		mark_for_comparison(scene, &line->row->task);
	else
		return false;
	return true;
}

static void set_filter(void *context, const char *text)
{
	(void)context;
	TEXT_COPY(tasks.filter, text);
	list = (struct list){ 0 };
}

static bool act(const struct scene *scene, struct request request)
{
	if (list_act(&list, &request) || table_act(&table, request))
		return true;
	switch (request.action) {
	case ACTION_FOLD_ALL:
		tasks.all_open = !tasks.all_open;
		folds_forget(&tasks.folds);
		return true;
	case ACTION_THREADS:
		tasks.threads_only = !tasks.threads_only;
		return true;
	case ACTION_LAYOUT:
		shows_constraints = !shows_constraints;
		table = (struct table){ .sort = activity[0] };
		return true;
	case ACTION_FILTER:
		question_ask((struct question){ "Name, cgroup or ID", set_filter, NULL, true });
		return true;
	case ACTION_BACK:
		set_filter(NULL, "");
		return true;
	default:
		return tasks.count && act_on_line(scene, &tasks.lines[list.index], request.action);
	}
}

static bool applies(const struct scene *scene)
{
	return scene->interval && !scene->interval->machine->raw_dumps;
}

const struct view tasks_view = {
	.name = "Tasks",
	.applies = applies,
	.draw = draw,
	.act = act,
	.hints = { ACTION_OPEN, ACTION_FILTER, ACTION_COMPARE, ACTION_LAYOUT, ACTION_SORT_RIGHT,
		   ACTION_UNFOLD },
	.how_to_fill =
		"Dumps of /proc/schedstat hold no tasks. To keep those too, use schedtop --record FILE.",
};
