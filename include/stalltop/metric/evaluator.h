/* Columns and verdicts from counts. Each formula is worked out at most once, when it is needed. */
#ifndef STALLTOP_METRIC_EVALUATOR_H
#define STALLTOP_METRIC_EVALUATOR_H

#include "stalltop/metric/counts.h"

struct judgement {
	const struct verdict *verdict; /* NULL if no rule holds. */
	const char *reason;	       /* The rule's, as a sentence. */
	enum quality quality;	       /* Of the evidence, or why there is no verdict. */
	bool undecided;		       /* There is an estimate, and it points neither way. */
};

/* For one thread at a time. */
struct evaluator;

struct evaluator *evaluator_new(const struct metrics *metrics);
void evaluator_free(struct evaluator *evaluator); /* Accepts NULL. */

/* What the calls below are about. `counts` must last until the next selection. */
void evaluator_select(struct evaluator *evaluator, const struct counts *counts);

/* Only for a column with FIELD_NONE. */
struct value evaluator_column(struct evaluator *evaluator, const struct column *column);
bool evaluator_warns(struct evaluator *evaluator, const struct column *column);
struct judgement evaluator_judge(struct evaluator *evaluator);

/* The sets worth counting next, going by these counts. */
set_mask evaluator_drilldown_rules(struct evaluator *evaluator);

#endif
