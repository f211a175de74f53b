/* The user's configuration: layers of INI sections, in which a later layer overrides an earlier
 * one, and the files that they are read from. */
#ifndef STALLTOP_CLI_CONFIG_H
#define STALLTOP_CLI_CONFIG_H

#include "stalltop/base/ini.h"
#include "stalltop/base/notes.h"
#include "stalltop/base/textfile.h"
#include "stalltop/metric/catalog.h"

#define CONFIG_MAX_MIB 1

/* Starts zeroed. */
struct config {
	struct ini_file *layers;
	size_t layer_count;
	/* This many layers, from the first, can set only options that apply to every command. */
	size_t restricted_count;
	struct notes warnings; /* About files that were skipped, and values that were changed. */
	struct arena arena;
	/* The built-in definitions with those of the layers. NULL before config_load(). */
	struct catalog *catalog;
	struct themes *themes;
};

/* Passes every layer that is parsed later through `translate`, which may change its keys. */
void config_register_compat(void (*translate)(struct ini_file *layer));

/* Parses a copy of `text` into a new last layer. `path` names the layer in messages. */
int config_add_text(struct config *config, const char *path, const char *text, struct error *err);

/* Inserts a tree, which must live in the configuration's arena, before the layer at `index`. */
void config_insert_layer(struct config *config, size_t index, const struct ini_file *layer);

/* Returns an array that ends with a NULL path. It is valid until the next layer is added. */
const struct ini_file *config_layers(const struct config *config);

/* Loads the catalog and the themes, unless that has been done. Later layers have no effect. */
int config_load(struct config *config, struct error *err);

void config_release(struct config *config);

/* Returns $HOME, or NULL if it is not an absolute path. */
const char *config_home(void);

/* Returns the path of `name` in the XDG base directory of that variable, or else in `usual` under
 * the home directory. Returns NULL if there is neither. */
const char *config_xdg_path(struct arena *arena, const char *variable, const char *usual,
			    const char *name);

/* Fails if the program runs as root and another user controls `path`, which need not exist. */
int config_check_trust(const char *path, struct error *err);

/* Reads a file that the user did not name. If it is not a regular file that passes that check, its
 * text stays NULL and the warning "NAME `outcome`: cause" is added. */
int config_read_trusted(struct config *config, struct textfile *file, const char *outcome,
			struct error *err);

/* Reads such a file as a new layer, if it exists. */
int config_read_default(struct config *config, const char *path, struct error *err);

/* Adds the system's files and the user's. Unless `named` is NULL, it replaces the user's config.ini
 * and must exist. */
int config_read_files(struct config *config, const char *named, struct error *err);

#endif
