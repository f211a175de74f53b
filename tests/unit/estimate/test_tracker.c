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
		.sample = { pid, pid, .cpu_ns = cpu_ns, .ip = ip, .registers = registers },
	};

	while (count--)
		tracker_add(tracker, &record);
}

static void add_own_samples(struct tracker *tracker, unsigned count)
{
	add_samples(tracker, count, getpid(), (uintptr_t)add_samples, SAMPLE_PERIOD_NS);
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
	add_samples(&tracker, 2, parent.pid, 0x1010, SAMPLE_PERIOD_NS);
	add_samples(&tracker, 1, child.pid, 0x1010, 5 * SAMPLE_PERIOD_NS);
	add_samples(&tracker, 3, child.pid, 0x1010, 0);
	tracker_add(&tracker, &(struct decoded_record){ DECODED_EXEC, .sample = child });
	add_samples(&tracker, 1, child.pid, 0x1010, SAMPLE_PERIOD_NS);

	struct histogram_entry **entries = tracker.entries;

	assert_int_equal(tracker.entry_count, 2);
	assert_int_equal(entries[0]->symbol.offset, 0x510);
	assert_true(entries[0]->weights.samples == 7 && entries[0]->weights.misses == 3);
	assert_string_equal(entries[1]->symbol.dso->path, "[unknown]");
	tracker_free(&tracker);
}

TEST(the_estimate_and_the_histogram_come_from_the_same_samples)
{
	struct tracker tracker = { .basis = PROFILE_ESTIMATE,
				   .fills_histogram = true,
				   .one_process = true };
	double classified = 0;

	add_own_samples(&tracker, 300);
	assert_float_equal(tracker_estimate(&tracker, 400).kernel, 0.25, 0.001);
	for (size_t i = 0; i < tracker.entry_count; i++) {
		classified += tracker.entries[i]->weights.classified;
		assert_true(tracker.entries[i]->pending == 0);
	}
	assert_int_equal(classified, 300);
	assert_int_equal(tracker_estimate(&tracker, 0).quality, QUALITY_TOO_FEW);
	tracker_free(&tracker);
}

TEST(time_in_the_kernel_is_evidence_only_if_it_belongs_to_one_process)
{
	for (unsigned user = 0; user <= 50; user += 50) {
		struct tracker one = { .basis = PROFILE_ESTIMATE, .one_process = true };
		struct tracker many = { .basis = PROFILE_ESTIMATE };

		add_own_samples(&one, user);
		add_own_samples(&many, user);

		const struct estimate estimate = tracker_estimate(&one, 500);

		assert_int_equal(estimate.quality, QUALITY_ESTIMATED);
		assert_float_equal(estimate.kernel, 1 - user / 500.0, 0.001);
		assert_int_equal(tracker_estimate(&many, 500).quality, QUALITY_TOO_FEW);
		tracker_free(&one);
		tracker_free(&many);
	}
}

TEST(an_estimate_needs_enough_samples)
{
	struct tracker tracker = { .basis = PROFILE_ESTIMATE, .one_process = true };

	for (unsigned count = ESTIMATE_MIN_SAMPLES - 1; count <= ESTIMATE_MIN_SAMPLES; count++) {
		add_own_samples(&tracker, count);

		const struct estimate estimate = tracker_estimate(&tracker, count);

		assert_int_equal(estimate.quality, count < ESTIMATE_MIN_SAMPLES
							   ? QUALITY_TOO_FEW
							   : QUALITY_ESTIMATED);
		if (estimate.quality == QUALITY_ESTIMATED)
			assert_false(value_known(estimate.scattered));
	}
	tracker_free(&tracker);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(
			a_child_has_its_parents_code_until_it_execs_and_samples_weigh_their_cpu_time),
		cmocka_unit_test(the_estimate_and_the_histogram_come_from_the_same_samples),
		cmocka_unit_test(time_in_the_kernel_is_evidence_only_if_it_belongs_to_one_process),
		cmocka_unit_test(an_estimate_needs_enough_samples),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
