/* The pane that offers every column of the catalog to sort by. */
#include "layout.h"
#include "panes.h"
#include "stalltop/text.h"

#define DESCRIPTION_LINES 3
#define DESCRIPTION_FROM_HEIGHT 10

struct sort_menu {
	struct pane pane;
	int count, position, top;
	int title_width, id_width;
	struct area list; /* As last drawn. */
};

static void draw_entry(const struct sort_menu *menu, const struct browser *browser, int line)
{
	const struct column *column = catalog_column(browser->catalog, menu->top + line);
	struct pen pen = pen_at(menu->list, line);

	pen.selected = menu->top + line == menu->position;
	pen_fill(pen, ROLE_TEXT);

	struct pen gutter = pen_take(&pen, 2);
	struct pen title = pen_take(&pen, menu->title_width + 2);
	struct pen id = pen_take(&pen, menu->id_width + 2);

	pen_repeat(&gutter, ROLE_ACCENT, GLYPH_POINTER, pen.selected);
	pen_text(&title, ROLE_STRONG, column->title);
	pen_text(&id, ROLE_TEXT, column->id);
	pen_text(&pen, ROLE_MUTED, column->help);
}

static void draw(struct pane *pane, struct ui *ui, struct area body)
{
	struct sort_menu *menu = (struct sort_menu *)pane;
	const struct column *chosen = catalog_column(ui->browser.catalog, menu->position);
	struct pen pen = pen_at(body, 0);
	char place[32];

	snprintf(place, sizeof(place), "%d of %d ", menu->position + 1, menu->count);
	pen_fill(pen, ROLE_HEADING);
	pen_text(&pen, ROLE_HEADING, "  Sort by ");
	pen_right(&pen, ROLE_HEADING, place);

	menu->list = area_below(body, 1);
	if (body.height >= DESCRIPTION_FROM_HEIGHT) {
		menu->list.height -= DESCRIPTION_LINES + 1;
		pen_paragraph(area_indent(body, 2), body.height - DESCRIPTION_LINES, ROLE_TEXT,
			      chosen->help);
	}
	menu->top = layout_scroll(menu->top, menu->position, menu->list.height, menu->count);
	for (int line = 0; line < menu->list.height && menu->top + line < menu->count; line++)
		draw_entry(menu, &ui->browser, line);
}

static void choose(struct ui *ui, int key)
{
	const struct sort_menu *menu = (const struct sort_menu *)ui->top;

	browser_sort_by(&ui->browser, catalog_column(ui->browser.catalog, menu->position));
	ui_close_pane(ui, key);
}

static bool take_input(struct pane *pane, struct ui *ui, const struct input *input)
{
	struct sort_menu *menu = (struct sort_menu *)pane;
	const int lines = ui_movement(input->key, menu->list.height);
	const int clicked = menu->top + input->y - menu->list.y;

	if (input->key == KEY_CLICK && area_contains(menu->list, input->x, input->y) &&
	    clicked < menu->count) {
		menu->position = clicked;
		choose(ui, input->key);
		return true;
	}
	menu->position = clamp_int(menu->position + lines, 0, menu->count - 1);
	return lines != 0;
}

void sort_menu_open(struct ui *ui, int key)
{
	static const struct action actions[] = {
		{ { KEY_ENTER }, "Sort", NULL, choose },
		{ { KEY_ESCAPE, KEY_F(6) }, "Cancel", NULL, ui_close_pane },
		{ .run = NULL },
	};
	static const struct pane_ops ops = {
		.actions = actions,
		.opaque = true,
		.draw = draw,
		.input = take_input,
	};
	struct sort_menu *menu = xcalloc(1, sizeof(*menu));
	const struct column *column;

	(void)key;
	for (; (column = catalog_column(ui->browser.catalog, menu->count)); menu->count++) {
		menu->title_width = max_int(menu->title_width, text_width(column->title));
		menu->id_width = max_int(menu->id_width, text_width(column->id));
		if (column == ui->browser.query.sort)
			menu->position = menu->count;
	}
	menu->pane.ops = &ops;
	ui_push(ui, &menu->pane);
}
