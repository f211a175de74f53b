/* What each part of the screen looks like. It does not use curses. */
#ifndef STALLTOP_TUI_THEME_H
#define STALLTOP_TUI_THEME_H

#include "stalltop/tui/tui.h"

#define STYLE_DEFAULT_COLOR (-1)

/* themes/monochrome.ini says what each role is for. */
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

enum color_depth {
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

/* Returns the style of a role. One that the theme omits at this depth comes from a lower depth. */
struct style theme_style(const struct theme *theme, enum color_depth depth, enum role role);

/* Returns the style of a role within the selected row. */
struct style theme_selected_style(const struct theme *theme, enum color_depth depth,
				  enum role role);

#endif
