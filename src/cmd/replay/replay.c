/* stalltop replay: the table, from a recording made on any machine. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "stalltop/base/time_parse.h"
#include "stalltop/cli/batch.h"
#include "stalltop/cli/command.h"
#include "stalltop/cli/full_screen.h"
#include "stalltop/cli/message.h"
#include "stalltop/cli/signal_queue.h"
#include "stalltop/cli/sink.h"

struct replay_options {
	struct table_options table;
	const char *from;
};

/* What is not open yet is NULL. */
struct replay {
	const struct invocation *call;
	const struct replay_options *options;
	bool batch;
	struct query query;
	struct full_screen *screen;
	struct playback *playback;
	struct metrics *metrics;
	struct analysis *analysis;
	struct consumer *consumer;
	size_t warm_up, first; /* The samples between these two are analysed but not printed. */
	struct sink sink;
};

/* Tasks outside the recorder's filter had no counters, so that filter is the default. */
static void fit_query(struct replay *replay)
{
	const struct recording_scope *scope = playback_scope(replay->playback);
	struct query *query = &replay->query;

	if (!task_filter_is_set(&query->filter)) {
		query->filter = scope->filter;
		query->filter.by_command = scope->commands;
	}
	/* Only the recorder could tell the process of a thread. */
	for (size_t i = 0; i < query->filter.pid_count; i++)
		for (size_t j = 0; j < scope->filter.pid_count; j++)
			if (scope->filter.pids[j] == query->filter.pids[i])
				query->filter.processes[i] = scope->filter.processes[j];
	if (scope->threads && query->view != VIEW_THREADS) {
		message_warn(
			"The recording was made with -H: it has threads, and no view of processes.");
		query->view = VIEW_THREADS;
	}
	if (query->commands && !scope->commands) {
		message_warn("The recording has no command lines: that takes record -c.");
		query->commands = false;
	}
	if (query->idle && !scope->idle)
		message_warn("The recording has no idle tasks: that takes record -i.");
}

/* A view that the recording lacks is an error if it was typed, and is skipped if a file gave it. */
static int check_view(struct replay *replay, struct error *err)
{
	const struct assignment *origin = invocation_find(replay->call, "view");

	if (table_options_check_view(replay->playback, replay->query.view, err) == 0)
		return 0;
	if (!origin)
		origin = invocation_find(replay->call, "threads");
	if (!origin || !origin->path)
		return err->code;
	assignment_blame(origin, err);
	if (replay->screen)
		full_screen_warn(replay->screen, "A setting is skipped", err);
	else
		message_warn("A setting is skipped: %s", err->message);
	replay->query.view = VIEW_PROCESSES;
	return 0;
}

static int find_first(struct replay *replay, struct error *err)
{
	size_t count;
	const struct segment *segments = playback_segments(replay->playback, &count);
	const char *typed = replay->options->from + strspn(replay->options->from, " \t");
	const struct time_period period =
		playback_period(replay->playback,
				typed[0] == '-' ? segments[count - 1].to_ns : segments[0].from_ns);
	uint64_t time_ns;

	if (time_parse(typed, period, &time_ns, err) < 0)
		return invocation_blame(replay->call, "from", err);
	if (time_ns > period.to_ns) {
		error_set(err, -ERANGE, "the recording ends before '%s'", excerpt(typed).text);
		return invocation_blame(replay->call, "from", err);
	}
	replay->first = playback_find(replay->playback, time_ns);
	replay->warm_up = analysis_warm_up_start(replay->playback, replay->first, time_ns);
	return 0;
}

static int open_metrics(struct replay *replay, struct error *err)
{
	replay->metrics = counter_options_metrics(replay->call, &replay->options->table.counting,
						  playback_machine(replay->playback), err);
	if (!replay->metrics)
		return err->code;
	playback_bind(replay->playback, replay->metrics);
	return 0;
}

/* Returns the exit status. */
static int replay_open(struct replay *replay, struct error *err)
{
	const struct invocation *call = replay->call;

	if (table_options_query(call, &replay->query, err) < 0)
		return EXIT_USAGE;
	if (!(replay->playback = playback_open(call->inputs[0], err)) ||
	    open_metrics(replay, err) < 0)
		return EXIT_FAILURE;
	if (!replay->batch)
		replay->screen = full_screen_new(call, replay->playback, &replay->query);
	if (check_view(replay, err) < 0)
		return EXIT_FAILURE;
	if ((replay->options->from && find_first(replay, err) < 0) ||
	    table_options_add_user(call, replay->playback, &replay->query.filter, err) < 0)
		return EXIT_USAGE;
	fit_query(replay);
	replay->analysis = analysis_new(replay->metrics);
	query_apply(&replay->query, replay->analysis);
	return EXIT_SUCCESS;
}

static void replay_close(struct replay *replay)
{
	struct error ignored; /* A table writer has nothing to finish. */

	consumer_close(replay->consumer, &ignored);
	sink_close(&replay->sink);
	analysis_free(replay->analysis);
	playback_close(replay->playback);
	metrics_free(replay->metrics);
	full_screen_free(replay->screen);
}

/* Returns the signal that ended it, if one did. */
static int print_tables(struct replay *replay, int signals, struct error *err)
{
	const unsigned long limit = replay->options->table.refreshes;
	unsigned long printed = 0;

	for (size_t i = replay->warm_up;
	     i < playback_count(replay->playback) && (limit == 0 || printed < limit); i++) {
		const struct snapshot *snapshot =
			playback_read(replay->playback, i, replay->query.view == VIEW_THREADS);

		for (const char *warning; (warning = playback_next_warning(replay->playback));)
			message_warn("%s", warning);
		if (!snapshot)
			continue;
		analysis_advance(replay->analysis, snapshot);
		snapshot_release(snapshot);
		if (i < replay->first)
			continue;
		printed++;
		if (batch_deliver(replay->consumer, analysis_frame(replay->analysis), &replay->sink,
				  signals, err) < 0)
			return err->code == -EPIPE ? 0 : err->code;

		const int ending = signal_queue_take(signals);

		if (ending)
			return ending;
	}
	return printed ? sink_finish(&replay->sink, signals, err)
		       : error_set(err, -EBADMSG, "no sample could be read");
}

static int show_batch(struct replay *replay, struct error *err)
{
	const struct output_ops *ops = output_ops(replay->call->format);
	const struct consumer_options options = { .metrics = replay->metrics,
						  .query = &replay->query };

	if (!(replay->consumer = ops->open(ops, &options, err)) ||
	    sink_open_report(&replay->sink, replay->call, err) < 0)
		return err->code;

	const int signals = signal_queue_open_endings(err);

	if (signals < 0)
		return signals;

	const int result = print_tables(replay, signals, err);

	close(signals);
	return result;
}

static int show_screen(struct replay *replay, struct error *err)
{
	const struct tui_options options = {
		.metrics = replay->metrics,
		.playback = replay->playback,
		.first_sample = replay->first,
		.analysis = replay->analysis,
	};

	return full_screen_run(replay->screen, options, err);
}

static int run_replay(const struct invocation *call)
{
	struct replay replay = { .call = call,
				 .options = call->options,
				 .batch = table_options_want_batch(call) };
	struct error err;
	int ending = 0;

	if (replay.options->table.list_columns || replay.options->table.list_screens)
		return table_options_print_list(call);
	if (call->input_count == 0) {
		error_set(&err, -EINVAL, "replay needs a recording, or - for standard input");
		return message_error(EXIT_USAGE, &err);
	}
	/* The keys would have to come from the same place. */
	if (strcmp(call->inputs[0], "-") == 0)
		replay.batch = true;

	const int refusal = replay_open(&replay, &err);

	if (refusal == EXIT_SUCCESS)
		ending = replay.batch ? show_batch(&replay, &err) : show_screen(&replay, &err);
	replay_close(&replay);
	if (refusal != EXIT_SUCCESS || ending < 0)
		return message_error(ending < 0 ? EXIT_FAILURE : refusal, &err);
	return ending ? signal_queue_die_of(ending) : EXIT_SUCCESS;
}

static const struct option_spec replay_options[] = {
	{ "from", 0, "TIME",
	  "start at 14:05, 2026-03-01T14:05, +10m from the start or -10m from the end",
	  OPTION_FIELD(struct replay_options, from, option_parse_text) },
	{ 0 }
};

const struct command replay_command = {
	.name = "replay",
	.usage = "replay [OPTION]... FILE",
	.summary = "Shows a recording from any machine as the live table would have. It needs no "
		   "privilege.",
	.groups = {
		{ "Replaying", replay_options, 0 },
		{ NULL, table_show_options, 0 },
		{ NULL, table_limit_options, 0 },
		{ "Rows", table_task_options, 0 },
		{ NULL, table_row_options, 0 },
		{ "Columns", table_figure_options, 0 },
		{ NULL, table_column_options, 0 },
		{ NULL, counter_threshold_options, offsetof(struct table_options, counting) },
	},
	.options_size = sizeof(struct replay_options),
	.shows_table = true,
	.prepare = table_options_prepare,
	.formats = { [OUTPUT_TEXT] = true, [OUTPUT_CSV] = true, [OUTPUT_JSON] = true },
	.max_inputs = 1,
	.run = run_replay,
};
