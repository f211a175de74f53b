/* Shares a line's width among columns. It does not use curses. */
#ifndef STALLTOP_TUI_LAYOUT_H
#define STALLTOP_TUI_LAYOUT_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/param.h>

struct layout_column {
	int need;	/* The least width that cuts no value. */
	int bar;	/* The further width that a full-length bar needs. */
	int priority;	/* The lowest are dropped first, and among equals the rightmost. */
	bool essential; /* It is dropped only if it alone is wider than the line. */
	bool stretches; /* It takes the spare width, and is cut as a last resort. */

	/* The result. A width of 0 means that the column is dropped. */
	int x, width;
};

/* Sets `x` and `width` of each column, with at least one blank between columns. */
void layout_fit(struct layout_column *columns, size_t count, int width);

/* Returns the first line to show so that line `wanted` is visible, scrolling as little as possible
 * from `top`. The window shows `height` of `total` lines. */
int layout_scroll(int top, int wanted, int height, int total);

/* `low` wins if the two bounds cross. */
static inline int clamp_int(int value, int low, int high)
{
	return MAX(low, MIN(value, high));
}

#endif
