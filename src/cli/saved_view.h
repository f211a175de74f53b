/* The file in which the key W saves how the table looks. Only the full screen reads it. */
#ifndef STALLTOP_CLI_SAVED_VIEW_H
#define STALLTOP_CLI_SAVED_VIEW_H

#include "stalltop/cli/table_options.h"

/* The options that are saved, in the order in which they are restored. */
enum saved_key {
	SAVED_VIEW, /* Before the columns, which may suit no other view. */
	SAVED_SCREEN,
	SAVED_COLUMNS,
	SAVED_SORT,
	SAVED_REVERSE,
	SAVED_DELAY,
	SAVED_THEME,
	SAVED_TREE,
	SAVED_IDLE,
	SAVED_STICKY,
	SAVED_COMMAND_LINES,
	SAVED_CPU_MIN,
	SAVED_USER_COLUMN, /* Last, as restoring another would undo SAVED_USER_HIDDEN. */
	SAVED_KEY_COUNT
};

/* The key U can hide the user on a screen that lists it, which no option does. */
#define SAVED_USER_HIDDEN "hidden"

/* The value of each option as a text, or NULL. Equal values differ at most in letter case. */
struct saved_view {
	const char *values[SAVED_KEY_COUNT];
};

/* The contents of the file. Its texts are borrowed. */
struct saved_state {
	struct saved_view saved;
	struct saved_view configured; /* What the configuration gave when the value was saved. */
	int lines[SAVED_KEY_COUNT];
};

const char *saved_key_name(enum saved_key key);

/* The texts live in `arena`. */
struct saved_view saved_view_of_query(struct arena *arena, const struct query *query,
				      const char *theme);

/* Where the file is or would be. NULL if there is no home. The caller frees it. */
char *saved_state_path(void);

/* The state is empty if the file is absent. It is also empty, with a warning in `store`, if the
 * file is damaged or cannot be trusted. `store` keeps the texts. */
struct saved_state saved_state_read(const char *path, struct config *store);

/* The values that differ between the two. */
struct saved_state saved_state_of_change(const struct saved_view *configured,
					 const struct saved_view *shown);

/* Whether a value is saved for that option, and the configuration has not changed it since. */
bool saved_state_holds(const struct saved_state *state, enum saved_key key,
		       const struct saved_view *configured);

/* Makes the file's folders, and replaces it atomically. */
int saved_state_write(const char *path, const struct saved_state *state, struct error *err);

#endif
