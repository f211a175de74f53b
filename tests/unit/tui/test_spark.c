#include "../unit.h"

#include "../../../src/tui/spark.h"

#define SERIES(values, ...)                                               \
	(&(struct spark_series){ values, (const double[]){ __VA_ARGS__ }, \
				 sizeof(values) / sizeof(*(values)) })

/* A digit for each level, and a point for a gap. */
static const char *drawn(const struct spark_series *series, double span_s, double ceiling,
			 int cells)
{
	static char line[16];

	for (int cell = 0; cell < cells; cell++)
		line[cell] = ".01234567"[spark_level(series, span_s, ceiling, cell, cells) + 1];
	line[cells] = '\0';
	return line;
}

static void a_short_history_ends_at_the_right_and_points_are_as_wide_as_they_lasted(void **state)
{
	const struct value values[] = { value_measured(7), value_measured(2) };

	(void)state;
	assert_string_equal(drawn(SERIES(values, 3, 1), 6, 7, 6), "..7772");
}

static void an_absent_point_is_a_gap_and_zero_is_not(void **state)
{
	const struct value values[] = { value_measured(0), value_absent(QUALITY_TOO_FEW),
					value_measured(7) };

	(void)state;
	assert_string_equal(drawn(SERIES(values, 0.1, 0.1, 0.1), 0.3, 7, 3), "0.7");
	assert_string_equal(drawn(SERIES(values, 1, 1, 1), 3, 0, 3), "0.0");
}

static void points_that_share_a_cell_count_by_their_time(void **state)
{
	const struct value values[] = { value_measured(8), value_absent(QUALITY_PENDING),
					value_measured(0) };

	(void)state;
	assert_string_equal(drawn(SERIES(values, 1, 4, 3), 8, 7, 1), "2");
}

static void the_range_leaves_out_absent_points_or_gives_their_reason(void **state)
{
	const struct value some[] = { value_absent(QUALITY_PENDING), value_measured(5),
				      value_measured(3), value_absent(QUALITY_TOO_FEW),
				      value_measured(9) };
	const struct value none[] = { value_absent(QUALITY_PENDING), value_absent(QUALITY_DENIED) };
	struct value low;
	struct value high;

	(void)state;
	spark_range(SERIES(some, 1, 1, 1, 1, 1), &low, &high);
	assert_true(low.number == 3 && high.number == 9);
	spark_range(SERIES(none, 1, 1), &low, &high);
	assert_int_equal(high.quality, QUALITY_DENIED);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(
			a_short_history_ends_at_the_right_and_points_are_as_wide_as_they_lasted),
		cmocka_unit_test(an_absent_point_is_a_gap_and_zero_is_not),
		cmocka_unit_test(points_that_share_a_cell_count_by_their_time),
		cmocka_unit_test(the_range_leaves_out_absent_points_or_gives_their_reason),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
