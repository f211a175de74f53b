/* The chains, and the report on machines other than this one. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "../../../src/cmd/probe/probe.h"
#include "../unit.h"
#include "stalltop/base/memory.h"
#include "stalltop/base/pointer_chase.h"

static uint64_t lap_bytes(const char *memory, uint64_t most)
{
	uint64_t bytes = CHASE_LINE_BYTES;

	for (uint64_t at = chase_follow(memory, 0, 1); at != 0 && bytes <= most;
	     at = chase_follow(memory, at, 1))
		bytes += CHASE_LINE_BYTES;
	return bytes;
}

TEST(a_chain_visits_every_line_however_it_was_linked)
{
	char *memory = chase_map(MIB, MIB);

	chase_link_randomly(memory, 0, 5 * KIB);
	assert_int_equal(lap_bytes(memory, MIB), 5 * KIB);
	chase_link_randomly(memory, 5 * KIB, 896 * KIB);
	assert_int_equal(lap_bytes(memory, MIB), 896 * KIB);
	chase_link_in_order(memory, MIB);
	assert_int_equal(lap_bytes(memory, MIB), MIB);
	chase_link_randomly(memory, 0, 4 * KIB);
	assert_int_equal(lap_bytes(memory, MIB), 4 * KIB);
	munmap(memory, MIB);
}

/* Loads take 2 ns within 32 KiB, 10 ns within the last cache, and 100 ns beyond. */
static char *report_on(struct machine machine, uint64_t largest)
{
	struct probe probe = { .machine = machine,
			       .available = { 2 * largest, "free memory" },
			       .huge_share = value_measured(0.5),
			       .sequential_ns = 4,
			       .small_pages_ns = value_absent(QUALITY_UNSUPPORTED) };
	char *text;
	size_t length;
	FILE *out = xopen_memstream(&text, &length);

	for (uint64_t bytes = 4 * KIB; bytes <= largest; bytes *= 2) {
		const double outer_ns = bytes <= machine.llc_bytes ? 10 : 100;

		probe.points[probe.point_count++] =
			(struct probe_point){ bytes, bytes <= 32 * KIB ? 2 : outer_ns };
	}

	struct report *report = probe_report(&probe);

	report_write(out, report, REPORT_TEXT);
	report_free(report);
	fclose(out);
	return text;
}

TEST(a_large_cache_is_not_taken_for_dram)
{
	const struct machine machine = { .l1d_bytes = 32 * KIB, .llc_bytes = 256 * MIB };
	char *short_of = report_on(machine, 512 * MIB), *past = report_on(machine, 1024 * MIB);

	assert_non_null(strstr(short_of, "DRAM was not reached"));
	assert_non_null(strstr(past, "costs 100 ns here, as much as 50 L1 hits"));
	free(short_of);
	free(past);
}

TEST(unknown_caches_are_neither_marked_nor_listed)
{
	char *text = report_on((struct machine){ 0 }, 256 * MIB);

	assert_null(strstr(text, "L1d"));
	assert_non_null(strstr(text, "does not give the sizes"));
	assert_non_null(strstr(text, "50 L1 hits"));
	free(text);
}

TEST(a_second_cache_that_is_the_last_is_listed_once)
{
	char *text = report_on(
		(struct machine){ .l1d_bytes = 32 * KIB, .l2_bytes = MIB, .llc_bytes = MIB },
		256 * MIB);

	assert_non_null(strstr(text, "\nL2 "));
	assert_null(strstr(text, "LLC"));
	free(text);
}

TEST(a_partial_grant_of_huge_pages_gives_no_gain)
{
	char *text = report_on((struct machine){ .huge_pages = HUGE_PAGES_ALWAYS }, 256 * MIB);

	assert_non_null(strstr(text, "unknown: the kernel granted too few huge pages"));
	free(text);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_chain_visits_every_line_however_it_was_linked),
		cmocka_unit_test(a_large_cache_is_not_taken_for_dram),
		cmocka_unit_test(unknown_caches_are_neither_marked_nor_listed),
		cmocka_unit_test(a_second_cache_that_is_the_last_is_listed_once),
		cmocka_unit_test(a_partial_grant_of_huge_pages_gives_no_gain),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
