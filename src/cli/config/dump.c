#include "dump.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "events.h"
#include "stalltop/base/inidump.h"
#include "stalltop/base/inifile.h"
#include "stalltop/base/text.h"
#include "stalltop/cli/complain.h"
#include "stalltop/cli/config/files.h"
#include "stalltop/cli/sink.h"

#define LITERAL(number) #number
#define TEXT_OF(macro) LITERAL(macro)

/* Which theme a palette belongs to depends on its file, so in one file for all it must be said. */
static char *definitions_of(const struct embedded_file *layer)
{
	const char *theme = config_name_in(layer->path, "themes");
	const char *extension = theme ? strrchr(theme, '.') : NULL;
	char *text = inidump_without(layer->text, INIFILE_OPTIONS);
	char *name = extension ? xasprintf("%.*s", (int)(extension - theme), theme) : xstrdup("");
	char *named = inidump_ensure_heading(text, "theme", name, "palette");

	free(name);
	free(text);
	return named;
}

/* All but the options, with their comments. The options of -e stand for its layers. */
static char *dump_definitions(const struct config *config)
{
	char *all = xstrdup("");

	for (size_t i = config->layer_count; i-- > 0;) {
		const struct embedded_file *layer = &config->layers[i];

		if (config_name_in(layer->path, "cpus") ||
		    strcmp(layer->path, CATALOG_TIPTOP_FILE) == 0 ||
		    strcmp(layer->path, EVENT_LAYER_PATH) == 0)
			continue;

		char *own = definitions_of(layer);

		/* A later layer that is itself a dump has this one in it. */
		if (!strstr(all, own)) {
			char *longer = xasprintf("%s%s%s", own, all[0] ? "\n" : "", all);

			free(all);
			all = longer;
		}
		free(own);
	}
	return all;
}

/* A list of PIDs or events may have been given in parts. NULL if the option was not given. */
static char *value_of(const struct assignments *list, const struct option_spec *option)
{
	const bool adds_up = option_is_among(option->name, "pid watch event");
	char *value = NULL;

	for (size_t i = 0; i < list->count; i++) {
		const struct assignment *item = &list->items[i];
		char *before = value;

		if (strcmp(item->option->name, option->name) != 0)
			continue;
		if (!option->argument)
			value = xstrdup(item->cancels ? "no" : "yes");
		else if (adds_up && before && before[0])
			value = xasprintf("%s,%s", before, item->value);
		else
			value = xstrdup(item->value);
		free(before);
	}
	return value;
}

static char *default_of(const struct assignments *list, const struct option_spec *option)
{
	if (!(option->group & live_command.option_groups) ||
	    assignments_have_rival(list, option->name))
		return NULL;
	if (strcmp(option->name, "delay") == 0)
		return xstrdup(TEXT_OF(INTERVAL_DEFAULT_S));
	if (!option->argument)
		return xstrdup("no");
	return option->choice ? xstrdup(option->choice(0)) : NULL;
}

static int write_option(FILE *out, const char *name, const char *value, struct error *err)
{
	char *quoted = inidump_quote(value);

	if (!quoted)
		return error_set(err, -EINVAL, "--%s: a file cannot hold the value '%s'", name,
				 excerpt(value).text);
	fprintf(out, "%s =%s%s\n", name, quoted[0] ? " " : "", quoted);
	free(quoted);
	return 0;
}

static int write_section(FILE *out, const struct command *command, const struct assignments *list,
			 struct error *err)
{
	const unsigned groups = command->name ? command->option_groups : ~0U;
	const struct option_spec *option;
	int result = 0;

	if (!command->name)
		fputs("[options]\n", out);
	else if (list->count > 0)
		fprintf(out, "\n[options %s]\n", command->name);
	for (size_t i = 0; result == 0 && (option = option_at(i)); i++) {
		if (option->typed_only || option != option_find(option->name, groups))
			continue;

		char *value = value_of(list, option);

		if (!value && !command->name)
			value = default_of(list, option);
		if (value)
			result = write_option(out, option->name, value, err);
		free(value);
	}
	return result;
}

static int write_options(FILE *out, struct config *config, const struct command *running,
			 const struct assignments *typed, struct error *err)
{
	const struct command *command;
	int result = 0;

	for (size_t i = 0; result == 0 && (command = command_at(i)); i++) {
		struct assignments list = { 0 };

		result = sections_read(config, command, &list, err);
		for (size_t j = 0; command == running && j < typed->count; j++) {
			const struct option_spec *option = typed->items[j].option;

			/* -o says where this dump goes. */
			if (!option->typed_only && strcmp(option->name, "output") != 0)
				assignments_add(&list, &typed->items[j]);
		}
		if (result == 0)
			result = write_section(out, command, &list, err);
		assignments_release(&list);
	}
	return result;
}

static void write_text(FILE *out, const void *text)
{
	fputs(text, out);
}

static void mention_cpu_files(const struct config *config)
{
	for (const struct embedded_file *layer = config_layers(config); layer->path; layer++)
		if (config_name_in(layer->path, "cpus"))
			remark("%s is left out: a CPU needs a file of its own", layer->path);
}

int dump_print(struct config *config, const struct command *command,
	       const struct assignments *typed, const char *output_path)
{
	char *definitions = dump_definitions(config);
	struct error err;
	char *text;
	size_t length;
	FILE *out = xopen_memstream(&text, &length);

	fprintf(out, "%s%s", definitions, definitions[0] ? "\n" : "");

	const int result = write_options(out, config, command, typed, &err);

	fclose(out);
	mention_cpu_files(config);

	const int status = result < 0 ? complain(EXIT_USAGE, &err)
				      : sink_deliver(output_path, write_text, text);

	free(text);
	free(definitions);
	return status;
}
