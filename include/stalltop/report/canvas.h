/* Lays a report out for people. The text renderer and the panes each supply a canvas. */
#ifndef STALLTOP_REPORT_CANVAS_H
#define STALLTOP_REPORT_CANVAS_H

#include "stalltop/report/report.h"

struct canvas {
	/* Writes text from column `x` of the current line, and cuts it at `room` columns. Calls
	 * come in reading order. */
	void (*put)(struct canvas *canvas, int x, int room, enum report_style style,
		    const char *text);
	int width;
	int line; /* The next to be written, from 0. */
	/* In a pane, tables fill the width, and text that does not fit is cut. Elsewhere they are
	 * as wide as their content, and a long name pushes the rest of its row aside. */
	bool pane;
	const char *bullet; /* With the blanks around it. */
	const char *bar_full, *bar_empty;
};

/* Draws from the canvas's current line on, and leaves it at the line after the last. */
void canvas_draw(struct canvas *canvas, const struct report *report);

#endif
