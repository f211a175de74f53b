#include <string.h>

#include "../metric/fixture.h"
#include "stalltop/base/text.h"

static char text[1024];

static void append(const char *word)
{
	const size_t length = strlen(text);

	snprintf(text + length, sizeof(text) - length, "%s%s", length ? " " : "", word);
}

static const char *names_of(const struct table *table)
{
	text[0] = '\0';
	for (size_t i = 0; i < table->row_count; i++)
		append(table->rows[i].source->name);
	return text;
}

static const char *columns_of(const struct table *table)
{
	text[0] = '\0';
	for (size_t i = 0; i < table->column_count; i++)
		append(table->columns[i]->id);
	return text;
}

static const char *sorted_by(const char *column, bool reverse)
{
	fixture.query.sort = fixture_column(column);
	fixture.query.reverse = reverse;
	return names_of(fixture_requery());
}

static const struct table *publish_crowd(void)
{
	fixture_open(&zen4, ALL_EVENTS);
	fixture_zen4_task(40, "db", 0.5, 0.25, 0.8, 30);
	fixture_zen4_task(30, "Gcc", 1, 3, 0.1, 0);
	fixture_zen4_task(20, "awk", 0.5, 0.5, 0.1, 0)->uid = 7;
	fixture_zen4_task(10, "sshd", 0.001, 1, 0.1, 0)->command = "sshd: bob";
	fixture_task(50, "cron", 0, NULL, 0);
	return fixture_publish();
}

TEST(rows_sort_with_absent_values_last_and_ties_by_id)
{
	assert_string_equal(names_of(publish_crowd()), "Gcc awk db sshd");
	assert_string_equal(sorted_by("cpu_pct", true), "sshd awk db Gcc");
	assert_string_equal(sorted_by("ipc", false), "Gcc awk db sshd");
	assert_string_equal(sorted_by("ipc", true), "db awk Gcc sshd");
	assert_string_equal(sorted_by("verdict", false), "db awk Gcc sshd");
	assert_string_equal(sorted_by("name", false), "awk db Gcc sshd");
	assert_string_equal(sorted_by("pid", false), "sshd awk Gcc db");
}

/* `share` of its time waits for memory. */
static void add_estimated(pid_t pid, const char *name, double cpu_seconds, struct value share)
{
	fixture_task(pid, name, cpu_seconds, NULL, 0)->figures[FIGURE_EST_MEMORY_SECONDS] =
		(struct value){ share.number * cpu_seconds, share.quality };
}

TEST(a_column_that_is_lacking_is_sorted_by_its_estimate_or_else_by_cpu_use)
{
	fixture_open(&zen4, 0);
	fixture.plan->counters = COUNTERS_SOFTWARE;
	add_estimated(1, "init", 0.01, value_absent(QUALITY_TOO_FEW));
	add_estimated(2, "small", 0.1, (struct value){ 0.9, QUALITY_ESTIMATED });
	add_estimated(3, "large", 1, (struct value){ 0.5, QUALITY_ESTIMATED });
	add_estimated(4, "new", 2, value_absent(QUALITY_PENDING));
	assert_null(fixture_publish()->sort_note);
	assert_string_equal(sorted_by("stalled_cpu_pct", false), "large small new init");
	assert_string_equal(
		fixture_requery()->sort_note,
		"Sorted by est_stalled_cpu_pct, as stalled_cpu_pct is not available here.");
	assert_string_equal(sorted_by("llc_misses_per_s", true), "small large new init");
	assert_string_equal(sorted_by("backend_pct", false), "small large new init");
	assert_string_equal(sorted_by("ipc", false), "new large small init");
	assert_string_equal(fixture_requery()->sort->id, "cpu_pct");
}

TEST(filters_apply_before_top)
{
	publish_crowd();
	fixture.query.top = 1;
	fixture.query.flagged = true;
	assert_string_equal(names_of(fixture_requery()), "awk");
	fixture.query.flagged = false;
	text_copy(fixture.query.text, sizeof(fixture.query.text), "BOB");
	assert_string_equal(names_of(fixture_requery()), "sshd");
	assert_true(row_contains(fixture_requery()->rows[0].source, "10"));
	fixture.query.filter = (struct task_filter){ .by_user = true, .uid = 7 };
	assert_string_equal(names_of(fixture_requery()), "");
}

TEST(an_idle_task_is_listed_only_on_request)
{
	publish_crowd();
	fixture.query.idle = true;
	assert_string_equal(names_of(fixture_requery()), "Gcc awk db sshd cron");
	fixture.query.idle = false;
	fixture.query.filter = (struct task_filter){ .pids = { 50 }, .pid_count = 1 };
	assert_string_equal(names_of(fixture_requery()), "cron");
	assert_true(fixture_requery()->rows[0].idle);
}

TEST(only_a_launched_task_is_shown_after_its_exit_and_only_once)
{
	fixture_open(&zen4, ALL_EVENTS);
	fixture_zen4_task(1, "other", 1, 1, 0.1, 0)->exited = true;
	fixture_zen4_task(2, "ours", 1, 1, 0.1, 0)->exited = true;
	fixture.next->tasks[1].launched = true;
	assert_string_equal(names_of(fixture_publish()), "ours");
	assert_string_equal(names_of(fixture_publish()), "");
}

TEST(a_sticky_row_keeps_its_last_figures)
{
	fixture_open(&zen4, ALL_EVENTS);
	fixture.query.sticky = true;
	fixture_zen4_task(1, "job", 1, 0.25, 0.8, 30);
	fixture_publish();
	fixture_task(1, "job", 0, NULL, 0)->exited = true;
	assert_string_equal(names_of(fixture_publish()), "job");
	assert_true(fixture_publish()->rows[0].source->exited);
	assert_near(fixture_value(1, "ipc"), 0.25, QUALITY_MEASURED);
	assert_string_equal(fixture_cell(1, "user").text, "alice");
	assert_false(fixture_requery()->summary.has_culprit);
	fixture.query.sticky = false;
	assert_string_equal(names_of(fixture_requery()), "");
}

TEST(the_oldest_sticky_rows_make_way)
{
	fixture_open(&zen4, ALL_EVENTS);
	fixture.query.sticky = true;
	for (pid_t pid = 1; pid <= 1005; pid++)
		fixture_zen4_task(pid, "job", 0.1, 1, 0.1, 0)->exited = true;
	assert_int_equal(fixture_publish()->row_count, 1000);
	assert_int_equal(fixture_publish()->rows[0].source->id.task.pid, 6);
}

TEST(a_screen_swaps_in_thread_ids_and_command_lines)
{
	fixture_open(&zen4, ALL_EVENTS);
	assert_null(analysis_frame(fixture.analysis));
	fixture_publish();
	fixture.query.view = VIEW_THREADS;
	assert_string_equal(
		columns_of(fixture_requery()),
		"pid user cpu_pct ipc backend_pct llc_miss_pct llc_mpki wasted_cpu_pct verdict limited_by name");
	fixture.query.commands = true;
	fixture.next->threads = true;
	assert_string_equal(
		columns_of(fixture_publish()),
		"tid user cpu_pct ipc backend_pct llc_miss_pct llc_mpki wasted_cpu_pct verdict limited_by command");
}

TEST(a_script_gets_the_same_keys_without_a_pmu)
{
	fixture_open_with(NULL, &zen4);
	fixture.plan->counters = COUNTERS_SOFTWARE;
	fixture.next->threads = true;
	assert_null(strstr(columns_of(fixture_publish()), "ipc"));
	fixture.query.for_scripts = fixture.query.commands = true;
	assert_string_equal(
		columns_of(fixture_requery()),
		"pid tid user name command cpu_pct sys_pct ipc low_ipc backend_pct "
		"stalled_cpu_pct llc_miss_pct llc_mpki llc_misses_per_s measured_pct "
		"faults_per_s switches_per_s migrations_per_s runq_pct verdict est_memory_pct est_memory_high_pct wasted_cpu_pct limited_by");
	fixture.query.columns[fixture.query.column_count++] = fixture_column("ghz");
	assert_string_equal(columns_of(fixture_requery()), "ghz");
}

TEST(only_what_is_shown_or_sorted_by_is_demanded)
{
	struct demand demand;

	fixture_open(&zen4, ALL_EVENTS);
	query_demand(&fixture.query, fixture.analysis, &demand);
	assert_true(demand.figures & 1U << FIGURE_RUNQ_SECONDS);
	fixture_publish();
	query_demand(&fixture.query, fixture.analysis, &demand);
	assert_false(demand.figures & 1U << FIGURE_RUNQ_SECONDS);
	assert_false(demand.commands);
	fixture.query.columns[fixture.query.column_count++] = fixture_column("command");
	sorted_by("runq_pct", false);
	query_demand(&fixture.query, fixture.analysis, &demand);
	assert_true(demand.figures & 1U << FIGURE_RUNQ_SECONDS);
	assert_true(demand.commands);
}

static const char *formatted(const char *column, double number, enum quality quality)
{
	return cell_format(fixture_column(column), &(struct cell){ .value = { number, quality } },
			   text);
}

TEST(numbers_are_short_and_estimates_marked)
{
	fixture_open_with(NULL, &zen4);
	assert_string_equal(formatted("ipc", 0.254, QUALITY_SCALED), "0.25");
	assert_string_equal(formatted("ipc", 0, QUALITY_DENIED), "-");
	assert_string_equal(formatted("backend_pct", 79.6, QUALITY_ESTIMATED), "~80%");
	assert_string_equal(formatted("faults_per_s", 0.5, QUALITY_MEASURED), "0.5");
	assert_string_equal(formatted("cycles", 950, QUALITY_MEASURED), "950");
	assert_string_equal(formatted("cycles", 12340, QUALITY_MEASURED), "12.3k");
	assert_string_equal(formatted("cycles", 999900, QUALITY_MEASURED), "1.0M");
	assert_string_equal(formatted("resident_bytes", 950 * 1024, QUALITY_MEASURED), "950K");
	assert_string_equal(formatted("low_ipc", 1, QUALITY_MEASURED), "yes");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIXTURE_TEST(rows_sort_with_absent_values_last_and_ties_by_id),
		FIXTURE_TEST(a_column_that_is_lacking_is_sorted_by_its_estimate_or_else_by_cpu_use),
		FIXTURE_TEST(filters_apply_before_top),
		FIXTURE_TEST(an_idle_task_is_listed_only_on_request),
		FIXTURE_TEST(only_a_launched_task_is_shown_after_its_exit_and_only_once),
		FIXTURE_TEST(a_sticky_row_keeps_its_last_figures),
		FIXTURE_TEST(the_oldest_sticky_rows_make_way),
		FIXTURE_TEST(a_screen_swaps_in_thread_ids_and_command_lines),
		FIXTURE_TEST(a_script_gets_the_same_keys_without_a_pmu),
		FIXTURE_TEST(only_what_is_shown_or_sorted_by_is_demanded),
		FIXTURE_TEST(numbers_are_short_and_estimates_marked),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
