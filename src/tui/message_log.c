#include "message_log.h"

#include <stdlib.h>
#include <string.h>

#include "stalltop/base/clock.h"

#define DIGITS "0123456789"

static struct journal_entry *append(struct journal *journal)
{
	if (journal->count == JOURNAL_MAX_ENTRIES) {
		free(journal->entries[0].text);
		journal->count--;
		journal->dropped++;
		memmove(journal->entries, journal->entries + 1,
			journal->count * sizeof(*journal->entries));
	}
	return &journal->entries[journal->count++];
}

void journal_add(struct journal *journal, const char *text)
{
	*append(journal) =
		(struct journal_entry){ clock_read_ns(CLOCK_REALTIME), xstrdup(text), false };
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
static struct journal_entry *place_for(struct journal *journal, const char *note)
{
	for (size_t i = 0; i < journal->count; i++) {
		struct journal_entry *entry = &journal->entries[i];

		if (entry->note && same_but_for_figures(entry->text, note)) {
			free(entry->text);
			return entry;
		}
	}
	return append(journal);
}

void journal_add_notes(struct journal *journal, const struct snapshot *snapshot)
{
	for (size_t i = 0; i < snapshot->note_count; i++)
		*place_for(journal, snapshot->notes[i]) =
			(struct journal_entry){ snapshot->wall_time_ns, xstrdup(snapshot->notes[i]),
						true };
}

void journal_release(struct journal *journal)
{
	while (journal->count > 0)
		free(journal->entries[--journal->count].text);
}
