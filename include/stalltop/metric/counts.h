/* Counts are what formulas are evaluated over. They mean the same on every CPU. A normalizer makes
 * them from a task's readings, an aggregate adds up rows, a cumulative adds up intervals, and an
 * evaluator derives columns and verdicts. */
#ifndef STALLTOP_METRIC_COUNTS_H
#define STALLTOP_METRIC_COUNTS_H

#include "stalltop/metric/metrics.h"
#include "stalltop/model/snapshot.h"

/* Why a row gets less CPU time than it asks for. The first that holds is given. */
enum limit {
	LIMIT_NONE,
	LIMIT_QUOTA,
	LIMIT_CPUS,
	LIMIT_COUNT
};

struct limit_info {
	const char *id, *label;
	const char *symbol;	  /* Holds in formulas while the row has this limit. */
	const char *when, *stays; /* The terms that give it, and that keep it. */
	const char *help;
};

const struct limit_info *limit_info(enum limit limit); /* All are NULL for LIMIT_NONE. */

struct limit_result {
	enum limit limit;
	enum quality quality; /* If it is absent, LIMIT_NONE only means that none is known. */
};

/* All that formulas know about a task, or a sum of tasks. It owns nothing. */
struct counts {
	const struct value *figures;	/* FIGURE_COUNT of them. */
	const char *const *attributes;	/* ATTRIBUTE_COUNT of them, or NULL if there is none. */
	const struct value *quantities; /* metrics_quantity_count() of them. */
	/* If not NULL, what a sum takes in their place. A light task has its part of the drill-down
	 * of its program's light tasks, which is right in a sum but not for the task alone. */
	const struct value *pooled_quantities;
	/* metrics_total_count() of them. NULL if this interval is all that there is. */
	const struct value *totals;
	struct value measured_seconds;	/* The CPU time in which the counters really ran. */
	double seconds;			/* The interval. */
	struct limit_result limited_by; /* Set once the row has been judged. */
	bool kernel_mode;
	bool whole_run; /* They cover a run of `stat` or `explain`, and not one interval of many. */
};

static inline const char *counts_attribute(const struct counts *counts, enum attribute attribute)
{
	return counts->attributes ? counts->attributes[attribute] : NULL;
}

/* Maps each quantity to the plan's groups that count its events. Not thread-safe. */
struct normalizer;

/* Retains `plan`. */
struct normalizer *normalizer_new(const struct metrics *metrics, const struct plan *plan);
void normalizer_free(struct normalizer *normalizer); /* Accepts NULL. */

/* The result points into `task`, and into `arena` or the normalizer. Nothing is allocated for a
 * task that did not run. */
struct counts normalizer_read(struct normalizer *normalizer, const struct task_sample *task,
			      double seconds, struct arena *arena);

/* A sum of rows, by the rules in model/figure.h. If some members lack a value, the sum is
 * extrapolated, provided that the others have a third of the CPU time, or for a drill-down
 * quantity MIN_DRILLDOWN_COVERAGE of it. Otherwise it is absent. */
struct aggregate;

struct aggregate *aggregate_new(const struct metrics *metrics);
void aggregate_free(struct aggregate *aggregate); /* Accepts NULL. */
void aggregate_clear(struct aggregate *aggregate);
void aggregate_add(struct aggregate *aggregate, const struct counts *member);

/* Adds what the member would have counted in `seconds` at its own rates, so that the rates of the
 * sum are the sums of its members'. */
void aggregate_add_rates(struct aggregate *aggregate, const struct counts *member, double seconds);

/* Adds the figures that are OVER_ROWS_PROCESS, which the two above leave out. Call it for every
 * process, idle ones included, or for none, which leaves them pending. A thread adds no memory of
 * its own, so never pass one. */
void aggregate_add_process(struct aggregate *aggregate, const struct task_sample *process);

/* The result lasts until the aggregate changes. Without members it is pending. */
struct counts aggregate_result(struct aggregate *aggregate, double seconds);

/* One row's counts over all its intervals so far. Release it with free(). */
struct cumulative;

struct cumulative *cumulative_new(const struct metrics *metrics);

/* Adds an interval, and gives `counts` its totals in `arena`. Intervals without a count are
 * extrapolated like the members of an aggregate. */
void cumulative_advance(struct cumulative *cumulative, const struct metrics *metrics,
			struct counts *counts, struct arena *arena);

struct verdict_result {
	const struct verdict *verdict; /* NULL if no rule holds. */
	const char *reason;	       /* The rule's reason, as a sentence. */
	enum quality quality;	       /* Of the evidence, or why there is no verdict. */
	bool undecided;		       /* There is an estimate, and it points neither way. */
	const struct formula *stays;   /* The rule's, for evaluator_upholds(). May be NULL. */
};

/* Evaluates columns and verdicts lazily, and at most once for each row. Not thread-safe. */
struct evaluator;

struct evaluator *evaluator_new(const struct metrics *metrics);
void evaluator_free(struct evaluator *evaluator); /* Accepts NULL. */

/* Selects the row for the calls below. `counts` must last until the next selection. */
void evaluator_select(struct evaluator *evaluator, const struct counts *counts);

/* Selects a row that has been judged. Its waste is then that of `shown`, which hysteresis may have
 * kept, and not that of the verdict that the counts alone would get. */
void evaluator_select_judged(struct evaluator *evaluator, const struct counts *counts,
			     const struct verdict_result *shown);

/* The first two take only a column that has a formula. */
struct value evaluator_column(struct evaluator *evaluator, const struct column *column);
bool evaluator_warns(struct evaluator *evaluator, const struct column *column);
struct verdict_result evaluator_judge(struct evaluator *evaluator);

/* Whether the row is still within the margin of the rule that gave it `earlier`. */
bool evaluator_upholds(struct evaluator *evaluator, const struct verdict_result *earlier);

/* The same two for the row's limit. */
struct limit_result evaluator_find_limit(struct evaluator *evaluator);
bool evaluator_upholds_limit(struct evaluator *evaluator, enum limit limit);

/* Returns the event sets that are worth counting next for this row. */
set_mask evaluator_drilldown_rules(struct evaluator *evaluator);

#endif
