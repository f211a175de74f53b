/* Translates tiptop's command line, and opens the files that it names. */
#include "stalltop/compat/tiptop/tiptop.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "rc/tiptoprc.h"
#include "stalltop/cli/destination.h"
#include "stalltop/cli/message.h"
#include "stalltop/cli/table_options.h"
#include "stalltop/perf/pmu.h"

#define SCREENS_FILE "src/compat/tiptop/screens.ini"
#define MIN_DELAY_S 0.01 /* For a shorter one, tiptop takes one second. */
#define FILE_NAME ".tiptoprc"

static int refuse_debugging(const struct option_spec *option, void *field, const char *value,
			    struct error *err)
{
	(void)option, (void)field, (void)value;
	return error_set(err, -ENOTSUP, "there is no debugging mode; try stalltop doctor");
}

/* They fill no field: this file looks them up in what was typed. */
static const struct option_spec tiptop_options[] = {
	{ "tiptoprc", 'W', "DIR", .scope = OPTION_COMMAND_LINE, .completion = COMPLETE_FOLDERS },
	{ "error-log", 'E', "FILE", .scope = OPTION_COMMAND_LINE, .completion = COMPLETE_FILES },
	{ "tiptop-debug", 'g', .parse = refuse_debugging, .scope = OPTION_COMMAND_LINE },
	{ 0 }
};

/* A converted .tiptoprc has these keys, and users keep such files. */
static void rename_keys(struct ini_file *layer)
{
	static const char *const keys[][3] = { { "column", "tiptop_header", "fixed_header" },
					       { "column", "tiptop_format", "fixed_format" },
					       { "screen", "tiptop_name", "alias" } };

	for (struct ini_section *section = layer->sections; section; section = section->next)
		for (struct ini_entry *entry = section->entries; entry; entry = entry->next)
			for (size_t i = 0; i < ARRAY_LENGTH(keys); i++)
				if (strcmp(section->kind, keys[i][0]) == 0 &&
				    strcasecmp(entry->key, keys[i][1]) == 0)
					entry->key = keys[i][2];
}

void tiptop_register(void)
{
	command_register_compat(tiptop_options);
	config_register_compat(rename_keys);
	output_register_compat(&tiptop_ops);
}

/* Returns the last --format, which getopt lets one shorten as far as --fo. The dialect has to be
 * known before parsing, because it decides the exit status of a usage error. */
static const char *typed_format(char *const argv[])
{
	const char *format = "";

	for (char *const *word = argv + 1; *word && strcmp(*word, "--") != 0; word++) {
		const size_t length = strcspn(*word, "=");

		if (length < strlen("--fo") || strncmp(*word, "--format", length) != 0)
			continue;
		if ((*word)[length] == '=')
			format = *word + length + 1;
		else if (word[1])
			format = word[1];
	}
	return format;
}

struct tiptop tiptop_detect(struct invocation *call, char *const argv[])
{
	const char *name = argv[0] ? basename(argv[0]) : "";
	struct tiptop tiptop = { 0 };

	if (strstr(name, "ptiptop")) {
		call->command = command_find(call->commands, NULL);
		tiptop.operand_option = command_find_option(call->command, "pid");
	}
	if (!call->command->name && argv[0])
		tiptop.dialect =
			strstr(name, "tiptop") || strcasecmp(typed_format(argv), "tiptop") == 0;
	return tiptop;
}

static bool is_toggle(const struct option_spec *option)
{
	static const char *const toggles[] = { "batch",	  "command-lines", "epoch",
					       "threads", "idle",	   "kernel",
					       "sticky",  "timestamp",	   "user-column" };

	for (size_t i = 0; i < ARRAY_LENGTH(toggles); i++)
		if (strcmp(option->name, toggles[i]) == 0)
			return true;
	return false;
}

/* Removes the option from the list. Returns whether it was on. */
static bool take_out(struct assignments *typed, const struct option_spec *option)
{
	const struct assignment *last = assignments_find(typed, option->name);
	const bool was_on = last && !last->cancels;

	for (size_t i = typed->count; i-- > 0;)
		if (typed->items[i].option == option)
			assignments_remove(typed, i);
	return was_on;
}

static const char *translate_delay(struct config *config, const char *typed)
{
	const double seconds = strtod(typed, NULL);

	/* tiptop would stop at a comma, and take a number that was not meant. */
	if (strchr(typed, ','))
		return typed;
	if (!(seconds >= MIN_DELAY_S))
		return "1";

	const double allowed = fmin(fmax(seconds, INTERVAL_MIN_S), INTERVAL_MAX_S);

	if (allowed != seconds)
		notes_add(&config->warnings, &config->arena, "delay_out_of_range",
			  "-d: the interval cannot be %g s; using %g s", seconds, allowed);
	return arena_printf(&config->arena, "%.10g", allowed);
}

/* tiptop takes a leading number as one PID, and anything else as part of a name. */
static const char *translate_task(struct config *config, const char *typed)
{
	const long pid = strtol(typed, NULL, 10);

	return pid != 0 ? arena_printf(&config->arena, "%ld", pid) : typed;
}

void tiptop_translate_arguments(struct invocation *call)
{
	struct assignments translated = { 0 };

	for (size_t i = 0; i < call->typed.count; i++) {
		struct assignment given = call->typed.items[i];
		const char *name = given.option->name;

		if (!given.cancels && is_toggle(given.option) &&
		    take_out(&translated, given.option))
			continue;
		if (strcmp(name, "delay") == 0)
			given.value = translate_delay(&call->config, given.value);
		if (strcmp(name, "pid") == 0 || strcmp(name, "watch") == 0) {
			take_out(&translated, given.option);
			given.value = translate_task(&call->config, given.value);
		}
		*ARRAY_PUSH(translated.items, translated.count) = given;
	}
	assignments_release(&call->typed);
	call->typed = translated;
}

void tiptop_invert_toggles(struct invocation *call, const struct tiptop *tiptop)
{
	for (size_t i = 0; i < call->typed.count; i++) {
		struct assignment *typed = &call->typed.items[i];
		const struct assignment *before =
			assignments_find(&call->configured, typed->option->name);

		if (before && !before->cancels && is_toggle(typed->option) &&
		    (tiptop->dialect || before->path == tiptop->path))
			typed->cancels = true;
	}
}

/* In the dialect, -b means tiptop's layout, and -o does not imply -b. */
static void choose_format(struct invocation *call)
{
	const struct table_options *options = call->options;

	if (call->format != OUTPUT_TEXT || assignments_find(&call->typed, "format"))
		return;
	if (options->batch || options->list_screens || !isatty(STDOUT_FILENO))
		call->format = OUTPUT_COMPAT;
	else if (!call->dump_config)
		call->output_path = NULL;
}

/* Adds tiptop's screens below the user's files, so they are numbered 0 and 1 as in tiptop. */
static int add_screens(struct config *config, struct error *err)
{
	struct ini_file screens;

	if (ini_parse_embedded(&screens, &config->arena, SCREENS_FILE, err) < 0)
		return err->code;
	screens.text = NULL; /* This keeps them out of --dump-config. */
	config_insert_layer(config, 0, &screens);
	return 0;
}

int tiptop_apply_rules(struct invocation *call, const struct tiptop *tiptop, struct error *err)
{
	const struct table_options *options = call->options;

	if (tiptop->dialect)
		choose_format(call);

	const bool in_layout = call->format == OUTPUT_COMPAT;

	if (call->command->name || !(tiptop->dialect || in_layout))
		return 0;
	if (in_layout && !view_has_tasks(options->view)) {
		const struct assignment *view = invocation_find(call, "view");

		error_set(err, -EINVAL, "tiptop's layout has no view of %s",
			  view_kind_name(options->view));
		return invocation_blame_file(call, view->path ? "view" : "format", err);
	}
	call->compat = (struct compat_rules){
		.exact_names = true,
		.user_mode = true,
		.sorts_by_first_figure = true,
		.own_screens_first = true,
		.child_alone = true,
		.hides_child_status = true,
	};
	/* tiptop's sample 0 covers no interval, so it has rows only if idle tasks are listed. */
	if (in_layout && !options->idle && !call->program && options->refreshes != 1)
		call->compat.first_refresh = 1;
	return options->only_own_screens ? 0 : add_screens(&call->config, err);
}

static const char *typed_value(const struct invocation *call, const char *name)
{
	const struct assignment *typed = assignments_find(&call->typed, name);

	return typed ? typed->value : NULL;
}

/* Returns the path of the .tiptoprc. `place` is the file itself or its folder. */
static const char *file_at(struct config *config, const char *place)
{
	struct stat status;

	if (stat(place, &status) == 0 && !S_ISDIR(status.st_mode))
		return place;
	return arena_printf(&config->arena, "%s/" FILE_NAME, place);
}

/* Reads the file that the environment leads to, if there is one. It has to pass the check of
 * trust, because su and sudo -E keep another user's environment. */
static int read_implied(struct config *config, bool in_dialect, struct textfile *file,
			struct error *err)
{
	const char *variable = getenv("TIPTOP"), *home = config_home();
	const bool named = variable && *variable;
	struct stat status;

	if (!named && !(in_dialect && home))
		return 0;
	file->name = file_at(config, named ? variable : home);
	if (stat(file->name, &status) == 0)
		return config_read_trusted(config, file, "is not read", err);
	if (named)
		notes_add(&config->warnings, &config->arena, "file_skipped", "$TIPTOP: %s: %s",
			  file->name, strerror(errno));
	return 0;
}

static int add_translation(struct config *config, const struct textfile *file, struct error *err)
{
	struct machine machine;

	machine_identify(&machine);

	char *text = tiptoprc_translate(file, machine.core_types, &config->warnings, &config->arena,
					err);
	const int result = text ? config_add_text(config, file->name, text, err) : err->code;

	free(text);
	return result;
}

/* A script's output must not change with the table's options in config.ini. */
static bool runs_script(const struct invocation *call, const struct tiptop *tiptop)
{
	const struct table_options *typed = call->options;

	return tiptop->dialect && !call->config_path && !call->dump_config &&
	       (typed->batch || call->format != OUTPUT_TEXT || !isatty(STDOUT_FILENO));
}

int tiptop_read_file(struct invocation *call, struct tiptop *tiptop, struct error *err)
{
	struct config *config = &call->config;
	const char *place = typed_value(call, "tiptoprc");
	struct textfile file = { .name = place ? file_at(config, place) : NULL };
	int result = 0;

	if (runs_script(call, tiptop))
		config->restricted_count = config->layer_count;
	if (place)
		result = textfile_read(&file, file.name, CONFIG_MAX_MIB, err);
	else if (!call->command->name && !call->no_config)
		result = read_implied(config, tiptop->dialect, &file, err);
	if (result == 0 && file.text && (result = add_translation(config, &file, err)) == 0)
		tiptop->path = config->layers[config->layer_count - 1].path;
	free(file.text);
	return result;
}

int tiptop_open_error_log(const struct invocation *call, struct error *err)
{
	const char *log = typed_value(call, "error-log");

	if (!log)
		return 0;
	if (call->output_path && destination_is_same_file(call->output_path, log))
		return error_set(err, -EEXIST, "'%s' cannot be both the output and the error log",
				 excerpt(log).text);
	/* A .tiptoprc that could not be read is no layer, so destination_check_inputs() does not
	 * know it. */
	if (destination_check_inputs(call, log, err) < 0 ||
	    destination_check_input(log, typed_value(call, "tiptoprc"), err) < 0)
		return err->code;
	return message_redirect(log, err);
}
