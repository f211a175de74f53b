/* The live table, on the full screen or in batch. */
#include "stalltop/cmd/top/top.h"

#include <errno.h>
#include <poll.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "stalltop/base/clock.h"
#include "stalltop/cli/command.h"
#include "stalltop/cli/message.h"
#include "stalltop/cli/selection.h"
#include "stalltop/cli/session.h"
#include "stalltop/cli/signal_queue.h"
#include "stalltop/collect/collect.h"
#include "stalltop/perf/pmu.h"

#define FIRST_SCREEN_NS (500 * NS_PER_MS)

/* What is not open is NULL. */
struct live {
	struct table_session session;
	const struct top_options *options;
	const struct recorder_options *recording;
	struct child *child;
	struct source *source;
	/* The state of the batch loop. */
	bool printing, child_running;
	unsigned long refreshes, snapshots_since_exit;
};

static int find_user(const struct table_options *options, struct task_filter *filter,
		     struct error *err)
{
	const struct passwd *account = getpwnam(options->user);

	filter->by_user = true;
	if (account)
		filter->uid = account->pw_uid;
	else if (!table_options_read_uid(options, &filter->uid))
		return error_set(err, -EINVAL, "there is no user '%s'",
				 excerpt(options->user).text);
	return 0;
}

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
	return selection_check_cgroup(call, filter, err);
}

static int open_source(struct live *live, const struct demand *demand, struct error *err)
{
	const struct table_session *session = &live->session;
	const struct counter_options *counting = &live->options->table.counting;
	const bool hasten = !session->batch && demand->interval_ns > FIRST_SCREEN_NS;
	const struct collect_options options = {
		.machine = metrics_machine(session->metrics),
		.cpu_events = metrics_cpu_events(session->metrics),
		.counters = counting->counters,
		.engine = live->options->engine,
		.estimates = counting->estimate == ESTIMATE_AUTO,
		.keeps_idle = live->options->keeps_idle,
		.launched = live->child ? child_pid(live->child) : 0,
		.first_interval_ns = hasten ? FIRST_SCREEN_NS : 0,
	};

	live->source = collect_open(&options, demand, err);
	return live->source ? 0 : counter_options_blame(session->call, counting, err);
}

static int open_output(struct live *live, const struct demand *demand, struct error *err)
{
	struct table_session *session = &live->session;
	const bool exports = session->call->format == OUTPUT_PROMETHEUS;

	if (!live->recording)
		return session_open_output(session, exports ? SINK_METRICS : SINK_STREAM, err);

	struct recorder_options options = *live->recording;

	options.metrics = session->metrics;
	options.scope = (struct recording_scope){ demand->filter, demand->threads, demand->commands,
						  demand->idle, .selected_only = true };
	session->consumer = consumer_open_recorder(&options, err);
	return session->consumer ? 0 : err->code;
}

/* Does everything that can fail before the command runs. Returns the exit status. */
static int live_open(struct live *live, struct error *err)
{
	struct table_session *session = &live->session;
	const struct invocation *call = session->call;
	const struct table_options *table = &live->options->table;
	struct query *query = &session->query;
	struct machine machine;
	struct demand demand;

	if (call->program && !(live->child = child_prepare(call->program, !session->batch, err)))
		return EXIT_FAILURE;
	machine_identify(&machine);
	if (session_open(session, &machine, err) < 0)
		return EXIT_FAILURE;
	if (table->user && find_user(table, &query->filter, err) < 0) {
		invocation_blame(call, "user", err);
		return EXIT_USAGE;
	}
	if (live->child && call->compat.child_alone)
		query->filter.pids[query->filter.pid_count++] = child_pid(live->child);
	collect_resolve_filter(&query->filter);
	collect_resolve_filter(&query->watch);
	if (live->recording)
		query->for_scripts = query->collection.cgroups = true;
	query_apply(query, session->analysis);
	query_demand(query, session->analysis, &demand);
	if (check_filter(call, &table->filter, err) < 0 || open_source(live, &demand, err) < 0 ||
	    (session->batch && open_output(live, &demand, err) < 0))
		return EXIT_FAILURE;
	return EXIT_SUCCESS;
}

/* Returns the command's exit status, or 0 if there was no command. */
static int live_close(struct live *live)
{
	/* A collector thread that is stuck may still use the metrics, so they are not freed. */
	if (live->source && !live->source->close(live->source))
		live->session.metrics = NULL;
	session_close(&live->session);
	return live->child ? child_finish(live->child) : EXIT_SUCCESS;
}

static bool shows_alive(const struct snapshot *snapshot, pid_t pid)
{
	for (size_t i = 0; i < snapshot->task_count; i++)
		if (snapshot->tasks[i].id.pid == pid && !snapshot->tasks[i].exited)
			return true;
	return false;
}

static void check_child(struct live *live)
{
	if (live->child_running && child_has_exited(live->child)) {
		live->child_running = false;
		live->source->hurry(live->source);
	}
}

/* A scan that was under way when the command exited lacks its final counts. The next has them. */
static bool is_last_of_child(struct live *live, const struct snapshot *snapshot)
{
	check_child(live);
	if (!live->child || live->child_running)
		return false;
	if (live->snapshots_since_exit++ > 0 || !shows_alive(snapshot, child_pid(live->child)))
		return true;
	live->source->hurry(live->source);
	return false;
}

static int refresh(struct live *live, int signals, struct error *err)
{
	struct table_session *session = &live->session;
	const struct snapshot *snapshot = live->source->take(live->source);
	struct demand demand;

	if (!snapshot)
		return 0;
	analysis_advance(session->analysis, snapshot);
	query_demand(&session->query, session->analysis, &demand);
	live->source->set_demand(live->source, &demand);

	const bool last = is_last_of_child(live, snapshot);
	const int result = session_deliver(session, signals, err);

	snapshot_release(snapshot);
	live->printing =
		result == 0 && !last && ++live->refreshes != live->options->table.refreshes;
	return result;
}

/* Delivers each frame, and then waits for the command. Returns what tui_run() would. */
static int run_loop(struct live *live, int signals, struct error *err)
{
	const int output = live->recording ? -1 : live->session.sink.fd;
	int result = 0, ending = 0;

	live->printing = true;
	live->child_running = live->child != NULL;
	live->refreshes = live->session.call->compat.first_refresh;
	while (live->printing || live->child_running) {
		struct pollfd fds[] = {
			/* With no events requested, poll() reports only that the reader has gone.
			 */
			{ .fd = live->printing ? output : -1 },
			{ .fd = live->printing ? live->source->fd : -1, .events = POLLIN },
			{ .fd = live->child_running ? child_fd(live->child) : -1,
			  .events = POLLIN },
			{ .fd = signals, .events = POLLIN },
		};

		if (poll(fds, ARRAY_LENGTH(fds), -1) < 0 && errno != EINTR)
			return error_set(err, -errno, "cannot wait: %s", strerror(errno));
		if (fds[0].revents)
			live->printing = false;
		else if (fds[1].revents)
			result = refresh(live, signals, err);
		if (fds[2].revents)
			check_child(live);
		if ((ending = signal_queue_take(signals)))
			return ending;
	}
	/* Both a failing disk and a terminal that closes during a write give EIO. */
	if (result == -EIO && poll(&(struct pollfd){ .fd = output }, 1, 0) > 0)
		return 0;
	return result == -EPIPE ? 0 : result;
}

static int show_batch(struct live *live, struct error *err)
{
	const int signals = signal_queue_open_endings(err);

	if (signals < 0)
		return signals;

	const int ending = run_loop(live, signals, err);
	const int closing = consumer_close(live->session.consumer, err);

	live->session.consumer = NULL;
	close(signals);
	return closing < 0 ? closing : ending;
}

int top_run(const struct invocation *call, const struct recorder_options *recording)
{
	struct live live = { .session = { .call = call,
					  .batch = recording || session_wants_batch(call) },
			     .options = call->options,
			     .recording = recording };
	struct error err;
	const int refusal = live_open(&live, &err);

	if (refusal != EXIT_SUCCESS) {
		live_close(&live);
		return message_error(refusal, &err);
	}
	if (live.child && child_release(live.child, &err) < 0)
		return message_error(live_close(&live), &err);

	const struct tui_options screen = { .source = live.source,
					    .child = live.child,
					    .readonly = live.options->readonly };
	const int ending = live.session.batch ? show_batch(&live, &err)
					      : full_screen_run(&live.session, screen, &err);
	const int status = live_close(&live);

	if (ending < 0)
		return message_error(EXIT_FAILURE, &err);
	if (ending)
		return signal_queue_die_of(ending);
	return call->compat.hides_child_status ? EXIT_SUCCESS : status;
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

static const struct option_spec stamp_options[] = {
	{ "epoch", OPTION_FIELD(struct table_options, epoch, option_parse_flag) },
	{ "timestamp", OPTION_FIELD(struct table_options, numbered, option_parse_flag) },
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
		{ NULL, stamp_options, 0 },
	},
	.options_size = sizeof(struct top_options),
	.prepare = table_options_prepare,
	.formats = { [OUTPUT_TEXT] = true, [OUTPUT_CSV] = true, [OUTPUT_JSON] = true,
		     [OUTPUT_PROMETHEUS] = true, [OUTPUT_COMPAT] = true },
	.launches = true,
	.run = run_top,
};
