/* stalltop simulate: misses by function and line, from a run of Cachegrind or from its file. */
#include <errno.h>
#include <stdlib.h>

#include "stalltop/cli/command.h"
#include "stalltop/cli/complain.h"
#include "stalltop/cli/inputs.h"
#include "stalltop/cli/sink.h"
#include "valgrind.h"

static void write_report(struct sink *sink, struct simulation *simulation,
			 const struct settings *settings)
{
	static const double usual_costs[SIM_PENALTY_COUNT] = {
		[SIM_L1_MISS] = 10, [SIM_LL_MISS] = 300, [SIM_MISPREDICT] = 20
	};

	simulation_rank(simulation, settings->costs.chosen ? settings->costs.cycles : usual_costs,
			settings_function_limit(settings));
	simulation_annotate(simulation);
	sink_write_report(sink, settings, simulation_report(simulation));
}

/* The source files are inputs too, which only the counts name. */
static int check_sources(const struct simulation *simulation, const struct settings *settings,
			 struct error *err)
{
	for (size_t i = 0; i < simulation->shown_count; i++)
		if (inputs_check_one(settings->output_path, simulation->functions[i]->file, err) <
		    0)
			return err->code;
	return 0;
}

static int report_on_file(const struct settings *settings, struct simulation *simulation,
			  struct sink *sink)
{
	struct error err;

	if (simulate_load(simulation, settings->inputs[0], &err) < 0 ||
	    sink_open_report(sink, settings, &err) < 0)
		return complain(EXIT_FAILURE, &err);
	write_report(sink, simulation, settings);
	if (check_sources(simulation, settings, &err) < 0 || sink_finish(sink, -1, &err) < 0)
		return complain(EXIT_FAILURE, &err);
	return EXIT_SUCCESS;
}

static int report_on_command(const struct settings *settings, struct simulation *simulation,
			     struct sink *sink)
{
	struct simulate_run run;
	struct error err;
	int result = simulate_run_open(&run, settings->program, &err);

	/* Before the run, so that a mistake in the path costs no wait. */
	if (result == 0)
		result = sink_open_report(sink, settings, &err);
	if (result == 0)
		result = simulate_run_collect(&run, simulation, &err);
	if (result == 0) {
		write_report(sink, simulation, settings);
		result = check_sources(simulation, settings, &err);
	}
	if (result == 0 && run.status != EXIT_SUCCESS)
		sink_spare_old_report(sink);
	if (result == 0)
		result = sink_finish(sink, run.signals, &err);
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
