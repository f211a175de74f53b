/* The full-screen interface. */
#ifndef STALLTOP_TUI_H
#define STALLTOP_TUI_H

#include "stalltop/child.h"
#include "stalltop/playback.h"
#include "stalltop/source.h"
#include "stalltop/table.h"

struct theme;

/* NULL asks for the default, which is monochrome if NO_COLOR is set. Needs no terminal. On failure
 * it returns NULL, and `err` lists the themes. */
struct theme *theme_load(const char *name, struct error *err);
void theme_free(struct theme *theme); /* Accepts NULL. */

struct tui_options {
	const struct model *model;
	struct source *source;
	struct playback *playback; /* A recording to browse, in place of `source`. */
	size_t first_sample;	   /* Of the recording. */
	struct table *table;
	const struct query *query; /* The one that the table starts with. */
	const struct theme *theme;
	unsigned long refreshes; /* Leave after this many; 0 is never. */
	struct child *child;	 /* Leave when it has exited; may be NULL. */
};

/* Runs until the user quits, a signal asks it to or the terminal goes away, and restores the
 * terminal. Returns 0, the number of the signal that ended it, or -errno with `err` filled. */
int tui_run(const struct tui_options *options, struct error *err);

#endif
