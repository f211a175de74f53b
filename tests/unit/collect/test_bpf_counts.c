/* From the entries of the BPF program's map to tasks. */
#include "../unit.h"

#include "../../../src/collect/bpf_engine.h"

static struct charge_entry entry(unsigned pid, uint64_t start_ns, unsigned first_group,
				 unsigned slot, uint64_t ns)
{
	return (struct charge_entry){
		.key = { .tgid = pid,
			 .start_ns = start_ns,
			 .first_group = first_group,
			 .slot = slot },
		.charge = { .enabled_ns = ns,
			    .running_ns = ns,
			    .counts = { 3 * ns },
			    .cpu_ns = ns,
			    .pid = pid },
	};
}

TEST(a_task_adds_up_its_core_types_but_not_its_multiplexed_groups)
{
	struct charge_entry entries[] = { entry(7, 1, 0, 0, 10), entry(8, 1, 0, 0, 99),
					  entry(7, 1, 4, 0, 20), entry(7, 1, 4, 2, 5) };
	struct bpf_counts counts = { 0 };

	bpf_counts_fill(&counts, entries, ARRAY_LENGTH(entries));

	const struct bpf_task *task = bpf_counts_find(&counts, 7, 0, false);

	assert_int_equal(counts.count, 2);
	assert_int_equal(task->totals.cpu_ns, 30);
	assert_int_equal(task->readings.enabled_ns, 30);
	assert_int_equal(readings_sum(&task->readings, 6).counts[0], 15);
	bpf_counts_clear(&counts);
}

TEST(two_tasks_that_had_one_pid_stay_apart)
{
	struct charge_entry entries[] = { entry(7, 1, 0, 0, 10), entry(7, 2, 0, 0, 20) };
	struct bpf_counts counts = { 0 };

	entries[0].charge.exited = 1;
	bpf_counts_fill(&counts, entries, ARRAY_LENGTH(entries));
	assert_int_equal(bpf_counts_find(&counts, 7, 0, false)->totals.cpu_ns, 20);
	assert_int_equal(counts.pid_count, 1);
	assert_int_equal(bpf_counts_find(&counts, 7, 0, true)->totals.cpu_ns, 10);
	bpf_counts_clear(&counts);
}

TEST(a_task_of_another_pid_namespace_is_left_out)
{
	struct charge_entry entries[] = { entry(7, 1, 0, 0, 10) };
	struct bpf_counts counts = { 0 };

	entries[0].charge.pid = 0;
	bpf_counts_fill(&counts, entries, ARRAY_LENGTH(entries));
	assert_int_equal(counts.count, 0);
	assert_null(bpf_counts_find(&counts, 7, 0, false));
	bpf_counts_clear(&counts);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_task_adds_up_its_core_types_but_not_its_multiplexed_groups),
		cmocka_unit_test(two_tasks_that_had_one_pid_stay_apart),
		cmocka_unit_test(a_task_of_another_pid_namespace_is_left_out),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
