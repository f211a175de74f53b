/* What the analysis remembers of a row from one frame to the next, and when it forgets. */
#include "../metric/fixture.h"

static struct task_sample *stalled(pid_t pid)
{
	return fixture_zen4_task(pid, "job", 0.5, 0.25, 0.8, 30);
}

static const struct frame_row *row_of(pid_t pid)
{
	const struct frame_row *row =
		frame_find(fixture.table->frame, &(struct row_id){ .task.pid = pid });

	assert_non_null(row);
	return row;
}

static size_t trend_length(pid_t pid)
{
	struct trend trend;

	frame_trend(fixture.table->frame, row_of(pid), &trend);
	return trend.count;
}

TEST(a_verdict_does_not_outlast_a_sleep)
{
	fixture_open(&zen4, ALL_EVENTS);
	stalled(1);
	stalled(2);
	fixture_publish();
	stalled(2);
	fixture_publish();
	fixture_zen4_task(1, "job", 1, 3, 0.1, 0);
	fixture_zen4_task(2, "job", 1, 3, 0.1, 0);
	fixture_publish();
	assert_string_equal(row_of(1)->verdict_result.verdict->id, "ok");
	assert_string_equal(row_of(2)->verdict_result.verdict->id, "memory");
}

TEST(a_reused_pid_starts_without_a_history)
{
	fixture_open(&zen4, ALL_EVENTS);
	stalled(1);
	fixture_publish();
	fixture_zen4_task(1, "new", 1, 3, 0.1, 0)->id.start_ticks = 9;
	fixture_publish();
	assert_string_equal(fixture_cell(1, "verdict").text, "ok");
}

TEST(the_trend_that_was_wanted_least_recently_makes_way)
{
	fixture_open(&zen4, ALL_EVENTS);
	for (pid_t pid = 1; pid <= 33; pid++) {
		stalled(pid);
		fixture_publish();
	}
	fixture_task(1, "job", 0, NULL, 0);
	fixture_task(2, "job", 0, NULL, 0);
	fixture_publish();
	assert_int_equal(trend_length(1), 1);
	assert_int_equal(trend_length(2), 33);
}

TEST(a_kept_row_keeps_its_trend_which_stops_growing)
{
	fixture_open(&zen4, ALL_EVENTS);
	fixture.query.sticky = true;
	for (int i = 0; i < 4; i++) {
		stalled(1)->exited = i == 3;
		fixture_publish();
	}
	fixture_publish();
	fixture_publish();
	assert_int_equal(trend_length(1), 3);
}

TEST(a_zombie_is_kept_once)
{
	fixture_open(&zen4, ALL_EVENTS);
	fixture.query.sticky = true;
	for (int i = 0; i < 3; i++) {
		struct task_sample *task = i == 0 ? stalled(1) : fixture_task(1, "job", 0, NULL, 0);

		task->exited = true;
		task->state = 'Z';
		assert_int_equal(fixture_publish()->row_count, 1);
	}
	assert_near(fixture_value(1, "ipc"), 0.25, QUALITY_MEASURED);
}

TEST(a_snapshot_counts_once_however_often_it_is_given)
{
	fixture_open(&zen4, ALL_EVENTS);
	stalled(1);
	analysis_advance(fixture.analysis, fixture_publish()->snapshot);
	assert_int_equal(fixture_requery()->frame->number, 0);
	assert_int_equal(trend_length(1), 1);
}

TEST(a_followed_row_is_listed_however_far_below_the_top)
{
	fixture_open(&zen4, ALL_EVENTS);
	for (pid_t pid = 1; pid <= 5; pid++)
		fixture_task(pid, "job", 1.0 / pid, NULL, 0);
	fixture.query.top = 2;
	fixture.query.cursor = (struct cursor){ .selected.task.pid = 5, .follow = true };
	assert_int_equal(fixture_publish()->row_count, 3);
	assert_int_equal(fixture.table->rows[2].source->id.task.pid, 5);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIXTURE_TEST(a_verdict_does_not_outlast_a_sleep),
		FIXTURE_TEST(a_reused_pid_starts_without_a_history),
		FIXTURE_TEST(the_trend_that_was_wanted_least_recently_makes_way),
		FIXTURE_TEST(a_kept_row_keeps_its_trend_which_stops_growing),
		FIXTURE_TEST(a_zombie_is_kept_once),
		FIXTURE_TEST(a_snapshot_counts_once_however_often_it_is_given),
		FIXTURE_TEST(a_followed_row_is_listed_however_far_below_the_top),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
