/* Evaluates formulas, and folds their constant parts. */
#include <assert.h>
#include <math.h>

#include "node.h"

/* `decisive` is the value of one operand that decides the result: true for or, false for and. */
static struct value eval_logic(const struct formula *operands, bool decisive,
			       formula_lookup *lookup, void *context)
{
	enum quality quality = QUALITY_MEASURED;

	for (const struct formula *operand = operands; operand; operand = operand->next) {
		const struct value value = formula_eval(operand, lookup, context);

		if (value_known(value) && formula_holds(value) == decisive)
			return (struct value){ decisive, value.quality };
		quality = quality_worst(quality, value.quality);
	}
	return (struct value){ !decisive, quality };
}

static struct value eval_if(const struct formula *operands, formula_lookup *lookup, void *context)
{
	assert(operands && operands->next && operands->next->next);

	const struct value condition = formula_eval(operands, lookup, context);

	if (!value_known(condition))
		return condition;

	struct value value = formula_eval(
		formula_holds(condition) ? operands->next : operands->next->next, lookup, context);

	value.quality = quality_worst(value.quality, condition.quality);
	return value;
}

/* Returns the first known alternative, or else the absent one with the best quality. */
static struct value eval_either(const struct formula *operands, formula_lookup *lookup,
				void *context)
{
	struct value best = value_absent(QUALITY_UNSUPPORTED);

	for (; operands && !value_known(best); operands = operands->next) {
		const struct value value = formula_eval(operands, lookup, context);

		if (value.quality < best.quality)
			best = value;
	}
	return best;
}

static struct value eval_require(const struct formula *operands, formula_lookup *lookup,
				 void *context)
{
	assert(operands && operands->next);

	const struct value condition = formula_eval(operands, lookup, context);
	const struct value value = formula_eval(operands->next, lookup, context);

	if (formula_holds(condition))
		return value;
	return value_absent(
		quality_worst(QUALITY_TOO_FEW, quality_worst(condition.quality, value.quality)));
}

/* Returns an end of the Wilson score interval of one standard error. `side` is -1 or 1. A share of
 * 0 is left alone, so that code which never touches large data reads as 0 and not as a range. */
static double wilson(double percent, double samples, double side)
{
	const double share = fmin(percent / 100, 1), hits = share * samples;

	if (samples <= 0 || share <= 0)
		return samples > 0 ? 0 : NAN;
	return 100 * (hits + 0.5 + side * sqrt(hits * (1 - share) + 0.25)) / (samples + 1);
}

/* Applies the operand at `position` to the result so far. NaN means that there is no result. */
static double combine(enum operation operation, double first, double so_far, double operand,
		      size_t position)
{
	switch (operation) {
	case OP_ADD:
		return first + operand;
	case OP_SUBTRACT:
		return first - operand;
	case OP_MULTIPLY:
		return first * operand;
	case OP_DIVIDE:
		return operand == 0 ? NAN : first / operand;
	case OP_LESS:
		return first < operand;
	case OP_LESS_EQUAL:
		return first <= operand;
	case OP_GREATER:
		return first > operand;
	case OP_GREATER_EQUAL:
		return first >= operand;
	case OP_EQUAL:
		return first == operand;
	case OP_NOT_EQUAL:
		return first != operand;
	case OP_MIN:
		return fmin(so_far, operand);
	case OP_MAX:
		return fmax(so_far, operand);
	case OP_AT_LEAST:
		return first >= operand ? first : NAN;
	case OP_ONEOF:
		return first == operand || (position > 1 && so_far != 0);
	case OP_BETWEEN:
		return position == 1 ? first >= operand : so_far != 0 && first <= operand;
	case OP_WILSON_LOW:
		return wilson(first, operand, -1);
	case OP_WILSON_HIGH:
		return wilson(first, operand, 1);
	default:
		return NAN;
	}
}

static struct value eval_arithmetic(const struct formula *node, formula_lookup *lookup,
				    void *context)
{
	assert(node->operands);

	const struct value first = formula_eval(node->operands, lookup, context);
	struct value result = first;
	size_t position = 1;

	for (const struct formula *next = node->operands->next; next; next = next->next) {
		const struct value operand = formula_eval(next, lookup, context);

		result.quality = quality_worst(result.quality, operand.quality);
		result.number = combine(node->operation, first.number, result.number,
					operand.number, position++);
	}
	if (node->operation == OP_NOT)
		result.number = first.number == 0;
	if (node->operation == OP_NEGATE)
		result.number = 0 - first.number;
	if (node->operation == OP_FLOOR)
		result.number = floor(first.number);
	if (node->operation == OP_CEIL)
		result.number = ceil(first.number) + 0.0; /* Not -0. */
	if (node->operation == OP_ESTIMATED)
		result.quality = quality_worst(result.quality, QUALITY_ESTIMATED);
	if (!isfinite(result.number))
		return value_absent(quality_worst(result.quality, QUALITY_TOO_FEW));
	return result;
}

struct value formula_eval(const struct formula *formula, formula_lookup *lookup, void *context)
{
	assert(formula);
	switch (formula->operation) {
	case OP_CONSTANT:
		return formula->value;
	case OP_NAME:
		assert(lookup);
		return lookup(context, formula->name);
	case OP_AND:
	case OP_OR:
		return eval_logic(formula->operands, formula->operation == OP_OR, lookup, context);
	case OP_IF:
		return eval_if(formula->operands, lookup, context);
	case OP_EITHER:
		return eval_either(formula->operands, lookup, context);
	case OP_KNOWN:
		return value_measured(
			value_known(formula_eval(formula->operands, lookup, context)));
	case OP_SUPPORTED:
		return value_measured(formula_eval(formula->operands, lookup, context).quality !=
				      QUALITY_UNSUPPORTED);
	case OP_REQUIRE:
		return eval_require(formula->operands, lookup, context);
	default:
		return eval_arithmetic(formula, lookup, context);
	}
}

struct formula *formula_constant(struct arena *arena, struct value value)
{
	return arena_copy(arena, &(struct formula){ OP_CONSTANT, .value = value },
			  sizeof(struct formula));
}

struct formula *formula_name(struct arena *arena, size_t name)
{
	return arena_copy(arena, &(struct formula){ OP_NAME, .name = name },
			  sizeof(struct formula));
}

struct value formula_fixed_value(const struct formula *formula)
{
	return formula->operation == OP_CONSTANT ? formula->value : value_absent(QUALITY_PENDING);
}

/* Whether one constant operand settles `operation`, so that the others do not matter. */
static bool settles(enum operation operation, struct value operand)
{
	if (operation == OP_AND || operation == OP_OR)
		return value_known(operand) && formula_holds(operand) == (operation == OP_OR);
	return operation >= OP_REQUIRE && operand.quality == QUALITY_UNSUPPORTED;
}

/* Returns what remains of an if() or an either() whose first operand is constant. */
static struct formula *choose(struct formula *node)
{
	struct formula *first = node->operands;
	const struct value value = first->value;

	assert(node->operation == OP_EITHER || (first->next && first->next->next));
	if (node->operation == OP_IF && value.quality == QUALITY_MEASURED)
		return formula_holds(value) ? first->next : first->next->next;
	if (node->operation == OP_IF)
		return value_known(value) ? node : first;
	if (value_known(value) || !first->next)
		return first;
	node->operands = first->next;
	return node->operands->operation == OP_CONSTANT ? choose(node) : node;
}

/* `node` is a fresh copy whose operands have been folded. */
static struct formula *simplify(struct arena *arena, struct formula *node)
{
	const bool chooses = node->operation == OP_IF || node->operation == OP_EITHER;
	bool fixed = true;

	for (const struct formula *operand = node->operands; operand; operand = operand->next) {
		const struct value value = formula_fixed_value(operand);

		if (settles(node->operation, value))
			return formula_constant(
				arena, (struct value){ formula_holds(value), value.quality });
		fixed = fixed && operand->operation == OP_CONSTANT;
	}
	if (fixed)
		return formula_constant(arena, formula_eval(node, NULL, NULL));
	return chooses && node->operands->operation == OP_CONSTANT ? choose(node) : node;
}

struct formula *formula_fold(struct arena *arena, const struct formula *formula,
			     const struct formula *const *definitions)
{
	if (formula->operation == OP_NAME && definitions[formula->name])
		formula = definitions[formula->name];

	struct formula *copy = arena_copy(arena, formula, sizeof(*copy));
	struct formula **tail = &copy->operands;

	for (const struct formula *operand = formula->operands; operand; operand = operand->next) {
		*tail = formula_fold(arena, operand, definitions);
		tail = &(*tail)->next;
	}
	*tail = NULL;
	return copy->operands ? simplify(arena, copy) : copy;
}

/* Appends the uses in `node` at `tail`, and returns the new tail. `use` says where the node is. */
static struct formula_use **list_uses(struct arena *arena, const struct formula *node,
				      struct formula_use use, struct formula_use **tail)
{
	if (node->operation == OP_NAME) {
		use.name = node->name;
		*tail = arena_copy(arena, &use, sizeof(use));
		return &(*tail)->next;
	}
	use.depth++;
	for (const struct formula *operand = node->operands; operand; operand = operand->next) {
		tail = list_uses(arena, operand, use, tail);
		use.fallback |= node->operation == OP_EITHER;
	}
	return tail;
}

const struct formula_use *formula_uses(struct arena *arena, const struct formula *formula)
{
	struct formula_use *first = NULL;

	list_uses(arena, formula, (struct formula_use){ 0 }, &first);
	return first;
}

size_t formula_expanded_size(const struct formula *formula,
			     const struct formula *const *definitions)
{
	size_t size = 1;

	if (formula->operation == OP_NAME && definitions[formula->name])
		formula = definitions[formula->name];
	for (const struct formula *operand = formula->operands; operand; operand = operand->next)
		size += formula_expanded_size(operand, definitions);
	return size;
}
