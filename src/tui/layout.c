/* Decides which columns fit a line, and how wide each one is. */
#include "layout.h"

/* Gaps between columns widen only if names still have this much spare width. */
#define NAME_SPARE_WIDTH 4

static int count_shown(const struct layout_column *columns, size_t count)
{
	int shown = 0;

	for (size_t i = 0; i < count; i++)
		shown += columns[i].width > 0;
	return shown;
}

static int spare_width(const struct layout_column *columns, size_t count, int width)
{
	for (size_t i = 0; i < count; i++)
		width -= columns[i].width;
	return width - MAX(count_shown(columns, count) - 1, 0);
}

static bool drop_least_important(struct layout_column *columns, size_t count)
{
	struct layout_column *least = NULL;

	for (size_t i = 0; i < count; i++)
		if (columns[i].width > 0 && !columns[i].essential &&
		    (!least || columns[i].priority <= least->priority))
			least = &columns[i];
	if (least)
		least->width = 0;
	return least != NULL;
}

/* Cuts text, which stays readable, but drops numbers, which would mislead if they were cut. */
static void squeeze_essentials(struct layout_column *columns, size_t count, int width)
{
	for (size_t i = 0; i < count; i++)
		if (!columns[i].stretches && columns[i].width > width)
			columns[i].width = 0;
	for (size_t i = count; i-- > 0;)
		if (columns[i].stretches)
			columns[i].width -=
				clamp_int(-spare_width(columns, count, width), 0, columns[i].width);
	for (size_t i = count; i-- > 0 && spare_width(columns, count, width) < 0;)
		columns[i].width = 0;
}

/* Widens each bar by one cell per round, so that they stay equal. Returns the width left over. */
static int grow_bars(struct layout_column *columns, size_t count, int spare)
{
	for (int before = -1; before != spare;) {
		before = spare;
		for (size_t i = 0; i < count && spare > 0; i++) {
			if (columns[i].width > 0 &&
			    columns[i].width < columns[i].need + columns[i].bar) {
				columns[i].width++;
				spare--;
			}
		}
	}
	return spare;
}

static void grow_stretchers(struct layout_column *columns, size_t count, int spare)
{
	int stretchers = 0;

	for (size_t i = 0; i < count; i++)
		stretchers += columns[i].width > 0 && columns[i].stretches;
	for (size_t i = 0; i < count && stretchers > 0; i++) {
		if (columns[i].width > 0 && columns[i].stretches) {
			const int share = spare / stretchers--;

			columns[i].width += share;
			spare -= share;
		}
	}
}

void layout_fit(struct layout_column *columns, size_t count, int width)
{
	for (size_t i = 0; i < count; i++)
		columns[i].width = columns[i].need;
	while (spare_width(columns, count, width) < 0 && drop_least_important(columns, count))
		continue;
	squeeze_essentials(columns, count, width);

	const int spare = grow_bars(columns, count, MAX(spare_width(columns, count, width), 0));
	const int gaps = count_shown(columns, count) - 1;
	const int gap = spare >= gaps + NAME_SPARE_WIDTH ? 2 : 1;
	int x = 0;

	grow_stretchers(columns, count, spare - gaps * (gap - 1));
	for (size_t i = 0; i < count; i++) {
		columns[i].x = x;
		if (columns[i].width > 0)
			x += columns[i].width + gap;
	}
}

int layout_scroll(int top, int wanted, int height, int total)
{
	return clamp_int(clamp_int(top, wanted - height + 1, wanted), 0, total - height);
}
