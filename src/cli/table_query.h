/* The part of preparing the table's options that needs the catalog. */
#ifndef STALLTOP_CLI_TABLE_QUERY_H
#define STALLTOP_CLI_TABLE_QUERY_H

#include "stalltop/cli/table_options.h"

/* Puts the user's screens first, or leaves out the others, if the options ask for that. */
int table_query_arrange_screens(const struct invocation *call, struct error *err);

#endif
