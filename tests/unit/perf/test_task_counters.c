#include "../unit.h"

#include <stdlib.h>
#include <sys/wait.h>

#include "../worker.h"
#include "stalltop/perf/task_counters.h"

static const struct machine machine = { .core_type_count = 1 };
static const struct plan software = { .counters = COUNTERS_SOFTWARE };

static struct task_counters *task_counters_on_self(struct group_spec *spec)
{
	struct perf_access access;
	const struct group_target process = { .tid = getpid(),
					      .cpu = -1,
					      .inherit = INHERIT_THREADS };
	struct task_counters *counters;

	perf_access_probe(&access);
	if (!access.inherit_thread) {
		print_message("perf is denied here, or older than Linux 5.13\n");
		skip();
	}
	group_spec_init(spec, &machine, &software);
	assert_int_equal(task_counters_open(&counters, spec, process), 0);
	return counters;
}

static uint64_t counted_ns(struct task_counters *counters)
{
	struct readings readings = { 0 };

	assert_true(task_counters_read(counters, &readings));
	free(readings.list);
	return readings.enabled_ns;
}

TEST(old_new_and_exited_threads_are_all_counted)
{
	struct worker old, new;
	struct group_spec spec;

	worker_start(&old);

	struct task_counters *counters = task_counters_on_self(&spec);

	worker_start(&new);
	worker_burst(&old);
	worker_burst(&new);
	worker_stop(&new);
	assert_true(counted_ns(counters) >= 2 * BURST_NS * 9 / 10);
	assert_int_equal(task_counters_descriptors(counters), 2 * spec.descriptors);
	worker_stop(&old);
	task_counters_close(&counters);
}

TEST(a_child_process_is_not_counted_as_its_parent)
{
	struct group_spec spec;
	struct task_counters *counters = task_counters_on_self(&spec);
	const pid_t child = fork();

	if (child == 0) {
		burn(10 * BURST_NS);
		_exit(0);
	}
	waitpid(child, NULL, 0);
	assert_true(counted_ns(counters) < 5 * BURST_NS);
	task_counters_close(&counters);
}

TEST(only_readings_that_need_no_scaling_are_merged)
{
	const struct reading whole = { .enabled_ns = 10, .running_ns = 10, .counts = { 7 } };
	const struct reading shared = { .enabled_ns = 10, .running_ns = 5, .counts = { 3 } };
	struct readings readings = { 0 };

	readings_add(&readings, &shared);
	readings_add(&readings, &whole);
	readings_add(&readings, &whole);
	assert_int_equal(readings.count, 2);
	assert_int_equal(readings.list[0].counts[0], 3);
	assert_int_equal(readings.list[1].counts[0], 14);
	free(readings.list);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(old_new_and_exited_threads_are_all_counted),
		cmocka_unit_test(a_child_process_is_not_counted_as_its_parent),
		cmocka_unit_test(only_readings_that_need_no_scaling_are_merged),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
