/* The file that the W key writes, and that only the full screen reads. */
#ifndef STALLTOP_CLI_CONFIG_STATE_H
#define STALLTOP_CLI_CONFIG_STATE_H

#include "stalltop/cli/config/config.h"
#include "stalltop/cli/config/saved_view.h"

/* Its texts are borrowed, and NULL for an aspect that is not saved. */
struct state {
	struct saved_view saved;
	struct saved_view configured; /* What the configuration gave when that was saved. */
	int lines[ASPECT_COUNT];
};

/* Where the file is or would be. NULL without a home. The caller frees it. */
char *state_path(void);

/* The state is empty if the file is absent, and also, with a warning in `store`, if it is damaged
 * or cannot be trusted. `store` keeps the texts. */
struct state state_read(const char *path, struct config *store);

/* What differs between the two. */
struct state state_of_change(const struct saved_view *configured, const struct saved_view *shown);

/* Whether the aspect is saved, and the configuration has not changed it since. */
bool state_holds(const struct state *state, enum aspect aspect,
		 const struct saved_view *configured);

/* Replaces the file at one stroke, and makes its folders. */
int state_write(const char *path, const struct state *state, struct error *err);

#endif
