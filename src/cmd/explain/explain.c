/* stalltop explain: the page of `stat`, from what `perf stat` printed on any machine. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "perfstat.h"
#include "stalltop/cli/command.h"
#include "stalltop/cli/complain.h"
#include "stalltop/cli/sink.h"
#include "stalltop/report/run_report.h"

static void write_command(FILE *out, const void *command)
{
	fprintf(out, "%s\n", (const char *)command);
}

static int explain_file(const struct settings *settings, const struct catalog *catalog,
			const struct processor *processor)
{
	const char *path = settings->inputs[0];
	const struct excerpt name = excerpt(strcmp(path, "-") == 0 ? "standard input" : path);
	struct textfile file = { .name = name.text };
	struct perfstat result = { 0 };
	struct error err;
	int status;

	if (textfile_read(&file, path, PERFSTAT_MAX_MIB, &err) < 0 ||
	    perfstat_read(&result, &file, catalog, processor, &err) < 0) {
		status = complain(EXIT_FAILURE, &err);
	} else {
		const struct run_input input = {
			.origin = "explain",
			.subject = result.subject ? result.subject : name.text,
			.model = result.model,
			.plan = result.plan,
			.runs = &result.run,
			.run_count = 1,
			.notes = result.notes,
		};

		status = sink_deliver_report(settings, run_report(&input));
	}
	perfstat_release(&result);
	free(file.text);
	return status;
}

static int print_command(const struct settings *settings, const struct catalog *catalog,
			 const struct processor *processor)
{
	struct error err;
	char *command = perfstat_command(catalog, processor, &err);
	const int status = command ? sink_deliver(settings->output_path, write_command, command)
				   : complain(EXIT_FAILURE, &err);

	free(command);
	return status;
}

static int check_usage(const struct settings *settings, struct error *err)
{
	if (!settings->perf_command && settings->input_count == 0)
		return error_set(err, -EINVAL,
				 "explain needs a file from perf stat, or - for standard input");
	if (settings->perf_command && !settings->cpu_model)
		return error_set(err, -EINVAL, "--command needs --cpu");
	if (settings->perf_command && settings->input_count > 0)
		return error_set(err, -EINVAL, "--command takes no file");
	if (settings->perf_command && settings->format != OUTPUT_TEXT)
		return error_set(err, -EINVAL, "--command prints only text");
	return 0;
}

static int run_explain(const struct settings *settings)
{
	struct processor processor;
	struct error err;
	struct catalog *catalog = config_catalog(settings->config, &err);
	int status;

	if (!catalog)
		return complain(EXIT_FAILURE, &err);
	if (settings->cpu_model &&
	    processor_find(catalog, settings->cpu_model, &processor, &err) < 0) {
		settings_blame_file(settings, "cpu", &err);
		status = complain(EXIT_USAGE, &err);
	} else if (check_usage(settings, &err) < 0) {
		status = complain(EXIT_USAGE, &err);
	} else if (settings->perf_command) {
		status = print_command(settings, catalog, &processor);
	} else {
		status = explain_file(settings, catalog, settings->cpu_model ? &processor : NULL);
	}
	catalog_free(catalog);
	return status;
}

const struct command explain_command = {
	.name = "explain",
	.usage = "explain [OPTION]... FILE",
	.summary =
		"Gives figures, a verdict and advice from the output of perf stat on any machine.",
	.option_groups = OPTIONS_EXPLAIN | OPTIONS_GENERAL,
	.formats = 1U << OUTPUT_TEXT | 1U << OUTPUT_JSON,
	.max_inputs = 1,
	.run = run_explain,
};
