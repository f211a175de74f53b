/* Limits over made-up snapshots: who gets one, how it lasts, and what is said about it. */
#include <string.h>

#include "../metric/fixture.h"

#define LIMITS_TEST(name) cmocka_unit_test_setup_teardown(name, open_machine, fixture_close)

static void assert_contains(const char *text, const char *part)
{
	if (!strstr(text, part))
		fail_msg("'%s' is not in '%s'", part, text);
}

static int open_machine(void **state)
{
	(void)state;
	fixture_open(&zen4, ALL_EVENTS);
	return 0;
}

/* A task that computes, outside any quota, on a machine of four CPUs. */
static struct task_sample *waiting(pid_t pid, const char *name, double cpu_seconds, double waited)
{
	struct task_sample *task = fixture_zen4_task(pid, name, cpu_seconds, 3, 0.08, 0.01);

	fixture.next->system.cpu_count = 4;
	task->figures[FIGURE_RUNQ_SECONDS] = value_measured(waited);
	task->figures[FIGURE_SWITCHES] = value_measured(100);
	task->figures[FIGURE_THROTTLED_SHARE] = value_measured(0);
	task->figures[FIGURE_THROTTLED_SECONDS] = value_measured(0);
	task->figures[FIGURE_ALLOWED_CPUS] = value_measured(4);
	task->figures[FIGURE_ALLOWED_BUSY_SHARE] = value_measured(1);
	return task;
}

/* The same under a quota of 20%, which explains all of its waiting. */
static struct task_sample *throttled(pid_t pid, const char *name, double cpu_seconds, double waited,
				     double share)
{
	struct task_sample *task = waiting(pid, name, cpu_seconds, waited);

	task->figures[FIGURE_QUOTA_CPUS] = value_measured(0.2);
	task->figures[FIGURE_QUOTA_PERIOD_US] = value_measured(100000);
	task->figures[FIGURE_QUOTA_BUSIEST_CPUS] = value_measured(cpu_seconds);
	task->figures[FIGURE_THROTTLED_SHARE] = value_measured(share);
	task->figures[FIGURE_THROTTLED_SECONDS] = value_measured(waited);
	task->attributes[ATTRIBUTE_QUOTA_CGROUP] = "/jobs/batch";
	task->attributes[ATTRIBUTE_QUOTA_MANAGER] = "cgroup2";
	task->attributes[ATTRIBUTE_QUOTA_TARGET] = "/cg/cpu.max";
	return task;
}

static const char *limit_of(pid_t pid)
{
	const struct cell cell = fixture_cell(pid, "limited_by");

	if (!value_known(cell.value))
		return quality_name(cell.value.quality);
	return cell.text ? cell.text : "none";
}

static void assert_diagnosis(const char *in_limit, const char *in_first_tip)
{
	struct diagnosis diagnosis;

	frame_diagnose(fixture.table->frame, &fixture.table->frame->tasks.list[0], &diagnosis);
	assert_contains(diagnosis.limit_sentences, in_limit);
	assert_contains(diagnosis.advice.list[0], in_first_tip);
	diagnosis_release(&diagnosis);
}

TEST(a_throttled_row_is_flagged_whatever_its_verdict_and_a_light_task_is_not)
{
	throttled(1, "report", 0.2, 0.8, 1);
	throttled(2, "ticker", 0.002, 0.7, 1)->figures[FIGURE_QUOTA_BUSIEST_CPUS] =
		value_measured(0.2);
	waiting(3, "free", 1, 0);
	fixture_publish();
	assert_string_equal(fixture_cell(1, "verdict").text, "ok");
	assert_string_equal(limit_of(1), "quota");
	assert_string_equal(limit_of(2), "none");
	assert_string_equal(limit_of(3), "none");
	assert_contains(fixture.table->summary.sentence,
			"report (1) is throttled by the CPU quota of batch. Nothing busy");
	assert_diagnosis("/jobs/batch has a quota of 20% of a CPU, which ran out in 100%",
			 "write \"100000 100000\" to /cg/cpu.max");
	fixture.query.flagged = true;
	assert_int_equal(fixture_requery()->row_count, 1);
}

TEST(light_workers_that_share_a_quota_are_all_throttled)
{
	for (pid_t pid = 1; pid <= 40; pid++)
		throttled(pid, "worker", 0.005, 0.99, 1);
	assert_contains(fixture_publish()->summary.sentence, "worker (40 processes) is throttled");
	assert_string_equal(limit_of(17), "quota");
	assert_int_equal(fixture.table->summary.shortage.present.number, 0);
}

TEST(a_limit_stays_within_its_margin_and_through_one_quiet_refresh)
{
	static const struct {
		double waited, share;
		const char *limit;
	} steps[] = { { 0.05, 0.07, "none" },  { 0.05, 0.2, "quota" }, { 0.05, 0.07, "quota" },
		      { 0.05, 0.07, "quota" }, { 0, 0, "quota" },      { 0.05, 0.2, "quota" },
		      { 0, 0, "quota" },       { 0, 0, "none" } };

	for (size_t i = 0; i < ARRAY_LENGTH(steps); i++) {
		throttled(1, "api", 0.1, steps[i].waited, steps[i].share);
		fixture_publish();
		assert_string_equal(limit_of(1), steps[i].limit);
	}
}

TEST(a_wait_of_unknown_cause_is_no_all_clear)
{
	struct task_sample *task = waiting(1, "new", 0.2, 0.8);

	task->figures[FIGURE_THROTTLED_SHARE] = task->figures[FIGURE_THROTTLED_SECONDS] =
		value_absent(QUALITY_PENDING);
	task = waiting(2, "contained", 0.2, 0.8);
	task->figures[FIGURE_THROTTLED_SHARE] = task->figures[FIGURE_THROTTLED_SECONDS] =
		value_absent(QUALITY_UNSUPPORTED);
	task->figures[FIGURE_ALLOWED_BUSY_SHARE] = value_measured(0.1);
	waiting(3, "unscheduled", 1, 0)->figures[FIGURE_RUNQ_SECONDS] =
		value_absent(QUALITY_UNSUPPORTED);
	/* Release 0.1.0 recorded the share of periods alone. */
	throttled(4, "recorded", 0.2, 0.8, 1)->figures[FIGURE_THROTTLED_SECONDS] =
		value_absent(QUALITY_UNSUPPORTED);
	fixture_publish();
	assert_string_equal(limit_of(1), "pending");
	assert_string_equal(limit_of(2), "unsupported");
	assert_string_equal(limit_of(3), "unsupported");
	assert_string_equal(limit_of(4), "quota");
}

TEST(a_full_machine_is_short_of_cpus_and_the_competitors_are_named)
{
	waiting(1, "db", 0.5, 0.5);
	for (pid_t pid = 2; pid < 9; pid++)
		waiting(pid, pid < 8 ? "cc1" : "xz", 0.5, 0.5);
	assert_contains(fixture_publish()->summary.sentence,
			"The machine is short of CPUs: it has 4, and work for 8.0.");
	assert_string_equal(limit_of(1), "cpus");
	assert_false(fixture.table->rows[0].flagged);
	assert_diagnosis("went to cc1 (300%) and xz (50%)", "");
}

TEST(a_minor_program_is_not_blamed_for_a_long_wait)
{
	struct diagnosis diagnosis;

	waiting(1, "db", 0.5, 1.5);
	waiting(2, "cron", 0.1, 0);

	const struct frame *frame = fixture_publish()->frame;

	frame_diagnose(frame, &frame->tasks.list[0], &diagnosis);
	assert_contains(diagnosis.limit_sentences, "waited 3 s");
	assert_null(strstr(diagnosis.limit_sentences, "cron"));
	diagnosis_release(&diagnosis);
}

TEST(the_quota_to_set_is_within_the_cpus_and_a_bound_where_many_threads_wait)
{
	throttled(1, "pool", 3, 1, 1)->figures[FIGURE_QUOTA_CPUS] = value_measured(3);
	fixture_publish();
	assert_diagnosis("", "from 300% of a CPU to 400%");
	throttled(1, "pool", 0.2, 7, 1);
	fixture_publish();
	assert_diagnosis("", "up to 400%");
}

TEST(a_pinned_task_on_an_idle_machine_waits_only_for_those_on_its_cpu)
{
	for (pid_t pid = 1; pid <= 2; pid++) {
		struct task_sample *task = waiting(pid, pid == 1 ? "db" : "xz", 0.5, 0.5);

		task->figures[FIGURE_ALLOWED_CPUS] = value_measured(1);
		task->attributes[ATTRIBUTE_AFFINITY] = "2";
	}
	waiting(3, "cc1", 1, 0)->figures[FIGURE_LAST_CPU] = value_measured(0);
	assert_contains(fixture_publish()->summary.sentence,
			"waits for a CPU, and may use only 1 of the 4.");
	assert_diagnosis("confines it to CPU 2", "");
	assert_diagnosis("went to xz (50%).", "");
}

TEST(a_program_can_crowd_itself_and_the_hypervisor_can_take_its_cpus)
{
	waiting(1, "pool", 3.9, 12.1);
	fixture_publish();
	assert_diagnosis("on average 16 want to run, on 4.", "");
	waiting(2, "guest", 0.7, 0)->figures[FIGURE_STEAL_SHARE] = value_measured(0.3);
	fixture.next->system.steal_share = value_measured(0.3);
	assert_contains(fixture_publish()->summary.sentence, "the hypervisor withholds them");
	assert_diagnosis("withheld 30%", "");
}

TEST(waking_an_idle_cpu_is_no_shortage)
{
	struct task_sample *task = waiting(1, "pingpong", 0.4, 0.3);

	task->figures[FIGURE_SWITCHES] = value_measured(50000);
	task->figures[FIGURE_ALLOWED_BUSY_SHARE] = value_measured(0.2);
	assert_null(strstr(fixture_publish()->summary.sentence, "short of"));
	assert_string_equal(limit_of(1), "none");
}

TEST(compilers_that_have_exited_waited_as_the_living_one_does)
{
	struct task_sample *exited = waiting(2, "cc1", 3.9, 0);

	exited->exited = true;
	exited->figures[FIGURE_RUNQ_SECONDS] = value_absent(QUALITY_TOO_FEW);
	waiting(1, "cc1", 0.1, 0.2);

	const struct frame *frame = fixture_publish()->frame;

	assert_int_equal(frame->programs.list->counts.limited_by.limit, LIMIT_CPUS);
	assert_contains(frame->summary.sentence, "short of CPUs: it has 4, and work for 12.0.");
}

TEST(the_headline_leads_with_whichever_loses_more)
{
	throttled(1, "report", 0.2, 0.8, 1);
	fixture_zen4_task(2, "db", 2, 0.25, 0.8, 30);
	assert_contains(fixture_publish()->summary.sentence, "waiting. report (1) is throttled");
	throttled(1, "report", 0.2, 0.8, 1);
	fixture_zen4_task(2, "db", 0.5, 0.25, 0.8, 30);
	assert_contains(fixture_publish()->summary.sentence, "of batch. db (2) stalls");
}

TEST(a_cgroup_names_no_quota_that_is_set_below_it)
{
	fixture.query.view = VIEW_CGROUPS;
	fixture.next->cgroups = true;
	throttled(1, "report", 0.1, 0.9, 1)->cgroup = "/jobs/batch";

	struct task_sample *sibling = throttled(2, "index", 0.1, 0.5, 0.5);

	sibling->cgroup = "/jobs/index";
	sibling->attributes[ATTRIBUTE_QUOTA_CGROUP] = "/jobs";
	sibling->figures[FIGURE_QUOTA_PERIOD_US] = value_measured(50000);

	const struct frame_rows groups = fixture_publish()->frame->groups;

	assert_int_equal(groups.count, 4);
	for (const struct frame_row *row = groups.list; row < groups.list + groups.count; row++) {
		const char *named = counts_attribute(&row->counts, ATTRIBUTE_QUOTA_CGROUP);
		const bool batch = strcmp(row->cgroup.path, "/jobs/batch") == 0;

		if (strcmp(row->cgroup.path, "/") == 0) {
			assert_null(named);
			continue;
		}
		assert_string_equal(named, batch ? "/jobs/batch" : "/jobs");
		assert_int_equal(row->counts.figures[FIGURE_QUOTA_PERIOD_US].number,
				 batch ? 100000 : 50000);
	}
}

TEST(full_cpus_with_hidden_tasks_are_no_all_clear)
{
	for (int busy_cpus = 1; busy_cpus <= 4; busy_cpus += 3) {
		waiting(1, "shell", 0.01, 0);
		fixture.next->system.partial = true;
		fixture.next->system.busy_seconds = value_measured(busy_cpus);
		assert_quality(fixture_publish()->summary.shortage.present,
			       busy_cpus == 4 ? QUALITY_DENIED : QUALITY_MEASURED);
	}
}

TEST(a_little_steal_on_an_idle_machine_is_no_shortage)
{
	waiting(1, "cron", 0.08, 0)->figures[FIGURE_STEAL_SHARE] = value_measured(0.2);
	fixture.next->system.steal_share = value_measured(0.2);
	assert_null(strstr(fixture_publish()->summary.sentence, "short of"));
	assert_string_equal(limit_of(1), "none");
}

TEST(a_shortage_that_has_just_ended_counts_no_waiting_threads)
{
	waiting(1, "pool", 3.9, 12.1);
	fixture_publish();
	waiting(1, "pool", 1, 0);
	assert_contains(fixture_publish()->summary.sentence, "was short of CPUs a moment ago.");
}

TEST(workers_with_a_cpu_each_do_not_wait_for_each_other)
{
	static const char *const cpus[] = { "0", "1", "2", "3" };
	struct diagnosis diagnosis;

	for (pid_t pid = 1; pid <= 4; pid++) {
		struct task_sample *task = waiting(pid, "worker", 0.5, 0.5);

		task->figures[FIGURE_ALLOWED_CPUS] = value_measured(1);
		task->attributes[ATTRIBUTE_AFFINITY] = cpus[pid - 1];
	}
	waiting(5, "xz", 2, 2);

	const struct frame *frame = fixture_publish()->frame;
	const struct frame_row *program = frame->programs.list;

	frame_diagnose(frame, program + (program->program.members.count == 1), &diagnosis);
	assert_contains(diagnosis.limit_sentences, "went to xz (200%)");
	assert_null(strstr(diagnosis.limit_sentences, "confines"));
	diagnosis_release(&diagnosis);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		LIMITS_TEST(
			a_throttled_row_is_flagged_whatever_its_verdict_and_a_light_task_is_not),
		LIMITS_TEST(light_workers_that_share_a_quota_are_all_throttled),
		LIMITS_TEST(a_limit_stays_within_its_margin_and_through_one_quiet_refresh),
		LIMITS_TEST(a_wait_of_unknown_cause_is_no_all_clear),
		LIMITS_TEST(a_full_machine_is_short_of_cpus_and_the_competitors_are_named),
		LIMITS_TEST(a_minor_program_is_not_blamed_for_a_long_wait),
		LIMITS_TEST(
			the_quota_to_set_is_within_the_cpus_and_a_bound_where_many_threads_wait),
		LIMITS_TEST(a_pinned_task_on_an_idle_machine_waits_only_for_those_on_its_cpu),
		LIMITS_TEST(a_program_can_crowd_itself_and_the_hypervisor_can_take_its_cpus),
		LIMITS_TEST(waking_an_idle_cpu_is_no_shortage),
		LIMITS_TEST(compilers_that_have_exited_waited_as_the_living_one_does),
		LIMITS_TEST(the_headline_leads_with_whichever_loses_more),
		LIMITS_TEST(a_cgroup_names_no_quota_that_is_set_below_it),
		LIMITS_TEST(full_cpus_with_hidden_tasks_are_no_all_clear),
		LIMITS_TEST(a_little_steal_on_an_idle_machine_is_no_shortage),
		LIMITS_TEST(a_shortage_that_has_just_ended_counts_no_waiting_threads),
		LIMITS_TEST(workers_with_a_cpu_each_do_not_wait_for_each_other),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
