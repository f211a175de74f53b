/* --dump-config: writes the definitions of every layer with their comments, and then the options.
 */

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "stalltop/base/text.h"
#include "stalltop/cli/command.h"
#include "stalltop/cli/message.h"
#include "stalltop/cli/sink.h"

struct dump_text {
	FILE *out;
	struct arena *arena;
	bool started;
	bool gap; /* A blank line is held back, so that two never follow each other. */
};

/* Cleans the line but keeps its tabs, because indentation continues a value. */
static void write_line(struct dump_text *dump, const char *line)
{
	char *rest = arena_copy(dump->arena, line, strlen(line) + 1);

	if (!line[strspn(line, " \t")]) {
		dump->gap = dump->started;
		return;
	}
	fputs(dump->gap ? "\n" : "", dump->out);
	while (rest) {
		fputs(text_clean_in(dump->arena, strsep(&rest, "\t"), CONFIG_MAX_MIB * MIB),
		      dump->out);
		fputc(rest ? '\t' : '\n', dump->out);
	}
	dump->started = true;
	dump->gap = false;
}

/* Copies the text from offset `start` up to the section `next`, or to the end. */
static void write_source(struct dump_text *dump, const struct ini_file *layer, size_t start,
			 const struct ini_section *next, bool only_comments)
{
	char *copy = or_abort(strndup(layer->text + start, next ? next->offset - start : SIZE_MAX));

	for (char *rest = copy; *rest;) {
		const char *line = text_next_line(&rest);

		if (!only_comments || strchr("#;", line[strspn(line, " \t")]))
			write_line(dump, line);
	}
	free(copy);
}

/* The theme that a palette belongs to depends on its file, so a dump has to name it. Returns how
 * many bytes of the section's own heading that replaces. */
static size_t name_theme(struct dump_text *dump, const struct ini_file *layer,
			 const struct ini_section *first)
{
	const char *file = ini_name_in(layer->path, "themes");
	const char *dot = file ? strrchr(file, '.') : NULL;
	const bool is_theme = strcmp(first->kind, "theme") == 0;
	const char *own = layer->text + first->offset;
	const size_t length = strcspn(own, "\r\n");

	if (is_theme && (first->name[0] || !dot))
		return 0;
	write_line(dump, dot ? arena_printf(dump->arena, "[theme %.*s]", (int)(dot - file), file)
			     : "[theme]");
	return is_theme ? length + strspn(own + length, "\r\n") : 0;
}

/* The caller frees the result. */
static char *definitions_of(struct arena *arena, const struct ini_file *layer)
{
	char *text;
	size_t length;
	struct dump_text dump = { .out = xopen_memstream(&text, &length), .arena = arena };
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

/* A layer without text is left out: the option that made it, such as -e, stands for it. */
static void write_definitions(FILE *out, struct config *config)
{
	char *all = xstrdup("");

	for (size_t i = config->layer_count; i-- > 0;) {
		const struct ini_file *layer = &config->layers[i];

		if (ini_name_in(layer->path, "cpus") || !layer->text)
			continue;

		char *own = definitions_of(&config->arena, layer), *later = all;

		/* A later layer that is itself a dump already contains this one. */
		all = strstr(later, own) ? xstrdup(later) : xasprintf("%s\n%s", own, later);
		free(later);
		free(own);
	}
	fputs(all, out);
	free(all);
}

/* Returns NULL if there is no default, or if it would override an option that replaces this one. */
static const char *default_of(const struct assignments *list, const struct option_spec *option)
{
	for (size_t i = 0; i < list->count; i++)
		if (option_replaces(list->items[i].option, option))
			return NULL;
	if (option->preset)
		return option->preset;
	if (!option->argument)
		return "no";
	return option->choice ? option->choice(0) : NULL;
}

/* Writes the option's value in `list`, or else `value` unless that is NULL. */
static int write_option(FILE *out, const struct assignments *list, const struct option_spec *option,
			const char *value, struct error *err)
{
	struct arena arena = { 0 };
	bool appends = false;

	for (size_t i = 0; i < list->count; i++) {
		const struct assignment *item = &list->items[i];

		if (item->option != option)
			continue;
		if (!option->argument)
			value = item->cancels ? "no" : "yes";
		else
			value = appends ? arena_printf(&arena, "%s,%s", value, item->value)
					: item->value;
		appends = option->is_list && value[0];
	}

	char *quoted = value ? ini_quote(value) : NULL;
	int result = 0;

	if (quoted)
		fprintf(out, "%s =%s%s\n", option->name, quoted[0] ? " " : "", quoted);
	else if (value)
		result = error_set(err, -EINVAL, "--%s: a file cannot hold the value '%s'",
				   option->name, excerpt(value).text);
	free(quoted);
	arena_free(&arena);
	return result;
}

/* Only plain [options] shows defaults. It may also hold options that the live table lacks. */
static int write_section(FILE *out, const struct command *command, const struct assignments *list,
			 struct error *err)
{
	const struct option_spec *option;

	if (!command->name)
		fputs("[options]\n", out);
	else if (list->count > 0)
		fprintf(out, "\n[options %s]\n", command->name);
	for (size_t i = 0; (option = command_option(command, i)); i++) {
		const char *fallback = command->name ? NULL : default_of(list, option);

		if (option_is_configurable(option) &&
		    write_option(out, list, option, fallback, err) < 0)
			return err->code;
	}
	for (size_t i = 0; i < list->count; i++)
		if (!command_find_option(command, list->items[i].option->name) &&
		    write_option(out, list, list->items[i].option, NULL, err) < 0)
			return err->code;
	return 0;
}

static int write_options(FILE *out, struct invocation *call, struct error *err)
{
	int result = 0;

	for (size_t i = 0; result == 0 && call->commands[i]; i++) {
		const struct command *command = call->commands[i];
		struct assignments list = { 0 };

		result = invocation_read_section(call, command, &list, err);
		for (size_t j = 0; command == call->command && j < call->typed.count; j++) {
			const struct option_spec *option = call->typed.items[j].option;

			/* -o says where this dump goes. */
			if (option_is_configurable(option) && strcmp(option->name, "output") != 0)
				assignments_add(&list, &call->typed.items[j]);
		}
		if (result == 0)
			result = write_section(out, command, &list, err);
		assignments_release(&list);
	}
	return result;
}

int invocation_dump(struct invocation *call)
{
	struct sink sink;
	struct error err;

	write_definitions(sink_begin(&sink), &call->config);
	for (const struct ini_file *layer = config_layers(&call->config); layer->path; layer++)
		if (ini_name_in(layer->path, "cpus"))
			message_warn("%s is left out: a CPU needs a file of its own", layer->path);
	if (write_options(sink.stream, call, &err) == 0)
		return sink_deliver(&sink, call->output_path);
	sink_close(&sink);
	return message_error(EXIT_USAGE, &err);
}
