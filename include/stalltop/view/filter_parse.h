/* Adds to a filter what the user typed, after -p or at a prompt. */
#ifndef STALLTOP_VIEW_FILTER_PARSE_H
#define STALLTOP_VIEW_FILTER_PARSE_H

#include "stalltop/model/demand.h"

/* `list` has PIDs, with commas or blanks between them. */
int filter_parse_pids(struct task_filter *filter, const char *list, struct error *err);

/* `value` is either such a list, or part of a name. */
int filter_parse_tasks(struct task_filter *filter, const char *value, struct error *err);

#endif
