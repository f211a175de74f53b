#include "stalltop/cli/command.h"

#include <errno.h>
#include <string.h>

#include "stalltop/base/text.h"
#include "stalltop/cli/complain.h"
#include "stalltop/report/wrap.h"

#define SUMMARY_INDENT 12

static const struct command *const named_commands[] = {
	&doctor_command,   &stat_command,  &diff_command,   &explain_command, &profile_command,
	&simulate_command, &probe_command, &record_command, &replay_command,  NULL,
};

const struct command *command_find(const char *word)
{
	for (size_t i = 0; word && named_commands[i]; i++)
		if (strcmp(word, named_commands[i]->name) == 0)
			return named_commands[i];
	return &live_command;
}

const struct command *command_at(size_t index)
{
	if (index == 0)
		return &live_command;
	return index < ARRAY_LENGTH(named_commands) ? named_commands[index - 1] : NULL;
}

int command_refuse_operand(const struct command *command, const char *word, struct error *err)
{
	struct suggestion nearest = { .typed = word };

	if (command->max_inputs > 0)
		return error_set(err, -EINVAL, "'%s' is one file too many%s", excerpt(word).text,
				 command->launches ? "; put -- before a program to run" : "");
	if (command->name)
		return error_set(err, -EINVAL, "%s takes no argument '%s'", command->name,
				 excerpt(word).text);
	if (command_find(word)->name)
		return error_set(err, -EINVAL, "'%s' has to come before the options", word);
	for (size_t i = 0; named_commands[i]; i++)
		suggestion_offer(&nearest, named_commands[i]->name);
	if (nearest.best)
		return error_set(err, -EINVAL, "unknown command '%s'; did you mean '%s'?",
				 excerpt(word).text, nearest.best);
	return error_set(err, -EINVAL,
			 "unknown command '%s'; put -- before a program to run, or -p before a PID",
			 excerpt(word).text);
}

void command_write_help(FILE *out, const struct command *command)
{
	fprintf(out, "Usage: stalltop %s\n", command->usage);
	for (size_t i = 0; !command->name && named_commands[i]; i++)
		fprintf(out, "       stalltop %s\n", named_commands[i]->usage);
	fputc('\n', out);
	wrap_write(out, command->summary, 0);
	if (!command->name)
		fputs("\nCommands:\n", out);
	for (size_t i = 0; !command->name && named_commands[i]; i++) {
		fprintf(out, "  %-*s", SUMMARY_INDENT - 2, named_commands[i]->name);
		wrap_write(out, named_commands[i]->summary, SUMMARY_INDENT);
	}
	options_write_help(out, command->option_groups, command->formats);
	fputs("\n--no-NAME turns off what a configuration file turned on.\n"
	      "The manuals are stalltop(1) and stalltop.conf(5).\n",
	      out);
}
