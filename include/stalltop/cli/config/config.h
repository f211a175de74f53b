/* The user's configuration: layers of INI sections, of which a later one overrides an earlier. */
#ifndef STALLTOP_CLI_CONFIG_CONFIG_H
#define STALLTOP_CLI_CONFIG_CONFIG_H

#include "stalltop/base/ini.h"
#include "stalltop/metric/catalog.h"

/* Starts zeroed. */
struct config {
	struct ini_file *layers;
	size_t layer_count;
	size_t file_count; /* The first so many layers are files. The rest were generated. */
	const char **warnings;
	size_t warning_count;
	bool like_tiptop; /* Its screens come first, and count as they do there. */
	bool only_own_screens;
	bool for_tiptop_script; /* The files have no say in its table. */
	struct arena arena;
};

/* Parses a copy of `text` into a new layer. `path` names the layer in messages. */
int config_add_text(struct config *config, const char *path, const char *text, struct error *err);

/* Adds a tree that lives in the configuration's arena. */
void config_add_layer(struct config *config, const struct ini_file *layer);

void config_warn(struct config *config, const char *format, ...) PRINTF_LIKE(2, 3);

/* Never NULL. They end with a NULL path and with NULL, and last until the next addition. */
const struct ini_file *config_layers(const struct config *config);
const char *const *config_warnings(const struct config *config);

/* The built-in definitions, and those of the layers. */
struct catalog *config_catalog(const struct config *config, struct error *err);

void config_release(struct config *config);

#endif
