#include <locale.h>
#include <stdlib.h>
#include <string.h>

#include "../unit.h"
#include "stalltop/base/memory.h"
#include "stalltop/base/text.h"

static void assert_cleaned(const char *raw, size_t max_bytes, const char *expected)
{
	char *clean = text_clean(raw, max_bytes);

	assert_string_equal(clean, expected);
	free(clean);
}

static void assert_fitted(const char *text, size_t size, int columns, const char *expected,
			  int used)
{
	char *out = xcalloc(size, 1);

	assert_int_equal(text_fit(out, size, text, columns), used);
	assert_string_equal(out, expected);
	free(out);
}

TEST(names_in_any_script_are_kept)
{
	assert_cleaned("", 64, "");
	assert_cleaned("(sd-pam) é 数据库 🐘", 64, "(sd-pam) é 数据库 🐘");
}

TEST(what_a_terminal_would_obey_becomes_a_question_mark)
{
	assert_cleaned("a\033[2Jb\n\r\t\177", 64, "a?[2Jb????");
	assert_cleaned("\302\233[2J", 64, "?[2J");
	assert_cleaned("a\u202eb\u202c\u2066c\u2069\u2028\u200f\u061c", 64, "a?b??c????");
}

TEST(bytes_that_are_not_utf8_become_question_marks)
{
	assert_cleaned("\377\200", 64, "??");
	assert_cleaned("\300\257", 64, "??");		/* Overlong */
	assert_cleaned("\355\240\200", 64, "???");	/* A surrogate */
	assert_cleaned("\364\220\200\200", 64, "????"); /* Past U+10FFFF */
	assert_cleaned("ab\346\225", 64, "ab??");	/* Cut by the kernel */
}

TEST(long_text_is_cut_between_characters_with_a_mark_inside_the_limit)
{
	assert_cleaned("abcdefgh", 8, "abcdefgh");
	assert_cleaned("abcdefghi", 8, "abcde...");
	assert_cleaned("数据库", 9, "数据库");
	assert_cleaned("数据库", 8, "数...");
}

TEST(any_bytes_come_out_clean_and_within_the_limit)
{
	unsigned seed = 1;

	for (int round = 0; round < 5000; round++) {
		const size_t limit = 3 + (size_t)rand_r(&seed) % 30;
		char raw[24] = "";

		for (size_t i = 0; i + 1 < sizeof(raw); i++)
			raw[i] = (char)rand_r(&seed);

		char *clean = text_clean(raw, limit);

		assert_in_range(strlen(clean), 0, limit);
		assert_int_not_equal(mbstowcs(NULL, clean, 0), (size_t)-1);
		assert_null(strpbrk(clean, "\033\n\r\a\b"));
		assert_cleaned(clean, limit, clean);
		free(clean);
	}
}

TEST(width_counts_columns_rather_than_bytes)
{
	assert_int_equal(text_width("数据库"), 6);
	assert_int_equal(text_width("e\u0301"), 1);
	assert_int_equal(text_width("\033\377"), 2);
}

TEST(fitting_never_splits_a_character)
{
	assert_fitted("数据库", 64, 5, "数据", 4);
	assert_fitted("数据库", 6, 80, "数", 2);
	assert_fitted("e\u0301x", 64, 1, "e\u0301", 1);
	assert_fitted("abc", 64, 0, "", 0);
	assert_fitted("abc", 1, 80, "", 0);
}

TEST(an_ascii_locale_gets_only_ascii)
{
	setlocale(LC_CTYPE, "C");
	assert_int_equal(text_width("a数é"), 3);
	assert_fitted("a数é", 64, 80, "a??", 3);
	setlocale(LC_CTYPE, "C.UTF-8");
}

TEST(a_copy_that_does_not_fit_is_still_terminated)
{
	char out[4];

	text_copy(out, sizeof(out), "abcdef");
	assert_string_equal(out, "abc");
}

TEST(a_number_may_have_a_decimal_comma_and_blanks_around_it)
{
	const char *const halves[] = { "0.5", "0,5", " .5\r\n", "5e-1", "+0.5" };
	double number;

	for (size_t i = 0; i < ARRAY_LENGTH(halves); i++) {
		assert_true(text_to_number(halves[i], &number));
		assert_true(number == 0.5);
	}
}

TEST(what_is_not_wholly_a_finite_number_is_refused)
{
	const char *const bad[] = { "", " ", "nan", "inf", "1e999", "0x10", "2s", "1 2", "1,2,3" };
	long long integer;
	double number;

	for (size_t i = 0; i < ARRAY_LENGTH(bad); i++) {
		assert_false(text_to_number(bad[i], &number));
		assert_false(text_to_integer(bad[i], &integer));
	}
	assert_false(text_to_integer("1.5", &integer));
	assert_false(text_to_integer("99999999999999999999", &integer));
	assert_true(text_to_integer(" 010 ", &integer));
	assert_int_equal(integer, 10);
}

TEST(words_are_split_at_any_run_of_commas_and_blanks)
{
	char list[] = ",pid, ipc\tname,,\r\n";
	char *cursor = list;

	assert_string_equal(text_next_word(&cursor), "pid");
	assert_string_equal(text_next_word(&cursor), "ipc");
	assert_string_equal(text_next_word(&cursor), "name");
	assert_null(text_next_word(&cursor));
	assert_null(text_next_word(&cursor));
}

static const char *nearest_to(const char *typed)
{
	const char *const names[] = { "pid", "ipc", "cpu_pct", "sys_pct", "llc_mpki" };
	struct suggestion suggestion = { .typed = typed };

	for (size_t i = 0; i < ARRAY_LENGTH(names); i++)
		suggestion_offer(&suggestion, names[i]);
	return suggestion.best;
}

TEST(a_typo_or_a_part_suggests_the_name_and_nonsense_suggests_none)
{
	assert_string_equal(nearest_to("CPU-pct"), "cpu_pct");
	assert_string_equal(nearest_to("mpki"), "llc_mpki");
	assert_null(nearest_to("temperature"));
}

TEST(a_prefix_is_skipped_only_if_it_is_whole)
{
	assert_string_equal(text_after("log.12", "log."), "12");
	assert_string_equal(text_after("log.", "log."), "");
	assert_null(text_after("log", "log."));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(names_in_any_script_are_kept),
		cmocka_unit_test(what_a_terminal_would_obey_becomes_a_question_mark),
		cmocka_unit_test(bytes_that_are_not_utf8_become_question_marks),
		cmocka_unit_test(long_text_is_cut_between_characters_with_a_mark_inside_the_limit),
		cmocka_unit_test(any_bytes_come_out_clean_and_within_the_limit),
		cmocka_unit_test(width_counts_columns_rather_than_bytes),
		cmocka_unit_test(fitting_never_splits_a_character),
		cmocka_unit_test(an_ascii_locale_gets_only_ascii),
		cmocka_unit_test(a_copy_that_does_not_fit_is_still_terminated),
		cmocka_unit_test(a_number_may_have_a_decimal_comma_and_blanks_around_it),
		cmocka_unit_test(what_is_not_wholly_a_finite_number_is_refused),
		cmocka_unit_test(words_are_split_at_any_run_of_commas_and_blanks),
		cmocka_unit_test(a_typo_or_a_part_suggests_the_name_and_nonsense_suggests_none),
		cmocka_unit_test(a_prefix_is_skipped_only_if_it_is_whole),
	};

	setlocale(LC_CTYPE, "C.UTF-8");
	return cmocka_run_group_tests(tests, NULL, NULL);
}
