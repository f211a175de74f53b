#include "display.h"

#include <stdlib.h>

#include "complain.h"
#include "config/saver.h"

int display_open(struct display *display, const struct settings *settings, struct error *err)
{
	*display = (struct display){ .settings = settings };
	if (!(display->catalog = config_catalog(settings->config, err)))
		return EXIT_FAILURE;
	if (settings_to_query(settings, display->catalog, &display->query, err) < 0)
		return EXIT_USAGE;
	if (!(display->themes = themes_load(config_layers(settings->config), err)))
		return EXIT_FAILURE;
	display->theme = themes_find(display->themes, settings->theme, err);
	return display->theme ? EXIT_SUCCESS : EXIT_USAGE;
}

void display_close(struct display *display)
{
	themes_free(display->themes);
	catalog_free(display->catalog);
}

int display_run(const struct display *display, const struct command *command,
		struct tui_options options, struct error *err)
{
	struct saver saver = { .command = command,
			       .settings = display->settings,
			       .catalog = display->catalog,
			       .themes = display->themes };

	options.query = &display->query;
	options.themes = display->themes;
	options.theme = display->theme;
	options.refreshes = display->settings->refreshes;
	options.save = saver_save;
	options.save_context = &saver;
	options.warnings = config_warnings(display->settings->config);

	const int ending = tui_run(&options, err);

	saver_release(&saver);
	return ending;
}
