/* Made-up observations of two workers that use one cache line. */
#include <stdlib.h>

#include "../unit.h"
#include "stalltop/base/clock.h"
#include "stalltop/base/subset.h"
#include "stalltop/estimate/estimator.h"

#define TICKS 300

static const struct machine machine = { .l2_bytes = 512 * KIB, .llc_bytes = 32 * MIB };
static struct estimator programs[2];
static struct observation workers[2];

/* Both count atomically, each in a word of its own. */
static int begin(void **state __attribute__((unused)))
{
	for (int i = 0; i < 2; i++)
		workers[i] = (struct observation){
			.sample = { 10, 10 + i, i, .cpu_ns = NS_PER_MS },
			.address = 4096 + 8 * i,
			.region_end = 8192,
			.evidence = EVIDENCE_EXACT,
			.spacing_ns = NS_PER_MS,
			.kernel_mode = true,
			.access_bytes = 8,
			.writes = true,
			.atomic = true,
		};
	return 0;
}

static void add_to(int program, struct observation seen, unsigned tick)
{
	seen.time_ns = (tick + 1) * NS_PER_MS + seen.sample.tid % 2 * 1000;
	estimator_add(&programs[program], &(struct observations){ &seen, 1 });
}

static struct observation computing(int worker)
{
	return (struct observation){ .sample = workers[worker].sample, .spacing_ns = NS_PER_MS };
}

static void run_both(void)
{
	for (unsigned tick = 0; tick < TICKS; tick++)
		for (int i = 0; i < 2; i++)
			add_to(0, workers[i], tick);
}

static struct estimate judge(void)
{
	struct judged_samples judged = { 0 };
	struct estimate sum = { 0 };

	estimators_find_sharing((struct estimator *[]){ &programs[0], &programs[1] }, 2);
	for (int i = 0; i < 2; i++) {
		estimator_judge(&programs[i], &machine, &judged);
		estimator_release(&programs[i]);
	}
	for (size_t i = 0; i < judged.count; i++)
		estimate_add(&sum, &judged.list[i]);
	free(judged.list);
	assert_true(sum.total > 0);
	return sum;
}

static struct estimate expect(double false_sharing, double true_sharing)
{
	const struct estimate sum = judge();

	assert_float_equal(sum.causes[CAUSE_FALSE_SHARING] / sum.total, false_sharing, 0.1);
	assert_float_equal(sum.causes[CAUSE_TRUE_SHARING] / sum.total, true_sharing, 0.1);
	return sum;
}

TEST(words_of_their_own_are_false_sharing)
{
	run_both();
	expect(1, 0);
}

TEST(bytes_in_common_are_true_sharing)
{
	workers[1].address = workers[0].address + 4;
	workers[1].access_bytes = 4;
	run_both();
	expect(0, 1);
}

TEST(tasks_that_move_between_threads_with_their_words_share_falsely)
{
	for (unsigned tick = 0; tick < TICKS; tick++)
		for (unsigned i = 0; i < 2; i++) {
			workers[i].address = 4096 + 8 * (i ^ (subset_random(tick / 10) < 0.5));
			add_to(0, workers[i], tick);
		}
	expect(1, 0);
}

TEST(several_words_that_all_use_are_true_sharing)
{
	for (unsigned tick = 0; tick < TICKS; tick++)
		for (unsigned i = 0; i < 2; i++) {
			workers[i].address = 4096 + 8 * (unsigned)(3 * subset_random(2 * tick + i));
			add_to(0, workers[i], tick);
		}
	expect(0, 1);
}

TEST(the_next_line_is_not_shared)
{
	workers[1].address = workers[0].address + 64;
	run_both();
	assert_true(expect(0, 0).causes[CAUSE_POSSIBLE_SHARING] == 0);
}

TEST(readers_alone_do_not_contend)
{
	workers[0].writes = workers[1].writes = workers[0].atomic = workers[1].atomic = false;
	run_both();
	expect(0, 0);
}

TEST(a_reader_waits_for_a_busy_writer_and_not_for_a_rare_one)
{
	workers[1].writes = workers[1].atomic = false;
	run_both();
	expect(1, 0);
	for (unsigned tick = 0; tick < TICKS; tick++) {
		add_to(0, tick % 100 ? computing(0) : workers[0], tick);
		add_to(0, workers[1], tick);
	}
	assert_true(expect(0, 0).causes[CAUSE_POSSIBLE_SHARING] == 0);
}

TEST(threads_on_one_cpu_do_not_contend)
{
	workers[1].sample.cpu = 0;
	for (unsigned tick = 0; tick < TICKS; tick++)
		add_to(0, workers[tick % 2], tick);
	assert_true(expect(0, 0).causes[CAUSE_POSSIBLE_SHARING] == 0);
}

/* Each runs for half of the time, in turns that are shorter than a tick. */
static void run_by_chance(void)
{
	for (unsigned tick = 0; tick < TICKS; tick++)
		for (int i = 0; i < 2; i++)
			if (subset_random(2 * tick + i) < 0.5)
				add_to(0, workers[i], tick);
}

TEST(a_lock_is_contended_even_if_the_time_in_the_kernel_has_no_samples)
{
	workers[1].address = workers[0].address;
	workers[0].kernel_mode = workers[1].kernel_mode = false;
	run_by_chance();
	expect(0, 1);
}

TEST(the_only_process_that_is_seen_in_shared_memory_is_not_cleared)
{
	workers[0].shared = true;
	for (unsigned tick = 0; tick < TICKS; tick++)
		add_to(0, workers[0], tick);
	assert_true(expect(0, 0).causes[CAUSE_POSSIBLE_SHARING] > 0);
}

TEST(threads_that_may_take_turns_are_neither_accused_nor_cleared)
{
	/* Their timers are on for a tenth of the time. */
	workers[0].sample.cpu_ns = workers[1].sample.cpu_ns = 10 * NS_PER_MS;
	run_by_chance();

	const struct estimate sum = expect(0, 0);

	assert_true(sum.high == 0 && sum.causes[CAUSE_POSSIBLE_SHARING] > 0.8 * sum.total);
}

TEST(a_line_that_is_handed_on_now_and_then_is_not_contended)
{
	for (unsigned tick = 0; tick < TICKS; tick++)
		for (unsigned i = 0; i < 2; i++)
			add_to(0, tick / 20 % 2 == i ? workers[i] : computing(i), tick);
	assert_true(expect(0, 0).causes[CAUSE_POSSIBLE_SHARING] == 0);
}

TEST(light_sharing_counts_for_its_own_time)
{
	for (unsigned tick = 0; tick < TICKS; tick++)
		for (int i = 0; i < 2; i++)
			add_to(0, subset_random(2 * tick + i) < 0.2 ? workers[i] : computing(i),
			       tick);
	expect(0.2, 0);
}

TEST(processes_share_only_shared_memory_whatever_their_names)
{
	workers[1].sample.pid = 11;
	run_both();
	expect(0, 0);
	workers[0].shared = workers[1].shared = true;
	for (unsigned tick = 0; tick < TICKS; tick++)
		for (int i = 0; i < 2; i++)
			add_to(i, workers[i], tick);
	expect(1, 0);
}

TEST(a_pool_whose_threads_have_a_sample_each_is_found)
{
	for (unsigned tick = 0; tick < TICKS; tick++)
		for (int i = 0; i < 2; i++) {
			workers[i].address = 4096;
			workers[i].sample.tid += 2;
			add_to(0, workers[i], tick);
		}
	expect(0, 1);
}

TEST(a_contended_load_in_a_spin_loop_is_spinning)
{
	workers[1] = (struct observation){ workers[1].sample, .address = workers[0].address,
					   .access_bytes = 4, .spacing_ns = NS_PER_MS,
					   .in_spin_loop = true };
	run_both();

	const struct estimate sum = expect(0, 0.5);

	assert_float_equal(sum.causes[CAUSE_SPIN] / sum.total, 0.5, 0.1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup(words_of_their_own_are_false_sharing, begin),
		cmocka_unit_test_setup(bytes_in_common_are_true_sharing, begin),
		cmocka_unit_test_setup(
			tasks_that_move_between_threads_with_their_words_share_falsely, begin),
		cmocka_unit_test_setup(several_words_that_all_use_are_true_sharing, begin),
		cmocka_unit_test_setup(the_next_line_is_not_shared, begin),
		cmocka_unit_test_setup(readers_alone_do_not_contend, begin),
		cmocka_unit_test_setup(a_reader_waits_for_a_busy_writer_and_not_for_a_rare_one,
				       begin),
		cmocka_unit_test_setup(threads_on_one_cpu_do_not_contend, begin),
		cmocka_unit_test_setup(
			a_lock_is_contended_even_if_the_time_in_the_kernel_has_no_samples, begin),
		cmocka_unit_test_setup(
			the_only_process_that_is_seen_in_shared_memory_is_not_cleared, begin),
		cmocka_unit_test_setup(threads_that_may_take_turns_are_neither_accused_nor_cleared,
				       begin),
		cmocka_unit_test_setup(a_line_that_is_handed_on_now_and_then_is_not_contended,
				       begin),
		cmocka_unit_test_setup(light_sharing_counts_for_its_own_time, begin),
		cmocka_unit_test_setup(processes_share_only_shared_memory_whatever_their_names,
				       begin),
		cmocka_unit_test_setup(a_pool_whose_threads_have_a_sample_each_is_found, begin),
		cmocka_unit_test_setup(a_contended_load_in_a_spin_loop_is_spinning, begin),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
