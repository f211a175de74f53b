#include "../unit.h"

#include <string.h>

#include "../../../src/tui/player.h"

#define SEGMENT_SAMPLES 10

/* A digit for each segment's stalled CPUs, or a point where they are unknown. */
static struct peaks peaks_of(const char *heights)
{
	static struct segment segments[32];

	for (size_t i = 0; heights[i]; i++)
		segments[i] = (struct segment){
			.first = i * SEGMENT_SAMPLES,
			.count = SEGMENT_SAMPLES,
			.worst = i * SEGMENT_SAMPLES,
			.worst_stalled_cpus = heights[i] == '.' ? value_absent(QUALITY_DENIED)
								: value_measured(heights[i] - '0'),
		};
	return peaks_find(segments, strlen(heights));
}

TEST(an_incident_is_marked_once_and_a_slight_one_not_at_all)
{
	const struct peaks peaks = peaks_of("0440.158710100");

	assert_int_equal(peaks.count, 2);
	assert_int_equal(peaks.list[0]->worst, 70);
	assert_int_equal(peaks.list[1]->worst, 10);
}

TEST(nothing_is_marked_without_stalls)
{
	assert_int_equal(peaks_of("000..0").count, 0);
}

TEST(peaks_are_visited_in_the_order_of_time)
{
	const struct peaks peaks = peaks_of("0409050");

	assert_int_equal(peaks_next(&peaks, 0, false)->worst, 10);
	assert_int_equal(peaks_next(&peaks, 10, false)->worst, 30);
	assert_int_equal(peaks_next(&peaks, 60, true)->worst, 50);
	assert_null(peaks_next(&peaks, 50, false));
	assert_null(peaks_next(&peaks, 10, true));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_incident_is_marked_once_and_a_slight_one_not_at_all),
		cmocka_unit_test(nothing_is_marked_without_stalls),
		cmocka_unit_test(peaks_are_visited_in_the_order_of_time),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
