#include <stdlib.h>
#include <string.h>

#include "../../../src/compat/tiptop/rc/tiptoprc.h"
#include "../unit.h"
#include "stalltop/base/printf_format.h"

static uint64_t config_of(const char *text)
{
	struct error err;
	uint64_t config = 0;

	assert_int_equal(expression_to_config(text, &config, &err), 0);
	return config;
}

TEST(shifts_bind_no_tighter_than_or)
{
	assert_int_equal(config_of("1 | 2 shl 8"), 0x300);
	assert_int_equal(config_of("0xa3 or (0x14 shl 8) or (20 shl 24)"), 0x140014a3);
	assert_int_equal(config_of("0xff0 shr 4 and 0x3c"), 0x3c);
}

TEST(config_names_are_plain_numbers)
{
	assert_int_equal(config_of("LL | (OP_WRITE shl 8) | (RESULT_MISS shl 16)"), 0x10102);
	assert_int_equal(config_of("BUS_CYCLES"), 6);
}

TEST(a_config_that_is_no_integer_is_refused)
{
	static const char *const bad[] = { "1+1", "1.5",  "1 shl 64", "(1",
					   "1 2", "NOPE", "",	      "0x10000000000000000" };
	struct error err;
	uint64_t config;

	for (size_t i = 0; i < ARRAY_LENGTH(bad); i++)
		assert_true(expression_to_config(bad[i], &config, &err) < 0);
}

static const char *only_x(void *context, const char *alias)
{
	(void)context;
	return strcmp(alias, "x") == 0 ? "event" : NULL;
}

TEST(a_bare_alias_is_a_total_and_delta_is_the_interval)
{
	struct error err;
	char *formula =
		expression_to_formula("x/(delta ( x )-1e3)*delta(CPU_TOT)", only_x, NULL, &err);

	assert_string_equal(formula, "total(event) / (event - 1e3) * cpu_pct");
	free(formula);
}

TEST(an_expr_is_taken_whole_or_not_at_all)
{
	static const char *const bad[] = {
		"2^3",	    ".5",
		"X",	    "-1",
		"0x10",	    "x shl 1",
		"delta(1)", "1e999",
		"x +",	    "(((((((((((((((((((((((((1)))))))))))))))))))))))))"
	};
	struct error err;

	for (size_t i = 0; i < ARRAY_LENGTH(bad); i++)
		assert_null(expression_to_formula(bad[i], only_x, NULL, &err));
}

static void assert_formatted(const char *format, double number, const char *expected)
{
	struct arena arena = { 0 };
	struct error err;
	const struct printf_format *printf_format = printf_format_parse(&arena, format, &err);
	char *text;
	size_t length;
	FILE *out = xopen_memstream(&text, &length);

	assert_non_null(printf_format);
	printf_format_write(out, printf_format, number);
	fclose(out);
	assert_string_equal(text, expected);
	free(text);
	arena_free(&arena);
}

#define LIKE_PRINTF(format)                                        \
	(snprintf(expected, sizeof(expected), format, numbers[i]), \
	 assert_formatted(format, numbers[i], expected))

TEST(a_format_gives_what_printf_would)
{
	static const double numbers[] = { 0, -0.04, 2.5, -1234.5678, 1e15 };
	char expected[64];

	for (size_t i = 0; i < ARRAY_LENGTH(numbers); i++) {
		LIKE_PRINTF(" %4.2f");
		LIKE_PRINTF("%%[%-+9.1lf]%%");
		LIKE_PRINTF("% 012.3E");
		LIKE_PRINTF("%#.f");
		LIKE_PRINTF("%10g ms");
	}
}

TEST(a_format_that_reads_anything_but_one_double_is_refused)
{
	static const char *const bad[] = { "%s",  "%n",	  "%d", "%*f",		"%1$f",
					   "%Lf", "%f%f", "%",	"%99999999999f" };
	struct arena arena = { 0 };
	struct error err;

	for (size_t i = 0; i < ARRAY_LENGTH(bad); i++)
		assert_null(printf_format_parse(&arena, bad[i], &err));
	arena_free(&arena);
}

static bool suits(const char *key, const char *value, const struct core_type *cpu)
{
	const char *attributes[] = { "alias", "a", "config", "1", key, value, NULL };
	const char *uses[] = { "header", "A", "format", "%f", "expr", "a", NULL };
	struct element column = { .name = "column", .attributes = uses };
	struct element counter = { .name = "counter", .attributes = attributes, .next = &column };
	const struct element screen = { "screen", (const char *[]){ NULL }, .children = &counter };
	struct notes warnings = { 0 };
	struct arena arena = { 0 };
	struct rc_writer writer = { "rc", fopen("/dev/null", "w"), &warnings, .arena = &arena };

	tiptoprc_translate_screen(&writer, &screen, cpu);
	fclose(writer.out);
	free(writer.ids);
	arena_free(&arena);
	return warnings.count == 0;
}

TEST(models_are_spelled_as_tiptop_spells_them)
{
	const struct core_type skylake = { .vendor = VENDOR_INTEL, .family = 6, .model = 0x55 };
	const struct core_type zen4 = { .vendor = VENDOR_AMD, .family = 0x19, .model = 0x11 };
	const struct core_type arm = { .vendor = VENDOR_ARM };

	assert_true(suits("model", "06_4E;06_55", &skylake));
	assert_false(suits("model", "06_4E", &skylake));
	assert_true(suits("model", "AF_11", &zen4));
	assert_false(suits("model", "19_11", &zen4));
	assert_false(suits("model", "00_00", &arm));
	assert_true(suits("arch", "X86", &zen4));
	assert_false(suits("arch", "x86", &arm));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(shifts_bind_no_tighter_than_or),
		cmocka_unit_test(config_names_are_plain_numbers),
		cmocka_unit_test(a_config_that_is_no_integer_is_refused),
		cmocka_unit_test(a_bare_alias_is_a_total_and_delta_is_the_interval),
		cmocka_unit_test(an_expr_is_taken_whole_or_not_at_all),
		cmocka_unit_test(a_format_gives_what_printf_would),
		cmocka_unit_test(a_format_that_reads_anything_but_one_double_is_refused),
		cmocka_unit_test(models_are_spelled_as_tiptop_spells_them),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
