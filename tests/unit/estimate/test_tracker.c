/* How made-up records become a histogram and an estimate. The sampled code is this test's own. */
#include <unistd.h>

#include "../../../src/profile/tracker.h"
#include "../unit.h"

#define NO_PID 0x7ffffff0

static const uint64_t registers[16];

static void add_samples(struct tracker *tracker, unsigned count, pid_t pid, uint64_t ip,
			uint64_t cpu_ns)
{
	const struct decoded_record record = {
		.sample = { pid, pid, .weight = { (double)cpu_ns, cpu_ns == 0 }, .ip = ip,
			    .registers = registers },
	};

	while (count--)
		tracker_add(tracker, &record);
}

static void add_own_samples(struct tracker *tracker, unsigned count)
{
	add_samples(tracker, count, getpid(), (uintptr_t)add_samples, PROFILE_PERIOD_NS);
}

TEST(a_child_has_its_parents_code_until_it_execs_and_samples_weigh_their_cpu_time)
{
	struct tracker tracker = { .fills_histogram = true };
	const struct sample parent = { .pid = NO_PID, .tid = NO_PID };
	const struct sample child = { .pid = NO_PID + 1, .tid = NO_PID + 1 };
	char path[] = "/made/up";
	const struct mapping code = { 0x1000, 0x2000, 0x500, 1, 1, path, .executable = true };

	tracker_add(&tracker, &(struct decoded_record){ DECODED_MMAP, parent, .mapping = code });
	tracker_add(&tracker, &(struct decoded_record){ DECODED_FORK, child, .parent = NO_PID });
	add_samples(&tracker, 2, parent.pid, 0x1010, PROFILE_PERIOD_NS);
	add_samples(&tracker, 1, child.pid, 0x1010, 5 * PROFILE_PERIOD_NS);
	add_samples(&tracker, 3, child.pid, 0x1010, 0);
	tracker_add(&tracker, &(struct decoded_record){ DECODED_EXEC, child, .name = "new" });
	add_samples(&tracker, 1, child.pid, 0x1010, PROFILE_PERIOD_NS);

	struct histogram_entry **entries = tracker.entries;

	assert_int_equal(tracker.entry_count, 2);
	assert_int_equal(entries[0]->symbol.offset, 0x510);
	assert_true(entries[0]->weights.samples == 7 && entries[0]->weights.misses == 3);
	assert_string_equal(entries[1]->symbol.dso->path, "[unknown]");
	tracker_free(&tracker);
}

static void rename_process(struct tracker *tracker, pid_t pid, const char *name)
{
	tracker_add(tracker, &(struct decoded_record){
				     DECODED_RENAME, { .pid = pid, .tid = pid }, .name = name });
}

TEST(the_estimate_and_the_histogram_come_from_the_same_samples)
{
	struct tracker tracker = { .basis = PROFILE_ESTIMATE, .fills_histogram = true };
	const struct sample in_kernel = { getpid(), .kernel = true,
					  .weight.cpu_ns = PROFILE_PERIOD_NS };
	double classified = 0;

	add_own_samples(&tracker, 300);
	for (int i = 0; i < 100; i++)
		tracker_add(&tracker, &(struct decoded_record){ .sample = in_kernel });

	const struct estimate estimate = tracker_estimate(&tracker);

	assert_float_equal(estimate.kernel / estimate.total, 0.25, 0.001);
	for (size_t i = 0; i < tracker.entry_count; i++)
		classified += tracker.entries[i]->weights.classified;
	assert_int_equal(classified, 300);
	tracker_free(&tracker);
}

TEST(processes_pool_their_samples_only_if_they_have_one_name)
{
	for (int same = 0; same <= 1; same++) {
		struct tracker tracker = { .basis = PROFILE_ESTIMATE };

		rename_process(&tracker, getpid(), "worker");
		rename_process(&tracker, NO_PID, same ? "worker" : "other");
		add_own_samples(&tracker, ESTIMATE_MIN_SAMPLES - 1);
		assert_true(tracker_estimate(&tracker).total == 0);
		add_samples(&tracker, 1, NO_PID, 0x1010, PROFILE_PERIOD_NS);
		assert_int_equal(tracker_estimate(&tracker).total > 0, same);
		tracker_free(&tracker);
	}
}

TEST(the_children_of_an_inspected_program_count_only_if_they_are_part_of_it)
{
	struct tracker tracker = { .fills_histogram = true,
				   .subject.program = program_key("worker", NULL) };

	rename_process(&tracker, NO_PID, "worker");
	rename_process(&tracker, NO_PID + 1, "other");
	add_samples(&tracker, 2, NO_PID, 0x1010, PROFILE_PERIOD_NS);
	add_samples(&tracker, 5, NO_PID + 1, 0x1010, PROFILE_PERIOD_NS);
	assert_true(tracker.entry_count == 1 && tracker.entries[0]->weights.samples == 2);
	tracker_free(&tracker);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(
			a_child_has_its_parents_code_until_it_execs_and_samples_weigh_their_cpu_time),
		cmocka_unit_test(the_estimate_and_the_histogram_come_from_the_same_samples),
		cmocka_unit_test(processes_pool_their_samples_only_if_they_have_one_name),
		cmocka_unit_test(
			the_children_of_an_inspected_program_count_only_if_they_are_part_of_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
