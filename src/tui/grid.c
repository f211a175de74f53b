/* The pane that shows the table and its footnotes. Only visible rows are measured and drawn. */
#include <math.h>
#include <string.h>

#include "panes.h"

#define GUTTER_WIDTH 1
#define BAR_MIN_WIDTH 4
#define BAR_WIDTH 10
#define BAR_DOUBLES_AT 140 /* The screen width from which bars are twice as long. */
#define BAR_NUMBER_WIDTH 4
#define RANGE_WIDTH 7 /* It is kept free, so that bars do not jump when a range appears. */
#define NAME_MIN_WIDTH 13
#define LONG_LABEL_MIN_WIDTH 26
#define FOOTNOTE_MIN_LINES 6 /* A shorter pane has no footnotes. */
#define VERDICT_MIN_WIDTH 10
#define VERDICT_MARK_WIDTH 2
#define TEXT_MAX_WIDTH 16 /* Unless the column stretches, or its own width is more. */

struct grid {
	struct pane pane;
	int top; /* The first visible row. */

	/* As last drawn, which is what a click refers to. */
	struct area heading, rows;
	size_t count;
	const struct column *columns[VIEW_STATE_MAX_COLUMNS];
	struct layout_column layout[VIEW_STATE_MAX_COLUMNS];
	int value_widths[VIEW_STATE_MAX_COLUMNS];
};

static bool is_ipc(const struct view_state *state, const struct column *column)
{
	return column == catalog_key_columns(state->catalog)->ipc;
}

static bool is_figure(const struct column *column)
{
	return column->type == COLUMN_NUMBER || column->type == COLUMN_FLAG;
}

static bool has_bar(const struct column *column)
{
	return column->type == COLUMN_NUMBER && column->format == FORMAT_BAR;
}

static int visible_rows(const struct grid *grid, const struct view_state *state)
{
	return clamp_int(view_state_row_count(state) - grid->top, 0, grid->rows.height);
}

static int widest_value(const struct grid *grid, const struct view_state *state,
			const struct column *column)
{
	int widest = 0;

	for (int line = 0; line < visible_rows(grid, state); line++) {
		const struct row *row = &state->table->rows[grid->top + line];
		const struct cell cell = view_state_cell(state, row, column);
		char buffer[CELL_TEXT_SIZE];
		const int width = text_width(cell_format(column, &cell, buffer));

		widest = MAX(widest, width);
	}
	return column->type == COLUMN_TEXT ? MIN(widest, TEXT_MAX_WIDTH) : widest;
}

/* Returns the least width of a column. Names, verdicts and bars may be narrower than the catalog
 * says, so that the default screen fits in 80 columns. */
static int width_needed(const struct view_state *state, const struct column *column, int widest)
{
	const int title = text_width(column->title);
	int width = column->width;

	if (column->stretches)
		width = MIN(width, NAME_MIN_WIDTH);
	else if (column->type == COLUMN_VERDICT)
		width = VERDICT_MIN_WIDTH;
	else if (has_bar(column))
		width = BAR_NUMBER_WIDTH;
	else if (is_ipc(state, column))
		widest += text_width(MARK_LOW_IPC);
	return MAX(MAX(width, title), widest);
}

/* A name needs more room with the lines of a tree, or with the cgroup of a program. */
static int label_width(const struct grid *grid, const struct view_state *state, int widest)
{
	const struct table *table = state->table;
	bool longer = table->tree;

	for (int line = 0; line < visible_rows(grid, state); line++) {
		const struct frame_row *row = table->rows[grid->top + line].source;

		longer |= frame_row_label(row) != row->name;
	}
	return longer ? LONG_LABEL_MIN_WIDTH : width_needed(state, table->label, widest);
}

/* A column with nothing to tell is the first to give up its place. */
static int priority_of(const struct grid *grid, const struct view_state *state,
		       const struct column *column)
{
	bool tells = column->type != COLUMN_LIMIT && !view_state_is_unsupported(state, column);

	for (int line = 0; column->type == COLUMN_LIMIT && line < visible_rows(grid, state); line++)
		tells |= state->table->rows[grid->top + line].source->counts.limited_by.limit;
	return tells ? column->priority : 0;
}

static void arrange(struct grid *grid, const struct view_state *state)
{
	const int bar_width = grid->rows.width >= BAR_DOUBLES_AT ? 2 * BAR_WIDTH : BAR_WIDTH;

	grid->count = state->column_count;
	for (size_t i = 0; i < grid->count; i++) {
		const struct column *column = state->columns[i];
		const int widest = column->stretches ? 0 : widest_value(grid, state, column);
		const int need = column == state->table->label
					 ? label_width(grid, state, widest)
					 : width_needed(state, column, widest);
		const bool identifies =
			state->table->view == VIEW_PROGRAMS && column->field == FIELD_PROCESSES;
		const bool sorted = column == state->sorted;

		grid->columns[i] = column;
		grid->value_widths[i] =
			MAX(widest, column->high_end ? RANGE_WIDTH : BAR_NUMBER_WIDTH);
		grid->layout[i] = (struct layout_column){
			.need = need,
			.bar = has_bar(column) ? bar_width + 1 + grid->value_widths[i] - need : 0,
			.priority = priority_of(grid, state, column),
			.essential = sorted || column->stretches || identifies,
			.stretches = column->stretches,
		};
	}
	layout_fit(grid->layout, grid->count, grid->rows.width - GUTTER_WIDTH);
}

static struct painter painter_for_column(const struct grid *grid, size_t index, struct painter line)
{
	painter_take(&line, GUTTER_WIDTH + grid->layout[index].x);
	return painter_take(&line, grid->layout[index].width);
}

/* Returns 0 if the column has no room for a readable bar. */
static int bar_width_of(const struct grid *grid, size_t index)
{
	const int width = grid->layout[index].width - grid->value_widths[index] - 1;

	return has_bar(grid->columns[index]) && width >= BAR_MIN_WIDTH ? width : 0;
}

static void draw_title(const struct grid *grid, size_t index, const struct view_state *state)
{
	const struct column *column = grid->columns[index];
	const bool sorted = column == state->sorted;
	const enum role role = sorted ? ROLE_SORTED : ROLE_HEADING;
	const struct painter line = painter_at(grid->heading, 0);
	struct painter painter = painter_for_column(grid, index, line);

	if (is_figure(column) && bar_width_of(grid, index) == 0)
		painter_take(&painter, painter_room(&painter) - text_width(column->title) -
					       is_ipc(state, column));
	else if (column->type == COLUMN_VERDICT || column->type == COLUMN_LIMIT)
		painter_take(&painter, VERDICT_MARK_WIDTH);
	painter_text(&painter, role, column->title);
	if (sorted) {
		const bool ascending = column->ascending != state->query.reverse;

		/* The mark may use the blank after the column. */
		painter.end = MIN(painter.end + 1, line.end);
		painter_repeat(&painter, role, ascending ? GLYPH_ASCENDING : GLYPH_DESCENDING, 1);
	}
}

static enum role role_of(const struct view_state *state, const struct row *row,
			 const struct column *column, const struct cell *cell)
{
	if (row->watched && column->field != FIELD_NONE && column->field != FIELD_VERDICT &&
	    column->field != FIELD_LIMIT)
		return ROLE_WATCHED;
	if (row->source->exited || row->idle || row->context)
		return ROLE_FADED;
	if (!value_known(cell->value))
		return ROLE_MUTED;
	if (cell->verdict)
		return cell->verdict->flagged ? ROLE_ALARM : ROLE_GOOD;
	if (cell->limit == LIMIT_QUOTA || (is_ipc(state, column) && row->source->low_ipc))
		return ROLE_ALARM;
	if (cell->warn)
		return ROLE_WARNING;
	return column->stretches && row->flagged ? ROLE_STRONG : ROLE_TEXT;
}

static void draw_bar(struct painter *painter, enum role role, double percent, int width)
{
	const int filled = (int)lround(fmin(fmax(percent, 0), 100) * width / 100);

	if (role != ROLE_FADED)
		role = role == ROLE_WARNING ? ROLE_BAR_STALLED : ROLE_BAR;
	painter_repeat(painter, role, GLYPH_BAR, filled);
	painter_repeat(painter, ROLE_FADED, GLYPH_BAR_EMPTY, width - filled);
}

static void draw_cell(const struct grid *grid, size_t index, const struct view_state *state,
		      const struct row *row, struct painter painter)
{
	const struct column *column = grid->columns[index];
	const struct cell cell = view_state_cell(state, row, column);
	const enum role role = role_of(state, row, column, &cell);
	char buffer[ROW_TEXT_SIZE];
	const char *text = row_format(state->table, row, column, &cell, buffer);

	if (!is_figure(column)) {
		painter_text(&painter, role, text);
		return;
	}
	if (is_ipc(state, column))
		painter_right(&painter, role, row->source->low_ipc ? MARK_LOW_IPC : " ");
	painter_right(&painter, role, text);
	if (value_known(cell.value))
		draw_bar(&painter, role, cell.value.number, bar_width_of(grid, index));
}

static void draw_row(const struct grid *grid, const struct view_state *state, int line)
{
	const struct row *row = &state->table->rows[grid->top + line];
	struct painter painter = painter_at(grid->rows, line);

	painter.selected = row == view_state_selected(state);
	if (painter.selected)
		painter_fill(painter, ROLE_TEXT);
	for (size_t i = 0; i < grid->count; i++)
		if (grid->layout[i].width > 0)
			draw_cell(grid, i, state, row, painter_for_column(grid, i, painter));
	if (row->source->exited)
		painter_whole(&painter, ROLE_MUTED, MARK_EXITED);
	else if (painter.selected)
		painter_repeat(&painter, ROLE_ACCENT, GLYPH_POINTER, 1);
	else if (row->watched)
		painter_whole(&painter, ROLE_WATCHED, MARK_WATCHED);
}

static const char *why_empty(const struct query *query)
{
	if (query->flagged && !query->text[0] && !query->filter.by_user)
		return "No row is flagged. Press ! to show them all.";
	if (query->text[0] || query->filter.by_user)
		return query->idle ? "No row matches. Esc clears the filters."
				   : "No row matches. Esc clears the filters; i adds idle tasks.";
	if (query->program)
		return query->idle ? "No task is left in this program."
				   : "No task of this program ran. Press i to add idle ones.";
	if (query->filter.cgroup[0])
		return query->idle ? "No task in this cgroup matches."
				   : "No task in this cgroup ran. Press i to add idle ones.";
	if (query->filter.pid_count > 0 || query->filter.name[0])
		return query->idle ? "No task matches -p."
				   : "No task that matches -p ran. Press i to add idle ones.";
	return query->idle ? "No task is visible." : "No task ran. Press i to show idle ones.";
}

/* Returns whether the query asks for idle tasks, and the sample has none. */
static bool lacks_idle_tasks(const struct view_state *state)
{
	const struct snapshot *snapshot = state->table->snapshot;

	for (size_t i = 0; i < snapshot->task_count; i++)
		if (!snapshot->tasks[i].ran && !snapshot->tasks[i].exited)
			return false;
	return state->query.idle && view_has_users(state->query.view);
}

/* In a replay, a column that is pending for every row was not recorded. */
static bool lacks_column(const struct view_state *state, const struct column *column)
{
	bool pending = false;

	for (size_t i = 0; i < state->table->row_count; i++) {
		const struct value value =
			view_state_cell(state, &state->table->rows[i], column).value;

		if (value_known(value))
			return false;
		pending |= value.quality == QUALITY_PENDING;
	}
	return pending;
}

/* Adds an item to a footnote, or starts one with `lead` if `note` is NULL. */
static const char *add_item(struct ui *ui, const char *note, const char *lead, const char *item)
{
	return note ? ui_format(ui, "%s, %s", note, item) : ui_format(ui, "%s: %s", lead, item);
}

/* Returns a footnote on the rows and columns that a recording lacks, or NULL. */
static const char *note_unrecorded(struct ui *ui)
{
	const char *lead = "Not recorded in this sample";
	const char *note =
		lacks_idle_tasks(&ui->state) ? add_item(ui, NULL, lead, "idle tasks") : NULL;

	for (size_t i = 0; i < ui->state.column_count; i++) {
		const struct column *column = ui->state.columns[i];

		if (lacks_column(&ui->state, column))
			note = add_item(ui, note, lead,
					column->field == FIELD_COMMAND ? "command lines"
								       : column->title);
	}
	return note;
}

/* Returns a footnote on the columns that are unsupported here, or NULL. */
static const char *note_unsupported(struct ui *ui)
{
	const struct view_state *state = &ui->state;
	const bool hardware = state->table->snapshot->plan->counters == COUNTERS_HARDWARE;
	const char *note = NULL;

	for (size_t i = 0; i < state->column_count; i++) {
		const struct column *column = state->columns[i];
		struct needs needs = { 0 };

		if (column->type != COLUMN_NUMBER || !view_state_is_unsupported(state, column))
			continue;
		metrics_column_needs(state->metrics, column, &needs);
		note = add_item(ui, note,
				needs.sets && !hardware ? "Not available without hardware counters"
							: "Not available here",
				column->title);
	}
	return note;
}

/* Draws from the bottom up, so that rows stay in place. Returns the area that is left. */
static struct area draw_footnotes(struct ui *ui, struct area body)
{
	const struct summary *summary = &ui->state.table->summary;
	const char *const notes[] = {
		ui->state.table->sort_note,
		ui->player.playback ? note_unrecorded(ui) : NULL,
		note_unsupported(ui),
		summary->storm_sentence,
		summary->ignored_filter ? summary->ignored_filter : summary->unattributed,
	};
	const struct area indented = area_indent(body, GUTTER_WIDTH);

	for (size_t i = 0; i < ARRAY_LENGTH(notes) && body.height >= FOOTNOTE_MIN_LINES; i++)
		if (notes[i])
			painter_line(indented, --body.height, ROLE_NOTE, notes[i]);
	return body;
}

static void draw(struct pane *pane, struct ui *ui, struct area body)
{
	static const char *const unrecorded_views[VIEW_COUNT] = {
		[VIEW_PROCESSES] = "Threads were recorded in place of processes: press 2.",
		[VIEW_THREADS] = "Threads were not recorded: that takes stalltop record -H.",
		[VIEW_CGROUPS] = "Cgroups were not recorded.",
		[VIEW_CPUS] = "CPUs were not recorded one by one.",
		[VIEW_PROGRAMS] = "CPUs were recorded in place of tasks.",
	};
	struct grid *grid = (struct grid *)pane;
	const struct view_state *state = &ui->state;
	const int total = view_state_row_count(state);

	if (!state->table)
		return;
	if (ui->player.playback && state->table->view != state->query.view) {
		grid->heading = grid->rows = (struct area){ 0 };
		painter_paragraph(area_indent(body, 2), body.height > 2, ROLE_NOTE,
				  unrecorded_views[state->query.view]);
		return;
	}
	body = draw_footnotes(ui, body);
	grid->heading = (struct area){ body.x, body.y, body.width, body.height > 1 };
	grid->rows = area_below(body, grid->heading.height);
	grid->top = layout_scroll(grid->top, state->pinned ? state->position : 0, grid->rows.height,
				  total);
	arrange(grid, state);

	painter_fill(painter_at(grid->heading, 0), ROLE_HEADING);
	for (size_t i = 0; i < grid->count; i++)
		if (grid->layout[i].width > 0)
			draw_title(grid, i, state);
	for (int line = 0; line < visible_rows(grid, state); line++)
		draw_row(grid, state, line);
	if (total == 0)
		painter_paragraph(area_indent(grid->rows, 2), grid->rows.height > 2, ROLE_MUTED,
				  why_empty(&state->query));
}

static void click_title(const struct grid *grid, struct view_state *state, int x)
{
	for (size_t i = grid->count; i-- > 0;) {
		if (grid->layout[i].width == 0 || x < GUTTER_WIDTH + grid->layout[i].x)
			continue;
		if (grid->columns[i] == state->sorted)
			view_state_sort_by(state, state->query.sort, !state->query.reverse);
		else
			view_state_sort_by(state, grid->columns[i], false);
		return;
	}
}

bool grid_has_dropped(const struct pane *pane, const struct column *column)
{
	const struct grid *grid = (const struct grid *)pane;

	for (size_t i = 0; i < grid->count; i++)
		if (grid->columns[i] == column)
			return grid->layout[i].width == 0;
	return false;
}

void grid_move(struct ui *ui)
{
	const struct grid *grid = (const struct grid *)(ui->top->below ? ui->top->below : ui->top);
	/* An automatic selection may be off the screen. Moving then starts from the top. */
	const bool unseen = !ui->state.pinned && ui->state.position >= grid->rows.height;
	const int from = unseen ? 0 : ui->state.position;

	view_state_select(&ui->state, from + input_movement(ui->input.key, grid->rows.height));
}

static bool take_input(struct pane *pane, struct ui *ui)
{
	const struct grid *grid = (const struct grid *)pane;
	const struct input *input = &ui->input;
	const int line = input->y - grid->rows.y;

	if (input_is_wheel(input))
		grid_move(ui);
	else if (input->key != KEY_CLICK)
		return false;
	else if (area_contains(grid->heading, input->x, input->y))
		click_title(grid, &ui->state, input->x - grid->heading.x);
	else if (line >= 0 && line < visible_rows(grid, &ui->state))
		view_state_select(&ui->state, grid->top + line);
	return true;
}

void grid_open(struct ui *ui)
{
	static const struct pane_ops ops = {
		.actions = table_actions,
		.replays = true,
		.draw = draw,
		.input = take_input,
	};

	ui_open_pane(ui, &ops, sizeof(struct grid));
}
