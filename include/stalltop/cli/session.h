/* What the live table and a replay have in common: everything between a snapshot and the output. */
#ifndef STALLTOP_CLI_SESSION_H
#define STALLTOP_CLI_SESSION_H

#include "stalltop/cli/sink.h"
#include "stalltop/cli/table_options.h"
#include "stalltop/tui/tui.h"

/* Starts zeroed, apart from the first two members. What is not open is NULL. */
struct table_session {
	const struct invocation *call;
	bool batch;		   /* The full screen is not used. */
	struct playback *playback; /* NULL for the live table. */
	struct query query;
	struct metrics *metrics;
	struct analysis *analysis;
	struct consumer *consumer;
	struct sink sink; /* Not open for a recorder, which writes its own file. */
	struct full_screen *screen;
	/* The file of saved settings. Its warnings are shown when the full screen opens. */
	struct config saved;
};

/* Returns whether the options or a redirection ask for printed tables. */
bool session_wants_batch(const struct invocation *call);

/* Makes the metrics, the analysis and the query. The caller adjusts the query and applies it. */
int session_open(struct table_session *session, const struct machine *machine, struct error *err);

/* Opens the consumer of --format and the sink of -o. */
int session_open_output(struct table_session *session, enum sink_mode mode, struct error *err);

/* Gives the current frame to the consumer, prints its new notes, and flushes the sink. */
int session_deliver(struct table_session *session, int interrupt_fd, struct error *err);

/* Tells the user "outcome: cause", on standard error or once the full screen opens. */
void session_warn(struct table_session *session, const char *outcome, const struct error *cause);

/* Fails if the session's recording cannot show that kind of rows. */
int session_check_view(const struct table_session *session, enum view_kind view, struct error *err);

void session_close(struct table_session *session);

/* Rebuilds the query with the settings that the key W saved, which rank between the files and the
 * command line. A setting that cannot apply is skipped with a warning. */
void full_screen_restore(struct table_session *session);

/* Adds what the session knows to `options`, and returns what tui_run() does. */
int full_screen_run(struct table_session *session, struct tui_options options, struct error *err);

#endif
