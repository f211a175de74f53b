#include <string.h>

#include "fixture.h"

TEST(every_figure_has_a_row_and_a_name_of_its_own)
{
	for (enum figure figure = 0; figure < FIGURE_COUNT; figure++) {
		const struct figure_info *info = figure_info(figure);

		assert_non_null(info->name);
		assert_true(info->flags & (OF_TASK | OF_CPU | OF_CGROUP));
		for (enum figure other = 0; other < figure; other++)
			assert_string_not_equal(info->name, figure_info(other)->name);
	}
}

TEST(a_process_that_cannot_have_a_gauge_does_not_inflate_the_sum)
{
	struct task_sample process = task_sample_blank(QUALITY_UNSUPPORTED);

	fixture_open_with(NULL, &zen4);

	struct aggregate *sum = aggregate_new(fixture.metrics);

	aggregate_add_process(sum, &process);
	process.figures[FIGURE_RESIDENT_BYTES] = value_measured(100);
	aggregate_add_process(sum, &process);
	assert_near(aggregate_result(sum, 1).figures[FIGURE_RESIDENT_BYTES], 100, QUALITY_MEASURED);
	aggregate_free(sum);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIXTURE_TEST(every_figure_has_a_row_and_a_name_of_its_own),
		FIXTURE_TEST(a_process_that_cannot_have_a_gauge_does_not_inflate_the_sum),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
