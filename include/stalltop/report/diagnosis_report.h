/* The sections of a diagnosis, which stat, explain and the detail pane share. Each is left out if
 * it has nothing to say. */
#ifndef STALLTOP_REPORT_DIAGNOSIS_REPORT_H
#define STALLTOP_REPORT_DIAGNOSIS_REPORT_H

#include "stalltop/metric/diagnosis.h"
#include "stalltop/report/report.h"

/* Adds the top-down tree, and the parts of the CPU time. `pointer` is one column wide, and marks
 * the path to the bottleneck. */
void diagnosis_report_time(struct report *parent, const struct diagnosis *diagnosis,
			   const char *pointer);
void diagnosis_report_misses(struct report *parent, const struct diagnosis *diagnosis);

/* Adds the advice and the caveats. */
void diagnosis_report_advice(struct report *parent, const struct diagnosis *diagnosis);

#endif
