/* What each part of the screen looks like. It does not use curses. */
#ifndef STALLTOP_TUI_THEME_H
#define STALLTOP_TUI_THEME_H

#include "stalltop/base/ini.h"
#include "stalltop/tui/tui.h"

#define STYLE_DEFAULT_COLOR (-1)
#define THEME_NAME_SIZE 40

/* themes/monochrome.ini says what each is for. */
enum role {
	ROLE_TEXT,
	ROLE_STRONG,
	ROLE_MUTED,
	ROLE_FADED,
	ROLE_ACCENT,
	ROLE_GOOD,
	ROLE_WARNING,
	ROLE_ALARM,
	ROLE_NOTE,
	ROLE_BAR,
	ROLE_BAR_STALLED,
	ROLE_HEADING,
	ROLE_SORTED,
	ROLE_SELECTED,
	ROLE_WATCHED,
	ROLE_TAB,
	ROLE_KEY,
	ROLE_KEY_LABEL,
	ROLE_COUNT
};

enum depth {
	DEPTH_MONO,
	DEPTH_8,
	DEPTH_256,
	DEPTH_COUNT
};

enum emphasis {
	EMPHASIS_BOLD = 1,
	EMPHASIS_DIM = 2,
	EMPHASIS_UNDERLINE = 4,
	EMPHASIS_REVERSE = 8,
};

struct style {
	short foreground, background;
	unsigned emphasis;
};

/* A zeroed theme draws every role as plain text. */
struct theme {
	char name[THEME_NAME_SIZE];
	struct style styles[DEPTH_COUNT][ROLE_COUNT];
	bool given[DEPTH_COUNT][ROLE_COUNT];
};

/* Takes one line of a [palette] section, and refuses any other. */
int theme_take_entry(struct theme *theme, const struct ini_section *section,
		     const struct ini_entry *entry, struct error *err);

void theme_overlay(struct theme *theme, const struct theme *over); /* Copies what `over` gives. */

/* A role that the theme leaves out at one depth has the style of the next lower one. */
struct style theme_style(const struct theme *theme, enum depth depth, enum role role);

/* How a role looks within the selected row. */
struct style theme_selected_style(const struct theme *theme, enum depth depth, enum role role);

#endif
