/* stalltop record: the live table's snapshots, saved for `replay`. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "stalltop/cli/command.h"
#include "stalltop/cli/complain.h"
#include "stalltop/cli/destination.h"
#include "stalltop/cmd/top/top.h"

#define DEFAULT_OLD_FILES 4

static int check_usage(const struct settings *settings, struct error *err)
{
	if (settings->input_count == 0 || strcmp(settings->inputs[0], "-") == 0)
		return error_set(err, -EINVAL, "record needs the name of a file to write");
	if (settings->output_path)
		return error_set(err, -EINVAL, "record prints nothing, so it takes no -o");
	if (settings->old_files > 0 && settings->max_bytes == 0)
		return error_set(err, -EINVAL, "--keep needs --max-size");
	return 0;
}

static int run_record(const struct settings *settings)
{
	const struct recorder_options recording = {
		.path = settings->inputs[0],
		.force = settings->force,
		.max_bytes = settings->max_bytes,
		.old_files =
			settings->old_files ? (unsigned)settings->old_files : DEFAULT_OLD_FILES,
	};
	struct error err;

	if (check_usage(settings, &err) < 0)
		return complain(EXIT_USAGE, &err);

	char *found = destination_find(recording.path, &err);

	if (!found) {
		destination_blame(recording.path, &err);
		return complain(EXIT_FAILURE, &err);
	}
	/* The recorder takes the path as typed, and refuses any link at its end. */
	free(found);
	return live_run(settings, &recording);
}

const struct command record_command = {
	.name = "record",
	.usage = "record [OPTION]... FILE [-- COMMAND [ARGUMENT]...]",
	.summary =
		"Saves what the table collects to FILE, without a terminal, until it is stopped.",
	.option_groups = OPTIONS_RECORD | OPTIONS_COUNTING | OPTIONS_GENERAL,
	.formats = 1U << OUTPUT_TEXT,
	.launches = true,
	.max_inputs = 1,
	.run = run_record,
};
