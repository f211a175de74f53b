#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "../../../src/estimate/x86/code.h"
#include "../unit.h"

#define PAGE 4096

/* As code_read() leaves things where Yama denies the process's memory. */
static bool read_without_memory(const void *address, struct code_bytes *excerpt)
{
	struct maps maps = { .pid = getpid() };
	struct code_reader code = {
		.maps = &maps, .tid = getpid(), .opened = true, .memory_fd = -1, .file_fd = -1
	};
	const bool found = code_read(&code, (uintptr_t)address, excerpt);

	code_close(&code);
	maps_free(&maps);
	return found;
}

TEST(code_comes_from_the_mapped_file_where_memory_is_denied)
{
	const char *function = (const char *)code_read;
	struct code_bytes excerpt;

	assert_true(read_without_memory(function, &excerpt));
	assert_memory_equal(excerpt.bytes + ((uintptr_t)function - excerpt.start), function, 32);
}

TEST(code_comes_from_the_mapped_file_after_the_process_has_exited)
{
	const uint64_t function = (uintptr_t)code_read;
	struct maps maps = { .pid = getpid() };
	struct code_reader code = { .maps = &maps, .tid = 0x7ffffff0 };
	struct code_bytes excerpt;
	struct stat status;

	assert_int_equal(stat("/proc/self/exe", &status), 0);
	/* On btrfs and overlayfs, the two devices can differ. */
	assert_int_equal(code_read(&code, function, &excerpt),
			 maps_find(&maps, function)->device == status.st_dev);
	code_close(&code);
	maps_find_code(&maps, function)->device = ~status.st_dev;
	assert_false(code_read(&code, function, &excerpt));
	code_close(&code);
	maps_free(&maps);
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

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(code_comes_from_the_mapped_file_where_memory_is_denied),
		cmocka_unit_test(code_comes_from_the_mapped_file_after_the_process_has_exited),
		cmocka_unit_test(a_mapped_device_is_not_read),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
