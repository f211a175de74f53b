/* Finds a command and its options, and writes its --help. */
#include "stalltop/cli/command.h"

#include <string.h>

#include "stalltop/base/ini.h"
#include "stalltop/report/wrap.h"

#define SUMMARY_INDENT 12

static struct option_group compat_group;

void command_register_compat(const struct option_spec *options)
{
	compat_group.options = options;
}

const struct command *command_find(const struct command *const *commands, const char *word)
{
	for (size_t i = 1; word && commands[i]; i++)
		if (strcmp(word, commands[i]->name) == 0)
			return commands[i];
	return commands[0];
}

/* The command's groups, then the general one. NULL past the end. */
static const struct option_group *group_at(const struct command *command, size_t index)
{
	static const struct option_group general = { "General", invocation_options, 0 };
	size_t count = 0;

	while (count < COMMAND_MAX_GROUPS && command->groups[count].options)
		count++;
	if (index < count)
		return &command->groups[index];
	if (!command->name && compat_group.options && index == count++)
		return &compat_group;
	return index == count ? &general : NULL;
}

const struct option_spec *command_option(const struct command *command, size_t index)
{
	const struct option_group *group;

	for (size_t i = 0; (group = group_at(command, i)); i++)
		for (const struct option_spec *option = group->options; option->name; option++)
			if (index-- == 0)
				return option;
	return NULL;
}

const struct option_spec *command_find_option(const struct command *command, const char *name)
{
	const struct option_spec *option;

	for (size_t i = 0; (option = command_option(command, i)); i++)
		if (ini_same_key(option->name, name))
			break;
	return option;
}

const struct option_spec *command_find_letter(const struct command *command, char letter)
{
	const struct option_spec *option;

	for (size_t i = 0; (option = command_option(command, i)); i++)
		if (option->letter == letter)
			break;
	return option;
}

unsigned command_choices(const struct command *command, const struct option_spec *option)
{
	unsigned choices = 0;

	if (strcmp(option->name, "format") != 0)
		return OPTION_ALL_CHOICES;
	for (unsigned i = 0; i < OUTPUT_FORMAT_COUNT; i++)
		choices |= (unsigned)command->formats[i] << i;
	return choices;
}

static void write_options(FILE *out, const struct command *command)
{
	const struct option_group *group;

	for (size_t i = 0; (group = group_at(command, i)); i++) {
		if (group->heading)
			fprintf(out, "\n%s:\n", group->heading);
		for (const struct option_spec *option = group->options; option->name; option++)
			if (option->help)
				option_write_help(out, option, command_choices(command, option));
	}
}

void command_write_help(FILE *out, const struct invocation *call)
{
	const struct command *command = call->command;

	fprintf(out, "Usage: stalltop %s\n", command->usage);
	for (size_t i = 1; !command->name && call->commands[i]; i++)
		fprintf(out, "       stalltop %s\n", call->commands[i]->usage);
	fputc('\n', out);
	wrap_write(out, command->summary, 0);
	if (!command->name)
		fputs("\nCommands:\n", out);
	for (size_t i = 1; !command->name && call->commands[i]; i++) {
		fprintf(out, "  %-*s ", SUMMARY_INDENT - 3, call->commands[i]->name);
		wrap_write(out, call->commands[i]->summary, SUMMARY_INDENT);
	}
	write_options(out, command);
	fputs("\n--no-NAME turns off what a configuration file turned on.\n"
	      "The manuals are stalltop(1) and stalltop.conf(5).\n",
	      out);
}
