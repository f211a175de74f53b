/* The notes and errors since the screen opened. It does not use curses. */
#ifndef STALLTOP_TUI_MESSAGE_LOG_H
#define STALLTOP_TUI_MESSAGE_LOG_H

#include "stalltop/model/snapshot.h"

#define MESSAGE_LOG_MAX_ENTRIES 100

struct message_log_entry {
	uint64_t wall_time_ns;
	char *text;
	char *note_id; /* NULL unless it is a snapshot's note. */
};

/* Starts zeroed. Entries are oldest first, and a full log drops its oldest entry. */
struct message_log {
	struct message_log_entry entries[MESSAGE_LOG_MAX_ENTRIES];
	size_t count;
	bool has_dropped;
};

void message_log_add(struct message_log *log, const char *text); /* Stamps the current time. */

/* Adds the snapshot's notes. Each replaces an earlier note with the same ID. */
void message_log_add_notes(struct message_log *log, const struct snapshot *snapshot);

void message_log_release(struct message_log *log);

#endif
