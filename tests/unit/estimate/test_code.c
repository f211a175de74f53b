#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../../../src/estimate/x86/code.h"
#include "../unit.h"

#define PAGE 4096

/* As code_read() leaves things where Yama denies the process's memory. */
static bool read_without_memory(const void *address, struct code_bytes *excerpt)
{
	struct mappings mappings = { .pid = getpid() };
	struct code_reader code = {
		.mappings = &mappings, .opened = true, .memory_fd = -1, .file_fd = -1
	};
	const bool found = code_read(&code, (uintptr_t)address, excerpt);

	code_close(&code);
	mappings_release(&mappings);
	return found;
}

TEST(code_comes_from_the_mapped_file_where_memory_is_denied)
{
	const char *function = (const char *)code_read;
	struct code_bytes excerpt;

	assert_true(read_without_memory(function, &excerpt));
	assert_memory_equal(excerpt.bytes + ((uintptr_t)function - excerpt.start), function, 32);
}

TEST(a_mapped_device_is_not_read)
{
	const int fd = open("/dev/zero", O_RDONLY);
	char *page = mmap(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0);
	struct code_bytes excerpt;

	close(fd);
	if (page == MAP_FAILED)
		skip(); /* /dev is mounted noexec. */
	assert_false(read_without_memory(page + PAGE / 2, &excerpt));
	munmap(page, PAGE);
}

TEST(an_address_is_found_among_tens_of_thousands_of_mappings)
{
	const size_t pages = 60000;
	char *area = mmap(NULL, pages * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	const uint64_t last = (uintptr_t)area + (pages - 2) * PAGE;
	struct mappings mappings = { .pid = getpid() };

	for (size_t i = 0; i < pages; i += 2)
		assert_int_equal(mprotect(area + i * PAGE, PAGE, PROT_READ), 0);
	assert_int_equal(mappings_find(&mappings, last + 8)->start, last);
	assert_null(mappings_find(&mappings, last + PAGE));
	mappings_release(&mappings);
	munmap(area, pages * PAGE);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(code_comes_from_the_mapped_file_where_memory_is_denied),
		cmocka_unit_test(a_mapped_device_is_not_read),
		cmocka_unit_test(an_address_is_found_among_tens_of_thousands_of_mappings),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
