/* A list that scrolls, with one entry highlighted. */
#ifndef STALLTOP_TUI_MENU_H
#define STALLTOP_TUI_MENU_H

#include "input.h"
#include "painter.h"

/* What is said of the highlighted entry, under a list that has the room. */
#define DESCRIPTION_LINES 3
#define DESCRIPTION_FROM_HEIGHT 10

struct menu {
	int count, position;
	int top;	  /* The first entry in sight. */
	struct area area; /* As last drawn. */
};

/* Before each drawing. Returns the index past the last entry in sight. */
int menu_fit(struct menu *menu, struct area area);

/* Starts an entry's line, and returns a painter for its text. Without the focus, the highlighted
 * entry has only its pointer. */
struct painter menu_line(const struct menu *menu, int index, bool focused);

bool menu_move(struct menu *menu, int key); /* Returns whether it is a key for that. */

/* Highlights the entry under a click. Returns whether the input was such a click. */
bool menu_click(struct menu *menu, const struct input *input);

#endif
