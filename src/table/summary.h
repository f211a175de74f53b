/* The machine as a whole, from all of a snapshot's tasks. */
#ifndef STALLTOP_TABLE_SUMMARY_H
#define STALLTOP_TABLE_SUMMARY_H

#include "census.h"

/* The sentence lasts until the census advances. */
struct summary summary_compute(struct census *census, const struct task_filter *filter);

#endif
