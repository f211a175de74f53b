/* A file's counts as the groups and readings that stalltop itself would have taken. */
#ifndef STALLTOP_CMD_EXPLAIN_PLAN_H
#define STALLTOP_CMD_EXPLAIN_PLAN_H

#include "match.h"

/* Adds to the result's plan and run. `matches` has an element for each core type. `per_cpu` says
 * that perf counted on CPUs, rather than following tasks from one to the next. */
void perf_plan(struct perfstat *result, const struct perf_matches *matches, bool per_cpu);

#endif
