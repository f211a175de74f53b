#include "menu.h"

#include "layout.h"
#include "ui.h"

int menu_fit(struct menu *menu, struct area area)
{
	menu->area = area;
	menu->position = clamp_int(menu->position, 0, menu->count - 1);
	menu->top = layout_scroll(menu->top, menu->position, area.height, menu->count);
	return min_int(menu->top + area.height, menu->count);
}

struct pen menu_line(const struct menu *menu, int index, bool focused)
{
	struct pen pen = pen_at(menu->area, index - menu->top);

	pen.selected = focused && index == menu->position;
	pen_fill(pen, ROLE_TEXT);

	struct pen gutter = pen_take(&pen, 2);

	pen_repeat(&gutter, focused ? ROLE_ACCENT : ROLE_MUTED, GLYPH_POINTER,
		   index == menu->position);
	return pen;
}

bool menu_move(struct menu *menu, int key)
{
	const int lines = ui_movement(key, menu->area.height);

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
