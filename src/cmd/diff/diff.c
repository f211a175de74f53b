/* stalltop diff: two saved reports side by side, and a guard for CI. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "comparison.h"
#include "stalltop/cli/command.h"
#include "stalltop/cli/message.h"
#include "stalltop/cli/sink.h"

struct diff_options {
	const char *fail_if;
};

static int check_usage(const struct invocation *call, struct error *err)
{
	if (call->input_count != 2)
		return error_set(err, -EINVAL, "diff needs two reports: BEFORE and AFTER");
	if (strcmp(call->inputs[0], "-") == 0 && strcmp(call->inputs[1], "-") == 0)
		return error_set(err, -EINVAL, "only one of the reports can be standard input");
	return 0;
}

/* Writes the report, and returns the exit status, which --fail-if may decide. */
static int present(const struct invocation *call, struct comparison *comparison)
{
	const struct diff_options *options = call->options;
	struct error err;
	const int outcome =
		options->fail_if ? comparison_test(comparison, options->fail_if, &err) : 0;

	if (outcome > 0)
		error_set(&err, -ERANGE, "'%s' holds", excerpt(options->fail_if).text);
	if (outcome != 0)
		invocation_blame(call, "fail-if", &err);
	if (outcome == -EINVAL)
		return message_error(EXIT_USAGE, &err);

	const int status = sink_deliver_report(call, comparison_report(comparison));

	return outcome != 0 ? message_error(EXIT_FAILURE, &err) : status;
}

static int run_diff(const struct invocation *call)
{
	struct saved_report before = { 0 }, after = { 0 };
	struct comparison comparison = { 0 };
	struct error err;

	if (check_usage(call, &err) < 0)
		return message_error(EXIT_USAGE, &err);

	const bool refused = saved_read(&before, call->inputs[0], &err) < 0 ||
			     saved_read(&after, call->inputs[1], &err) < 0 ||
			     comparison_make(&comparison, &before, &after, &err) < 0;
	const int status = refused ? message_error(EXIT_FAILURE, &err) : present(call, &comparison);

	comparison_release(&comparison);
	saved_release(&after);
	saved_release(&before);
	return status;
}

static const struct option_spec diff_options[] = {
	{ "fail-if", 0, "FORMULA", "exit with status 1 if this holds, as in 'change.elapsed_s > 5'",
	  OPTION_FIELD(struct diff_options, fail_if, option_parse_text) },
	{ 0 }
};

const struct command diff_command = {
	.name = "diff",
	.usage = "diff [OPTION]... BEFORE AFTER",
	.summary = "Compares two reports saved with --format json: what moved, whether beyond the "
		   "noise, and which is better.",
	.groups = {
		{ "Comparing", diff_options, 0 },
	},
	.options_size = sizeof(struct diff_options),
	.formats = { [OUTPUT_TEXT] = true, [OUTPUT_JSON] = true },
	.max_inputs = 2,
	.run = run_diff,
};
