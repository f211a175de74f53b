/* Fills a command's options from the [options] sections and from the command line. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "stalltop/base/text.h"
#include "stalltop/cli/command.h"
#include "stalltop/cli/message.h"

#define FIELD(member, parser) OPTION_FIELD(struct invocation, member, parser)

static const char *format_choice(unsigned index)
{
	return index < OUTPUT_FORMAT_COUNT && output_ops(index) ? output_ops(index)->name : NULL;
}

const struct option_spec invocation_options[] = {
	{ "config", 0, "FILE", "read FILE in place of ~/.config/stalltop/config.ini",
	  FIELD(config_path, option_parse_text), .scope = OPTION_COMMAND_LINE,
	  .completion = COMPLETE_FILES },
	{ "no-config", 0, NULL, "read no configuration file", FIELD(no_config, option_parse_flag),
	  .scope = OPTION_COMMAND_LINE },
	{ "dump-config", 0, NULL, "print the settings in effect, as a configuration file",
	  FIELD(dump_config, option_parse_flag), .scope = OPTION_COMMAND_LINE,
	  .replaces = { "output" } },
	{ "format", 0, "FORMAT", "what to print", FIELD(format, option_parse_choice),
	  .choice = format_choice, .scope = OPTION_LIVE_TABLE },
	{ "output", 'o', "FILE", "print to FILE", FIELD(output_path, option_parse_text),
	  .scope = OPTION_LIVE_TABLE, .completion = COMPLETE_FILES },
	{ "help", 'h', NULL, "show this help", FIELD(help, option_parse_flag),
	  .scope = OPTION_COMMAND_LINE, .is_final = true },
	{ "features", 'v', NULL, "show the version, and what this build includes",
	  FIELD(features, option_parse_flag), .scope = OPTION_COMMAND_LINE },
	{ "version", 'V', NULL, "show the version", FIELD(version, option_parse_flag),
	  .scope = OPTION_COMMAND_LINE, .is_final = true },
	{ 0 }
};

/* An option that is in none of the command's groups is a general one. */
static void *field_of(struct invocation *call, const struct option_spec *option)
{
	for (size_t i = 0; i < COMMAND_MAX_GROUPS; i++) {
		const struct option_group *group = &call->command->groups[i];

		for (const struct option_spec *row = group->options; row && row->name; row++)
			if (row == option)
				return (char *)call->options + group->offset + option->offset;
	}
	return (char *)call + option->offset;
}

static int apply(struct invocation *call, const struct option_spec *option, const char *value,
		 struct error *err)
{
	if (value && value[0] == '\0')
		return error_set(err, -EINVAL, "the value is empty");
	return option->parse ? option->parse(option, field_of(call, option), value, err) : 0;
}

/* Fills the command's options afresh: with the presets, and then from `list`. */
static int apply_all(struct invocation *call, const struct assignments *list, struct error *err)
{
	const struct option_spec *option;

	free(call->options);
	call->options = xcalloc(1, call->command->options_size);
	for (size_t i = 0; (option = command_option(call->command, i)); i++)
		if (option->preset && apply(call, option, option->preset, err) < 0)
			return error_prefix(err, "the preset of --%s", option->name);
	for (size_t i = 0; i < list->count; i++) {
		const struct assignment *item = &list->items[i];

		if (!item->cancels && apply(call, item->option, item->value, err) < 0)
			return item->by_letter ? error_prefix(err, "-%c", item->option->letter)
					       : assignment_blame(item, err);
	}
	return 0;
}

int invocation_apply_typed(struct invocation *call, struct error *err)
{
	return apply_all(call, &call->typed, err);
}

int invocation_resolve(struct invocation *call, struct error *err)
{
	struct assignments *chosen = &call->chosen;

	assignments_release(chosen);
	assignments_add_all(chosen, &call->configured);
	assignments_add_all(chosen, &call->typed);
	for (size_t i = chosen->count; i-- > 0;) {
		const struct assignment *item = &chosen->items[i];

		if (item->path && item->option->suits && !item->option->suits(call))
			assignments_remove(chosen, i);
	}
	return apply_all(call, chosen, err);
}

int invocation_prepare(struct invocation *call, struct error *err)
{
	const struct command *command = call->command;
	const char *name = command->name ? command->name : "the live table";

	if (call->program && !command->launches)
		return error_set(err, -EINVAL, "%s takes no command after --", name);
	if (call->program && !call->program[0])
		return error_set(err, -EINVAL, "no command follows --");
	if (!command->formats[call->format]) {
		error_set(err, -EINVAL, "%s cannot print %s", name, format_choice(call->format));
		return invocation_blame(call, "format", err);
	}
	if (command->prepare && command->prepare(call, err) < 0)
		return err->code;
	return config_load(&call->config, err);
}

void invocation_release(struct invocation *call)
{
	assignments_release(&call->typed);
	assignments_release(&call->configured);
	assignments_release(&call->chosen);
	config_release(&call->config);
	free(call->options);
}

const struct assignment *invocation_find(const struct invocation *call, const char *name)
{
	const struct assignment *found = assignments_find(&call->chosen, name);

	return found && !found->cancels ? found : NULL;
}

int invocation_blame(const struct invocation *call, const char *name, struct error *err)
{
	const struct assignment *origin = invocation_find(call, name);

	return origin ? assignment_blame(origin, err) : err->code;
}

int invocation_blame_file(const struct invocation *call, const char *name, struct error *err)
{
	const struct assignment *origin = invocation_find(call, name);

	return origin && origin->path ? assignment_blame(origin, err) : err->code;
}

bool invocation_has_program(const struct invocation *call)
{
	return call->program != NULL;
}

bool invocation_has_no_program(const struct invocation *call)
{
	return call->program == NULL;
}

/* Returns the command that [options NAME] is for, or NULL if there is none. */
static const struct command *find_command(const struct invocation *call, const char *name,
					  struct error *err)
{
	struct suggestion nearest = { .typed = name };

	if (!name[0])
		return call->commands[0];
	for (size_t i = 1; call->commands[i]; i++) {
		if (strcasecmp(name, call->commands[i]->name) == 0)
			return call->commands[i];
		suggestion_offer(&nearest, call->commands[i]->name);
	}
	if (nearest.best)
		error_set(err, -EINVAL, "unknown command in [options %s]; did you mean '%s'?", name,
			  nearest.best);
	else
		error_set(err, -EINVAL, "unknown command in [options %s]", name);
	return NULL;
}

static const struct option_spec *find_in_any_command(const struct invocation *call, const char *key)
{
	const struct option_spec *option = NULL;

	for (size_t i = 0; !option && call->commands[i]; i++)
		option = command_find_option(call->commands[i], key);
	return option;
}

static int refuse_key(const struct invocation *call, const struct command *command, const char *key,
		      struct error *err)
{
	const struct excerpt typed = excerpt(key);
	struct suggestion nearest = { .typed = typed.text };
	const struct option_spec *option;

	if (find_in_any_command(call, key))
		return error_set(err, -EINVAL, "%s has no option '%s'", command->name, typed.text);
	for (const struct command *const *at = call->commands; *at; at++)
		for (size_t i = 0; (option = command_option(*at, i)); i++)
			if ((*at == command || !command->name) && option_is_configurable(option))
				suggestion_offer(&nearest, option->name);
	if (nearest.best)
		return suggestion_fail(&nearest, "option", err);
	return error_set(err, -EINVAL, "unknown option '%s'; --help lists them", typed.text);
}

/* Adds one entry of [options NAME] to `list`, if NAME is the wanted command. */
static int read_entry(struct invocation *call, const struct ini_section *section,
		      const struct ini_entry *entry, const struct command *wanted, bool restricted,
		      struct assignments *list, struct error *err)
{
	const struct command *command = find_command(call, section->name, err);

	if (!command)
		return err->code;

	const struct option_spec *option = command->name ? command_find_option(command, entry->key)
							 : find_in_any_command(call, entry->key);
	struct assignment assignment = { option, .path = entry->path, .line = entry->line,
					 .for_command = command->name != NULL };
	const char *value = entry->value;

	if (!option)
		return refuse_key(call, command, entry->key, err);
	if (!option_is_configurable(option))
		return error_set(err, -EINVAL, "--%s is only for the command line", option->name);
	if (command != wanted || (restricted && option->scope != OPTION_EVERY_COMMAND))
		return 0;
	/* On the command line, the shell would have expanded the tilde. */
	if (config_home() && option->completion == COMPLETE_FILES && text_after(value, "~/"))
		value = arena_printf(&call->config.arena, "%s%s", config_home(), value + 1);
	if (assignment_read_value(&assignment, value, err) < 0)
		return err->code;
	assignments_add(list, &assignment);
	return 0;
}

int invocation_read_section(struct invocation *call, const struct command *command,
			    struct assignments *list, struct error *err)
{
	const struct config *config = &call->config;

	for (size_t i = 0; i < config->layer_count; i++) {
		const bool restricted = i < config->restricted_count;

		for (const struct ini_section *at = config->layers[i].sections; at; at = at->next) {
			const struct ini_entry *entry = at->entries;

			if (!at->kind[0] && entry) {
				error_set(err, -EINVAL,
					  "'%s' needs a section above it, such as [options]",
					  excerpt(entry->key).text);
				return ini_blame(entry, err);
			}
			for (; entry && strcmp(at->kind, "options") == 0; entry = entry->next)
				if (read_entry(call, at, entry, command, restricted, list, err) < 0)
					return ini_blame(entry, err);
		}
	}
	return 0;
}

/* Returns whether plain [options] sets this option of the command that runs. */
static bool reaches(const struct invocation *call, const struct option_spec *option)
{
	if (!call->command->name || !command_find_option(call->commands[0], option->name))
		return option_is_configurable(option);
	return option->scope == OPTION_EVERY_COMMAND ||
	       (option->scope == OPTION_USUAL && call->command->shows_table);
}

int invocation_read_options(struct invocation *call, struct error *err)
{
	struct assignments plain = { 0 };
	const int result = invocation_read_section(call, call->commands[0], &plain, err);

	for (size_t i = 0; i < plain.count; i++) {
		struct assignment *item = &plain.items[i];

		item->option = command_find_option(call->command, item->option->name);
		if (item->option && reaches(call, item->option))
			assignments_add(&call->configured, item);
	}
	assignments_release(&plain);
	if (result < 0 || !call->command->name)
		return result;
	return invocation_read_section(call, call->command, &call->configured, err);
}
