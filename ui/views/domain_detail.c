// SPDX-License-Identifier: MIT
/* Every field of one node of the domain tree, or of one level's sum. */
#include "collect/proc/tunables.h"
#include "model/metrics/cpu_metrics.h"
#include "model/metrics/domain_metrics.h"
#include "ui/views/domain_parts.h"
#include "ui/views/view.h"

enum {
	NAME_WIDTH = 28,
	FIGURE_WIDTH = 10
};

static struct page page;
/* One or the other. */
static uint64_t wanted_key;
static struct domain_interval wanted_level;

static void draw_field(const struct scene *scene, const struct domain_interval *domain,
		       const struct metric *counter)
{
	const struct value count = metric_value(counter, domain);
	const enum style style = style_of_value(count);
	struct pen pen = page_line(&page);

	pen_label(&pen, STYLE_PLAIN, NAME_WIDTH, counter->name);
	pen_figure(&pen, style, FIGURE_WIDTH, format_value(count, counter->unit).text);
	if (domain_counter_counts_events(counter)) {
		pen_figure(&pen, style, FIGURE_WIDTH,
			   format_value(coverage_rate(&domain->coverage, count.number), UNIT_RATE)
				   .text);
		pen_figure(&pen, style, FIGURE_WIDTH,
			   format_value(value_scale(domain_period_s(domain, counter), 1000),
					UNIT_RATIO)
				   .text);
		pen_figure(&pen, style, FIGURE_WIDTH,
			   format_value(domain_period_jiffies(domain, counter, scene->interval),
					UNIT_RATIO)
				   .text);
	} else {
		pen_take(&pen, 3 * FIGURE_WIDTH);
	}
	page_explain(&page, pen, counter->help);
}

static void draw_section(const char *title)
{
	struct pen pen = page_heading(&page, "%-*s", NAME_WIDTH, title);

	pen_printf(&pen, STYLE_FAINT, "%*s%*s%*s%*s", FIGURE_WIDTH, "count", FIGURE_WIDTH,
		   "a second", FIGURE_WIDTH, "every ms", FIGURE_WIDTH, "jiffies");
}

static void draw_fields(const struct scene *scene, const struct domain_interval *domain)
{
	static const char *const titles[] = { [BALANCE_BUSY] = "Balancing while busy",
					      [BALANCE_IDLE] = "Balancing while idle",
					      [BALANCE_NEWIDLE] = "Balancing on going idle",
					      [NR_BALANCE_KINDS] = "Active balancing and wakeups" };
	const size_t block = NR_BALANCE_FIELDS + 2;

	if (!domain->coverage.nr_cpus) {
		page_paragraph(&page, STYLE_WARNING, "", "No balance counters: %s.",
			       reasons[domain->coverage.why].sentence);
		return;
	}
	page_paragraph(
		&page, STYLE_FAINT, "",
		"Summed over %u CPU%s and %s. The time between events is that on one CPU, at HZ %d.",
		domain->coverage.nr_cpus, domain->coverage.nr_cpus == 1 ? "" : "s",
		format_value(interval_elapsed_s(scene->interval), UNIT_SECONDS).text,
		scene->interval->machine->hz);
	for (size_t i = 0; i < NR_DOMAIN_COUNTERS; i++) {
		if (i % block == 0 && i / block < ARRAY_SIZE(titles))
			draw_section(titles[i / block]);
		if (domain_has_counter(domain, &domain_counters[i]))
			draw_field(scene, domain, &domain_counters[i]);
	}
}

/* The one thing that a view reads for itself, since only this pane wants it. */
static void draw_tunables(const struct scene *scene, const struct node *node)
{
	const struct cpu_interval *cpu = interval_cpu(scene->interval, node->load.id);
	struct tunable tunables[MAX_TUNABLES];
	size_t count = 0;

	if (!scene->live || !cpu->nr_domains)
		return;
	for (size_t level = 0; level < cpu->nr_domains; level++)
		if (domains_same_level(&cpu->domains[level], &node->domain))
			count = tunables_read(cpu->id, (int)level, tunables);
	page_heading(&page, "Tunables, as they are now on CPU %d", cpu->id);
	if (!count)
		page_paragraph(&page, STYLE_FAINT, "",
			       "debugfs does not offer them; schedtop --doctor says how it can.");
	for (size_t i = 0; i < count; i++) {
		char lead[NAME_WIDTH + 1];

		snprintf(lead, sizeof(lead), "%-*s", NAME_WIDTH, tunables[i].name);
		page_paragraph(&page, STYLE_PLAIN, lead, "%s", tunables[i].value);
	}
}

static void draw_node(const struct scene *scene, const struct node *node)
{
	struct pen pen = page_heading(&page, "%s", node_label(node).text);

	if (node->kind == NODE_CPU && node->domain.span)
		pen_printf(&pen, STYLE_FAINT, "  in its %s domain",
			   domain_marked_label(&node->domain).text);
	if (node->domain.span)
		draw_fields(scene, &node->domain);
	draw_tunables(scene, node);
	page_heading(&page, "Load");
	page_metrics(&page, cpu_metrics, NR_CPU_METRICS, &node->load);
}

static bool draw_wanted_node(const struct scene *scene)
{
	struct tree tree;
	bool found = false;

	tree_make(&tree, scene->interval);
	for (size_t i = 0; i < tree.nr_nodes && !found; i++) {
		found = node_key(&tree.nodes[i]) == wanted_key;
		if (found)
			draw_node(scene, &tree.nodes[i]);
	}
	tree_free(&tree);
	return found;
}

static void draw(const struct scene *scene, struct area area)
{
	const struct level *level =
		wanted_level.name ? summary_level(&scene->summary, &wanted_level) : NULL;

	page_begin(&page, area);
	if (level) {
		page_heading(&page, "All %s domains", domain_marked_label(&level->domain).text);
		draw_fields(scene, &level->domain);
	} else if (wanted_level.name || !draw_wanted_node(scene)) {
		page_paragraph(&page, STYLE_FAINT, "",
			       "The kernel has no such domain in this interval.");
	}
	page_end(&page);
}

void level_detail_open(const struct domain_interval *level)
{
	static const struct view view = {
		.name = "Domain",
		.applies = scene_has_interval,
		.draw = draw,
		.page = &page,
		.hints = { ACTION_BACK, ACTION_DOWN },
	};

	wanted_level = *level;

	views_open(&view);
}

void domain_detail_open(uint64_t key)
{
	wanted_key = key;
	level_detail_open(&(struct domain_interval){ 0 });
}
