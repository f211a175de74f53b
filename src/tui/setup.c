/* The pane that picks and orders columns and picks a theme, above a preview of the table. */
#include <stdlib.h>
#include <string.h>

#include "column_picker.h"
#include "header.h"
#include "layout.h"
#include "menu.h"
#include "panes.h"
#include "prompt.h"
#include "stalltop/base/text.h"

#define SHOWN_WIDTH 22
#define THEMES_WIDTH 16
#define SIDE_BY_SIDE_FROM 64 /* Columns. With fewer, only the list with the focus shows. */
#define TITLE_WIDTH 11
#define ID_WIDTH 25
#define HELP_MIN_WIDTH 16
#define CHECK_BOX_END 5
#define PREVIEW_FROM_HEIGHT 16

enum list {
	LIST_SHOWN,
	LIST_AVAILABLE,
	LIST_THEMES,
	LIST_COUNT
};

struct setup {
	struct pane pane;
	struct menu menus[LIST_COUNT];
	enum list focus;
	struct lineup lineup;
	struct editor search;

	/* To go back to. */
	struct query query;
	struct custom_columns custom;
	const struct theme *theme;
};

static const struct column *column_at(const struct setup *setup, const struct ui *ui,
				      enum list list, int index)
{
	if (list == LIST_SHOWN)
		return setup->lineup.columns[index];
	return list == LIST_AVAILABLE
		       ? lineup_candidate(ui->browser.catalog, setup->search.text, index)
		       : NULL;
}

static const struct column *highlighted(const struct setup *setup, const struct ui *ui)
{
	return column_at(setup, ui, setup->focus, setup->menus[setup->focus].position);
}

static bool lacks_room(const struct setup *setup, const struct column *column)
{
	return grid_has_dropped(setup->pane.below, column);
}

static void draw_shown(const struct setup *setup, const struct ui *ui, int index, struct pen pen)
{
	const struct column *column = column_at(setup, ui, LIST_SHOWN, index);

	if (lineup_is_unsupported(&ui->browser, column))
		pen_right(&pen, ROLE_NOTE, " n/a ");
	else if (lacks_room(setup, column))
		pen_right(&pen, ROLE_NOTE, " no room ");
	pen_text(&pen, ROLE_STRONG, column->title);
}

static void draw_available(const struct setup *setup, const struct ui *ui, int index,
			   struct pen pen)
{
	const struct column *column = column_at(setup, ui, LIST_AVAILABLE, index);
	const bool unsupported = lineup_is_unsupported(&ui->browser, column);

	pen_text(&pen, ROLE_TEXT, lineup_find(&setup->lineup, column) < 0 ? "[ ] " : "[x] ");

	const bool wide = pen_room(&pen) >= TITLE_WIDTH + ID_WIDTH + HELP_MIN_WIDTH;

	if (unsupported)
		pen_right(&pen, ROLE_NOTE, " n/a ");

	struct pen title = pen_take(&pen, TITLE_WIDTH);
	struct pen id = pen_take(&pen, ID_WIDTH);

	title.end--;
	pen_text(&title, unsupported ? ROLE_MUTED : ROLE_STRONG, column->title);
	pen_text(&id, unsupported ? ROLE_MUTED : ROLE_TEXT, column->id);
	if (wide)
		pen_text(&pen, ROLE_MUTED, column->help);
}

static void draw_theme(const struct setup *setup, const struct ui *ui, int index, struct pen pen)
{
	(void)setup;
	pen_text(&pen, ROLE_TEXT, theme_name(themes_at(ui->options->themes, index)));
}

static void draw_heading(const struct setup *setup, enum list list, struct pen pen)
{
	static const char *const titles[LIST_COUNT] = { "Shown", "Available", "Theme" };
	const struct menu *menu = &setup->menus[list];
	const enum role role = list == setup->focus ? ROLE_SORTED : ROLE_HEADING;
	char place[PHRASE_SIZE];

	snprintf(place, sizeof(place), " %d/%d ", min_int(menu->position + 1, menu->count),
		 menu->count);
	pen_fill(pen, role);
	pen_printf(&pen, role, "  %s", titles[list]);
	pen_right(&pen, role, place);
	if (list == LIST_AVAILABLE && setup->search.text[0])
		pen_printf(&pen, role, " with '%s'", setup->search.text);
	else if (list == LIST_AVAILABLE)
		pen_whole(&pen, role, " (type to search)");
}

static void draw_lists(struct setup *setup, const struct ui *ui, struct area area)
{
	static void (*const draw_entry[LIST_COUNT])(const struct setup *, const struct ui *, int,
						    struct pen) = { draw_shown, draw_available,
								    draw_theme };
	const int rest = area.width - SHOWN_WIDTH - THEMES_WIDTH - 2;
	const int widths[LIST_COUNT] = { SHOWN_WIDTH, rest, THEMES_WIDTH };
	const bool beside = area.width >= SIDE_BY_SIDE_FROM;

	for (enum list list = 0; list < LIST_COUNT; list++) {
		struct menu *menu = &setup->menus[list];
		struct area part = area;

		if (beside) {
			part.width = widths[list];
			area = area_indent(area, part.width + 1);
		} else if (list != setup->focus) {
			part.width = 0;
		}

		const int end = menu_fit(menu, area_below(part, 1));

		draw_heading(setup, list, pen_at(part, 0));
		for (int i = menu->top; i < end; i++)
			draw_entry[list](setup, ui, i, menu_line(menu, i, list == setup->focus));
	}
}

static const char *caveat_on(const struct setup *setup, const struct ui *ui,
			     const struct column *column)
{
	if (!lineup_is_unsupported(&ui->browser, column))
		return lacks_room(setup, column) ? "The window is too narrow for it." : "";
	if (column->field != FIELD_NONE || !view_has_tasks(ui->browser.sheet->view))
		return "These rows do not have it.";
	return ui->player.playback ? "The recording does not have it."
				   : "It cannot be measured here.";
}

static void draw_description(const struct setup *setup, const struct ui *ui, struct area area)
{
	const struct column *column = highlighted(setup, ui);
	struct pen pen = pen_at(area, 0);

	if (setup->focus == LIST_THEMES) {
		pen_text(&pen, ROLE_ACCENT, theme_name(ui->theme));
		pen_paragraph(area, 1, ROLE_TEXT,
			      "Each theme shows as you move to it. In the table, W saves the "
			      "columns and the theme for later runs.");
	} else if (!column) {
		pen_printf(&pen, ROLE_WARNING, "No column contains '%s'.", setup->search.text);
	} else {
		pen_printf(&pen, ROLE_ACCENT, "%s  ", column->id);
		pen_text(&pen, ROLE_NOTE, caveat_on(setup, ui, column));
		pen_paragraph(area, 1, ROLE_TEXT, column->help);
	}
}

static void draw(struct pane *pane, struct ui *ui, struct area body)
{
	struct setup *setup = (struct setup *)pane;
	const int preview = body.height >= PREVIEW_FROM_HEIGHT ? body.height / 4 : 0;

	/* First, since the lists say which columns it has no room for. */
	pane->below->ops->draw(pane->below, ui, area_below(body, body.height - preview));
	body.height -= preview;
	if (body.height >= DESCRIPTION_FROM_HEIGHT) {
		draw_description(setup, ui,
				 area_indent(area_below(body, body.height - DESCRIPTION_LINES), 2));
		body.height -= DESCRIPTION_LINES + 1;
	}
	draw_lists(setup, ui, body);
}

static void list_candidates(struct setup *setup, const struct ui *ui, const struct column *wanted)
{
	struct menu *menu = &setup->menus[LIST_AVAILABLE];
	const struct column *column;

	menu->count = menu->position = 0;
	for (; (column = column_at(setup, ui, LIST_AVAILABLE, menu->count)); menu->count++)
		if (column == wanted)
			menu->position = menu->count;
}

static void apply_lineup(struct setup *setup, struct ui *ui, int position)
{
	struct menu *shown = &setup->menus[LIST_SHOWN];

	shown->count = setup->lineup.count;
	shown->position = clamp_int(position, 0, shown->count - 1);
	browser_set_columns(&ui->browser, setup->lineup.columns, setup->lineup.count);
}

static void toggle_column(struct ui *ui, int key)
{
	struct setup *setup = (struct setup *)ui->top;
	const struct column *column = highlighted(setup, ui);
	const int index = lineup_find(&setup->lineup, column);
	const int position = setup->menus[LIST_SHOWN].position;

	if (!column || (index < 0 && key == KEY_DC))
		return;
	if (index < 0 && lineup_insert(&setup->lineup, position + 1, column))
		apply_lineup(setup, ui, position + 1);
	else if (index < 0)
		ui_say(ui, "A table has at most %d columns.", TABLE_MAX_COLUMNS);
	else if (lineup_remove(&setup->lineup, index))
		apply_lineup(setup, ui, position - (index < position));
	else
		ui_say(ui, "The last column has to stay.");

	/* The next letter starts a new search. */
	if (setup->search.text[0]) {
		editor_set(&setup->search, "");
		list_candidates(setup, ui, column);
	}
}

static void shift_column(struct ui *ui, int key)
{
	struct setup *setup = (struct setup *)ui->top;
	const int index = lineup_find(&setup->lineup, highlighted(setup, ui));
	const int step = key == '[' || key == '-' || key == KEY_F(7) ? -1 : 1;

	if (index < 0)
		ui_say(ui, "Highlight a column that is shown to move it.");
	else if (lineup_shift(&setup->lineup, index, step))
		apply_lineup(setup, ui, index + step);
}

static void change_list(struct ui *ui, int key)
{
	struct setup *setup = (struct setup *)ui->top;
	const int step = key == KEY_LEFT || key == KEY_BTAB ? LIST_COUNT - 1 : 1;

	setup->focus = (setup->focus + step) % LIST_COUNT;
}

static void cancel(struct ui *ui, int key)
{
	const struct setup *setup = (const struct setup *)ui->top;

	ui->browser.query = setup->query;
	ui->browser.custom = setup->custom;
	browser_apply(&ui->browser);
	ui_set_theme(ui, setup->theme);
	ui_close_pane(ui, key);
}

/* The list under the pointer gets the focus. A click on a check box, or on the entry that is
 * highlighted already, adds or removes the column. */
static void take_mouse(struct setup *setup, struct ui *ui, const struct input *input)
{
	for (enum list list = 0; list < LIST_COUNT; list++) {
		struct menu *menu = &setup->menus[list];
		const int before = list == setup->focus ? menu->position : -1;
		const bool on_box =
			list == LIST_AVAILABLE && input->x < menu->area.x + CHECK_BOX_END;

		if (!area_contains(menu->area, input->x, max_int(input->y, menu->area.y)))
			continue;
		setup->focus = list;
		if (!menu_click(menu, input))
			menu_move(menu, input->key);
		else if (on_box || menu->position == before)
			toggle_column(ui, input->key);
		return;
	}
	menu_move(&setup->menus[setup->focus], input->key);
}

static bool take_input(struct pane *pane, struct ui *ui, const struct input *input)
{
	struct setup *setup = (struct setup *)pane;

	if (input->key == KEY_CLICK || input_is_wheel(input)) {
		take_mouse(setup, ui, input);
	} else if (!menu_move(&setup->menus[setup->focus], input->key)) {
		if (!prompt_edit(&setup->search, input->key))
			return false;
		setup->focus = LIST_AVAILABLE;
		list_candidates(setup, ui, NULL);
	}
	ui_set_theme(ui, themes_at(ui->options->themes, setup->menus[LIST_THEMES].position));
	return true;
}

static void list_themes(struct menu *menu, const struct ui *ui)
{
	for (const struct theme *theme; (theme = themes_at(ui->options->themes, menu->count));
	     menu->count++)
		if (theme == ui->theme)
			menu->position = menu->count;
}

const struct action setup_actions[] = {
	{ { ' ', KEY_DC }, "Add/remove", "Add or remove the highlighted column", toggle_column },
	{ { '[', '-', KEY_F(7) }, "Earlier", "Move it to the left in the table", shift_column },
	{ { ']', '+', KEY_F(8) }, "Later", "Move it to the right", shift_column },
	{ { '\t', KEY_BTAB, KEY_LEFT, KEY_RIGHT }, "Next list", "Go to another list", change_list },
	{ { KEY_ENTER, KEY_F(10), KEY_F(2) }, "Keep", "Keep the changes", ui_close_pane },
	{ { KEY_ESCAPE }, "Cancel", "Undo them", cancel },
	{ .run = NULL },
};

void setup_open(struct ui *ui, int key)
{
	static const struct pane_ops ops = {
		.actions = setup_actions,
		.opaque = true,
		.hides_header = true,
		.draw = draw,
		.input = take_input,
	};
	const struct sheet *sheet = ui->browser.sheet;

	(void)key;
	if (!sheet || sheet->column_count == 0) {
		ui_say(ui, "There is no table yet.");
		return;
	}

	struct setup *setup = xcalloc(1, sizeof(*setup));

	setup->pane.ops = &ops;
	setup->query = ui->browser.query;
	setup->custom = ui->browser.custom;
	setup->theme = ui->theme;
	lineup_init(&setup->lineup, sheet);
	setup->menus[LIST_SHOWN].count = setup->lineup.count;
	/* What is added goes after the highlighted column. */
	setup->menus[LIST_SHOWN].position = max_int((int)browser_end_of_figures(sheet) - 1, 0);
	list_candidates(setup, ui, NULL);
	list_themes(&setup->menus[LIST_THEMES], ui);
	ui_push(ui, &setup->pane);
}
