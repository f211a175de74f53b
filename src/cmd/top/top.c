/* The live table, on the full screen or in batch. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "stalltop/base/clock.h"
#include "stalltop/cli/batch.h"
#include "stalltop/cli/cgroup_option.h"
#include "stalltop/cli/command.h"
#include "stalltop/cli/complain.h"
#include "stalltop/cli/display.h"
#include "stalltop/cli/user_option.h"
#include "stalltop/cmd/top/lists.h"
#include "stalltop/cmd/top/top.h"
#include "stalltop/collect/collect.h"
#include "stalltop/compat/tiptop/dialect.h"
#include "stalltop/perf/pmu.h"

#define FIRST_SCREEN_NS (500 * NS_PER_MS)

/* What is not open yet is NULL. */
struct live {
	const struct settings *settings;
	const struct recorder_options *recording; /* NULL unless it is to be recorded. */
	bool batch;
	struct child *child;
	struct display display;
	struct model *model;
	struct analysis *analysis;
	struct source *source;
	struct consumer *consumer;
	struct sink sink;
};

static int check_pids_exist(const struct task_filter *filter, struct error *err)
{
	for (size_t i = 0; i < filter->pid_count; i++)
		if (getpgid(filter->pids[i]) < 0 && errno == ESRCH)
			return error_set(err, -ESRCH, "there is no process with PID %d",
					 (int)filter->pids[i]);
	return 0;
}

static int check_filter(const struct settings *settings, struct error *err)
{
	if (check_pids_exist(&settings->filter, err) < 0)
		return settings_blame_file(settings, "pid", err);
	if (cgroup_option_check(&settings->filter, err) < 0)
		return settings_blame_file(settings, "cgroup", err);
	return 0;
}

static int open_table(struct live *live, struct error *err)
{
	struct machine machine;

	machine_identify(&machine);
	live->model = settings_to_model(live->settings, live->display.catalog, &machine, err);
	if (!live->model)
		return err->code;
	live->analysis = analysis_new(live->model);
	query_apply(&live->display.query, live->analysis);
	return 0;
}

static int open_source(struct live *live, struct error *err)
{
	const bool hasten = !live->batch && live->display.query.interval_ns > FIRST_SCREEN_NS;
	const struct collect_options options = {
		.machine = model_machine(live->model),
		.cpu_events = model_cpu_events(live->model),
		.counters = live->settings->counters,
		.engine = live->settings->engine,
		.estimates = live->settings->estimate == ESTIMATE_AUTO,
		.keeps_idle = live->settings->no_collect,
		.launched = live->child ? child_pid(live->child) : 0,
		.first_interval_ns = hasten ? FIRST_SCREEN_NS : 0,
	};
	struct demand demand;

	query_demand(&live->display.query, live->analysis, &demand);
	live->source = collect_open(&options, &demand, err);
	return live->source ? 0 : settings_blame_counting(live->settings, err);
}

static int open_recorder(struct live *live, struct error *err)
{
	struct recorder_options options = *live->recording;
	struct demand demand;

	query_demand(&live->display.query, live->analysis, &demand);
	options.model = live->model;
	options.scope = (struct recording_scope){ demand.filter, demand.threads, demand.commands,
						  demand.idle, .selected_only = true };
	live->consumer = consumer_open_recorder(&options, err);
	return live->consumer ? 0 : err->code;
}

static int open_output(struct live *live, struct error *err)
{
	const struct settings *settings = live->settings;
	const struct output_ops *ops = output_ops(settings->format);
	const struct consumer_options options = { live->model, &live->display.query,
						  settings->max_series };

	if (live->recording)
		return open_recorder(live, err);
	if (!(live->consumer = ops->open(ops, &options, err)))
		return err->code;
	if (sink_open(&live->sink, settings->output_path,
		      settings->format == OUTPUT_PROMETHEUS ? SINK_METRICS : SINK_STREAM, err) < 0)
		return settings_blame_file(settings, "output", err);
	return 0;
}

/* Does all that can fail before the command runs. Returns the exit status. */
static int live_open(struct live *live, struct error *err)
{
	const struct settings *settings = live->settings;

	if (settings->program &&
	    !(live->child = child_prepare(settings->program, !live->batch, err)))
		return EXIT_FAILURE;

	const int status = display_open(&live->display, settings, err);

	if (status != EXIT_SUCCESS)
		return status;
	if (user_option_apply(settings, NULL, &live->display.query.filter, err) < 0)
		return EXIT_USAGE;
	if (!live->batch)
		display_restore(&live->display, NULL);
	if (live->child && settings->config->like_tiptop)
		live->display.query.filter.pids[live->display.query.filter.pid_count++] =
			child_pid(live->child);
	task_filter_find_processes(&live->display.query.filter);
	task_filter_find_processes(&live->display.query.watch);
	if (live->recording)
		live->display.query.for_scripts = live->display.query.cgroups = true;
	if (check_filter(settings, err) < 0 || open_table(live, err) < 0 ||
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
	/* A collector that is still held up may yet use these two. */
	if (live->source && !live->source->close(live->source)) {
		live->model = NULL;
		live->display.catalog = NULL;
	}
	analysis_free(live->analysis);
	model_free(live->model);
	display_close(&live->display);
	return live->child ? child_finish(live->child) : EXIT_SUCCESS;
}

static int show_batch(struct live *live, struct error *err)
{
	const struct batch_options options = {
		.source = live->source,
		.analysis = live->analysis,
		.query = &live->display.query,
		.consumer = live->consumer,
		.sink = live->recording ? NULL : &live->sink,
		.refreshes = dialect_refreshes(live->settings),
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
		.model = live->model,
		.source = live->source,
		.analysis = live->analysis,
		.child = live->child,
		.readonly = live->settings->readonly,
	};

	return display_run(&live->display, options, err);
}

int live_run(const struct settings *settings, const struct recorder_options *recording)
{
	struct live live = { .settings = settings,
			     .recording = recording,
			     .batch = recording || settings_want_batch(settings) };
	struct error err;
	const int refusal = live_open(&live, &err);

	if (refusal != EXIT_SUCCESS) {
		live_close(&live);
		return complain(refusal, &err);
	}
	if (live.child && child_release(live.child, &err) < 0)
		return complain(live_close(&live), &err);

	const int ending = live.batch ? show_batch(&live, &err) : show_screen(&live, &err);
	const int status = live_close(&live);

	if (ending < 0)
		return complain(EXIT_FAILURE, &err);
	if (ending)
		return die_of(ending);
	/* tiptop does not pass a command's status on. */
	return settings->config->like_tiptop ? EXIT_SUCCESS : status;
}

static int run_live(const struct settings *settings)
{
	if (settings->list_columns || settings->list_screens)
		return lists_print(settings);
	return live_run(settings, NULL);
}

const struct command live_command = {
	.usage = "[OPTION]... [-- COMMAND [ARGUMENT]...]",
	.summary = "Shows which processes are stalled, and on what: IPC, backend stalls and cache "
		   "misses. After --, it runs COMMAND and shows that alone, with its descendants.",
	.option_groups = OPTIONS_REFRESH | OPTIONS_ROWS | OPTIONS_COLUMNS | OPTIONS_COUNTING |
			 OPTIONS_GENERAL,
	.formats = 1U << OUTPUT_TEXT | 1U << OUTPUT_CSV | 1U << OUTPUT_JSON |
		   1U << OUTPUT_PROMETHEUS | 1U << OUTPUT_TIPTOP,
	.launches = true,
	.run = run_live,
};
