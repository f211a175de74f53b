#include "dump.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "events.h"
#include "stalltop/base/text.h"
#include "stalltop/cli/complain.h"
#include "stalltop/cli/config/files.h"
#include "stalltop/cli/sink.h"

#define LITERAL(number) #number
#define TEXT_OF(macro) LITERAL(macro)

struct dump_text {
	FILE *out;
	bool started,
		gap; /* Blank lines are held back, so that at most one separates two others. */
};

/* Tabs stay, since indentation has a meaning. */
static void write_line(struct dump_text *dump, char *line)
{
	if (!line[strspn(line, " \t")]) {
		dump->gap = dump->started;
		return;
	}
	fputs(dump->gap ? "\n" : "", dump->out);
	while (line) {
		char *clean = text_clean(strsep(&line, "\t"), CONFIG_MAX_MIB * MIB);

		fprintf(dump->out, "%s%c", clean, line ? '\t' : '\n');
		free(clean);
	}
	*dump = (struct dump_text){ dump->out, .started = true };
}

/* Copies the text from offset `start` up to the section `next`, or to the end. */
static void write_source(struct dump_text *dump, const struct ini_file *layer, size_t start,
			 const struct ini_section *next, bool only_comments)
{
	char *copy = or_abort(strndup(layer->text + start, next ? next->offset - start : SIZE_MAX));

	for (char *rest = copy; *rest;) {
		char *line = text_next_line(&rest);

		if (!only_comments || strchr("#;", line[strspn(line, " \t")]))
			write_line(dump, line);
	}
	free(copy);
}

/* Which theme a palette belongs to depends on its file, so a dump has to say it. Returns how many
 * bytes of the section's own heading that replaces. */
static size_t name_theme(struct dump_text *dump, const struct ini_file *layer,
			 const struct ini_section *first)
{
	const char *file = ini_name_in(layer->path, "themes");
	const char *extension = file ? strrchr(file, '.') : NULL;
	const bool is_theme = strcmp(first->kind, "theme") == 0;

	if (is_theme && (first->name[0] || !extension))
		return 0;

	char *heading = extension ? xasprintf("[theme %.*s]", (int)(extension - file), file)
				  : xstrdup("[theme]");

	write_line(dump, heading);
	free(heading);
	if (!is_theme)
		return 0;

	const char *own = layer->text + first->offset;
	const size_t length = strcspn(own, "\r\n");

	return length + strspn(own + length, "\r\n");
}

static char *definitions_of(const struct ini_file *layer)
{
	char *text;
	size_t length;
	struct dump_text dump = { .out = xopen_memstream(&text, &length) };
	bool themed = false;

	write_source(&dump, layer, 0, layer->sections, false);
	for (const struct ini_section *at = layer->sections; at; at = at->next) {
		size_t start = at->offset;

		if (!themed && (!strcmp(at->kind, "theme") || !strcmp(at->kind, "palette"))) {
			start += name_theme(&dump, layer, at);
			themed = true;
		}
		write_source(&dump, layer, start, at->next, strcmp(at->kind, "options") == 0);
	}
	fclose(dump.out);
	return text;
}

/* All but the options, with their comments. The options of -e stand for its layers. */
static char *dump_definitions(const struct config *config)
{
	char *all = xstrdup("");

	for (size_t i = config->layer_count; i-- > 0;) {
		const struct ini_file *layer = &config->layers[i];

		if (ini_name_in(layer->path, "cpus") || !layer->text ||
		    strcmp(layer->path, CATALOG_TIPTOP_FILE) == 0)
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
	char *quoted = ini_quote(value);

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
	for (const struct ini_file *layer = config_layers(config); layer->path; layer++)
		if (ini_name_in(layer->path, "cpus"))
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
