/* stalltop diff: two saved reports side by side, and a guard for CI. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "comparison.h"
#include "stalltop/cli/command.h"
#include "stalltop/cli/complain.h"
#include "stalltop/cli/sink.h"

static int check_usage(const struct settings *settings, struct error *err)
{
	if (settings->input_count != 2)
		return error_set(err, -EINVAL, "diff needs two reports: BEFORE and AFTER");
	if (strcmp(settings->inputs[0], "-") == 0 && strcmp(settings->inputs[1], "-") == 0)
		return error_set(err, -EINVAL, "only one of the reports can be standard input");
	return 0;
}

/* Returns the exit status. */
static int present(const struct settings *settings, const struct comparison *comparison)
{
	struct error err;
	const int outcome =
		settings->fail_if ? comparison_test(comparison, settings->fail_if, &err) : 0;

	if (outcome > 0)
		error_set(&err, -ERANGE, "'%s' holds", excerpt(settings->fail_if).text);
	if (outcome != 0)
		settings_blame(settings, "fail-if", &err);
	if (outcome == -EINVAL)
		return complain(EXIT_USAGE, &err);

	const int status = sink_deliver_report(settings, comparison_report(comparison));

	return outcome != 0 ? complain(EXIT_FAILURE, &err) : status;
}

static int run_diff(const struct settings *settings)
{
	struct saved_report before = { 0 }, after = { 0 };
	struct comparison comparison = { 0 };
	struct error err;

	if (check_usage(settings, &err) < 0)
		return complain(EXIT_USAGE, &err);

	const bool refused = saved_read(&before, settings->inputs[0], &err) < 0 ||
			     saved_read(&after, settings->inputs[1], &err) < 0 ||
			     comparison_make(&comparison, &before, &after, &err) < 0;
	const int status = refused ? complain(EXIT_FAILURE, &err) : present(settings, &comparison);

	comparison_release(&comparison);
	saved_release(&after);
	saved_release(&before);
	return status;
}

const struct command diff_command = {
	.name = "diff",
	.usage = "diff [OPTION]... BEFORE AFTER",
	.summary = "Compares two reports saved with --format json: what moved, whether beyond the "
		   "noise, and which is better.",
	.option_groups = OPTIONS_DIFF | OPTIONS_GENERAL,
	.formats = 1U << OUTPUT_TEXT | 1U << OUTPUT_JSON,
	.max_inputs = 2,
	.run = run_diff,
};
