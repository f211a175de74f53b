/* tiptop's expressions. Shifts, bit operations and sums share one level of precedence. */
#ifndef STALLTOP_COMPAT_TIPTOP_RC_EXPRESSION_H
#define STALLTOP_COMPAT_TIPTOP_RC_EXPRESSION_H

#include <stdint.h>

#include "stalltop/base/error.h"

#define EXPRESSION_MAX_NESTING 24

/* The value of a counter's `config`. */
int expression_to_config(const char *text, uint64_t *config, struct error *err);

/* The event that an alias stands for, or NULL. */
typedef const char *alias_lookup(void *context, const char *alias);

/* A column's `expr` as a formula, which the caller frees. On failure, NULL with `err` filled. */
char *expression_to_formula(const char *text, alias_lookup *lookup, void *context,
			    struct error *err);

#endif
