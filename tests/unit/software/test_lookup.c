/* How often a process is looked up. */
#include <unistd.h>

#include "../unit.h"
#include "stalltop/base/clock.h"
#include "stalltop/software/lookup.h"

TEST(a_process_that_keeps_renaming_itself_uses_up_its_lookups)
{
	struct workers *workers = workers_new();
	struct software_lookup lookup = { 0 };
	int count = 0;

	/* No lookup takes under 4 microseconds, so this many exceed the allowance. */
	while (software_lookup_begin(&lookup, workers, getpid(), count % 2 ? "a" : "b", 1)) {
		assert_true(++count < 5000);
		workers_start(workers);
		while (lookup.job) {
			workers_wait(workers, NS_PER_S);
			software_lookup_finish(&lookup);
		}
	}
	assert_true(lookup.answered);
	workers_free(workers);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_process_that_keeps_renaming_itself_uses_up_its_lookups),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
