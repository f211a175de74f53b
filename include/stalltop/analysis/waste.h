/* Which verdict covers a process's CPU time, and how much of that time is wasted. The headline and
 * the metrics for Prometheus both add up their totals with this. */
#ifndef STALLTOP_ANALYSIS_WASTE_H
#define STALLTOP_ANALYSIS_WASTE_H

#include "stalltop/analysis/frame.h"

/* Returns whichever of the two rows judges the process, or NULL if neither does. The program's
 * verdict covers its light members, but does not clear one that is flagged. */
const struct frame_row *waste_judging_row(const struct frame_row *program,
					  const struct frame_row *process);

/* Returns the share of the row's CPU time that is lost to its verdict, from 0 to 1. */
struct value waste_share(const struct frame *frame, const struct frame_row *row);

bool row_has_flagged_verdict(const struct frame_row *row);

#endif
