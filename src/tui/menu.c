/* Scrolling, drawing and clicking in a list of entries. */
#include "widgets.h"

int menu_fit(struct menu *menu, struct area area)
{
	menu->area = area;
	menu->position = clamp_int(menu->position, 0, menu->count - 1);
	menu->top = layout_scroll(menu->top, menu->position, area.height, menu->count);
	return min_int(menu->top + area.height, menu->count);
}

struct painter menu_line(const struct menu *menu, int index, bool focused)
{
	struct painter painter = painter_at(menu->area, index - menu->top);

	painter.selected = focused && index == menu->position;
	painter_fill(painter, ROLE_TEXT);

	struct painter gutter = painter_take(&painter, 2);

	painter_repeat(&gutter, focused ? ROLE_ACCENT : ROLE_MUTED, GLYPH_POINTER,
		       index == menu->position);
	return painter;
}

bool menu_move(struct menu *menu, int key)
{
	const int lines = input_movement(key, menu->area.height);

	menu->position = clamp_int(menu->position + lines, 0, menu->count - 1);
	return lines != 0;
}

bool menu_click(struct menu *menu, const struct input *input)
{
	const int index = menu->top + input->y - menu->area.y;

	if (input->key != KEY_CLICK || !area_contains(menu->area, input->x, input->y) ||
	    index >= menu->count)
		return false;
	menu->position = index;
	return true;
}
