/* The files that tiptop's flags name: the .tiptoprc and the error log. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "rc/tiptoprc.h"
#include "stalltop/cli/config/files.h"
#include "stalltop/cli/inputs.h"
#include "stalltop/cli/message.h"
#include "stalltop/cli/table_options.h"
#include "stalltop/compat/tiptop/tiptop.h"
#include "stalltop/perf/pmu.h"

#define FILE_NAME ".tiptoprc"

static const char *typed_value(const struct invocation *call, const char *name)
{
	const struct assignment *typed = assignments_find(&call->typed, name);

	return typed ? typed->value : NULL;
}

/* `place` is the file itself, or its folder. */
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
	if (stat(file->name, &status) < 0) {
		if (named)
			notes_add(&config->warnings, &config->arena, "file_skipped",
				  "$TIPTOP: %s: %s", file->name, strerror(errno));
		return 0;
	}

	FILE *in = config_open_trusted(file->name, err);

	if (!in) {
		notes_add(&config->warnings, &config->arena, "file_skipped", "%s is not read: %s",
			  file->name, err->message);
		return 0;
	}

	const int result = textfile_read_stream(file, in, TIPTOPRC_MAX_MIB, err);

	fclose(in);
	return result;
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
		config->muted_count = config->layer_count;
	if (place)
		result = textfile_read(&file, file.name, TIPTOPRC_MAX_MIB, err);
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
	if (call->output_path && inputs_are_one_file(call->output_path, log))
		return error_set(err, -EEXIST, "'%s' cannot be both the output and the error log",
				 excerpt(log).text);
	/* A .tiptoprc that could not be read is no layer, so inputs_check() does not know it. */
	if (inputs_check(call, log, err) < 0 ||
	    inputs_check_one(log, typed_value(call, "tiptoprc"), err) < 0)
		return err->code;
	return message_redirect(log, err);
}
