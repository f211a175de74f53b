/* stalltop simulate: misses by function and line, from a run of Cachegrind or from its file. */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "command.h"
#include "complain.h"
#include "simulate_run.h"
#include "sink.h"

static void write_report(FILE *out, struct simulation *simulation, const struct settings *settings)
{
	static const double usual_costs[SIM_PENALTY_COUNT] = {
		[SIM_L1_MISS] = 10, [SIM_LL_MISS] = 300, [SIM_MISPREDICT] = 20
	};
	const bool json = settings->format == OUTPUT_JSON;

	simulation_rank(simulation, settings->costs.chosen ? settings->costs.cycles : usual_costs,
			settings_function_limit(settings));
	simulation_annotate(simulation);
	(json ? output_simulation_json : output_simulation_text)(out, simulation);
}

/* A reader that has gone is no failure. */
static int deliver(struct sink *sink, int interrupt_fd, struct error *err)
{
	if (sink_truncate(sink, err) < 0 || sink_flush(sink, interrupt_fd, err) < 0)
		return err->code == -EPIPE ? 0 : err->code;
	return 0;
}

static int report_on_file(const struct settings *settings, struct simulation *simulation,
			  struct sink *sink)
{
	struct error err;

	if (simulate_load(simulation, settings->inputs[0], &err) < 0 ||
	    sink_open(sink, settings->output_path, &err) < 0)
		return complain(EXIT_FAILURE, &err);
	write_report(sink->stream, simulation, settings);
	return deliver(sink, -1, &err) < 0 ? complain(EXIT_FAILURE, &err) : EXIT_SUCCESS;
}

static int report_on_command(const struct settings *settings, struct simulation *simulation,
			     struct sink *sink)
{
	struct simulate_run run;
	struct error err;
	int result = simulate_run_open(&run, settings->program, &err);

	/* Before the run, so that a mistake in the path costs no wait. */
	if (result == 0)
		result = sink_open(sink, settings->output_path, &err);
	if (result == 0)
		result = simulate_run_collect(&run, simulation, &err);
	if (result == 0) {
		if (!settings->output_path)
			sink->fd = STDERR_FILENO;
		write_report(sink->stream, simulation, settings);
		result = deliver(sink, run.signals, &err);
	}
	simulate_run_close(&run);
	return result < 0 ? complain(run.status ? run.status : EXIT_FAILURE, &err) : run.status;
}

static int run_simulate(const struct settings *settings)
{
	struct simulation simulation = { 0 };
	struct sink sink = { 0 };
	struct error err;

	if (!settings->program == !settings->inputs[0]) {
		error_set(&err, -EINVAL,
			  "simulate takes either a command after --, or Cachegrind's output file");
		return complain(EXIT_USAGE, &err);
	}

	const int status = settings->program ? report_on_command(settings, &simulation, &sink)
					     : report_on_file(settings, &simulation, &sink);

	sink_close(&sink);
	simulation_free(&simulation);
	return status;
}

const struct command simulate_command = {
	.name = "simulate",
	.usage = "simulate [OPTION]... {FILE | -- COMMAND [ARGUMENT]...}",
	.summary = "Ranks functions and source lines by the cache misses and mispredicts that "
		   "Cachegrind simulates, which takes no PMU.",
	.option_groups = OPTIONS_SIMULATE | OPTIONS_GENERAL,
	.formats = 1U << OUTPUT_TEXT | 1U << OUTPUT_JSON,
	.launches = true,
	.max_inputs = 1,
	.run = run_simulate,
};
