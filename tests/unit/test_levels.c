// SPDX-License-Identifier: MIT
/* The three ways of adding domains up: the tree, the summary and the diff. */
#include "tests/unit/judge.h"

#include "model/compare/recorded.h"
#include "model/metrics/domain_metrics.h"
#include "model/metrics/summary.h"
#include "model/metrics/tree.h"
#include "tests/unit/samples.h"

#define ATTEMPTS LB(BALANCE_IDLE, LB_COUNT)

/* CPU 3 is isolated, which leaves CPU 2 without an SMT level. */
static struct sample *uneven(uint32_t second, uint32_t rate)
{
	struct sample *sample = sample_at(second, "0-3");

	add_domain(sample, "0-1", "SMT", "0-1", rate * second);
	add_domain(sample, "0-2", "MC", "0-2", 10 * rate * second);
	return sample;
}

/* Four nodes of one CPU in a line. Each reaches its neighbours, so the spans do not nest. */
static struct sample *overlapping(uint32_t second)
{
	struct sample *sample = sample_at(second, "0-3");

	add_domain(sample, "0", "NUMA", "0-1", second);
	add_domain(sample, "1", "NUMA", "0-2", second);
	add_domain(sample, "2", "NUMA", "1-3", second);
	add_domain(sample, "3", "NUMA", "2-3", second);
	add_domain(sample, "0-3", "NUMA", "0-3", second);
	return sample;
}

/* Each node as "name=attempts", or a CPU's number, with its children in brackets. */
static void assert_tree(const struct interval *interval, const char *expected)
{
	struct buffer text = { 0 };
	struct tree tree;

	tree_make(&tree, interval);
	for (size_t i = 0; i < tree.nr_nodes; i++) {
		const struct node *node = &tree.nodes[i];
		const int next_depth = i + 1 < tree.nr_nodes ? node[1].depth : 0;

		if (node->kind == NODE_CPU)
			buffer_printf(&text, "%d%.*s ", node->load.id, node->depth - next_depth,
				      ")))");
		else
			buffer_printf(&text, "%s=%d(", domain_label(&node->domain).text,
				      (int)node->domain.counters[ATTEMPTS]);
	}
	assert_string_equal(text.data, expected);
	buffer_free(&text);
	tree_free(&tree);
}

TEST(a_node_sums_its_cpus_copies)
{
	struct interval interval = interval_of(uneven(1, 1), uneven(2, 1));

	assert_tree(&interval, "MC=30(SMT=2(0 1) 2) not balanced=0(3) ");
	interval_free(&interval);
}

TEST(overlapping_spans_count_each_cpu_once)
{
	struct interval interval = interval_of(overlapping(1), overlapping(2));

	assert_tree(&interval, "NUMA2=4(NUMA=1(0) NUMA=1(1) NUMA=1(2) NUMA=1(3)) ");
	interval_free(&interval);
}

TEST(levels_are_matched_by_name_and_not_by_place)
{
	struct interval interval = interval_of(uneven(1, 1), uneven(2, 1));
	struct summary summary;

	summary_make(&summary, &interval);
	assert_int_equal(summary.nr_levels, 2);
	assert_string_equal(summary.levels[0].domain.name, "SMT");
	assert_int_equal(summary.levels[0].domain.counters[ATTEMPTS], 2);
	assert_int_equal(summary.levels[1].domain.counters[ATTEMPTS], 30);
	assert_value(domain_period_s(&summary.levels[1].domain, &domain_counters[0]), 0.1, 1e-12);
	summary_free(&summary);
	interval_free(&interval);
}

static void make_run(struct recorded_run *run, uint32_t rate, uint32_t length_s)
{
	*run = (struct recorded_run){ 0 };
	for (uint32_t second = 0; second < length_s; second++) {
		struct interval interval =
			interval_of(uneven(second, rate), uneven(second + 1, rate));

		recorded_run_add(run, &interval);
		interval_free(&interval);
	}
}

TEST(a_diff_words_each_size_of_change)
{
	static const struct {
		uint32_t old, new;
		const char *change;
	} cases[] = { { 100, 180, "+80%" },    { 100, 95, "-5.0%" }, { 10, 120, "x12" },
		      { 10000, 20, "-99.8%" }, { 0, 50, "new" },     { 50, 0, "gone" } };
	static const struct selection everything;
	static struct recorded_run runs[2];

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct comparison *diff;

		make_run(&runs[0], cases[i].old, 6);
		make_run(&runs[1], cases[i].new, 17);
		diff = comparison_of_recordings(runs, 1, 2, &everything, BASIS_DEFAULT);
		assert_value(row_named(diff, "MC:idle_lb_count").cells[SIDE_B].value,
			     30.0 * cases[i].new, 1e-6);
		assert_contains(words_of(diff), cases[i].change);
		free(diff);
		recorded_run_free(&runs[0]);
		recorded_run_free(&runs[1]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_node_sums_its_cpus_copies),
		cmocka_unit_test(overlapping_spans_count_each_cpu_once),
		cmocka_unit_test(levels_are_matched_by_name_and_not_by_place),
		cmocka_unit_test(a_diff_words_each_size_of_change),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
