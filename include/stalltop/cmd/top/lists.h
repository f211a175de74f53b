/* --list-columns and --list-screens. */
#ifndef STALLTOP_CMD_TOP_LISTS_H
#define STALLTOP_CMD_TOP_LISTS_H

#include "stalltop/cli/settings.h"

/* Returns the exit status. */
int lists_print(const struct settings *settings);

#endif
