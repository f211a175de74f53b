/* stalltop explain: the page of `stat`, from what `perf stat` printed on any machine. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "perfstat.h"
#include "stalltop/cli/command.h"
#include "stalltop/cli/message.h"
#include "stalltop/cli/sink.h"
#include "stalltop/report/run_report.h"

struct explain_options {
	const char *cpu_model;
	bool perf_command;
};

static int explain_file(const struct invocation *call, const struct catalog *catalog,
			const struct processor *processor)
{
	const char *path = call->inputs[0];
	const struct excerpt name = excerpt(strcmp(path, "-") == 0 ? "standard input" : path);
	struct textfile file = { .name = name.text };
	struct perfstat result = { 0 };
	struct error err;
	int status;

	if (textfile_read(&file, path, PERFSTAT_MAX_MIB, &err) < 0 ||
	    perfstat_read(&result, &file, catalog, processor, &err) < 0) {
		status = message_error(EXIT_FAILURE, &err);
	} else {
		const struct run_input input = {
			.origin = "explain",
			.subject = result.subject ? result.subject : name.text,
			.metrics = result.metrics,
			.plan = result.plan,
			.runs = &result.run,
			.run_count = 1,
			.notes = result.notes,
		};

		status = sink_deliver_report(call, run_report(&input));
	}
	perfstat_release(&result);
	free(file.text);
	return status;
}

static int print_command(const struct invocation *call, const struct catalog *catalog,
			 const struct processor *processor)
{
	struct error err;
	char *command = perfstat_command(catalog, processor, &err);
	struct sink sink;

	if (!command)
		return message_error(EXIT_FAILURE, &err);
	fprintf(sink_begin(&sink), "%s\n", command);
	free(command);
	return sink_deliver(&sink, call->output_path);
}

static int check_usage(const struct invocation *call, struct error *err)
{
	const struct explain_options *options = call->options;

	if (!options->perf_command && call->input_count == 0)
		return error_set(err, -EINVAL,
				 "explain needs a file from perf stat, or - for standard input");
	if (options->perf_command && !options->cpu_model)
		return error_set(err, -EINVAL, "--command needs --cpu");
	if (options->perf_command && call->input_count > 0)
		return error_set(err, -EINVAL, "--command takes no file");
	if (options->perf_command && call->format != OUTPUT_TEXT)
		return error_set(err, -EINVAL, "--command prints only text");
	return 0;
}

static int run_explain(const struct invocation *call)
{
	const struct explain_options *options = call->options;
	const struct catalog *catalog = call->config.catalog;
	struct processor processor;
	struct error err;

	if (options->cpu_model &&
	    processor_find(catalog, options->cpu_model, &processor, &err) < 0) {
		invocation_blame_file(call, "cpu", &err);
		return message_error(EXIT_USAGE, &err);
	}
	if (check_usage(call, &err) < 0)
		return message_error(EXIT_USAGE, &err);
	if (options->perf_command)
		return print_command(call, catalog, &processor);
	return explain_file(call, catalog, options->cpu_model ? &processor : NULL);
}

static const struct option_spec explain_options[] = {
	{ "cpu", 0, "MODEL", "the CPU that perf ran on, such as icelake or zen4",
	  OPTION_FIELD(struct explain_options, cpu_model, option_parse_text) },
	{ "command", 0, NULL, "print the perf stat line that counts all events of that CPU",
	  OPTION_FIELD(struct explain_options, perf_command, option_parse_flag),
	  .scope = OPTION_COMMAND_LINE, .replaces = { "format" } },
	{ 0 }
};

const struct command explain_command = {
	.name = "explain",
	.usage = "explain [OPTION]... FILE",
	.summary =
		"Gives figures, a verdict and advice from the output of perf stat on any machine.",
	.groups = {
		{ "Explaining", explain_options, 0 },
	},
	.options_size = sizeof(struct explain_options),
	.formats = { [OUTPUT_TEXT] = true, [OUTPUT_JSON] = true },
	.max_inputs = 1,
	.run = run_explain,
};
