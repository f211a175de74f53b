#include "../unit.h"

#include <string.h>

#include "../../../src/tui/layout.h"

enum {
	PID,
	USER,
	SORTED,
	BAR,
	MISSES,
	NAME,
	COUNT
};

/* With single gaps and no bar they need 50 columns. */
static const struct layout_column *fit(int width)
{
	static const struct layout_column wanted[COUNT] = {
		[PID] = { .need = 7, .priority = 8 },
		[USER] = { .need = 8, .priority = 3 },
		[SORTED] = { .need = 6, .priority = 1, .essential = true },
		[BAR] = { .need = 7, .bar = 8, .priority = 7 },
		[MISSES] = { .need = 5, .priority = 3 },
		[NAME] = { .need = 12, .priority = 1, .essential = true, .stretches = true },
	};
	static struct layout_column columns[COUNT];

	memcpy(columns, wanted, sizeof(columns));
	layout_fit(columns, COUNT, width);
	return columns;
}

TEST(bars_shrink_before_any_column_drops)
{
	assert_int_equal(fit(58)[BAR].width, 15);
	assert_int_equal(fit(54)[BAR].width, 11);
	for (int i = 0; i < COUNT; i++)
		assert_int_equal(fit(50)[i].width, fit(50)[i].need);
}

TEST(columns_drop_by_priority_and_then_from_the_right)
{
	assert_int_equal(fit(49)[MISSES].width, 0);
	assert_int_equal(fit(44)[USER].width, 8);
	assert_int_equal(fit(43)[USER].width, 0);
	assert_int_equal(fit(34)[BAR].width, 0);
	assert_int_equal(fit(34)[PID].width, 7);
}

TEST(the_sort_column_and_the_name_outlast_the_rest)
{
	const struct layout_column *columns = fit(10);

	assert_int_equal(columns[PID].width, 0);
	assert_int_equal(columns[SORTED].width, 6);
	assert_int_equal(columns[NAME].width, 3);
}

TEST(at_no_width_is_a_number_cut_or_the_line_overrun)
{
	for (int width = -1; width <= 500; width++) {
		const struct layout_column *columns = fit(width);
		int end = -1;

		for (int i = 0; i < COUNT; i++) {
			if (columns[i].width == 0)
				continue;
			assert_true(columns[i].stretches || columns[i].width >= columns[i].need);
			assert_true(columns[i].x > end);
			end = columns[i].x + columns[i].width;
		}
		assert_true(end <= width);
	}
}

TEST(the_name_takes_what_is_left)
{
	const struct layout_column *columns = fit(200);

	assert_int_equal(columns[USER].x, 9);
	assert_int_equal(columns[NAME].x + columns[NAME].width, 200);
}

TEST(the_page_moves_only_to_keep_the_selection_in_sight)
{
	assert_int_equal(layout_scroll(20, 25, 10, 100), 20);
	assert_int_equal(layout_scroll(20, 30, 10, 100), 21);
	assert_int_equal(layout_scroll(20, 5, 10, 100), 5);
	assert_int_equal(layout_scroll(20, 21, 10, 22), 12);
	assert_int_equal(layout_scroll(20, 2, 10, 3), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(bars_shrink_before_any_column_drops),
		cmocka_unit_test(columns_drop_by_priority_and_then_from_the_right),
		cmocka_unit_test(the_sort_column_and_the_name_outlast_the_rest),
		cmocka_unit_test(at_no_width_is_a_number_cut_or_the_line_overrun),
		cmocka_unit_test(the_name_takes_what_is_left),
		cmocka_unit_test(the_page_moves_only_to_keep_the_selection_in_sight),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
