/* Works out from the rows of options what can follow the words typed so far. */
#include "stalltop/cmd/complete/complete.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "stalltop/base/text.h"
#include "stalltop/cli/sink.h"
#include "stalltop/model/event.h"
#include "stalltop/proc/cgroup.h"
#include "stalltop/proc/task.h"
#include "stalltop/tui/tui.h"

#define MAX_DESCRIPTION 200

struct offers {
	FILE *out;
	struct arena *arena;
	const char *typed;
	int kept; /* This many bytes of `typed` are earlier items of a list. */
};

static void offer(const struct offers *offers, const char *word, const char *description)
{
	const char *begun = offers->typed + offers->kept;

	if (strncasecmp(word, begun, strlen(begun)) == 0)
		fprintf(offers->out, "%.*s%s%s%s\n", offers->kept, offers->typed, word,
			description[0] ? "\t" : "",
			text_clean_in(offers->arena, description, MAX_DESCRIPTION));
}

static void offer_options(const struct offers *offers, const struct command *command)
{
	/* The --no- forms would double the list, so they are offered only once they are begun. */
	const bool negations = strncmp(offers->typed, "--n", strlen("--n")) == 0;
	const struct option_spec *option;

	for (size_t i = 0; (option = command_option(command, i)); i++) {
		if (!option->help)
			continue;
		if (option->letter && offers->typed[1])
			offer(offers, (const char[]){ '-', option->letter, '\0' }, option->help);
		offer(offers, arena_printf(offers->arena, "--%s", option->name), option->help);
		if (negations && option_can_be_negated(option))
			offer(offers, arena_printf(offers->arena, "--no-%s", option->name), "");
	}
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

/* If the user's files have a mistake, offers the built-in names. A real run will report it. */
static void offer_names(const struct offers *offers, const struct invocation *call,
			enum option_completion kind)
{
	const struct assignment *named = assignments_find(&call->typed, "config");
	struct config config = { 0 };
	struct error ignored;
	struct stat status;
	/* A pipe or the terminal would keep the shell waiting. */
	const bool readable = named && strcmp(named->value, "-") != 0 &&
			      stat(named->value, &status) == 0 && S_ISREG(status.st_mode);

	if (!assignments_find(&call->typed, "no-config"))
		config_read_files(&config, readable ? named->value : NULL, &ignored);
	if (config_load(&config, &ignored) < 0) {
		config_release(&config);
		config = (struct config){ 0 };
	}
	if (config_load(&config, &ignored) == 0)
		offer_definitions(offers, &config, kind);
	config_release(&config);
}

static int by_text(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Anyone can choose a name, and bash puts a candidate on the command line without quoting it. */
static bool needs_no_quotes(const char *word)
{
	return word[0] && !word[strspn(word, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
					     "0123456789_-+./@")];
}

/* Offers the names of the running processes, or their cgroups and those above. */
static void offer_running(const struct offers *offers, bool cgroups)
{
	size_t pid_count, count = 0;
	pid_t *pids = task_list_processes(&pid_count);
	const char **words = NULL;

	for (size_t i = 0; i < pid_count; i++) {
		const char *word =
			cgroups ? cgroup_path_in(offers->arena, pids[i], CGROUP_MAX_BYTES)
				: task_name_in(offers->arena, pids[i], NAME_MAX_BYTES);

		if (!word)
			continue;
		*ARRAY_PUSH(words, count) = word;
		for (const char *at = word; cgroups && (at = strchr(at + 1, '/'));)
			*ARRAY_PUSH(words, count) =
				arena_printf(offers->arena, "%.*s", (int)(at - word), word);
	}
	ARRAY_SORT(words, count, by_text);
	for (size_t i = 0; i < count; i++)
		if (needs_no_quotes(words[i]) && (i == 0 || strcmp(words[i], words[i - 1]) != 0))
			offer(offers, words[i], "");
	free(words);
	free(pids);
}

static void write_values(struct offers *offers, const struct invocation *call,
			 const struct option_spec *option)
{
	static const char *const first_lines[] = {
		[COMPLETE_CHOICES] = "words",	[COMPLETE_FILES] = "files",
		[COMPLETE_FOLDERS] = "folders", [COMPLETE_USERS] = "users",
		[COMPLETE_PIDS] = "pids",	[COMPLETE_COLUMN] = "words",
		[COMPLETE_COLUMNS] = "list",	[COMPLETE_SCREENS] = "words",
		[COMPLETE_THEMES] = "words",	[COMPLETE_EVENTS] = "list",
		[COMPLETE_CGROUPS] = "words",
	};
	const enum option_completion kind = option->completion;
	const char *comma = strrchr(offers->typed, ',');
	const bool by_name =
		kind == COMPLETE_PIDS && offers->typed[strspn(offers->typed, "0123456789,")];

	fprintf(offers->out, "%s\n", by_name ? "words" : first_lines[kind]);
	if (by_name || kind == COMPLETE_CGROUPS)
		offer_running(offers, !by_name);
	if (comma && strcmp(first_lines[kind], "list") == 0)
		offers->kept = (int)(comma + 1 - offers->typed);
	for (unsigned i = 0; option->choice && option->choice(i); i++)
		if (command_choices(call->command, option) & 1U << i)
			offer(offers, option->choice(i), "");
	if (kind == COMPLETE_COLUMN || kind == COMPLETE_COLUMNS || kind == COMPLETE_SCREENS ||
	    kind == COMPLETE_THEMES)
		offer_names(offers, call, kind);
	for (size_t i = 0; kind == COMPLETE_EVENTS && event_generic_at(i); i++)
		offer(offers, event_generic_at(i), "");
}

/* Returns the option whose value is `word`, or ends it as in --name=value, or else NULL. */
static const struct assignment *assignment_in(const struct invocation *call, const char *word)
{
	for (size_t i = 0; i < call->typed.count; i++) {
		const struct assignment *item = &call->typed.items[i];

		if (item->value == word || (item->value && !item->by_letter &&
					    strchr(item->value, '\0') == strchr(word, '\0')))
			return item;
	}
	return NULL;
}

int complete_run(const struct command *const *commands, int argc, char *const argv[])
{
	const bool first = argc <= 2;
	struct invocation call = { commands,
				   .command = command_find(commands, first ? NULL : argv[1]) };
	struct sink sink;
	struct offers offers = { .out = sink_begin(&sink),
				 .arena = &call.config.arena,
				 .typed = argc > 1 ? argv[argc - 1] : "" };
	struct error ignored; /* An unfinished word is often a mistake. */

	invocation_parse(&call, argc, argv, NULL, &ignored);

	const struct assignment *unfinished = assignment_in(&call, offers.typed);

	if (call.program && call.program[0]) {
		fprintf(offers.out, "program %td\n", call.program - argv);
	} else if (unfinished) {
		offers.typed = unfinished->value;
		write_values(&offers, &call, unfinished->option);
	} else if (offers.typed[0] != '-' && call.command->max_inputs > 0) {
		fputs("files\n", offers.out);
	} else {
		fputs("words\n", offers.out);
		for (size_t i = 1; first && commands[i]; i++)
			offer(&offers, commands[i]->name, commands[i]->summary);
		if (!first || offers.typed[0] == '-')
			offer_options(&offers, call.command);
	}
	invocation_release(&call);
	return sink_deliver(&sink, NULL);
}
