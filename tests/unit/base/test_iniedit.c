#include <stdlib.h>

#include "../unit.h"
#include "stalltop/iniedit.h"

#define MARK "\xef\xbb\xbf"

static void assert_text(char *made, const char *expected)
{
	assert_non_null(made);
	assert_string_equal(made, expected);
	free(made);
}

static char *set(const char *text, const char *key, const char *value)
{
	return iniedit_set(text, &(struct iniedit_key){ "options", "", key }, value);
}

TEST(only_the_value_changes_on_a_line_written_by_hand)
{
	assert_text(set(MARK "[ Options ] ; a\r\n\tCommand_Lines\t=  'on'  # b\r\n",
			"command-lines", "no"),
		    MARK "[ Options ] ; a\r\n\tCommand_Lines\t=  no  # b\r\n");
	assert_text(set("[options]\ndelay=1", "delay", "3"), "[options]\ndelay=3");
	assert_text(set("[options]\nsort = \"a ;b\" ; c\n", "sort", "x"),
		    "[options]\nsort = x ; c\n");
}

TEST(a_value_can_be_emptied_and_filled_beside_a_comment)
{
	assert_text(set("[options]\nsort = a ; c\n", "sort", ""), "[options]\nsort = ; c\n");
	assert_text(set("[options]\nsort = ; c\n", "sort", "a"), "[options]\nsort = a ; c\n");
}

TEST(the_comments_within_a_continued_value_stay)
{
	assert_text(
		set("[options]\ncolumns = a\n  b ; one\n# two\n  c\n\ntree = 1\n", "columns", "x"),
		"[options]\ncolumns = x\n  ; one\n# two\n\ntree = 1\n");
}

TEST(the_last_of_two_values_changes_since_it_is_the_one_that_counts)
{
	assert_text(set("[options]\na = 1\n[options]\na = 2\n", "a", "3"),
		    "[options]\na = 1\n[options]\na = 3\n");
}

TEST(a_key_elsewhere_is_not_taken_for_the_one_sought)
{
	assert_text(set("[options]\n# a = 1\nb = x\n a = 1\n[options stat]\na = 1\n", "a", "2"),
		    "[options]\n# a = 1\nb = x\n a = 1\na = 2\n[options stat]\na = 1\n");
}

TEST(a_new_key_follows_the_last_and_takes_its_indentation)
{
	assert_text(set("[options]\r\n  a = 1\r\n\r\n# next\r\n[x]\r\n", "b", "2"),
		    "[options]\r\n  a = 1\r\n  b = 2\r\n\r\n# next\r\n[x]\r\n");
	assert_text(set("[options]", "b", "2"), "[options]\nb = 2\n");
}

TEST(a_missing_section_goes_at_the_end)
{
	assert_text(set("", "a", "1"), "[options]\na = 1\n");
	assert_text(set(MARK, "a", "1"), MARK "[options]\na = 1\n");
	assert_text(set("[x]\r\nk = v", "a", "1"), "[x]\r\nk = v\r\n\r\n[options]\r\na = 1\r\n");
}

TEST(appended_lines_end_as_those_of_the_file_do)
{
	assert_text(iniedit_append("# a\r\n", "[x]\nk = v\n"), "# a\r\n\r\n[x]\r\nk = v\r\n");
}

TEST(a_section_that_is_left_out_leaves_its_comments_and_no_controls)
{
	assert_text(iniedit_without(
			    MARK "\n[options]\r\n# \x1b[2J\r\na = 1\n b\n\n\n[x]\nk = 1\n\t2\n\n",
			    "options"),
		    "# ?[2J\n\n[x]\nk = 1\n\t2\n");
}

TEST(a_first_member_gets_a_heading_unless_it_has_one)
{
	assert_text(iniedit_ensure_heading("# c\n[m]\n", "t", "n", "m"), "# c\n[t n]\n[m]\n");
	assert_text(iniedit_ensure_heading("[t]\nk = v\n", "t", "n", "m"), "[t n]\nk = v\n");
	assert_text(iniedit_ensure_heading("[t own]\n[m]\n", "t", "n", "m"), "[t own]\n[m]\n");
	assert_text(iniedit_ensure_heading("[x]\n", "t", "n", "m"), "[x]\n");
}

TEST(a_value_is_quoted_only_where_it_would_be_misread)
{
	assert_text(iniedit_quote("a b"), "a b");
	assert_text(iniedit_quote("a ;b"), "\"a ;b\"");
	assert_text(iniedit_quote("\"a\""), "'\"a\"'");
	assert_null(iniedit_quote("a\n[b]"));
	assert_null(iniedit_quote("'a' ;\""));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_the_value_changes_on_a_line_written_by_hand),
		cmocka_unit_test(a_value_can_be_emptied_and_filled_beside_a_comment),
		cmocka_unit_test(the_comments_within_a_continued_value_stay),
		cmocka_unit_test(the_last_of_two_values_changes_since_it_is_the_one_that_counts),
		cmocka_unit_test(a_key_elsewhere_is_not_taken_for_the_one_sought),
		cmocka_unit_test(a_new_key_follows_the_last_and_takes_its_indentation),
		cmocka_unit_test(a_missing_section_goes_at_the_end),
		cmocka_unit_test(appended_lines_end_as_those_of_the_file_do),
		cmocka_unit_test(a_section_that_is_left_out_leaves_its_comments_and_no_controls),
		cmocka_unit_test(a_first_member_gets_a_heading_unless_it_has_one),
		cmocka_unit_test(a_value_is_quoted_only_where_it_would_be_misread),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
