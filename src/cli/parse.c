#include "parse.h"

#include <errno.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "stalltop/base/text.h"
#include "stalltop/cli/complain.h"
#include "stalltop/compat/tiptop/dialect.h"

/* What getopt_long() returns, besides letters. */
enum {
	CODE_OPERAND = 1,
	CODE_FIRST_LONG = 256,	  /* Plus the option's index. */
	CODE_FIRST_NEGATED = 4096 /* Likewise. */
};

/* Scripts may abbreviate these, so an option that is not among them never competes for a prefix. */
#define FIRST_OPTIONS                                                                              \
	"batch iterations delay theme pid user cgroup view threads tree sort reverse top flagged " \
	"idle sticky max-series screen columns command-lines ipc-threshold list-screens "          \
	"list-columns kernel user-only counters engine estimate verify duration costs repeat "     \
	"fail-if cpu command force max-size keep from format output help version"

/* A command's options, as getopt_long() wants them. */
struct grammar {
	char *letters;
	struct option *names;
	size_t name_count;
	size_t full_count; /* The names after so many are abbreviations. */
	struct arena arena;
};

static void add_name(struct grammar *grammar, char *name, struct option meaning)
{
	meaning.name = arena_strdup(&grammar->arena, name);
	*ARRAY_PUSH(grammar->names, grammar->name_count) = meaning;
	free(name);
}

/* Whether only later options keep getopt from taking that much of a name for it. */
static bool is_contested(const struct option *names, size_t count, const char *name, size_t length)
{
	size_t first = 0, later = 0;

	for (size_t i = 0; i < count; i++) {
		if (strncmp(names[i].name, name, length) != 0)
			continue;
		if (names[i].name[length] == '\0')
			return false;
		if (option_is_among(names[i].name, FIRST_OPTIONS))
			first++;
		else
			later++;
	}
	return first == 1 && later > 0;
}

static void add_abbreviations(struct grammar *grammar)
{
	const size_t count = grammar->full_count = grammar->name_count;

	for (size_t i = 0; i < count; i++) {
		const struct option full = grammar->names[i];

		if (!option_is_among(full.name, FIRST_OPTIONS))
			continue;
		for (size_t length = 1; full.name[length]; length++)
			if (is_contested(grammar->names, count, full.name, length))
				add_name(grammar, xasprintf("%.*s", (int)length, full.name), full);
	}
}

static struct grammar grammar_of(const struct command *command)
{
	struct grammar grammar = { 0 };
	size_t length;
	FILE *letters = xopen_memstream(&grammar.letters, &length);

	/* '-' returns operands in place; ':' keeps getopt quiet, and marks a missing value. */
	fputs("-:", letters);
	for (size_t i = 0; option_at(i); i++) {
		const struct option_spec *option = option_at(i);

		if (!(option->group & command->option_groups))
			continue;
		if (option->letter)
			fprintf(letters, "%c%s", option->letter, option->argument ? ":" : "");
		*ARRAY_PUSH(grammar.names, grammar.name_count) = (struct option){
			.name = option->name,
			.has_arg = option->argument ? required_argument : no_argument,
			.val = CODE_FIRST_LONG + (int)i,
		};
		if (option_can_be_negated(option))
			add_name(&grammar, xasprintf("no-%s", option->name),
				 (struct option){ .val = CODE_FIRST_NEGATED + (int)i });
	}
	add_abbreviations(&grammar);
	*ARRAY_PUSH(grammar.names, grammar.name_count) = (struct option){ 0 };
	fclose(letters);
	return grammar;
}

/* A letter may stand for different options in different commands. */
static const struct option_spec *option_of(const struct command *command, int code)
{
	size_t index = 0;

	if (code >= CODE_FIRST_NEGATED)
		return option_at((size_t)(code - CODE_FIRST_NEGATED));
	if (code >= CODE_FIRST_LONG)
		return option_at((size_t)(code - CODE_FIRST_LONG));
	while (option_at(index)->letter != code ||
	       !(option_at(index)->group & command->option_groups))
		index++;
	return option_at(index);
}

/* Names the option in the form that was typed. */
static int blame(const struct command *command, int code, struct error *err)
{
	if (code < CODE_FIRST_LONG)
		return error_prefix(err, "-%c", code);
	return error_prefix(err, "--%s", option_of(command, code)->name);
}

static int refuse_name(const struct grammar *grammar, const char *argument, struct error *err)
{
	struct excerpt typed = excerpt(argument + strlen("--"));
	struct suggestion nearest = { .typed = typed.text };

	typed.text[strcspn(typed.text, "=")] = '\0';
	for (size_t i = 0; i < grammar->full_count; i++) {
		const struct option *known = &grammar->names[i];

		/* getopt would have taken a prefix that fits only one name. */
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

static int refuse_option(const struct command *command, const struct grammar *grammar,
			 const char *argument, struct error *err)
{
	const char letter[] = { (char)optopt, '\0' };

	if (optopt == 0)
		return refuse_name(grammar, argument, err);
	if (optopt >= CODE_FIRST_LONG)
		return error_set(err, -EINVAL, "--%s%s takes no value",
				 optopt >= CODE_FIRST_NEGATED ? "no-" : "",
				 option_of(command, optopt)->name);
	return error_set(err, -EINVAL, "unknown option '-%s'; --help lists them",
			 excerpt(letter).text);
}

static int read_options(const struct command *command, const struct grammar *grammar, int argc,
			char *const argv[], struct assignments *typed, struct settings *settings,
			struct error *err)
{
	optind = 0; /* Starts afresh. */
	while (!settings->help && !settings->version) {
		const int start = optind > 0 ? optind : 1;
		int code = getopt_long(argc, argv, grammar->letters, grammar->names, NULL);

		if (code == -1) {
			/* At the end, all that getopt steps over is "--". */
			settings->program = optind > start ? argv + optind : NULL;
			break;
		}
		if (code == CODE_OPERAND && settings->dialect && settings->dialect->patterns)
			code = 'p';
		if (code == CODE_OPERAND && settings->input_count < command->max_inputs) {
			settings->inputs[settings->input_count++] = optarg;
			continue;
		}
		if (code == CODE_OPERAND)
			return command_refuse_operand(command, optarg, err);
		if (code == '?')
			return refuse_option(command, grammar, argv[optind - 1], err);
		if (code == ':') {
			error_set(err, -EINVAL, "%s is missing",
				  option_of(command, optopt)->argument);
			return blame(command, optopt, err);
		}

		struct assignment given = { .option = option_of(command, code),
					    .value = optarg,
					    .cancels = code >= CODE_FIRST_NEGATED };

		if (settings->dialect && !dialect_rewrite(settings->dialect, typed, &given))
			continue;
		/* In the dialect the last -p or -w counts, and these settings are only a trial. */
		if (settings->dialect)
			settings->filter = settings->watch = (struct task_filter){ 0 };
		if (!given.cancels && option_apply(given.option, settings, given.value, err) < 0)
			return blame(command, code, err);
		assignments_add(typed, &given);
	}
	return 0;
}

int parse_arguments(const struct command *command, int argc, char *const argv[],
		    struct assignments *typed, struct settings *settings, struct error *err)
{
	struct grammar grammar = grammar_of(command);
	const int result = read_options(command, &grammar, argc, argv, typed, settings, err);

	free(grammar.letters);
	free(grammar.names);
	arena_free(&grammar.arena);
	return result;
}

int parse_check(const struct command *command, const struct settings *settings, struct error *err)
{
	const char *name = command->name ? command->name : "the live table";

	if (settings->program && !command->launches)
		return error_set(err, -EINVAL, "%s takes no command after --", name);
	if (settings->program && !settings->program[0])
		return error_set(err, -EINVAL, "no command follows --");
	if (!(command->formats & 1U << settings->format)) {
		error_set(err, -EINVAL, "%s cannot print %s", name,
			  output_ops(settings->format)->name);
		return settings_blame(settings, "format", err);
	}
	return settings_check(settings, err);
}
