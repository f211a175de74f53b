#include <stdlib.h>
#include <string.h>

#include "../unit.h"
#include "stalltop/base/ini.h"

#define ENTRIES "column/ipc/title=IPC|column/ipc/formula=a / b|"

/* `expected` is the entries, or else the error. */
static void assert_parsed(const char *text, const char *expected)
{
	struct arena arena = { 0 };
	struct ini_file file;
	struct error err;
	char *seen;
	size_t length;
	FILE *out = xopen_memstream(&seen, &length);
	const bool parsed = ini_parse(&file, &arena, "f", text, &err) == 0;

	fputs(parsed ? "" : err.message, out);
	for (const struct ini_section *at = file.sections; parsed && at; at = at->next)
		for (const struct ini_entry *entry = at->entries; entry; entry = entry->next)
			fprintf(out, "%s/%s/%s=%s|", at->kind, at->name, entry->key, entry->value);
	arena_free(&arena);
	fclose(out);
	assert_string_equal(seen, expected);
	free(seen);
}

TEST(a_file_gives_the_same_entries_however_it_was_saved)
{
	assert_parsed("[column ipc]\ntitle = IPC\nformula = a / b\n", ENTRIES);
	assert_parsed("[column ipc]\r\ntitle = IPC\r\nformula = a / b\r\n", ENTRIES);
	assert_parsed("[column ipc]\rtitle = IPC\rformula = a / b", ENTRIES);
	assert_parsed("\n  [ COLUMN  ipc ] \n\n\ttitle=IPC \t\n\tformula\t=\ta / b\n\n", ENTRIES);
	assert_parsed("[column\u00a0ipc]\ntitle\u00a0=\u00a0IPC\u00a0# c\nformula = a\n\u00a0/ b",
		      ENTRIES);
	assert_parsed("[column ipc]\ntitle = IPC\n\u00a0formula = a / b", ENTRIES);
}

TEST(comments_are_no_part_of_a_value)
{
	assert_parsed("# a\n[column ipc] ; b\n ; c\ntitle = IPC ; d\nformula = a / b\n", ENTRIES);
	assert_parsed("a = b\u00a0; c", "//a=b\u00a0; c|");
	assert_parsed("a = b#c;d\nnone = ; y\nsum = 1 # one\n + 2 # two",
		      "//a=b#c;d|//none=|//sum=1 + 2|");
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
	char *longest = xasprintf("k = %0*d", INI_MAX_VALUE, 7);
	char *entry = xasprintf("//k=%0*d|", INI_MAX_VALUE, 7);
	char *too_long = xasprintf("%s\n  8", longest);

	assert_parsed(longest, entry);
	assert_parsed(too_long, "f:2: the value is longer than 16384 bytes");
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

TEST(an_error_names_its_line)
{
	assert_parsed("# one\r\n\r\nwords\na = 1", "f:3: expected [section] or key = value");
	assert_parsed("a = 1\r  2\r= 3", "f:3: expected [section] or key = value");
}

TEST(sections_and_entries_know_where_they_stand)
{
	struct arena arena = { 0 };
	struct ini_file file;
	struct error err;

	assert_int_equal(ini_parse(&file, &arena, "f", "# c\n[empty]\n[b]\nk = 1\n 2\nL = 3", &err),
			 0);
	assert_null(file.sections->entries);
	assert_int_equal(file.sections->line, 2);
	assert_string_equal(file.text + file.sections->next->offset, "[b]\nk = 1\n 2\nL = 3");
	assert_int_equal(ini_find(file.sections->next, "K")->line, 4);
	assert_int_equal(ini_find(file.sections->next, "l")->line, 6);
	arena_free(&arena);
}

static void assert_readings(const char *line, const char *value, const char *prose)
{
	struct arena arena = { 0 };
	struct ini_file file;
	struct error err;

	assert_int_equal(ini_parse(&file, &arena, "f", line, &err), 0);
	assert_string_equal(file.sections->entries->value, value);
	assert_string_equal(file.sections->entries->prose, prose);
	arena_free(&arena);
}

TEST(quotes_keep_a_value_whole)
{
	assert_readings("k = \" a ; b # c\" # d", " a ; b # c", " a ; b # c");
	assert_readings("k = 'a\n  b' ; c", "a b", "a b");
	assert_readings("k = 'tis ; it's a comment", "'tis", "'tis");
}

TEST(prose_keeps_a_hash_and_quotes_that_are_part_of_it)
{
	assert_readings("k = N #\t1 ; c", "N", "N # 1");
	assert_readings("k = 'a' or 'b'", "a' or 'b", "'a' or 'b'");
}

static void assert_quoted(const char *value, const char *expected)
{
	char *quoted = ini_quote(value);

	assert_non_null(quoted);
	assert_string_equal(quoted, expected);
	free(quoted);
}

TEST(a_value_is_quoted_only_where_it_would_be_misread)
{
	assert_quoted("a b", "a b");
	assert_quoted("a ;b", "\"a ;b\"");
	assert_quoted("a\u00a0", "\"a\u00a0\"");
	assert_quoted("\"a\"", "'\"a\"'");
	assert_null(ini_quote("a\n[b]"));
	assert_null(ini_quote("'a' ;\""));
}

TEST(keys_under_an_unclosed_section_do_not_go_to_the_one_before)
{
	assert_parsed("[a]\n\n[b\nk = v\n", "f:3: the section's name has no closing ']'");
}

TEST(an_empty_file_has_no_entries)
{
	assert_parsed("", "");
	assert_parsed("\n# nothing\n", "");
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
		cmocka_unit_test(an_error_names_its_line),
		cmocka_unit_test(sections_and_entries_know_where_they_stand),
		cmocka_unit_test(quotes_keep_a_value_whole),
		cmocka_unit_test(prose_keeps_a_hash_and_quotes_that_are_part_of_it),
		cmocka_unit_test(a_value_is_quoted_only_where_it_would_be_misread),
		cmocka_unit_test(keys_under_an_unclosed_section_do_not_go_to_the_one_before),
		cmocka_unit_test(an_empty_file_has_no_entries),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
