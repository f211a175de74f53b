/* The messages and notes that the key `e` lists. */
#include "message_log.h"

#include <stdlib.h>
#include <string.h>

#include "stalltop/base/clock.h"

static void clear(struct message_log_entry *entry)
{
	free(entry->text);
	free(entry->note_id);
}

/* Returns the cleared entry that has this note ID, or else a new entry. `id` may be NULL. */
static struct message_log_entry *entry_for(struct message_log *log, const char *id)
{
	for (size_t i = 0; id && i < log->count; i++) {
		if (log->entries[i].note_id && strcmp(log->entries[i].note_id, id) == 0) {
			clear(&log->entries[i]);
			return &log->entries[i];
		}
	}
	if (log->count == MESSAGE_LOG_MAX_ENTRIES) {
		clear(&log->entries[0]);
		log->count--;
		log->has_dropped = true;
		memmove(log->entries, log->entries + 1, log->count * sizeof(*log->entries));
	}
	return &log->entries[log->count++];
}

void message_log_add(struct message_log *log, const char *text)
{
	*entry_for(log, NULL) =
		(struct message_log_entry){ clock_read_ns(CLOCK_REALTIME), xstrdup(text), NULL };
}

void message_log_add_notes(struct message_log *log, const struct snapshot *snapshot)
{
	for (size_t i = 0; i < snapshot->notes.count; i++) {
		const struct note *note = &snapshot->notes.list[i];

		*entry_for(log, note->id) =
			(struct message_log_entry){ snapshot->wall_time_ns, xstrdup(note->text),
						    xstrdup(note->id) };
	}
}

void message_log_release(struct message_log *log)
{
	while (log->count > 0)
		clear(&log->entries[--log->count]);
}
