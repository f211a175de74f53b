/* The headline over made-up snapshots: whom it names, what it adds up, and what it admits. */
#include "../metric/fixture.h"

#define MEMBOUND 0.25, 0.8, 30
#define CPUBOUND 3, 0.08, 0.01

#define assert_headline(text) assert_string_equal(fixture_publish()->summary.sentence, text)

static void open_without_pmu(void)
{
	fixture_open_with(NULL, &zen4);
	fixture.plan->counters = COUNTERS_SOFTWARE;
}

/* A task that was sampled 400 times for each second on a CPU. */
static struct task_sample *sampled(pid_t pid, const char *name, double cpu_seconds, double waiting)
{
	struct task_sample *task = fixture_task(pid, name, cpu_seconds, NULL, 0);
	struct value *figures = task->figures;

	figures[FIGURE_EST_MEMORY_SECONDS] = figures[FIGURE_EST_MEMORY_HIGH_SECONDS] =
		(struct value){ waiting * cpu_seconds, QUALITY_ESTIMATED };
	figures[FIGURE_EST_KERNEL_SECONDS] = (struct value){ 0, QUALITY_ESTIMATED };
	figures[FIGURE_EST_SAMPLES] = (struct value){ 400 * cpu_seconds, QUALITY_ESTIMATED };
	return task;
}

static void unsampled(pid_t pid, const char *name, double cpu_seconds, enum quality reason)
{
	struct value *figures = fixture_task(pid, name, cpu_seconds, NULL, 0)->figures;

	for (enum figure figure = 0; figure < FIGURE_COUNT; figure++)
		if (figure_info(figure)->flags & FROM_SAMPLES)
			figures[figure] = value_absent(reason);
}

static void add_thread(pid_t pid, pid_t tid, const char *name, double cpu_seconds, double waiting)
{
	struct task_sample *thread = sampled(pid, "worker", cpu_seconds, waiting);

	thread->id.tid = tid;
	thread->process_name = name;
	fixture.next->threads = true;
	fixture.query.view = VIEW_THREADS;
}

TEST(a_swarm_of_light_workers_outranks_one_busy_job)
{
	open_without_pmu();
	for (pid_t pid = 1; pid <= 64; pid++)
		sampled(pid, "postgres", pid == 7 ? 0.04 : 0.02, 0.8);
	sampled(100, "job", 0.5, 0.6);
	sampled(101, "cc1", 2, 0);
	assert_headline(
		"postgres (64 processes) probably stalls on cache misses: about 1.0 CPUs, by "
		"estimate. With 1 more program: about 1.3 CPUs in all.");

	const struct summary *summary = &fixture.table->summary;

	assert_near(summary->accused.wasted_cpu_pct, 104, QUALITY_ESTIMATED);
	assert_near(summary->accused.processes, 64, QUALITY_MEASURED);
	assert_near(summary->stalled_cpus, 1.34, QUALITY_ESTIMATED);
	assert_near(summary->judged_pct, 100, QUALITY_MEASURED);
	assert_int_equal(summary->culprit.task.pid, 7);
	fixture.query.view = VIEW_PROGRAMS;
	assert_int_equal(fixture_requery()->summary.culprit.kind, ROW_PROGRAM);
}

TEST(light_programs_count_towards_the_total)
{
	fixture_open(&zen4, ALL_EVENTS);
	fixture_zen4_task(7, "cache", 1, MEMBOUND);
	fixture_zen4_task(8, "postgres", 2, MEMBOUND);
	fixture_zen4_task(9, "cc1", 4, CPUBOUND);
	fixture_zen4_task(10, "cron", 0.01, MEMBOUND);
	assert_headline(
		"postgres (8) stalls on cache or DRAM accesses: 1.6 CPUs spent waiting. With 2 more "
		"programs: 2.4 CPUs in all.");
	assert_near(fixture.table->summary.wasted_cpu_pct, 240.8, QUALITY_MEASURED);
	fixture_zen4_task(9, "cc1", 1, CPUBOUND);
	fixture_zen4_task(10, "cron", 0.01, MEMBOUND);
	assert_headline("Nothing busy is stalled. cc1 (9) is busiest, at 100.0%.");
}

TEST(a_namesake_does_not_clear_a_process_that_waits)
{
	open_without_pmu();
	sampled(1, "python3", 0.4, 0.9);
	sampled(2, "python3", 4, 0);
	assert_headline(
		"python3 (1) probably stalls on cache misses: about 36% of a CPU, by estimate.");
	assert_int_equal(fixture.table->summary.culprit.task.pid, 1);
	sampled(1, "python3", 0.4, 0.9);
	sampled(2, "python3", 1.5, 0);
	sampled(3, "python3", 0.4, 0.9);
	assert_headline(
		"2 processes of python3 probably stall on cache misses: about 72% of a CPU, by estimate.");
	add_thread(1, 1, "python3", 0.2, 0.9);
	add_thread(1, 11, "python3", 0.2, 0.9);
	add_thread(2, 2, "python3", 4, 0);
	assert_headline(
		"python3 (1) probably stalls on cache misses: about 36% of a CPU, by estimate.");
}

TEST(one_thread_that_waits_does_not_accuse_its_pool)
{
	open_without_pmu();
	for (int processes = 1; processes <= 2; processes++) {
		for (pid_t pid = 1; pid <= processes; pid++) {
			add_thread(pid, pid, "pool", 0.15, 1);
			for (pid_t tid = 1; tid <= 85; tid++)
				add_thread(pid, 100 * pid + tid, "pool", 0.01, 0);
		}
		assert_false(fixture_publish()->summary.has_culprit);
		assert_string_equal(fixture_cell(1, "verdict").text, "likely_memory");
	}
}

TEST(no_all_clear_is_given_for_time_without_a_verdict)
{
	open_without_pmu();
	sampled(1, "cc1", 1, 0);
	unsampled(2, "cron", 0.02, QUALITY_TOO_FEW);
	assert_headline("cc1 (1) is busiest, at 100.0%. Nothing seems to stall on cache misses.");
	sampled(1, "cc1", 1, 0);
	for (pid_t pid = 2; pid < 42; pid++)
		unsampled(pid, "db", 0.02, QUALITY_DENIED);
	assert_headline("cc1 (1) is busiest, at 100.0%. No verdict on 44% of busy time, mostly "
			"db (40 processes): denied.");
	assert_near(fixture.table->summary.judged_pct, 100 / 1.8, QUALITY_MEASURED);
	sampled(1, "cc1", 30, 0);
	sampled(2, "db", 1, 0.35);
	assert_headline("cc1 (1) is busiest, at 3000.0%. No verdict on 3% of busy time, mostly "
			"db (2): it is mixed, or in the kernel.");
	unsampled(1, "cc1", 1, QUALITY_PENDING);
	assert_headline("cc1 (1) is busiest, at 100.0%. No verdict on 100% of busy time: pending.");
	assert_quality(fixture.table->summary.stalled_cpus, QUALITY_TOO_FEW);
}

TEST(time_in_no_row_is_unjudged_unless_a_filter_leaves_it_out)
{
	fixture_open(&zen4, ALL_EVENTS);
	fixture.next->system.busy_seconds = value_measured(2);
	fixture_zen4_task(1, "make", 0.5, CPUBOUND);
	assert_headline(
		"make (1) is busiest, at 50.0%. No verdict on 75% of busy time: it is in no row.");
	fixture.query.filter = (struct task_filter){ .name = "make" };
	assert_string_equal(
		fixture_requery()->summary.sentence,
		"Nothing busy that is watched is stalled. make (1) is busiest, at 50.0%.");
}

TEST(a_culprit_comes_with_the_doubt_that_there_is_a_worse_one)
{
	open_without_pmu();
	sampled(1, "job", 0.25, 0.8);
	unsampled(2, "db", 0.75, QUALITY_DENIED);
	assert_headline(
		"job (1) probably stalls on cache misses: about 20% of a CPU, by estimate. No "
		"verdict on 75% of busy time, mostly db (2): denied.");
}

TEST(a_denied_member_is_not_judged_by_its_namesakes)
{
	open_without_pmu();
	sampled(1, "python3", 1, 0);
	unsampled(2, "python3", 1, QUALITY_DENIED);
	assert_near(fixture_publish()->summary.judged_pct, 50, QUALITY_MEASURED);
}

TEST(stalltop_is_neither_blamed_nor_unjudged)
{
	fixture_open(&zen4, ALL_EVENTS);
	fixture_zen4_task(1, "cc1", 0.3, CPUBOUND);
	fixture_zen4_task(2, "stalltop", 0.2, MEMBOUND)->self = true;
	assert_headline("Nothing busy stalls much. cc1 (1) is busiest, at 30.0%.");
	assert_near(fixture.table->summary.judged_pct, 100, QUALITY_MEASURED);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIXTURE_TEST(a_swarm_of_light_workers_outranks_one_busy_job),
		FIXTURE_TEST(light_programs_count_towards_the_total),
		FIXTURE_TEST(a_namesake_does_not_clear_a_process_that_waits),
		FIXTURE_TEST(one_thread_that_waits_does_not_accuse_its_pool),
		FIXTURE_TEST(no_all_clear_is_given_for_time_without_a_verdict),
		FIXTURE_TEST(time_in_no_row_is_unjudged_unless_a_filter_leaves_it_out),
		FIXTURE_TEST(a_culprit_comes_with_the_doubt_that_there_is_a_worse_one),
		FIXTURE_TEST(a_denied_member_is_not_judged_by_its_namesakes),
		FIXTURE_TEST(stalltop_is_neither_blamed_nor_unjudged),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
