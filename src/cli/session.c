/* Opens, feeds and closes the analysis and the output of the live table or a replay. */
#include "stalltop/cli/session.h"

#include <errno.h>
#include <unistd.h>

#include "stalltop/cli/message.h"

bool session_wants_batch(const struct invocation *call)
{
	const struct table_options *options = call->options;

	return options->batch || call->format != OUTPUT_TEXT || call->output_path ||
	       !isatty(STDOUT_FILENO);
}

int session_open(struct table_session *session, const struct machine *machine, struct error *err)
{
	const struct table_options *options = session->call->options;

	session->metrics = counter_options_metrics(session->call, &options->counting, machine, err);
	if (!session->metrics || table_options_query(session->call, &session->query, err) < 0)
		return err->code;
	if (session->playback)
		playback_bind(session->playback, session->metrics);
	session->analysis = analysis_new(session->metrics);
	if (!session->batch)
		full_screen_restore(session);
	return 0;
}

int session_open_output(struct table_session *session, enum sink_mode mode, struct error *err)
{
	const struct invocation *call = session->call;
	const struct table_options *table = call->options;

	session->consumer =
		consumer_open(output_ops(call->format), &session->query, table->max_series);
	if (sink_open(&session->sink, call->output_path, mode, err) < 0)
		return invocation_blame_file(call, "output", err);
	return 0;
}

int session_deliver(struct table_session *session, int interrupt_fd, struct error *err)
{
	struct consumer *consumer = session->consumer;
	FILE *out = session->sink.stream;
	const size_t old_notes = consumer->notes.count;
	const int result = consumer->consume(consumer, analysis_frame(session->analysis), out, err);

	for (size_t i = old_notes; i < consumer->notes.count; i++)
		message_warn("%s", consumer->notes.list[i].text);
	return result == 0 && out ? sink_flush(&session->sink, interrupt_fd, err) : result;
}

void session_warn(struct table_session *session, const char *outcome, const struct error *cause)
{
	if (session->batch)
		message_warn("%s: %s", outcome, cause->message);
	else
		notes_add(&session->saved.warnings, &session->saved.arena, "setting_skipped",
			  "%s: %s", outcome, cause->message);
}

int session_check_view(const struct table_session *session, enum view_kind view, struct error *err)
{
	const bool threads = session->playback->header.scope.threads;

	if (view == VIEW_CPUS)
		return error_set(err, -ENODATA, "a recording has no view of CPUs");
	if (view == VIEW_THREADS && !threads)
		return error_set(err, -ENODATA,
				 "the recording has no threads: that takes record -H");
	if (view == VIEW_CGROUPS && threads)
		return error_set(err, -ENODATA,
				 "the recording was made with -H, so it has no view of cgroups");
	return 0;
}

void session_close(struct table_session *session)
{
	struct error ignored; /* Only a recorder can fail, and its owner has closed it if it ran. */

	consumer_close(session->consumer, &ignored);
	sink_close(&session->sink);
	analysis_free(session->analysis);
	playback_close(session->playback);
	metrics_free(session->metrics);
	config_release(&session->saved);
}
