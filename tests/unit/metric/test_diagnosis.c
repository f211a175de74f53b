#include "fixture.h"

#include <string.h>

static struct diagnosis diagnosis;

static int close_all(void **state)
{
	diagnosis_release(&diagnosis);
	return fixture_close(state);
}

static void diagnose_first_row(void)
{
	diagnosis_release(&diagnosis);
	fixture_publish();
	frame_diagnose(fixture.table->frame, fixture.table->rows[0].source, &diagnosis);
}

static bool says(const struct sentences *sentences, const char *words)
{
	for (size_t i = 0; i < sentences->count; i++)
		if (strstr(sentences->list[i], words))
			return true;
	return false;
}

static struct task_sample *stalled_task(void)
{
	return fixture_zen4_task(7, "db", 1, 0.25, 0.8, 30);
}

TEST(the_sentence_gives_its_evidence_and_the_back_end_is_lit)
{
	fixture_open(&zen4, ALL_EVENTS);
	stalled_task();
	diagnose_first_row();
	assert_string_equal(
		diagnosis.sentence,
		"It stalls on cache misses: 80% of slots stall in the back end; 30 of every "
		"1,000 instructions miss the last-level cache.");
	for (size_t i = 0; i < diagnosis.node_count; i++)
		assert_int_equal(diagnosis.nodes[i].bottleneck,
				 !strcmp(diagnosis.nodes[i].label, "Back end"));
	assert_true(diagnosis.node_count > 0);
	assert_int_equal(diagnosis.caveats.count, 0);
}

TEST(a_verdict_that_lingers_does_not_quote_figures_that_deny_it)
{
	fixture_open(&zen4, ALL_EVENTS);
	stalled_task();
	diagnose_first_row();
	fixture_zen4_task(7, "db", 1, 3, 0.08, 0.01);
	diagnose_first_row();
	assert_string_equal(diagnosis.verdict_result.verdict->id, "memory");
	assert_string_equal(
		diagnosis.sentence,
		"Its back end is not stalled: it retires 3.00 instructions per cycle; 8% of "
		"slots stall in the back end. The verdict is from an earlier refresh.");
}

static bool wants_set(double ipc, double backend_share, const char *name)
{
	struct demand demand;

	fixture_zen4_task(7, "task", 1, ipc, backend_share, 0.01);
	fixture_publish();
	query_demand(&fixture.query, fixture.analysis, &demand);
	for (unsigned set = 0; demand.drilldown_request_count > 0; set++)
		if (!strcmp(metrics_set_name(fixture.metrics, set), name))
			return demand.drilldown_requests[0].sets >> set & 1;
	return false;
}

TEST(the_drill_down_seeks_evidence_at_any_ipc)
{
	fixture_open(&zen4, ALL_EVENTS);
	assert_true(wants_set(1.5, 0.1, "topdown"));
	assert_false(wants_set(1.5, 0.1, "backend"));
	assert_true(wants_set(1.2, 0.75, "backend"));
	assert_true(wants_set(2.1, 0.62, "data"));
}

TEST(memory_in_huge_pages_gets_no_advice_on_them)
{
	fixture_open(&zen4, ALL_EVENTS);
	stalled_task()->figures[FIGURE_HUGE_PAGE_SHARE] = value_measured(0.1);
	diagnose_first_row();
	assert_true(says(&diagnosis.advice, "huge pages"));

	stalled_task()->figures[FIGURE_HUGE_PAGE_SHARE] = value_measured(0.9);
	diagnose_first_row();
	assert_false(says(&diagnosis.advice, "huge pages"));
}

TEST(numa_advice_takes_more_than_one_node)
{
	for (unsigned nodes = 1; nodes <= 2; nodes++) {
		struct machine machine = zen4;

		machine.numa_nodes = nodes;
		fixture_open(&machine, ALL_EVENTS);
		stalled_task();
		diagnose_first_row();
		assert_int_equal(says(&diagnosis.advice, "NUMA"), nodes > 1);
		if (nodes == 1)
			fixture_close(NULL);
	}
}

TEST(each_way_in_which_cpu_time_misleads_is_told_when_it_applies)
{
	struct machine machine = zen4;

	machine.nominal_ghz = 4;
	fixture_open(&machine, ALL_EVENTS);

	struct value *figures = stalled_task()->figures;

	figures[FIGURE_QUOTA_CPUS] = value_measured(1);
	figures[FIGURE_THROTTLED_SHARE] = value_measured(0.4);
	figures[FIGURE_STEAL_SHARE] = value_measured(0.15);
	figures[FIGURE_THERMAL_EVENTS] = value_measured(3);
	figures[FIGURE_PEAK_CPUS] = value_measured(4);
	diagnose_first_row();
	assert_true(says(&diagnosis.caveats, "ran out in 40% of periods"));
	assert_true(says(&diagnosis.caveats, "withheld 15%"));
	assert_true(says(&diagnosis.caveats, "too hot"));
	assert_true(says(&diagnosis.caveats, "400% in its busiest"));
	assert_true(says(&diagnosis.caveats, "3 GHz, below the nominal 4"));
}

TEST(a_row_without_a_verdict_says_why_and_gets_no_advice)
{
	fixture_open(&zen4, ALL_EVENTS);
	fixture_task(7, "other", 1, NULL, 0)->figures[FIGURE_COVERED_SECONDS] =
		value_absent(QUALITY_DENIED);
	diagnose_first_row();
	assert_non_null(strstr(diagnosis.sentence, "denied"));
	assert_int_equal(
		diagnosis.advice.count + diagnosis.node_count + diagnosis.cache_level_count, 0);
}

TEST(the_sixteen_busiest_rows_and_the_selected_one_get_stage_two)
{
	struct demand demand;

	fixture_open(&zen4, ALL_EVENTS);
	for (pid_t pid = 1; pid <= 30; pid++)
		fixture_zen4_task(pid, "busy", pid / 30.0, 0.25, 0.8, 30);
	fixture.query.cursor.selected = fixture_publish()->rows[29].source->id;
	fixture_requery();
	query_demand(&fixture.query, fixture.analysis, &demand);

	assert_int_equal(demand.sets, 0);
	assert_int_equal(demand.drilldown_request_count, 18);
	assert_int_equal(demand.drilldown_requests[1].program, program_key("busy", NULL));
	for (size_t i = 0; i < demand.drilldown_request_count; i++) {
		assert_int_equal(demand.drilldown_requests[i].task.pid, i < 2 ? 1 - i : 32 - i);
		assert_int_equal(demand.drilldown_requests[i].pinned, i == 0);
		assert_int_not_equal(demand.drilldown_requests[i].sets, 0);
	}
}

TEST(a_trend_holds_the_last_minute_and_the_sleep_in_it)
{
	struct trend trend;

	fixture_open(&zen4, ALL_EVENTS);
	for (int second = 0; second < 100; second++) {
		if (second != 98)
			stalled_task();
		fixture_publish();
	}
	frame_trend(fixture.table->frame, fixture.table->rows[0].source, &trend);
	assert_int_equal(trend.count, 60);
	assert_near(trend.values[0][58], 0, QUALITY_MEASURED);
	assert_quality(trend.values[1][58], QUALITY_TOO_FEW);
	assert_near(trend.values[1][59], 0.25, QUALITY_MEASURED);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(the_sentence_gives_its_evidence_and_the_back_end_is_lit,
					  close_all),
		cmocka_unit_test_teardown(
			a_verdict_that_lingers_does_not_quote_figures_that_deny_it, close_all),
		FIXTURE_TEST(the_drill_down_seeks_evidence_at_any_ipc),
		cmocka_unit_test_teardown(memory_in_huge_pages_gets_no_advice_on_them, close_all),
		cmocka_unit_test_teardown(numa_advice_takes_more_than_one_node, close_all),
		cmocka_unit_test_teardown(
			each_way_in_which_cpu_time_misleads_is_told_when_it_applies, close_all),
		cmocka_unit_test_teardown(a_row_without_a_verdict_says_why_and_gets_no_advice,
					  close_all),
		FIXTURE_TEST(the_sixteen_busiest_rows_and_the_selected_one_get_stage_two),
		FIXTURE_TEST(a_trend_holds_the_last_minute_and_the_sleep_in_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
