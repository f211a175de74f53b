/* The user's configuration: layers of INI sections, in which a later layer overrides an earlier
 * one, and the files that they are read from. */
#ifndef STALLTOP_CLI_CONFIG_H
#define STALLTOP_CLI_CONFIG_H

#include <stdio.h>

#include "stalltop/base/ini.h"
#include "stalltop/base/notes.h"
#include "stalltop/metric/catalog.h"

#define CONFIG_MAX_MIB 1

struct themes;

/* Starts zeroed. */
struct config {
	struct ini_file *layers;
	size_t layer_count;
	/* The first so many layers can set only those options that hold for every command. */
	size_t muted_count;
	struct notes warnings; /* About files that were skipped, and values that were changed. */
	struct arena arena;
	/* The built-in definitions with those of the layers. NULL before config_load(). */
	struct catalog *catalog;
	struct themes *themes;
};

/* From now on, each layer that is parsed goes through `translate`, which may change its keys. */
void config_register_compat(void (*translate)(struct ini_file *layer));

/* Parses a copy of `text` into a new last layer. `path` names the layer in messages. */
int config_add_text(struct config *config, const char *path, const char *text, struct error *err);

/* Adds a tree, which must live in the configuration's arena, before the layer at `index`. */
void config_insert_layer(struct config *config, size_t index, const struct ini_file *layer);

/* Never NULL. The array ends with a NULL path, and lasts until the next layer is added. */
const struct ini_file *config_layers(const struct config *config);

/* Loads the catalog and the themes, unless that has been done. Later layers have no effect. */
int config_load(struct config *config, struct error *err);

void config_release(struct config *config);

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
