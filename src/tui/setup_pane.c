/* The pane that picks and orders columns and picks a theme, above a preview of the table. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "layout.h"
#include "panes.h"
#include "stalltop/base/text.h"
#include "view_state.h"
#include "widgets.h"

#define ROWS_ASKED 8

#define SHOWN_WIDTH 22
#define THEMES_WIDTH 16
#define SIDE_BY_SIDE_FROM 64 /* A narrower window shows only the focused list. */
#define TITLE_WIDTH 11
#define ID_WIDTH 25
#define HELP_MIN_WIDTH 16
#define CHECK_BOX_END 5
#define PREVIEW_FROM_HEIGHT 16

enum match {
	MATCH_WHOLE,
	MATCH_NAME,
	MATCH_HELP,
	MATCH_NONE
};

void column_picker_init(struct column_picker *picker, const struct table *table)
{
	picker->count = (int)table->column_count;
	for (int i = 0; i < picker->count; i++)
		picker->columns[i] = table->columns[i];
}

int column_picker_find(const struct column_picker *picker, const struct column *column)
{
	int index = picker->count - 1;

	while (index >= 0 && picker->columns[index] != column)
		index--;
	return index;
}

bool column_picker_insert(struct column_picker *picker, int index, const struct column *column)
{
	if (picker->count == TABLE_MAX_COLUMNS)
		return false;
	for (int i = picker->count++; i > index; i--)
		picker->columns[i] = picker->columns[i - 1];
	picker->columns[index] = column;
	return true;
}

bool column_picker_remove(struct column_picker *picker, int index)
{
	if (picker->count == 1)
		return false;
	picker->count--;
	for (int i = index; i < picker->count; i++)
		picker->columns[i] = picker->columns[i + 1];
	return true;
}

bool column_picker_shift(struct column_picker *picker, int index, int step)
{
	const struct column *column = picker->columns[index];

	if (index + step < 0 || index + step >= picker->count)
		return false;
	picker->columns[index] = picker->columns[index + step];
	picker->columns[index + step] = column;
	return true;
}

static enum match match_of(const struct column *column, const char *text)
{
	if (strcasecmp(column->id, text) == 0 || strcasecmp(column->title, text) == 0)
		return MATCH_WHOLE;
	if (strcasestr(column->id, text) || strcasestr(column->title, text))
		return MATCH_NAME;
	return column->help && strcasestr(column->help, text) ? MATCH_HELP : MATCH_NONE;
}

const struct column *column_picker_candidate(const struct catalog *catalog, const char *text,
					     int index)
{
	const struct column *column;

	if (!text[0])
		return catalog_column(catalog, index);
	for (enum match match = 0; match < MATCH_NONE; match++)
		for (size_t i = 0; (column = catalog_column(catalog, i)); i++)
			if (match_of(column, text) == match && index-- == 0)
				return column;
	return NULL;
}

/* A listed row, or if there is none any task of the frame. NULL past the end. */
static const struct frame_row *find_example(const struct table *table, size_t index)
{
	if (table->row_count > 0)
		return index < table->row_count ? table->rows[index].source : NULL;
	return index < table->frame->tasks.count ? &table->frame->tasks.list[index] : NULL;
}

bool column_picker_is_unsupported(const struct view_state *state, const struct column *column)
{
	struct needs needs = { 0 };
	const struct frame_row *row;
	size_t asked = 0;

	metrics_column_needs(state->metrics, column, &needs);
	if (needs.figures & figures_with(ONLY_IF_LIMITED))
		return false;
	for (size_t i = 0; asked < ROWS_ASKED && (row = find_example(state->table, i)); i++) {
		if (frame_cell(state->table->frame, row, column).value.quality !=
		    QUALITY_UNSUPPORTED)
			return false;
		asked += row->id.kind != ROW_SUM; /* A sum lacks much that a task has. */
	}
	return asked > 0;
}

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
	struct column_picker picker;
	struct editor search;

	/* Cancel restores these. */
	struct query query;
	struct custom_columns custom;
	const struct theme *theme;
};

static const struct column *column_at(const struct setup *setup, const struct ui *ui,
				      enum list list, int index)
{
	if (list == LIST_SHOWN)
		return setup->picker.columns[index];
	return list == LIST_AVAILABLE
		       ? column_picker_candidate(ui->state.catalog, setup->search.text, index)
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

static void draw_shown(const struct setup *setup, const struct ui *ui, int index,
		       struct painter painter)
{
	const struct column *column = column_at(setup, ui, LIST_SHOWN, index);

	if (column_picker_is_unsupported(&ui->state, column))
		painter_right(&painter, ROLE_NOTE, " n/a ");
	else if (lacks_room(setup, column))
		painter_right(&painter, ROLE_NOTE, " no room ");
	painter_text(&painter, ROLE_STRONG, column->title);
}

static void draw_available(const struct setup *setup, const struct ui *ui, int index,
			   struct painter painter)
{
	const struct column *column = column_at(setup, ui, LIST_AVAILABLE, index);
	const bool unsupported = column_picker_is_unsupported(&ui->state, column);

	painter_text(&painter, ROLE_TEXT,
		     column_picker_find(&setup->picker, column) < 0 ? "[ ] " : "[x] ");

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

static void draw_theme(const struct setup *setup, const struct ui *ui, int index,
		       struct painter painter)
{
	(void)setup;
	painter_text(&painter, ROLE_TEXT, theme_name(themes_at(ui->options->themes, index)));
}

static void draw_heading(const struct setup *setup, enum list list, struct painter painter)
{
	static const char *const titles[LIST_COUNT] = { "Shown", "Available", "Theme" };
	const struct menu *menu = &setup->menus[list];
	const enum role role = list == setup->focus ? ROLE_SORTED : ROLE_HEADING;
	char place[PHRASE_SIZE];

	snprintf(place, sizeof(place), " %d/%d ", min_int(menu->position + 1, menu->count),
		 menu->count);
	painter_fill(painter, role);
	painter_printf(&painter, role, "  %s", titles[list]);
	painter_right(&painter, role, place);
	if (list == LIST_AVAILABLE && setup->search.text[0])
		painter_printf(&painter, role, " with '%s'", setup->search.text);
	else if (list == LIST_AVAILABLE)
		painter_whole(&painter, role, " (type to search)");
}

static void draw_lists(struct setup *setup, const struct ui *ui, struct area area)
{
	static void (*const draw_entry[LIST_COUNT])(const struct setup *, const struct ui *, int,
						    struct painter) = { draw_shown, draw_available,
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

		draw_heading(setup, list, painter_at(part, 0));
		for (int i = menu->top; i < end; i++)
			draw_entry[list](setup, ui, i, menu_line(menu, i, list == setup->focus));
	}
}

static const char *caveat_on(const struct setup *setup, const struct ui *ui,
			     const struct column *column)
{
	if (!column_picker_is_unsupported(&ui->state, column))
		return lacks_room(setup, column) ? "The window is too narrow for it." : "";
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

static void list_candidates(struct setup *setup, const struct ui *ui, const struct column *wanted)
{
	struct menu *menu = &setup->menus[LIST_AVAILABLE];
	const struct column *column;

	menu->count = menu->position = 0;
	for (; (column = column_at(setup, ui, LIST_AVAILABLE, menu->count)); menu->count++)
		if (column == wanted)
			menu->position = menu->count;
}

static void apply_column_picker(struct setup *setup, struct ui *ui, int position)
{
	struct menu *shown = &setup->menus[LIST_SHOWN];

	shown->count = setup->picker.count;
	shown->position = clamp_int(position, 0, shown->count - 1);
	view_state_set_columns(&ui->state, setup->picker.columns, setup->picker.count);
}

static void toggle_column(struct ui *ui, int key)
{
	struct setup *setup = (struct setup *)ui->top;
	const struct column *column = highlighted(setup, ui);
	const int index = column_picker_find(&setup->picker, column);
	const int position = setup->menus[LIST_SHOWN].position;

	if (!column || (index < 0 && key == KEY_DC))
		return;
	if (index < 0 && column_picker_insert(&setup->picker, position + 1, column))
		apply_column_picker(setup, ui, position + 1);
	else if (index < 0)
		ui_say(ui, "A table has at most %d columns.", TABLE_MAX_COLUMNS);
	else if (column_picker_remove(&setup->picker, index))
		apply_column_picker(setup, ui, position - (index < position));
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
	const int index = column_picker_find(&setup->picker, highlighted(setup, ui));
	const int step = key == '[' || key == '-' || key == KEY_F(7) ? -1 : 1;

	if (index < 0)
		ui_say(ui, "Highlight a column that is shown to move it.");
	else if (column_picker_shift(&setup->picker, index, step))
		apply_column_picker(setup, ui, index + step);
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

	ui->state.query = setup->query;
	ui->state.custom = setup->custom;
	view_state_apply(&ui->state);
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
	const struct table *table = ui->state.table;

	(void)key;
	if (!table || table->column_count == 0) {
		ui_say(ui, "There is no table yet.");
		return;
	}

	struct setup *setup = xcalloc(1, sizeof(*setup));

	setup->pane.ops = &ops;
	setup->query = ui->state.query;
	setup->custom = ui->state.custom;
	setup->theme = ui->theme;
	column_picker_init(&setup->picker, table);
	setup->menus[LIST_SHOWN].count = setup->picker.count;
	/* What is added goes after the highlighted column. */
	setup->menus[LIST_SHOWN].position = max_int((int)view_state_end_of_figures(table) - 1, 0);
	list_candidates(setup, ui, NULL);
	list_themes(&setup->menus[LIST_THEMES], ui);
	ui_push(ui, &setup->pane);
}
