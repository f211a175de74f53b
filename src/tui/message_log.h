/* What has been noted or has gone wrong since the screen opened. Knows nothing of curses. */
#ifndef STALLTOP_TUI_MESSAGE_LOG_H
#define STALLTOP_TUI_MESSAGE_LOG_H

#include "stalltop/model/snapshot.h"

#define MESSAGE_LOG_MAX_ENTRIES 100

struct message_log_entry {
	uint64_t wall_time_ns;
	char *text;
	char *note_id; /* NULL unless it is a snapshot's note. */
};

/* Starts zeroed. Oldest first, and when it is full the oldest goes. */
struct message_log {
	struct message_log_entry entries[MESSAGE_LOG_MAX_ENTRIES];
	size_t count;
	size_t dropped;
};

void message_log_add(struct message_log *message_log, const char *text); /* At the present time. */

/* A note replaces the earlier one that has its ID. */
void message_log_add_notes(struct message_log *message_log, const struct snapshot *snapshot);

void message_log_release(struct message_log *message_log);

#endif
