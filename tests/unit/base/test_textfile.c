/* How the bytes of a file become text. */
#include <stdlib.h>
#include <string.h>

#include "../unit.h"
#include "stalltop/base/textfile.h"

/* `expected` is the text, or else the start of the error. */
static void assert_read(const char *bytes, size_t size, const char *expected)
{
	struct textfile file = { .name = "f" };
	struct error err;
	FILE *in = fmemopen((void *)bytes, size, "r");

	if (textfile_read_stream(&file, in, 1, &err) < 0) {
		assert_memory_equal(err.message, expected, strlen(expected));
	} else {
		assert_string_equal(file.text, expected);
		assert_int_equal(file.length, strlen(expected));
	}
	free(file.text);
	fclose(in);
}

#define ASSERT_READ(bytes, expected) assert_read(bytes, sizeof(bytes) - 1, expected)

TEST(a_byte_order_mark_is_honoured_and_dropped)
{
	ASSERT_READ("\xef\xbb\xbf\u00e9\n", "\u00e9\n");
	ASSERT_READ("\xff\xfe\xe9\0\n\0", "\u00e9\n");
	ASSERT_READ("\xfe\xff\0\xe9\xd8\x3d\xde\x00", "\u00e9\U0001f600");
	ASSERT_READ("\xff\xfe", "");
}

TEST(without_a_mark_the_bytes_stay_as_they_are)
{
	ASSERT_READ("# caf\xe9\r\n", "# caf\xe9\r\n");
}

TEST(utf16_without_a_mark_is_refused_rather_than_guessed)
{
	ASSERT_READ("a\0\n\0", "f:1: binary or compressed data, with a NUL byte");
}

TEST(damaged_utf16_is_not_read_in_part)
{
	ASSERT_READ("\xff\xfex\0\n\0y\0\0\xd8z\0", "f:2: the UTF-16 text is damaged");
	ASSERT_READ("\xff\xfex\0y", "f:1: the UTF-16 text is damaged");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_byte_order_mark_is_honoured_and_dropped),
		cmocka_unit_test(without_a_mark_the_bytes_stay_as_they_are),
		cmocka_unit_test(utf16_without_a_mark_is_refused_rather_than_guessed),
		cmocka_unit_test(damaged_utf16_is_not_read_in_part),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
