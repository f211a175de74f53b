/* The machine as a whole, from all of a snapshot's tasks. */
#ifndef STALLTOP_TABLE_SUMMARY_H
#define STALLTOP_TABLE_SUMMARY_H

#include "roster.h"

/* The sentence lasts until the roster advances. */
struct summary summary_compute(struct roster *roster);

#endif
