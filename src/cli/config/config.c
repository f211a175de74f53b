#include "stalltop/cli/config/config.h"

#include <stdarg.h>
#include <stdlib.h>

#include "stalltop/compat/tiptop/screens.h"
#include "stalltop/perf/pmu.h"

void config_add_layer(struct config *config, const struct ini_file *layer)
{
	config->layers =
		xreallocarray(config->layers, config->layer_count + 2, sizeof(*config->layers));
	config->layers[config->layer_count++] = *layer;
	config->layers[config->layer_count] = (struct ini_file){ 0 };
}

int config_add_text(struct config *config, const char *path, const char *text, struct error *err)
{
	struct arena *arena = &config->arena;
	struct ini_file layer;

	if (ini_parse(&layer, arena, arena_strdup(arena, path), arena_strdup(arena, text), err) < 0)
		return err->code;
	config_add_layer(config, &layer);
	return 0;
}

void config_warn(struct config *config, const char *format, ...)
{
	struct error warning;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(warning.message, sizeof(warning.message), format, arguments);
	va_end(arguments);
	config->warnings = xreallocarray(config->warnings, config->warning_count + 2,
					 ELEMENT_SIZE(config->warnings));
	config->warnings[config->warning_count++] = arena_strdup(&config->arena, warning.message);
	config->warnings[config->warning_count] = NULL;
}

const struct ini_file *config_layers(const struct config *config)
{
	static const struct ini_file none = { 0 };

	return config->layers ? config->layers : &none;
}

const char *const *config_warnings(const struct config *config)
{
	static const char *const none = NULL;

	return config->warnings ? config->warnings : &none;
}

struct catalog *config_catalog(const struct config *config, struct error *err)
{
	struct catalog *catalog = catalog_load_with(config_layers(config), err);
	const struct user_event *event;
	struct machine machine;

	for (size_t i = 0; catalog && (event = catalog_user_event(catalog, i)); i++) {
		if (i == 0)
			machine_identify(&machine);
		if (pmu_check_event(event, &machine, err) < 0) {
			catalog_free(catalog);
			return NULL;
		}
	}
	if (catalog && screens_arrange(catalog, config, err) < 0) {
		catalog_free(catalog);
		return NULL;
	}
	return catalog;
}

void config_release(struct config *config)
{
	free(config->layers);
	free(config->warnings);
	arena_free(&config->arena);
}
