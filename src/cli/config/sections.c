#include "stalltop/cli/config/sections.h"

#include <errno.h>
#include <string.h>

#include "stalltop/base/text.h"
#include "stalltop/cli/complain.h"
#include "stalltop/cli/config/files.h"

/* Of the table's options in [options], these mean the same to every command that has them. */
#define FOR_EVERY_COMMAND "kernel user-only counters engine estimate ipc-threshold"
/* A recording may lack the view or the tasks, and its output is not the table's. */
#define NOT_FOR_REPLAY "view threads pid user cgroup batch iterations format output"
#define NOT_FOR_PROMETHEUS                                                                           \
	"view threads tree sort reverse top flagged idle sticky screen columns event command-lines " \
	"cpu-min watch user-column"

struct reader {
	struct config *config;
	const struct command *command;
	struct assignments *list;
	bool table_ignored;
};

static int find_command(const char *name, const struct command **found, struct error *err)
{
	struct suggestion nearest = { .typed = name };

	for (size_t i = 0; (*found = command_at(i)); i++) {
		const char *known = (*found)->name ? (*found)->name : "";

		if (strcasecmp(name, known) == 0)
			return 0;
		if (known[0])
			suggestion_offer(&nearest, known);
	}
	if (nearest.best)
		return error_set(err, -EINVAL,
				 "unknown command in [options %s]; did you mean '%s'?", name,
				 nearest.best);
	return error_set(err, -EINVAL, "unknown command in [options %s]", name);
}

static int refuse_key(const struct command *command, unsigned groups, const char *key,
		      struct error *err)
{
	const struct excerpt typed = excerpt(key);
	struct suggestion nearest = { .typed = typed.text };
	const struct option_spec *option;

	if (option_find(key, ~0U))
		return error_set(err, -EINVAL, "%s has no option '%s'", command->name, typed.text);
	for (size_t i = 0; (option = option_at(i)); i++)
		if (option->group & groups && !option->typed_only)
			suggestion_offer(&nearest, option->name);
	if (nearest.best)
		return suggestion_fail(&nearest, "option", err);
	return error_set(err, -EINVAL, "unknown option '%s'; --help lists them", typed.text);
}

/* On the command line, the shell would have expanded it. */
static const char *keep_value(struct arena *arena, const struct option_spec *option,
			      const char *value)
{
	const char *home = config_home();
	const bool at_home = strcmp(option->name, "output") == 0 && strncmp(value, "~/", 2) == 0;

	return at_home && home ? arena_printf(arena, "%s%s", home, value + 1)
			       : arena_strdup(arena, value);
}

static int read_entry(const struct reader *reader, const struct ini_section *section,
		      const struct ini_entry *entry, struct error *err)
{
	const struct command *command;

	if (!section->kind[0])
		return error_set(err, -EINVAL, "'%s' needs a section above it, such as [options]",
				 excerpt(entry->key).text);
	if (strcmp(section->kind, "options") != 0)
		return 0;
	if (find_command(section->name, &command, err) < 0)
		return err->code;

	const unsigned groups = command->name ? command->option_groups : ~0U;
	const struct option_spec *own = option_find(entry->key, command->option_groups);
	struct assignment assignment = { .option = own ? own : option_find(entry->key, groups),
					 .path = entry->path,
					 .line = entry->line,
					 .for_command = command->name != NULL };

	if (!assignment.option)
		return refuse_key(command, groups, entry->key, err);
	if (assignment.option->typed_only)
		return error_set(err, -EINVAL, "--%s is only for the command line",
				 assignment.option->name);
	if (command != reader->command ||
	    (reader->table_ignored && !option_is_among(assignment.option->name, FOR_EVERY_COMMAND)))
		return 0;

	const char *value = keep_value(&reader->config->arena, assignment.option, entry->value);

	if (assignment_read_value(&assignment, value, err) < 0)
		return err->code;
	assignments_add(reader->list, &assignment);
	return 0;
}

int sections_read(struct config *config, const struct command *command, struct assignments *list,
		  struct error *err)
{
	for (size_t i = 0; i < config->layer_count; i++) {
		const struct reader reader = {
			config, command, list, config->for_tiptop_script && i < config->file_count
		};

		for (const struct ini_section *section = config->layers[i].sections; section;
		     section = section->next)
			for (const struct ini_entry *at = section->entries; at; at = at->next)
				if (read_entry(&reader, section, at, err) < 0)
					return ini_blame(at, err);
	}
	return 0;
}

/* Whether an option in [options] holds for a command that has one of that name. */
static bool reaches(const char *name, const struct command *command)
{
	if (command == &live_command || !option_find(name, live_command.option_groups))
		return true;
	if (command == &replay_command)
		return !option_is_among(name, NOT_FOR_REPLAY);
	return option_is_among(name, FOR_EVERY_COMMAND);
}

static int read_for(struct config *config, const struct command *command,
		    struct assignments *chosen, struct error *err)
{
	struct assignments general = { 0 };
	const int result = sections_read(config, &live_command, &general, err);

	for (size_t i = 0; i < general.count; i++) {
		struct assignment *item = &general.items[i];

		item->option = option_find(item->option->name, command->option_groups);
		if (item->option && reaches(item->option->name, command))
			assignments_add(chosen, item);
	}
	assignments_release(&general);
	return result < 0 || !command->name ? result : sections_read(config, command, chosen, err);
}

static bool is_typed(const struct assignments *chosen, const char *name)
{
	const struct assignment *found = assignments_find(chosen, name);

	return found && !found->path;
}

/* A file is written for every run, so what cannot apply to this one is no mistake. */
static void drop_unsuited(struct assignments *chosen, const struct settings *settings)
{
	if (is_typed(chosen, "list-columns") || is_typed(chosen, "list-screens") ||
	    is_typed(chosen, "dump-config"))
		assignments_drop_configured(chosen, "output");
	if (is_typed(chosen, "list-columns") || is_typed(chosen, "list-screens") ||
	    is_typed(chosen, "command"))
		assignments_drop_configured(chosen, "format");
	assignments_drop_configured(chosen, settings->program ? "pid duration" : "repeat");
	if (!assignments_find(chosen, "max-size"))
		assignments_drop_configured(chosen, "keep");

	const struct assignment *format = assignments_find(chosen, "format");
	const bool prometheus = format && !format->cancels &&
				strcasecmp(format->value, output_ops(OUTPUT_PROMETHEUS)->name) == 0;

	assignments_drop_configured(chosen, prometheus ? NOT_FOR_PROMETHEUS : "max-series");
}

int sections_resolve(struct config *config, const struct command *command,
		     const struct assignments *typed, struct assignments *chosen,
		     struct settings *settings, struct error *err)
{
	const struct settings before = *settings;

	*settings = (struct settings){ .config = config,
				       .chosen = chosen,
				       .program = before.program,
				       .input_count = before.input_count };
	memcpy(settings->inputs, before.inputs, sizeof(before.inputs));
	assignments_release(chosen);
	if (read_for(config, command, chosen, err) < 0)
		return err->code;
	assignments_add_all(chosen, typed);
	drop_unsuited(chosen, settings);
	return assignments_apply(chosen, settings, err);
}
