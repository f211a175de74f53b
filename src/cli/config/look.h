/* What the W key saves: how the table looks, as the values of options. */
#ifndef STALLTOP_CLI_CONFIG_LOOK_H
#define STALLTOP_CLI_CONFIG_LOOK_H

#include "../settings.h"

/* A screen comes before the columns, since in a later file it would take them back. */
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
	ASPECT_USER_COLUMN,
	ASPECT_CPU_MIN,
	ASPECT_COUNT
};

/* Equal values have equal texts, but for their letter case. */
struct look {
	const char *values[ASPECT_COUNT];
};

const char *aspect_option(enum aspect aspect);

/* The texts live in `arena`. */
struct look look_of_query(struct arena *arena, const struct query *query, const char *theme);

/* It looks no name up, so the settings may have ones that nothing defines. */
struct look look_of_settings(struct arena *arena, const struct settings *settings,
			     const struct look *defaults);

#endif
