/* The full-screen interface. */
#ifndef STALLTOP_TUI_TUI_H
#define STALLTOP_TUI_TUI_H

#include "stalltop/base/child.h"
#include "stalltop/base/ini.h"
#include "stalltop/model/source.h"
#include "stalltop/record/playback.h"
#include "stalltop/view/view.h"

struct theme;
struct themes;

/* Loads the built-in themes and those in `user_files`, which is NULL or ends with a NULL path, and
 * is not kept. A file themes/NAME.ini is one theme. In other files, a [palette] section belongs to
 * the preceding [theme NAME], or to every theme if there is none or it has no name. Other sections
 * are skipped. Returns NULL on failure. */
struct themes *themes_load(const struct ini_file *user_files, struct error *err);
void themes_free(struct themes *themes); /* Accepts NULL. */

/* Finds a theme by name, ignoring case. A NULL name gives the default, which is monochrome if
 * NO_COLOR is set. Returns NULL for an unknown name, and `err` then lists the themes. */
const struct theme *themes_find(const struct themes *themes, const char *name, struct error *err);
const struct theme *themes_at(const struct themes *themes, size_t index); /* NULL past the end. */
const char *theme_name(const struct theme *theme);

/* Stores what the user has chosen, for later runs. Returns the file's path, which lasts as long as
 * `context`, or NULL with `err` filled. */
typedef const char *tui_saver(void *context, const struct query *query, const char *theme,
			      struct error *err);

struct tui_options {
	const struct metrics *metrics;
	struct source *source;
	struct playback *playback; /* A recording to browse, in place of `source`. */
	size_t first_sample;	   /* Of the recording. */
	struct analysis *analysis; /* The query has been applied to it. */
	const struct query *query; /* The query to start with. */
	const struct themes *themes;
	const struct theme *theme; /* The theme to start with. */
	unsigned long refreshes;   /* Quit after this many. 0 means no limit. */
	struct child *child;	   /* Quit when it has exited. May be NULL. */
	bool readonly;		   /* No signal may be sent. */
	tui_saver *save;
	void *save_context;
	struct notes warnings; /* Startup warnings, which the key `e` lists. */
	struct notes notes;    /* Startup notes, which are shown at once. */
};

/* Runs until the user quits, a signal asks it to or the terminal goes away, and restores the
 * terminal. Returns 0, the number of the signal that ended it, or -errno with `err` filled. */
int tui_run(const struct tui_options *options, struct error *err);

#endif
