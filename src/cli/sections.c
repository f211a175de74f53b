/* Reads the [options] sections of the configuration, and decides which command each key reaches. */
#include "sections.h"

#include <errno.h>
#include <string.h>

#include "stalltop/base/text.h"
#include "stalltop/cli/config/files.h"
#include "stalltop/cli/message.h"

/* The command that [options NAME] is for. Returns NULL if there is none. */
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
	return option && option->scope != OPTION_INTERNAL ? option : NULL;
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

/* The option that a key names in that command's section. Returns NULL if no file can set it. */
static const struct option_spec *find_option(const struct invocation *call,
					     const struct command *command, const char *key,
					     struct error *err)
{
	const struct option_spec *option =
		command->name ? command_find_option(command, key) : find_in_any_command(call, key);

	if (!option || option->scope == OPTION_INTERNAL)
		refuse_key(call, command, key, err);
	else if (option->scope == OPTION_COMMAND_LINE)
		error_set(err, -EINVAL, "--%s is only for the command line", option->name);
	else
		return option;
	return NULL;
}

/* On the command line, the shell would have done this. */
static const char *expand_home(struct arena *arena, const struct option_spec *option,
			       const char *value)
{
	const char *home = config_home();

	if (home && option->completion == COMPLETE_FILES && strncmp(value, "~/", 2) == 0)
		return arena_printf(arena, "%s%s", home, value + 1);
	return value;
}

static int read_section(struct invocation *call, const struct ini_section *section,
			const struct command *wanted, bool muted, struct assignments *list,
			struct error *err)
{
	for (const struct ini_entry *entry = section->entries; entry; entry = entry->next) {
		const struct command *command = find_command(call, section->name, err);
		struct assignment assignment = {
			.option = command ? find_option(call, command, entry->key, err) : NULL,
			.path = entry->path,
			.line = entry->line,
			.for_command = section->name[0] != '\0',
		};

		if (!assignment.option)
			return ini_blame(entry, err);
		if (command != wanted ||
		    (muted && assignment.option->scope != OPTION_EVERY_COMMAND))
			continue;

		const char *value =
			expand_home(&call->config.arena, assignment.option, entry->value);

		if (assignment_read_value(&assignment, value, err) < 0)
			return ini_blame(entry, err);
		assignments_add(list, &assignment);
	}
	return 0;
}

int sections_read(struct invocation *call, const struct command *command, struct assignments *list,
		  struct error *err)
{
	const struct config *config = &call->config;

	for (size_t i = 0; i < config->layer_count; i++) {
		for (const struct ini_section *at = config->layers[i].sections; at; at = at->next) {
			if (!at->kind[0] && at->entries) {
				error_set(err, -EINVAL,
					  "'%s' needs a section above it, such as [options]",
					  excerpt(at->entries->key).text);
				return ini_blame(at->entries, err);
			}
			if (strcmp(at->kind, "options") == 0 &&
			    read_section(call, at, command, i < config->muted_count, list, err) < 0)
				return err->code;
		}
	}
	return 0;
}

/* Whether plain [options] sets this option of the command that runs. */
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
	const int result = sections_read(call, call->commands[0], &plain, err);

	for (size_t i = 0; i < plain.count; i++) {
		struct assignment *item = &plain.items[i];

		item->option = command_find_option(call->command, item->option->name);
		if (item->option && reaches(call, item->option))
			assignments_add(&call->configured, item);
	}
	assignments_release(&plain);
	if (result < 0 || !call->command->name)
		return result;
	return sections_read(call, call->command, &call->configured, err);
}
