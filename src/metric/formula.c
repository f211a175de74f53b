/* Evaluates formulas, and folds their constant parts. */
#include <assert.h>
#include <math.h>

#include "node.h"

struct formula_inputs {
	formula_lookup *lookup;
	void *context;
};

static struct value eval(const struct formula *node, const struct formula_inputs *inputs);

/* `decisive` is the value of one operand that decides the result: true for or, false for and. */
static struct value eval_logic(const struct formula *operands, bool decisive,
			       const struct formula_inputs *inputs)
{
	enum quality quality = QUALITY_MEASURED;

	for (const struct formula *operand = operands; operand; operand = operand->next) {
		const struct value value = eval(operand, inputs);

		if (value_known(value) && formula_holds(value) == decisive)
			return (struct value){ decisive, value.quality };
		quality = quality_worst(quality, value.quality);
	}
	return (struct value){ !decisive, quality };
}

static struct value eval_if(const struct formula *operands, const struct formula_inputs *inputs)
{
	assert(operands && operands->next && operands->next->next);

	const struct value condition = eval(operands, inputs);

	if (!value_known(condition))
		return condition;

	struct value value =
		eval(formula_holds(condition) ? operands->next : operands->next->next, inputs);

	value.quality = quality_worst(value.quality, condition.quality);
	return value;
}

/* If no alternative is known, the reason is that of the one closest to being so. */
static struct value eval_either(const struct formula *operands, const struct formula_inputs *inputs)
{
	struct value best = value_absent(QUALITY_UNSUPPORTED);

	for (; operands && !value_known(best); operands = operands->next) {
		const struct value value = eval(operands, inputs);

		if (value.quality < best.quality)
			best = value;
	}
	return best;
}

static struct value eval_require(const struct formula *operands,
				 const struct formula_inputs *inputs)
{
	assert(operands && operands->next);

	const struct value condition = eval(operands, inputs);
	const struct value value = eval(operands->next, inputs);

	if (formula_holds(condition))
		return value;
	return value_absent(
		quality_worst(QUALITY_TOO_FEW, quality_worst(condition.quality, value.quality)));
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
	default:
		return NAN;
	}
}

static struct value eval_arithmetic(const struct formula *node, const struct formula_inputs *inputs)
{
	assert(node->operands);

	const struct value first = eval(node->operands, inputs);
	struct value result = first;
	size_t position = 1;

	for (const struct formula *next = node->operands->next; next; next = next->next) {
		const struct value operand = eval(next, inputs);

		result.quality = quality_worst(result.quality, operand.quality);
		result.number = combine(node->operation, first.number, result.number,
					operand.number, position++);
	}
	if (node->operation == OP_NOT)
		result.number = first.number == 0;
	if (node->operation == OP_NEGATE)
		result.number = 0 - first.number;
	if (node->operation == OP_ESTIMATED)
		result.quality = quality_worst(result.quality, QUALITY_ESTIMATED);
	if (!isfinite(result.number))
		return value_absent(quality_worst(result.quality, QUALITY_TOO_FEW));
	return result;
}

static struct value eval(const struct formula *node, const struct formula_inputs *inputs)
{
	assert(node);
	switch (node->operation) {
	case OP_CONSTANT:
		return node->value;
	case OP_NAME:
		return inputs->lookup(inputs->context, node->name);
	case OP_AND:
	case OP_OR:
		return eval_logic(node->operands, node->operation == OP_OR, inputs);
	case OP_IF:
		return eval_if(node->operands, inputs);
	case OP_EITHER:
		return eval_either(node->operands, inputs);
	case OP_KNOWN:
		return value_measured(value_known(eval(node->operands, inputs)));
	case OP_SUPPORTED:
		return value_measured(eval(node->operands, inputs).quality != QUALITY_UNSUPPORTED);
	case OP_REQUIRE:
		return eval_require(node->operands, inputs);
	default:
		return eval_arithmetic(node, inputs);
	}
}

struct value formula_eval(const struct formula *formula, formula_lookup *lookup, void *context)
{
	return eval(formula, &(struct formula_inputs){ lookup, context });
}

static struct formula *constant_new(struct arena *arena, struct value value)
{
	struct formula *node = arena_alloc(arena, sizeof(*node));

	*node = (struct formula){ OP_CONSTANT, .value = value };
	return node;
}

const struct formula *formula_constant(struct arena *arena, struct value value)
{
	return constant_new(arena, value);
}

const struct formula *formula_name(struct arena *arena, size_t name)
{
	struct formula *node = arena_alloc(arena, sizeof(*node));

	*node = (struct formula){ OP_NAME, .name = name };
	return node;
}

struct value formula_fixed_value(const struct formula *formula)
{
	return formula->operation == OP_CONSTANT ? formula->value : value_absent(QUALITY_PENDING);
}

/* Whether one fixed operand settles `operation`, so that the others do not matter. */
static bool settles(enum operation operation, struct value operand)
{
	if (operation == OP_AND || operation == OP_OR)
		return value_known(operand) && formula_holds(operand) == (operation == OP_OR);
	return operation >= OP_REQUIRE && operand.quality == QUALITY_UNSUPPORTED;
}

/* What is left of an if() or an either() whose first operand is fixed. */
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
static struct formula *simplify(struct arena *arena, struct formula *node,
				const struct formula_inputs *inputs)
{
	assert(node->operands);

	const bool chooses = node->operation == OP_IF || node->operation == OP_EITHER;
	const bool first_fixed = node->operands->operation == OP_CONSTANT;
	bool fixed = true;

	for (const struct formula *operand = node->operands; operand; operand = operand->next) {
		const struct value value = formula_fixed_value(operand);

		if (settles(node->operation, value))
			return constant_new(arena,
					    (struct value){ formula_holds(value), value.quality });
		fixed = fixed && operand->operation == OP_CONSTANT;
	}
	if (fixed)
		return constant_new(arena, eval(node, inputs));
	return chooses && first_fixed ? choose(node) : node;
}

static struct formula *fold(struct arena *arena, const struct formula *node,
			    const struct formula_inputs *inputs)
{
	struct formula *copy = arena_alloc(arena, sizeof(*copy));
	struct formula **tail = &copy->operands;

	*copy = *node;
	if (node->operation == OP_CONSTANT)
		return copy;
	if (node->operation == OP_NAME) {
		const struct value value = eval(node, inputs);

		if (value.quality != QUALITY_PENDING)
			*copy = (struct formula){ OP_CONSTANT, .value = value };
		return copy;
	}
	for (const struct formula *operand = node->operands; operand; operand = operand->next) {
		*tail = fold(arena, operand, inputs);
		tail = &(*tail)->next;
	}
	*tail = NULL;
	return simplify(arena, copy, inputs);
}

const struct formula *formula_fold(struct arena *arena, const struct formula *formula,
				   formula_lookup *lookup, void *context)
{
	return fold(arena, formula, &(struct formula_inputs){ lookup, context });
}

static struct formula *expand(struct arena *arena, const struct formula *node,
			      const struct formula *const *definitions)
{
	struct formula *copy = arena_alloc(arena, sizeof(*copy));
	struct formula **tail = &copy->operands;

	if (node->operation == OP_NAME && definitions[node->name])
		node = definitions[node->name];
	*copy = *node;
	copy->next = NULL;
	for (const struct formula *operand = node->operands; operand; operand = operand->next) {
		*tail = expand(arena, operand, definitions);
		tail = &(*tail)->next;
	}
	return copy;
}

const struct formula *formula_expand(struct arena *arena, const struct formula *formula,
				     const struct formula *const *definitions)
{
	return expand(arena, formula, definitions);
}

void formula_visit(const struct formula *formula, formula_visitor *visit, void *context)
{
	if (formula->operation == OP_NAME)
		visit(context, formula->name);
	for (const struct formula *operand = formula->operands; operand; operand = operand->next) {
		formula_visit(operand, visit, context);
		if (formula->operation == OP_EITHER)
			break;
	}
}

static void walk(const struct formula *node, size_t depth, formula_walker *visit, void *context)
{
	if (node->operation == OP_NAME)
		visit(context, node->name, depth);
	for (const struct formula *operand = node->operands; operand; operand = operand->next)
		walk(operand, depth + 1, visit, context);
}

void formula_walk(const struct formula *formula, formula_walker *visit, void *context)
{
	walk(formula, 0, visit, context);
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
