/* One column of one task. */
#ifndef STALLTOP_ANALYSIS_CELL_H
#define STALLTOP_ANALYSIS_CELL_H

#include "stalltop/analysis/row_store.h"

/* The evaluator must have the source's counts selected. */
struct cell cell_compute(struct evaluator *evaluator, const struct row_source *source,
			 const struct column *column);

/* Negative if `a` is the smaller, or the less severe. Both must be known. */
int cell_compare(const struct cell *a, const struct cell *b);

#endif
