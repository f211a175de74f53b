/* Pairs the metrics and functions of two reports, decides which is better, and tests --fail-if. */
#include "comparison.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "stalltop/metric/formula.h"

#define SIGNIFICANCE 0.05
#define MAX_FUNCTIONS 10

/* The metrics that decide which report is better, in order of preference.
 * The output of perf stat may lack the elapsed time. */
static const struct decider {
	const char *id, *name;
} deciders[] = {
	{ "estimated_cycles", "estimated cycles" },
	{ "elapsed_s", "elapsed time" },
	{ "cpu_s", "CPU time" },
};

static struct value change_pct(struct value before, struct value after)
{
	const enum quality quality = quality_worst(before.quality, after.quality);
	const double pct = before.number == after.number
				   ? 0
				   : 100 * (after.number - before.number) / fabs(before.number);

	return isfinite(pct) ? (struct value){ pct, quality }
			     : value_absent(quality_worst(quality, QUALITY_TOO_FEW));
}

/* One of the two may be NULL. */
static void add_change(struct changes *changes, const struct saved_metric *before,
		       const struct saved_metric *after)
{
	static const struct saved_metric missing = { .value.quality = QUALITY_UNSUPPORTED };
	const struct saved_metric *from = before ? before : &missing;
	const struct saved_metric *to = after ? after : &missing;
	const struct value p_value = stats_p_value(&from->stats, &to->stats);

	*ARRAY_PUSH(changes->list, changes->count) = (struct change){
		.id = before ? from->id : to->id,
		.before = from->value,
		.after = to->value,
		.pct = change_pct(from->value, to->value),
		.p_value = p_value,
		.beyond_noise = value_known(p_value) && p_value.number < SIGNIFICANCE,
	};
}

static const struct saved_metric *find(const struct saved_metrics *metrics, const char *id)
{
	for (size_t i = 0; i < metrics->count; i++)
		if (strcmp(metrics->list[i].id, id) == 0)
			return &metrics->list[i];
	return NULL;
}

static void pair_metrics(struct changes *changes, const struct saved_metrics *before,
			 const struct saved_metrics *after)
{
	for (size_t i = 0; i < before->count; i++)
		add_change(changes, &before->list[i], find(after, before->list[i].id));
	for (size_t i = 0; i < after->count; i++)
		if (!find(before, after->list[i].id))
			add_change(changes, NULL, &after->list[i]);
}

static double size_of(const struct change *change)
{
	return fabs(change->after.number - change->before.number);
}

static int largest_first(const void *left, const void *right)
{
	const struct change *a = left, *b = right;

	return size_of(a) != size_of(b) ? COMPARE(size_of(b), size_of(a)) : strcmp(a->id, b->id);
}

static void pair_functions(struct changes *changes, const struct saved_metrics *before,
			   const struct saved_metrics *after)
{
	for (size_t b = 0, a = 0; b < before->count || a < after->count;) {
		int order = b < before->count ? -1 : 1;

		if (b < before->count && a < after->count)
			order = strcmp(before->list[b].id, after->list[a].id);
		add_change(changes, order <= 0 ? &before->list[b] : NULL,
			   order >= 0 ? &after->list[a] : NULL);
		b += order <= 0;
		a += order >= 0;
	}
	ARRAY_SORT(changes->list, changes->count, largest_first);
	while (changes->count > MAX_FUNCTIONS ||
	       (changes->count > 0 && size_of(&changes->list[changes->count - 1]) == 0))
		changes->count--;
}

static const char *describe_noise(struct comparison *comparison, const struct change *change)
{
	const double p = change->p_value.number;

	if (comparison->before->simulated)
		return ", in a simulation";
	if (!value_known(change->p_value))
		return ". The noise is unknown: that takes stat -r for both";
	if (p < 0.001)
		return ", which is beyond the noise (p < 0.001)";
	return arena_printf(&comparison->arena, ", which is %s the noise (p = %.3f)",
			    change->beyond_noise ? "beyond" : "within", p);
}

static void decide_by(struct comparison *comparison, const struct change *change, const char *name)
{
	const double pct = change->pct.number;
	const char *finding = pct < 0 ? "After is better" : "After is worse";

	comparison->decided_by = change->id;
	comparison->better = pct < 0 ? "after" : "before";
	if (pct == 0 || (value_known(change->p_value) && !change->beyond_noise)) {
		comparison->better = "neither";
		finding = "Neither is better";
	}
	comparison->summary = arena_printf(&comparison->arena, "%s: %s %s by %.1f%%%s.", finding,
					   name, pct == 0 ? "changed" : (pct < 0 ? "fell" : "rose"),
					   fabs(pct), describe_noise(comparison, change));
}

/* Returns why there is no decision, or NULL. */
static const char *decide(struct comparison *comparison)
{
	if (comparison->before->failed || comparison->after->failed)
		return "a run failed or was interrupted";
	if (comparison->before->attached || comparison->after->attached)
		return "with -p, the time is that of the watch and not of the work";
	for (size_t i = 0; i < ARRAY_LENGTH(deciders); i++) {
		for (size_t m = 0; m < comparison->metrics.count; m++) {
			const struct change *change = &comparison->metrics.list[m];

			if (strcmp(change->id, deciders[i].id) == 0 && value_known(change->pct)) {
				decide_by(comparison, change, deciders[i].name);
				return NULL;
			}
		}
	}
	return comparison->before->simulated ? "a report has no estimated cycles"
					     : "a report has no time";
}

int comparison_make(struct comparison *comparison, const struct saved_report *before,
		    const struct saved_report *after, struct error *err)
{
	*comparison = (struct comparison){ .before = before, .after = after };
	if (before->simulated != after->simulated)
		return error_set(
			err, -EINVAL,
			"%s is from %s and %s from %s: a simulation cannot be compared with "
			"a measurement",
			before->name, before->origin, after->name, after->origin);
	pair_metrics(&comparison->metrics, &before->metrics, &after->metrics);
	pair_functions(&comparison->functions, &before->functions, &after->functions);
	saved_compare_conditions(comparison);

	const char *obstacle = decide(comparison);

	if (obstacle)
		comparison->summary = arena_printf(&comparison->arena,
						   "Which is better cannot be told: %s.", obstacle);
	return 0;
}

void comparison_release(struct comparison *comparison)
{
	arena_free(&comparison->arena);
	free(comparison->metrics.list);
	free(comparison->functions.list);
}

/* A formula's names are each metric's ID with each of these prefixes, in this order. */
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

int comparison_test(struct comparison *comparison, const char *text, struct error *err)
{
	const size_t count = comparison->metrics.count * PREFIXES;
	struct arena *arena = &comparison->arena;
	const char **names = arena_alloc(arena, count * ELEMENT_SIZE(names));
	struct guard_names guard = { .metrics = &comparison->metrics, .names = names };

	for (size_t i = 0; i < count; i++)
		names[i] = arena_printf(arena, "%s.%s", prefixes[i % PREFIXES],
					comparison->metrics.list[i / PREFIXES].id);

	const struct formula *formula = formula_compile(arena, text, names, count, err);

	if (!formula)
		return -EINVAL;

	const struct value outcome = formula_eval(formula, look_up, &guard);

	if (comparison->before->failed || comparison->after->failed)
		return error_set(err, -ENODATA,
				 "cannot be decided: a run failed or was interrupted");
	if (value_known(outcome))
		return formula_holds(outcome);
	if (!guard.absent)
		return error_set(err, -ENODATA,
				 "cannot be decided: its arithmetic gives no number");
	return error_set(err, -ENODATA, "cannot be decided: %s is absent (%s)", guard.absent,
			 quality_label(outcome.quality));
}
