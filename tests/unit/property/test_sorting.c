/* Every column orders the rows completely, whatever is absent or equal. */
#include <math.h>
#include <string.h>

#include "chance.h"

#define SEEDS 12
#define TASKS 20

static bool is_busier(const struct row *a, const struct row *b)
{
	const double first = value_or_zero(row_task(a)->figures[FIGURE_CPU_SECONDS]);
	const double second = value_or_zero(row_task(b)->figures[FIGURE_CPU_SECONDS]);

	return first != second ? first > second : a->id.pid < b->id.pid;
}

static bool is_before(const struct row *a, const struct row *b)
{
	const struct column *column = view_table(fixture.view)->sort;
	const struct cell first = view_cell(fixture.view, a, column);
	const struct cell second = view_cell(fixture.view, b, column);
	double difference = first.value.number - second.value.number;

	if (value_known(first.value) != value_known(second.value))
		return value_known(first.value);
	if (!value_known(first.value))
		return is_busier(a, b);
	assert_true(isfinite(difference));
	if (difference == 0 && first.text)
		difference = strcasecmp(first.text, second.text);
	if (difference == 0)
		return column->ascending ? a->id.pid < b->id.pid : is_busier(a, b);
	return (difference < 0) == (column->ascending != fixture.query.reverse);
}

static void add_tasks(void)
{
	fixture.query.idle = true;
	fixture.query.columns[fixture.query.column_count++] = fixture_column("pid");
	for (pid_t pid = 1; pid <= TASKS; pid++)
		chance_task(pid);
}

PROPERTY(any_column_sorts_both_ways_with_absent_values_last, SEEDS)
{
	add_tasks();
	fixture_publish();
	for (size_t i = 0; (fixture.query.sort = catalog_column(fixture.catalog, i / 2)); i++) {
		fixture.query.reverse = i % 2;

		const struct table *table = fixture_requery();

		assert_int_equal(table->row_count, TASKS);
		for (size_t row = 1; row < TASKS; row++)
			if (!is_before(&table->rows[row - 1], &table->rows[row]))
				fail_msg("row %zu is out of order by %s", row,
					 fixture.query.sort->id);
	}
}

PROPERTY(the_order_of_a_snapshots_tasks_changes_no_list_or_tree, SEEDS)
{
	add_tasks();

	struct snapshot *shuffled = snapshot_new(fixture.plan);
	struct view *view = view_new(fixture.model, &fixture.query);

	shuffled->interval_ns = SECOND;
	for (size_t i = 0; i < TASKS; i++) {
		const size_t place = chance_below(i + 1);

		snapshot_add_task(shuffled, &fixture.next->tasks[i]);

		const struct task_sample added = shuffled->tasks[i];

		shuffled->tasks[i] = shuffled->tasks[place];
		shuffled->tasks[place] = added;
	}
	view_set_snapshot(view, shuffled);
	fixture_publish();
	for (size_t i = 0; (fixture.query.sort = catalog_column(fixture.catalog, i)); i++) {
		fixture.query.reverse = chance_below(2);
		fixture.query.tree = chance_below(2);
		view_set_query(view, &fixture.query);

		const struct table *expected = fixture_requery(), *actual = view_table(view);

		assert_int_equal(actual->row_count, TASKS);
		for (size_t row = 0; row < TASKS; row++)
			assert_int_equal(actual->rows[row].id.pid, expected->rows[row].id.pid);
	}
	view_free(view);
	snapshot_release(shuffled);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		PROPERTY_TEST(any_column_sorts_both_ways_with_absent_values_last),
		PROPERTY_TEST(the_order_of_a_snapshots_tasks_changes_no_list_or_tree),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
