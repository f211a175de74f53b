/* A formula must have the same value after folding and after expansion. */
#include <math.h>
#include <string.h>

#include "fuzz.h"
#include "stalltop/metric/formula.h"

static const char *const names[] = {
	"cycles", "instructions", "zero", "huge", "scaled", "denied", "missing", "total(cycles)",
};

static const struct value values[ARRAY_LENGTH(names)] = {
	{ 3e9, QUALITY_MEASURED },   { 1e9, QUALITY_MEASURED },	 { 0, QUALITY_MEASURED },
	{ 1e308, QUALITY_MEASURED }, { -2.5, QUALITY_SCALED },	 { 0, QUALITY_DENIED },
	{ 0, QUALITY_UNSUPPORTED },  { 9e9, QUALITY_ESTIMATED },
};

static struct value look_up(void *context, size_t name)
{
	(void)context;
	return values[name];
}

/* As a model does: what is measured or unsupported may be so for good. */
static struct value look_up_fixed(void *context, size_t name)
{
	const bool fixed = name >= 2 && (values[name].quality == QUALITY_MEASURED ||
					 values[name].quality == QUALITY_UNSUPPORTED);

	return fixed ? look_up(context, name) : value_absent(QUALITY_PENDING);
}

static void visit(void *text, size_t name)
{
	REQUIRE(name < ARRAY_LENGTH(names), text);
}

static bool agree(struct value one, struct value other)
{
	return value_known(one) == value_known(other) &&
	       (!value_known(one) || one.number == other.number);
}

static void evaluate(struct arena *arena, const struct formula *formula, const char *text)
{
	const struct formula *definitions[ARRAY_LENGTH(names)] = {
		formula_constant(arena, values[0]),
	};
	const struct formula *folded = formula_fold(arena, formula, look_up_fixed, NULL);
	const struct formula *expanded = formula_expand(arena, formula, definitions);
	const struct value value = formula_eval(formula, look_up, NULL);

	REQUIRE(!value_known(value) || isfinite(value.number), text);
	REQUIRE(agree(value, formula_eval(folded, look_up, NULL)), text);
	REQUIRE(agree(value, formula_eval(expanded, look_up, NULL)), text);
	REQUIRE(formula_expanded_size(formula, definitions) <= strlen(text), text);
	formula_visit(folded, visit, (void *)text);
}

void fuzz_formula(struct input input)
{
	struct arena arena = { 0 };
	struct error err;
	const struct formula *formula =
		formula_compile(&arena, input.text, names, ARRAY_LENGTH(names), &err);

	if (formula)
		evaluate(&arena, formula, input.text);
	else
		require_reason(&err);
	arena_free(&arena);
}
