/* The exporter's totals over made-up snapshots. */
#include <stdlib.h>
#include <string.h>

#include "../metric/fixture.h"
#include "stalltop/export/output.h"

#define assert_has(text) assert_non_null(strstr(output, text))
#define assert_lacks(text) assert_null(strstr(output, text))
#define EXPORT_TEST(name) cmocka_unit_test_setup_teardown(name, open_two_names, close_all)

static struct consumer *exporter;
static char *output;

static int open_two_names(void **state)
{
	(void)state;
	fixture_open(&zen4, ALL_EVENTS);
	exporter = consumer_open(&prometheus_ops, &fixture.query, 2);
	return 0;
}

static int close_all(void **state)
{
	consumer_close(exporter, NULL);
	free(output);
	output = NULL;
	return fixture_close(state);
}

static struct task_sample *run(pid_t pid, const char *name, double cpu_seconds)
{
	return fixture_zen4_task(pid, name, cpu_seconds, 0.5, 0.75, 10);
}

static void refresh(void)
{
	size_t length;

	free(output);

	FILE *out = xopen_memstream(&output, &length);

	exporter->consume(exporter, fixture_publish()->frame, out, NULL);
	fclose(out);
}

static void namesakes_add_up_and_outlast_their_processes(void **state)
{
	(void)state;
	run(1, "db", 1);
	run(2, "db", 0.5)->exited = true;
	refresh();
	refresh();
	run(3, "db", 0.5);
	refresh();
	assert_has("stalltop_cpu_seconds_total{name=\"db\"} 2.000000\n");
	assert_has("stalltop_cycles_total{name=\"db\"} 6000000000\n");
	assert_has("stalltop_instructions_total{name=\"db\"} 3000000000\n");
	assert_has("stalltop_backend_stalled_cycles_total{name=\"db\"} 4500000000\n");
	assert_has("stalltop_llc_misses_total{name=\"db\"} 30000000\n");
	assert_has("stalltop_llc_accesses_total{name=\"db\"} 60000000\n");
	assert_lacks("\"other\"");
}

static void waste_has_its_verdict_and_limited_time_its_limit(void **state)
{
	struct value *figures = run(1, "db", 0.2)->figures;

	(void)state;
	figures[FIGURE_RUNQ_SECONDS] = figures[FIGURE_THROTTLED_SECONDS] = value_measured(0.8);
	figures[FIGURE_THROTTLED_SHARE] = value_measured(1);
	fixture_zen4_task(2, "cc1", 1, 3, 0.08, 0.01);
	refresh();
	assert_has("_verdict_wasted_cpu_seconds_total{verdict=\"memory\",name=\"db\"} 0.150000\n");
	assert_has("stalltop_throttled_seconds_total{name=\"db\"} 0.800000\n");
	assert_has("_limited_cpu_seconds_total{limited_by=\"quota\",name=\"db\"} 0.200000\n");
	assert_lacks(",name=\"cc1\"");
}

static void a_small_amount_is_not_zero(void **state)
{
	(void)state;
	run(1, "db", 4e-7)->figures[FIGURE_FAULTS] = (struct value){ 0.4, QUALITY_SCALED };
	refresh();
	assert_has("stalltop_cpu_seconds_total{name=\"db\"} 0.0000004\n");
	assert_has("stalltop_page_faults_total{name=\"db\"} 0.4\n");
}

static void a_tasks_own_interval_changes_no_total(void **state)
{
	(void)state;
	run(1, "db", 1.5)->interval_ns = 1500000000;
	refresh();
	run(1, "db", 0.5)->interval_ns = 600000000;
	refresh();
	assert_has("stalltop_cpu_seconds_total{name=\"db\"} 2.000000\n");
	assert_has("stalltop_cycles_total{name=\"db\"} 6000000000\n");
	assert_has("stalltop_llc_misses_total{name=\"db\"} 30000000\n");
}

static void a_denominator_skips_the_work_that_its_numerator_missed(void **state)
{
	(void)state;
	/* More stalls than slots cannot be, so they are absent. */
	fixture_zen4_task(1, "db", 1, 0.5, 2, 10);
	refresh();
	assert_lacks("stalltop_backend_");
	run(1, "db", 1);
	refresh();
	assert_has("stalltop_cycles_total{name=\"db\"} 6000000000\n");
	assert_has("stalltop_backend_covered_cycles_total{name=\"db\"} 3000000000\n");
	assert_has("stalltop_backend_stalled_cycles_total{name=\"db\"} 2250000000\n");
}

static void an_estimate_comes_with_the_time_that_it_covers(void **state)
{
	(void)state;
	run(1, "db", 1)->figures[FIGURE_EST_MEMORY_SECONDS] = value_absent(QUALITY_PENDING);
	run(2, "db", 0.5)->figures[FIGURE_EST_MEMORY_SECONDS] =
		(struct value){ 0.25, QUALITY_ESTIMATED };
	refresh();
	assert_has("_estimated_seconds_total{name=\"db\"} 0.250000\n");
	assert_has("_estimated_covered_cpu_seconds_total{name=\"db\"} 0.500000\n");
}

static void stalls_from_a_stand_in_event_are_declared_as_estimates(void **state)
{
	const struct reading reading = { .enabled_ns = SECOND,
					 .running_ns = SECOND,
					 .counts = { 3e9, 1e9, 1e6, 1e6, 1e6, 1e6 } };

	run(1, "db", 1);
	refresh();
	assert_lacks("backend_estimated");
	close_all(state);
	fixture_open(&skylake, ALL_EVENTS);
	exporter = consumer_open(&prometheus_ops, &fixture.query, 2);
	fixture_task(1, "db", 1, &reading, 1);
	refresh();
	assert_has("backend_estimated=\"true\"");
}

static void the_rest_stays_apart_from_processes_named_like_it(void **state)
{
	(void)state;
	run(1, "a", 0.125);
	run(2, "b", 0.125);
	run(3, "other", 1);
	run(4, "other_", 0.5);
	refresh();
	assert_has("stalltop_cpu_seconds_total{name=\"other\"} 0.250000\n");
	assert_has("stalltop_cpu_seconds_total{name=\"other_\"} 1.000000\n");
	assert_has("stalltop_cpu_seconds_total{name=\"other__\"} 0.500000\n");
}

static void a_busy_newcomer_displaces_a_name_after_ten_idle_minutes(void **state)
{
	(void)state;
	run(1, "steady", 1);
	run(2, "dozing", 1);
	refresh();
	for (int second = 1; second <= 601; second++) {
		assert_has("\"dozing\"");
		run(1, "steady", 1);
		run(2, "dozing", 0.001);
		run(3, "new", 0.5);
		refresh();
	}
	assert_lacks("\"dozing\"");
	assert_has("stalltop_cpu_seconds_total{name=\"steady\"} 602.000000\n");
	assert_has("stalltop_cpu_seconds_total{name=\"new\"} 0.500000\n");
	assert_has("stalltop_cpu_seconds_total{name=\"other\"} 300.000000\n");
}

static void a_name_that_was_never_busy_yields_only_to_a_busy_one(void **state)
{
	(void)state;
	run(1, "steady", 1);
	run(2, "daemon", 0.001);
	refresh();
	run(3, "new", 0.002);
	refresh();
	assert_lacks("\"new\"");
	run(3, "new", 1);
	refresh();
	assert_has("\"new\"");
	assert_lacks("\"daemon\"");
}

static void a_cgroup_has_only_its_own_tasks(void **state)
{
	(void)state;
	fixture.query.view = VIEW_CGROUPS;
	fixture.next->cgroups = true;
	run(1, "a", 1)->cgroup = "/web";
	run(2, "b", 0.5)->cgroup = "/web/worker";
	refresh();
	assert_has("stalltop_cpu_seconds_total{cgroup=\"/web\"} 1.000000\n");
	assert_has("stalltop_cpu_seconds_total{cgroup=\"/web/worker\"} 0.500000\n");
	assert_lacks("cgroup=\"/\"");
}

static void add_worker(pid_t pid, const char *name, double waiting_share)
{
	struct value *figures = fixture_task(pid, name, 0.02, NULL, 0)->figures;

	figures[FIGURE_SYS_SECONDS] = value_measured(0.001);
	figures[FIGURE_EST_MEMORY_SECONDS] = figures[FIGURE_EST_MEMORY_HIGH_SECONDS] =
		(struct value){ 0.02 * waiting_share, QUALITY_ESTIMATED };
	figures[FIGURE_EST_KERNEL_SECONDS] = (struct value){ 0, QUALITY_ESTIMATED };
	figures[FIGURE_EST_SAMPLES] = (struct value){ 4, QUALITY_ESTIMATED };
}

static void workers_that_are_too_light_alone_are_all_in_their_series(void **state)
{
	close_all(state);
	fixture_open_with(NULL, &zen4);
	fixture.plan->counters = COUNTERS_SOFTWARE;
	exporter = consumer_open(&prometheus_ops, &fixture.query, 3);
	for (pid_t pid = 1; pid <= 50; pid++) {
		add_worker(pid, "db", 0.75);
		fixture.next->tasks[fixture.next->task_count - 1].exited = pid % 2;
		add_worker(100 + pid, "cc1", 0);
		add_worker(200 + pid, "unclear", 0.35);
	}
	refresh();
	assert_has("_memory_wait_estimated_seconds_total{name=\"db\"} 0.750000\n");
	assert_has("_estimated_covered_cpu_seconds_total{name=\"db\"} 1.000000\n");
	assert_has("stalltop_system_cpu_seconds_total{name=\"db\"} 0.050000\n");
	assert_has("stalltop_judged_cpu_seconds_total{name=\"db\"} 1.000000\n");
	assert_has("stalltop_wasted_cpu_seconds_total{name=\"db\"} 0.750000\n");
	assert_has("stalltop_wasted_cpu_seconds_total{name=\"cc1\"} 0.000000\n");
	assert_has("stalltop_judged_cpu_seconds_total{name=\"unclear\"} 0.000000\n");
	assert_lacks("stalltop_wasted_cpu_seconds_total{name=\"unclear\"}");
}

static void a_program_has_its_name_and_its_cgroup(void **state)
{
	(void)state;
	fixture.query.view = VIEW_PROGRAMS;
	fixture.next->cgroups = true;
	run(1, "db", 1)->cgroup = "/live";
	run(2, "db", 0.5)->cgroup = "/test";
	run(3, "db", 0.25)->cgroup = "/test";
	run(4, "cron", 0.125)->cgroup = "/";
	refresh();
	assert_has("stalltop_wasted_cpu_seconds_total{name=\"db\",cgroup=\"/live\"} 0.750000\n");
	assert_has("stalltop_cpu_seconds_total{name=\"db\",cgroup=\"/test\"} 0.750000\n");
	assert_has("stalltop_cpu_seconds_total{name=\"other\",cgroup=\"other\"} 0.125000\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		EXPORT_TEST(namesakes_add_up_and_outlast_their_processes),
		EXPORT_TEST(waste_has_its_verdict_and_limited_time_its_limit),
		EXPORT_TEST(a_small_amount_is_not_zero),
		EXPORT_TEST(a_tasks_own_interval_changes_no_total),
		EXPORT_TEST(a_denominator_skips_the_work_that_its_numerator_missed),
		EXPORT_TEST(an_estimate_comes_with_the_time_that_it_covers),
		EXPORT_TEST(stalls_from_a_stand_in_event_are_declared_as_estimates),
		EXPORT_TEST(the_rest_stays_apart_from_processes_named_like_it),
		EXPORT_TEST(a_busy_newcomer_displaces_a_name_after_ten_idle_minutes),
		EXPORT_TEST(a_name_that_was_never_busy_yields_only_to_a_busy_one),
		EXPORT_TEST(a_cgroup_has_only_its_own_tasks),
		EXPORT_TEST(workers_that_are_too_light_alone_are_all_in_their_series),
		EXPORT_TEST(a_program_has_its_name_and_its_cgroup),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
