/* Arithmetic over named values. No I/O and no global state. doc/data-files.md has the syntax. */
#ifndef STALLTOP_METRIC_FORMULA_H
#define STALLTOP_METRIC_FORMULA_H

#include "stalltop/base/memory.h"
#include "stalltop/model/value.h"

#define FORMULA_MAX_BYTES 2048
#define FORMULA_MAX_NESTING 32

/* Immutable. It lives in the arena that it was made in. */
struct formula;

/* The value of the name with this index. */
typedef struct value formula_lookup(void *context, size_t name);
typedef void formula_visitor(void *context, size_t name);

/* The name that `total(x)` is looked up by. */
#define FORMULA_TOTAL_NAME "total(%s)"

/* A name matches in any case, and becomes its first index in `names`, which is not kept. On
 * failure, returns NULL and fills `err`. */
const struct formula *formula_compile(struct arena *arena, const char *text,
				      const char *const *names, size_t name_count,
				      struct error *err);
const struct formula *formula_constant(struct arena *arena, struct value value);
const struct formula *formula_name(struct arena *arena, size_t name);

/* Looks up only the names that the result depends on. It has the worst quality among them, and is
 * too_few where arithmetic would give no finite number. */
struct value formula_eval(const struct formula *formula, formula_lookup *lookup, void *context);

/* A copy with everything worked out that can be, and without the branches that cannot be taken.
 * `lookup` gives the names that never change, and QUALITY_PENDING for the others. */
const struct formula *formula_fold(struct arena *arena, const struct formula *formula,
				   formula_lookup *lookup, void *context);

/* A copy with each name replaced by its entry in `definitions`, where that is not NULL. */
const struct formula *formula_expand(struct arena *arena, const struct formula *formula,
				     const struct formula *const *definitions);

/* The value of a formula that has been folded away, or QUALITY_PENDING if it still varies. */
struct value formula_fixed_value(const struct formula *formula);

/* Visits each use of a name, but only in the first alternative of an either(). */
void formula_visit(const struct formula *formula, formula_visitor *visit, void *context);

/* Visits every use of a name, with the number of operations above it. */
typedef void formula_walker(void *context, size_t name, size_t depth);
void formula_walk(const struct formula *formula, formula_walker *visit, void *context);

/* How many numbers, names and operations formula_expand() would give. */
size_t formula_expanded_size(const struct formula *formula,
			     const struct formula *const *definitions);

static inline bool formula_holds(struct value condition)
{
	return value_known(condition) && condition.number != 0;
}

#endif
