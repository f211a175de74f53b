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
	verification_free(&verification);
	return fixture_close(state);
}

static bool passes(void)
{
	struct error err;

	if (verification_judge(&verification, &err) < 0)
		fail_msg("%s", err.message);
	return verification_passed(&verification);
}

static const char *outcome_of(enum workload workload, const char *id)
{
	const struct core_result *core = &verification.cores[0];

	for (size_t i = 0; i < core->check_count; i++)
		if (core->checks[i].workload == workload && strcmp(core->checks[i].id, id) == 0)
			return outcome_name(core->checks[i].outcome);
	return "missing";
}

static const char *status_of(size_t slot)
{
	return event_status_name(verification.cores[0].events[slot].status);
}

TEST(events_that_respond_are_verified_and_figures_without_events_are_skipped)
{
	assert_true(passes());
	assert_string_equal(status_of(BACKEND), "verified");
	assert_string_equal(status_of(MISSES), "verified");
	assert_string_equal(status_of(ACCESSES), "verified");
	assert_string_equal(outcome_of(WORKLOAD_BRANCHY, "branch_misses"), "skipped");
}

TEST(an_event_that_stays_at_zero_fails_and_alone_is_suspect)
{
	for (enum workload i = 0; i < WORKLOAD_COUNT; i++)
		readings[i].counts[MISSES] = 0;
	assert_false(passes());
	assert_string_equal(outcome_of(WORKLOAD_MEMBOUND, "llc_misses"), "failed");
	assert_string_equal(status_of(MISSES), "suspect");
	assert_string_not_equal(status_of(BACKEND), "suspect");
}

TEST(an_event_that_counts_something_else_fails)
{
	for (enum workload i = 0; i < WORKLOAD_COUNT; i++)
		readings[i].counts[BACKEND] = readings[i].counts[1];
	assert_false(passes());
	assert_string_equal(outcome_of(WORKLOAD_MEMBOUND, "backend"), "failed");
	assert_string_not_equal(status_of(BACKEND), "verified");
}

TEST(an_impossible_clock_fails)
{
	verification.cores[0].runs[WORKLOAD_CPUBOUND].cpu_seconds = CYCLES / 20e9;
	assert_false(passes());
	assert_string_equal(outcome_of(WORKLOAD_CPUBOUND, "clock"), "failed");
}

TEST(an_event_that_no_workload_drove_is_not_called_verified)
{
	verification.cores[0].runs[WORKLOAD_MEMBOUND].skipped_for = "too little free memory";
	assert_true(passes());
	assert_string_equal(outcome_of(WORKLOAD_MEMBOUND, "llc_misses"), "skipped");
	assert_string_equal(status_of(MISSES), "not checked");
}

TEST(counters_that_never_ran_verify_nothing)
{
	for (enum workload i = 0; i < WORKLOAD_COUNT; i++)
		readings[i] = (struct reading){ .enabled_ns = SECOND };
	assert_false(passes());
	assert_string_equal(status_of(0), "not checked");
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
