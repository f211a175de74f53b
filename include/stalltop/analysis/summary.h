/* The machine as a whole, from all of a snapshot's tasks. */
#ifndef STALLTOP_ANALYSIS_SUMMARY_H
#define STALLTOP_ANALYSIS_SUMMARY_H

#include "stalltop/analysis/row_store.h"

/* The sentence lasts until the row store advances. */
struct summary summary_compute(struct row_store *store, const struct task_filter *filter);

#endif
