// SPDX-License-Identifier: MIT
/* Who ran, and who wanted to. Tasks that slept through the interval are not listed. */
#include "base/text.h"
#include "model/latency/latency_metrics.h"
#include "model/metrics/task_metrics.h"
#include "report/phrases.h"
#include "ui/views/latency/latency_parts.h"
#include "ui/views/task_list.h"
#include "ui/views/view.h"
#include "ui/widgets/legend.h"
#include "ui/widgets/list.h"

enum {
	ID_WIDTH = 8,
	LEAST_COMMAND = 24,
	CULPRIT_WIDTH = 20,
	WIDE = 116,
	WIDER = 130,
	WIDEST = 176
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

/* Where each wait is timed, the tail says more than the mean. */
static const struct column timed_activity[] = {
	COLUMN(TASK_CPU, 0),
	COLUMN(TASK_WAITING, 0),
	COLUMN(TASK_MEAN_WAIT, 5),
	{ .metric = &task_latency_metrics[LATENCY_P99], .rank = 1 },
	{ .metric = &task_latency_metrics[LATENCY_MAX], .rank = 2 },
	COLUMN(TASK_VOLUNTARY, 6),
	COLUMN(TASK_FORCED, 4),
	COLUMN(TASK_MIGRATIONS, 7),
	COLUMN(TASK_RUNNABLE, 8),
	COLUMN(TASK_THROTTLED, 3),
};

/* What a narrow screen has no room for beside those. */
static const struct column constraints[] = { COLUMN(TASK_CPU, 0), COLUMN(TASK_RUNNABLE, 0),
					     COLUMN(TASK_THROTTLED, 2) };

static struct task_list tasks;
static struct list list;
static struct table table = { .sort = COLUMN(TASK_CPU, 0) };
static enum layout {
	LAYOUT_ACTIVITY,
	LAYOUT_CONSTRAINTS,
	LAYOUT_IDENTITY,
	NR_LAYOUTS
} layout;

/* The columns of text, which follow the figures. The last one shown takes the rest of the line. */
enum field {
	FIELD_CPU,
	FIELD_ALLOWED,
	FIELD_POLICY,
	FIELD_PARENT,
	FIELD_USER,
	FIELD_CGROUP,
	FIELD_CULPRIT,
	FIELD_COMMAND,
	NR_FIELDS
};

static const struct {
	const char *heading;
	int width;
	const char *meaning;
} fields[NR_FIELDS] = {
	[FIELD_CPU] = { "on", 4, "the CPU that it was last seen on" },
	[FIELD_ALLOWED] = { "allowed", 9, "the CPUs that its affinity and cpuset allow" },
	[FIELD_POLICY] = { "policy", 11, "the scheduling policy, with its priority or nice value" },
	[FIELD_PARENT] = { "parent", 8, "the PID of its parent" },
	[FIELD_USER] = { "user", 10, "its effective user" },
	[FIELD_CGROUP] = { "cgroup", 21, "its unit or container; Enter shows the path" },
	[FIELD_CULPRIT] = { "delayed by", CULPRIT_WIDTH, DELAYED_BY_MEANING },
	[FIELD_COMMAND] = { "command", LEAST_COMMAND, "its command line, or in a replay its name" },
};

#define FIELD(name) (1U << FIELD_##name)

static unsigned int shown_fields;
static int name_width;

static unsigned int fields_for(int width)
{
	const unsigned int identity = FIELD(PARENT) | FIELD(USER) | FIELD(COMMAND);
	const unsigned int all = FIELD(CPU) | FIELD(ALLOWED) | FIELD(POLICY) | FIELD(CGROUP);

	if (layout == LAYOUT_IDENTITY)
		return width >= WIDER ? identity | FIELD(CGROUP) : identity;
	if (width >= WIDER)
		return width >= WIDEST ? all | FIELD(USER) | FIELD(COMMAND) : all;
	return layout == LAYOUT_CONSTRAINTS ? all & ~FIELD(CPU) : FIELD(CPU) | FIELD(ALLOWED);
}

/* On a narrow screen, a measured culprit takes the place of the CPUs; an estimated one does not. */
static unsigned int fields_with_culprit(int width, bool timed)
{
	if (width >= (timed ? WIDE - CULPRIT_WIDTH : WIDE))
		return fields_for(width - CULPRIT_WIDTH) | FIELD(CULPRIT);
	return timed ? FIELD(CULPRIT) : fields_for(width);
}

static void choose_columns(const struct scene *scene, int width)
{
	const bool timed = !latency_why_missing(scene->interval);
	const size_t no_quotas = !scene->interval->cgroups.nr_quotas;

	name_width = CLAMP(width / 7, 18, 28);
	shown_fields =
		layout == LAYOUT_ACTIVITY ? fields_with_culprit(width, timed) : fields_for(width);
	width -= ID_WIDTH + name_width + 1;
	/* On a narrow screen, the cgroup has what the figures leave. */
	for (int i = 0; i < NR_FIELDS; i++)
		if (shown_fields >> i & 1 && !(i == FIELD_CGROUP && layout == LAYOUT_CONSTRAINTS))
			width -= fields[i].width;
	width = MAX(width, 2 * COLUMN_WIDTH + 1);
	if (layout == LAYOUT_ACTIVITY && timed)
		table_choose(&table, timed_activity, ARRAY_SIZE(timed_activity) - no_quotas, NULL,
			     width);
	else if (layout == LAYOUT_ACTIVITY)
		table_choose(&table, activity, ARRAY_SIZE(activity) - no_quotas, NULL, width);
	else if (layout == LAYOUT_CONSTRAINTS)
		table_choose(&table, constraints, ARRAY_SIZE(constraints) - no_quotas, NULL, width);
	else
		table_choose(&table, activity, 1, NULL, width);
}

/* @waits is NULL for the headings. */
static void draw_fields(struct pen pen, enum style style, const char *const texts[NR_FIELDS],
			const struct wait_summary *waits)
{
	pen_take(&pen, 1);
	for (int i = 0; i < NR_FIELDS; i++) {
		int width;

		if (!(shown_fields >> i & 1))
			continue;
		pen_take(&pen, 1);
		width = shown_fields >> (i + 1) ? fields[i].width - 1 : pen.room;
		if (i == FIELD_CPU)
			pen_figure(&pen, style, fields[i].width - 1, texts[i]);
		else if (i == FIELD_CULPRIT && waits)
			draw_main_culprit(pen_take(&pen, width), waits);
		else
			pen_label(&pen, style, width, texts[i]);
	}
}

static void draw_headings(const struct scene *scene, struct pen pen)
{
	const char *headings[NR_FIELDS];

	pen_figure(&pen, STYLE_STRONG, ID_WIDTH - 1, tasks.threads_only ? "TID" : "PID");
	pen_label(&pen, STYLE_STRONG, name_width + 1, "  TASK");
	table_draw_headings(&table, scene, &pen);
	legend_add("8 thr, ×8", "eight threads of one process; eight processes of one name");
	for (int i = 0; i < NR_FIELDS; i++) {
		headings[i] = fields[i].heading;
		if (shown_fields >> i & 1)
			legend_add(fields[i].heading, fields[i].meaning);
	}
	draw_fields(pen, STYLE_STRONG, headings, NULL);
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
	const struct short_string count = phrase_headcount(line->row, "×");
	struct pen end;

	if (line->is_process && compare_is_marked(workload_of(task).text))
		pen_text(&pen, STYLE_ACCENT, " A ");
	else if (line->row->nr_threads > 1)
		pen_text(&pen, STYLE_ACCENT, line->open ? " ▾" : " ▸");
	else
		pen_take(&pen, line->is_process || tasks.threads_only ? 2 : 3);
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
	struct short_string id = { "" }, cpu = { "" }, parent = { "" };

	TEXT_APPEND(id.text, "%d", line->is_process ? task->pid : task->tid);
	TEXT_APPEND(cpu.text, "%d", task->cpu);
	if (task->process)
		TEXT_APPEND(parent.text, "%d", task->process->ppid);
	pen_figure(&pen, line->is_process || tasks.threads_only ? STYLE_PLAIN : STYLE_FAINT,
		   ID_WIDTH - 1,
		   task->folded.nr_threads ? "sum"
		   : task->exited_threads || (task->short_lived && line->row->nr_threads > 1)
			   ? "-"
			   : id.text);
	draw_name(line, pen_take(&pen, name_width + 1));
	table_draw_row(&table, scene, &pen, line->row);
	draw_fields(pen, STYLE_PLAIN,
		    (const char *const[]){ cpu.text, phrase_affinity(line->row).text,
					   phrase_policy(task).text, parent.text,
					   task->process ? task->process->user : "",
					   task->cgroup ? cgroup_label(task->cgroup).text : "",
					   [FIELD_COMMAND] = task_command(task) },
		    &line->row->waits);
}

/* It stays at the foot, so that the CPU column adds up to the machine. */
static void draw_unattributed(const struct scene *scene, struct pen pen)
{
	const struct value share = unattributed_pct(scene->interval);

	if (tasks.filter[0]) {
		pen_printf(&pen, STYLE_ACCENT, "Only those that match \"%s\"; Esc shows all",
			   tasks.filter);
	} else if (tasks.group.key) {
		pen_printf(&pen, STYLE_ACCENT, "Only those of %s; Esc shows all",
			   tasks.group.label.text);
	} else if (!selection_names_tasks(scene->selection) && value_known(share)) {
		pen_figure(&pen, style_of_value(share), ID_WIDTH + name_width + COLUMN_WIDTH,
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
		pen_text(&pen, STYLE_FAINT,
			 phrase_none_seen(scene->interval, "No such task ran or waited").text);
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

void tasks_view_show_group(const struct group_choice *group)
{
	tasks.group = *group;
	set_filter(NULL, "");
	views_switch_to(&tasks_view);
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
		layout = (layout + 1) % NR_LAYOUTS;
		table = (struct table){ .sort = activity[0] };
		return true;
	case ACTION_FILTER:
		question_ask((struct question){ "Name, command, user, cgroup or ID", set_filter,
						NULL, true });
		return true;
	case ACTION_BACK:
		tasks.group.key = 0;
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
