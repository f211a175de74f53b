/* Parses a formula into a tree, by precedence climbing. */
#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "names.h"
#include "node.h"

#define MAX_NAME_BYTES 96

enum precedence {
	BINDS_OR,
	BINDS_AND,
	BINDS_NOT,
	BINDS_COMPARISON,
	BINDS_SUM,
	BINDS_PRODUCT,
	BINDS_SIGN
};

/* Tokens are tried in order, so "<=" has to come before "<". */
static const struct infix {
	const char *token;
	enum operation operation;
	enum precedence precedence;
} infixes[] = {
	{ "or", OP_OR, BINDS_OR },
	{ "and", OP_AND, BINDS_AND },
	{ "<=", OP_LESS_EQUAL, BINDS_COMPARISON },
	{ "<", OP_LESS, BINDS_COMPARISON },
	{ ">=", OP_GREATER_EQUAL, BINDS_COMPARISON },
	{ ">", OP_GREATER, BINDS_COMPARISON },
	{ "==", OP_EQUAL, BINDS_COMPARISON },
	{ "!=", OP_NOT_EQUAL, BINDS_COMPARISON },
	{ "+", OP_ADD, BINDS_SUM },
	{ "-", OP_SUBTRACT, BINDS_SUM },
	{ "*", OP_MULTIPLY, BINDS_PRODUCT },
	{ "/", OP_DIVIDE, BINDS_PRODUCT },
};

static const struct function {
	const char *name;
	enum operation operation;
	unsigned arguments;
	bool or_more;
} functions[] = {
	{ "min", OP_MIN, 2, true },
	{ "max", OP_MAX, 2, true },
	{ "floor", OP_FLOOR, 1, false },
	{ "ceil", OP_CEIL, 1, false },
	{ "if", OP_IF, 3, false },
	{ "oneof", OP_ONEOF, 2, true },
	{ "between", OP_BETWEEN, 3, false },
	{ "either", OP_EITHER, 2, true },
	{ "at_least", OP_AT_LEAST, 2, false },
	{ "wilson_low", OP_WILSON_LOW, 2, false },
	{ "wilson_high", OP_WILSON_HIGH, 2, false },
	{ "require", OP_REQUIRE, 2, false },
	{ "estimated", OP_ESTIMATED, 1, false },
	{ "known", OP_KNOWN, 1, false },
	{ "supported", OP_SUPPORTED, 1, false },
};

struct formula_parser {
	struct arena *arena;
	const char *cursor;
	const char *const *names;
	size_t name_count;
	unsigned nesting;
	struct error *err;
	const char *number, *number_end; /* The text of the last number. */
};

static struct formula *parse_expression(struct formula_parser *parser, enum precedence weakest);

static bool in_name(char letter)
{
	return isalnum((unsigned char)letter) || letter == '_' || letter == '.';
}

static char peek(struct formula_parser *parser)
{
	parser->cursor += strspn(parser->cursor, " \t\r\n");
	return *parser->cursor;
}

/* Consumes `token` if it comes next. A word has to match a whole name. */
static bool take(struct formula_parser *parser, const char *token)
{
	const size_t length = strlen(token);

	peek(parser);
	if (strncasecmp(parser->cursor, token, length) != 0 ||
	    (in_name(*token) && in_name(parser->cursor[length])))
		return false;
	parser->cursor += length;
	return true;
}

static bool at_comma_in_digits(const struct formula_parser *parser)
{
	return parser->cursor == parser->number_end && parser->cursor[0] == ',' &&
	       isdigit((unsigned char)parser->cursor[1]);
}

static struct formula *refuse_comma(struct formula_parser *parser, const char *number)
{
	error_set(parser->err, -EINVAL,
		  "'%.*s' is ambiguous: write a number as 1000 or 0.5, and a blank after a comma "
		  "between arguments",
		  (int)strspn(number, "0123456789.,"), number);
	return NULL;
}

static struct formula *fail_expecting(struct formula_parser *parser, const char *what)
{
	if (at_comma_in_digits(parser))
		return refuse_comma(parser, parser->number);
	if (peek(parser))
		error_set(parser->err, -EINVAL, "expected %s at '%.20s'", what, parser->cursor);
	else
		error_set(parser->err, -EINVAL, "expected %s at the end of the formula", what);
	return NULL;
}

static struct formula *operation_new(struct formula_parser *parser, enum operation operation,
				     struct formula *operands)
{
	return arena_copy(parser->arena, &(struct formula){ operation, .operands = operands },
			  sizeof(struct formula));
}

static struct formula *parse_number(struct formula_parser *parser)
{
	char *end;
	const double number = strtod(parser->cursor, &end);

	if (in_name(*end) || !isfinite(number))
		return fail_expecting(parser, "a finite number");
	parser->number = parser->cursor;
	parser->cursor = parser->number_end = end;
	return formula_constant(parser->arena, value_measured(number));
}

/* Whether the comma after an argument may be part of a number, as in min(x, 1,000) or
 * max(x, 0,5). Adjacent constants make sense only in oneof(). */
static bool may_split_number(const struct formula_parser *parser, const struct function *function,
			     const struct formula *argument)
{
	struct error ambiguity;

	if (!at_comma_in_digits(parser))
		return false;

	const char *digits = parser->cursor + 1;
	const char *after = digits + strspn(digits, "0123456789");
	const bool thousands = text_check_comma(parser->number, &ambiguity) < 0;

	if (function->operation == OP_ONEOF)
		return thousands && digits[0] == '0';
	return thousands ||
	       (argument->operation == OP_CONSTANT && strchr(",)", after[strspn(after, " ")]));
}

static struct formula *parse_arguments(struct formula_parser *parser,
				       const struct function *function)
{
	struct formula *call = operation_new(parser, function->operation, NULL);
	struct formula **tail = &call->operands;
	const char *split = NULL;
	bool constant = true;
	unsigned count = 0;

	do {
		*tail = parse_expression(parser, BINDS_OR);
		if (!*tail)
			return NULL;
		if (!split && may_split_number(parser, function, *tail))
			split = parser->number;
		constant &= (*tail)->operation == OP_CONSTANT;
		tail = &(*tail)->next;
		count++;
	} while (take(parser, ","));
	if (!take(parser, ")"))
		return fail_expecting(parser, "',' or ')'");
	/* With no argument to spare, every comma has to be a separator. */
	if (split && !constant && count > function->arguments)
		return refuse_comma(parser, split);
	if (count == function->arguments || (function->or_more && count > function->arguments))
		return call;
	error_set(parser->err, -EINVAL, "%s() takes %u%s argument%s, not %u", function->name,
		  function->arguments, function->or_more ? " or more" : "",
		  function->arguments == 1 ? "" : "s", count);
	return NULL;
}

/* "total(x)" is itself a name, which is defined only if x can be summed over time. */
static struct formula *parse_total(struct formula_parser *parser)
{
	const struct formula *count = parse_expression(parser, BINDS_OR);
	char name[MAX_NAME_BYTES + sizeof(FORMULA_TOTAL_NAME)] = "";

	if (!count)
		return NULL;
	if (!take(parser, ")"))
		return fail_expecting(parser, "')'");
	if (count->operation == OP_NAME)
		snprintf(name, sizeof(name), FORMULA_TOTAL_NAME, parser->names[count->name]);

	const size_t index = names_index(parser->names, parser->name_count, name);

	if (index != NAME_NONE)
		return formula_name(parser->arena, index);
	error_set(parser->err, -EINVAL,
		  "total() takes the name of an event, a quantity or a count such as faults");
	return NULL;
}

static struct formula *parse_call(struct formula_parser *parser, const char *name)
{
	struct suggestion suggestion = { .typed = name };

	if (strcasecmp(name, "total") == 0)
		return parse_total(parser);
	suggestion_offer(&suggestion, "total");
	for (size_t i = 0; i < ARRAY_LENGTH(functions); i++) {
		if (strcasecmp(name, functions[i].name) == 0)
			return parse_arguments(parser, &functions[i]);
		suggestion_offer(&suggestion, functions[i].name);
	}
	suggestion_fail(&suggestion, "function", parser->err);
	return NULL;
}

static struct formula *parse_name(struct formula_parser *parser)
{
	char name[MAX_NAME_BYTES + 1] = "";

	for (size_t length = 0; in_name(*parser->cursor); length++) {
		if (length == MAX_NAME_BYTES) {
			error_set(parser->err, -E2BIG, "a name is limited to %d bytes",
				  MAX_NAME_BYTES);
			return NULL;
		}
		name[length] = *parser->cursor++;
	}
	if (take(parser, "("))
		return parse_call(parser, name);

	const size_t index =
		names_find(parser->names, parser->name_count, name, "name", parser->err);

	return index == NAME_NONE ? NULL : formula_name(parser->arena, index);
}

static struct formula *parse_prefixed(struct formula_parser *parser, enum operation operation,
				      enum precedence precedence)
{
	struct formula *operand = parse_expression(parser, precedence);

	return operand ? operation_new(parser, operation, operand) : NULL;
}

static struct formula *parse_operand(struct formula_parser *parser)
{
	if (take(parser, "not"))
		return parse_prefixed(parser, OP_NOT, BINDS_NOT);
	if (take(parser, "-"))
		return parse_prefixed(parser, OP_NEGATE, BINDS_SIGN);
	if (take(parser, "(")) {
		struct formula *inner = parse_expression(parser, BINDS_OR);

		return !inner || take(parser, ")") ? inner : fail_expecting(parser, "')'");
	}
	if (isdigit((unsigned char)peek(parser)) || peek(parser) == '.')
		return parse_number(parser);
	if (in_name(peek(parser)))
		return parse_name(parser);
	return fail_expecting(parser, "a number, a name or '('");
}

static const struct infix *next_infix(struct formula_parser *parser, enum precedence weakest)
{
	for (size_t i = 0; i < ARRAY_LENGTH(infixes); i++)
		if (infixes[i].precedence >= weakest && take(parser, infixes[i].token))
			return &infixes[i];
	return NULL;
}

static struct formula *parse_infixes(struct formula_parser *parser, enum precedence weakest)
{
	struct formula *left = parse_operand(parser);
	const struct infix *infix;
	bool compared = false;

	while (left && (infix = next_infix(parser, weakest))) {
		if (compared && infix->precedence == BINDS_COMPARISON) {
			error_set(parser->err, -EINVAL, "comparisons do not chain; use between()");
			return NULL;
		}
		compared = infix->precedence == BINDS_COMPARISON;
		left->next = parse_infixes(parser, infix->precedence + 1);
		if (!left->next)
			return NULL;
		left = operation_new(parser, infix->operation, left);
	}
	return left;
}

static struct formula *parse_expression(struct formula_parser *parser, enum precedence weakest)
{
	if (parser->nesting > FORMULA_MAX_NESTING) {
		error_set(parser->err, -E2BIG, "a formula is limited to %d levels of nesting",
			  FORMULA_MAX_NESTING);
		return NULL;
	}
	parser->nesting++;

	struct formula *expression = parse_infixes(parser, weakest);

	parser->nesting--;
	return expression;
}

const struct formula *formula_compile(struct arena *arena, const char *text,
				      const char *const *names, size_t name_count,
				      struct error *err)
{
	struct formula_parser parser = {
		arena, text, names, name_count, .err = err, .number = text
	};

	if (strnlen(text, FORMULA_MAX_BYTES + 1) > FORMULA_MAX_BYTES) {
		error_set(err, -E2BIG, "a formula is limited to %d bytes", FORMULA_MAX_BYTES);
		return NULL;
	}

	const struct formula *formula = parse_expression(&parser, BINDS_OR);

	return formula && peek(&parser) ? fail_expecting(&parser, "an operator") : formula;
}
