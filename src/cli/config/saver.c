#include "saver.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "dump.h"
#include "events.h"
#include "files.h"
#include "setup.h"
#include "stalltop/iniedit.h"
#include "stalltop/inifile.h"
#include "store.h"

static void replace_text(char **text, char *changed)
{
	free(*text);
	*text = changed;
}

/* What a start without options would make of the files, with `text` in the one that is saved. If
 * that is NULL, it is as it was at this start. */
static int rehearse(const struct saver *saver, const char *text, struct setup *trial,
		    struct error *err)
{
	const struct config *config = saver->settings->config;

	*trial = (struct setup){ .command = saver->command, .settings.no_config = true };
	for (size_t i = 0; i < config->file_count; i++)
		if (!text || strcmp(config->layers[i].path, saver->path) != 0)
			config_add_layer(&trial->config, config->layers[i].path,
					 config->layers[i].text);
	if (text)
		config_add_layer(&trial->config, saver->path, text);
	return sections_resolve(&trial->config, trial->command, &trial->typed, &trial->chosen,
				&trial->settings, err);
}

static int look_with(struct saver *saver, const char *text, struct look *look, struct error *err)
{
	struct setup trial;
	const int result = rehearse(saver, text, &trial, err);

	*look = look_of_settings(&saver->arena, &trial.settings, &saver->defaults);
	setup_release(&trial);
	return result;
}

static int check_loads(const struct saver *saver, const char *text, struct error *err)
{
	struct setup trial;
	const bool loads = rehearse(saver, text, &trial, err) == 0 &&
			   events_add_layers(&trial.config, &trial.settings, err) == 0 &&
			   setup_check_names(&trial.settings, err) == 0;

	setup_release(&trial);
	return loads ? 0 : err->code;
}

static int prepare(struct saver *saver, struct error *err)
{
	const struct settings *settings = saver->settings;
	char *usual = config_user_path();
	struct query query;
	struct error ignored; /* The command line may have hidden a bad value. */

	saver->path =
		arena_strdup(&saver->arena, settings->config_path ? settings->config_path : usual);
	free(usual);
	if (settings->no_config)
		return error_set(err, -EPERM, "there is no file to save to under --no-config");
	if (!saver->path)
		return error_set(err, -ENOENT, "there is no file to save to: HOME is not set");
	if (strcmp(saver->path, "-") == 0)
		return error_set(err, -ESPIPE, "there is no file to save to under --config -");
	query_init(&query, saver->catalog);
	saver->defaults = look_of_query(&saver->arena, &query,
					theme_name(themes_find(saver->themes, NULL, err)));
	if (!saver->known.values[0])
		look_with(saver, NULL, &saver->known, &ignored);
	return 0;
}

static struct iniedit_key key_for(const struct saver *saver, const char *option)
{
	const char *command = saver->command->name;

	return (struct iniedit_key){ INIFILE_OPTIONS, command ? command : "", option };
}

static int update(struct saver *saver, char **text, enum aspect aspect, const char *value,
		  struct error *err)
{
	const struct iniedit_key key = key_for(saver, aspect_option(aspect));
	const struct iniedit_key threads = key_for(saver, "threads");
	struct look filed;

	if (look_with(saver, *text, &filed, err) < 0)
		return err->code;
	if (strcasecmp(value, filed.values[aspect]) == 0)
		return 0;
	/* The file has changed and the screen has not: that is an edit by hand. */
	if (strcasecmp(value, saver->known.values[aspect]) == 0 && iniedit_has(*text, &key))
		return 0;
	if (aspect == ASPECT_VIEW && iniedit_has(*text, &threads))
		replace_text(text, iniedit_set(*text, &threads, "no"));
	replace_text(text, iniedit_set(*text, &key, value));
	return 0;
}

static int compose(struct saver *saver, char **text, const struct look *look, struct error *err)
{
	const struct config *config = saver->settings->config;

	for (enum aspect aspect = 0; aspect < ASPECT_COUNT; aspect++)
		if (option_find(aspect_option(aspect), saver->command->option_groups) &&
		    update(saver, text, aspect, look->values[aspect], err) < 0)
			return err->code;
	if (check_loads(saver, *text, err) == 0)
		return 0;

	/* It may name a column or a screen that only -e or a .tiptoprc defines. */
	char *definitions = dump_definitions(config, config->file_count, *text);

	replace_text(text, iniedit_append(*text, definitions));
	free(definitions);
	return check_loads(saver, *text, err);
}

const char *saver_save(void *context, const struct query *query, const char *theme,
		       struct error *err)
{
	struct saver *saver = context;

	if (prepare(saver, err) < 0)
		return NULL;

	const struct look look = look_of_query(&saver->arena, query, theme);
	const bool trusted =
		saver->settings->config_path || config_check_trust(saver->path, err) == 0;
	char *text = trusted ? store_read(saver->path, err) : NULL;
	const bool saved = text && compose(saver, &text, &look, err) == 0 &&
			   store_write(saver->path, text, err) == 0;

	free(text);
	if (!saved) {
		if (strncmp(err->message, saver->path, strlen(saver->path)) != 0)
			error_prefix(err, "%s", saver->path);
		return NULL;
	}
	saver->known = look;
	return saver->path;
}

void saver_release(struct saver *saver)
{
	arena_free(&saver->arena);
}
