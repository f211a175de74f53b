/* --dump-config: every layer of the configuration and the command line, as one file. */
#ifndef STALLTOP_CLI_DUMP_H
#define STALLTOP_CLI_DUMP_H

#include "stalltop/cli/invocation.h"

/* Returns the exit status. */
int dump_print(struct invocation *call);

#endif
