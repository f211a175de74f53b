/* Made-up observations of the processes of one program. */
#include <stdlib.h>

#include "../unit.h"
#include "stalltop/base/clock.h"
#include "stalltop/base/subset.h"
#include "stalltop/estimate/estimator.h"

#define HEAP_BYTES (1024 * MIB)

static const struct machine machine = { .l2_bytes = 512 * KIB, .llc_bytes = 32 * MIB };
static struct estimator estimator;
static uint64_t draws;

static uint64_t below(uint64_t limit)
{
	return (uint64_t)(subset_random(draws++) * (double)(limit - 1));
}

static struct observation load(pid_t pid, uint64_t address)
{
	return (struct observation){
		.sample = { pid, pid, .cpu_ns = 1 },
		.stream = 1,
		.time_ns = draws * NS_PER_MS,
		.thread_ns = draws * NS_PER_MS,
		.address = address,
		.region_end = HEAP_BYTES,
		.resident_bytes = HEAP_BYTES,
		.evidence = EVIDENCE_EXACT,
	};
}

static void add(struct observation seen)
{
	estimator_add(&estimator, &(struct observations){ &seen, 1 });
}

/* Judges the new samples, and sums those of the process, or of all if `pid` is 0. */
static struct estimate judge(pid_t pid)
{
	struct judged_samples judged = { 0 };
	struct estimate sum = { 0 };

	estimator_judge(&estimator, &machine, &judged);
	for (size_t i = 0; i < judged.count; i++)
		if (!pid || judged.list[i].pid == pid)
			estimate_add(&sum, &judged.list[i]);
	free(judged.list);
	return sum;
}

static void expect(pid_t pid, double low, double high)
{
	const struct estimate sum = judge(pid);

	estimator_release(&estimator);
	assert_true(sum.total > 0);
	assert_float_equal(sum.low / sum.total, low, 0.1);
	assert_float_equal(sum.high / sum.total, high, 0.1);
}

TEST(workers_with_a_sample_or_two_each_show_one_large_shared_mapping)
{
	for (int i = 0; i < 400; i++) {
		struct observation seen = load(1 + (pid_t)below(1000), below(HEAP_BYTES));

		seen.shared = true;
		seen.resident_bytes = MIB;
		add(seen);
	}
	expect(0, 1, 1);
}

TEST(workers_with_large_private_data_wait_however_few_samples_each_has)
{
	for (uint64_t workers = 4; workers <= 1024; workers *= 4) {
		for (int i = 0; i < 500; i++)
			add(load(1 + (pid_t)below(workers), below(HEAP_BYTES)));
		expect(0, 1, 1);
	}
}

TEST(many_small_working_sets_are_not_one_large_one)
{
	for (uint64_t workers = 4; workers <= 1024; workers *= 4) {
		for (int i = 0; i < 500; i++) {
			const uint64_t worker = below(workers);

			add(load(1 + (pid_t)worker, worker * MIB + below(16 * KIB)));
		}

		const struct estimate sum = judge(0);

		estimator_release(&estimator);
		assert_true(sum.total == 500 && sum.low < 10 && (sum.high < 50 || workers > 256));
	}
}

TEST(small_working_sets_that_together_overflow_the_cache_are_undecided)
{
	for (int i = 0; i < 600; i++)
		add(load(1 + (pid_t)below(100), below(1000 * KIB)));
	expect(0, 0, 0.92);
}

TEST(hot_lines_all_over_the_heap_are_known_from_the_other_workers)
{
	for (int i = 0; i < 500; i++)
		add(load(1 + (pid_t)below(100), below(50) * 20 * MIB));
	expect(0, 0, 0);
}

TEST(a_table_that_would_fit_the_cache_is_pushed_out_by_colder_data)
{
	for (int cold = 0; cold <= 1; cold++) {
		for (int i = 0; i < 600; i++)
			add(load(1, below(cold && i % 4 ? HEAP_BYTES : 4 * MIB)));
		expect(0, cold, 1);
	}
	for (int i = 0; i < 600; i++)
		add(load(1, below(i % 4 ? HEAP_BYTES : 128 * KIB)));
	expect(0, 0.75, 0.75);
}

TEST(a_process_is_not_blamed_for_the_data_of_another_that_runs_the_same_code)
{
	for (pid_t asked = 1; asked <= 2; asked++) {
		for (int i = 0; i < 600; i++) {
			const pid_t pid = 1 + i % 2;
			struct observation seen =
				load(pid, below(pid == 1 ? HEAP_BYTES : 16 * KIB));

			seen.evidence = i % 10 < 2 ? EVIDENCE_EXACT : EVIDENCE_LOST;
			add(seen);
		}
		expect(asked, asked == 1, asked == 1);
	}
}

TEST(a_sample_is_judged_once_and_remains_as_evidence_until_it_is_forgotten)
{
	for (int i = 1; i < ESTIMATE_MIN_SAMPLES; i++)
		add(load(1, below(HEAP_BYTES)));
	assert_true(judge(0).total == 0);
	add(load(1, below(HEAP_BYTES)));
	assert_true(judge(0).total == ESTIMATE_MIN_SAMPLES);
	add(load(1, below(HEAP_BYTES)));
	assert_true(judge(0).low == 1);
	estimator_forget(&estimator, 1, SIZE_MAX);
	add(load(1, below(HEAP_BYTES)));
	assert_true(judge(0).total == 0);
	estimator_release(&estimator);
}

TEST(old_evidence_does_not_hide_a_change_of_phase)
{
	for (int i = 0; i < 1000; i++)
		add(load(1, below(HEAP_BYTES)));
	judge(0);
	for (int i = 0; i < 200; i++)
		add(load(1, below(16 * KIB)));
	expect(0, 0, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(workers_with_a_sample_or_two_each_show_one_large_shared_mapping),
		cmocka_unit_test(workers_with_large_private_data_wait_however_few_samples_each_has),
		cmocka_unit_test(many_small_working_sets_are_not_one_large_one),
		cmocka_unit_test(a_table_that_would_fit_the_cache_is_pushed_out_by_colder_data),
		cmocka_unit_test(small_working_sets_that_together_overflow_the_cache_are_undecided),
		cmocka_unit_test(hot_lines_all_over_the_heap_are_known_from_the_other_workers),
		cmocka_unit_test(
			a_process_is_not_blamed_for_the_data_of_another_that_runs_the_same_code),
		cmocka_unit_test(
			a_sample_is_judged_once_and_remains_as_evidence_until_it_is_forgotten),
		cmocka_unit_test(old_evidence_does_not_hide_a_change_of_phase),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
