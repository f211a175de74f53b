#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../unit.h"
#include "stalltop/proc/file.h"

#define BY_FD "/proc/self/fd/%d"

static int file_with(const char *text)
{
	const int fd = memfd_create("test", 0);

	assert_int_equal(write(fd, text, strlen(text)), strlen(text));
	return fd;
}

TEST(a_file_is_read_without_its_newline_and_as_far_as_it_fits)
{
	char text[8];

	assert_int_equal(file_read(text, sizeof(text), BY_FD, file_with("cpu\n")), 3);
	assert_string_equal(text, "cpu");
	assert_int_equal(file_read(text, sizeof(text), BY_FD, file_with("0123456789")), 7);
	assert_string_equal(text, "0123456");
}

TEST(a_missing_file_gives_its_errno_and_no_stale_text)
{
	char text[8] = "stale";

	assert_int_equal(file_read(text, sizeof(text), BY_FD, -1), -ENOENT);
	assert_string_equal(text, "");
}

TEST(an_integer_that_is_not_there_is_the_fallback_rather_than_zero)
{
	assert_int_equal(file_read_integer(7, BY_FD, file_with("-1\n")), -1);
	assert_int_equal(file_read_integer(7, BY_FD, file_with("0x410fd0c1\n")), 0x410fd0c1);
	assert_int_equal(file_read_integer(7, BY_FD, file_with("none\n")), 7);
	assert_int_equal(file_read_integer(7, BY_FD, -1), 7);
}

TEST(a_cpu_list_may_have_gaps_or_pass_the_end_of_the_set)
{
	cpu_set_t set;

	assert_true(file_read_cpu_list(&set, BY_FD, file_with("0-2,8,10-11\n")));
	assert_int_equal(CPU_COUNT(&set), 6);
	assert_true(CPU_ISSET(8, &set) && !CPU_ISSET(9, &set));
	assert_true(file_read_cpu_list(&set, BY_FD, file_with("0-99999999999\n")));
	assert_int_equal(CPU_COUNT(&set), CPU_SETSIZE);
	assert_false(file_read_cpu_list(&set, BY_FD, file_with("\n")));
}

TEST(a_key_is_not_mistaken_for_a_longer_one)
{
	const char *text = "model name\t: Zen\nSeccomp_filters:\t1\nnr 3\nmodel\t\t: 17";

	assert_string_equal(file_find_value(text, "model"), "17");
	assert_memory_equal(file_find_value(text, "nr"), "3\n", 2);
	assert_null(file_find_value(text, "Seccomp"));
}

TEST(a_number_in_kib_is_given_in_bytes)
{
	const char *text = "VmSwap:\t      12 kB\nThreads:\t3\n";

	assert_int_equal(file_find_number(text, "VmSwap", 7), 12 * 1024);
	assert_int_equal(file_find_number(text, "Threads", 7), 3);
	assert_int_equal(file_find_number(text, "VmRSS", 7), 7);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_file_is_read_without_its_newline_and_as_far_as_it_fits),
		cmocka_unit_test(a_missing_file_gives_its_errno_and_no_stale_text),
		cmocka_unit_test(an_integer_that_is_not_there_is_the_fallback_rather_than_zero),
		cmocka_unit_test(a_cpu_list_may_have_gaps_or_pass_the_end_of_the_set),
		cmocka_unit_test(a_key_is_not_mistaken_for_a_longer_one),
		cmocka_unit_test(a_number_in_kib_is_given_in_bytes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
