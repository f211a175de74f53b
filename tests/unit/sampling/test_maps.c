/* The table of mappings, on made-up side-band records and on this process's own memory. */
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../unit.h"
#include "stalltop/sampling/maps.h"

#define PAGE ((size_t)getpagesize())

static struct mapping code(uint64_t start, uint64_t end, uint64_t inode)
{
	static char path[] = "/made/up";

	return (struct mapping){ start, end, .inode = inode, .path = path, .executable = true };
}

static void add_code(struct maps *maps, uint64_t start, uint64_t end, uint64_t inode)
{
	const struct mapping mapping = code(start, end, inode);

	maps_add(maps, &mapping);
}

static char *reserve(size_t pages)
{
	return mmap(NULL, pages * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

TEST(a_new_mapping_splits_or_replaces_those_under_it)
{
	struct maps maps = { .next_read_ns = UINT64_MAX };
	const struct mapping other = code(0x2000, 0x3000, 2), same = code(0x2000, 0x3000, 1);

	add_code(&maps, 0x1000, 0x5000, 1);
	assert_true(maps_would_replace_code(&maps, &other));
	assert_false(maps_would_replace_code(&maps, &same));
	maps_add(&maps, &other);
	assert_int_equal(maps_find_code(&maps, 0x1fff)->end, 0x2000);
	assert_int_equal(maps_find_code(&maps, 0x2000)->inode, 2);
	assert_int_equal(maps_find_code(&maps, 0x3000)->offset, 0x2000);
	add_code(&maps, 0x1000, 0x4000, 3);
	assert_int_equal(maps.count, 2);
	assert_int_equal(maps_find_code(&maps, 0x4000)->offset, 0x3000);
	assert_null(maps_find_code(&maps, 0x5000));
	maps_free(&maps);
}

TEST(code_and_data_have_their_paths_and_a_child_inherits_the_code)
{
	struct maps maps = { .pid = getpid() }, child = { .next_read_ns = UINT64_MAX };
	static int global = 1;

	assert_non_null(strstr(maps_find(&maps, (uintptr_t)&global)->path, "test_maps"));
	assert_null(maps_find_code(&maps, (uintptr_t)&global));
	maps_inherit(&child, &maps);
	assert_non_null(strstr(maps_find_code(&child, (uintptr_t)maps_find)->path, "test_maps"));
	assert_null(maps_find(&child, (uintptr_t)&global));
	maps_free(&maps);
	maps_free(&child);
}

TEST(adjacent_data_is_one_region)
{
	char *area = reserve(4);
	const uint64_t start = (uintptr_t)area + PAGE;
	struct maps maps = { .pid = getpid() };

	mprotect(area + PAGE, PAGE, PROT_READ);
	mprotect(area + 2 * PAGE, PAGE, PROT_READ | PROT_WRITE);

	const struct mapping *second = maps_find(&maps, start + PAGE);

	assert_int_equal(second->start, start + PAGE);
	assert_int_equal(second->region_start, start);
	assert_int_equal(second->region_end, start + 2 * PAGE);
	maps_free(&maps);
	munmap(area, 4 * PAGE);
}

TEST(reported_code_outlasts_a_read_of_proc_that_lacks_it)
{
	struct maps maps = { .pid = getpid() };

	add_code(&maps, 0x1000, 0x2000, 1);
	assert_non_null(maps_find_code(&maps, (uintptr_t)maps_find));
	assert_int_equal(maps_find_code(&maps, 0x1000)->inode, 1);
	maps_free(&maps);
}

TEST(an_address_is_found_among_tens_of_thousands_of_mappings)
{
	const size_t pages = 60000;
	char *area = reserve(pages);
	const uint64_t last = (uintptr_t)area + (pages - 2) * PAGE;
	struct maps maps = { .pid = getpid() };

	for (size_t i = 0; i < pages; i += 2)
		assert_int_equal(mprotect(area + i * PAGE, PAGE, PROT_READ), 0);
	assert_int_equal(maps_find(&maps, last + 8)->start, last);
	assert_null(maps_find(&maps, last + PAGE));
	munmap(area, pages * PAGE);
	maps_free(&maps);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_new_mapping_splits_or_replaces_those_under_it),
		cmocka_unit_test(code_and_data_have_their_paths_and_a_child_inherits_the_code),
		cmocka_unit_test(adjacent_data_is_one_region),
		cmocka_unit_test(reported_code_outlasts_a_read_of_proc_that_lacks_it),
		cmocka_unit_test(an_address_is_found_among_tens_of_thousands_of_mappings),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
