#include "../fake_counters.h"
#include "../fake_kernel.h"
#include "refresh.h"

TEST(a_snapshot_has_those_that_ran_with_what_they_did_in_the_interval)
{
	struct fake_task *busy = fake_start_process(100, "busy");
	struct fake_task *idle = fake_start_process(200, "idle");

	busy->cpu_ns = idle->cpu_ns = 60 * SECONDS;
	busy->faults = busy->switches = 1000;
	start_collector(COUNTERS_PROC);
	busy->cpu_ns += 1500 * MS;
	busy->runq_ns += 250 * MS;
	busy->faults += 12;
	busy->switches += 34;
	refresh();

	assert_int_equal(snapshot->interval_ns, INTERVAL_NS);
	assert_int_equal(snapshot->system.process_count, 3);
	assert_float_equal(snapshot->system.busy_seconds.number, 1.5, 1e-4);
	assert_int_equal(snapshot->task_count, 1);
	assert_string_equal(row(busy)->name, "busy");
	assert_measured(row(busy), FIGURE_CPU_SECONDS, 1.5);
	assert_measured(row(busy), FIGURE_RUNQ_SECONDS, 0.25);
	assert_measured(row(busy), FIGURE_FAULTS, 12);
	assert_measured(row(busy), FIGURE_SWITCHES, 34);
}

TEST(the_busiest_task_comes_first)
{
	start_collector(COUNTERS_PROC);
	fake_start_process(100, "middling")->cpu_ns = 20 * MS;
	fake_start_process(101, "light")->cpu_ns = 10 * MS;
	fake_start_process(102, "heavy")->cpu_ns = 30 * MS;
	refresh();
	assert_string_equal(snapshot->tasks[0].name, "heavy");
	assert_string_equal(snapshot->tasks[2].name, "light");
}

TEST(an_idle_process_costs_one_call_in_each_refresh)
{
	unsigned calls[2];

	start_collector(COUNTERS_PROC);
	for (int round = 0; round < 2; round++) {
		for (pid_t pid = 2; pid < 102; pid++)
			fake_start_process(pid + 100 * round, "idle");
		refresh();
		refresh();
		fake.calls = fake.listings = 0;
		refresh();
		calls[round] = fake.calls;
		assert_int_equal(fake.listings, 0);
		fake.now_ns += 60 * SECONDS;
	}
	assert_int_equal(calls[1] - calls[0], 100);
}

TEST(a_process_born_in_the_interval_has_all_its_totals_in_it)
{
	start_collector(COUNTERS_PROC);

	struct fake_task *child = fake_start_process(100, "child");

	child->cpu_ns = 400 * MS;
	child->faults = 90;
	child->switches = 5;
	refresh();
	assert_measured(row(child), FIGURE_CPU_SECONDS, 0.4);
	assert_measured(row(child), FIGURE_FAULTS, 90);
	assert_measured(row(child), FIGURE_SWITCHES, 5);
}

TEST(an_old_process_that_is_found_late_is_not_charged_with_its_whole_life)
{
	struct fake_task *old = fake_start_process(100, "old");

	old->cpu_ns = 3600 * SECONDS;
	old->hidden = true;
	fake.last_pid = 500;
	start_collector(COUNTERS_PROC);
	old->hidden = false;
	demand.idle = true;
	fake.now_ns += 10 * SECONDS;
	refresh();
	assert_absent(row(old), FIGURE_CPU_SECONDS, QUALITY_PENDING);
}

TEST(an_exit_is_reported_once_and_only_for_a_process_that_was_shown)
{
	struct fake_task *shown = fake_start_process(100, "shown");
	struct fake_task *never_ran = fake_start_process(200, "never ran");

	start_collector(COUNTERS_PROC);
	shown->cpu_ns += SECONDS;
	refresh();
	fake_reap(shown);
	fake_reap(never_ran);
	refresh();
	assert_true(row(shown)->exited);
	assert_absent(row(shown), FIGURE_CPU_SECONDS, QUALITY_PENDING);
	assert_null(find_row(never_ran));
	refresh();
	assert_int_equal(snapshot->task_count, 0);
}

TEST(a_reused_pid_is_a_new_task_even_if_its_clock_is_ahead)
{
	struct fake_task *first = fake_start_process(100, "first");

	start_collector(COUNTERS_PROC);
	first->cpu_ns = 100 * MS;
	refresh();
	fake_reap(first);

	struct fake_task *second = fake_start_process(100, "second");

	second->cpu_ns = 700 * MS;
	refresh();
	assert_true(row(first)->exited);
	assert_string_equal(row(second)->name, "second");
	assert_measured(row(second), FIGURE_CPU_SECONDS, 0.7);
}

TEST(a_zombie_has_exited_but_a_process_whose_main_thread_ended_has_not)
{
	struct fake_task *zombie = fake_start_process(100, "zombie");
	struct fake_task *leaderless = start_pool(200, 2);

	start_collector(COUNTERS_PROC);
	zombie->state = leaderless->state = 'Z';
	zombie->cpu_ns = fake_find_task(201)->cpu_ns = 100 * MS;
	fake_find_task(201)->state = 'R';
	refresh();
	assert_true(row(zombie)->exited);
	assert_measured(row(zombie), FIGURE_CPU_SECONDS, 0.1);
	assert_false(row(leaderless)->exited);
	assert_int_equal(row(leaderless)->state, 'R');
}

TEST(hidden_processes_are_left_out_and_the_snapshot_says_so)
{
	start_collector(COUNTERS_PROC);
	assert_false(snapshot->system.partial);

	struct fake_task *foreign = fake_start_process(100, "foreign");

	foreign->hidden = fake_find_task(1)->hidden = true;
	foreign->cpu_ns = SECONDS;
	refresh();
	assert_int_equal(snapshot->task_count, 0);
	assert_true(snapshot->system.partial);
}

TEST(the_load_is_unknown_and_not_zero_where_proc_stat_is_hidden)
{
	fake.hides_stat = true;
	start_collector(COUNTERS_PROC);
	refresh();
	assert_int_equal(snapshot->system.busy_seconds.quality, QUALITY_DENIED);
}

TEST(idle_processes_are_listed_on_demand_and_reread_a_few_at_a_time)
{
	unsigned descriptions = 0;

	for (pid_t pid = 2; pid <= 100; pid++)
		fake_start_process(pid, "idle");
	demand.idle = true;
	start_collector(COUNTERS_PROC);
	refresh();
	assert_int_equal(snapshot->task_count, 100);
	assert_measured(row(fake_find_task(50)), FIGURE_CPU_SECONDS, 0);
	for (pid_t pid = 1; pid <= 100; pid++)
		descriptions += fake_find_task(pid)->descriptions;
	assert_int_equal(descriptions, 100 + 32);

	strcpy(fake_find_task(100)->name, "renamed");
	for (int i = 0; i < 3; i++)
		refresh();
	assert_string_equal(row(fake_find_task(100))->name, "renamed");
}

TEST(a_process_that_the_user_named_is_listed_while_idle)
{
	const struct fake_task *named = fake_start_process(100, "named");

	demand.filter = (struct task_filter){ .pids = { 100 }, .pid_count = 1 };
	start_collector(COUNTERS_PROC);
	refresh();
	assert_int_equal(snapshot->task_count, 1);
	assert_false(row(named)->ran);
}

TEST(a_tree_gets_the_idle_ancestors_of_those_that_ran)
{
	const struct fake_task *shell = fake_start_process(100, "shell");
	const struct fake_task *unrelated = fake_start_process(150, "unrelated");
	struct fake_task *job = fake_start_process(200, "job");

	job->parent = 100;
	demand.ancestors = true;
	start_collector(COUNTERS_PROC);
	job->cpu_ns += SECONDS;
	refresh();
	assert_non_null(find_row(shell));
	assert_non_null(find_row(fake_find_task(1)));
	assert_null(find_row(unrelated));
	refresh();
	assert_null(find_row(shell));
}

TEST(the_descendants_of_a_launched_command_are_marked_even_once_adopted)
{
	fake_start_process(100, "make");
	options.launched = 100;
	start_collector(COUNTERS_PROC);
	fake_start_process(101, "sh")->parent = 100;

	struct fake_task *compiler = fake_start_process(102, "cc");
	struct fake_task *stranger = fake_start_process(103, "stranger");

	compiler->parent = 101;
	compiler->cpu_ns = stranger->cpu_ns = SECONDS;
	refresh();
	assert_true(row(compiler)->launched);
	assert_false(row(stranger)->launched);
	compiler->parent = 1;
	compiler->cpu_ns += SECONDS;
	refresh();
	assert_true(row(compiler)->launched);
}

/* Process 200 stays busy while the collector waits for a file of process 100. */
static void stall_once(const char *path)
{
	if (strcmp(path, "/proc/100/task/100/schedstat") != 0)
		return;
	fake.before_read = NULL;
	fake.now_ns += SECONDS;
	fake_find_task(200)->cpu_ns += SECONDS;
}

TEST(a_scan_that_is_held_up_gives_later_tasks_their_own_interval)
{
	struct fake_task *first = fake_start_process(100, "first");
	struct fake_task *later = fake_start_process(200, "later");

	start_collector(COUNTERS_PROC);
	first->cpu_ns += MS;
	later->cpu_ns += INTERVAL_NS;
	fake.before_read = stall_once;
	refresh();
	assert_int_equal(snapshot->interval_ns, INTERVAL_NS);
	assert_int_equal(row(later)->interval_ns, INTERVAL_NS + SECONDS);
	assert_measured(row(later), FIGURE_CPU_SECONDS, 3);

	later->cpu_ns += INTERVAL_NS;
	refresh();
	assert_int_equal(snapshot->interval_ns, INTERVAL_NS + SECONDS);
	assert_int_equal(row(later)->interval_ns, INTERVAL_NS);
	assert_measured(row(later), FIGURE_CPU_SECONDS, 2);

	later->cpu_ns += INTERVAL_NS;
	refresh();
	assert_int_equal(row(later)->interval_ns, 0);
}

static void run_with_io(struct fake_task *task, uint64_t sys_ticks, const char *io)
{
	task->cpu_ns += SECONDS;
	task->sys_ticks += sys_ticks;
	fake_set_file("/proc/100/io", io);
	refresh();
}

TEST(reads_and_writes_are_read_for_system_time_and_never_those_of_a_child)
{
	struct fake_task *task = fake_start_process(100, "task");

	start_collector(COUNTERS_PROC);
	run_with_io(task, 5, "syscr: 1\nsyscw: 1\n");
	run_with_io(task, 5, "syscr: 2\nsyscw: 2\n");
	assert_absent(row(task), FIGURE_RW_CALLS, QUALITY_PENDING);
	run_with_io(task, 60, "syscr: 10\nsyscw: 10\n");
	run_with_io(task, 5, "syscr: 110\nsyscw: 30\n");
	assert_measured(row(task), FIGURE_RW_CALLS, 120);
	task->reaped_ticks += 50;
	run_with_io(task, 60, "syscr: 9000\nsyscw: 30\n");
	assert_absent(row(task), FIGURE_RW_CALLS, QUALITY_TOO_FEW);
	fake.denied_path = "/proc/100/io";
	run_with_io(task, 60, "");
	assert_absent(row(task), FIGURE_RW_CALLS, QUALITY_DENIED);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		collector_test(a_snapshot_has_those_that_ran_with_what_they_did_in_the_interval),
		collector_test(the_busiest_task_comes_first),
		collector_test(an_idle_process_costs_one_call_in_each_refresh),
		collector_test(a_process_born_in_the_interval_has_all_its_totals_in_it),
		collector_test(
			an_old_process_that_is_found_late_is_not_charged_with_its_whole_life),
		collector_test(an_exit_is_reported_once_and_only_for_a_process_that_was_shown),
		collector_test(a_reused_pid_is_a_new_task_even_if_its_clock_is_ahead),
		collector_test(a_zombie_has_exited_but_a_process_whose_main_thread_ended_has_not),
		collector_test(hidden_processes_are_left_out_and_the_snapshot_says_so),
		collector_test(the_load_is_unknown_and_not_zero_where_proc_stat_is_hidden),
		collector_test(idle_processes_are_listed_on_demand_and_reread_a_few_at_a_time),
		collector_test(a_process_that_the_user_named_is_listed_while_idle),
		collector_test(a_tree_gets_the_idle_ancestors_of_those_that_ran),
		collector_test(the_descendants_of_a_launched_command_are_marked_even_once_adopted),
		collector_test(a_scan_that_is_held_up_gives_later_tasks_their_own_interval),
		collector_test(
			reads_and_writes_are_read_for_system_time_and_never_those_of_a_child),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
