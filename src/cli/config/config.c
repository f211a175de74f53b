/* Keeps the layers of the configuration, and loads their definitions. */
#include "stalltop/cli/config/config.h"

#include <stdlib.h>
#include <string.h>

#include "stalltop/perf/pmu.h"
#include "stalltop/tui/tui.h"

static void (*translate_layer)(struct ini_file *layer);

void config_register_compat(void (*translate)(struct ini_file *layer))
{
	translate_layer = translate;
}

void config_insert_layer(struct config *config, size_t index, const struct ini_file *layer)
{
	struct ini_file *layers =
		xreallocarray(config->layers, config->layer_count + 2, sizeof(*layers));

	memmove(&layers[index + 1], &layers[index],
		(config->layer_count - index) * sizeof(*layers));
	layers[index] = *layer;
	layers[++config->layer_count] = (struct ini_file){ 0 };
	config->layers = layers;
}

int config_add_text(struct config *config, const char *path, const char *text, struct error *err)
{
	struct arena *arena = &config->arena;
	struct ini_file layer;

	if (ini_parse(&layer, arena, arena_strdup(arena, path), arena_strdup(arena, text), err) < 0)
		return err->code;
	if (translate_layer)
		translate_layer(&layer);
	config_insert_layer(config, config->layer_count, &layer);
	return 0;
}

const struct ini_file *config_layers(const struct config *config)
{
	static const struct ini_file none = { 0 };

	return config->layers ? config->layers : &none;
}

/* Finds the mistakes that only this machine's sysfs can show. */
static int check_events(const struct catalog *catalog, struct error *err)
{
	const struct user_event *event;
	struct machine machine;

	for (size_t i = 0; (event = catalog_user_event(catalog, i)); i++) {
		if (i == 0)
			machine_identify(&machine);
		if (pmu_check_event(event, &machine, err) < 0)
			return err->code;
	}
	return 0;
}

int config_load(struct config *config, struct error *err)
{
	if (config->themes)
		return 0;
	config->catalog = catalog_load_with(config_layers(config), err);
	if (!config->catalog || check_events(config->catalog, err) < 0)
		return err->code;
	config->themes = themes_load(config_layers(config), err);
	return config->themes ? 0 : err->code;
}

void config_release(struct config *config)
{
	themes_free(config->themes);
	catalog_free(config->catalog);
	free(config->layers);
	arena_free(&config->arena);
}
