/* The detail pane: a title, and sections laid out in as many columns as fit. */
#include <math.h>
#include <string.h>

#include "layout.h"
#include "panes.h"
#include "spark.h"
#include "stalltop/base/text.h"
#include "stalltop/report/diagnosis_report.h"
#include "widgets.h"

#define THREAD_LABEL_WIDTH 24 /* The TID and the name. */

#define MAX_COLUMNS 3
#define COLUMN_MIN_WIDTH 37
#define COLUMN_MAX_WIDTH 64
#define COLUMN_GAP 3
#define NAME_MAX_WIDTH 32

/* The section spans the columns if the tree still fits below it, and is otherwise in the first. */
#define ABOVE (-1)

static const char *noun_of(const struct inspection *inspection)
{
	if (inspection->kind == ROW_TASK)
		return inspection->id.tid ? "thread" : "process";
	return inspection->kind == ROW_CPU ? "CPU" : "sum";
}

void section_finding(struct report *report, const struct inspection *inspection)
{
	const bool exited = inspection->presence == PRESENCE_EXITED;
	char time[CLOCK_TEXT_SIZE];

	report->style = STYLE_WARNING;
	if (inspection->presence != PRESENCE_LIVE)
		report_words(report, "", "This %s %s. Its figures are from %s.",
			     noun_of(inspection),
			     exited ? "has exited" : "was not in the last refresh",
			     header_time(inspection->snapshot->wall_time_ns, TIME_OF_DAY, time));
	report_text(report, NULL, "", inspection->diagnosis.sentence)->style = STYLE_STRONG;
}

void section_advice(struct report *report, const struct inspection *inspection)
{
	diagnosis_report_advice(report, &inspection->diagnosis);
}

void section_tree(struct report *report, const struct inspection *inspection)
{
	diagnosis_report_tree(report, &inspection->diagnosis, glyph_text(GLYPH_POINTER));
}

void section_misses(struct report *report, const struct inspection *inspection)
{
	diagnosis_report_misses(report, &inspection->diagnosis);
}

void section_scheduling(struct report *report, const struct inspection *inspection)
{
	const struct key_columns *key = catalog_key_columns(inspection->catalog);
	const struct {
		const struct column *column;
		const char *label;
	} figures[] = {
		{ key->sys_pct, "In the kernel, %CPU" },
		{ key->runq_pct, "Waiting for a CPU, %" },
		{ key->switches_per_s, "Context switches/s" },
		{ key->migrations_per_s, "Migrations/s" },
		{ key->faults_per_s, "Page faults/s" },
		{ key->resident_bytes, "Resident memory" },
	};
	struct report *table =
		report_table(report_section(report, NULL, "What the kernel sees"), NULL);

	for (size_t i = 0; i < ARRAY_LENGTH(figures); i++) {
		const struct cell *cell = inspection_cell(inspection, figures[i].column);
		struct report *row = report_row(table, NULL);

		row->value = cell->value;
		row->style = cell->warn ? STYLE_WARNING : STYLE_PLAIN;
		report_words(row, "", "%c %s", cell->warn ? '!' : ' ', figures[i].label);
		report_metric(row, NULL, "", cell->value, figures[i].column->format, "");
	}
}

void section_threads(struct report *report, const struct inspection *inspection)
{
	const struct snapshot *snapshot = inspection->snapshot;
	const struct key_columns *key = catalog_key_columns(inspection->catalog);
	const double threads = value_or_zero(inspection_cell(inspection, key->threads)->value);

	/* Until the next refresh, the snapshot has the threads of the row inspected before. */
	if (snapshot->inspected_thread_count == 0 || threads < 2 ||
	    snapshot->inspected_threads[0].id.pid != inspection->id.pid)
		return;

	const char *heading = arena_printf(report->arena, "Busiest of %.0f threads", threads);
	struct report *table = report_table(report_section(report, NULL, heading), NULL);

	for (size_t i = 0; i < snapshot->inspected_thread_count; i++) {
		const struct task_sample *thread = &snapshot->inspected_threads[i];
		struct value cpu_pct = thread->figures[FIGURE_CPU_SECONDS];
		struct report *row = report_row(table, NULL);

		cpu_pct.number *= 100 / task_sample_seconds(thread, snapshot);
		row->value = cpu_pct;
		report_words(row, "", "%7d %s", thread->id.tid, thread->name)->width =
			THREAD_LABEL_WIDTH;
		report_bar(row, cpu_pct, false);
		report_number(row, NULL, "", cpu_pct, 0, "%");
	}
}

static void add_coverage(struct report *section, const struct inspection *inspection)
{
	const struct key_columns *key = catalog_key_columns(inspection->catalog);
	const struct value measured = inspection_cell(inspection, key->measured_pct)->value;
	const bool scaled =
		inspection_cell(inspection, key->cycles)->value.quality == QUALITY_SCALED;

	if (value_known(measured))
		report_number(
			section, NULL, "", measured, 0,
			scaled ? "% of its CPU time was counted; counts are scaled to the whole."
			       : "% of its CPU time was counted.");
	else
		report_words(section, "", "Share of its CPU time counted: %s.",
			     quality_label(measured.quality));
}

/* The pane hides the header, so this says what the header would. */
void section_counting(struct report *report, const struct inspection *inspection)
{
	const struct snapshot *snapshot = inspection->snapshot;
	const bool hardware = snapshot->plan->counters == COUNTERS_HARDWARE;
	struct report *section = report_section(report, NULL, "How it was counted");
	char counters[PHRASE_SIZE];

	if (inspection->kind == ROW_SUM)
		report_words(
			section, "",
			"It is the sum of the tasks of this name that exited in the interval.");
	else if (inspection->kind == ROW_CPU)
		report_words(section, "",
			     "It is the sum of all that ran on this CPU, interrupts included.");
	header_counters(counters, snapshot, PHRASE_SIZE);
	report_text(section, NULL, "", counters)->style = hardware ? STYLE_GOOD : STYLE_NOTE;
	if (hardware)
		add_coverage(section, inspection);
	report_notes(section, NULL, "", &snapshot->notes);
}

static void write_range(struct painter painter, const struct column *column, struct value low,
			struct value high)
{
	char from[CELL_TEXT_SIZE];
	char to[CELL_TEXT_SIZE];
	char range[2 * CELL_TEXT_SIZE + 4];

	snprintf(range, sizeof(range), "%s to %s", value_format(column->format, low, from),
		 value_format(column->format, high, to));
	if (!value_known(high))
		painter_right(&painter, ROLE_MUTED, quality_label(high.quality));
	else
		painter_right(&painter, ROLE_MUTED, strcmp(from, to) == 0 ? to : range);
	painter_text(&painter, ROLE_TEXT, column->title);
}

/* The scale starts at zero, so that noise in a steady figure does not look like a change. */
static void write_series(struct page *page, const struct column *column,
			 const struct series *series, double span_s)
{
	struct value low;
	struct value high;

	series_range(series, &low, &high);
	write_range(page_next_line(page), column, low, high);
	if (!value_known(high))
		return;

	struct painter painter = page_next_line(page);
	const int cells = painter_room(&painter);
	const double ceiling = column->format == FORMAT_BAR ? fmax(100, high.number) : high.number;

	for (int cell = 0; cell < cells; cell++) {
		const int level = spark_level(series, span_s, ceiling, cell, cells);

		if (level == SPARK_GAP)
			painter_repeat(&painter, ROLE_FADED, GLYPH_BAR_EMPTY, 1);
		else
			painter_repeat(&painter, ROLE_BAR, GLYPH_SPARK + level, 1);
	}
}

void section_trend(struct page *page, const struct inspection *inspection)
{
	const struct trend *trend = &inspection->trend;
	double seen_s = 0;

	if (trend->count == 0)
		return;
	for (size_t i = 0; i < trend->count; i++)
		seen_s += trend->seconds[i];

	/* At short intervals the points run out before the minute does. */
	const double span_s =
		trend->count == TREND_POINTS ? fmin(seen_s, TREND_SECONDS) : TREND_SECONDS;

	page->line += page->line > 0;

	struct painter heading = page_next_line(page);

	painter_printf(&heading, ROLE_ACCENT, "The last %.0f seconds", span_s);
	for (size_t i = 0; i < trend->column_count; i++)
		write_series(page, trend->columns[i],
			     &(struct series){ trend->values[i], trend->seconds, trend->count },
			     span_s);
}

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
