/* Works out from the rows of options what can follow the words typed so far. */
#include "stalltop/cmd/complete/complete.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "stalltop/base/text.h"
#include "stalltop/cli/config/files.h"
#include "stalltop/cli/sink.h"
#include "stalltop/model/event.h"
#include "stalltop/tui/tui.h"

#define MAX_DESCRIPTION 200

struct completion_request {
	const struct command *const *commands;
	const struct command *command;
	const struct option_spec *option; /* Whose value is being typed, or NULL. */
	const char *typed;		  /* The last word, after any "--name=". */
	bool first;			  /* Whether it is the only word. */
	size_t program;			  /* The number of the word after "--", or 0. */
	const char *config_path;
	bool no_config;
};

struct offers {
	FILE *out;
	const char *typed;
	int kept; /* So much of it is the earlier part of a list. */
};

static void offer(const struct offers *offers, const char *word, const char *description)
{
	const char *begun = offers->typed + offers->kept;

	if (strncasecmp(word, begun, strlen(begun)) != 0)
		return;

	char *clean = text_clean(description, MAX_DESCRIPTION);

	fprintf(offers->out, "%.*s%s%s%s\n", offers->kept, offers->typed, word,
		clean[0] ? "\t" : "", clean);
	free(clean);
}

static void offer_spelling(const struct offers *offers, const char *prefix,
			   const struct option_spec *option, const char *description)
{
	char *word = xasprintf("%s%s", prefix, option->name);

	offer(offers, word, description);
	free(word);
}

static void offer_options(const struct offers *offers, const struct command *command)
{
	/* They would double the list. */
	const bool negations = strncmp(offers->typed, "--n", strlen("--n")) == 0;
	const struct option_spec *option;

	for (size_t i = 0; (option = command_option(command, i)); i++) {
		if (!option->help)
			continue;
		if (option->letter && offers->typed[1])
			offer(offers, (const char[]){ '-', option->letter, '\0' }, option->help);
		offer_spelling(offers, "--", option, option->help);
		if (negations && option_can_be_negated(option))
			offer_spelling(offers, "--no-", option, "");
	}
}

static void offer_choices(const struct offers *offers, const struct completion_request *request)
{
	const struct option_spec *option = request->option;

	for (unsigned i = 0; option->choice(i); i++)
		if (command_choices(request->command, option) & 1U << i)
			offer(offers, option->choice(i), "");
}

static void offer_definitions(const struct offers *offers, const struct config *config,
			      enum option_completion kind)
{
	const struct column *column;
	const struct screen *screen;

	if (kind == COMPLETE_THEMES)
		for (size_t i = 0; themes_at(config->themes, i); i++)
			offer(offers, theme_name(themes_at(config->themes, i)), "");
	else if (kind == COMPLETE_SCREENS)
		for (size_t i = 0; (screen = catalog_screen(config->catalog, i)); i++)
			offer(offers, screen->id, screen->help);
	else
		for (size_t i = 0; (column = catalog_column(config->catalog, i)); i++)
			offer(offers, column->id, column->help);
}

/* A mistake in the user's files leaves the built-in names, and is for a real run to report. */
static void offer_names(const struct offers *offers, const struct completion_request *request)
{
	struct config config = { 0 };
	struct error ignored;
	struct stat status;
	/* A pipe or the terminal would keep the shell waiting. */
	const bool readable = request->config_path && strcmp(request->config_path, "-") != 0 &&
			      stat(request->config_path, &status) == 0 && S_ISREG(status.st_mode);

	if (!request->no_config)
		config_read_files(&config, readable ? request->config_path : NULL, &ignored);
	if (config_load(&config, &ignored) < 0) {
		config_release(&config);
		config = (struct config){ 0 };
	}
	if (config_load(&config, &ignored) == 0)
		offer_definitions(offers, &config, request->option->completion);
	config_release(&config);
}

static void write_values(struct offers *offers, const struct completion_request *request)
{
	static const char *const first_lines[] = {
		[COMPLETE_CHOICES] = "words",	[COMPLETE_FILES] = "files",
		[COMPLETE_FOLDERS] = "folders", [COMPLETE_USERS] = "users",
		[COMPLETE_PIDS] = "pids",	[COMPLETE_COLUMN] = "words",
		[COMPLETE_COLUMNS] = "list",	[COMPLETE_SCREENS] = "words",
		[COMPLETE_THEMES] = "words",	[COMPLETE_EVENTS] = "list",
	};
	const enum option_completion kind = request->option->completion;
	const char *comma = strrchr(offers->typed, ',');

	fprintf(offers->out, "%s\n", first_lines[kind]);
	if (comma && strcmp(first_lines[kind], "list") == 0)
		offers->kept = (int)(comma + 1 - offers->typed);
	if (request->option->choice)
		offer_choices(offers, request);
	if (kind == COMPLETE_COLUMN || kind == COMPLETE_COLUMNS || kind == COMPLETE_SCREENS ||
	    kind == COMPLETE_THEMES)
		offer_names(offers, request);
	for (size_t i = 0; kind == COMPLETE_EVENTS && event_generic_at(i); i++)
		offer(offers, event_generic_at(i), "");
}

static void write_answer(FILE *out, const void *subject)
{
	const struct completion_request *request = subject;
	struct offers offers = { .out = out, .typed = request->typed };

	if (request->program) {
		fprintf(out, "program %zu\n", request->program);
	} else if (request->option) {
		write_values(&offers, request);
	} else if (request->typed[0] != '-' && request->command->max_inputs > 0) {
		fputs("files\n", out);
	} else {
		fputs("words\n", out);
		for (size_t i = 1; request->first && request->commands[i]; i++)
			offer(&offers, request->commands[i]->name, request->commands[i]->summary);
		if (!request->first || request->typed[0] == '-')
			offer_options(&offers, request->command);
	}
}

/* The option in `word` that takes a value, or NULL. `*value` is NULL unless the word has it. */
static const struct option_spec *option_in(const struct command *command, const char *word,
					   const char **value)
{
	const struct option_spec *option = NULL;

	*value = NULL;
	if (strncmp(word, "--", 2) == 0) {
		const size_t length = strcspn(word, "=");
		char *name = xasprintf("%.*s", (int)length - 2, word + 2);

		option = command_find_option(command, name);
		*value = word[length] ? word + length + 1 : NULL;
		free(name);
	} else if (word[0] == '-') {
		while (*++word && (option = command_find_letter(command, *word)) &&
		       !option->argument)
			;
		*value = *word && word[1] ? word + 1 : NULL;
	}
	return option && option->argument ? option : NULL;
}

static void read_words(struct completion_request *request, char *const words[])
{
	const char *value;
	size_t i = 0;

	for (; words[i + 1]; i++) {
		if (!request->option && strcmp(words[i], "--") == 0) {
			request->program = i + 2;
			return;
		}
		value = words[i];
		if (!request->option)
			request->option = option_in(request->command, words[i], &value);
		if (request->option && value && strcmp(request->option->name, "config") == 0)
			request->config_path = value;
		if (value)
			request->option = NULL;
		request->no_config |= strcmp(words[i], "--no-config") == 0;
	}
	request->typed = words[i];
	if (!request->option && strncmp(words[i], "--", 2) == 0 && strchr(words[i], '=')) {
		request->option = option_in(request->command, words[i], &value);
		request->typed = request->option ? value : words[i];
	}
}

int complete_run(const struct command *const *commands, char *const words[])
{
	const bool first = !words[0] || !words[1];
	struct completion_request request = { .commands = commands,
					      .command = command_find(commands,
								      first ? NULL : words[0]),
					      .typed = "",
					      .first = first };

	if (words[0])
		read_words(&request, words);
	return sink_deliver(NULL, write_answer, &request);
}
