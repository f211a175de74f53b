/* stalltop replay: the table, from a recording made on any machine. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "stalltop/base/time_parse.h"
#include "stalltop/cli/command.h"
#include "stalltop/cli/message.h"
#include "stalltop/cli/session.h"
#include "stalltop/cli/signal_queue.h"

struct replay_options {
	struct table_options table;
	const char *from;
};

struct replay {
	struct table_session session;
	const struct replay_options *options;
	size_t warm_up, first; /* The samples between these two are analysed but not printed. */
};

/* Limits the query to what was recorded. */
static void fit_query(struct query *query, const struct recording_scope *scope)
{
	/* Tasks outside the recorder's filter had no counters, so that filter is the default. */
	if (!task_filter_is_set(&query->filter)) {
		query->filter = scope->filter;
		query->filter.by_command = scope->commands;
	}
	/* Only the recorder could look up the process of a thread ID. */
	for (size_t i = 0; i < query->filter.pid_count; i++)
		for (size_t j = 0; j < scope->filter.pid_count; j++)
			if (scope->filter.pids[j] == query->filter.pids[i])
				query->filter.processes[i] = scope->filter.processes[j];
	if (scope->threads && query->view != VIEW_THREADS && query->view != VIEW_PROGRAMS) {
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
static int check_view(struct table_session *session, struct error *err)
{
	const struct assignment *origin = invocation_find(session->call, "view");

	if (session_check_view(session, session->query.view, err) == 0)
		return 0;
	if (!origin)
		origin = invocation_find(session->call, "threads");
	if (!origin || !origin->path)
		return err->code;
	assignment_blame(origin, err);
	session_warn(session, "A setting is skipped", err);
	session->query.view = VIEW_PROCESSES;
	return 0;
}

static int find_first(struct replay *replay, struct error *err)
{
	struct playback *playback = replay->session.playback;
	const struct segment *segments = playback->segments;
	const size_t count = playback->segment_count;
	const char *typed = replay->options->from + strspn(replay->options->from, " \t");
	const struct time_period period = playback_period(
		playback, typed[0] == '-' ? segments[count - 1].to_ns : segments[0].from_ns);
	uint64_t time_ns;

	if (time_parse(typed, period, &time_ns, err) < 0)
		return err->code;
	if (time_ns > period.to_ns)
		return error_set(err, -ERANGE, "the recording ends before '%s'",
				 excerpt(typed).text);
	replay->first = playback_find(playback, time_ns);
	replay->warm_up = analysis_warm_up_start(playback, replay->first, time_ns);
	return 0;
}

static void find_user(struct playback *playback, const struct table_options *options,
		      struct task_filter *filter)
{
	bool found = table_options_read_uid(options, &filter->uid);

	filter->by_user = true;
	for (size_t i = 0; !found && i < playback->count; i++) {
		const struct snapshot *snapshot = playback_snapshot(playback, i);

		found = snapshot && snapshot_find_user(snapshot, options->user, &filter->uid);
		snapshot_release(snapshot);
	}
	if (found)
		return;
	message_warn("The recording has no task of the user '%s'.", excerpt(options->user).text);
	filter->uid = (uid_t)-1;
}

/* Returns the exit status. */
static int replay_open(struct replay *replay, struct error *err)
{
	struct table_session *session = &replay->session;

	if (!(session->playback = playback_open(session->call->inputs[0], err)) ||
	    session_open(session, &session->playback->header.machine, err) < 0 ||
	    check_view(session, err) < 0)
		return EXIT_FAILURE;
	if (replay->options->from && find_first(replay, err) < 0) {
		invocation_blame(session->call, "from", err);
		return EXIT_USAGE;
	}
	if (replay->options->table.user)
		find_user(session->playback, &replay->options->table, &session->query.filter);
	fit_query(&session->query, &session->playback->header.scope);
	query_apply(&session->query, session->analysis);
	return EXIT_SUCCESS;
}

/* Returns 0, the number of the signal that ended it, or -errno. */
static int print_tables(struct replay *replay, int signals, struct error *err)
{
	struct table_session *session = &replay->session;
	const size_t count = session->playback->count;
	const unsigned long limit = replay->options->table.refreshes;
	unsigned long printed = 0;
	int ending = 0;

	for (size_t i = replay->warm_up; i < count && (limit == 0 || printed < limit); i++) {
		const struct snapshot *snapshot = playback_snapshot(session->playback, i);

		for (const char *warning; (warning = playback_next_warning(session->playback));)
			message_warn("%s", warning);
		if (!snapshot)
			continue;
		analysis_advance(session->analysis, snapshot);
		snapshot_release(snapshot);
		if (i < replay->first)
			continue;
		printed++;
		if (session_deliver(session, signals, err) < 0)
			return err->code == -EPIPE ? 0 : err->code;
		if ((ending = signal_queue_take(signals)))
			return ending;
	}
	return printed ? sink_finish(&session->sink, signals, err)
		       : error_set(err, -EBADMSG, "no sample could be read");
}

static int show(struct replay *replay, struct error *err)
{
	const struct tui_options screen = { .first_sample = replay->first };
	int signals;

	if (!replay->session.batch)
		return full_screen_run(&replay->session, screen, err);
	if (session_open_output(&replay->session, SINK_REPORT, err) < 0 ||
	    (signals = signal_queue_open_endings(err)) < 0)
		return err->code;

	const int result = print_tables(replay, signals, err);

	close(signals);
	return result;
}

static int run_replay(const struct invocation *call)
{
	struct replay replay = { .session = { .call = call }, .options = call->options };
	struct error err;

	if (replay.options->table.list_columns || replay.options->table.list_screens)
		return table_options_print_list(call);
	if (call->input_count == 0) {
		error_set(&err, -EINVAL, "replay needs a recording, or - for standard input");
		return message_error(EXIT_USAGE, &err);
	}
	/* The full screen cannot read keys from standard input if the recording comes from it. */
	replay.session.batch = session_wants_batch(call) || strcmp(call->inputs[0], "-") == 0;

	const int refusal = replay_open(&replay, &err);
	const int ending = refusal == EXIT_SUCCESS ? show(&replay, &err) : 0;

	session_close(&replay.session);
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
