#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "../unit.h"
#include "stalltop/base/inifile.h"
#include "stalltop/base/memory.h"

#define ENTRIES "column/ipc/title=IPC|column/ipc/formula=a / b|"

static int note_entry(void *out, const struct inifile_entry *entry, struct error *err)
{
	if (strcmp(entry->key, "bad") == 0)
		return error_set(err, -EINVAL, "refused in the section of line %d",
				 entry->section_line);
	fprintf(out, "%s/%s/%s=%s|", entry->kind, entry->name, entry->key, entry->value);
	return 0;
}

/* `expected` is the entries, followed by any error. */
static void assert_parsed(const char *text, const char *expected)
{
	struct error err;
	char *seen;
	size_t length;
	FILE *out = xopen_memstream(&seen, &length);

	if (inifile_parse("f", text, note_entry, out, &err) < 0)
		fputs(err.message, out);
	fclose(out);
	assert_string_equal(seen, expected);
	free(seen);
}

TEST(a_file_gives_the_same_entries_however_it_was_saved)
{
	assert_parsed("[column ipc]\ntitle = IPC\nformula = a / b\n", ENTRIES);
	assert_parsed("\357\273\277[column ipc]\r\ntitle = IPC\r\nformula = a / b\r\n", ENTRIES);
	assert_parsed("[column ipc]\rtitle = IPC\rformula = a / b", ENTRIES);
	assert_parsed("\n  [ COLUMN  ipc ] \n\n\ttitle=IPC \t\n\tformula\t=\ta / b\n\n", ENTRIES);
}

TEST(comments_are_no_part_of_a_value)
{
	assert_parsed("# a\n[column ipc] ; b\n ; c\ntitle = IPC ; d\nformula = a / b\n", ENTRIES);
	assert_parsed("colour = #fff;x\nnone = ; y\n", "//colour=#fff;x|//none=|");
}

TEST(a_comment_after_a_section_may_be_of_any_length)
{
	assert_parsed("[a b] # instructions for each cycle, which is the first thing to see\nk=v",
		      "a/b/k=v|");
}

TEST(a_key_on_the_line_of_its_section_is_not_lost_silently)
{
	assert_parsed("[a b] k = v\n", "f:1: unexpected text after ']'");
}

TEST(a_line_indented_past_its_key_continues_the_value)
{
	assert_parsed("a = 1\r\n  + 2\r\n\r\n  # note\r\n  == 3\r\nb =\r\n\t4\r\n  [c]\r\nd = 5",
		      "//a=1 + 2 == 3|//b=4|c//d=5|");
}

TEST(a_value_may_be_as_long_as_the_limit_and_no_longer)
{
	char *longest = xasprintf("k = %0*d", INIFILE_MAX_VALUE, 7);
	char *entry = xasprintf("//k=%0*d|", INIFILE_MAX_VALUE, 7);
	char *too_long = xasprintf("%s\n  8", longest);

	assert_parsed(longest, entry);
	assert_parsed(too_long, "f:1: the value is longer than 16384 bytes");
	free(longest);
	free(entry);
	free(too_long);
}

TEST(a_long_name_is_refused_rather_than_cut)
{
	char *section = xasprintf("[a %060d]\nk = v", 0);
	char *key = xasprintf("%0300d = v", 0);

	assert_parsed(section, "f:1: the name is longer than 48 bytes");
	assert_parsed(key, "f:1: the name is longer than 99 bytes");
	free(section);
	free(key);
}

TEST(an_error_names_its_line_and_ends_the_parse)
{
	assert_parsed("a = 1\r\n  2\r\n\r\n[s]\r\nbad = 3\r\nc = 4",
		      "//a=1 2|f:5: refused in the section of line 4");
	assert_parsed("# one\n\nwords\na = 1", "f:3: expected [section] or key = value");
	assert_parsed("a:b = 1", "f:1: a key cannot contain ':'");
	assert_parsed("\f[a] = 1", "f:1: a name cannot contain a form feed or a vertical tab");
}

TEST(keys_under_an_unclosed_section_do_not_go_to_the_one_before)
{
	assert_parsed("[a]\n\n[b\nk = v\n", "f:3: the section's name has no closing ']'");
}

TEST(an_empty_file_has_no_entries)
{
	assert_parsed("", "");
	assert_parsed("\357\273\277", "");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_file_gives_the_same_entries_however_it_was_saved),
		cmocka_unit_test(comments_are_no_part_of_a_value),
		cmocka_unit_test(a_comment_after_a_section_may_be_of_any_length),
		cmocka_unit_test(a_key_on_the_line_of_its_section_is_not_lost_silently),
		cmocka_unit_test(a_line_indented_past_its_key_continues_the_value),
		cmocka_unit_test(a_value_may_be_as_long_as_the_limit_and_no_longer),
		cmocka_unit_test(a_long_name_is_refused_rather_than_cut),
		cmocka_unit_test(an_error_names_its_line_and_ends_the_parse),
		cmocka_unit_test(keys_under_an_unclosed_section_do_not_go_to_the_one_before),
		cmocka_unit_test(an_empty_file_has_no_entries),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
