/* Every column orders the rows completely, whatever is absent or equal. */
#include <math.h>
#include <string.h>

#include "chance.h"

#define SEEDS 12
#define TASKS 20

static bool is_busier(const struct row *a, const struct row *b)
{
	const double first = value_or_zero(a->source->task->figures[FIGURE_CPU_SECONDS]);
	const double second = value_or_zero(b->source->task->figures[FIGURE_CPU_SECONDS]);

	return first != second ? first > second : a->source->id.task.pid < b->source->id.task.pid;
}

static bool is_before(const struct row *a, const struct row *b)
{
	const struct column *column = fixture.table->sort;
	const struct cell first = fixture_row_cell(a, column);
	const struct cell second = fixture_row_cell(b, column);
	double difference = first.value.number - second.value.number;

	if (value_known(first.value) != value_known(second.value))
		return value_known(first.value);
	if (!value_known(first.value))
		return is_busier(a, b);
	assert_true(isfinite(difference));
	if (difference == 0 && first.text)
		difference = strcasecmp(first.text, second.text);
	if (difference == 0)
		return column->ascending ? a->source->id.task.pid < b->source->id.task.pid
					 : is_busier(a, b);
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
	struct analysis *analysis = analysis_new(fixture.metrics);

	shuffled->interval_ns = SECOND;
	for (size_t i = 0; i < TASKS; i++) {
		const size_t place = chance_below(i + 1);

		snapshot_add_task(shuffled, &fixture.next->tasks[i]);

		const struct task_sample added = shuffled->tasks[i];

		shuffled->tasks[i] = shuffled->tasks[place];
		shuffled->tasks[place] = added;
	}
	analysis_advance(analysis, shuffled);
	fixture_publish();
	for (size_t i = 0; (fixture.query.sort = catalog_column(fixture.catalog, i)); i++) {
		fixture.query.reverse = chance_below(2);
		fixture.query.tree = chance_below(2);

		const struct table *expected = fixture_requery();
		const struct table *actual = table_new(analysis_frame(analysis), &fixture.query);

		assert_int_equal(actual->row_count, TASKS);
		for (size_t row = 0; row < TASKS; row++)
			assert_int_equal(actual->rows[row].source->id.task.pid,
					 expected->rows[row].source->id.task.pid);
		table_free(actual);
	}
	analysis_free(analysis);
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
