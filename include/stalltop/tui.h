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

/* Stores what the user has chosen, for later runs. Returns the file's path, which lasts as long as
 * `context`, or NULL with `err` filled. */
typedef const char *tui_saver(void *context, const struct query *query, const char *theme,
			      struct error *err);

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
	bool readonly;		 /* No signal may be sent. */
	tui_saver *save;
	void *save_context;
	const char *const *warnings; /* From before the screen opened. NULL, or ends with it. */
};

/* Runs until the user quits, a signal asks it to or the terminal goes away, and restores the
 * terminal. Returns 0, the number of the signal that ended it, or -errno with `err` filled. */
int tui_run(const struct tui_options *options, struct error *err);

#endif
