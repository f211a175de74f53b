#include "message_log.h"

#include <stdlib.h>
#include <string.h>

#include "stalltop/base/clock.h"

#define DIGITS "0123456789"

static struct message_log_entry *append(struct message_log *message_log)
{
	if (message_log->count == MESSAGE_LOG_MAX_ENTRIES) {
		free(message_log->entries[0].text);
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
		(struct message_log_entry){ clock_read_ns(CLOCK_REALTIME), xstrdup(text), false };
}

static bool same_but_for_figures(const char *a, const char *b)
{
	for (;; a++, b++) {
		a += strspn(a, DIGITS);
		b += strspn(b, DIGITS);
		if (*a != *b || !*a)
			return *a == *b;
	}
}

/* The entry that holds the note already, without its text, or else a new one. */
static struct message_log_entry *place_for(struct message_log *message_log, const char *note)
{
	for (size_t i = 0; i < message_log->count; i++) {
		struct message_log_entry *entry = &message_log->entries[i];

		if (entry->note && same_but_for_figures(entry->text, note)) {
			free(entry->text);
			return entry;
		}
	}
	return append(message_log);
}

void message_log_add_notes(struct message_log *message_log, const struct snapshot *snapshot)
{
	for (size_t i = 0; i < snapshot->note_count; i++)
		*place_for(message_log, snapshot->notes[i]) =
			(struct message_log_entry){ snapshot->wall_time_ns,
						    xstrdup(snapshot->notes[i]), true };
}

void message_log_release(struct message_log *message_log)
{
	while (message_log->count > 0)
		free(message_log->entries[--message_log->count].text);
}
