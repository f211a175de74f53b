/* -e: each event becomes a layer of the configuration, which defines it and a column over it. */
#ifndef STALLTOP_CLI_EVENT_OPTION_H
#define STALLTOP_CLI_EVENT_OPTION_H

#include "stalltop/cli/table_options.h"

/* Adds to a struct event_columns. Commas separate events, except between slashes. */
option_parser event_option_parse;

/* Adds the layers. Loading the catalog then finds any mistake, and says where -e was given. */
void event_option_define(struct invocation *call, const struct event_columns *events);

#endif
