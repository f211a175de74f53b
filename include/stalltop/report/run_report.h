/* The report of stat and explain: one program's figures, verdict and advice. */
#ifndef STALLTOP_REPORT_RUN_REPORT_H
#define STALLTOP_REPORT_RUN_REPORT_H

#include "stalltop/report/report.h"
#include "stalltop/report/run_input.h"

/* Sums of counts over the runs go through the live table's formulas and rules. */
struct report *run_report(const struct run_input *input);

/* The share of the time on its kind of core that a group of the plan was counted for. Absent if
 * there was no such time. */
struct value run_counted_pct(const struct run_input *input, size_t group);

#endif
