/* --list-columns and --list-screens. */
#ifndef STALLTOP_CLI_LISTS_H
#define STALLTOP_CLI_LISTS_H

#include "settings.h"

/* Returns the exit status. */
int lists_print(const struct settings *settings);

#endif
