/* The live table, on the full screen or in batch. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "stalltop/base/clock.h"
#include "stalltop/cli/batch.h"
#include "stalltop/cli/command.h"
#include "stalltop/cli/full_screen.h"
#include "stalltop/cli/message.h"
#include "stalltop/cli/signal_queue.h"
#include "stalltop/cmd/top/top.h"
#include "stalltop/collect/collect.h"
#include "stalltop/perf/pmu.h"
#include "stalltop/proc/cgroup.h"

#define FIRST_SCREEN_NS (500 * NS_PER_MS)

/* What is not open yet is NULL. */
struct live {
	const struct invocation *call;
	const struct top_options *options;
	const struct recorder_options *recording; /* NULL unless it is to be recorded. */
	bool batch;
	struct child *child;
	struct query query;
	struct full_screen *screen;
	struct metrics *metrics;
	struct analysis *analysis;
	struct source *source;
	struct consumer *consumer;
	struct sink sink;
};

static int check_filter(const struct invocation *call, const struct task_filter *filter,
			struct error *err)
{
	for (size_t i = 0; i < filter->pid_count; i++) {
		if (getpgid(filter->pids[i]) < 0 && errno == ESRCH) {
			error_set(err, -ESRCH, "there is no process with PID %d",
				  (int)filter->pids[i]);
			return invocation_blame_file(call, "pid", err);
		}
	}
	if (strlen(filter->cgroup) <= 1 || cgroup_exists(filter->cgroup))
		return 0;
	error_set(err, -ENOENT, "there is no cgroup '%s' (--view cgroups -i lists them)",
		  excerpt(filter->cgroup).text);
	return invocation_blame_file(call, "cgroup", err);
}

static int open_table(struct live *live, struct error *err)
{
	struct machine machine;

	machine_identify(&machine);
	live->metrics =
		counter_options_metrics(live->call, &live->options->table.counting, &machine, err);
	if (!live->metrics)
		return err->code;
	live->analysis = analysis_new(live->metrics);
	query_apply(&live->query, live->analysis);
	return 0;
}

static int open_source(struct live *live, struct error *err)
{
	const struct counter_options *counting = &live->options->table.counting;
	const bool hasten = !live->batch && live->query.collection.interval_ns > FIRST_SCREEN_NS;
	const struct collect_options options = {
		.machine = metrics_machine(live->metrics),
		.cpu_events = metrics_cpu_events(live->metrics),
		.counters = counting->counters,
		.engine = live->options->engine,
		.estimates = counting->estimate == ESTIMATE_AUTO,
		.keeps_idle = live->options->keeps_idle,
		.launched = live->child ? child_pid(live->child) : 0,
		.first_interval_ns = hasten ? FIRST_SCREEN_NS : 0,
	};
	struct demand demand;

	query_demand(&live->query, live->analysis, &demand);
	live->source = collect_open(&options, &demand, err);
	return live->source ? 0 : counter_options_blame(live->call, counting, err);
}

static int open_recorder(struct live *live, struct error *err)
{
	struct recorder_options options = *live->recording;
	struct demand demand;

	query_demand(&live->query, live->analysis, &demand);
	options.metrics = live->metrics;
	options.scope = (struct recording_scope){ demand.filter, demand.threads, demand.commands,
						  demand.idle, .selected_only = true };
	live->consumer = consumer_open_recorder(&options, err);
	return live->consumer ? 0 : err->code;
}

static int open_output(struct live *live, struct error *err)
{
	const struct invocation *call = live->call;
	const struct output_ops *ops = output_ops(call->format);
	const struct consumer_options options = { live->metrics, &live->query,
						  live->options->table.max_series };

	if (live->recording)
		return open_recorder(live, err);
	if (!(live->consumer = ops->open(ops, &options, err)))
		return err->code;
	if (sink_open(&live->sink, call->output_path,
		      call->format == OUTPUT_PROMETHEUS ? SINK_METRICS : SINK_STREAM, err) < 0)
		return invocation_blame_file(call, "output", err);
	return 0;
}

/* Does all that can fail before the command runs. Returns the exit status. */
static int live_open(struct live *live, struct error *err)
{
	const struct invocation *call = live->call;
	const struct table_options *table = &live->options->table;

	if (call->program && !(live->child = child_prepare(call->program, !live->batch, err)))
		return EXIT_FAILURE;
	if (table_options_query(call, &live->query, err) < 0)
		return EXIT_USAGE;
	if (!live->batch)
		live->screen = full_screen_new(call, NULL, &live->query);
	if (table_options_add_user(call, NULL, &live->query.filter, err) < 0)
		return EXIT_USAGE;
	if (live->child && table->child_alone)
		live->query.filter.pids[live->query.filter.pid_count++] = child_pid(live->child);
	task_filter_find_processes(&live->query.filter);
	task_filter_find_processes(&live->query.watch);
	if (live->recording)
		live->query.for_scripts = live->query.collection.cgroups = true;
	if (check_filter(call, &table->filter, err) < 0 || open_table(live, err) < 0 ||
	    open_source(live, err) < 0)
		return EXIT_FAILURE;
	if (live->batch && open_output(live, err) < 0)
		return EXIT_FAILURE;
	return EXIT_SUCCESS;
}

/* Returns the command's exit status, or 0 if there was no command. */
static int live_close(struct live *live)
{
	struct error ignored; /* It has written nothing, or show_batch() has closed it. */

	consumer_close(live->consumer, &ignored);
	sink_close(&live->sink);
	/* A collector that is stuck may yet use the metrics. */
	if (live->source && !live->source->close(live->source))
		live->metrics = NULL;
	analysis_free(live->analysis);
	metrics_free(live->metrics);
	full_screen_free(live->screen);
	return live->child ? child_finish(live->child) : EXIT_SUCCESS;
}

static int show_batch(struct live *live, struct error *err)
{
	const struct table_options *table = &live->options->table;
	const struct batch_options options = {
		.source = live->source,
		.analysis = live->analysis,
		.query = &live->query,
		.consumer = live->consumer,
		.sink = live->recording ? NULL : &live->sink,
		.refreshes = table->refreshes > 0 ? table->refreshes - table->first_refresh : 0,
		.child = live->child,
	};

	const int ending = batch_run(&options, err);
	const int closing = consumer_close(live->consumer, err);

	live->consumer = NULL;
	return closing < 0 ? closing : ending;
}

static int show_screen(struct live *live, struct error *err)
{
	const struct tui_options options = {
		.metrics = live->metrics,
		.source = live->source,
		.analysis = live->analysis,
		.child = live->child,
		.readonly = live->options->readonly,
	};

	return full_screen_run(live->screen, options, err);
}

int top_run(const struct invocation *call, const struct recorder_options *recording)
{
	struct live live = { .call = call,
			     .options = call->options,
			     .recording = recording,
			     .batch = recording || table_options_want_batch(call) };
	struct error err;
	const int refusal = live_open(&live, &err);

	if (refusal != EXIT_SUCCESS) {
		live_close(&live);
		return message_error(refusal, &err);
	}
	if (live.child && child_release(live.child, &err) < 0)
		return message_error(live_close(&live), &err);

	const int ending = live.batch ? show_batch(&live, &err) : show_screen(&live, &err);
	const int status = live_close(&live);

	if (ending < 0)
		return message_error(EXIT_FAILURE, &err);
	if (ending)
		return signal_queue_die_of(ending);
	return live.options->table.hides_child_status ? EXIT_SUCCESS : status;
}

static int run_top(const struct invocation *call)
{
	const struct table_options *options = call->options;

	if (options->list_columns || options->list_screens)
		return table_options_print_list(call);
	return top_run(call, NULL);
}

static const char *engine_choice(unsigned index)
{
	return index <= ENGINE_BPF ? engine_name(index) : NULL;
}

const struct option_spec top_engine_options[] = {
	{ "engine", 0, "ENGINE", "how counters are attached",
	  OPTION_FIELD(struct top_options, engine, option_parse_choice), .choice = engine_choice,
	  .scope = OPTION_EVERY_COMMAND },
	{ "no-collect", OPTION_FIELD(struct top_options, keeps_idle, option_parse_flag) },
	{ 0 }
};

static const struct option_spec top_options[] = {
	{ "readonly", 0, NULL, "allow no signal to be sent from the full screen",
	  OPTION_FIELD(struct top_options, readonly, option_parse_flag) },
	{ 0 }
};

const struct command top_command = {
	.usage = "[OPTION]... [-- COMMAND [ARGUMENT]...]",
	.summary = "Shows which processes are stalled, and on what: IPC, backend stalls and cache "
		   "misses. After --, it runs COMMAND and shows that alone, with its descendants.",
	.groups = {
		{ "Refreshing", table_show_options, 0 },
		{ NULL, table_limit_options, 0 },
		{ NULL, table_interval_options, 0 },
		{ NULL, top_options, 0 },
		{ "Rows", table_task_options, 0 },
		{ NULL, table_row_options, 0 },
		{ "Columns", table_figure_options, 0 },
		{ NULL, table_column_options, 0 },
		{ NULL, counter_threshold_options, offsetof(struct table_options, counting) },
		{ "Counting", counter_options, offsetof(struct table_options, counting) },
		{ NULL, top_engine_options, 0 },
		{ NULL, table_stamp_options, 0 },
		{ NULL, table_internal_options, 0 },
	},
	.options_size = sizeof(struct top_options),
	.prepare = table_options_prepare,
	.formats = { [OUTPUT_TEXT] = true, [OUTPUT_CSV] = true, [OUTPUT_JSON] = true,
		     [OUTPUT_PROMETHEUS] = true, [OUTPUT_COMPAT] = true },
	.launches = true,
	.run = run_top,
};
