/* The shape of the chases, on which their effect on a real CPU depends. */
#include <stdlib.h>
#include <unistd.h>

#include "../../../src/cmd/doctor/verify/verify.h"
#include "../unit.h"
#include "stalltop/base/memory.h"

static const struct machine machine = { .llc_bytes = 32 * MIB };

/* The number of blocks of `size` on the ring, none of which may come twice. */
static size_t blocks_visited(const struct workspace *workspace, size_t size)
{
	bool *seen = xcalloc(workspace->bytes / size, sizeof(*seen));
	uint64_t offset = 0;
	size_t count = 0;

	do {
		assert_false(seen[offset / size]);
		seen[offset / size] = true;
		count++;
		offset = *(const uint64_t *)(workspace->memory + offset);
	} while (offset != 0);
	free(seen);
	return count;
}

TEST(the_memory_chase_visits_every_line_and_keeps_within_the_spare_memory)
{
	struct workspace workspace;

	assert_null(workspace_open(&workspace, WORKLOAD_MEMBOUND, &machine, 100 * MIB));
	assert_int_equal(workspace.bytes, 64 * MIB);
	assert_int_equal(blocks_visited(&workspace, 64), MIB);
	workspace_close(&workspace);
}

TEST(a_chase_that_would_fit_the_cache_is_not_run)
{
	const struct machine large = { .llc_bytes = 300 * MIB };
	struct workspace workspace;

	assert_string_equal(workspace_open(&workspace, WORKLOAD_MEMBOUND, &large, 600 * MIB),
			    "too little free memory");
}

TEST(the_tlb_chase_visits_each_page_once)
{
	struct workspace workspace;

	assert_null(workspace_open(&workspace, WORKLOAD_TLBHEAVY, &machine, 512 * MIB));
	assert_int_equal(blocks_visited(&workspace, getpagesize()),
			 workspace.bytes / getpagesize());
	workspace_close(&workspace);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(
			the_memory_chase_visits_every_line_and_keeps_within_the_spare_memory),
		cmocka_unit_test(a_chase_that_would_fit_the_cache_is_not_run),
		cmocka_unit_test(the_tlb_chase_visits_each_page_once),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
