/* What has been noted or has gone wrong since the screen opened. Knows nothing of curses. */
#ifndef STALLTOP_TUI_MESSAGE_LOG_H
#define STALLTOP_TUI_MESSAGE_LOG_H

#include "stalltop/model/snapshot.h"

#define JOURNAL_MAX_ENTRIES 100

struct journal_entry {
	uint64_t wall_time_ns;
	char *text;
	bool note; /* Of a snapshot. */
};

/* Starts zeroed. Oldest first, and when it is full the oldest goes. */
struct journal {
	struct journal_entry entries[JOURNAL_MAX_ENTRIES];
	size_t count;
	size_t dropped;
};

void journal_add(struct journal *journal, const char *text); /* At the present time. */

/* A note that differs from an earlier one only in its figures takes that one's place. */
void journal_add_notes(struct journal *journal, const struct snapshot *snapshot);

void journal_release(struct journal *journal);

#endif
