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

/* The built-in themes and those of `user_files`, which may be NULL, end with a NULL path and are
 * not kept. A file themes/NAME.ini is a theme. In any other, [palette] sections belong to the last
 * [theme NAME], or to every theme before the first and after a bare [theme]; other sections are
 * skipped. Needs no terminal.
 */
struct themes *themes_load(const struct ini_file *user_files, struct error *err);
void themes_free(struct themes *themes); /* Accepts NULL. */

/* In any letter case. NULL asks for the default, which is monochrome if NO_COLOR is set. On failure
 * it returns NULL, and `err` lists the themes. */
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
	const struct query *query; /* The one that the table starts with. */
	const struct themes *themes;
	const struct theme *theme; /* The one of them that it starts with. */
	unsigned long refreshes;   /* Leave after this many; 0 is never. */
	struct child *child;	   /* Leave when it has exited; may be NULL. */
	bool readonly;		   /* No signal may be sent. */
	tui_saver *save;
	void *save_context;
	struct notes warnings; /* From before the screen opened. */
	struct notes notes;    /* Likewise, but these are shown at once. */
};

/* Runs until the user quits, a signal asks it to or the terminal goes away, and restores the
 * terminal. Returns 0, the number of the signal that ended it, or -errno with `err` filled. */
int tui_run(const struct tui_options *options, struct error *err);

#endif
