#include "fixture.h"

#define MEMBOUND 0.25, 0.8, 30
#define CPUBOUND 3, 0.08, 0.01
#define DIVIDER 0.2, 0.9, 0.01
#define ONLY_IPC 2 /* Events: cycles and instructions. */

static const char *text_of(pid_t pid, const char *column)
{
	static char buffer[CELL_TEXT_SIZE];
	const struct cell cell = fixture_cell(pid, column);

	return cell_format(fixture_column(column), &cell, buffer);
}

static const char *shown(pid_t pid)
{
	return text_of(pid, "verdict");
}

static const char *after(double ipc, double backend_share, double mpki)
{
	fixture_zen4_task(1, "task", 1, ipc, backend_share, mpki);
	fixture_publish();
	return shown(1);
}

TEST(memory_takes_stalls_and_misses_that_agree)
{
	fixture_open(&zen4, ALL_EVENTS);
	fixture_zen4_task(1, "membound", 1, MEMBOUND);
	fixture_zen4_task(2, "cpubound", 1, CPUBOUND);
	fixture_zen4_task(3, "divider", 1, DIVIDER);
	fixture_zen4_task(4, "not_stalled", 1, 0.25, 0.1, 30);
	fixture_zen4_task(5, "dead_event", 1, 0.25, 0, 30);
	fixture_zen4_task(6, "brief", 0.002, MEMBOUND);
	fixture_publish();
	assert_string_equal(shown(1), "! memory");
	assert_string_equal(shown(2), "  ok");
	assert_string_equal(shown(3), "! memory?");
	assert_string_equal(shown(4), "! memory?");
	assert_string_equal(shown(5), "! memory");
	assert_string_equal(shown(6), "");
	assert_quality(fixture_value(6, "verdict"), QUALITY_TOO_FEW);
	fixture.query.flagged = true;
	assert_int_equal(fixture_requery()->row_count, 4);
}

TEST(misses_alone_suffice_where_stalls_cannot_be_counted)
{
	fixture_open(&zen2, ALL_EVENTS);
	fixture_task(1, "many", 1, &(struct reading){ 0, SECOND, SECOND, { 3e9, 75e7, 2e7, 4e7 } },
		     1);
	fixture_task(2, "few", 1, &(struct reading){ 0, SECOND, SECOND, { 3e9, 15e8, 2e5, 4e5 } },
		     1);
	assert_string_equal(
		fixture_publish()->summary.sentence,
		"many (1) stalls on cache or DRAM accesses: about 88% of a CPU spent waiting. With 1 more program: about 1.6 CPUs in all.");
	assert_string_equal(shown(1), "! memory");
	assert_string_equal(shown(2), "! memory?");
}

TEST(the_threshold_can_be_moved)
{
	struct error err;
	struct catalog *catalog = catalog_load(embedded_files, NULL, &err);

	assert_int_equal(catalog_set_term(catalog, "ipc_threshold", 0.2, &err), 0);
	fixture_open_with(catalog, &zen4);
	fixture_open(&zen4, ALL_EVENTS);
	assert_string_equal(after(0.25, 0.3, 1), "  ok");
	assert_string_equal(after(MEMBOUND), "! memory");
	assert_near(fixture_value(1, "low_ipc"), 0, QUALITY_MEASURED);
}

TEST(a_verdict_worsens_at_once_and_improves_after_two_intervals)
{
	fixture_open(&zen4, ALL_EVENTS);
	assert_string_equal(after(CPUBOUND), "  ok");
	assert_string_equal(after(MEMBOUND), "! memory");
	assert_string_equal(after(CPUBOUND), "! memory");
	assert_string_equal(after(MEMBOUND), "! memory");
	assert_string_equal(after(CPUBOUND), "! memory");
	fixture_requery();
	assert_string_equal(shown(1), "! memory");
	assert_string_equal(after(CPUBOUND), "  ok");
}

TEST(a_verdict_is_not_kept_alive_by_others_that_alternate)
{
	fixture_open(&zen4, ALL_EVENTS);
	assert_string_equal(after(MEMBOUND), "! memory");
	assert_string_equal(after(DIVIDER), "! memory");
	assert_string_equal(after(CPUBOUND), "! memory?");
}

TEST(a_reused_pid_inherits_no_verdict)
{
	fixture_open(&zen4, ALL_EVENTS);
	after(MEMBOUND);
	fixture_zen4_task(1, "task", 1, CPUBOUND)->id.start_ticks = 7;
	fixture_publish();
	assert_string_equal(shown(1), "  ok");
}

TEST(the_sentence_gives_no_all_clear_for_what_was_not_counted)
{
	fixture_open(&zen4, ALL_EVENTS);
	assert_string_equal(fixture_publish()->summary.sentence,
			    "No task is busy enough for its stalls to matter.");
	fixture_zen4_task(1, "cc1", 1, CPUBOUND);
	assert_string_equal(fixture_publish()->summary.sentence,
			    "Nothing busy is stalled. cc1 (1) is busiest, at 100.0%.");
	fixture_zen4_task(1, "cc1", 1, CPUBOUND);
	fixture_task(2, "db", 0.5, NULL, 0)->figures[FIGURE_COVERED_SECONDS] =
		value_absent(QUALITY_DENIED);
	assert_string_equal(
		fixture_publish()->summary.sentence,
		"cc1 (1) is busiest, at 100.0%. No verdict on 33% of busy time, mostly db (2): denied.");
	assert_false(fixture.table->summary.has_culprit);
}

TEST(the_sentence_admits_that_software_counters_see_no_stalls)
{
	fixture_open_with(NULL, &zen4);
	fixture.plan->counters = COUNTERS_PROC;
	fixture_task(1, "cc1", 0.5, NULL, 0);
	assert_string_equal(fixture_publish()->summary.sentence,
			    "cc1 (1) is busiest, at 50.0%. Stalls cannot be seen in this mode.");
}

TEST(the_sentence_under_a_filter_does_not_speak_for_the_machine)
{
	fixture_open_with(NULL, &zen4);
	fixture.plan->counters = COUNTERS_SOFTWARE;
	fixture.query.filter = (struct task_filter){ .pids = { 2 }, .pid_count = 1 };
	fixture_requery();
	fixture_task(1, "cc1", 1, NULL, 0);
	assert_string_equal(fixture_publish()->summary.sentence,
			    "Nothing that is watched is running.");
}

static struct value *add_estimated(pid_t pid, const char *name, double low, double high)
{
	struct value *figures = fixture_task(pid, name, 1, NULL, 0)->figures;

	figures[FIGURE_EST_MEMORY_SECONDS] = (struct value){ low, QUALITY_ESTIMATED };
	figures[FIGURE_EST_MEMORY_HIGH_SECONDS] = (struct value){ high, QUALITY_ESTIMATED };
	figures[FIGURE_EST_KERNEL_SECONDS] = (struct value){ 0, QUALITY_ESTIMATED };
	return figures;
}

static const char *after_samples(double low, double high, double samples)
{
	add_estimated(1, "task", low, high)[FIGURE_EST_SAMPLES] =
		(struct value){ samples, QUALITY_ESTIMATED };
	fixture_publish();
	return shown(1);
}

static void open_without_pmu(void)
{
	fixture_open_with(NULL, &zen4);
	fixture.plan->counters = COUNTERS_SOFTWARE;
}

TEST(a_range_widens_for_chance_and_is_shown_whole_if_wide)
{
	open_without_pmu();
	after_samples(0.5, 0.5, 24);
	assert_near(fixture_value(1, "est_memory_pct"), 40, QUALITY_ESTIMATED);
	assert_near(fixture_value(1, "est_memory_high_pct"), 60, QUALITY_ESTIMATED);
	assert_string_equal(text_of(1, "est_memory_pct"), "~40-60%");
	after_samples(0.8, 0.8, 2000);
	assert_string_equal(text_of(1, "est_memory_pct"), "~79%");
	after_samples(0, 0.96, 1e6);
	assert_string_equal(text_of(1, "est_memory_pct"), "~0-96%");
	after_samples(0, 0, 20);
	assert_near(fixture_value(1, "est_memory_high_pct"), 0, QUALITY_ESTIMATED);
	add_estimated(1, "without a count of samples", 0.5, 0.5);
	fixture_publish();
	assert_near(fixture_value(1, "est_memory_pct"), 50, QUALITY_ESTIMATED);
}

TEST(a_row_with_few_samples_has_no_estimate)
{
	static const char *const ids[] = { "est_memory_pct", "est_memory_high_pct",
					   "est_stalled_cpu_pct", "wasted_cpu_pct", "verdict" };

	open_without_pmu();
	assert_string_equal(after_samples(1, 1, 19.9), "  too few");
	for (size_t i = 0; i < ARRAY_LENGTH(ids); i++)
		assert_quality(fixture_value(1, ids[i]), QUALITY_TOO_FEW);
	assert_string_equal(after_samples(1, 1, 20), "~ memory?");
}

TEST(neither_sampled_verdict_is_given_on_chance)
{
	open_without_pmu();
	assert_string_equal(after_samples(0.55, 0.55, 25), "~ unclear");
	assert_string_equal(after_samples(0.16, 0.16, 25), "~ unclear");
	assert_string_equal(after_samples(0, 0.45, 25), "~ unclear");
	assert_string_equal(after_samples(0.16, 0.16, 400), "~ cpu?");
	assert_string_equal(after_samples(0.55, 0.55, 400), "~ memory?");
}

TEST(a_sampled_verdict_stays_within_its_margin_and_no_further)
{
	open_without_pmu();
	assert_string_equal(after_samples(0.56, 0.56, 100), "~ memory?");
	assert_string_equal(after_samples(0.48, 0.48, 100), "~ memory?");
	assert_near(fixture_value(1, "wasted_cpu_pct"), 48, QUALITY_ESTIMATED);
	assert_string_equal(after_samples(0.42, 0.42, 100), "~ unclear");
	assert_string_equal(after_samples(0.48, 0.48, 100), "~ unclear");
	assert_string_equal(after_samples(0.9, 0.9, 100), "~ memory?");
	assert_string_equal(after_samples(0.1, 0.1, 100), "~ cpu?");
	for (int i = 0; i < 10; i++)
		assert_string_equal(after_samples(0.2, 0.2, 100), "~ cpu?");
	assert_string_equal(after_samples(0.2, 0.2, 100), "~ unclear");
}

TEST(waste_follows_the_verdict)
{
	fixture_open(&zen4, ALL_EVENTS);
	fixture_zen4_task(1, "membound", 0.5, MEMBOUND);
	fixture_zen4_task(2, "stalls_but_keeps_up", 1, 1.5, 0.5, 1);
	fixture_zen4_task(3, "divider", 1, DIVIDER);
	fixture_zen4_task(4, "slow_without_stalls", 1, 0.5, 0.1, 30);
	fixture_zen4_task(5, "brief", 0.002, MEMBOUND);
	fixture_publish();
	assert_near(fixture_value(1, "wasted_cpu_pct"), 40, QUALITY_MEASURED);
	assert_near(fixture_value(2, "wasted_cpu_pct"), 0, QUALITY_MEASURED);
	assert_near(fixture_value(3, "wasted_cpu_pct"), 90, QUALITY_MEASURED);
	assert_near(fixture_value(4, "wasted_cpu_pct"), 75, QUALITY_ESTIMATED);
	assert_quality(fixture_value(5, "wasted_cpu_pct"), QUALITY_TOO_FEW);
}

TEST(waste_is_estimated_where_stalls_cannot_be_counted)
{
	fixture_open(&zen2, ALL_EVENTS);
	fixture_task(1, "many", 1, &(struct reading){ 0, SECOND, SECOND, { 3e9, 75e7, 2e7, 4e7 } },
		     1);
	fixture_task(2, "fewer", 1, &(struct reading){ 0, SECOND, SECOND, { 3e9, 75e7, 9e6, 4e7 } },
		     1);
	fixture_publish();
	assert_near(fixture_value(1, "wasted_cpu_pct"), 87.5, QUALITY_ESTIMATED);
	assert_near(fixture_value(2, "wasted_cpu_pct"), 60, QUALITY_ESTIMATED);
}

TEST(an_estimate_gives_a_marked_verdict_only_where_it_decides)
{
	static const char *const expected[] = { "~ memory?", "~ cpu?", "~ unclear", "~ unclear" };
	char buffer[CELL_TEXT_SIZE];

	fixture_open_with(NULL, &zen4);
	fixture.plan->counters = COUNTERS_SOFTWARE;
	add_estimated(1, "db", 0.8, 0.9);
	add_estimated(2, "cc1", 0.1, 0.2);
	add_estimated(3, "mixed", 0.3, 0.3);
	add_estimated(4, "middling", 0, 0.9);
	assert_string_equal(
		fixture_publish()->summary.sentence,
		"db (1) probably stalls on cache misses: about 80% of a CPU, by estimate. No verdict on 50% of busy time: it is mixed, or in the kernel.");
	for (pid_t pid = 1; pid <= 4; pid++) {
		const struct cell cell = fixture_cell(pid, "verdict");

		assert_string_equal(cell_format(fixture_column("verdict"), &cell, buffer),
				    expected[pid - 1]);
	}
}

TEST(a_stalled_back_end_is_flagged_at_any_ipc_and_fast_code_is_not)
{
	fixture_open(&zen4, ALL_EVENTS);
	fixture_zen4_task(1, "unsplit", 1, 1.2, 0.75, 0.01);
	fixture_zen4_task(2, "misses", 0.5, 1.2, 0.75, 5);
	fixture_zen4_task(3, "fast", 1, 2.5, 0.55, 0.01);
	fixture_zen4_task(4, "slow_dram", 0.1, 0.008, 0.98, 166);
	assert_string_equal(
		fixture_publish()->summary.sentence,
		"unsplit (1) stalls, perhaps on cache misses: 75% of a CPU spent waiting. With 2 more programs: 1.2 CPUs in all.");
	assert_string_equal(shown(1), "! memory?");
	assert_string_equal(shown(2), "! memory");
	assert_string_equal(shown(3), "  ok");
	assert_string_equal(shown(4), "! memory");
	assert_near(fixture_value(1, "low_ipc"), 0, QUALITY_MEASURED);
	fixture.query.flagged = true;
	assert_int_equal(fixture_requery()->row_count, 3);
}

TEST(the_all_clear_claims_no_more_than_was_counted)
{
	fixture_open(&zen4, ALL_EVENTS);
	after(1.5, 0.45, 0.01);
	assert_string_equal(fixture.table->summary.sentence,
			    "Nothing busy stalls much. task (1) is busiest, at 100.0%.");
	fixture_close(NULL);
	fixture_open(&zen4, ONLY_IPC);
	after(1.5, 0.45, 0.01);
	assert_string_equal(fixture.table->summary.sentence,
			    "Nothing busy has a low IPC. task (1) is busiest, at 100.0%.");
}

static const char *after_counts_and_samples(double ipc, double backend_share, double waiting)
{
	struct value *figures = fixture_zen4_task(1, "task", 1, ipc, backend_share, 0)->figures;

	figures[FIGURE_EST_MEMORY_SECONDS] = (struct value){ waiting, QUALITY_ESTIMATED };
	figures[FIGURE_EST_MEMORY_HIGH_SECONDS] =
		(struct value){ waiting + 0.1, QUALITY_ESTIMATED };
	figures[FIGURE_EST_KERNEL_SECONDS] = (struct value){ 0, QUALITY_ESTIMATED };
	fixture_publish();
	return shown(1);
}

TEST(samples_fill_in_where_stalls_are_not_counted_and_hide_no_low_ipc)
{
	fixture_open(&zen4, ONLY_IPC);
	assert_string_equal(after_counts_and_samples(1.3, 0, 0.8), "~ memory?");
	assert_string_equal(
		fixture.table->summary.sentence,
		"task (1) probably stalls on cache misses: about 80% of a CPU, by estimate.");
	assert_string_equal(after_counts_and_samples(1.3, 0, 0.45), "~ memory?");
	assert_string_equal(after_counts_and_samples(1.3, 0, 0.1), "  ok");
	assert_string_equal(after_counts_and_samples(0.5, 0, 0), "! memory?");
	assert_near(fixture_value(1, "wasted_cpu_pct"), 75, QUALITY_ESTIMATED);
}

TEST(samples_yield_to_counted_stalls)
{
	fixture_open(&zen4, ALL_EVENTS);
	assert_string_equal(after_counts_and_samples(1.8, 0.1, 0.8), "  ok");
	assert_string_equal(after_counts_and_samples(1.2, 0.75, 0), "! memory?");
	assert_near(fixture_value(1, "wasted_cpu_pct"), 75, QUALITY_MEASURED);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIXTURE_TEST(an_estimate_gives_a_marked_verdict_only_where_it_decides),
		FIXTURE_TEST(a_range_widens_for_chance_and_is_shown_whole_if_wide),
		FIXTURE_TEST(a_row_with_few_samples_has_no_estimate),
		FIXTURE_TEST(neither_sampled_verdict_is_given_on_chance),
		FIXTURE_TEST(a_sampled_verdict_stays_within_its_margin_and_no_further),
		FIXTURE_TEST(waste_follows_the_verdict),
		FIXTURE_TEST(waste_is_estimated_where_stalls_cannot_be_counted),
		FIXTURE_TEST(memory_takes_stalls_and_misses_that_agree),
		FIXTURE_TEST(misses_alone_suffice_where_stalls_cannot_be_counted),
		FIXTURE_TEST(a_stalled_back_end_is_flagged_at_any_ipc_and_fast_code_is_not),
		FIXTURE_TEST(the_all_clear_claims_no_more_than_was_counted),
		FIXTURE_TEST(samples_fill_in_where_stalls_are_not_counted_and_hide_no_low_ipc),
		FIXTURE_TEST(samples_yield_to_counted_stalls),
		FIXTURE_TEST(the_threshold_can_be_moved),
		FIXTURE_TEST(a_verdict_worsens_at_once_and_improves_after_two_intervals),
		FIXTURE_TEST(a_verdict_is_not_kept_alive_by_others_that_alternate),
		FIXTURE_TEST(a_reused_pid_inherits_no_verdict),
		FIXTURE_TEST(the_sentence_gives_no_all_clear_for_what_was_not_counted),
		FIXTURE_TEST(the_sentence_admits_that_software_counters_see_no_stalls),
		FIXTURE_TEST(the_sentence_under_a_filter_does_not_speak_for_the_machine),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
