/* Evaluates a counter's config, and rewrites a column's expr as a formula. */
#include "tiptoprc.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "stalltop/base/text.h"
#include "stalltop/metric/formula.h"

#define DIGITS "0123456789"
#define TOKEN_SIZE 128
#define MAX_NESTING 24

struct expression_parser {
	const char *rest;
	char token[TOKEN_SIZE]; /* Empty at the end. */
	int depth;
	struct error *err;
	/* Only for a formula. */
	FILE *out;
	alias_lookup *lookup;
	void *context;
};

static size_t decimal_length(const char *text)
{
	const char *end = text + strspn(text, DIGITS);

	if (end[0] == '.' && isdigit((unsigned char)end[1]))
		end += 1 + strspn(end + 1, DIGITS);
	if (tolower((unsigned char)*end) == 'e') {
		const char *exponent = end + 1 + (end[1] == '+' || end[1] == '-');

		if (isdigit((unsigned char)*exponent))
			end = exponent + strspn(exponent, DIGITS);
	}
	return (size_t)(end - text);
}

static bool is_hex(const char *text)
{
	return strncasecmp(text, "0x", 2) == 0 && isxdigit((unsigned char)text[2]);
}

static size_t token_length(const char *text)
{
	size_t length = *text != '\0';

	if (is_hex(text))
		return 2 + strspn(text + 2, DIGITS "abcdefABCDEF");
	if (isdigit((unsigned char)*text))
		return decimal_length(text);
	while (isalpha((unsigned char)*text) &&
	       (isalnum((unsigned char)text[length]) || text[length] == '_'))
		length++;
	return length;
}

/* An overlong token comes in pieces, of which the second is unexpected. */
static void advance(struct expression_parser *parser)
{
	const char *start = parser->rest + strspn(parser->rest, " \t\r\n");

	snprintf(parser->token, TOKEN_SIZE, "%.*s", (int)token_length(start), start);
	parser->rest = start + strlen(parser->token);
}

static bool is_at(const struct expression_parser *parser, const char *token)
{
	return strcmp(parser->token, token) == 0;
}

static bool accept(struct expression_parser *parser, const char *token)
{
	if (!is_at(parser, token))
		return false;
	advance(parser);
	return true;
}

static bool is_at_bit_operator(const struct expression_parser *parser)
{
	return is_at(parser, "and") || is_at(parser, "or") || is_at(parser, "|") ||
	       is_at(parser, "shl") || is_at(parser, "shr");
}

static bool is_at_arithmetic(const struct expression_parser *parser)
{
	return parser->token[0] && strchr("+-*/", parser->token[0]);
}

static int unexpected(const struct expression_parser *parser)
{
	if (!parser->token[0])
		return error_set(parser->err, -EINVAL, "the expression ends too soon");
	return error_set(parser->err, -EINVAL, "unexpected '%s'", parser->token);
}

static int descend(struct expression_parser *parser)
{
	if (++parser->depth > MAX_NESTING)
		return error_set(parser->err, -E2BIG, "brackets are limited to %d levels",
				 MAX_NESTING);
	return 0;
}

static int ascend(struct expression_parser *parser)
{
	parser->depth--;
	return accept(parser, ")") ? 0 : unexpected(parser);
}

/* A name is only a number: tiptop itself saves software event 1 as INSTRUCTIONS. */
static int read_config_name(const struct expression_parser *parser, uint64_t *value)
{
	static const char *const groups[][7] = {
		{ "CPU_CYCLES", "INSTRUCTIONS", "CACHE_REFERENCES", "CACHE_MISSES",
		  "BRANCH_INSTRUCTIONS", "BRANCH_MISSES", "BUS_CYCLES" },
		{ "L1D", "L1I", "LL", "DTLB", "ITLB", "BPU" },
		{ "OP_READ", "OP_WRITE", "OP_PREFETCH" },
		{ "RESULT_ACCESS", "RESULT_MISS" },
	};
	struct suggestion nearest = { .typed = parser->token };

	for (size_t group = 0; group < ARRAY_LENGTH(groups); group++) {
		for (*value = 0; *value < ARRAY_LENGTH(*groups) && groups[group][*value];
		     ++*value) {
			if (strcasecmp(parser->token, groups[group][*value]) == 0)
				return 0;
			suggestion_offer(&nearest, groups[group][*value]);
		}
	}
	return suggestion_fail(&nearest, "event name", parser->err);
}

static int read_integer(const struct expression_parser *parser, uint64_t *value)
{
	char *end;

	errno = 0;
	*value = strtoull(parser->token, &end, is_hex(parser->token) ? 16 : 10);
	if (errno || *end)
		return error_set(parser->err, -EINVAL, "'%s' is not a whole number of 64 bits",
				 parser->token);
	return 0;
}

static int read_config(struct expression_parser *parser, uint64_t *value);

static int read_config_factor(struct expression_parser *parser, uint64_t *value)
{
	const unsigned char first = (unsigned char)parser->token[0];

	if (accept(parser, "("))
		return descend(parser) < 0 || read_config(parser, value) < 0 ? parser->err->code
									     : ascend(parser);
	if (!isalnum(first))
		return unexpected(parser);

	const int result = (isdigit(first) ? read_integer : read_config_name)(parser, value);

	advance(parser);
	return result;
}

static int read_config(struct expression_parser *parser, uint64_t *value)
{
	if (read_config_factor(parser, value) < 0)
		return parser->err->code;
	while (is_at_bit_operator(parser)) {
		const bool masks = is_at(parser, "and");
		const bool left = is_at(parser, "shl"), right = is_at(parser, "shr");
		uint64_t operand = 0;

		advance(parser);
		if (read_config_factor(parser, &operand) < 0)
			return parser->err->code;
		if (!left && !right)
			*value = masks ? *value & operand : *value | operand;
		else if (operand < 64)
			*value = left ? *value << operand : *value >> operand;
		else
			return error_set(parser->err, -ERANGE, "a shift is limited to 63 bits");
	}
	if (is_at_arithmetic(parser))
		return error_set(parser->err, -EINVAL, "config takes bit operators, not '%s'",
				 parser->token);
	return 0;
}

int expression_to_config(const char *text, uint64_t *config, struct error *err)
{
	struct expression_parser parser = { .rest = text, .err = err };

	advance(&parser);
	if (read_config(&parser, config) < 0)
		return err->code;
	return parser.token[0] ? unexpected(&parser) : 0;
}

static int write_name(struct expression_parser *parser, bool delta)
{
	static const char *const variables[][2] = {
		{ "CPU_TOT", "cpu_pct" },
		{ "CPU_SYS", "sys_pct" },
		{ "CPU_USER", "max(0, cpu_pct - sys_pct)" },
		{ "PROC_ID", "last_cpu" },
	};

	if (!isalpha((unsigned char)parser->token[0]))
		return unexpected(parser);
	for (size_t i = 0; i < ARRAY_LENGTH(variables); i++) {
		if (accept(parser, variables[i][0])) {
			fputs(variables[i][1], parser->out);
			return 0;
		}
	}

	const char *event = parser->lookup(parser->context, parser->token);

	if (!event)
		return error_set(parser->err, -ENOENT, "the screen has no counter '%s'",
				 parser->token);
	fprintf(parser->out, delta ? "%s" : "total(%s)", event);
	advance(parser);
	return 0;
}

static int write_sum(struct expression_parser *parser);

static int write_factor(struct expression_parser *parser)
{
	if (accept(parser, "(")) {
		fputc('(', parser->out);
		if (descend(parser) < 0 || write_sum(parser) < 0)
			return parser->err->code;
		fputc(')', parser->out);
		return ascend(parser);
	}
	if (accept(parser, "delta")) {
		if (!accept(parser, "("))
			return unexpected(parser);
		return descend(parser) < 0 || write_name(parser, true) < 0 ? parser->err->code
									   : ascend(parser);
	}
	if (!isdigit((unsigned char)parser->token[0]))
		return write_name(parser, false);
	errno = 0;
	if (is_hex(parser->token) || !isfinite(strtod(parser->token, NULL)) || errno)
		return error_set(parser->err, -EINVAL, "expr takes decimal numbers, not '%s'",
				 parser->token);
	fputs(parser->token, parser->out);
	advance(parser);
	return 0;
}

/* The four operators that are allowed here bind as they do in a formula. */
static int write_sum(struct expression_parser *parser)
{
	while (write_factor(parser) == 0) {
		if (is_at_bit_operator(parser))
			return error_set(parser->err, -EINVAL, "expr takes + - * and /, not '%s'",
					 parser->token);
		if (!is_at_arithmetic(parser))
			return 0;
		fprintf(parser->out, " %s ", parser->token);
		advance(parser);
	}
	return parser->err->code;
}

char *expression_to_formula(const char *text, alias_lookup *lookup, void *context,
			    struct error *err)
{
	struct expression_parser parser = {
		.rest = text, .err = err, .lookup = lookup, .context = context
	};
	char *formula;
	size_t length;

	parser.out = xopen_memstream(&formula, &length);
	advance(&parser);

	int result = write_sum(&parser);

	fclose(parser.out);
	if (result == 0 && parser.token[0])
		result = unexpected(&parser);
	if (result == 0 && length > FORMULA_MAX_BYTES)
		result = error_set(err, -E2BIG, "as a formula it is longer than %d bytes",
				   FORMULA_MAX_BYTES);
	if (result == 0)
		return formula;
	free(formula);
	return NULL;
}
