/* The pane that picks and orders columns and picks a theme, above a preview of the table. */
#include <string.h>

#include "panes.h"

#define SHOWN_WIDTH 22
#define THEMES_WIDTH 16
#define SIDE_BY_SIDE_FROM 64 /* A narrower window shows only the focused list. */
#define TITLE_WIDTH 11
#define ID_WIDTH 25
#define HELP_MIN_WIDTH 16
#define CHECK_BOX_END 5
#define PREVIEW_FROM_HEIGHT 16

enum search_match {
	MATCH_WHOLE,
	MATCH_NAME,
	MATCH_HELP,
	MATCH_NONE
};

enum setup_list {
	LIST_SHOWN,
	LIST_AVAILABLE,
	LIST_THEMES,
	LIST_COUNT
};

struct setup {
	struct pane pane;
	struct menu menus[LIST_COUNT];
	enum setup_list focus;
	const struct column *shown[TABLE_MAX_COLUMNS]; /* As many as its menu counts. */
	struct editor search;

	/* Cancel restores these. */
	struct query query;
	struct custom_columns custom;
	const struct theme *theme;
};

static enum search_match match_of(const struct column *column, const char *text)
{
	if (strcasecmp(column->id, text) == 0 || strcasecmp(column->title, text) == 0)
		return MATCH_WHOLE;
	if (strcasestr(column->id, text) || strcasestr(column->title, text))
		return MATCH_NAME;
	return column->help && strcasestr(column->help, text) ? MATCH_HELP : MATCH_NONE;
}

/* Returns a column of a list, or NULL if it has no such entry. The available columns are those that
 * contain the search text, with the best matches first. */
static const struct column *column_at(const struct setup *setup, const struct ui *ui,
				      enum setup_list list, int index)
{
	const struct column *column;

	if (list != LIST_AVAILABLE)
		return list == LIST_SHOWN ? setup->shown[index] : NULL;
	if (!setup->search.text[0])
		return catalog_column(ui->state.catalog, index);
	for (enum search_match match = 0; match < MATCH_NONE; match++)
		for (size_t i = 0; (column = catalog_column(ui->state.catalog, i)); i++)
			if (match_of(column, setup->search.text) == match && index-- == 0)
				return column;
	return NULL;
}

/* Returns the column's index among those shown, or -1. */
static int find_shown(const struct setup *setup, const struct column *column)
{
	int index = setup->menus[LIST_SHOWN].count - 1;

	while (index >= 0 && setup->shown[index] != column)
		index--;
	return index;
}

static const struct column *highlighted(const struct setup *setup, const struct ui *ui)
{
	return column_at(setup, ui, setup->focus, setup->menus[setup->focus].position);
}

static void draw_shown(const struct setup *setup, const struct ui *ui, const struct column *column,
		       struct painter painter)
{
	if (view_state_is_unsupported(&ui->state, column))
		painter_right(&painter, ROLE_NOTE, " n/a ");
	else if (grid_has_dropped(setup->pane.below, column))
		painter_right(&painter, ROLE_NOTE, " no room ");
	painter_text(&painter, ROLE_STRONG, column->title);
}

static void draw_available(const struct setup *setup, const struct ui *ui,
			   const struct column *column, struct painter painter)
{
	const bool unsupported = view_state_is_unsupported(&ui->state, column);

	painter_text(&painter, ROLE_TEXT, find_shown(setup, column) < 0 ? "[ ] " : "[x] ");

	const bool wide = painter_room(&painter) >= TITLE_WIDTH + ID_WIDTH + HELP_MIN_WIDTH;

	if (unsupported)
		painter_right(&painter, ROLE_NOTE, " n/a ");

	struct painter title = painter_take(&painter, TITLE_WIDTH);
	struct painter id = painter_take(&painter, ID_WIDTH);

	title.end--;
	painter_text(&title, unsupported ? ROLE_MUTED : ROLE_STRONG, column->title);
	painter_text(&id, unsupported ? ROLE_MUTED : ROLE_TEXT, column->id);
	if (wide)
		painter_text(&painter, ROLE_MUTED, column->help);
}

static void draw_heading(const struct setup *setup, struct ui *ui, enum setup_list list,
			 struct painter painter)
{
	static const char *const titles[LIST_COUNT] = { "Shown", "Available", "Theme" };
	const struct menu *menu = &setup->menus[list];
	const enum role role = list == setup->focus ? ROLE_SORTED : ROLE_HEADING;
	const int position = MIN(menu->position + 1, menu->count);

	painter_fill(painter, role);
	painter_printf(&painter, role, "  %s", titles[list]);
	painter_right(&painter, role, ui_format(ui, " %d/%d ", position, menu->count));
	if (list == LIST_AVAILABLE && setup->search.text[0])
		painter_printf(&painter, role, " with '%s'", setup->search.text);
	else if (list == LIST_AVAILABLE)
		painter_whole(&painter, role, " (type to search)");
}

static void draw_lists(struct setup *setup, struct ui *ui, struct area area)
{
	const int rest = area.width - SHOWN_WIDTH - THEMES_WIDTH - 2;
	const int widths[LIST_COUNT] = { SHOWN_WIDTH, rest, THEMES_WIDTH };
	const bool beside = area.width >= SIDE_BY_SIDE_FROM;

	for (enum setup_list list = 0; list < LIST_COUNT; list++) {
		struct menu *menu = &setup->menus[list];
		struct area part = area;

		if (beside) {
			part.width = widths[list];
			area = area_indent(area, part.width + 1);
		} else if (list != setup->focus) {
			part.width = 0;
		}

		const int end = menu_fit(menu, area_below(part, 1));

		draw_heading(setup, ui, list, painter_at(part, 0));
		for (int i = menu->top; i < end; i++) {
			struct painter line = menu_line(menu, i, list == setup->focus);

			if (list == LIST_SHOWN)
				draw_shown(setup, ui, setup->shown[i], line);
			else if (list == LIST_AVAILABLE)
				draw_available(setup, ui, column_at(setup, ui, list, i), line);
			else
				painter_text(&line, ROLE_TEXT,
					     theme_name(themes_at(ui->options->themes, i)));
		}
	}
}

static const char *caveat_on(const struct setup *setup, const struct ui *ui,
			     const struct column *column)
{
	if (!view_state_is_unsupported(&ui->state, column))
		return grid_has_dropped(setup->pane.below, column)
			       ? "The window is too narrow for it."
			       : "";
	if (column->field != FIELD_NONE || !view_has_tasks(ui->state.table->view))
		return "These rows do not have it.";
	return ui->player.playback ? "The recording does not have it."
				   : "It cannot be measured here.";
}

static void draw_description(const struct setup *setup, const struct ui *ui, struct area area)
{
	const struct column *column = highlighted(setup, ui);
	struct painter painter = painter_at(area, 0);

	if (setup->focus == LIST_THEMES) {
		painter_text(&painter, ROLE_ACCENT, theme_name(ui->theme));
		painter_paragraph(area, 1, ROLE_TEXT,
				  "Each theme shows as you move to it. In the table, W saves the "
				  "columns and the theme for later runs.");
	} else if (!column) {
		painter_printf(&painter, ROLE_WARNING, "No column contains '%s'.",
			       setup->search.text);
	} else {
		painter_printf(&painter, ROLE_ACCENT, "%s  ", column->id);
		painter_text(&painter, ROLE_NOTE, caveat_on(setup, ui, column));
		painter_paragraph(area, 1, ROLE_TEXT, column->help);
	}
}

static void draw(struct pane *pane, struct ui *ui, struct area body)
{
	struct setup *setup = (struct setup *)pane;
	const int preview = body.height >= PREVIEW_FROM_HEIGHT ? body.height / 4 : 0;

	/* The preview is drawn first, because the lists mark the columns that did not fit in it. */
	pane->below->ops->draw(pane->below, ui, area_below(body, body.height - preview));
	body.height -= preview;
	if (body.height >= DESCRIPTION_FROM_HEIGHT) {
		draw_description(setup, ui,
				 area_indent(area_below(body, body.height - DESCRIPTION_LINES), 2));
		body.height -= DESCRIPTION_LINES + 1;
	}
	draw_lists(setup, ui, body);
}

/* Counts the available columns, and highlights `wanted` or else the first. */
static void list_candidates(struct setup *setup, const struct ui *ui, const struct column *wanted)
{
	struct menu *menu = &setup->menus[LIST_AVAILABLE];
	const struct column *column;

	menu->count = menu->position = 0;
	for (; (column = column_at(setup, ui, LIST_AVAILABLE, menu->count)); menu->count++)
		if (column == wanted)
			menu->position = menu->count;
}

/* Applies the first `count` of the shown columns to the table, and highlights one of them. */
static void apply_shown(struct setup *setup, struct view_state *state, int count, int position)
{
	setup->menus[LIST_SHOWN].count = count;
	setup->menus[LIST_SHOWN].position = clamp_int(position, 0, count - 1);
	memcpy(state->query.columns, setup->shown, sizeof(setup->shown));
	state->query.column_count = count;
	state->query.user_column = USER_COLUMN_AS_LISTED;
	state->custom = (struct custom_columns){ count, state->query.view };
	view_state_apply(state);
}

static void toggle_column(struct ui *ui)
{
	struct setup *setup = (struct setup *)ui->top;
	const struct column *column = highlighted(setup, ui);
	const int index = find_shown(setup, column);
	const int count = setup->menus[LIST_SHOWN].count;
	const int position = setup->menus[LIST_SHOWN].position;

	if (!column || (index < 0 && ui->input.key == KEY_DC))
		return;
	if (index < 0 && count == TABLE_MAX_COLUMNS) {
		ui_say(ui, "A table has at most %d columns.", TABLE_MAX_COLUMNS);
	} else if (index < 0) {
		for (int i = count; i > position + 1; i--)
			setup->shown[i] = setup->shown[i - 1];
		setup->shown[position + 1] = column;
		apply_shown(setup, &ui->state, count + 1, position + 1);
	} else if (count == 1) {
		ui_say(ui, "The last column has to stay.");
	} else {
		for (int i = index; i < count - 1; i++)
			setup->shown[i] = setup->shown[i + 1];
		apply_shown(setup, &ui->state, count - 1, position - (index < position));
	}

	/* The next letter starts a new search. */
	if (setup->search.text[0]) {
		editor_set(&setup->search, "");
		list_candidates(setup, ui, column);
	}
}

static void shift_column(struct ui *ui)
{
	struct setup *setup = (struct setup *)ui->top;
	const struct column *column = highlighted(setup, ui);
	const int key = ui->input.key, count = setup->menus[LIST_SHOWN].count;
	const int from = find_shown(setup, column);
	const int to = from + (key == '[' || key == '-' || key == KEY_F(7) ? -1 : 1);

	if (from < 0) {
		ui_say(ui, "Highlight a column that is shown to move it.");
	} else if (to >= 0 && to < count) {
		setup->shown[from] = setup->shown[to];
		setup->shown[to] = column;
		apply_shown(setup, &ui->state, count, to);
	}
}

static void change_list(struct ui *ui)
{
	struct setup *setup = (struct setup *)ui->top;
	const int step =
		ui->input.key == KEY_LEFT || ui->input.key == KEY_BTAB ? LIST_COUNT - 1 : 1;

	setup->focus = (setup->focus + step) % LIST_COUNT;
}

static void cancel(struct ui *ui)
{
	const struct setup *setup = (const struct setup *)ui->top;

	ui->state.query = setup->query;
	ui->state.custom = setup->custom;
	view_state_apply(&ui->state);
	ui_set_theme(ui, setup->theme);
	ui_close_pane(ui);
}

/* The list under the pointer gets the focus. A click on a check box, or on the entry that is
 * highlighted already, adds or removes the column. */
static void take_mouse(struct setup *setup, struct ui *ui, const struct input *input)
{
	for (enum setup_list list = 0; list < LIST_COUNT; list++) {
		struct menu *menu = &setup->menus[list];
		const int before = list == setup->focus ? menu->position : -1;
		const bool on_box =
			list == LIST_AVAILABLE && input->x < menu->area.x + CHECK_BOX_END;

		if (!area_contains(menu->area, input->x, MAX(input->y, menu->area.y)))
			continue;
		setup->focus = list;
		if (!menu_click(menu, input))
			menu_move(menu, input->key);
		else if (on_box || menu->position == before)
			toggle_column(ui);
		return;
	}
	menu_move(&setup->menus[setup->focus], input->key);
}

static bool take_input(struct pane *pane, struct ui *ui)
{
	struct setup *setup = (struct setup *)pane;
	const struct input *input = &ui->input;

	if (input->key == KEY_CLICK || input_is_wheel(input)) {
		take_mouse(setup, ui, input);
	} else if (!menu_move(&setup->menus[setup->focus], input->key)) {
		if (!editor_handle_key(&setup->search, input->key))
			return false;
		setup->focus = LIST_AVAILABLE;
		list_candidates(setup, ui, NULL);
	}
	ui_set_theme(ui, themes_at(ui->options->themes, setup->menus[LIST_THEMES].position));
	return true;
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

void setup_open(struct ui *ui)
{
	static const struct pane_ops ops = {
		.actions = setup_actions,
		.hides_header = true,
		.draw = draw,
		.input = take_input,
	};
	const struct table *table = ui->state.table;

	if (!table || table->column_count == 0) {
		ui_say(ui, "There is no table yet.");
		return;
	}

	struct setup *setup = ui_open_pane(ui, &ops, sizeof(*setup));
	struct menu *shown = &setup->menus[LIST_SHOWN], *themes = &setup->menus[LIST_THEMES];

	setup->query = ui->state.query;
	setup->custom = ui->state.custom;
	setup->theme = ui->theme;
	for (; shown->count < (int)table->column_count; shown->count++)
		setup->shown[shown->count] = table->columns[shown->count];
	/* New columns go after the highlighted one, so start at the last numeric column. */
	shown->position = MAX((int)view_state_end_of_figures(table) - 1, 0);
	list_candidates(setup, ui, NULL);
	for (; themes_at(ui->options->themes, themes->count); themes->count++)
		if (themes_at(ui->options->themes, themes->count) == ui->theme)
			themes->position = themes->count;
}
