#include "../unit.h"

#include "../../../src/collect/pid_scan.h"
#include "../fake_kernel.h"

#define scan_test(name) cmocka_unit_test_setup_teardown(name, fake_kernel_reset, free_scan)

static struct pid_scan scan;

static int free_scan(void **state)
{
	(void)state;
	pid_scan_free(&scan);
	return 0;
}

static void update_after(uint64_t ns)
{
	fake.now_ns += ns;
	pid_scan_update(&scan, fake.now_ns);
}

TEST(a_process_is_followed_from_birth_to_exit)
{
	update_after(0);

	struct fake_task *child = fake_start_process(100, "child");

	child->cpu_ns = 30 * MS;
	update_after(SECONDS);
	assert_true(pid_scan_find(&scan, 100)->is_new);
	assert_int_equal(pid_scan_find(&scan, 100)->ran_ns, 30 * MS);

	child->cpu_ns += 5 * MS;
	update_after(2 * SECONDS);
	assert_false(pid_scan_find(&scan, 100)->is_new);
	assert_int_equal(pid_scan_find(&scan, 100)->ran_ns, 5 * MS);
	assert_int_equal(pid_scan_find(&scan, 100)->interval_ns, 2 * SECONDS);

	fake_reap(child);
	update_after(SECONDS);
	assert_true(pid_scan_find(&scan, 100)->gone);
	update_after(SECONDS);
	assert_null(pid_scan_find(&scan, 100));
}

TEST(a_thread_counts_towards_its_process_and_is_not_listed)
{
	const struct fake_task *process = fake_start_process(100, "server");

	update_after(0);
	fake_start_thread(process, 101)->cpu_ns = 7 * MS;
	update_after(SECONDS);
	assert_null(pid_scan_find(&scan, 101));
	assert_int_equal(pid_scan_find(&scan, 100)->ran_ns, 7 * MS);
}

TEST(a_clock_that_goes_back_belongs_to_a_new_process)
{
	struct fake_task *first = fake_start_process(100, "first");

	first->cpu_ns = SECONDS;
	update_after(0);
	fake_reap(first);
	fake_start_process(100, "second")->cpu_ns = 3 * MS;
	update_after(SECONDS);
	assert_true(pid_scan_find(&scan, 100)->is_new);
	assert_int_equal(pid_scan_find(&scan, 100)->ran_ns, 3 * MS);
}

TEST(new_processes_are_found_without_listing_proc)
{
	update_after(0);
	fake_start_process(40, "one");
	fake_start_process(90, "other");
	update_after(SECONDS);
	assert_int_equal(scan.count, 3);
	assert_int_equal(fake.listings, 1);
}

TEST(a_process_that_appears_just_after_its_id_was_given_out_is_found)
{
	update_after(0);
	fake.last_pid = 100;
	update_after(SECONDS);
	fake_start_process(100, "late");
	update_after(SECONDS);
	assert_non_null(pid_scan_find(&scan, 100));
	assert_int_equal(fake.listings, 1);
}

TEST(proc_is_listed_when_ids_wrap_round_or_leap_ahead)
{
	fake_start_process(30000, "old");
	update_after(0);
	fake_start_process(300, "wrapped");
	update_after(SECONDS);
	assert_int_equal(scan.entries[1].pid, 300);

	fake_start_process(20000, "far");
	fake.calls = 0;
	update_after(SECONDS);
	assert_int_equal(scan.entries[2].pid, 20000);
	assert_in_range(fake.calls, 1, 20);
}

TEST(a_process_that_chose_its_own_id_is_found_within_ten_seconds)
{
	fake_start_process(500, "latest");
	update_after(0);
	fake_start_process(50, "restored");
	fake.last_pid = 500;
	update_after(9 * SECONDS);
	assert_null(pid_scan_find(&scan, 50));
	update_after(SECONDS);
	assert_non_null(pid_scan_find(&scan, 50));
}

TEST(proc_is_listed_every_time_where_the_last_id_is_made_up)
{
	fake_start_process(500, "one");
	fake.last_pid = 7;
	update_after(0);
	fake_start_process(600, "other");
	fake.last_pid = 7;
	update_after(SECONDS);
	assert_non_null(pid_scan_find(&scan, 600));
}

TEST(proc_is_listed_every_time_where_the_last_id_is_hidden)
{
	fake_set_file("/proc/loadavg", NULL);
	update_after(0);
	fake_start_process(600, "new");
	update_after(MS);
	assert_non_null(pid_scan_find(&scan, 600));
}

TEST(only_the_clocks_of_those_that_ran_are_read_when_they_are_known)
{
	struct fake_task *named = fake_start_process(100, "named");
	struct fake_task *other = fake_start_process(200, "other");

	update_after(0);
	named->cpu_ns = other->cpu_ns = 5 * MS;
	fake_start_process(300, "new");
	fake.now_ns += SECONDS;
	pid_scan_update_only(&scan, fake.now_ns, (pid_t[]){ 100, 300 }, 2);
	assert_int_equal(pid_scan_find(&scan, 100)->ran_ns, 5 * MS);
	assert_int_equal(pid_scan_find(&scan, 200)->ran_ns, 0);
	assert_true(pid_scan_find(&scan, 300)->is_new);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scan_test(a_process_is_followed_from_birth_to_exit),
		scan_test(a_thread_counts_towards_its_process_and_is_not_listed),
		scan_test(a_clock_that_goes_back_belongs_to_a_new_process),
		scan_test(new_processes_are_found_without_listing_proc),
		scan_test(a_process_that_appears_just_after_its_id_was_given_out_is_found),
		scan_test(proc_is_listed_when_ids_wrap_round_or_leap_ahead),
		scan_test(a_process_that_chose_its_own_id_is_found_within_ten_seconds),
		scan_test(proc_is_listed_every_time_where_the_last_id_is_made_up),
		scan_test(proc_is_listed_every_time_where_the_last_id_is_hidden),
		scan_test(only_the_clocks_of_those_that_ran_are_read_when_they_are_known),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
