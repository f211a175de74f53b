/* Evaluates the formula of --fail-if. */
#include <errno.h>
#include <stdlib.h>

#include "comparison.h"
#include "stalltop/metric/formula.h"

/* Each metric has a name for each of these, in this order. */
static const char *const prefixes[] = { "before", "after", "change", "p" };

#define PREFIXES ARRAY_LENGTH(prefixes)

struct guard_names {
	const struct changes *metrics;
	const char **names;
	const char *absent; /* The last name that was looked up and had no value. */
};

static struct value look_up(void *context, size_t name)
{
	struct guard_names *guard = context;
	const struct change *change = &guard->metrics->list[name / PREFIXES];
	const struct value values[PREFIXES] = { change->before, change->after, change->pct,
						change->p_value };

	if (!value_known(values[name % PREFIXES]))
		guard->absent = guard->names[name];
	return values[name % PREFIXES];
}

static int judge(const struct comparison *comparison, const struct formula *formula,
		 struct guard_names *guard, struct error *err)
{
	const struct value outcome = formula_eval(formula, look_up, guard);

	if (comparison->before->failed || comparison->after->failed)
		return error_set(err, -ENODATA,
				 "cannot be decided: a run failed or was interrupted");
	if (value_known(outcome))
		return formula_holds(outcome);
	if (!guard->absent)
		return error_set(err, -ENODATA,
				 "cannot be decided: its arithmetic gives no number");
	return error_set(err, -ENODATA, "cannot be decided: %s is absent (%s)", guard->absent,
			 quality_label(outcome.quality));
}

int comparison_test(const struct comparison *comparison, const char *text, struct error *err)
{
	const size_t count = comparison->metrics.count * PREFIXES;
	struct arena arena = { 0 };
	struct guard_names guard = { &comparison->metrics,
				     arena_alloc(&arena, count * sizeof(char *)), NULL };

	for (size_t i = 0; i < count; i++)
		guard.names[i] = arena_printf(&arena, "%s.%s", prefixes[i % PREFIXES],
					      comparison->metrics.list[i / PREFIXES].id);

	const struct formula *formula = formula_compile(&arena, text, guard.names, count, err);
	const int result = formula ? judge(comparison, formula, &guard, err) : -EINVAL;

	arena_free(&arena);
	return result;
}
