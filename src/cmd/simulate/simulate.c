/* stalltop simulate: misses by function and line, from a run of Cachegrind or from its file. */
#include <errno.h>
#include <limits.h>
#include <stdlib.h>

#include "simulation.h"
#include "stalltop/base/text.h"
#include "stalltop/cli/command.h"
#include "stalltop/cli/destination.h"
#include "stalltop/cli/message.h"
#include "stalltop/cli/sink.h"
#include "stalltop/cli/target.h"

#define MAX_COST_CYCLES 100000

struct simulate_options {
	double costs[SIM_PENALTY_COUNT]; /* In cycles. */
	unsigned long top;
};

static int simulate(const struct invocation *call, struct simulation *simulation,
		    struct valgrind_run *run, struct sink *sink, struct error *err)
{
	const struct simulate_options *options = call->options;
	const int result = call->program ? valgrind_prepare(run, call->program, err)
					 : simulation_read(simulation, call->inputs[0], err);

	/* The output is opened before the run, so that a mistake in its path costs no wait. */
	if (result < 0 || sink_open_report(sink, call, err) < 0 ||
	    (call->program && valgrind_collect(run, simulation, err) < 0))
		return err->code;
	simulation_rank(simulation, options->costs, target_function_limit(call, options->top));
	simulation_annotate(simulation);
	sink_write_report(sink, call, simulation_report(simulation));
	/* The source files are inputs too, so -o must not overwrite them. */
	for (size_t i = 0; i < simulation->shown_count; i++)
		if (destination_check_input(call->output_path, simulation->functions[i]->file,
					    err) < 0)
			return err->code;
	if (run->status != EXIT_SUCCESS)
		sink_spare_old_report(sink);
	return sink_finish(sink, run->signals, err);
}

static int run_simulate(const struct invocation *call)
{
	struct simulation simulation = { 0 };
	struct valgrind_run run = { .signals = -1 };
	struct sink sink = { 0 };
	struct error err;

	if (!call->program == !call->inputs[0]) {
		error_set(&err, -EINVAL,
			  "simulate takes either a command after --, or Cachegrind's output file");
		return message_error(EXIT_USAGE, &err);
	}

	const int result = simulate(call, &simulation, &run, &sink, &err);

	valgrind_close(&run);
	if (result < 0)
		run.status = message_error(run.status ? run.status : EXIT_FAILURE, &err);
	sink_close(&sink);
	simulation_free(&simulation);
	return run.status;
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
