/* How the drill-down of some tasks stands for their program, and how level 1 is reconciled. */
#include <string.h>

#include "../metric/fixture.h"

#define TOPDOWN_SET 1
#define ZEN4_WIDTH 6

/* Shares of the slots. What the two leave is retiring. */
struct kind {
	double frontend, backend;
};

static const struct kind fetching = { 0.6, 0.15 }, waiting = { 0.1, 0.8 };

static void open_zen4(void)
{
	fixture_open(&zen4, ALL_EVENTS);
	fixture_plan_rest(TOPDOWN_SET, 1);
}

/* The drill-down sees `drilled`, and its reading stands for `scale` such tasks. 0 is no reading. */
static void add_mixed(pid_t pid, const char *name, double seconds, struct kind always,
		      struct kind drilled, double scale)
{
	const struct group_plan *group = &fixture.plan->groups[1];
	const double ns = 1e9 * seconds, window_ns = 0.4 * ns * scale;
	struct reading readings[] = {
		{ 0, ns, ns, { 3 * ns, ns, 3 * ns * ZEN4_WIDTH * always.backend, 1, 1 } },
		{ 1, window_ns, window_ns, { 3 * window_ns } },
	};

	for (size_t slot = 1; slot < group->count; slot++) {
		const char *event = group->events[slot].name;
		const double share = strstr(event, "frontend") ? drilled.frontend
				     : strstr(event, "smt")
					     ? 0
					     : 1 - drilled.frontend - drilled.backend;

		readings[1].counts[slot] = 3 * window_ns * ZEN4_WIDTH * share;
	}
	fixture_task(pid, name, seconds, readings, scale > 0 ? 2 : 1)->cgroup = "/";
	fixture.next->cgroups = true;
}

static void add(pid_t pid, double seconds, struct kind kind, double scale)
{
	add_mixed(pid, "server", seconds, kind, kind, scale);
}

static struct value program_value(const char *column)
{
	const struct frame *frame = fixture.table->frame;

	return frame_value(frame, &frame->programs.list[0], fixture_column(column));
}

TEST(a_subset_of_the_light_tasks_stands_for_all_of_them_beside_a_hot_one)
{
	open_zen4();
	add(1, 0.5, fetching, 1);
	for (pid_t pid = 100; pid < 200; pid++)
		add(pid, 0.005, waiting, pid % 10 == 0 ? 10 : 0);
	fixture_publish();
	assert_near(program_value("frontend_pct"), 35, QUALITY_SCALED);
	assert_near(program_value("backend_slots_pct"), 47.5, QUALITY_MEASURED);
	assert_quality(fixture_value(101, "frontend_pct"), QUALITY_PENDING);
}

TEST(light_tasks_that_ran_in_their_windows_stand_for_those_that_did_not)
{
	open_zen4();
	for (pid_t pid = 100; pid < 200; pid++) {
		add(pid, 0.005, waiting, 10);

		struct task_sample *task = &fixture.next->tasks[pid - 100];

		if (pid % 10 != 0) {
			task->reading_count = 0;
			task->figures[FIGURE_COVERED_SECONDS] = value_absent(QUALITY_TOO_FEW);
		}
	}
	fixture_publish();
	assert_near(program_value("backend_slots_pct"), 80, QUALITY_SCALED);
	assert_near(program_value("frontend_pct"), 10, QUALITY_SCALED);
	assert_quality(fixture_value(101, "ipc"), QUALITY_TOO_FEW);
}

TEST(light_tasks_count_as_much_as_they_stand_for)
{
	open_zen4();
	for (pid_t pid = 1; pid <= 10; pid++)
		add(pid, 0.05, fetching, 1);
	for (pid_t pid = 100; pid < 200; pid++)
		add(pid, 0.005, waiting, pid % 10 == 0 ? 10 : 0);
	fixture_publish();
	assert_near(program_value("frontend_pct"), 35, QUALITY_SCALED);
}

TEST(the_hottest_tasks_do_not_speak_for_light_ones_that_were_not_counted)
{
	open_zen4();
	add(1, 0.6, waiting, 1);
	for (pid_t pid = 100; pid < 200; pid++)
		add(pid, 0.004, (struct kind){ 0, 0.1 }, pid < 105);
	fixture_publish();
	assert_quality(program_value("frontend_pct"), QUALITY_PENDING);
}

TEST(under_bpf_a_group_with_few_of_the_turns_stands_for_a_swarm)
{
	open_zen4();
	fixture_plan_rest(TOPDOWN_SET + 1, 1);
	fixture.next->engine = ENGINE_BPF;
	for (pid_t pid = 100; pid < 200; pid++) {
		add(pid, 0.005, waiting, 1);
		if (pid % 10 != 0)
			((struct reading *)fixture.next->tasks[pid - 100].readings)[1].group = 2;
	}
	fixture_publish();
	assert_near(program_value("frontend_pct"), 10, QUALITY_SCALED);
}

TEST(one_program_does_not_speak_for_another_in_their_cgroup)
{
	open_zen4();
	fixture.query.view = VIEW_CGROUPS;
	for (pid_t pid = 100; pid < 130; pid++)
		add_mixed(pid, pid < 120 ? "counted" : "other", 0.02, waiting, waiting, pid < 120);

	const struct row *root = fixture_publish()->rows;

	assert_quality(fixture_row_cell(root, fixture_column("frontend_pct")).value,
		       QUALITY_PENDING);
}

TEST(tasks_that_got_the_scarce_descriptors_do_not_speak_for_the_rest)
{
	open_zen4();
	add(1, 0.6, waiting, 0);

	struct task_sample *left_out = fixture_task(2, "server", 0.4, NULL, 0);

	left_out->cgroup = "/";
	left_out->figures[FIGURE_COVERED_SECONDS] = value_absent(QUALITY_NO_DESCRIPTORS);
	fixture_publish();
	assert_quality(program_value("ipc"), QUALITY_NO_DESCRIPTORS);
}

TEST(a_small_excess_of_level_1_is_scaled_away_and_a_large_one_is_absent)
{
	open_zen4();
	add_mixed(1, "near", 1, (struct kind){ .backend = 0.55 }, (struct kind){ 0.3, 0.5 }, 1);
	add_mixed(2, "far", 1, waiting, fetching, 1);
	fixture_publish();
	assert_near(fixture_value(1, "frontend_pct"), 27, QUALITY_SCALED);
	assert_near(fixture_value(1, "retiring_pct"), 18, QUALITY_SCALED);
	assert_near(fixture_value(1, "backend_slots_pct"), 55, QUALITY_MEASURED);
	assert_quality(fixture_value(2, "frontend_pct"), QUALITY_IMPLAUSIBLE);
	assert_quality(fixture_value(2, "retiring_pct"), QUALITY_IMPLAUSIBLE);
	assert_near(fixture_value(2, "backend_pct"), 80, QUALITY_MEASURED);
}

TEST(a_swarm_of_tasks_too_light_to_judge_asks_for_the_sets_of_its_sum)
{
	struct demand demand;

	open_zen4();
	for (pid_t pid = 100; pid < 200; pid++)
		add(pid, 0.002, waiting, 0);
	fixture_publish();
	query_demand(&fixture.query, fixture.analysis, &demand);
	assert_quality(fixture_value(100, "ipc"), QUALITY_TOO_FEW);
	assert_int_equal(demand.drilldown_requests[0].program, program_key("server", "/"));
	assert_int_not_equal(demand.drilldown_requests[0].sets, 0);
}

TEST(the_collector_of_one_process_does_not_stand_for_the_rest_of_a_cgroup)
{
	open_zen4();
	fixture.query.view = VIEW_CGROUPS;
	fixture.next->cgroups = true;
	for (pid_t pid = 1; pid <= 2; pid++) {
		struct task_sample *task = fixture_task(pid, "server", pid == 1 ? 1 : 1.5, NULL, 0);

		task->cgroup = "/";
		task->figures[FIGURE_GC_THREAD_SECONDS] =
			pid == 1 ? value_measured(0.6) : value_absent(QUALITY_UNSUPPORTED);
	}
	assert_near(fixture_row_cell(fixture_publish()->rows, fixture_column("gc_pct")).value, 24,
		    QUALITY_SCALED);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIXTURE_TEST(a_subset_of_the_light_tasks_stands_for_all_of_them_beside_a_hot_one),
		FIXTURE_TEST(light_tasks_that_ran_in_their_windows_stand_for_those_that_did_not),
		FIXTURE_TEST(light_tasks_count_as_much_as_they_stand_for),
		FIXTURE_TEST(the_hottest_tasks_do_not_speak_for_light_ones_that_were_not_counted),
		FIXTURE_TEST(under_bpf_a_group_with_few_of_the_turns_stands_for_a_swarm),
		FIXTURE_TEST(one_program_does_not_speak_for_another_in_their_cgroup),
		FIXTURE_TEST(tasks_that_got_the_scarce_descriptors_do_not_speak_for_the_rest),
		FIXTURE_TEST(a_small_excess_of_level_1_is_scaled_away_and_a_large_one_is_absent),
		FIXTURE_TEST(a_swarm_of_tasks_too_light_to_judge_asks_for_the_sets_of_its_sum),
		FIXTURE_TEST(the_collector_of_one_process_does_not_stand_for_the_rest_of_a_cgroup),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
