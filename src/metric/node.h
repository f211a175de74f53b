/* The tree of a formula, which parse.c builds and formula.c evaluates. */
#ifndef STALLTOP_METRIC_NODE_H
#define STALLTOP_METRIC_NODE_H

#include "stalltop/metric/formula.h"

enum operation {
	OP_CONSTANT,
	OP_NAME,
	/* These can have a value even if an operand is absent. */
	OP_AND,
	OP_OR,
	OP_IF,
	OP_EITHER,
	OP_KNOWN,
	OP_SUPPORTED,
	/* From here on, an absent operand makes the result absent. */
	OP_REQUIRE,
	OP_NOT,
	OP_NEGATE,
	OP_ESTIMATED,
	OP_FLOOR,
	OP_CEIL,
	OP_ADD,
	OP_SUBTRACT,
	OP_MULTIPLY,
	OP_DIVIDE,
	OP_LESS,
	OP_LESS_EQUAL,
	OP_GREATER,
	OP_GREATER_EQUAL,
	OP_EQUAL,
	OP_NOT_EQUAL,
	OP_MIN,
	OP_MAX,
	OP_AT_LEAST,
	OP_ONEOF,
	OP_BETWEEN,
	OP_WILSON_LOW,
	OP_WILSON_HIGH,
};

struct formula {
	enum operation operation;
	struct value value; /* OP_CONSTANT */
	size_t name;	    /* OP_NAME */
	struct formula *operands;
	struct formula *next; /* The parent's next operand. */
};

#endif
