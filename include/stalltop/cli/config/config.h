/* The user's configuration: layers of INI sections, of which a later one overrides an earlier. */
#ifndef STALLTOP_CLI_CONFIG_CONFIG_H
#define STALLTOP_CLI_CONFIG_CONFIG_H

#include "stalltop/base/ini.h"
#include "stalltop/base/notes.h"
#include "stalltop/metric/catalog.h"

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

#endif
