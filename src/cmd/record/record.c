/* stalltop record: the live table's snapshots, saved for `replay`. */
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "stalltop/base/text.h"
#include "stalltop/cli/command.h"
#include "stalltop/cli/destination.h"
#include "stalltop/cli/message.h"
#include "stalltop/cmd/top/top.h"

#define MIN_FILE_BYTES 4096
#define MAX_FILE_BYTES 0x1p40

struct record_options {
	struct top_options top;
	bool force;
	uint64_t max_bytes; /* 0 is no limit. */
	unsigned long old_files;
};

static bool has_max_size(const struct invocation *call)
{
	return invocation_find(call, "max-size") != NULL;
}

static int check_usage(const struct invocation *call, struct error *err)
{
	if (call->input_count == 0 || strcmp(call->inputs[0], "-") == 0)
		return error_set(err, -EINVAL, "record needs the name of a file to write");
	if (call->output_path)
		return error_set(err, -EINVAL, "record prints nothing, so it takes no -o");
	if (invocation_find(call, "keep") && !has_max_size(call))
		return error_set(err, -EINVAL, "--keep needs --max-size");
	return 0;
}

/* The recorder takes the path as typed and refuses a link at its end. This checks the rest. */
static int check_links(const char *path, struct error *err)
{
	struct arena arena = { 0 };
	const int result = destination_find(&arena, path, err) ? 0 : destination_blame(path, err);

	arena_free(&arena);
	return result;
}

static int run_record(const struct invocation *call)
{
	const struct record_options *options = call->options;
	const struct recorder_options recording = {
		.path = call->inputs[0],
		.force = options->force,
		.max_bytes = options->max_bytes,
		.old_files = (unsigned)options->old_files,
	};
	struct error err;

	if (check_usage(call, &err) < 0)
		return message_error(EXIT_USAGE, &err);
	if (destination_check_inputs(call, recording.path, &err) < 0 ||
	    check_links(recording.path, &err) < 0)
		return message_error(EXIT_FAILURE, &err);
	return top_run(call, &recording);
}

/* Takes a number with an optional K, M or G, which "B" or "iB" may follow. Units are binary. */
static int parse_size(const struct option_spec *option, void *field, const char *value,
		      struct error *err)
{
	static const char units[] = "KMG";

	if (text_check_comma(value, err) < 0)
		return err->code;

	char *digits = xstrdup(value);
	const size_t length = strspn(value, "0123456789., ");
	const char *rest = value + length;
	const char *unit = *rest ? strchr(units, toupper((unsigned char)*rest)) : NULL;
	double bytes = 0;

	(void)option;
	digits[length] = '\0';
	rest += unit != NULL;
	if (!text_to_number(digits, &bytes) ||
	    (*rest && strcasecmp(rest, "B") != 0 && strcasecmp(rest, "iB") != 0))
		bytes = 0;
	free(digits);
	if (unit)
		bytes *= (double)(UINT64_C(1024) << 10 * (unit - units));
	if (bytes < MIN_FILE_BYTES || bytes > MAX_FILE_BYTES)
		return error_set(err, -EINVAL,
				 "expected a size from 4K to 1024G, as in 100M, not '%s'",
				 excerpt(value).text);
	*(uint64_t *)field = (uint64_t)bytes;
	return 0;
}

static const struct option_spec record_options[] = {
	{ "force", 0, NULL, "replace FILE if it exists; with --max-size, add to it",
	  OPTION_FIELD(struct record_options, force, option_parse_flag) },
	{ "max-size", 0, "SIZE", "at this size, such as 100M, rename FILE to FILE.1 and go on",
	  OPTION_FIELD(struct record_options, max_bytes, parse_size) },
	{ "keep", 0, "N", "keep N old files, 4 by default",
	  OPTION_FIELD(struct record_options, old_files, option_parse_count), .preset = "4",
	  .min = 1, .max = 1000, .suits = has_max_size },
	{ 0 }
};

const struct command record_command = {
	.name = "record",
	.usage = "record [OPTION]... FILE [-- COMMAND [ARGUMENT]...]",
	.summary =
		"Saves what the table collects to FILE, without a terminal, until it is stopped.",
	.groups = {
		{ "Recording", record_options, 0 },
		{ NULL, table_limit_options, 0 },
		{ NULL, table_interval_options, 0 },
		{ NULL, table_task_options, 0 },
		{ NULL, table_figure_options, 0 },
		{ "Counting", counter_options, offsetof(struct table_options, counting) },
		{ NULL, top_engine_options, 0 },
	},
	.options_size = sizeof(struct record_options),
	.prepare = table_options_prepare,
	.formats = { [OUTPUT_TEXT] = true },
	.launches = true,
	.max_inputs = 1,
	.run = run_record,
};
