/* stalltop simulate: misses by function and line, from a run of Cachegrind or from its file. */
#include <errno.h>
#include <limits.h>
#include <stdlib.h>

#include "stalltop/base/text.h"
#include "stalltop/cli/command.h"
#include "stalltop/cli/inputs.h"
#include "stalltop/cli/message.h"
#include "stalltop/cli/sink.h"
#include "stalltop/cli/target.h"
#include "valgrind.h"

#define MAX_COST_CYCLES 100000

struct simulate_options {
	double costs[SIM_PENALTY_COUNT]; /* In cycles. */
	unsigned long top;
};

static void write_report(struct sink *sink, struct simulation *simulation,
			 const struct invocation *call)
{
	const struct simulate_options *options = call->options;

	simulation_rank(simulation, options->costs, target_function_limit(call, options->top));
	simulation_annotate(simulation);
	sink_write_report(sink, call, simulation_report(simulation));
}

/* The source files are inputs too, which only the counts name. */
static int check_sources(const struct simulation *simulation, const struct invocation *call,
			 struct error *err)
{
	for (size_t i = 0; i < simulation->shown_count; i++)
		if (inputs_check_one(call->output_path, simulation->functions[i]->file, err) < 0)
			return err->code;
	return 0;
}

static int report_on_file(const struct invocation *call, struct simulation *simulation,
			  struct sink *sink)
{
	struct error err;

	if (simulate_load(simulation, call->inputs[0], &err) < 0 ||
	    sink_open_report(sink, call, &err) < 0)
		return message_error(EXIT_FAILURE, &err);
	write_report(sink, simulation, call);
	if (check_sources(simulation, call, &err) < 0 || sink_finish(sink, -1, &err) < 0)
		return message_error(EXIT_FAILURE, &err);
	return EXIT_SUCCESS;
}

static int report_on_command(const struct invocation *call, struct simulation *simulation,
			     struct sink *sink)
{
	struct simulate_run run;
	struct error err;
	int result = simulate_run_open(&run, call->program, &err);

	/* Before the run, so that a mistake in the path costs no wait. */
	if (result == 0)
		result = sink_open_report(sink, call, &err);
	if (result == 0)
		result = simulate_run_collect(&run, simulation, &err);
	if (result == 0) {
		write_report(sink, simulation, call);
		result = check_sources(simulation, call, &err);
	}
	if (result == 0 && run.status != EXIT_SUCCESS)
		sink_spare_old_report(sink);
	if (result == 0)
		result = sink_finish(sink, run.signals, &err);
	simulate_run_close(&run);
	return result < 0 ? message_error(run.status ? run.status : EXIT_FAILURE, &err)
			  : run.status;
}

static int run_simulate(const struct invocation *call)
{
	struct simulation simulation = { 0 };
	struct sink sink = { 0 };
	struct error err;

	if (!call->program == !call->inputs[0]) {
		error_set(&err, -EINVAL,
			  "simulate takes either a command after --, or Cachegrind's output file");
		return message_error(EXIT_USAGE, &err);
	}

	const int status = call->program ? report_on_command(call, &simulation, &sink)
					 : report_on_file(call, &simulation, &sink);

	sink_close(&sink);
	simulation_free(&simulation);
	return status;
}

static int parse_costs(const struct option_spec *option, void *field, const char *value,
		       struct error *err)
{
	double *costs = field;
	char *words = xstrdup(value);
	char *cursor = words;
	bool valid = true;

	(void)option;
	for (size_t i = 0; valid && i < SIM_PENALTY_COUNT; i++) {
		const char *word = text_next_word(&cursor);
		long long cycles = 0;

		valid = word && text_to_integer(word, &cycles) && cycles >= 0 &&
			cycles <= MAX_COST_CYCLES;
		costs[i] = (double)cycles;
	}
	valid = valid && !text_next_word(&cursor);
	free(words);
	if (!valid)
		return error_set(err, -EINVAL,
				 "expected three whole numbers up to %d, as in 10,300,20, not '%s'",
				 MAX_COST_CYCLES, excerpt(value).text);
	return 0;
}

static const struct option_spec simulate_options[] = {
	{ "costs", 0, "L1,LL,BR",
	  "the cycles lost to an L1 miss, a last-level miss and a mispredict, 10,300,20 by default",
	  OPTION_FIELD(struct simulate_options, costs, parse_costs), .preset = "10,300,20" },
	{ "top", 0, "N", "only the N costliest functions; in text, 20 by default",
	  OPTION_FIELD(struct simulate_options, top, option_parse_count), .min = 1,
	  .max = INT_MAX },
	{ 0 }
};

const struct command simulate_command = {
	.name = "simulate",
	.usage = "simulate [OPTION]... {FILE | -- COMMAND [ARGUMENT]...}",
	.summary = "Ranks functions and source lines by the cache misses and mispredicts that "
		   "Cachegrind simulates, which takes no PMU.",
	.groups = {
		{ "Simulating", simulate_options, 0 },
	},
	.options_size = sizeof(struct simulate_options),
	.formats = { [OUTPUT_TEXT] = true, [OUTPUT_JSON] = true },
	.launches = true,
	.max_inputs = 1,
	.run = run_simulate,
};
