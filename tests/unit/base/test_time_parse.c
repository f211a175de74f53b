#include "../unit.h"

#include <stdlib.h>

#include "stalltop/base/clock.h"
#include "stalltop/base/memory.h"
#include "stalltop/base/time_parse.h"

#define HOUR_S INT64_C(3600)
#define MIDNIGHT_S INT64_C(1772319600) /* The start of 2026-03-01, an hour east of Greenwich. */

/* From 22:00 to 14:00 the next day, at its start. */
static const struct time_period night = {
	.now_ns = (MIDNIGHT_S - 2 * HOUR_S) * NS_PER_S,
	.from_ns = (MIDNIGHT_S - 2 * HOUR_S) * NS_PER_S,
	.to_ns = (MIDNIGHT_S + 14 * HOUR_S) * NS_PER_S,
};

static int64_t after_midnight(const char *text)
{
	struct error err;
	uint64_t time_ns;

	assert_int_equal(time_parse(text, night, &time_ns, &err), 0);
	return (int64_t)(time_ns / NS_PER_S) - MIDNIGHT_S;
}

TEST(a_time_of_day_is_on_the_day_that_the_period_has_it)
{
	assert_int_equal(after_midnight("23:00"), -HOUR_S);
	assert_int_equal(after_midnight(" 3:00:05 "), 3 * HOUR_S + 5);
	assert_int_equal(after_midnight("13:00"), 13 * HOUR_S);
	assert_int_equal(after_midnight("21:00"), -3 * HOUR_S);
}

TEST(a_date_is_local_unless_it_has_a_zone)
{
	assert_int_equal(after_midnight("2026-03-01"), 0);
	assert_int_equal(after_midnight("2026-03-01 02:00"), 2 * HOUR_S);
	assert_int_equal(after_midnight("2026-03-01t02:00:01.5z"), 3 * HOUR_S + 1);
	assert_int_equal(after_midnight("2026-03-01T02:00:00-05:30"), 8 * HOUR_S + 1800);
	assert_int_equal(after_midnight("2026-03-01 02:00:00,250 +0100\n"), 2 * HOUR_S);
	assert_int_equal(after_midnight("2026-3-1T2:00+02"), HOUR_S);
}

TEST(an_offset_counts_from_now_and_stops_at_the_epoch)
{
	assert_int_equal(after_midnight("+2H"), 0);
	assert_int_equal(after_midnight("+1h30m"), -1800);
	assert_int_equal(after_midnight("+ 0,5h 1.5m"), -HOUR_S - 1800 + 90);
	assert_int_equal(after_midnight("-30s"), -2 * HOUR_S - 30);
	assert_int_equal(after_midnight("-999999999d"), -MIDNIGHT_S);
}

TEST(what_is_not_a_time_is_refused)
{
	static const char *const texts[] = { "",
					     "5m",
					     "+5",
					     "+5x",
					     "24:00",
					     "12:60",
					     "12:",
					     "12:00 pm",
					     "2026-02-30",
					     "2026-00-10",
					     "2026-03-01T",
					     "26-03-01",
					     "+1,000s",
					     "12:00:",
					     "2026-03-01 12:00 CET",
					     "2026-03-01T12:00+25" };
	struct error err;
	uint64_t time_ns;

	for (size_t i = 0; i < ARRAY_LENGTH(texts); i++)
		assert_true(time_parse(texts[i], night, &time_ns, &err) < 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_time_of_day_is_on_the_day_that_the_period_has_it),
		cmocka_unit_test(a_date_is_local_unless_it_has_a_zone),
		cmocka_unit_test(an_offset_counts_from_now_and_stops_at_the_epoch),
		cmocka_unit_test(what_is_not_a_time_is_refused),
	};

	setenv("TZ", "CET-1", 1);
	tzset();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
