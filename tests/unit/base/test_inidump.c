#include <stdlib.h>

#include "../unit.h"
#include "stalltop/base/inidump.h"

#define MARK "\xef\xbb\xbf"

static void assert_text(char *made, const char *expected)
{
	assert_non_null(made);
	assert_string_equal(made, expected);
	free(made);
}

TEST(a_section_that_is_left_out_leaves_its_comments_and_no_controls)
{
	assert_text(inidump_without(
			    MARK "\n[options]\r\n# \x1b[2J\r\na = 1\n b\n\n\n[x]\nk = 1\n\t2\n\n",
			    "options"),
		    "# ?[2J\n\n[x]\nk = 1\n\t2\n");
}

TEST(a_first_member_gets_a_heading_unless_it_has_one)
{
	assert_text(inidump_ensure_heading("# c\n[m]\n", "t", "n", "m"), "# c\n[t n]\n[m]\n");
	assert_text(inidump_ensure_heading("[t]\nk = v\n", "t", "n", "m"), "[t n]\nk = v\n");
	assert_text(inidump_ensure_heading("[t own]\n[m]\n", "t", "n", "m"), "[t own]\n[m]\n");
	assert_text(inidump_ensure_heading("[x]\n", "t", "n", "m"), "[x]\n");
}

TEST(a_value_is_quoted_only_where_it_would_be_misread)
{
	assert_text(inidump_quote("a b"), "a b");
	assert_text(inidump_quote("a ;b"), "\"a ;b\"");
	assert_text(inidump_quote("\"a\""), "'\"a\"'");
	assert_null(inidump_quote("a\n[b]"));
	assert_null(inidump_quote("'a' ;\""));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_section_that_is_left_out_leaves_its_comments_and_no_controls),
		cmocka_unit_test(a_first_member_gets_a_heading_unless_it_has_one),
		cmocka_unit_test(a_value_is_quoted_only_where_it_would_be_misread),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
