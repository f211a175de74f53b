#include "stalltop/cli/config/setup.h"

#include <errno.h>

#include "events.h"
#include "stalltop/cli/config/files.h"
#include "stalltop/compat/tiptop/layers.h"
#include "stalltop/tui/tui.h"

static int resolve(struct setup *setup, struct error *err)
{
	return sections_resolve(&setup->config, setup->command, &setup->typed, &setup->chosen,
				&setup->settings, err);
}

/* Layers are added in the order in which they override each other. */
int setup_configure(struct setup *setup, struct error *err)
{
	const struct settings *settings = &setup->settings;

	if (settings->no_config && settings->config_path)
		return error_set(err, -EINVAL, "give --config or --no-config, not both");
	if (!settings->no_config &&
	    config_read_files(&setup->config, settings->config_path, err) < 0)
		return err->code;
	setup->config.for_tiptop_script = tiptop_runs_script(setup);
	if (tiptop_read_file(setup, err) < 0 || resolve(setup, err) < 0)
		return err->code;
	tiptop_add_screens(setup);
	return events_add_layers(&setup->config, settings, err);
}

int setup_check_names(const struct settings *settings, struct error *err)
{
	struct catalog *catalog = config_catalog(settings->config, err);
	struct themes *themes = catalog ? themes_load(config_layers(settings->config), err) : NULL;
	struct query query;
	int result = themes ? settings_to_query(settings, catalog, &query, err) : err->code;

	if (result == 0 && !themes_find(themes, settings->theme, err))
		result = settings_blame(settings, "theme", err);
	themes_free(themes);
	catalog_free(catalog);
	return result;
}

void setup_release(struct setup *setup)
{
	assignments_release(&setup->typed);
	assignments_release(&setup->chosen);
	config_release(&setup->config);
}
