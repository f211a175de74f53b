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

static struct message_log_entry *append(struct message_log *message_log)
{
	if (message_log->count == MESSAGE_LOG_MAX_ENTRIES) {
		clear(&message_log->entries[0]);
		message_log->count--;
		message_log->dropped++;
		memmove(message_log->entries, message_log->entries + 1,
			message_log->count * sizeof(*message_log->entries));
	}
	return &message_log->entries[message_log->count++];
}

void message_log_add(struct message_log *message_log, const char *text)
{
	*append(message_log) =
		(struct message_log_entry){ clock_read_ns(CLOCK_REALTIME), xstrdup(text), NULL };
}

/* Returns the entry that has the ID, cleared, or else a new one. */
static struct message_log_entry *place_for(struct message_log *message_log, const char *id)
{
	for (size_t i = 0; i < message_log->count; i++) {
		struct message_log_entry *entry = &message_log->entries[i];

		if (entry->note_id && strcmp(entry->note_id, id) == 0) {
			clear(entry);
			return entry;
		}
	}
	return append(message_log);
}

void message_log_add_notes(struct message_log *message_log, const struct snapshot *snapshot)
{
	for (size_t i = 0; i < snapshot->notes.count; i++) {
		const struct note *note = &snapshot->notes.list[i];

		*place_for(message_log, note->id) =
			(struct message_log_entry){ snapshot->wall_time_ns, xstrdup(note->text),
						    xstrdup(note->id) };
	}
}

void message_log_release(struct message_log *message_log)
{
	while (message_log->count > 0)
		clear(&message_log->entries[--message_log->count]);
}
