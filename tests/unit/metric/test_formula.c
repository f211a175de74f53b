#include <string.h>

#include "../unit.h"
#include "stalltop/metric/formula.h"

static const char *const names[] = {
	"cycles", "EXE.1_PORTS", "rough", "waiting", "lacking", "smt"
};
static const struct value values[] = {
	{ 100, QUALITY_MEASURED }, { 25, QUALITY_SCALED },     { 2, QUALITY_ESTIMATED },
	{ 0, QUALITY_PENDING },	   { 0, QUALITY_UNSUPPORTED }, { 0, QUALITY_MEASURED },
};
#define FIRST_FIXED_NAME 4

static struct arena arena;
static struct error err;

static struct value lookup(void *context, size_t name)
{
	(void)context;
	return values[name];
}

static const struct formula *fold(const struct formula *formula)
{
	const struct formula *constants[ARRAY_LENGTH(names)] = { 0 };

	for (size_t i = FIRST_FIXED_NAME; i < ARRAY_LENGTH(names); i++)
		constants[i] = formula_constant(&arena, values[i]);
	return formula_fold(&arena, formula, constants);
}

static const struct formula *compile(const char *text)
{
	return formula_compile(&arena, text, names, ARRAY_LENGTH(names), &err);
}

/* Folding must never change a result, so each is checked both ways. */
static void expect(const char *text, double number, enum quality quality)
{
	const struct formula *formula = compile(text);

	if (!formula)
		fail_msg("%s: %s", text, err.message);
	for (int pass = 0; pass < 2; pass++) {
		const struct value value = formula_eval(formula, lookup, NULL);

		if (value.quality != quality || (value_known(value) && value.number != number))
			fail_msg("%s is %g, %s", text, value.number, quality_name(value.quality));
		formula = fold(formula);
	}
}

static void expect_error(const char *text, const char *message)
{
	assert_null(compile(text));
	assert_string_equal(err.message, message);
}

static unsigned names_needed(const char *text)
{
	unsigned mask = 0;

	for (const struct formula_use *use = formula_uses(&arena, fold(compile(text))); use;
	     use = use->next)
		if (!use->fallback)
			mask |= 1U << use->name;
	return mask;
}

TEST(operators_bind_as_in_school)
{
	expect("1 + 2 * 3", 7, QUALITY_MEASURED);
	expect("(1 + 2) * -3", -9, QUALITY_MEASURED);
	expect("10 - 4 - 3", 3, QUALITY_MEASURED);
	expect("-2 + 24 / 4 / 2", 1, QUALITY_MEASURED);
	expect("1 or 0 and 0", 1, QUALITY_MEASURED);
	expect("not 1 > 2 AND 2 <= 2 and 2 >= 2 and 1 != 2", 1, QUALITY_MEASURED);
	expect("0x10 + 1e2 + .5", 116.5, QUALITY_MEASURED);
}

TEST(functions_take_all_of_their_arguments)
{
	expect("min(3, 1, 2) + max(3, 5, 4)", 6, QUALITY_MEASURED);
	expect("oneof(cycles, 1, 100, 3)", 1, QUALITY_MEASURED);
	expect("oneof(cycles, 1, 2)", 0, QUALITY_MEASURED);
	expect("between(2, 2, 3) + between(3, 2, 3)", 2, QUALITY_MEASURED);
	expect("between(1, 2, 3) + between(4, 2, 3)", 0, QUALITY_MEASURED);
	expect("if(smt, lacking, cycles) + 1", 101, QUALITY_MEASURED);
	expect("at_least(cycles, 100)", 100, QUALITY_MEASURED);
	expect("at_least(cycles, 101)", 0, QUALITY_TOO_FEW);
	expect("require(rough, cycles)", 100, QUALITY_MEASURED);
	expect("require(smt, cycles)", 0, QUALITY_TOO_FEW);
	expect("require(smt, lacking)", 0, QUALITY_UNSUPPORTED);
	expect("known(waiting) + 2 * supported(waiting) + 4 * supported(lacking)", 2,
	       QUALITY_MEASURED);
}

TEST(a_result_is_as_good_as_its_worst_input)
{
	expect("exe.1_ports / CYCLES", 0.25, QUALITY_SCALED);
	expect("EXE.1_PORTS * rough", 50, QUALITY_ESTIMATED);
	expect("estimated(cycles)", 100, QUALITY_ESTIMATED);
	expect("if(rough, 1, 2)", 1, QUALITY_ESTIMATED);
	expect("estimated(waiting)", 0, QUALITY_PENDING);
	expect("waiting + lacking", 0, QUALITY_UNSUPPORTED);
	expect("cycles / waiting", 0, QUALITY_PENDING);
}

TEST(no_result_is_infinite)
{
	expect("cycles / 0", 0, QUALITY_TOO_FEW);
	expect("0 / 0", 0, QUALITY_TOO_FEW);
	expect("min(1e300 * 1e300, 1)", 0, QUALITY_TOO_FEW);
}

TEST(an_unknown_condition_matters_only_if_it_could_decide)
{
	expect("waiting and 0", 0, QUALITY_MEASURED);
	expect("lacking or cycles", 1, QUALITY_MEASURED);
	expect("waiting and 1", 0, QUALITY_PENDING);
	expect("not waiting", 0, QUALITY_PENDING);
	expect("if(lacking, cycles, 2)", 0, QUALITY_UNSUPPORTED);
}

TEST(either_takes_the_first_that_is_known)
{
	expect("either(lacking, waiting, rough, cycles)", 2, QUALITY_ESTIMATED);
	expect("either(lacking, waiting)", 0, QUALITY_PENDING);
}

TEST(what_cannot_matter_is_not_demanded)
{
	assert_int_equal(names_needed("if(smt, rough, cycles)"), 1);
	assert_int_equal(names_needed("either(lacking * rough, cycles, waiting)"), 1);
	assert_int_equal(names_needed("smt and cycles"), 0);
	assert_int_equal(names_needed("if(cycles, rough, waiting)"), 1 | 4 | 8);
}

TEST(a_mistake_is_named)
{
	expect_error("cylces + 1", "unknown name 'cylces'; did you mean 'cycles'?");
	expect_error("eiher(1, 2)", "unknown function 'eiher'; did you mean 'either'?");
	expect_error("if(1, 2)", "if() takes 3 arguments, not 2");
	expect_error("(1 + 2", "expected ')' at the end of the formula");
	expect_error("1 = 2", "expected an operator at '= 2'");
	expect_error("1 < 2 < 3", "comparisons do not chain; use between()");
	expect_error("1e999", "expected a finite number at '1e999'");
	expect_error("", "expected a number, a name or '(' at the end of the formula");
}

TEST(a_comma_that_may_be_part_of_a_number_is_refused)
{
	const char *const cases[][2] = {
		{ "min(cycles, 1,000)", "1,000" },
		{ "max(2 * 1,500,cycles)", "1,500," },
		{ "max(cycles, 0,5)", "0,5" },
		{ "oneof(cycles, 1,000)", "1,000" },
		{ "at_least(cycles, 1,000)", "1,000" },
		{ "cycles > 1,000", "1,000" },
		{ "(cycles * 0,5)", "0,5" },
	};
	char message[256];

	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
		snprintf(message, sizeof(message),
			 "'%s' is ambiguous: write a number as 1000 or 0.5, and a blank after a "
			 "comma between arguments",
			 cases[i][1]);
		expect_error(cases[i][0], message);
	}
	expect("min(cycles, 1, 500)", 1, QUALITY_MEASURED);
	expect("max(cycles/2,100)", 100, QUALITY_MEASURED);
	expect("min(cycles/2,5,cycles)", 5, QUALITY_MEASURED);
	expect("max(1,2,3)", 3, QUALITY_MEASURED);
	expect("between(cycles,1,100)", 1, QUALITY_MEASURED);
	expect("oneof(cycles,85,100)", 1, QUALITY_MEASURED);
}

TEST(size_and_nesting_are_limited)
{
	char text[FORMULA_MAX_BYTES + 2] = "";

	memset(text, '-', FORMULA_MAX_NESTING);
	text[FORMULA_MAX_NESTING] = '1';
	expect(text, 1, QUALITY_MEASURED);
	memset(text, '(', FORMULA_MAX_NESTING + 1);
	expect_error(text, "a formula is limited to 32 levels of nesting");
	memset(text, 'a', FORMULA_MAX_BYTES);
	expect_error(text, "a name is limited to 96 bytes");
	memset(text, ' ', FORMULA_MAX_BYTES + 1);
	expect_error(text, "a formula is limited to 2048 bytes");
}

TEST(each_use_of_a_name_has_its_depth_and_knows_if_it_is_a_fallback)
{
	const struct formula_use expected[] = {
		{ .name = 2, .depth = 2 },
		{ .name = 3, .depth = 3, .fallback = true },
		{ .name = 0, .depth = 1 },
	};
	const struct formula_use *use =
		formula_uses(&arena, compile("either(rough, -waiting) / cycles"));

	for (size_t i = 0; i < ARRAY_LENGTH(expected); i++, use = use->next) {
		assert_non_null(use);
		assert_int_equal(use->name, expected[i].name);
		assert_int_equal(use->depth, expected[i].depth);
		assert_int_equal(use->fallback, expected[i].fallback);
	}
	assert_null(use);
	assert_null(formula_uses(&arena, compile("1 + 2")));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(operators_bind_as_in_school),
		cmocka_unit_test(functions_take_all_of_their_arguments),
		cmocka_unit_test(a_result_is_as_good_as_its_worst_input),
		cmocka_unit_test(no_result_is_infinite),
		cmocka_unit_test(an_unknown_condition_matters_only_if_it_could_decide),
		cmocka_unit_test(either_takes_the_first_that_is_known),
		cmocka_unit_test(what_cannot_matter_is_not_demanded),
		cmocka_unit_test(each_use_of_a_name_has_its_depth_and_knows_if_it_is_a_fallback),
		cmocka_unit_test(a_mistake_is_named),
		cmocka_unit_test(a_comma_that_may_be_part_of_a_number_is_refused),
		cmocka_unit_test(size_and_nesting_are_limited),
	};

	const int failures = cmocka_run_group_tests(tests, NULL, NULL);

	arena_free(&arena);
	return failures;
}
