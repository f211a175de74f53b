/* --dump-config: every layer and the command line, as one file. */
#ifndef STALLTOP_CLI_CONFIG_DUMP_H
#define STALLTOP_CLI_CONFIG_DUMP_H

#include "sections.h"

/* All but the options of the layers from `first` on, with their comments, for adding to
 * `existing`. If that is NULL, the layers of -e are left out too. The caller frees it. */
char *dump_definitions(const struct config *config, size_t first, const char *existing);

/* Returns the exit status. */
int dump_print(struct config *config, const struct command *command,
	       const struct assignments *typed, const char *output_path);

#endif
