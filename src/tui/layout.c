/* Decides which columns fit a line, and how wide each one is. */
#include "layout.h"

/* Gaps between columns widen only if names still have this much spare width. */
#define NAME_SPARE_WIDTH 4

static int count_shown(const struct slot *slots, size_t count)
{
	int shown = 0;

	for (size_t i = 0; i < count; i++)
		shown += slots[i].width > 0;
	return shown;
}

static int spare_width(const struct slot *slots, size_t count, int width)
{
	for (size_t i = 0; i < count; i++)
		width -= slots[i].width;
	return width - max_int(count_shown(slots, count) - 1, 0);
}

static bool drop_least_important(struct slot *slots, size_t count)
{
	struct slot *least = NULL;

	for (size_t i = 0; i < count; i++)
		if (slots[i].width > 0 && !slots[i].essential &&
		    (!least || slots[i].priority <= least->priority))
			least = &slots[i];
	if (least)
		least->width = 0;
	return least != NULL;
}

/* Text that is cut still means something. A number does not, so its column is dropped. */
static void squeeze_essentials(struct slot *slots, size_t count, int width)
{
	for (size_t i = 0; i < count; i++)
		if (!slots[i].stretches && slots[i].width > width)
			slots[i].width = 0;
	for (size_t i = count; i-- > 0;)
		if (slots[i].stretches)
			slots[i].width =
				clamp_int(slots[i].width + spare_width(slots, count, width), 0,
					  slots[i].width);
	for (size_t i = count; i-- > 0 && spare_width(slots, count, width) < 0;)
		slots[i].width = 0;
}

/* Widens each bar by one cell per round, so that they stay equal. Returns the width left over. */
static int grow_bars(struct slot *slots, size_t count, int spare)
{
	for (int before = -1; before != spare;) {
		before = spare;
		for (size_t i = 0; i < count && spare > 0; i++) {
			if (slots[i].width > 0 && slots[i].width < slots[i].need + slots[i].bar) {
				slots[i].width++;
				spare--;
			}
		}
	}
	return spare;
}

static void grow_stretchers(struct slot *slots, size_t count, int spare)
{
	int stretchers = 0;

	for (size_t i = 0; i < count; i++)
		stretchers += slots[i].width > 0 && slots[i].stretches;
	for (size_t i = 0; i < count && stretchers > 0; i++) {
		if (slots[i].width > 0 && slots[i].stretches) {
			const int share = spare / stretchers--;

			slots[i].width += share;
			spare -= share;
		}
	}
}

void layout_fit(struct slot *slots, size_t count, int width)
{
	for (size_t i = 0; i < count; i++)
		slots[i].width = slots[i].need;
	while (spare_width(slots, count, width) < 0 && drop_least_important(slots, count))
		continue;
	squeeze_essentials(slots, count, width);

	const int spare = grow_bars(slots, count, max_int(spare_width(slots, count, width), 0));
	const int gaps = count_shown(slots, count) - 1;
	const int gap = spare >= gaps + NAME_SPARE_WIDTH ? 2 : 1;
	int x = 0;

	grow_stretchers(slots, count, spare - gaps * (gap - 1));
	for (size_t i = 0; i < count; i++) {
		slots[i].x = x;
		if (slots[i].width > 0)
			x += slots[i].width + gap;
	}
}

int layout_scroll(int top, int wanted, int height, int total)
{
	return clamp_int(clamp_int(top, wanted - height + 1, wanted), 0, total - height);
}
