/* Shares a line's width among columns. Knows nothing of curses. */
#ifndef STALLTOP_TUI_LAYOUT_H
#define STALLTOP_TUI_LAYOUT_H

#include <stdbool.h>
#include <stddef.h>

struct slot {
	int need;	/* With less, a value would be cut. */
	int bar;	/* How much more it would take to draw a whole bar. */
	int priority;	/* The lowest are dropped first, and among equals the rightmost. */
	bool essential; /* Dropped only if it alone is too wide. */
	bool stretches; /* Text that takes what is left, and may be cut as a last resort. */

	/* The result. A width of 0 means that the column is dropped. */
	int x, width;
};

/* Columns have at least one blank between them. */
void layout_fit(struct slot *slots, size_t count, int width);

/* The first line to show of `total`, on a page of `height`, so that `wanted` is among them and the
 * page moves as little from `top` as it can. */
int layout_scroll(int top, int wanted, int height, int total);

static inline int min_int(int a, int b)
{
	return a < b ? a : b;
}

static inline int max_int(int a, int b)
{
	return a > b ? a : b;
}

/* `low` wins if the two bounds cross. */
static inline int clamp_int(int value, int low, int high)
{
	return max_int(low, min_int(value, high));
}

#endif
