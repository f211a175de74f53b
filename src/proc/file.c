/* Reads and parses the small text files of /proc and /sys. */
#include "stalltop/proc/file.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "stalltop/base/cpu_list.h"
#include "stalltop/base/text.h"
#include "stalltop/proc/io.h"

PRINTF_LIKE(3, 0)
static int read_path(char *out, size_t size, const char *path_format, va_list arguments)
{
	char path[PATH_MAX];

	vsnprintf(path, sizeof(path), path_format, arguments);

	int length = io_read(path, out, size - 1);

	if (length > 0 && out[length - 1] == '\n')
		length--;
	out[length > 0 ? length : 0] = '\0';
	return length;
}

int file_read(char *out, size_t size, const char *path_format, ...)
{
	va_list arguments;

	va_start(arguments, path_format);
	const int result = read_path(out, size, path_format, arguments);
	va_end(arguments);
	return result;
}

bool file_glob(glob_t *paths, const char *pattern_format, ...)
{
	va_list arguments;
	char pattern[PATH_MAX];

	va_start(arguments, pattern_format);
	vsnprintf(pattern, sizeof(pattern), pattern_format, arguments);
	va_end(arguments);
	io_glob(pattern, paths);
	return paths->gl_pathc > 0;
}

long long file_read_integer(long long fallback, const char *path_format, ...)
{
	va_list arguments;
	char text[64];
	char *end;

	va_start(arguments, path_format);
	read_path(text, sizeof(text), path_format, arguments);
	va_end(arguments);

	const long long integer = strtoll(text, &end, text_after(text, "0x") ? 16 : 10);

	return end == text ? fallback : integer;
}

bool file_read_cpu_list(cpu_set_t *set, const char *path_format, ...)
{
	va_list arguments;
	char text[4096];

	va_start(arguments, path_format);
	read_path(text, sizeof(text), path_format, arguments);
	va_end(arguments);

	return cpu_list_parse(text, set);
}

const char *file_find_value(const char *text, const char *key)
{
	for (const char *line = text, *end; *line; line = end + (*end == '\n')) {
		const char *after = text_after(line, key);

		end = strchrnul(line, '\n');
		if (!after)
			continue;

		const char *value = after + strspn(after, " \t");

		if (*value == ':')
			return value + 1 + strspn(value + 1, " \t");
		/* If a colon follows later, `key` is only the start of a longer key. */
		if (value > after && !memchr(value, ':', (size_t)(end - value)))
			return value;
	}
	return NULL;
}

uint64_t file_find_number(const char *text, const char *key, uint64_t fallback)
{
	const char *value = file_find_value(text, key);
	char *end;

	if (!value)
		return fallback;

	const uint64_t number = strtoull(value, &end, 10);

	return text_after(end, " kB") ? number * KIB : number;
}

int file_open_located(int located)
{
	struct stat status;
	char path[32];
	int fd = -1;

	if (located < 0)
		return -1;
	/* Merely opening a device can act on it. Files such as /proc/kmsg have no size. */
	if (fstat(located, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0) {
		snprintf(path, sizeof(path), "/proc/self/fd/%d", located);
		fd = io_open(path, O_RDONLY | O_NONBLOCK);
	}
	close(located);
	return fd < 0 ? -1 : fd;
}
