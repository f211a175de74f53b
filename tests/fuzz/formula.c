/* A formula must have the same value after folding. */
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

static bool agree(struct value one, struct value other)
{
	return value_known(one) == value_known(other) &&
	       (!value_known(one) || one.number == other.number);
}

static void evaluate(struct arena *arena, const struct formula *formula, const char *text)
{
	const struct formula *definitions[ARRAY_LENGTH(names)] = { 0 };

	/* As on a machine: what is measured or unsupported may be constant. */
	for (size_t i = 2; i < ARRAY_LENGTH(names); i++)
		if (values[i].quality == QUALITY_MEASURED ||
		    values[i].quality == QUALITY_UNSUPPORTED)
			definitions[i] = formula_constant(arena, values[i]);

	const struct formula *folded = formula_fold(arena, formula, definitions);
	const struct value value = formula_eval(formula, look_up, NULL);

	REQUIRE(!value_known(value) || isfinite(value.number), text);
	REQUIRE(agree(value, formula_eval(folded, look_up, NULL)), text);
	REQUIRE(formula_expanded_size(formula, definitions) <= strlen(text), text);
	for (const struct formula_use *use = formula_uses(arena, folded); use; use = use->next)
		REQUIRE(use->name < ARRAY_LENGTH(names), text);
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
