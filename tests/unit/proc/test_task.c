#include "../unit.h"

#include <errno.h>

#include "../fake_kernel.h"
#include "stalltop/proc/task.h"

static uint64_t number_of(const char *name, const char *key)
{
	uint64_t number = 0;

	assert_int_equal(task_read_number(100, 0, name, key, &number), 0);
	return number;
}

TEST(a_name_with_brackets_and_blanks_does_not_shift_the_columns)
{
	struct task_stat stat;

	fake_start_process(100, "a) R 1 (b")->faults = 77;
	assert_true(task_stat_read(&stat, 100, 0));
	assert_string_equal(stat.name, "a) R 1 (b");
	assert_int_equal(stat.state, 'S');
	assert_int_equal(stat.field[STAT_MINOR_FAULTS], 77);
	assert_int_equal(number_of("stat", "10"), 77);
}

TEST(a_number_is_found_by_its_key_or_its_column)
{
	fake_set_file("/proc/100/status", "Name:\tx\nVmSwap:\t       8 kB\n");
	fake_set_file("/proc/100/statm", "11 22 33\n");
	assert_int_equal(number_of("status", "VmSwap"), 8192);
	assert_int_equal(number_of("statm", "1"), 11);
	assert_int_equal(number_of("statm", "3"), 33);
	assert_int_equal(number_of("statm", "1+3"), 44);
}

TEST(a_missing_number_is_an_error_and_not_zero)
{
	uint64_t number = 5;

	fake_set_file("/proc/100/statm", "11 22 33\n");
	assert_int_equal(task_read_number(100, 0, "statm", "4", &number), -ENODATA);
	assert_int_equal(task_read_number(100, 0, "statm", "1+4", &number), -ENODATA);
	assert_int_equal(task_read_number(100, 0, "statm", "VmSwap", &number), -ENODATA);
	assert_int_equal(task_read_number(100, 0, "io", "1", &number), -ENOENT);
	assert_int_equal(number, 5);
}

TEST(resident_pages_include_hugetlbfs)
{
	struct resident_pages pages;

	fake_set_file("/proc/100/smaps_rollup",
		      "Rss: 4096 kB\nAnonHugePages: 2048 kB\nPrivate_Hugetlb: 1024 kB\n");
	assert_int_equal(task_read_resident_pages(&pages, 100), 0);
	assert_int_equal(pages.bytes, 5120 * 1024);
	assert_int_equal(pages.huge_bytes, 3072 * 1024);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup(a_name_with_brackets_and_blanks_does_not_shift_the_columns,
				       fake_kernel_reset),
		cmocka_unit_test_setup(a_number_is_found_by_its_key_or_its_column,
				       fake_kernel_reset),
		cmocka_unit_test_setup(a_missing_number_is_an_error_and_not_zero,
				       fake_kernel_reset),
		cmocka_unit_test_setup(resident_pages_include_hugetlbfs, fake_kernel_reset),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
