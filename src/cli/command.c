/* The command line: finds the command, parses its arguments and writes its --help. */
#include "stalltop/cli/command.h"

#include <errno.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "stalltop/base/ini.h"
#include "stalltop/base/text.h"
#include "stalltop/cli/message.h"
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

/* Returns the command's groups and then the general one, or NULL past the end. */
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

/* What getopt_long() returns, besides letters. */
enum {
	CODE_OPERAND = 1,
	CODE_FIRST_LONG = 256,	   /* Plus the option's index. */
	CODE_FIRST_NEGATED = 1024, /* Plus the option's index, for --no-NAME. */
	CODE_COUNT = 2048
};

/* A command's options, in the form that getopt_long() takes. */
struct grammar {
	const char *letters;
	struct option *names;
	size_t name_count;
	const struct option_spec *by_code[CODE_COUNT];
	struct arena arena;
};

static struct grammar grammar_of(const struct command *command)
{
	/* '-' returns operands in place; ':' keeps getopt quiet, and marks a missing value. */
	struct grammar grammar = { .letters = "-:" };
	const struct option_spec *option;

	for (size_t i = 0; (option = command_option(command, i)); i++) {
		grammar.by_code[(unsigned char)option->letter] = option;
		grammar.by_code[CODE_FIRST_LONG + i] = option;
		grammar.by_code[CODE_FIRST_NEGATED + i] = option;
		if (option->letter)
			grammar.letters = arena_printf(&grammar.arena, "%s%c%s", grammar.letters,
						       option->letter, option->argument ? ":" : "");
		*ARRAY_PUSH(grammar.names, grammar.name_count) = (struct option){
			.name = option->name,
			.has_arg = option->argument ? required_argument : no_argument,
			.val = CODE_FIRST_LONG + (int)i,
		};
		if (option_can_be_negated(option))
			*ARRAY_PUSH(grammar.names, grammar.name_count) = (struct option){
				.name = arena_printf(&grammar.arena, "no-%s", option->name),
				.val = CODE_FIRST_NEGATED + (int)i,
			};
	}
	*ARRAY_PUSH(grammar.names, grammar.name_count) = (struct option){ 0 };
	return grammar;
}

static int refuse_name(const struct grammar *grammar, const char *argument, struct error *err)
{
	struct excerpt typed = excerpt(argument + strlen("--"));
	struct suggestion nearest = { .typed = typed.text };

	typed.text[strcspn(typed.text, "=")] = '\0';
	for (const struct option *known = grammar->names; known->name; known++) {
		/* getopt would have accepted a prefix that fits only one name. */
		if (strncmp(known->name, typed.text, strlen(typed.text)) == 0)
			return error_set(err, -EINVAL, "'--%s' is ambiguous; did you mean '--%s'?",
					 typed.text, known->name);
		suggestion_offer(&nearest, known->name);
	}
	if (nearest.best)
		return error_set(err, -EINVAL, "unknown option '--%s'; did you mean '--%s'?",
				 typed.text, nearest.best);
	return error_set(err, -EINVAL, "unknown option '--%s'; --help lists them", typed.text);
}

static int refuse_option(const struct grammar *grammar, const char *argument, struct error *err)
{
	const char letter[] = { (char)optopt, '\0' };

	if (optopt == 0)
		return refuse_name(grammar, argument, err);
	if (optopt >= CODE_FIRST_LONG)
		return error_set(err, -EINVAL, "--%s%s takes no value",
				 optopt >= CODE_FIRST_NEGATED ? "no-" : "",
				 grammar->by_code[optopt]->name);
	return error_set(err, -EINVAL, "unknown option '-%s'; --help lists them",
			 excerpt(letter).text);
}

static int refuse_missing_value(const struct grammar *grammar, struct error *err)
{
	const struct option_spec *option = grammar->by_code[optopt];

	if (optopt < CODE_FIRST_LONG)
		return error_set(err, -EINVAL, "-%c: %s is missing", optopt, option->argument);
	return error_set(err, -EINVAL, "--%s: %s is missing", option->name, option->argument);
}

static int refuse_operand(const struct invocation *call, const char *word, struct error *err)
{
	const struct command *command = call->command;
	struct suggestion nearest = { .typed = word };

	if (command->max_inputs > 0)
		return error_set(err, -EINVAL, "'%s' is one file too many%s", excerpt(word).text,
				 command->launches ? "; put -- before a program to run" : "");
	if (command->name)
		return error_set(err, -EINVAL, "%s takes no argument '%s'", command->name,
				 excerpt(word).text);
	if (command_find(call->commands, word)->name)
		return error_set(err, -EINVAL, "'%s' has to come before the options", word);
	for (size_t i = 1; call->commands[i]; i++)
		suggestion_offer(&nearest, call->commands[i]->name);
	if (nearest.best)
		return error_set(err, -EINVAL, "unknown command '%s'; did you mean '%s'?",
				 excerpt(word).text, nearest.best);
	return error_set(err, -EINVAL,
			 "unknown command '%s'; put -- before a program to run, or -p before a PID",
			 excerpt(word).text);
}

static int read_words(struct invocation *call, const struct grammar *grammar, int argc,
		      char *const argv[], const struct option_spec *operand_option,
		      struct error *err)
{
	const struct command *command = call->command;

	optind = 0; /* This makes getopt start afresh. */
	for (;;) {
		const int start = optind > 0 ? optind : 1;
		const int code = getopt_long(argc, argv, grammar->letters, grammar->names, NULL);

		if (code == -1) {
			/* The only word that getopt skips as it finishes is "--". */
			call->program = optind > start ? argv + optind : NULL;
			return 0;
		}
		if (code == '?')
			return refuse_option(grammar, argv[optind - 1], err);
		if (code == ':')
			return refuse_missing_value(grammar, err);
		if (code == CODE_OPERAND && !operand_option) {
			if (call->input_count == command->max_inputs)
				return refuse_operand(call, optarg, err);
			call->inputs[call->input_count++] = optarg;
			continue;
		}

		const struct assignment given = {
			.option = code == CODE_OPERAND ? operand_option : grammar->by_code[code],
			.value = optarg,
			.cancels = code >= CODE_FIRST_NEGATED,
			.by_letter = code < CODE_FIRST_LONG,
		};

		*ARRAY_PUSH(call->typed.items, call->typed.count) = given;
		if (given.option->is_final)
			return 0;
	}
}

int invocation_parse(struct invocation *call, int argc, char *const argv[],
		     const struct option_spec *operand_option, struct error *err)
{
	struct grammar grammar = grammar_of(call->command);
	const int skipped = call->command->name ? 1 : 0;
	const int result =
		read_words(call, &grammar, argc - skipped, argv + skipped, operand_option, err);

	free(grammar.names);
	arena_free(&grammar.arena);
	return result;
}
