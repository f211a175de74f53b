/* The multiplexer's scheduling. Its groups hold software events here, which open without a PMU. */
#include "../unit.h"

#include <linux/perf_event.h>
#include <stdlib.h>

#include "../worker.h"
#include "stalltop/perf/multiplexer.h"

#define CLOCK                                                                  \
	{                                                                      \
		.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_TASK_CLOCK \
	}
#define BIT(n) (1U << (n))

static struct group_plan groups[] = {
	{ .always_on = true, .count = 1, .events = { CLOCK } },
	{ .set = 1, .count = 2, .events = { CLOCK, CLOCK } },
	{ .set = 1, .count = 2, .events = { CLOCK, CLOCK } },
	{ .set = 2, .count = 1, .events = { CLOCK } },
	{ .core_type = 1, .set = 1, .count = 1, .events = { CLOCK } },
	{ .core_type = 1, .set = 2, .count = 1, .events = { CLOCK } },
	{ .software = true, .count = 1, .events = { CLOCK } },
};
static const struct plan plan = { .groups = groups, .group_count = ARRAY_LENGTH(groups) };
static const struct machine machine = { .core_type_count = 2 };
static const struct group_target self = { .cpu = -1 };

static struct multiplexer *open_on(struct group_target target, set_mask sets, size_t descriptors)
{
	struct perf_access access;

	perf_access_probe(&access);
	if (access.user_error) {
		print_message("perf is denied here\n");
		skip();
	}

	struct multiplexer *multiplexer = multiplexer_new(&machine, &plan, target);

	multiplexer_select(multiplexer, sets, &descriptors);
	assert_true(multiplexer_open(multiplexer) > 0);
	return multiplexer;
}

static unsigned open_groups(const struct multiplexer *multiplexer)
{
	unsigned mask = 0;

	for (size_t i = 0; i < plan.group_count; i++)
		mask |= multiplexer_group(multiplexer, i) ? BIT(i) : 0;
	return mask;
}

static unsigned groups_that_counted(struct multiplexer *multiplexer)
{
	struct readings readings = { 0 };
	unsigned mask = 0;

	assert_true(multiplexer_read(multiplexer, &readings));
	for (size_t i = 0; i < readings.count; i++)
		mask |= readings.list[i].counts[0] > 0 ? BIT(readings.list[i].group) : 0;
	assert_int_equal(readings.enabled_ns, 0);
	free(readings.list);
	return mask;
}

static unsigned groups_that_count_now(struct multiplexer *multiplexer)
{
	groups_that_counted(multiplexer);
	burn(NS_PER_MS);
	return groups_that_counted(multiplexer);
}

TEST(only_multiplexed_groups_are_opened_and_they_start_disabled)
{
	struct multiplexer *multiplexer = open_on(self, ALL_SETS, SIZE_MAX);

	assert_int_equal(open_groups(multiplexer), BIT(1) | BIT(2) | BIT(3) | BIT(4) | BIT(5));
	assert_int_equal(multiplexer_open(multiplexer), 0);
	burn(10 * NS_PER_MS);

	struct readings readings = { 0 };

	multiplexer_enable(multiplexer, ALL_SETS);
	multiplexer_enable(multiplexer, 0);
	multiplexer_read(multiplexer, &readings);
	assert_true(readings_sum(&readings, 1).counts[0] < 10 * NS_PER_MS);
	free(readings.list);
	multiplexer_free(multiplexer);
}

TEST(enabling_a_set_disables_the_others)
{
	struct multiplexer *multiplexer = open_on(self, ALL_SETS, SIZE_MAX);

	multiplexer_enable(multiplexer, BIT(1));
	assert_int_equal(groups_that_count_now(multiplexer), BIT(1) | BIT(2) | BIT(4));
	multiplexer_enable(multiplexer, BIT(2));
	assert_int_equal(groups_that_count_now(multiplexer), BIT(3) | BIT(5));
	multiplexer_free(multiplexer);
}

TEST(counts_are_read_once_after_their_group_is_disabled)
{
	struct multiplexer *multiplexer = open_on(self, BIT(2), SIZE_MAX);

	multiplexer_enable(multiplexer, ALL_SETS);
	burn(NS_PER_MS);
	multiplexer_enable(multiplexer, 0);
	assert_int_equal(groups_that_counted(multiplexer), BIT(3) | BIT(5));
	assert_int_equal(groups_that_counted(multiplexer), 0);
	multiplexer_free(multiplexer);
}

TEST(each_core_type_rotates_through_its_own_groups)
{
	static const unsigned expected[] = { BIT(1) | BIT(4), BIT(2) | BIT(5), BIT(3) | BIT(4),
					     BIT(1) | BIT(5) };
	struct multiplexer *multiplexer = open_on(self, ALL_SETS, SIZE_MAX);

	for (size_t i = 0; i < ARRAY_LENGTH(expected); i++) {
		multiplexer_rotate(multiplexer);
		assert_int_equal(groups_that_count_now(multiplexer), expected[i]);
	}
	multiplexer_free(multiplexer);
}

TEST(a_lone_group_stays_enabled_when_it_is_rotated)
{
	struct multiplexer *multiplexer = open_on(self, BIT(2), 1);

	multiplexer_rotate(multiplexer);
	multiplexer_rotate(multiplexer);
	assert_int_equal(groups_that_count_now(multiplexer), BIT(3));
	multiplexer_free(multiplexer);
}

TEST(selecting_keeps_to_the_descriptors_and_closes_the_rest)
{
	struct multiplexer *multiplexer = open_on(self, ALL_SETS, 3);
	size_t descriptors = 10;

	assert_int_equal(open_groups(multiplexer), BIT(1) | BIT(3));
	multiplexer_select(multiplexer, BIT(2), &descriptors);
	assert_int_equal(descriptors, 8);
	assert_int_equal(open_groups(multiplexer), BIT(3));
	assert_int_equal(multiplexer_open(multiplexer), 1);
	multiplexer_free(multiplexer);
}

TEST(a_cpu_gets_only_the_groups_of_its_core_type)
{
	const struct group_target self_on_cpu = { .cpu = sched_getcpu() };
	struct multiplexer *multiplexer = open_on(self_on_cpu, ALL_SETS, SIZE_MAX);

	assert_int_equal(open_groups(multiplexer), BIT(1) | BIT(2) | BIT(3));
	multiplexer_free(multiplexer);
}

TEST(a_process_tree_is_counted_with_the_threads_that_it_starts_later)
{
	const struct group_target tree = { .tid = getpid(), .cpu = -1, .inherit = INHERIT_ALL };
	struct readings readings = { 0 };
	struct worker old, new;

	worker_start(&old);

	struct multiplexer *multiplexer = open_on(tree, BIT(2), SIZE_MAX);

	worker_start(&new);
	multiplexer_rotate(multiplexer);
	worker_burst(&old);
	worker_burst(&new);
	worker_stop(&old);
	worker_stop(&new);
	assert_true(multiplexer_read(multiplexer, &readings));
	assert_true(readings_sum(&readings, 3).counts[0] >= 2 * BURST_NS * 9 / 10);
	free(readings.list);
	multiplexer_free(multiplexer);
}

TEST(a_thread_that_has_gone_is_reported_and_counts_nothing)
{
	const struct group_target nobody = { .tid = INT32_MAX, .cpu = -1 };
	struct multiplexer *multiplexer = multiplexer_new(&machine, &plan, nobody);

	multiplexer_select(multiplexer, ALL_SETS, &(size_t){ SIZE_MAX });
	assert_true(multiplexer_open(multiplexer) < 0);
	multiplexer_rotate(multiplexer);
	assert_int_equal(groups_that_count_now(multiplexer), 0);
	multiplexer_free(multiplexer);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_multiplexed_groups_are_opened_and_they_start_disabled),
		cmocka_unit_test(enabling_a_set_disables_the_others),
		cmocka_unit_test(counts_are_read_once_after_their_group_is_disabled),
		cmocka_unit_test(each_core_type_rotates_through_its_own_groups),
		cmocka_unit_test(a_lone_group_stays_enabled_when_it_is_rotated),
		cmocka_unit_test(selecting_keeps_to_the_descriptors_and_closes_the_rest),
		cmocka_unit_test(a_cpu_gets_only_the_groups_of_its_core_type),
		cmocka_unit_test(a_process_tree_is_counted_with_the_threads_that_it_starts_later),
		cmocka_unit_test(a_thread_that_has_gone_is_reported_and_counts_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
