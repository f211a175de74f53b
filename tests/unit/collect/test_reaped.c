/* The CPU time of short-lived children, which only their parent's totals show. */
#include "../fake_counters.h"
#include "../fake_kernel.h"
#include "refresh.h"

static struct fake_task *start_child(const struct fake_task *parent, pid_t pid, uint64_t cpu_ns)
{
	struct fake_task *child = fake_start_process(pid, "child");

	child->parent = parent->pid;
	child->cpu_ns = cpu_ns;
	return child;
}

static void reap_for(struct fake_task *parent, uint64_t children_ns)
{
	parent->cpu_ns += MS;
	parent->reaped_ticks += children_ns / (10 * MS);
	refresh();
}

TEST(a_parent_has_the_time_of_children_that_no_scan_saw)
{
	struct fake_task *shell = fake_start_process(100, "sh");

	shell->reaped_ticks = 99999;
	start_collector(COUNTERS_PROC);
	reap_for(shell, 1500 * MS);
	assert_measured(row(shell), FIGURE_CHILDREN_SECONDS, 1.5);
	reap_for(shell, 0);
	assert_measured(row(shell), FIGURE_CHILDREN_SECONDS, 0);
}

TEST(a_long_life_is_not_taken_for_short_lived_children)
{
	struct fake_task *make = fake_start_process(100, "make");
	struct fake_task *driver = start_child(make, 101, 1 * SECONDS);
	struct fake_task *compiler = start_child(driver, 102, 60 * SECONDS);

	driver->reaped_ticks = 500;
	start_collector(COUNTERS_PROC);
	compiler->cpu_ns += 2 * SECONDS;
	refresh();
	fake_reap(compiler);
	fake_reap(driver);
	/* The compiler ran for one more interval, and other children for 0.5 s. */
	reap_for(make, (1 + 5 + 64) * SECONDS + 500 * MS);
	assert_measured(row(make), FIGURE_CHILDREN_SECONDS, 0.5);
}

TEST(a_life_that_is_credited_an_interval_late_is_not_either)
{
	struct fake_task *shell = fake_start_process(100, "sh");
	struct fake_task *job = start_child(shell, 101, 60 * SECONDS);

	start_collector(COUNTERS_PROC);
	fake_reap(job);
	reap_for(shell, 0);
	reap_for(shell, 60 * SECONDS);
	assert_measured(row(shell), FIGURE_CHILDREN_SECONDS, 0);
	reap_for(shell, 1 * SECONDS);
	assert_measured(row(shell), FIGURE_CHILDREN_SECONDS, 1);
}

TEST(nor_is_that_of_an_orphan_whose_new_parent_is_unknown)
{
	struct fake_task *reaper = fake_start_process(100, "systemd");
	struct fake_task *launcher = start_child(reaper, 101, 0);
	struct fake_task *daemon = start_child(launcher, 102, 60 * SECONDS);

	start_collector(COUNTERS_PROC);
	fake_reap(launcher);
	refresh();
	refresh();
	fake_reap(daemon);
	reap_for(reaper, 60 * SECONDS);
	assert_measured(row(reaper), FIGURE_CHILDREN_SECONDS, 0);
}

TEST(only_one_thread_has_the_children_of_its_process)
{
	struct fake_task *pool = start_pool(100, 2), *worker = fake_find_task(101);

	demand.threads = true;
	start_collector(COUNTERS_PROC);
	worker->cpu_ns += 10 * MS;
	reap_for(pool, 1 * SECONDS);
	assert_measured(row(worker), FIGURE_CHILDREN_SECONDS, 1);
	assert_measured(row(pool), FIGURE_CHILDREN_SECONDS, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		collector_test(a_parent_has_the_time_of_children_that_no_scan_saw),
		collector_test(a_long_life_is_not_taken_for_short_lived_children),
		collector_test(a_life_that_is_credited_an_interval_late_is_not_either),
		collector_test(nor_is_that_of_an_orphan_whose_new_parent_is_unknown),
		collector_test(only_one_thread_has_the_children_of_its_process),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
