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
	const struct mapping other = code(0x2000, 0x3000, 2);

	add_code(&maps, 0x1000, 0x5000, 1);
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

static uint64_t relative(struct maps *maps, const void *address, uint64_t *space)
{
	const struct mapping *mapping = maps_find(maps, (uintptr_t)address);

	*space = mapping->space;
	return (uintptr_t)address - mapping->origin;
}

TEST(shared_memory_is_the_same_data_wherever_it_is_mapped)
{
	const int fd = memfd_create("data", 0);
	char *area = reserve(6);
	struct maps maps = { .pid = getpid() };
	uint64_t spaces[3];

	assert_int_equal(ftruncate(fd, (off_t)(2 * PAGE)), 0);
	mmap(area, 2 * PAGE, PROT_READ, MAP_SHARED | MAP_FIXED, fd, 0);
	mprotect(area + 2 * PAGE, PAGE, PROT_READ);
	mmap(area + 4 * PAGE, PAGE, PROT_READ, MAP_SHARED | MAP_FIXED, fd, (off_t)PAGE);
	assert_int_equal(relative(&maps, area + PAGE + 8, &spaces[0]), PAGE + 8);
	assert_int_equal(relative(&maps, area + 4 * PAGE + 8, &spaces[1]), PAGE + 8);
	relative(&maps, area + 2 * PAGE, &spaces[2]);
	assert_true(spaces[0] == spaces[1] && spaces[0] != spaces[2]);
	maps_free(&maps);
	close(fd);
}

/* Returns where a made-up process has some data, relative to its origin. */
static uint64_t relative_after_aslr(uint64_t slide)
{
	static char path[] = "";
	const uint64_t top = UINT64_C(0x7f0000000000) + slide, data = top - 0x900000;
	struct maps maps = { .next_read_ns = UINT64_MAX };

	add_code(&maps, 0x400000, 0x500000, 1);
	add_code(&maps, top, top + 0x1000, 2);
	maps_add(&maps, &(struct mapping){ data, data + 0x1000, .path = path });

	const uint64_t origin = maps_find(&maps, data)->origin;

	maps_free(&maps);
	return data - origin;
}

TEST(private_data_is_comparable_whatever_aslr_did)
{
	assert_int_equal(relative_after_aslr(0), relative_after_aslr(0x1234567000));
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
		cmocka_unit_test(shared_memory_is_the_same_data_wherever_it_is_mapped),
		cmocka_unit_test(private_data_is_comparable_whatever_aslr_did),
		cmocka_unit_test(adjacent_data_is_one_region),
		cmocka_unit_test(reported_code_outlasts_a_read_of_proc_that_lacks_it),
		cmocka_unit_test(an_address_is_found_among_tens_of_thousands_of_mappings),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
