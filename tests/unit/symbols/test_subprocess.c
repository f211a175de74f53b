/* What is known of a child that had to be killed. */
#include <unistd.h>

#include "../../../src/symbols/subprocess.h"
#include "../unit.h"
#include "stalltop/base/clock.h"

static enum subprocess_status never_end(void *context, FILE *out)
{
	(void)context, (void)out;
	pause();
	return SUBPROCESS_OK;
}

TEST(a_child_that_runs_out_of_time_is_charged_its_cpu_time)
{
	static const atomic_bool never;
	struct subprocess subprocess = { never_end, NULL, subprocess_memory_limit().bytes,
					 clock_now_ns() + 200 * NS_PER_MS, .cancelled = &never };

	assert_int_equal(subprocess_run(&subprocess), SUBPROCESS_TIMED_OUT);
	assert_true(subprocess.cpu_ns > 0);
	free(subprocess.output);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_child_that_runs_out_of_time_is_charged_its_cpu_time),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
