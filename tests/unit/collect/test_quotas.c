/* Quotas and affinity on a made-up machine with cgroup v2. */
#include "../fake_counters.h"
#include "../fake_kernel.h"
#include "refresh.h"

#define TOP "/sys/fs/cgroup"
#define ID "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
#define TOTALS(periods, throttled, us) \
	"nr_periods " #periods "\nnr_throttled " #throttled "\nthrottled_usec " #us "\n"

static struct fake_task *start_member(pid_t pid, const char *file, const char *memberships)
{
	demand.cgroups = true;
	fake_set_file("/proc/self/mountinfo", "5 1 0:4 / " TOP " rw - cgroup2 none rw\n");
	fake_set_file(file, memberships);
	return fake_start_process(pid, "job");
}

static void run(struct fake_task *task, uint64_t cpu_ms, uint64_t runq_ms)
{
	task->cpu_ns += cpu_ms * MS;
	task->runq_ns += runq_ms * MS;
}

static const char *attribute(const struct fake_task *task, enum attribute which)
{
	return row(task)->attributes[which] ? row(task)->attributes[which] : "none";
}

TEST(of_nested_quotas_the_one_that_runs_out_most_is_named)
{
	struct fake_task *job = start_member(10, "/proc/10/cgroup", "0::/parent/child\n");

	fake_set_file(TOP "/parent/cpu.max", "10000 100000\n");
	fake_set_file(TOP "/parent/child/cpu.max", "4000 50000\n");
	fake_set_file(TOP "/parent/cpu.stat", TOTALS(100, 100, 0));
	fake_set_file(TOP "/parent/child/cpu.stat", TOTALS(0, 0, 0));
	start_collector(COUNTERS_PROC);
	run(job, 100, 1900);
	fake_set_file(TOP "/parent/cpu.stat", TOTALS(120, 119, 1500000));
	fake_set_file(TOP "/parent/child/cpu.stat", TOTALS(40, 12, 300000));
	refresh();
	assert_string_equal(attribute(job, ATTRIBUTE_QUOTA_CGROUP), "/parent");
	assert_string_equal(attribute(job, ATTRIBUTE_QUOTA_TARGET), TOP "/parent/cpu.max");
	assert_measured(row(job), FIGURE_QUOTA_CPUS, 0.1);
	assert_measured(row(job), FIGURE_THROTTLED_SHARE, 0.95);
	assert_measured(row(job), FIGURE_THROTTLED_SECONDS, 1.5);

	/* Where both run out about as often, the tighter one is what has to be raised first. */
	run(job, 100, 1900);
	fake_set_file(TOP "/parent/cpu.stat", TOTALS(140, 139, 3000000));
	fake_set_file(TOP "/parent/child/cpu.stat", TOTALS(80, 50, 2000000));
	refresh();
	assert_string_equal(attribute(job, ATTRIBUTE_QUOTA_CGROUP), "/parent/child");
	assert_measured(row(job), FIGURE_QUOTA_PERIOD_US, 50000);
}

TEST(the_note_does_not_name_a_light_task)
{
	struct fake_task *job = start_member(10, "/proc/10/cgroup", "0::/a\n");
	struct fake_task *ticker = start_member(11, "/proc/11/cgroup", "0::/a\n");

	fake_set_file(TOP "/a/cpu.max", "10000 100000\n");
	fake_set_file(TOP "/a/cpu.stat", TOTALS(0, 0, 0));
	demand.filter = (struct task_filter){ .pids = { 11 }, .pid_count = 1 };
	start_collector(COUNTERS_PROC);
	run(job, 198, 1800);
	run(ticker, 2, 1500);
	fake_set_file(TOP "/a/cpu.stat", TOTALS(20, 20, 1800000));
	refresh();
	assert_measured(row(ticker), FIGURE_THROTTLED_SHARE, 1);
	assert_false(has_note("cpu_quota:job"));
}

TEST(a_new_quota_is_pending_at_once_for_a_task_that_waits)
{
	struct fake_task *job = start_member(10, "/proc/10/cgroup", "0::/a\n");

	start_collector(COUNTERS_PROC);
	run(job, 2000, 0);
	refresh();
	assert_measured(row(job), FIGURE_THROTTLED_SECONDS, 0);
	fake_set_file("/proc/10/cgroup", "0::/b\n");
	fake_set_file(TOP "/b/cpu.max", "10000 100000\n");
	fake_set_file(TOP "/b/cpu.stat", TOTALS(5, 5, 400000));
	run(job, 1000, 1000);
	refresh();
	assert_absent(row(job), FIGURE_THROTTLED_SECONDS, QUALITY_PENDING);
}

TEST(a_quota_above_a_cgroup_namespace_shows_in_the_local_time_or_is_unknown)
{
	struct fake_task *job = start_member(10, "/proc/10/cgroup", "0::/\n");

	fake_set_file(TOP "/cgroup.type", "domain\n");
	start_collector(COUNTERS_PROC);
	run(job, 400, 1600);
	refresh();
	assert_absent(row(job), FIGURE_THROTTLED_SECONDS, QUALITY_UNSUPPORTED);
	fake_set_file(TOP "/cpu.stat.local", "throttled_usec 0\n");
	run(job, 400, 1600);
	refresh();
	fake_set_file(TOP "/cpu.stat.local", "throttled_usec 1200000\n");
	run(job, 400, 1600);
	refresh();
	assert_measured(row(job), FIGURE_THROTTLED_SECONDS, 1.2);
	assert_string_equal(attribute(job, ATTRIBUTE_QUOTA_CGROUP), "none");
}

TEST(the_path_tells_where_the_quota_is_set)
{
#define CASE(path, manager, target)                                   \
	{                                                             \
		"0::" path "\n", TOP path "/cpu.max", manager, target \
	}
	static const struct {
		const char *memberships, *file, *manager, *target;
	} cases[] = {
		CASE("/system.slice/db.service", "systemd", "db.service"),
		CASE("/system.slice/a\\x2db.scope", "systemd", "'a\\x2db.scope'"),
		CASE("/user.slice/user@1000.service", "systemd", "user@1000.service"),
		CASE("/user.slice/user@1.service/a.scope", "systemd_user", "a.scope"),
		CASE("/system.slice/docker-" ID ".scope", "docker", "0123456789ab"),
		CASE("/$(reboot).service", "cgroup2", TOP "/$(reboot).service/cpu.max"),
		CASE("/kubepods/pod1/" ID, "kubernetes", TOP "/kubepods/pod1/" ID "/cpu.max"),
	};
	struct fake_task *job = start_member(10, "/proc/10/cgroup", "0::/\n");

	start_collector(COUNTERS_PROC);
	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
		fake_set_file("/proc/10/cgroup", cases[i].memberships);
		fake_set_file(cases[i].file, "10000 100000\n");
		run(job, 200, 1800);
		refresh();
		assert_string_equal(attribute(job, ATTRIBUTE_QUOTA_MANAGER), cases[i].manager);
		assert_string_equal(attribute(job, ATTRIBUTE_QUOTA_TARGET), cases[i].target);
	}
}

TEST(a_process_has_the_affinity_of_the_threads_that_wait)
{
	struct fake_task *leader = start_pool(10, 3);

	fake_find_task(11)->affinity = "0";
	fake_find_task(12)->affinity = "2-3";
	fake_set_file("/proc/stat", "cpu  0 0 0 0\ncpu0 0 0 0 0\ncpu1 0 0 0 0\ncpu2 0 0 0 0\n"
				    "cpu3 0 0 0 0\nctxt 0\n");
	start_collector(COUNTERS_PROC);
	run(fake_find_task(11), 1000, 1000);
	run(fake_find_task(12), 1000, 1000);
	fake_set_file("/proc/stat", "cpu  0 0 0 0\ncpu0 0 0 0 0\ncpu1 0 0 0 200\ncpu2 0 0 0 0\n"
				    "cpu3 0 0 0 60\nctxt 0\n");
	refresh();
	assert_string_equal(attribute(leader, ATTRIBUTE_AFFINITY), "0,2-3");
	assert_measured(row(leader), FIGURE_ALLOWED_CPUS, 3);
	assert_measured(row(leader), FIGURE_ALLOWED_BUSY_SHARE, 0.9);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		collector_test(of_nested_quotas_the_one_that_runs_out_most_is_named),
		collector_test(the_note_does_not_name_a_light_task),
		collector_test(a_new_quota_is_pending_at_once_for_a_task_that_waits),
		collector_test(
			a_quota_above_a_cgroup_namespace_shows_in_the_local_time_or_is_unknown),
		collector_test(the_path_tells_where_the_quota_is_set),
		collector_test(a_process_has_the_affinity_of_the_threads_that_wait),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
