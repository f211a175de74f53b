/* What the W key saves: how the table looks, as the values of options. */
#ifndef STALLTOP_CLI_CONFIG_SAVED_VIEW_H
#define STALLTOP_CLI_CONFIG_SAVED_VIEW_H

#include "stalltop/view/view.h"

/* The view comes before the columns, which may suit no other. */
enum aspect {
	ASPECT_VIEW,
	ASPECT_SCREEN,
	ASPECT_COLUMNS,
	ASPECT_SORT,
	ASPECT_REVERSE,
	ASPECT_DELAY,
	ASPECT_THEME,
	ASPECT_TREE,
	ASPECT_IDLE,
	ASPECT_STICKY,
	ASPECT_COMMAND_LINES,
	ASPECT_CPU_MIN,
	ASPECT_USER_COLUMN, /* Last, as restoring another would undo SAVED_VIEW_USER_HIDDEN. */
	ASPECT_COUNT
};

/* The key U can hide the user where a screen lists it, which no option does. */
#define SAVED_VIEW_USER_HIDDEN "hidden"

/* Equal values have equal texts, but for their letter case. */
struct saved_view {
	const char *values[ASPECT_COUNT];
};

const char *aspect_option(enum aspect aspect);

/* The texts live in `arena`. */
struct saved_view saved_view_of_query(struct arena *arena, const struct query *query,
				      const char *theme);

#endif
