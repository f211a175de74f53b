/* The pane that offers every column of the catalog to sort by. */
#include "panes.h"

struct sort_menu {
	struct pane pane;
	struct menu list;
	int title_width, id_width;
};

static void draw(struct pane *pane, struct ui *ui, struct area body)
{
	struct sort_menu *menu = (struct sort_menu *)pane;
	const struct column *chosen = catalog_column(ui->state.catalog, menu->list.position);
	struct painter painter = painter_at(body, 0);
	struct area list = area_below(body, 1);
	const char *place = ui_format(ui, "%d of %d ", menu->list.position + 1, menu->list.count);

	painter_fill(painter, ROLE_HEADING);
	painter_text(&painter, ROLE_HEADING, "  Sort by ");
	painter_right(&painter, ROLE_HEADING, place);

	if (body.height >= DESCRIPTION_FROM_HEIGHT) {
		list.height -= DESCRIPTION_LINES + 1;
		painter_paragraph(area_indent(body, 2), body.height - DESCRIPTION_LINES, ROLE_TEXT,
				  chosen->help);
	}

	const int end = menu_fit(&menu->list, list);

	for (int i = menu->list.top; i < end; i++) {
		const struct column *column = catalog_column(ui->state.catalog, i);
		struct painter line = menu_line(&menu->list, i, true);
		struct painter title = painter_take(&line, menu->title_width + 2);
		struct painter id = painter_take(&line, menu->id_width + 2);

		painter_text(&title, ROLE_STRONG, column->title);
		painter_text(&id, ROLE_TEXT, column->id);
		painter_text(&line, ROLE_MUTED, column->help);
	}
}

static void choose(struct ui *ui)
{
	const struct sort_menu *menu = (const struct sort_menu *)ui->top;

	view_state_sort_by(&ui->state, catalog_column(ui->state.catalog, menu->list.position),
			   false);
	ui_close_pane(ui);
}

static bool take_input(struct pane *pane, struct ui *ui)
{
	struct sort_menu *menu = (struct sort_menu *)pane;

	if (!menu_click(&menu->list, &ui->input))
		return menu_move(&menu->list, ui->input.key);
	choose(ui);
	return true;
}

void sort_menu_open(struct ui *ui)
{
	static const struct action actions[] = {
		{ { KEY_ENTER }, "Sort", NULL, choose },
		{ { KEY_ESCAPE, KEY_F(6) }, "Cancel", NULL, ui_close_pane },
		{ .run = NULL },
	};
	static const struct pane_ops ops = {
		.actions = actions,
		.draw = draw,
		.input = take_input,
	};
	struct sort_menu *menu = ui_open_pane(ui, &ops, sizeof(*menu));
	const struct column *column;

	for (; (column = catalog_column(ui->state.catalog, menu->list.count)); menu->list.count++) {
		menu->title_width = MAX(menu->title_width, text_width(column->title));
		menu->id_width = MAX(menu->id_width, text_width(column->id));
		if (column == ui->state.query.sort)
			menu->list.position = menu->list.count;
	}
}
