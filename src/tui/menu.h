/* A list that scrolls, with one entry highlighted. */
#ifndef STALLTOP_TUI_MENU_H
#define STALLTOP_TUI_MENU_H

#include "input.h"
#include "painter.h"

/* A list that is tall enough describes its highlighted entry in the lines under it. */
#define DESCRIPTION_LINES 3
#define DESCRIPTION_FROM_HEIGHT 10

struct menu {
	int count, position;
	int top;	  /* The first visible entry. */
	struct area area; /* As last drawn. */
};

/* Scrolls to the highlighted entry. Call it before drawing. Returns the index past the last visible
 * entry. */
int menu_fit(struct menu *menu, struct area area);

/* Starts an entry's line, and returns a painter for its text. If the list is not focused, the
 * highlighted entry is marked only by its pointer. */
struct painter menu_line(const struct menu *menu, int index, bool focused);

bool menu_move(struct menu *menu, int key); /* Returns whether it handled the key. */

/* Highlights the entry under a click. Returns whether the input was such a click. */
bool menu_click(struct menu *menu, const struct input *input);

#endif
