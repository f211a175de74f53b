/* The detail pane: a title, and sections laid out in as many columns as fit. */
#include <string.h>

#include "header.h"
#include "layout.h"
#include "panes.h"
#include "reader.h"
#include "sections.h"
#include "stalltop/base/text.h"

#define MAX_COLUMNS 3
#define COLUMN_MIN_WIDTH 37
#define COLUMN_MAX_WIDTH 64
#define COLUMN_GAP 3
#define NAME_MAX_WIDTH 32

/* The section spans the columns if the tree still fits below it, and is otherwise in the first. */
#define ABOVE (-1)

/* In the order in which one column shows them. Places are fixed rather than balanced, so that no
 * section jumps across the screen when another grows. */
static const struct {
	section_builder *build;	 /* NULL stands for the trend. */
	int column[MAX_COLUMNS]; /* When there are one, two and three columns. */
} sections[] = {
	{ section_finding, { ABOVE, ABOVE, ABOVE } },
	{ section_advice, { 0, 0, 0 } },
	{ section_tree, { 0, 1, 1 } },
	{ section_misses, { 0, 1, 2 } },
	{ section_functions, { 0, 1, 1 } },
	{ NULL, { 0, 0, 2 } },
	{ section_scheduling, { 0, 1, 1 } },
	{ section_threads, { 0, 0, 2 } },
	{ section_counting, { 0, 1, 0 } },
};

struct arrangement {
	int columns;
	int column_width;
	int above; /* Where the sections that ask for ABOVE go. */
};

static void draw_section(struct page *page, section_builder *build,
			 const struct inspection *inspection)
{
	struct report *report = report_new();

	build(report, inspection);
	page_draw(page, report);
	report_free(report);
}

/* Returns the line after the last. */
static int draw_column(struct page page, int column, struct arrangement arrangement,
		       const struct inspection *inspection)
{
	for (size_t i = 0; i < ARRAY_LENGTH(sections); i++) {
		const int wanted = sections[i].column[arrangement.columns - 1];

		if ((wanted == ABOVE ? arrangement.above : wanted) != column)
			continue;
		if (sections[i].build)
			draw_section(&page, sections[i].build, inspection);
		else
			section_trend(&page, inspection);
	}
	return page.line;
}

static int full_width(struct arrangement arrangement)
{
	return arrangement.columns * (arrangement.column_width + COLUMN_GAP) - COLUMN_GAP;
}

static struct arrangement arrange(struct area area, const struct inspection *inspection)
{
	const int room = area.width + COLUMN_GAP;
	const int columns = clamp_int(room / (COLUMN_MIN_WIDTH + COLUMN_GAP), 1, MAX_COLUMNS);
	struct arrangement arrangement = {
		.columns = columns,
		.column_width = min_int(room / columns - COLUMN_GAP, COLUMN_MAX_WIDTH),
		.above = ABOVE,
	};
	struct page unseen = { .area.width = full_width(arrangement) };

	unseen.line = draw_column(unseen, ABOVE, arrangement, inspection);
	draw_section(&unseen, section_tree, inspection);
	if (unseen.line > area.height)
		arrangement.above = 0;
	return arrangement;
}

/* Line `top` comes first in the area. Returns the number of lines. */
static int draw_sections(struct area area, int top, struct arrangement arrangement,
			 const struct inspection *inspection)
{
	area.width = full_width(arrangement);

	const int start =
		draw_column((struct page){ area, top, 0 }, ABOVE, arrangement, inspection);
	int end = start;

	area.width = arrangement.column_width;
	for (int column = 0; column < arrangement.columns; column++) {
		end = max_int(end, draw_column((struct page){ area, top, start }, column,
					       arrangement, inspection));
		area.x += area.width + COLUMN_GAP;
	}
	return end;
}

static void describe_figure(char *phrase, const struct inspection *inspection,
			    const struct column *column, const char *mark)
{
	char buffer[CELL_TEXT_SIZE];

	snprintf(phrase, PHRASE_SIZE, "%s %s%s", column->title,
		 cell_format(column, inspection_cell(inspection, column), buffer), mark);
}

static enum role describe_verdict(char *phrase, const struct inspection *inspection)
{
	const struct column *column = catalog_key_columns(inspection->catalog)->verdict;
	const struct cell *cell = inspection_cell(inspection, column);
	char buffer[CELL_TEXT_SIZE];
	const char *text = cell_format(column, cell, buffer);

	text_copy(phrase, PHRASE_SIZE, cell->verdict ? text + strspn(text, " ") : "");
	return cell->verdict && cell->verdict->flagged ? ROLE_ALARM : ROLE_GOOD;
}

static const char *text_of(const struct inspection *inspection, const struct column *column)
{
	const char *text = inspection_cell(inspection, column)->text;

	return text ? text : "";
}

static void draw_title(struct painter painter, const struct inspection *inspection)
{
	const struct key_columns *key = catalog_key_columns(inspection->catalog);
	const struct task_id *task = &inspection->id;
	char id[PHRASE_SIZE] = "";
	char verdict[PHRASE_SIZE];
	char cpu[PHRASE_SIZE];
	char ipc[PHRASE_SIZE] = "";
	const char *user = text_of(inspection, key->user);
	char owner[PHRASE_SIZE];

	/* A service often has the name of its user, so the word tells the two apart. */
	snprintf(owner, sizeof(owner), "%s%s", user[0] ? "user " : "", user);
	if (inspection->kind == ROW_TASK)
		snprintf(id, sizeof(id), "%s %d", (task->tid ? key->tid : key->pid)->title,
			 task->tid ? task->tid : task->pid);
	else if (inspection->kind == ROW_SUM)
		snprintf(id, sizeof(id), "%u exited", inspection->summed);
	describe_figure(cpu, inspection, key->cpu_pct, "");
	if (inspection->snapshot->plan->counters == COUNTERS_HARDWARE)
		describe_figure(ipc, inspection, key->ipc, inspection->low_ipc ? MARK_LOW_IPC : "");

	const enum role verdict_role = describe_verdict(verdict, inspection);
	const struct part parts[] = {
		{ id, ROLE_TEXT, 5, 0 },
		{ text_of(inspection, key->name), ROLE_STRONG, 6, NAME_MAX_WIDTH },
		{ inspection->kind == ROW_CPU ? text_of(inspection, key->core_type) : owner,
		  ROLE_TEXT, 1, NAME_MAX_WIDTH },
		{ verdict, verdict_role, 4, 0 },
		{ cpu, ROLE_TEXT, 3, 0 },
		{ ipc, inspection->low_ipc ? ROLE_ALARM : ROLE_TEXT, 2, 0 },
	};

	painter_parts(painter, parts, ARRAY_LENGTH(parts));
}

static void draw(struct pane *pane, struct ui *ui, struct area body)
{
	struct scroll *scroll = &((struct scrolling_pane *)pane)->scroll;
	const struct inspection *inspection = &ui->state.inspection;

	if (ui->player.playback && inspection_has_pending(inspection) && body.height > 2) {
		struct painter note = painter_at(area_indent(body, 1), body.height - 1);

		painter_text(&note, ROLE_NOTE, "What is pending was not recorded in this sample.");
		body.height--;
	}

	struct area text = area_indent(area_below(body, 1), 1);
	const struct arrangement arrangement = arrange(text, inspection);
	struct painter painter = painter_at(body, 0);

	scroll_fit(scroll, text.height,
		   draw_sections((struct area){ 0 }, 0, arrangement, inspection));
	draw_sections(text, scroll->top, arrangement, inspection);

	/* The title looks like the selected row that it came from. */
	painter.selected = true;
	painter_fill(painter, ROLE_TEXT);
	painter_take(&painter, 1);
	draw_title(painter, inspection);
}

static void step(struct ui *ui, int key)
{
	struct view_state *state = &ui->state;
	/* If the row has left the table, the next one has taken its place. */
	const int forward = view_state_selected(state) ? 1 : 0;
	const int position = state->position + (key == KEY_LEFT ? -1 : forward);

	if (position < 0 || position >= view_state_row_count(state)) {
		ui_say(ui, "There is no %s row.", key == KEY_LEFT ? "previous" : "next");
		return;
	}
	view_state_select(state, position);
	view_state_inspect(state);
}

static void leave(struct ui *ui, int key)
{
	view_state_end_inspection(&ui->state);
	ui_close_pane(ui, key);
}

const struct action detail_actions[] = {
	{ { KEY_F(1), 'h', '?' }, "Help", NULL, help_open },
	{ { KEY_LEFT }, "Previous", "Go to the previous row", step },
	{ { KEY_RIGHT }, "Next", "Go to the next row", step },
	{ { 'f' }, NULL, "List the row's functions", functions_open },
	{ { KEY_ESCAPE, KEY_ENTER }, "Close", "Go back to the table", leave },
	{ { KEY_F(10) }, "Quit", NULL, ui_quit },
	{ .run = NULL },
};

void detail_open(struct ui *ui, int key)
{
	static const struct pane_ops ops = {
		.actions = detail_actions,
		.opaque = true,
		.hides_header = true,
		.replays = true,
		.draw = draw,
		.draw_status = scrolling_pane_status,
		.input = scrolling_pane_input,
	};

	(void)key;
	if (!view_state_inspect(&ui->state)) {
		ui_say(ui, "No row is selected.");
		return;
	}

	struct scrolling_pane *detail = xcalloc(1, sizeof(*detail));

	detail->pane.ops = &ops;
	ui_push(ui, &detail->pane);
}
