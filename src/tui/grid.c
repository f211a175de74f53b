/* The pane that shows the table. Only the rows in sight are measured and drawn. */
#include <stdlib.h>
#include <string.h>

#include "column_picker.h"
#include "layout.h"
#include "omissions.h"
#include "panes.h"
#include "stalltop/base/text.h"

#define GUTTER_WIDTH 1
#define BAR_MIN_WIDTH 4
#define BAR_WIDTH 10
#define BAR_DOUBLES_AT 140 /* Columns of screen. */
#define BAR_NUMBER_WIDTH 4
#define NAME_MIN_WIDTH 13
#define TREE_MIN_WIDTH 26
#define FOOTNOTE_MIN_LINES 6 /* Of the pane. */
#define VERDICT_MIN_WIDTH 10
#define VERDICT_MARK_WIDTH 2
#define TEXT_MAX_WIDTH 16 /* Unless the column stretches, or its own width is more. */

struct grid {
	struct pane pane;
	int top; /* The first row in sight. */

	/* As last drawn, which is what a click refers to. */
	struct area heading, rows;
	size_t count;
	const struct column *columns[BROWSER_MAX_COLUMNS];
	struct slot slots[BROWSER_MAX_COLUMNS];
	int value_widths[BROWSER_MAX_COLUMNS];
};

static bool is_ipc(const struct column *column)
{
	return strcmp(column->id, "ipc") == 0;
}

static bool is_figure(const struct column *column)
{
	return column->type == COLUMN_NUMBER || column->type == COLUMN_FLAG;
}

static bool has_bar(const struct column *column)
{
	return column->type == COLUMN_NUMBER && column->format == FORMAT_BAR;
}

static int rows_in_sight(const struct grid *grid, const struct browser *browser)
{
	return clamp_int(browser_row_count(browser) - grid->top, 0, grid->rows.height);
}

static int widest_value(const struct grid *grid, const struct browser *browser,
			const struct column *column)
{
	int widest = 0;

	for (int line = 0; line < rows_in_sight(grid, browser); line++) {
		const struct row *row = &browser->sheet->rows[grid->top + line];
		const struct cell cell = browser_cell(browser, row, column);
		char buffer[CELL_TEXT_SIZE];

		widest = max_int(widest, text_width(cell_format(column, &cell, buffer)));
	}
	return column->type == COLUMN_TEXT ? min_int(widest, TEXT_MAX_WIDTH) : widest;
}

/* The catalog's widths hold any usual value. Here names, verdicts and bars can start from less,
 * which keeps the whole default screen within 80 columns. */
static int width_needed(const struct column *column, int widest)
{
	int width = column->width;

	if (column->stretches)
		width = min_int(width, NAME_MIN_WIDTH);
	else if (column->type == COLUMN_VERDICT)
		width = VERDICT_MIN_WIDTH;
	else if (has_bar(column))
		width = BAR_NUMBER_WIDTH;
	else if (is_ipc(column))
		widest += text_width(MARK_LOW_IPC);
	return max_int(max_int(width, text_width(column->title)), widest);
}

static void arrange(struct grid *grid, const struct browser *browser)
{
	const int bar_width = grid->rows.width >= BAR_DOUBLES_AT ? 2 * BAR_WIDTH : BAR_WIDTH;

	grid->count = browser->column_count;
	for (size_t i = 0; i < grid->count; i++) {
		const struct column *column = browser->columns[i];
		const int widest = column->stretches ? 0 : widest_value(grid, browser, column);
		const bool tree = browser->sheet->tree && column == browser->sheet->label;
		const int need = tree ? TREE_MIN_WIDTH : width_needed(column, widest);
		const bool sorted = column == browser->sorted;

		grid->columns[i] = column;
		grid->value_widths[i] = max_int(widest, BAR_NUMBER_WIDTH);
		grid->slots[i] = (struct slot){
			.need = need,
			.bar = has_bar(column) ? bar_width + 1 + grid->value_widths[i] - need : 0,
			.priority = lineup_is_unsupported(browser, column) ? 0 : column->priority,
			.essential = sorted || column->stretches,
			.stretches = column->stretches,
		};
	}
	layout_fit(grid->slots, grid->count, grid->rows.width - GUTTER_WIDTH);
}

static struct pen pen_for_column(const struct grid *grid, size_t index, struct pen line)
{
	pen_take(&line, GUTTER_WIDTH + grid->slots[index].x);
	return pen_take(&line, grid->slots[index].width);
}

/* 0 if the column has no room for a bar that could be read. */
static int bar_width_of(const struct grid *grid, size_t index)
{
	const int width = grid->slots[index].width - grid->value_widths[index] - 1;

	return has_bar(grid->columns[index]) && width >= BAR_MIN_WIDTH ? width : 0;
}

static void draw_title(const struct grid *grid, size_t index, const struct browser *browser)
{
	const struct column *column = grid->columns[index];
	const bool sorted = column == browser->sorted;
	const enum role role = sorted ? ROLE_SORTED : ROLE_HEADING;
	const struct pen line = pen_at(grid->heading, 0);
	struct pen pen = pen_for_column(grid, index, line);

	if (is_figure(column) && bar_width_of(grid, index) == 0)
		pen_take(&pen, pen_room(&pen) - text_width(column->title) - is_ipc(column));
	else if (column->type == COLUMN_VERDICT)
		pen_take(&pen, VERDICT_MARK_WIDTH);
	pen_text(&pen, role, column->title);
	if (sorted) {
		/* The mark may use the blank after the column. */
		pen.end = min_int(pen.end + 1, line.end);
		pen_repeat(&pen, role,
			   column->ascending != browser->query.reverse ? GLYPH_ASCENDING
								       : GLYPH_DESCENDING,
			   1);
	}
}

static enum role role_of(const struct row *row, const struct column *column,
			 const struct cell *cell)
{
	if (row->watched && column->field != FIELD_NONE && column->field != FIELD_VERDICT)
		return ROLE_WATCHED;
	if (row->exited || row->idle || row->context)
		return ROLE_FADED;
	if (!value_known(cell->value))
		return ROLE_MUTED;
	if (cell->verdict)
		return cell->verdict->flagged ? ROLE_ALARM : ROLE_GOOD;
	if (is_ipc(column) && row->low_ipc)
		return ROLE_ALARM;
	if (cell->warn)
		return ROLE_WARNING;
	return column->stretches && row->flagged ? ROLE_STRONG : ROLE_TEXT;
}

static void draw_bar(struct pen *pen, enum role role, double percent, int width)
{
	if (role != ROLE_FADED)
		role = role == ROLE_WARNING ? ROLE_BAR_STALLED : ROLE_BAR;
	pen_bar(pen, role, percent, width);
}

static void draw_cell(const struct grid *grid, size_t index, const struct browser *browser,
		      const struct row *row, struct pen pen)
{
	const struct column *column = grid->columns[index];
	const struct cell cell = browser_cell(browser, row, column);
	const enum role role = role_of(row, column, &cell);
	char buffer[ROW_TEXT_SIZE];
	const char *text = row_format(browser->sheet, row, column, &cell, buffer);

	if (!is_figure(column)) {
		pen_text(&pen, role, text);
		return;
	}
	if (is_ipc(column))
		pen_right(&pen, role, row->low_ipc ? MARK_LOW_IPC : " ");
	pen_right(&pen, role, text);
	if (value_known(cell.value))
		draw_bar(&pen, role, cell.value.number, bar_width_of(grid, index));
}

static void draw_row(const struct grid *grid, const struct browser *browser, int line)
{
	const struct row *row = &browser->sheet->rows[grid->top + line];
	struct pen pen = pen_at(grid->rows, line);

	pen.selected = row == browser_selected(browser);
	if (pen.selected)
		pen_fill(pen, ROLE_TEXT);
	for (size_t i = 0; i < grid->count; i++)
		if (grid->slots[i].width > 0)
			draw_cell(grid, i, browser, row, pen_for_column(grid, i, pen));
	if (row->exited)
		pen_whole(&pen, ROLE_MUTED, MARK_EXITED);
	else if (pen.selected)
		pen_repeat(&pen, ROLE_ACCENT, GLYPH_POINTER, 1);
	else if (row->watched)
		pen_whole(&pen, ROLE_WATCHED, MARK_WATCHED);
}

static const char *why_empty(const struct query *query)
{
	if (query->flagged && !query->text[0] && !query->filter.by_user)
		return "No row is flagged. Press ! to show them all.";
	if (query->text[0] || query->filter.by_user)
		return query->idle ? "No row matches. Esc clears the filters."
				   : "No row matches. Esc clears the filters; i adds idle tasks.";
	if (query->filter.cgroup[0])
		return query->idle ? "No task in this cgroup matches."
				   : "No task in this cgroup ran. Press i to add idle ones.";
	if (query->filter.pid_count > 0 || query->filter.name[0])
		return query->idle ? "No task matches -p."
				   : "No task that matches -p ran. Press i to add idle ones.";
	return query->idle ? "No task is visible." : "No task ran. Press i to show idle ones.";
}

/* Under the rows, so that they stay in place when it comes and goes. Returns the lines used. */
static int draw_footnote(const char *text, struct area body)
{
	struct pen pen = pen_at(area_indent(body, GUTTER_WIDTH), body.height - 1);

	if (!text || body.height < FOOTNOTE_MIN_LINES)
		return 0;
	pen_text(&pen, ROLE_NOTE, text);
	return 1;
}

static void draw(struct pane *pane, struct ui *ui, struct area body)
{
	struct grid *grid = (struct grid *)pane;
	const struct browser *browser = &ui->browser;
	const int total = browser_row_count(browser);

	if (!browser->sheet)
		return;
	if (ui->player.playback && omitted_view(browser)) {
		grid->heading = grid->rows = (struct area){ 0 };
		pen_paragraph(area_indent(body, 2), body.height > 2, ROLE_NOTE,
			      omitted_view(browser));
		return;
	}

	const struct summary *summary = &browser->sheet->summary;
	char *omitted = ui->player.playback ? omitted_parts(browser) : NULL;
	char *unavailable = omitted_columns(browser);

	body.height -= draw_footnote(browser->sheet->sort_note, body);
	body.height -= draw_footnote(omitted, body);
	body.height -= draw_footnote(unavailable, body);
	free(omitted);
	free(unavailable);
	body.height -=
		draw_footnote(summary->unheeded ? summary->unheeded : summary->unattributed, body);
	grid->heading = (struct area){ body.x, body.y, body.width, body.height > 1 };
	grid->rows = area_below(body, grid->heading.height);
	grid->top = layout_scroll(grid->top, browser->pinned ? browser->position : 0,
				  grid->rows.height, total);
	arrange(grid, browser);

	pen_fill(pen_at(grid->heading, 0), ROLE_HEADING);
	for (size_t i = 0; i < grid->count; i++)
		if (grid->slots[i].width > 0)
			draw_title(grid, i, browser);
	for (int line = 0; line < rows_in_sight(grid, browser); line++)
		draw_row(grid, browser, line);
	if (total == 0)
		pen_paragraph(area_indent(grid->rows, 2), grid->rows.height > 2, ROLE_MUTED,
			      why_empty(&browser->query));
}

static void click_title(const struct grid *grid, struct browser *browser, int x)
{
	for (size_t i = grid->count; i-- > 0;) {
		if (grid->slots[i].width == 0 || x < GUTTER_WIDTH + grid->slots[i].x)
			continue;
		if (grid->columns[i] == browser->sorted)
			browser_reverse(browser);
		else
			browser_sort_by(browser, grid->columns[i]);
		return;
	}
}

bool grid_has_dropped(const struct pane *pane, const struct column *column)
{
	const struct grid *grid = (const struct grid *)pane;

	for (size_t i = 0; i < grid->count; i++)
		if (grid->columns[i] == column)
			return grid->slots[i].width == 0;
	return false;
}

static void move_selection(const struct grid *grid, struct browser *browser, int key)
{
	/* The table does not scroll to a row that the user did not choose. */
	const bool unseen = !browser->pinned && browser->position >= grid->rows.height;

	browser_select(browser,
		       (unseen ? 0 : browser->position) + ui_movement(key, grid->rows.height));
}

void grid_move(struct ui *ui, int key)
{
	move_selection((const struct grid *)ui->top, &ui->browser, key);
}

static bool take_input(struct pane *pane, struct ui *ui, const struct input *input)
{
	const struct grid *grid = (const struct grid *)pane;
	const int line = input->y - grid->rows.y;

	if (input_is_wheel(input))
		move_selection(grid, &ui->browser, input->key);
	else if (input->key != KEY_CLICK)
		return false;
	else if (area_contains(grid->heading, input->x, input->y))
		click_title(grid, &ui->browser, input->x - grid->heading.x);
	else if (line >= 0 && line < rows_in_sight(grid, &ui->browser))
		browser_select(&ui->browser, grid->top + line);
	return true;
}

void grid_open(struct ui *ui)
{
	static const struct pane_ops ops = {
		.actions = table_actions,
		.opaque = true,
		.replays = true,
		.draw = draw,
		.input = take_input,
	};
	struct grid *grid = xcalloc(1, sizeof(*grid));

	grid->pane.ops = &ops;
	ui_push(ui, &grid->pane);
}
