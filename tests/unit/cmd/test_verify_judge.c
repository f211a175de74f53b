/* Made-up runs on Zen 4, in which only the always-on group counts. */
#include <string.h>

#include "../../../src/cmd/doctor/verify/verify.h"
#include "../metric/fixture.h"

#define CYCLES 3e9
#define BACKEND 2 /* Slots of the always-on group. */
#define MISSES 3
#define ACCESSES 4

static struct verification verification;
static struct reading readings[WORKLOAD_COUNT];

static void run(enum workload workload, double ipc, double backend_share, double mpki)
{
	readings[workload] = fixture_zen4_task(1, "", 1, ipc, backend_share, mpki)->readings[0];
	verification.cores[0].runs[workload] =
		(struct workload_run){ .readings = &readings[workload], .cpu_seconds = 1 };
}

static int run_well(void **state)
{
	(void)state;
	fixture_open(&zen4, 5);
	verification = (struct verification){ .metrics = fixture.metrics, .plan = fixture.plan };
	for (enum workload i = 0; i < WORKLOAD_COUNT; i++)
		run(i, 0.5, 0.6, 0.01);
	run(WORKLOAD_CPUBOUND, 4, 0.1, 0.01);
	run(WORKLOAD_MEMBOUND, 0.05, 0.95, 150);
	return 0;
}

static int clean_up(void **state)
{
	arena_free(&verification.arena);
	return fixture_close(state);
}

static bool passes(void)
{
	struct error err;

	if (verification_judge(&verification, &err) < 0)
		fail_msg("%s", err.message);
	return verification.passed;
}

static enum outcome outcome_of(enum workload workload, const char *id)
{
	const struct core_result *core = &verification.cores[0];

	for (size_t i = 0; i < core->check_count; i++)
		if (core->checks[i].workload == workload &&
		    strcmp(core->checks[i].expectation->id, id) == 0)
			return core->checks[i].outcome;
	return OUTCOME_COUNT;
}

static enum event_status status_of(size_t slot)
{
	return verification.cores[0].events[slot].status;
}

TEST(events_that_respond_are_verified_and_figures_without_events_are_skipped)
{
	assert_true(passes());
	assert_int_equal(status_of(BACKEND), EVENT_STATUS_VERIFIED);
	assert_int_equal(status_of(MISSES), EVENT_STATUS_VERIFIED);
	assert_int_equal(status_of(ACCESSES), EVENT_STATUS_VERIFIED);
	assert_int_equal(outcome_of(WORKLOAD_BRANCHY, "branch_misses"), OUTCOME_SKIPPED);
}

TEST(an_event_that_stays_at_zero_fails_and_alone_is_suspect)
{
	for (enum workload i = 0; i < WORKLOAD_COUNT; i++)
		readings[i].counts[MISSES] = 0;
	assert_false(passes());
	assert_int_equal(outcome_of(WORKLOAD_MEMBOUND, "llc_misses"), OUTCOME_FAILED);
	assert_int_equal(status_of(MISSES), EVENT_STATUS_SUSPECT);
	assert_int_not_equal(status_of(BACKEND), EVENT_STATUS_SUSPECT);
}

TEST(an_event_that_counts_something_else_fails)
{
	for (enum workload i = 0; i < WORKLOAD_COUNT; i++)
		readings[i].counts[BACKEND] = readings[i].counts[1];
	assert_false(passes());
	assert_int_equal(outcome_of(WORKLOAD_MEMBOUND, "backend"), OUTCOME_FAILED);
	assert_int_not_equal(status_of(BACKEND), EVENT_STATUS_VERIFIED);
}

TEST(an_impossible_clock_fails)
{
	verification.cores[0].runs[WORKLOAD_CPUBOUND].cpu_seconds = CYCLES / 20e9;
	assert_false(passes());
	assert_int_equal(outcome_of(WORKLOAD_CPUBOUND, "clock"), OUTCOME_FAILED);
}

TEST(an_event_that_no_workload_drove_is_not_called_verified)
{
	verification.cores[0].runs[WORKLOAD_MEMBOUND].skipped_for = "too little free memory";
	assert_true(passes());
	assert_int_equal(outcome_of(WORKLOAD_MEMBOUND, "llc_misses"), OUTCOME_SKIPPED);
	assert_int_equal(status_of(MISSES), EVENT_STATUS_NOT_CHECKED);
}

TEST(counters_that_never_ran_verify_nothing)
{
	for (enum workload i = 0; i < WORKLOAD_COUNT; i++)
		readings[i] = (struct reading){ .enabled_ns = SECOND };
	assert_false(passes());
	assert_int_equal(status_of(0), EVENT_STATUS_NOT_CHECKED);
}

#define JUDGE_TEST(name) cmocka_unit_test_setup_teardown(name, run_well, clean_up)

int main(void)
{
	const struct CMUnitTest tests[] = {
		JUDGE_TEST(events_that_respond_are_verified_and_figures_without_events_are_skipped),
		JUDGE_TEST(an_event_that_stays_at_zero_fails_and_alone_is_suspect),
		JUDGE_TEST(an_event_that_counts_something_else_fails),
		JUDGE_TEST(an_impossible_clock_fails),
		JUDGE_TEST(an_event_that_no_workload_drove_is_not_called_verified),
		JUDGE_TEST(counters_that_never_ran_verify_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
