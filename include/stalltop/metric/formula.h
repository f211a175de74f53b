/* Arithmetic over named values. No I/O and no global state. doc/data-files.md has the syntax. */
#ifndef STALLTOP_METRIC_FORMULA_H
#define STALLTOP_METRIC_FORMULA_H

#include "stalltop/base/memory.h"
#include "stalltop/model/value.h"

#define FORMULA_MAX_BYTES 2048
#define FORMULA_MAX_NESTING 32

/* The name under which `total(x)` is looked up. */
#define FORMULA_TOTAL_NAME "total(%s)"

/* A formula lives in the arena that it was made in, and never changes. */
struct formula;

/* One occurrence of a name in a formula. */
struct formula_use {
	size_t name;
	size_t depth;  /* The number of operations above it. */
	bool fallback; /* It is in an either(), and not in the first alternative. */
	struct formula_use *next;
};

/* Returns the value of the name with this index. */
typedef struct value formula_lookup(void *context, size_t name);

/* Each name, in any letter case, becomes its first index in `names`, which is not kept. On failure,
 * returns NULL and fills `err`. */
const struct formula *formula_compile(struct arena *arena, const char *text,
				      const char *const *names, size_t name_count,
				      struct error *err);
struct formula *formula_constant(struct arena *arena, struct value value);
struct formula *formula_name(struct arena *arena, size_t name);

/* Looks up only the names that the result depends on. The result has the worst quality among them,
 * and is QUALITY_TOO_FEW where arithmetic would give no finite number. */
struct value formula_eval(const struct formula *formula, formula_lookup *lookup, void *context);

/* Returns a copy in which each name is replaced by its entry in `definitions` unless that is NULL,
 * constant parts are evaluated, and branches that cannot be taken are dropped. */
struct formula *formula_fold(struct arena *arena, const struct formula *formula,
			     const struct formula *const *definitions);

/* Returns the number of nodes that the formula has once its names are replaced in that way. */
size_t formula_expanded_size(const struct formula *formula,
			     const struct formula *const *definitions);

/* Returns the value of a constant formula, or QUALITY_PENDING for any other. */
struct value formula_fixed_value(const struct formula *formula);

/* Lists the names in the formula from left to right. Returns NULL if it has none. */
const struct formula_use *formula_uses(struct arena *arena, const struct formula *formula);

static inline bool formula_holds(struct value condition)
{
	return value_known(condition) && condition.number != 0;
}

#endif
