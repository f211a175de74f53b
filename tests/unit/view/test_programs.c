/* Sums of related tasks: programs, collapsed branches, and storms of short-lived processes. */
#include <string.h>

#include "../metric/fixture.h"

/* The labels as an ASCII terminal shows them. */
static const char *drawn(const struct table *table)
{
	static char text[1024];
	char buffer[ROW_TEXT_SIZE];
	size_t length = 0;

	text[0] = '\0';
	for (const struct row *row = table->rows; row != table->rows + table->row_count; row++) {
		const struct cell cell = fixture_row_cell(row, table->label);

		length += snprintf(text + length, sizeof(text) - length, "%s\n",
				   row_format(table, row, table->label, &cell, buffer));
	}
	return text;
}

static struct cell cell_at(size_t index, const char *column)
{
	assert_true(index < fixture.table->row_count);
	return fixture_row_cell(&fixture.table->rows[index], fixture_column(column));
}

static void open_view(enum view_kind view)
{
	fixture_open(&zen4, ALL_EVENTS);
	fixture.query.view = view;
}

static struct task_sample *stalled(pid_t pid, const char *name, double cpu_seconds)
{
	return fixture_zen4_task(pid, name, cpu_seconds, 0.25, 0.8, 30);
}

static struct task_sample *healthy(pid_t pid, const char *name, double cpu_seconds)
{
	return fixture_zen4_task(pid, name, cpu_seconds, 3, 0.1, 0);
}

static struct task_sample *exited(const char *name, unsigned count, pid_t parent,
				  double cpu_seconds)
{
	struct task_sample *sum = stalled(0, name, cpu_seconds);

	sum->id.start_ticks = fixture.next->task_count;
	sum->summed = count;
	sum->parent = parent;
	return sum;
}

TEST(a_program_is_judged_by_the_summed_counts_of_members_too_light_to_judge)
{
	open_view(VIEW_PROGRAMS);
	for (pid_t pid = 1; pid <= 100; pid++)
		stalled(pid, "db", 0.002);
	healthy(200, "db", 0.002)->exited = true;
	exited("db", 9, 1, 0.018);
	healthy(300, "web", 0.1);
	assert_string_equal(drawn(fixture_publish()), "db\nweb\n");
	assert_near(cell_at(0, "cpu_pct").value, 22, QUALITY_MEASURED);
	assert_near(cell_at(0, "ipc").value, (109 * 0.25 + 3) / 110, QUALITY_MEASURED);
	assert_near(cell_at(0, "processes").value, 110, QUALITY_MEASURED);
	assert_string_equal(cell_at(0, "verdict").text, "memory");
	assert_string_equal(cell_at(0, "user").text, "alice");
	fixture.query.flagged = true;
	assert_string_equal(drawn(fixture_requery()), "db\n");
}

TEST(a_program_sums_only_what_the_filter_matches_and_has_only_a_shared_user)
{
	open_view(VIEW_PROGRAMS);
	healthy(1, "web", 0.3)->uid = 7;
	healthy(2, "web", 0.1)->uid = 8;
	fixture_publish();
	assert_null(cell_at(0, "user").text);
	fixture.query.filter = (struct task_filter){ .by_user = true, .uid = 8 };
	fixture_requery();
	assert_near(cell_at(0, "cpu_pct").value, 10, QUALITY_MEASURED);
	assert_string_equal(cell_at(0, "user").text, "alice");
}

TEST(namesakes_get_as_much_of_their_cgroup_as_tells_them_apart)
{
	open_view(VIEW_PROGRAMS);
	healthy(1, "java", 0.4)->cgroup = "/system.slice/search.service";
	healthy(2, "java", 0.3)->cgroup = "/blue/app";
	healthy(3, "java", 0.2)->cgroup = "/green/app";
	healthy(4, "cron", 0.1)->cgroup = "/green/app";
	assert_string_equal(drawn(fixture_publish()),
			    "java (search.service)\njava (/blue/app)\njava (/green/app)\ncron\n");
	assert_string_equal(cell_at(1, "name").text, "java");
	assert_string_equal(cell_at(1, "cgroup").text, "/blue/app");

	strcpy(fixture.query.text, "green");
	assert_string_equal(drawn(fixture_requery()), "java (/green/app)\ncron\n");
	fixture.query.text[0] = '\0';
	fixture.query.view = VIEW_PROCESSES;
	fixture.query.program = program_key("java", "/green/app");
	assert_int_equal(fixture_requery()->row_count, 1);
	assert_near(cell_at(0, "pid").value, 3, QUALITY_MEASURED);
}

TEST(threads_count_their_process_once)
{
	open_view(VIEW_PROGRAMS);
	fixture.next->threads = true;
	for (pid_t tid = 10; tid < 14; tid++) {
		struct task_sample *thread = healthy(10 + tid % 2, "worker", 0.01 * tid);

		thread->id.tid = tid;
		thread->process_name = "server";
	}
	assert_string_equal(drawn(fixture_publish()), "server\n");
	assert_near(cell_at(0, "processes").value, 2, QUALITY_MEASURED);
}

TEST(a_programs_verdict_does_not_flicker_while_its_members_change)
{
	open_view(VIEW_PROGRAMS);
	stalled(1, "db", 1);
	fixture_publish();
	healthy(2, "db", 1);
	fixture_publish();
	assert_string_equal(cell_at(0, "verdict").text, "memory");
	healthy(3, "db", 1);
	fixture_publish();
	assert_string_equal(cell_at(0, "verdict").text, "ok");
}

static void set_memory(struct task_sample *task, double resident, struct value anonymous)
{
	task->figures[FIGURE_RESIDENT_BYTES] = value_measured(resident);
	task->figures[FIGURE_ANONYMOUS_BYTES] = anonymous;
}

TEST(a_program_counts_shared_memory_once_or_has_no_resident_memory)
{
	open_view(VIEW_PROGRAMS);
	fixture.next->idle = true;
	set_memory(healthy(1, "db", 0.5), 1010, value_measured(10));
	set_memory(fixture_task(2, "db", 0, NULL, 0), 820, value_measured(20));
	set_memory(healthy(3, "old", 0.2), 100, value_absent(QUALITY_PENDING));
	set_memory(healthy(4, "old", 0.2), 100, value_absent(QUALITY_PENDING));
	set_memory(healthy(5, "one", 0.1), 77, value_absent(QUALITY_PENDING));
	set_memory(fixture_task(6, "asleep", 0, NULL, 0), 5, value_measured(1));
	assert_string_equal(drawn(fixture_publish()), "db\nold\none\n");
	assert_near(cell_at(0, "resident_bytes").value, 1030, QUALITY_ESTIMATED);
	assert_near(cell_at(0, "processes").value, 1, QUALITY_MEASURED);
	assert_quality(cell_at(1, "resident_bytes").value, QUALITY_PENDING);
	assert_near(cell_at(2, "resident_bytes").value, 77, QUALITY_MEASURED);

	fixture.query.idle = true;
	assert_string_equal(drawn(fixture_requery()), "db\nold\none\nasleep\n");
	assert_near(cell_at(0, "processes").value, 2, QUALITY_MEASURED);
}

TEST(a_programs_quota_comes_from_the_busiest_member_that_has_it)
{
	open_view(VIEW_PROGRAMS);
	healthy(1, "db", 0.1)->figures[FIGURE_QUOTA_CPUS] = value_measured(1);
	healthy(2, "db", 0.2)->figures[FIGURE_QUOTA_CPUS] = value_measured(2);
	healthy(3, "db", 0.3)->figures[FIGURE_LAST_CPU] = value_measured(1);
	fixture_publish();
	assert_near(cell_at(0, "quota_pct").value, 200, QUALITY_MEASURED);
	assert_quality(cell_at(0, "last_cpu").value, QUALITY_UNSUPPORTED);
}

static const struct table *toggle(pid_t pid)
{
	collapsed_rows_toggle(&fixture.query.collapsed, &(struct row_id){ .task.pid = pid });
	return fixture_requery();
}

TEST(a_collapsed_branch_is_sorted_and_judged_by_its_sum)
{
	open_view(VIEW_PROCESSES);
	fixture.query.tree = true;
	fixture_task(1, "init", 0, NULL, 0);
	fixture_task(2, "make", 0, NULL, 0)->parent = 1;
	healthy(3, "gcc", 0.01)->parent = 2;
	stalled(4, "cc1", 0.49)->parent = 3;
	exited("as", 5, 2, 0.2);
	healthy(5, "web", 0.6)->parent = 1;
	fixture_publish();
	assert_string_equal(drawn(toggle(3)),
			    "init\n|-web\n`-make\n  |-[+1] gcc\n  `-as (5 exited)\n");
	assert_string_equal(drawn(toggle(2)), "init\n|-[+7] make\n`-web\n");
	assert_near(cell_at(1, "cpu_pct").value, 70, QUALITY_MEASURED);
	assert_near(cell_at(1, "ipc").value, (69 * 0.25 + 3) / 70, QUALITY_MEASURED);
	assert_near(cell_at(1, "pid").value, 2, QUALITY_MEASURED);
	assert_string_equal(cell_at(1, "verdict").text, "memory");
	assert_non_null(strstr(drawn(toggle(2)), "[+1] gcc"));

	fixture.query.tree = false;
	assert_string_equal(drawn(fixture_requery()), "web\ncc1\nas (5 exited)\ngcc\n");
}

TEST(a_collapsed_cgroup_hides_those_below_it)
{
	open_view(VIEW_CGROUPS);
	fixture.next->cgroups = true;
	healthy(1, "db", 0.5)->cgroup = "/a/db";
	healthy(2, "web", 0.1)->cgroup = "/ab";
	collapsed_rows_toggle(&fixture.query.collapsed, &fixture_publish()->rows[1].source->id);
	assert_string_equal(drawn(fixture_requery()), "/\n|-[+] a\n`-ab\n");
}

static const struct summary *summary_with_children(double busy_seconds, double children_seconds)
{
	fixture.next->system.busy_seconds = value_measured(busy_seconds);
	healthy(7, "sh", 0.1)->figures[FIGURE_CHILDREN_SECONDS] = value_measured(children_seconds);
	return &fixture_publish()->summary;
}

TEST(time_in_no_row_is_traced_to_the_parent_that_reaped_it)
{
	open_view(VIEW_PROCESSES);

	const struct summary *summary = summary_with_children(1, 0.8);

	assert_string_equal(summary->unattributed,
			    "In no row: 90% of a CPU, mostly short-lived children of sh (7).");
	assert_null(summary->storm_sentence);

	summary = summary_with_children(1, 0.2);
	assert_null(strstr(summary->unattributed, "sh (7)"));
	assert_string_equal(summary->storm_sentence,
			    "Short-lived children of sh (7) used 20% of a CPU.");
	assert_int_equal(summary_with_children(1, 0.04)->storm.parent, 0);
	/* The machine was not that busy, so this time was used in earlier intervals. */
	assert_int_equal(summary_with_children(0.15, 60)->storm.parent, 0);
}

TEST(sums_of_exited_tasks_name_the_parent_behind_most_of_their_time)
{
	open_view(VIEW_PROGRAMS);
	healthy(7, "cron", 0.01);
	healthy(8, "make", 0.01);
	exited("date", 50, 7, 0.3);
	exited("cc1", 10, 8, 0.2);
	exited("as", 10, 8, 0.2)->figures[FIGURE_CPU_SECONDS].quality = QUALITY_ESTIMATED;
	exited("job", 1, 7, 0.05);
	assert_string_equal(
		fixture_publish()->summary.storm_sentence,
		"About 20 short-lived processes, mostly from make (8), used about 40% of a CPU.");
	assert_near(cell_at(1, "processes").value, 10, QUALITY_ESTIMATED);

	struct arena arena = { 0 };

	assert_string_equal(
		frame_describe_storm(fixture.table->frame, fixture.table->rows[0].source, &arena),
		"50 short-lived processes, mostly from cron (7), used 30% of a CPU.");
	assert_null(
		frame_describe_storm(fixture.table->frame, fixture.table->rows[3].source, &arena));
	arena_free(&arena);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIXTURE_TEST(
			a_program_is_judged_by_the_summed_counts_of_members_too_light_to_judge),
		FIXTURE_TEST(
			a_program_sums_only_what_the_filter_matches_and_has_only_a_shared_user),
		FIXTURE_TEST(namesakes_get_as_much_of_their_cgroup_as_tells_them_apart),
		FIXTURE_TEST(threads_count_their_process_once),
		FIXTURE_TEST(a_programs_verdict_does_not_flicker_while_its_members_change),
		FIXTURE_TEST(a_program_counts_shared_memory_once_or_has_no_resident_memory),
		FIXTURE_TEST(a_programs_quota_comes_from_the_busiest_member_that_has_it),
		FIXTURE_TEST(a_collapsed_branch_is_sorted_and_judged_by_its_sum),
		FIXTURE_TEST(a_collapsed_cgroup_hides_those_below_it),
		FIXTURE_TEST(time_in_no_row_is_traced_to_the_parent_that_reaped_it),
		FIXTURE_TEST(sums_of_exited_tasks_name_the_parent_behind_most_of_their_time),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
