/* Evaluates columns and verdicts over counts, lazily and at most once for each row. */
#ifndef STALLTOP_METRIC_EVALUATOR_H
#define STALLTOP_METRIC_EVALUATOR_H

#include "stalltop/metric/counts.h"

struct judgement {
	const struct verdict *verdict; /* NULL if no rule holds. */
	const char *reason;	       /* The rule's reason, as a sentence. */
	enum quality quality;	       /* Of the evidence, or why there is no verdict. */
	bool undecided;		       /* There is an estimate, and it points neither way. */
};

/* Not thread-safe. */
struct evaluator;

struct evaluator *evaluator_new(const struct metrics *metrics);
void evaluator_free(struct evaluator *evaluator); /* Accepts NULL. */

/* Selects the row for the calls below. `counts` must last until the next selection. */
void evaluator_select(struct evaluator *evaluator, const struct counts *counts);

/* The first two take only a column that has a formula. */
struct value evaluator_column(struct evaluator *evaluator, const struct column *column);
bool evaluator_warns(struct evaluator *evaluator, const struct column *column);
struct judgement evaluator_judge(struct evaluator *evaluator);

/* Returns the event sets that are worth counting next for this row. */
set_mask evaluator_drilldown_rules(struct evaluator *evaluator);

#endif
