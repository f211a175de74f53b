/* The help pane. It is written from the tables of actions and from the catalog. */
#include <stdlib.h>

#include "panes.h"
#include "reader.h"
#include "stalltop/base/text.h"
#include "timeline.h"

#define TERM_WIDTH 22

static void write_entry(struct page *page, const char *term, const char *meaning)
{
	const bool beside = page->area.width >= 2 * TERM_WIDTH + 8;
	struct painter painter = painter_at(area_indent(page->area, 1), page->line);

	painter_text(&painter, ROLE_STRONG, term);
	if (!beside || text_width(term) + 2 > TERM_WIDTH)
		page->line++;
	page_paragraph(page, beside ? TERM_WIDTH : 3, ROLE_TEXT, meaning ? meaning : "");
}

static void write_actions(struct page *page, const struct action *actions)
{
	for (const struct action *action = actions; action->run; action++) {
		char keys[ACTION_MAX_KEYS * 16] = "";
		char name[KEY_NAME_SIZE];
		size_t length = 0;

		for (size_t i = 0; i < ACTION_MAX_KEYS && action->keys[i]; i++)
			length += snprintf(keys + length, sizeof(keys) - length, "%s%s",
					   i ? " " : "", input_key_name(action->keys[i], name));
		if (action->help)
			write_entry(page, keys, action->help);
	}
}

static void write_column(struct page *page, const struct column *column)
{
	char *meaning = xasprintf("%s [%s]", column->help, column->id);

	write_entry(page, column->title, meaning);
	free(meaning);
}

static bool is_on_screen(const struct view_state *state, const struct column *column)
{
	for (size_t i = 0; i < state->column_count; i++)
		if (state->columns[i] == column)
			return true;
	return false;
}

static void write_marks(struct page *page)
{
	page_heading(page, "Marks");
	write_entry(page, MARK_LOW_IPC,
		    "IPC is below the threshold, or the verdict is worth a look.");
	write_entry(page, "~", "An estimate: inferred from something else, not counted.");
	write_entry(page, "?", "After a verdict: likely, but the counts do not prove it.");
	write_entry(page, "-", "No value, which is not the same as zero.");
	write_entry(page, MARK_EXITED,
		    "The task has exited. Such rows are dimmed, like idle ones.");
	write_entry(page, MARK_WATCHED, "The task is watched.");
	write_entry(page, glyph_text(GLYPH_POINTER),
		    "The selected row. In the details, the path to the cause.");
	write_entry(page, glyph_text(GLYPH_METER_STALLED),
		    "In the CPU meter: busy time that was stalled in the back end.");
}

static void write_replay(struct page *page)
{
	page_heading(page, "Keys in a replay");
	write_actions(page, replay_actions);
	page_heading(page, "The timeline");
	write_entry(page, glyph_text(GLYPH_PLAYHEAD), "The sample that is shown.");
	write_entry(page, MARK_PEAK, "One of the worst stalls.");
	write_entry(page, glyph_text(GLYPH_SPARK + SPARK_LEVELS / 2),
		    "The higher, the more CPU time was stalled.");
	write_entry(page, glyph_text(GLYPH_BAR_EMPTY), "Stalls were not counted.");
}

static void write_absences(struct page *page)
{
	static const char *const meanings[] = {
		[QUALITY_TOO_FEW] = "The task ran too little for a ratio to mean anything.",
		[QUALITY_PENDING] =
			"Not counted yet: counters are attached once a task is seen to run.",
		[QUALITY_NOT_SCHEDULED] =
			"The kernel found no free counter. Another tool may hold them.",
		[QUALITY_NO_DESCRIPTORS] =
			"Busier tasks took the file descriptors. Raise ulimit -n.",
		[QUALITY_IMPLAUSIBLE] = "The counts contradict each other.",
		[QUALITY_DENIED] =
			"You may not count this task. stalltop doctor says what would allow it.",
		[QUALITY_UNSUPPORTED] = "This CPU, VM or kernel does not offer the event.",
	};

	page_heading(page, "Why a value is absent");
	for (enum quality reason = QUALITY_TOO_FEW; reason < ARRAY_LENGTH(meanings); reason++)
		write_entry(page, quality_label(reason), meanings[reason]);
}

static void write_cost(struct page *page, const char *term, struct value value,
		       enum number_format format, const char *unit)
{
	char buffer[CELL_TEXT_SIZE];
	char *meaning = xasprintf("%s %s",
				  cell_format(&(struct column){ .format = format },
					      &(struct cell){ .value = value }, buffer),
				  unit);

	write_entry(page, term, meaning);
	free(meaning);
}

static void write_overhead(struct page *page, const struct view_state *state)
{
	const struct table *table = state->table;
	const struct overhead *monitor = &table->summary.monitor;

	page_heading(page, state->source ? "What stalltop costs now" : "What recording cost");
	write_entry(page, "Engine",
		    table->snapshot->engine == ENGINE_BPF
			    ? "bpf: counters on each CPU, charged to tasks at every switch"
			    : "task: counters on the tasks that run, or in their view on the CPUs");
	write_cost(page, "%CPU", monitor->cpu_pct, FORMAT_FIXED2, "of the 100 that one CPU has");
	write_cost(page, "CPU time", monitor->cpu_ms, FORMAT_FIXED1, "ms in the last refresh");
	write_cost(page, "Memory", monitor->resident_bytes, FORMAT_BYTES, "resident");
	write_cost(page, "Switches slowed", monitor->instrumented_switches_per_s, FORMAT_COUNT,
		   "a second: counters add to each context switch that they cover");
}

static void write_help(struct page *page, const struct ui *ui)
{
	const struct view_state *state = &ui->state;
	const struct snapshot *snapshot = state->table ? state->table->snapshot : NULL;
	const struct column *column;
	const struct verdict *verdict;
	const struct screen *screen;

	if (!state->source)
		write_replay(page);
	page_heading(page, "Keys");
	write_actions(page, table_actions);
	write_actions(page, global_actions);
	page_heading(page, "Keys in the details");
	write_entry(page, "Up Down PgUp PgDn", "Scroll");
	write_actions(page, detail_actions);
	page_heading(page, "Keys for choosing columns");
	write_entry(page, "Letters", "Search the available columns");
	write_actions(page, setup_actions);
	if (snapshot && snapshot->notes.count > 0)
		page_heading(page, "What limits the figures now");
	for (size_t i = 0; snapshot && i < snapshot->notes.count; i++)
		page_paragraph(page, 1, ROLE_NOTE, snapshot->notes.list[i].text);
	if (snapshot)
		write_overhead(page, state);
	page_heading(page, "Columns on this screen");
	for (size_t i = 0; i < state->column_count; i++)
		write_column(page, state->columns[i]);
	page_heading(page, "Verdicts");
	for (size_t i = 0; (verdict = catalog_verdict(state->catalog, i)); i++)
		write_entry(page, verdict->label, verdict->help);
	write_marks(page);
	write_absences(page);
	page_heading(page, "Screens");
	for (size_t i = 0; (screen = catalog_screen(state->catalog, i)); i++)
		write_entry(page, screen->id, screen->help);
	page_heading(page, "Other columns");
	for (size_t i = 0; (column = catalog_column(state->catalog, i)); i++)
		if (!is_on_screen(state, column))
			write_column(page, column);
}

void help_open(struct ui *ui, int key)
{
	(void)key;
	reader_open(ui, PACKAGE_STRING " help", write_help);
}
