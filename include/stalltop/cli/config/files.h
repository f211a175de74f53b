/* Where configuration files are, and which of them may be read. */
#ifndef STALLTOP_CLI_CONFIG_FILES_H
#define STALLTOP_CLI_CONFIG_FILES_H

#include <stdio.h>

#include "stalltop/cli/config/config.h"

#define CONFIG_MAX_MIB 1

/* $HOME, or NULL if it is no absolute path. */
const char *config_home(void);

/* `name` in the XDG base directory of that variable, or else in `usual` under the home. NULL if
 * there is neither. The caller frees it. */
char *config_xdg_path(const char *variable, const char *usual, const char *name);

/* Adds a file that the user did not name. It may be absent, and is skipped with a warning if it
 * cannot be opened or trusted. */
int config_read_default(struct config *config, const char *path, struct error *err);

/* Adds the system's files and the user's. `named`, unless NULL, stands in for the user's
 * config.ini, and is the one file whose absence is an error. */
int config_read_files(struct config *config, const char *named, struct error *err);

/* Fails if this is root, and another user decides what is at `path`, which need not exist. */
int config_check_trust(const char *path, struct error *err);

/* Opens a file that the user did not type: NULL unless it is regular and passes that check. */
FILE *config_open_trusted(const char *path, struct error *err);

#endif
