/* Sentences that tell the user what limits a result. Code identifies them by ID, not by text. */
#ifndef STALLTOP_BASE_NOTES_H
#define STALLTOP_BASE_NOTES_H

#include <stdbool.h>

#include "stalltop/base/memory.h"

struct note {
	/* What the note is about, such as "descriptor_limit". It stays the same when a number in
	 * the text changes. */
	const char *id;
	const char *text;
};

/* In the order in which they were added. Starts zeroed, and lives in the arena that is given.
 * A copy of the struct is only for reading. */
struct notes {
	struct note *list;
	size_t count, capacity;
};

/* Copies `id` and the text. Does nothing if the list has a note with both already. */
void notes_add(struct notes *notes, struct arena *arena, const char *id, const char *format, ...)
	PRINTF_LIKE(4, 5);

/* Adds a copy of each note of `from`. */
void notes_add_all(struct notes *notes, struct arena *arena, const struct notes *from);

/* Whether the note says that a CPU quota ran out, as a headline or a row's limit may do too. */
bool note_is_on_quota(const struct note *note);

#endif
