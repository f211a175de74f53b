/* A subset stands for the whole. */
#include "../unit.h"
#include "stalltop/base/subset.h"

#define COUNT 101
#define SEEDS 2000

/* One item of size 10, and a hundred that add up to 60. */
static size_t choose(struct subset_item *items, size_t limit, uint64_t seed)
{
	size_t chosen = 0;

	for (size_t i = 0; i < COUNT; i++)
		items[i] = (struct subset_item){ 4000 + i, .size = i == 0 ? 10 : 0.6 };
	subset_choose(items, COUNT, limit, seed);
	for (size_t i = 0; i < COUNT; i++)
		chosen += items[i].scale > 0;
	return chosen;
}

TEST(scaled_sums_are_unbiased_and_a_large_item_is_always_chosen)
{
	struct subset_item items[COUNT];
	double small = 0;

	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		assert_int_equal(choose(items, 24, seed), 24);
		assert_true(items[0].scale == 1);
		for (size_t i = 1; i < COUNT; i++)
			small += items[i].size * items[i].scale / SEEDS;
	}
	assert_float_equal(small, 60, 1);
}

TEST(all_are_chosen_unscaled_if_they_fit_but_never_one_of_size_0)
{
	struct subset_item items[] = { { 1, .size = 5 }, { 2, .size = 0 }, { 3, .size = 0.1 } };

	subset_choose(items, 3, 3, 0);
	assert_true(items[0].scale == 1 && items[1].scale == 0 && items[2].scale == 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(scaled_sums_are_unbiased_and_a_large_item_is_always_chosen),
		cmocka_unit_test(all_are_chosen_unscaled_if_they_fit_but_never_one_of_size_0),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
