/* Made-up accesses to a few lines in each of many pages, and their look-alikes. */
#include <stdlib.h>

#include "../unit.h"
#include "stalltop/base/clock.h"
#include "stalltop/base/subset.h"
#include "stalltop/estimate/estimator.h"

#define HEAP_BYTES (1024 * MIB)
#define PAGE (4 * KIB)
#define SAMPLES 600

static struct estimator estimator;
static uint64_t draws, now_ns;

static uint64_t below(uint64_t limit)
{
	return (uint64_t)(subset_random(draws++) * (double)limit) % limit;
}

static void load(uint64_t thread, uint64_t stream, uint64_t address)
{
	now_ns += NS_PER_MS;

	struct observation seen = {
		.sample = { 1, 1 + (pid_t)thread, .cpu_ns = 1 },
		.stream = stream,
		.time_ns = now_ns,
		.thread_ns = now_ns,
		.address = address,
		.region_end = HEAP_BYTES,
		.resident_bytes = HEAP_BYTES,
		.evidence = EVIDENCE_EXACT,
	};

	estimator_add(&estimator, &(struct observations){ &seen, 1 });
}

/* One line in each of `pages` pages, all over the heap. */
static uint64_t any_node(uint64_t pages)
{
	const uint64_t node = below(pages);

	return node * (HEAP_BYTES / pages) + node * 64 % PAGE;
}

static struct estimate judge(void)
{
	static const struct machine machine = { .l2_bytes = 512 * KIB, .llc_bytes = 32 * MIB };
	struct judged_samples judged = { 0 };
	struct estimate sum = { 0 };

	estimator_judge(&estimator, &machine, &judged);
	for (size_t i = 0; i < judged.count; i++)
		estimate_add(&sum, &judged.list[i]);
	free(judged.list);
	estimator_release(&estimator);
	assert_float_equal(sum.total, SAMPLES, 0);
	return sum;
}

TEST(a_walk_beyond_the_tlb_may_wait_however_few_its_lines_are)
{
	for (uint64_t pages = 64; pages <= 16384; pages *= 4) {
		for (int i = 0; i < SAMPLES; i++)
			load(0, 1, any_node(pages));

		const struct estimate sum = judge();

		assert_true(sum.high == SAMPLES && sum.sparse == SAMPLES);
		assert_in_range(sum.sparse_pages, pages / 2, pages * 2);
		assert_true(pages < 16384 || sum.low == SAMPLES);
	}
}

TEST(a_walk_within_the_tlb_does_not)
{
	for (int i = 0; i < SAMPLES; i++)
		load(0, 1, any_node(32));
	assert_true(judge().high == 0);
}

TEST(an_unrolled_walk_is_found_from_all_its_instructions)
{
	for (int i = 0; i < SAMPLES; i++)
		load(0, below(64), any_node(8192));
	assert_true(judge().sparse > 0.8 * SAMPLES);
}

TEST(dense_data_of_any_size_is_not_sparse_even_beside_hot_objects)
{
	for (uint64_t bytes = 256 * KIB; bytes <= HEAP_BYTES; bytes *= 4) {
		for (int i = 0; i < SAMPLES; i++)
			load(0, 1, i % 4 ? below(bytes) : any_node(16));
		assert_true(judge().sparse == 0);
	}
}

TEST(an_interpreters_own_objects_do_not_make_its_large_data_sparse)
{
	for (int trial = 0; trial < 10; trial++) {
		for (int i = 0; i < SAMPLES; i++)
			if (i % 4)
				load(0, below(8), below(HEAP_BYTES / 4));
			else
				load(0, 8 + below(8), any_node(64));
		assert_true(judge().sparse < SAMPLES / 4 + 1);
	}
}

TEST(threads_with_a_few_pages_each_need_few_entries)
{
	for (int i = 0; i < SAMPLES; i++) {
		const uint64_t thread = below(50);

		load(thread, 1, thread * MIB + below(4) * PAGE);
	}
	assert_true(judge().sparse == 0);
}

TEST(objects_that_each_take_long_are_no_walk)
{
	uint64_t address = 0;

	for (int i = 0; i < SAMPLES; i++)
		load(0, 1, address = i % 30 == 1 ? address : below(HEAP_BYTES));
	assert_true(judge().sparse == 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_walk_beyond_the_tlb_may_wait_however_few_its_lines_are),
		cmocka_unit_test(a_walk_within_the_tlb_does_not),
		cmocka_unit_test(an_unrolled_walk_is_found_from_all_its_instructions),
		cmocka_unit_test(dense_data_of_any_size_is_not_sparse_even_beside_hot_objects),
		cmocka_unit_test(an_interpreters_own_objects_do_not_make_its_large_data_sparse),
		cmocka_unit_test(threads_with_a_few_pages_each_need_few_entries),
		cmocka_unit_test(objects_that_each_take_long_are_no_walk),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
