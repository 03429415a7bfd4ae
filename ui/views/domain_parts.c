// SPDX-License-Identifier: MIT
#include "ui/views/domain_parts.h"

#include "base/text.h"
#include "model/metrics/cpu_metrics.h"
#include "model/metrics/domain_metrics.h"

static struct value moves_per_s(const void *moves, int argument)
{
	(void)argument;
	return tally_rate(moves);
}

static const struct metric moves_metric = {
	"migrations across the level",
	"move/s",
	UNIT_RATE,
	moves_per_s,
	0,
	"moves between two CPUs, where no lower level holds both"
};

/* Neighbours are grouped by the address of their heading. */
static const char idle[] = "idle", busy[] = "busy", newidle[] = "newidle", remote[] = "remote",
		  active[] = "active", exact[] = "exact";

#define LOAD(metric, rank)                                                    \
	{                                                                     \
		&cpu_metrics[metric], rank, offsetof(struct node, load), NULL \
	}
#define DOMAIN(metric, rank, group)                                                 \
	{                                                                           \
		&domain_metrics[metric], rank, offsetof(struct node, domain), group \
	}
#define RATE(kind, rate, rank, group) DOMAIN(BALANCE_RATE(kind, RATE_##rate), rank, group)
#define ALL_RATES(kind, group)                                           \
	RATE(kind, ATTEMPTS, 0, group), RATE(kind, SUCCESSES, 4, group), \
		RATE(kind, FAILURES, 3, group), RATE(kind, PULLED, 0, group)
#define OUTCOMES(kind, group)                                            \
	RATE(kind, ATTEMPTS, 0, group), RATE(kind, SUCCESSES, 0, group), \
		RATE(kind, FAILURES, 0, group), RATE(kind, PULLED, 1, group)
#define MOVES(rank)                                                      \
	{                                                                \
		&moves_metric, rank, offsetof(struct node, moves), exact \
	}

static const struct column overview[] = {
	LOAD(CPU_BUSY, 0),
	LOAD(CPU_QUEUE, 0),
	ALL_RATES(BALANCE_IDLE, idle),
	ALL_RATES(BALANCE_BUSY, busy),
	ALL_RATES(BALANCE_NEWIDLE, newidle),
	DOMAIN(DOMAIN_WAKEUPS, 1, remote),
	DOMAIN(DOMAIN_AFFINE, 6, remote),
	DOMAIN(DOMAIN_ACTIVE, 5, active),
	DOMAIN(DOMAIN_PUSHED, 2, active),
	MOVES(7),
};

static const struct column outcomes[] = { OUTCOMES(BALANCE_IDLE, idle),
					  OUTCOMES(BALANCE_BUSY, busy),
					  OUTCOMES(BALANCE_NEWIDLE, newidle) };

static const struct column wakeups[] = {
	LOAD(CPU_BUSY, 2),
	LOAD(CPU_QUEUE, 2),
	LOAD(CPU_WAKEUPS, 0),
	LOAD(CPU_LOCAL_SHARE, 0),
	DOMAIN(DOMAIN_WAKEUPS, 0, remote),
	DOMAIN(DOMAIN_AFFINE, 0, remote),
	DOMAIN(DOMAIN_ACTIVE, 0, active),
	DOMAIN(DOMAIN_PUSHED, 0, active),
	MOVES(1),
};

static const struct column load[] = {
	LOAD(CPU_BUSY, 0),     LOAD(CPU_QUEUE, 0),	LOAD(CPU_MEAN_WAIT, 2),
	LOAD(CPU_SWITCHES, 3), LOAD(CPU_MIGRATIONS, 4), LOAD(CPU_SOFTIRQS, 5),
	LOAD(CPU_USER, 6),     LOAD(CPU_SYSTEM, 6),	LOAD(CPU_IRQ, 9),
	LOAD(CPU_SOFTIRQ, 9),  LOAD(CPU_IOWAIT, 10),	LOAD(CPU_STEAL, 7),
	LOAD(CPU_GHZ, 8),      LOAD(CPU_IPC, 8),	MOVES(1),
};

static const struct {
	const char *name;
	const struct column *columns;
	size_t count;
} sets[NR_COLUMN_SETS] = {
	[COLUMNS_OVERVIEW] = { "Attempts to balance, and tasks pulled", overview,
			       ARRAY_SIZE(overview) },
	[COLUMNS_OUTCOMES] = { "Attempts to balance, successes and failures", outcomes,
			       ARRAY_SIZE(outcomes) },
	[COLUMNS_WAKEUPS] = { "Wakeups and active balancing", wakeups, ARRAY_SIZE(wakeups) },
	[COLUMNS_LOAD] = { "Load", load, ARRAY_SIZE(load) },
};

void domain_columns_choose(struct table *table, enum domain_columns set, const struct node *example,
			   int width)
{
	table_choose(table, sets[set].columns, sets[set].count, example, width);
}

const char *domain_columns_name(enum domain_columns set)
{
	return sets[set].name;
}

struct short_string node_label(const struct node *node)
{
	struct short_string label = { "" };

	if (node->kind == NODE_CPU)
		TEXT_APPEND(label.text, "CPU %d", node->load.id);
	else if (node->kind == NODE_UNBALANCED)
		TEXT_COPY(label.text, node->domain.name);
	else
		TEXT_APPEND(label.text, "%s %s", domain_marked_label(&node->domain).text,
			    cpumask_label(node->domain.span).text);
	return label;
}

void page_cpu_domains(struct page *page, const struct scene *scene, const struct cpu_interval *cpu)
{
	enum {
		LABEL_WIDTH = 15
	};
	struct table table = { 0 };
	struct pen pen;

	if (!cpu->nr_domains || !cpu->domains->coverage.nr_cpus)
		return;
	domain_columns_choose(&table, COLUMNS_OUTCOMES, NULL, page->area.width - LABEL_WIDTH);
	pen = page_heading(page, "%-*s", LABEL_WIDTH, "Its domains");
	table_draw_groups(&table, pen);
	pen = page_line(page);
	pen_take(&pen, LABEL_WIDTH);
	table_draw_headings(&table, scene, &pen);
	for (size_t level = 0; level < cpu->nr_domains; level++) {
		const struct node node = { .kind = NODE_DOMAIN, .domain = cpu->domains[level] };

		pen = page_line(page);
		pen_label(&pen, STYLE_PLAIN, LABEL_WIDTH, node_label(&node).text);
		table_draw_row(&table, scene, &pen, &node);
	}
}
