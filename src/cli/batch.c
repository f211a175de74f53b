/* Waits for snapshots, for the launched command and for signals, and delivers each frame. */
#include "stalltop/cli/batch.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "stalltop/cli/message.h"
#include "stalltop/cli/signal_queue.h"

struct batch {
	const struct batch_options *options;
	int signals;
	unsigned long printed;
	bool printing;
	bool child_running;
	unsigned snapshots_since_exit;
	int failure; /* Of the output. */
};

static bool shows_alive(const struct snapshot *snapshot, pid_t pid)
{
	for (size_t i = 0; i < snapshot->task_count; i++)
		if (snapshot->tasks[i].id.pid == pid && !snapshot->tasks[i].exited)
			return true;
	return false;
}

static void check_child(struct batch *batch)
{
	const struct batch_options *options = batch->options;

	if (batch->child_running && child_has_exited(options->child)) {
		batch->child_running = false;
		options->source->hurry(options->source);
	}
}

/* A scan that was under way when the command ended lacks its last figures: the next has them. */
static bool is_last_of_child(struct batch *batch, const struct snapshot *snapshot)
{
	const struct batch_options *options = batch->options;

	check_child(batch);
	if (!options->child || batch->child_running)
		return false;
	if (batch->snapshots_since_exit++ > 0 || !shows_alive(snapshot, child_pid(options->child)))
		return true;
	options->source->hurry(options->source);
	return false;
}

int batch_deliver(struct consumer *consumer, const struct frame *frame, struct sink *sink,
		  int signals, struct error *err)
{
	const size_t old_notes = consumer->notes.count;
	const int result = consumer->consume(consumer, frame, sink ? sink->stream : NULL, err);

	for (size_t i = old_notes; i < consumer->notes.count; i++)
		message_warn("%s", consumer->notes.list[i].text);
	return result == 0 && sink ? sink_flush(sink, signals, err) : result;
}

static void refresh(struct batch *batch, struct error *err)
{
	const struct batch_options *options = batch->options;
	const struct snapshot *snapshot = options->source->take(options->source);
	struct demand demand;

	if (!snapshot)
		return;

	const struct frame *frame = analysis_advance(options->analysis, snapshot);

	query_demand(options->query, options->analysis, &demand);
	options->source->set_demand(options->source, &demand);

	const bool last = is_last_of_child(batch, snapshot);

	snapshot_release(snapshot);
	batch->failure =
		batch_deliver(options->consumer, frame, options->sink, batch->signals, err);
	batch->printing = batch->failure == 0 && !last && ++batch->printed != options->refreshes;
}

/* A terminal that closes during a write gives EIO, as a failing disk does. */
static bool reader_has_gone(const struct batch *batch)
{
	if (batch->failure != -EIO || !batch->options->sink)
		return batch->failure == -EPIPE;
	return poll(&(struct pollfd){ .fd = batch->options->sink->fd }, 1, 0) > 0;
}

static int run_loop(struct batch *batch, struct error *err)
{
	const struct batch_options *options = batch->options;
	enum {
		SOURCE,
		READER,
		CHILD,
		SIGNALS
	};

	while (batch->printing || batch->child_running) {
		struct pollfd fds[] = {
			[SOURCE] = { batch->printing ? options->source->fd : -1, POLLIN, 0 },
			/* With no events asked for, it reports only that the reader has gone. */
			[READER] = { batch->printing && options->sink ? options->sink->fd : -1, 0,
				     0 },
			[CHILD] = { batch->child_running ? child_fd(options->child) : -1, POLLIN,
				    0 },
			[SIGNALS] = { batch->signals, POLLIN, 0 },
		};

		if (poll(fds, ARRAY_LENGTH(fds), -1) < 0 && errno != EINTR)
			return error_set(err, -errno, "cannot wait: %s", strerror(errno));
		if (fds[READER].revents)
			batch->printing = false;
		else if (fds[SOURCE].revents)
			refresh(batch, err);
		if (fds[CHILD].revents)
			check_child(batch);

		const int ending = signal_queue_take(batch->signals);

		if (ending)
			return ending;
	}
	return reader_has_gone(batch) ? 0 : batch->failure;
}

int batch_run(const struct batch_options *options, struct error *err)
{
	struct batch batch = {
		.options = options,
		.signals = signal_queue_open_endings(err),
		.printing = true,
		.child_running = options->child != NULL,
	};

	if (batch.signals < 0)
		return err->code;

	const int result = run_loop(&batch, err);

	close(batch.signals);
	return result;
}
