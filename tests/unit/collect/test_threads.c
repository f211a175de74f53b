#include "../fake_counters.h"
#include "../fake_kernel.h"
#include "refresh.h"

static void run_for_refreshes(pid_t tid, int refreshes)
{
	for (int i = 0; i < refreshes; i++) {
		fake_find_task(tid)->cpu_ns += SECONDS;
		fake_find_task(tid)->switches += 10;
		refresh();
	}
}

TEST(threads_seen_for_the_first_time_have_no_amounts_yet)
{
	const struct fake_task *pool = start_pool(100, 40);

	fake_find_task(103)->switches = 1000000;
	start_collector(COUNTERS_PROC);
	assert_int_equal(fake_find_task(103)->reads, 0);
	run_for_refreshes(103, 1);
	assert_measured(row(pool), FIGURE_CPU_SECONDS, 1);
	assert_false(value_known(row(pool)->figures[FIGURE_SWITCHES]));
}

TEST(the_sleepers_of_a_large_process_are_left_unread_until_one_wakes)
{
	const struct fake_task *pool = start_pool(100, 40);
	struct fake_task *sleeper = fake_find_task(130);

	start_collector(COUNTERS_PROC);
	run_for_refreshes(103, 2);
	sleeper->reads = 0;
	run_for_refreshes(103, 3);
	assert_int_equal(sleeper->reads, 0);
	assert_figure(row(pool), FIGURE_SWITCHES, 10, QUALITY_SCALED);

	sleeper->cpu_ns += 500 * MS;
	sleeper->switches += 7;
	run_for_refreshes(103, 1);
	assert_measured(row(pool), FIGURE_SWITCHES, 17);
}

TEST(a_thread_that_has_slept_for_ten_seconds_is_no_longer_read)
{
	start_pool(100, 40);
	start_collector(COUNTERS_PROC);
	run_for_refreshes(103, 2);
	run_for_refreshes(104, 1);
	fake_find_task(103)->reads = 0;
	run_for_refreshes(104, 10);
	assert_int_equal(fake_find_task(103)->reads, 3);
}

TEST(every_thread_of_a_small_process_is_read)
{
	const struct fake_task *pool = start_pool(100, 16);

	start_collector(COUNTERS_PROC);
	run_for_refreshes(103, 2);
	fake_find_task(110)->switches += 3;
	run_for_refreshes(103, 1);
	assert_measured(row(pool), FIGURE_SWITCHES, 13);
}

TEST(what_exited_threads_did_is_extrapolated_from_the_others)
{
	const struct fake_task *pool = start_pool(100, 2);

	start_collector(COUNTERS_PROC);

	struct fake_task *brief = fake_start_thread(pool, 102);

	brief->cpu_ns = SECONDS;
	fake_reap(brief);
	run_for_refreshes(101, 1);
	assert_measured(row(pool), FIGURE_CPU_SECONDS, 2);
	assert_figure(row(pool), FIGURE_SWITCHES, 20, QUALITY_SCALED);
}

TEST(the_threads_view_follows_a_thread_from_birth_to_exit)
{
	const struct fake_task *pool = start_pool(100, 2);

	demand.threads = true;
	start_collector(COUNTERS_PROC);

	struct fake_task *worker = fake_start_thread(pool, 102);

	strcpy(worker->name, "worker");
	worker->faults = 4;
	run_for_refreshes(102, 1);
	assert_int_equal(snapshot->task_count, 1);
	assert_string_equal(row(worker)->name, "worker");
	assert_string_equal(row(worker)->process_name, "pool");
	assert_measured(row(worker), FIGURE_CPU_SECONDS, 1);
	assert_measured(row(worker), FIGURE_FAULTS, 4);

	fake_reap(worker);
	run_for_refreshes(101, 1);
	assert_true(row(worker)->exited);
	run_for_refreshes(101, 1);
	assert_null(find_row(worker));
}

TEST(migrations_are_read_only_on_demand_and_never_span_a_gap)
{
	struct fake_task *task = fake_start_process(100, "task");

	start_collector(COUNTERS_PROC);
	task->reads = 0;
	task->migrations += 50;
	/* It stays too light to have its software looked up, which reads other files. */
	task->cpu_ns += 10 * MS;
	refresh();
	assert_int_equal(task->reads, 1);
	assert_absent(row(task), FIGURE_MIGRATIONS, QUALITY_PENDING);

	demand.figures = figure_bit(FIGURE_MIGRATIONS);
	run_for_refreshes(100, 1);
	assert_absent(row(task), FIGURE_MIGRATIONS, QUALITY_PENDING);
	task->migrations += 6;
	run_for_refreshes(100, 1);
	assert_measured(row(task), FIGURE_MIGRATIONS, 6);
}

TEST(a_total_that_may_not_be_read_is_denied_rather_than_pending)
{
	const struct fake_task *task = fake_start_process(100, "task");

	demand.figures = figure_bit(FIGURE_MIGRATIONS);
	fake.denied_path = "/proc/100/task/100/sched";
	start_collector(COUNTERS_PROC);
	run_for_refreshes(100, 2);
	assert_absent(row(task), FIGURE_MIGRATIONS, QUALITY_DENIED);

	fake.denied_path = NULL;
	run_for_refreshes(100, 1);
	assert_absent(row(task), FIGURE_MIGRATIONS, QUALITY_PENDING);
}

TEST(the_inspected_process_has_its_busiest_threads_in_order)
{
	const struct fake_task *pool = start_pool(100, 12);

	demand.inspected = (struct task_id){ .pid = 100, .start_ticks = pool->start_ticks };
	start_collector(COUNTERS_PROC);
	for (pid_t tid = 100; tid < 112; tid++)
		fake_find_task(tid)->cpu_ns += (uint64_t)(tid * 5 % 12 + 1) * MS;
	refresh();
	assert_int_equal(snapshot->inspected_thread_count, 8);
	for (size_t i = 0; i < 8; i++)
		assert_measured(&snapshot->inspected_threads[i], FIGURE_CPU_SECONDS,
				(double)(12 - i) / 1000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		collector_test(threads_seen_for_the_first_time_have_no_amounts_yet),
		collector_test(the_sleepers_of_a_large_process_are_left_unread_until_one_wakes),
		collector_test(a_thread_that_has_slept_for_ten_seconds_is_no_longer_read),
		collector_test(every_thread_of_a_small_process_is_read),
		collector_test(what_exited_threads_did_is_extrapolated_from_the_others),
		collector_test(the_threads_view_follows_a_thread_from_birth_to_exit),
		collector_test(migrations_are_read_only_on_demand_and_never_span_a_gap),
		collector_test(a_total_that_may_not_be_read_is_denied_rather_than_pending),
		collector_test(the_inspected_process_has_its_busiest_threads_in_order),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
