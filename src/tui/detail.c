/* The detail pane: a title, and sections laid out in as many columns as fit. */
#include <limits.h>
#include <math.h>
#include <string.h>

#include "panes.h"
#include "stalltop/report/diagnosis_report.h"

#define MEMBER_LABEL_WIDTH 24 /* The ID and the name. */
#define MAX_COLUMNS 3
#define COLUMN_MIN_WIDTH 37
#define COLUMN_MAX_WIDTH 64
#define COLUMN_GAP 3
#define BULLET_WIDTH 2

/* A section here spans all columns if the tree still fits below it, or else joins the first. */
#define ABOVE (-1)

/* Adds a section to the report, with its heading. An empty section is not drawn. */
typedef void section_builder(struct report *report, struct ui *ui);

static const struct cell *cell_of(const struct ui *ui, const struct column *column)
{
	return &ui->state.inspection.cells[column->index];
}

static const char *noun_of(const struct inspection *inspection)
{
	if (inspection->row.kind == ROW_TASK)
		return inspection->row.task.tid ? "thread" : "process";
	if (inspection->row.kind == ROW_PROGRAM)
		return "program";
	return inspection->row.kind == ROW_CPU ? "CPU" : "sum";
}

static void section_finding(struct report *report, struct ui *ui)
{
	const struct inspection *inspection = &ui->state.inspection;
	const bool exited = inspection->presence == PRESENCE_EXITED;

	report->style = STYLE_WARNING;
	if (inspection->presence != PRESENCE_LIVE)
		report_words(report, "", "This %s %s. Its figures are from %s.",
			     noun_of(inspection),
			     exited ? "has exited" : "was not in the last refresh",
			     ui_format_time(ui, inspection->snapshot->wall_time_ns, TIME_OF_DAY));
	report_text(report, NULL, "", inspection->diagnosis.sentence)->style = STYLE_STRONG;
	if (inspection->diagnosis.limit_sentences)
		report_text(report, NULL, "", inspection->diagnosis.limit_sentences);
	if (inspection->program_verdict)
		report_words(report, "",
			     "Its program as a whole has the verdict \"%s\": see view 5.",
			     inspection->program_verdict->label)
			->style = STYLE_NOTE;
	if (inspection->storm)
		report_text(report, NULL, "", inspection->storm)->style = STYLE_NOTE;
}

static void section_advice(struct report *report, struct ui *ui)
{
	diagnosis_report_advice(report, &ui->state.inspection.diagnosis);
}

static void section_tree(struct report *report, struct ui *ui)
{
	diagnosis_report_time(report, &ui->state.inspection.diagnosis, glyph_text(GLYPH_POINTER));
}

static void section_misses(struct report *report, struct ui *ui)
{
	diagnosis_report_misses(report, &ui->state.inspection.diagnosis);
}

static void section_scheduling(struct report *report, struct ui *ui)
{
	const struct key_columns *key = catalog_key_columns(ui->state.catalog);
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
		const struct cell *cell = cell_of(ui, figures[i].column);
		struct report *row = report_row(table, NULL);

		row->value = cell->value;
		row->style = cell->warn ? STYLE_WARNING : STYLE_PLAIN;
		report_words(row, "", "%c %s", cell->warn ? '!' : ' ', figures[i].label);
		report_metric(row, NULL, "", cell->value, figures[i].column->format, "");
	}
}

static void add_member(struct report *table, struct ui *ui, const struct task_sample *task)
{
	struct value cpu_pct = task->figures[FIGURE_CPU_SECONDS];
	struct report *row = report_row(table, NULL);
	const char *label =
		task->summed ? ui_format(ui, "%7s %s (%s%u exited)", "-", task->name,
					 value_mark(task_sample_count(task)), task->summed)
			     : ui_format(ui, "%7d %s", task->id.tid ? task->id.tid : task->id.pid,
					 task->name);

	cpu_pct.number *= 100 / task_sample_seconds(task, ui->state.inspection.snapshot);
	row->value = cpu_pct;
	report_words(row, "", "%s", label)->width = MEMBER_LABEL_WIDTH;
	report_bar(row, cpu_pct, false);
	report_number(row, NULL, "", cpu_pct, task->id.tid ? 0 : 1, "%");
}

static void section_members(struct report *report, struct ui *ui)
{
	const struct inspection *inspection = &ui->state.inspection;
	const char *heading = inspection->row.kind == ROW_PROGRAM ? "Busiest members (m for all)"
								  : "Busiest members";

	if (inspection->member_count == 0)
		return;

	struct report *table = report_table(report_section(report, NULL, heading), NULL);

	for (size_t i = 0; i < inspection->member_count; i++)
		add_member(table, ui, inspection->members[i]);
}

static void section_threads(struct report *report, struct ui *ui)
{
	const struct inspection *inspection = &ui->state.inspection;
	const struct snapshot *snapshot = inspection->snapshot;
	const struct key_columns *key = catalog_key_columns(ui->state.catalog);
	const double threads = value_or_zero(cell_of(ui, key->threads)->value);

	/* Until the next refresh, the snapshot has the threads of the row inspected before. */
	if (inspection->row.kind != ROW_TASK || snapshot->inspected_thread_count == 0 ||
	    threads < 2 || snapshot->inspected_threads[0].id.pid != inspection->row.task.pid)
		return;

	const char *heading = ui_format(ui, "Busiest of %.0f threads", threads);
	struct report *table = report_table(report_section(report, NULL, heading), NULL);

	for (size_t i = 0; i < snapshot->inspected_thread_count; i++)
		add_member(table, ui, &snapshot->inspected_threads[i]);
}

static void add_coverage(struct report *section, const struct ui *ui)
{
	const struct key_columns *key = catalog_key_columns(ui->state.catalog);
	const struct value measured = cell_of(ui, key->measured_pct)->value;
	const bool scaled = cell_of(ui, key->cycles)->value.quality == QUALITY_SCALED;

	if (value_known(measured))
		report_number(
			section, NULL, "", measured, 0,
			scaled ? "% of its CPU time was counted; counts are scaled to the whole."
			       : "% of its CPU time was counted.");
	else
		report_words(section, "", "Share of its CPU time counted: %s.",
			     quality_label(measured.quality));
}

/* Repeats what the header says, since this pane hides it. */
static void section_counting(struct report *report, struct ui *ui)
{
	const struct inspection *inspection = &ui->state.inspection;
	const struct snapshot *snapshot = inspection->snapshot;
	const bool hardware = snapshot->plan->counters == COUNTERS_HARDWARE;
	struct report *section = report_section(report, NULL, "How it was counted");
	const char *counters = header_counters(ui, snapshot, INT_MAX);
	const struct key_columns *key = catalog_key_columns(ui->state.catalog);
	const char *cgroup = cell_of(ui, key->cgroup)->text;

	if (inspection->row.kind == ROW_SUM)
		report_words(
			section, "",
			"It is the sum of the tasks of this name that exited in the interval.");
	else if (inspection->row.kind == ROW_CPU)
		report_words(section, "",
			     "It is the sum of all that ran on this CPU, interrupts included.");
	else if (inspection->row.kind == ROW_BRANCH)
		report_words(section, "", "It is the sum of this process and all below it.");
	else if (inspection->row.kind == ROW_PROGRAM)
		report_words(section, "", "It is the sum of the processes of this name%s.",
			     cgroup ? ui_format(ui, " in the cgroup %s", cgroup) : "");
	if (cell_of(ui, key->resident_bytes)->value.quality == QUALITY_ESTIMATED)
		report_words(section, "",
			     "Its resident memory counts shared memory and files once.");
	report_text(section, NULL, "", counters)->style = hardware ? STYLE_GOOD : STYLE_NOTE;
	if (hardware)
		add_coverage(section, ui);
	/* The row's own quota is under Limit, and another's does not belong here. */
	report_notes_hiding(section, NULL, "", &snapshot->notes, note_is_on_quota);
}

static void draw_range(struct painter painter, const struct column *column, struct value low,
		       struct value high)
{
	char from[CELL_TEXT_SIZE], to[CELL_TEXT_SIZE];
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
static void draw_series(struct text_flow *flow, const struct column *column,
			const struct spark_series *series, double high_end, double span_s)
{
	struct value low, high;

	spark_range(series, &low, &high);
	if (column->high_end)
		high.number = fmax(high.number, high_end);
	draw_range(text_flow_next_line(flow), column, low, high);
	if (!value_known(high))
		return;

	struct painter painter = text_flow_next_line(flow);
	const int cells = painter_room(&painter);
	const double ceiling = column->format == FORMAT_BAR ? fmax(100, high.number) : high.number;

	for (int cell = 0; cell < cells; cell++)
		painter_spark(&painter, spark_level(series, span_s, ceiling, cell, cells));
}

/* A report has no element for a sparkline, so this section is drawn directly. */
static void draw_trend(struct text_flow *flow, const struct trend *trend)
{
	double seen_s = 0;

	if (trend->count == 0)
		return;
	for (size_t i = 0; i < trend->count; i++)
		seen_s += trend->seconds[i];

	/* At short intervals the points run out before the minute does. */
	const double span_s =
		trend->count == TREND_POINTS ? fmin(seen_s, TREND_SECONDS) : TREND_SECONDS;

	flow->line += flow->line > 0;

	struct painter heading = text_flow_next_line(flow);

	painter_printf(&heading, ROLE_ACCENT, "The last %.0f seconds", span_s);
	for (size_t i = 0; i < trend->column_count; i++) {
		const struct spark_series series = { trend->values[i], trend->seconds,
						     trend->count };

		draw_series(flow, trend->columns[i], &series, trend->high_ends[i], span_s);
	}
}

/* The sections in single-column order. Their places are fixed rather than balanced, so that no
 * section jumps across the screen when another grows. */
static const struct {
	section_builder *build;	 /* NULL stands for the trend. */
	int column[MAX_COLUMNS]; /* When there are one, two and three columns. */
} sections[] = {
	{ section_finding, { ABOVE, ABOVE, ABOVE } },
	{ section_advice, { 0, 0, 0 } },
	{ section_tree, { 0, 1, 1 } },
	{ section_misses, { 0, 1, 2 } },
	{ functions_add_section, { 0, 1, 1 } },
	{ section_members, { 0, 0, 0 } },
	{ NULL, { 0, 0, 2 } },
	{ section_scheduling, { 0, 1, 1 } },
	{ section_threads, { 0, 0, 2 } },
	{ section_counting, { 0, 1, 0 } },
};

struct arrangement {
	int columns;
	int column_width;
	int above;	  /* Where the sections that ask for ABOVE go. */
	bool wide_advice; /* The tips go there too. */
};

static void draw_section(struct text_flow *flow, section_builder *build, struct ui *ui)
{
	struct report *report = report_new();

	build(report, ui);
	text_flow_draw(flow, report);
	report_free(report);
}

/* Draws one column's sections, and returns the line after them. */
static int draw_column(struct text_flow flow, int column, struct arrangement arrangement,
		       struct ui *ui)
{
	for (size_t i = 0; i < ARRAY_LENGTH(sections); i++) {
		const int wanted = arrangement.wide_advice && sections[i].build == section_advice
					   ? ABOVE
					   : sections[i].column[arrangement.columns - 1];

		if ((wanted == ABOVE ? arrangement.above : wanted) != column)
			continue;
		if (sections[i].build)
			draw_section(&flow, sections[i].build, ui);
		else
			draw_trend(&flow, &ui->state.inspection.trend);
	}
	return flow.line;
}

static int full_width(struct arrangement arrangement)
{
	return arrangement.columns * (arrangement.column_width + COLUMN_GAP) - COLUMN_GAP;
}

/* Returns the width at which no word of a tip, such as a setting, has to be cut. */
static int advice_width(const struct diagnosis *diagnosis)
{
	size_t longest = 0;

	for (size_t i = 0; i < diagnosis->advice.count; i++)
		for (const char *at = diagnosis->advice.list[i]; *at; at += strspn(at, " ")) {
			const size_t length = strcspn(at, " ");

			longest = MAX(longest, length);
			at += length;
		}
	return (int)longest + BULLET_WIDTH;
}

static struct arrangement arrange(struct area area, struct ui *ui)
{
	const int room = area.width + COLUMN_GAP;
	const int columns = clamp_int(room / (COLUMN_MIN_WIDTH + COLUMN_GAP), 1, MAX_COLUMNS);
	struct arrangement arrangement = {
		.columns = columns,
		.column_width = MIN(room / columns - COLUMN_GAP, COLUMN_MAX_WIDTH),
		.above = ABOVE,
	};
	struct text_flow measured = { .area.width = full_width(arrangement) };

	measured.line = draw_column(measured, ABOVE, arrangement, ui);
	draw_section(&measured, section_tree, ui);
	arrangement.wide_advice =
		advice_width(&ui->state.inspection.diagnosis) > arrangement.column_width;
	if (measured.line > area.height && !arrangement.wide_advice)
		arrangement.above = 0;
	return arrangement;
}

/* Draws the sections, scrolled to line `top`. Returns their total number of lines. */
static int draw_sections(struct area area, int top, struct arrangement arrangement, struct ui *ui)
{
	area.width = full_width(arrangement);

	const int start = draw_column((struct text_flow){ area, top, 0 }, ABOVE, arrangement, ui);
	int end = start;

	area.width = arrangement.column_width;
	for (int column = 0; column < arrangement.columns; column++) {
		const struct text_flow flow = { area, top, start };
		const int bottom = draw_column(flow, column, arrangement, ui);

		end = MAX(end, bottom);
		area.x += area.width + COLUMN_GAP;
	}
	return end;
}

static const char *describe_figure(struct ui *ui, const struct column *column, const char *mark)
{
	char buffer[CELL_TEXT_SIZE];

	return ui_format(ui, "%s %s%s", column->title,
			 cell_format(column, cell_of(ui, column), buffer), mark);
}

static const char *text_of(const struct ui *ui, const struct column *column)
{
	return cell_of(ui, column)->text ? cell_of(ui, column)->text : "";
}

/* Returns what the title has in place of an ID, for a row that adds up tasks. */
static const char *describe_size(struct ui *ui)
{
	const struct inspection *inspection = &ui->state.inspection;
	const struct key_columns *key = catalog_key_columns(ui->state.catalog);
	const bool threads = inspection->snapshot->threads && inspection->row.kind != ROW_PROGRAM;
	const struct value count = cell_of(ui, threads ? key->threads : key->processes)->value;
	const char *noun = count.number == 1 ? (threads ? "thread" : "process")
					     : (threads ? "threads" : "processes");

	if (!value_known(count))
		return "";
	return ui_format(ui, "%s%s%.0f %s", inspection->row.kind == ROW_BRANCH ? "Branch of " : "",
			 value_mark(count), count.number,
			 inspection->row.kind == ROW_SUM ? "exited" : noun);
}

static void draw_title(struct ui *ui, struct painter painter)
{
	const struct inspection *inspection = &ui->state.inspection;
	const struct key_columns *key = catalog_key_columns(ui->state.catalog);
	const struct cell *verdict = cell_of(ui, key->verdict);
	char buffer[CELL_TEXT_SIZE];
	const char *label = verdict->verdict ? cell_format(key->verdict, verdict, buffer) : "";
	const char *id = "", *owner = "", *ipc = "";

	if (inspection->row.kind == ROW_TASK)
		id = ui_format(ui, "%s %d", (inspection->row.task.tid ? key->tid : key->pid)->title,
			       row_id_number(&inspection->row));
	else
		id = describe_size(ui);
	if (inspection->row.kind == ROW_CPU)
		owner = text_of(ui, key->core_type);
	else if (text_of(ui, key->user)[0]) /* A service often has the name of its user. */
		owner = ui_format(ui, "user %s", text_of(ui, key->user));
	if (inspection->snapshot->plan->counters == COUNTERS_HARDWARE)
		ipc = describe_figure(ui, key->ipc, inspection->low_ipc ? MARK_LOW_IPC : "");

	const bool flagged = verdict->verdict && verdict->verdict->flagged;
	const enum limit limit = inspection->diagnosis.limited_by.limit;
	const struct title_field fields[] = {
		{ id, ROLE_TEXT, 5, 0 },
		{ inspection->label, ROLE_STRONG, 6, NAME_MAX_WIDTH },
		{ owner, ROLE_TEXT, 1, NAME_MAX_WIDTH },
		{ label + strspn(label, " "), flagged ? ROLE_ALARM : ROLE_GOOD, 4, 0 },
		{ limit == LIMIT_QUOTA ? limit_info(limit)->label : "", ROLE_ALARM, 4, 0 },
		{ describe_figure(ui, key->cpu_pct, ""), ROLE_TEXT, 3, 0 },
		{ ipc, inspection->low_ipc ? ROLE_ALARM : ROLE_TEXT, 2, 0 },
	};

	painter_title(painter, fields, ARRAY_LENGTH(fields));
}

/* Returns whether the verdict, a node of the tree or a cache level has not been counted. */
static bool has_pending(const struct ui *ui)
{
	const struct diagnosis *diagnosis = &ui->state.inspection.diagnosis;
	const struct column *verdict = catalog_key_columns(ui->state.catalog)->verdict;
	bool pending = cell_of(ui, verdict)->value.quality == QUALITY_PENDING;

	for (size_t i = 0; i < diagnosis->node_count; i++)
		pending |= diagnosis->nodes[i].share.quality == QUALITY_PENDING;
	for (size_t i = 0; i < diagnosis->cache_level_count; i++)
		pending |= diagnosis->levels[i].mpki.quality == QUALITY_PENDING;
	return pending;
}

static void draw(struct pane *pane, struct ui *ui, struct area body)
{
	if (ui->player.playback && has_pending(ui) && body.height > 2) {
		painter_line(area_indent(body, 1), body.height - 1, ROLE_NOTE,
			     "What is pending was not recorded in this sample.");
		body.height--;
	}

	const struct area text = area_indent(area_below(body, 1), 1);
	const struct arrangement arrangement = arrange(text, ui);

	text_pane_fit(pane, text.height, draw_sections((struct area){ 0 }, 0, arrangement, ui));
	draw_sections(text, pane->scroll.top, arrangement, ui);
	draw_title(ui, painter_title_bar(body));
}

static void step(struct ui *ui)
{
	struct view_state *state = &ui->state;
	/* If the row has left the table, the next one has taken its place. */
	const int forward = view_state_selected(state) ? 1 : 0;
	const int position = state->position + (ui->input.key == KEY_LEFT ? -1 : forward);

	if (position < 0 || position >= view_state_row_count(state)) {
		ui_say(ui, "There is no %s row.", ui->input.key == KEY_LEFT ? "previous" : "next");
		return;
	}
	view_state_select(state, position);
	view_state_inspect(state);
}

static void leave(struct ui *ui)
{
	view_state_end_inspection(&ui->state);
	ui_close_pane(ui);
}

static void list_members(struct ui *ui)
{
	if (ui->state.inspection.row.kind != ROW_PROGRAM) {
		ui_say(ui, "Only a program's members can be listed from here.");
		return;
	}
	leave(ui);
	if (!view_state_enter_members(&ui->state))
		ui_say(ui, "The program was not in the last refresh.");
}

const struct action detail_actions[] = {
	{ { KEY_F(1), 'h', '?' }, "Help", NULL, help_open },
	{ { KEY_LEFT }, "Previous", "Go to the previous row", step },
	{ { KEY_RIGHT }, "Next", "Go to the next row", step },
	{ { 'f' }, NULL, "List the row's functions", functions_open },
	{ { 'm' }, NULL, "List the program's members", list_members },
	{ { KEY_ESCAPE, KEY_ENTER }, "Close", "Go back to the table", leave },
	{ { KEY_F(10) }, "Quit", NULL, ui_quit },
	{ .run = NULL },
};

void detail_open(struct ui *ui)
{
	static const struct pane_ops ops = {
		.actions = detail_actions,
		.hides_header = true,
		.replays = true,
		.draw = draw,
		.shows_position = true,
		.input = text_pane_input,
	};

	if (view_state_inspect(&ui->state))
		ui_open_pane(ui, &ops, sizeof(struct pane));
	else
		ui_say(ui, "No row is selected.");
}
