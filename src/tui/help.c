/* The help, which is generated from the action tables and the catalog, and the list of messages. */
#include "panes.h"

#define READER_MAX_WIDTH 110 /* Longer lines are hard to read. */

/* A pane with only a title and a report, which is built again for each drawing. */
struct reader_pane {
	struct pane pane;
	const char *title;
	void (*build)(struct report *report, struct ui *ui);
};

static void draw(struct pane *pane, struct ui *ui, struct area body)
{
	const struct reader_pane *reader = (const struct reader_pane *)pane;
	struct area text = area_indent(area_below(body, 1), 1);
	struct painter painter = painter_at(body, 0);
	struct report *report = report_new();

	text.width = MIN(text.width, READER_MAX_WIDTH);
	reader->build(report, ui);
	text_pane_draw(pane, text, 0, report);
	report_free(report);

	painter_fill(painter, ROLE_HEADING);
	painter_printf(&painter, ROLE_HEADING, " %s ", reader->title);
	painter_right(&painter, ROLE_HEADING, text_pane_position(ui));
}

static bool take_input(struct pane *pane, struct ui *ui)
{
	/* The keys that open these panes also close them. */
	if (!input_asks_for_help(&ui->input) && ui->input.key != 'e')
		return text_pane_input(pane, ui);
	ui_close_pane(ui);
	return true;
}

static void open_reader(struct ui *ui, const char *title,
			void (*build)(struct report *, struct ui *))
{
	static const struct pane_ops ops = {
		.actions = text_pane_actions,
		.hides_header = true,
		.draw = draw,
		.input = take_input,
	};
	struct reader_pane *reader = ui_open_pane(ui, &ops, sizeof(*reader));

	reader->title = title;
	reader->build = build;
}

static void add_entry(struct report *section, const char *term, const char *meaning)
{
	report_words(section, arena_printf(section->arena, " %s", term), "%s",
		     meaning ? meaning : "");
}

static void add_actions(struct report *section, const struct action *actions)
{
	for (const struct action *action = actions; action->run; action++) {
		const char *keys = input_key_name(action->keys[0], section->arena);

		for (size_t i = 1; i < ACTION_MAX_KEYS && action->keys[i]; i++)
			keys = arena_printf(section->arena, "%s %s", keys,
					    input_key_name(action->keys[i], section->arena));
		if (action->help)
			add_entry(section, keys, action->help);
	}
}

static void add_column(struct report *section, const struct column *column)
{
	add_entry(section, column->title,
		  arena_printf(section->arena, "%s [%s]", column->help, column->id));
}

static void add_marks(struct report *report)
{
	struct report *section = report_section(report, NULL, "Marks");

	add_entry(section, MARK_LOW_IPC,
		  "IPC is below the threshold, or the verdict or the limit is worth a look.");
	add_entry(section, "~", "An estimate: inferred from something else, not counted.");
	add_entry(section, "?", "After a verdict: likely, but the counts do not prove it.");
	add_entry(section, "-", "No value, which is not the same as zero.");
	add_entry(section, MARK_EXITED,
		  "The task has exited. Such rows are dimmed, like idle ones.");
	add_entry(section, MARK_WATCHED, "The task is watched.");
	add_entry(section, glyph_text(GLYPH_POINTER),
		  "The selected row. In the details, the path to the cause.");
	add_entry(section, glyph_text(GLYPH_METER_STALLED),
		  "In the CPU meter: busy time that was stalled in the back end.");
}

static void add_replay(struct report *report)
{
	struct report *section = report_section(report, NULL, "Keys in a replay");

	add_actions(section, replay_actions);
	section = report_section(report, NULL, "The timeline");
	add_entry(section, glyph_text(GLYPH_PLAYHEAD), "The sample that is shown.");
	add_entry(section, MARK_PEAK, "One of the worst stalls.");
	add_entry(section, glyph_text(GLYPH_SPARK + SPARK_LEVELS / 2),
		  "The higher, the more CPU time was stalled.");
	add_entry(section, glyph_text(GLYPH_BAR_EMPTY), "Stalls were not counted.");
}

static void add_absences(struct report *report)
{
	static const char *const meanings[] = {
		[QUALITY_TOO_FEW] =
			"The task ran too little, or switches too often, for enough of it to be counted.",
		[QUALITY_PENDING] =
			"Not counted yet: counters are attached once a task is seen to run.",
		[QUALITY_NOT_SCHEDULED] =
			"The kernel found no free counter. Another tool may hold them.",
		[QUALITY_NO_DESCRIPTORS] =
			"Busier tasks took the file descriptors. Raise ulimit -n.",
		[QUALITY_IMPLAUSIBLE] = "The counts contradict each other.",
		[QUALITY_GUEST_EXCLUDED] =
			"It runs a virtual machine, and the counters leave out the guest's work.",
		[QUALITY_DENIED] =
			"You may not count this task. stalltop doctor says what would allow it.",
		[QUALITY_UNSUPPORTED] = "This CPU, VM or kernel does not offer the event.",
	};
	struct report *section = report_section(report, NULL, "Why a value is absent");

	for (enum quality reason = QUALITY_TOO_FEW; reason < ARRAY_LENGTH(meanings); reason++)
		add_entry(section, quality_label(reason), meanings[reason]);
}

static void add_cost(struct report *section, const char *term, struct value value,
		     enum number_format format, const char *unit)
{
	char buffer[CELL_TEXT_SIZE];

	add_entry(section, term,
		  arena_printf(section->arena, "%s %s", value_format(format, value, buffer), unit));
}

static void add_overhead(struct report *report, const struct view_state *state)
{
	const struct table *table = state->table;
	const struct overhead *monitor = &table->summary.monitor;
	struct report *section = report_section(
		report, NULL, state->source ? "What stalltop costs now" : "What recording cost");

	add_entry(section, "Engine",
		  table->snapshot->engine == ENGINE_BPF
			  ? "bpf: counters on each CPU, charged to tasks at every switch"
			  : "task: counters on the tasks that run, or in their view on the CPUs");
	add_cost(section, "%CPU", monitor->cpu_pct, FORMAT_FIXED2, "of the 100 that one CPU has");
	add_cost(section, "CPU time", monitor->cpu_ms, FORMAT_FIXED1, "ms in the last refresh");
	add_cost(section, "Memory", monitor->resident_bytes, FORMAT_BYTES, "resident");
	add_cost(section, "Switches slowed", monitor->instrumented_switches_per_s, FORMAT_COUNT,
		 "a second: counters add to each context switch that they cover");
	if (!value_known(monitor->switch_cost_us))
		return;
	add_cost(section, "Cost of a switch", monitor->switch_cost_us, FORMAT_FIXED1,
		 "us more with counters, as timed at the start");
	add_cost(section, "%CPU in switches", monitor->switch_tax_cpu_pct, FORMAT_FIXED2,
		 "that the counted tasks lose between them");
}

static void build_help(struct report *report, struct ui *ui)
{
	const struct view_state *state = &ui->state;
	const struct snapshot *snapshot = state->table ? state->table->snapshot : NULL;
	const struct column *column;
	const struct verdict *verdict;
	const struct screen *screen;
	struct report *section;

	if (!state->source)
		add_replay(report);
	section = report_section(report, NULL, "Keys");
	add_actions(section, table_actions);
	add_actions(section, global_actions);
	section = report_section(report, NULL, "Keys in the details");
	add_entry(section, "Up Down PgUp PgDn", "Scroll");
	add_actions(section, detail_actions);
	section = report_section(report, NULL, "Keys for choosing columns");
	add_entry(section, "Letters", "Search the available columns");
	add_actions(section, setup_actions);
	if (snapshot) {
		report_notes(report_section(report, NULL, "What limits the figures now"), NULL,
			     REPORT_BULLET, &snapshot->notes);
		add_overhead(report, state);
	}
	section = report_section(report, NULL, "Columns on this screen");
	for (size_t i = 0; i < state->column_count; i++)
		add_column(section, state->columns[i]);
	section = report_section(report, NULL, "Verdicts");
	for (size_t i = 0; (verdict = catalog_verdict(state->catalog, i)); i++)
		add_entry(section, verdict->label, verdict->help);
	section = report_section(report, NULL, "Limits");
	for (enum limit limit = LIMIT_QUOTA; limit < LIMIT_COUNT; limit++)
		add_entry(section, limit_info(limit)->id, limit_info(limit)->help);
	add_marks(report);
	add_absences(report);
	section = report_section(report, NULL, "Screens");
	for (size_t i = 0; (screen = catalog_screen(state->catalog, i)); i++)
		add_entry(section, screen->id, screen->help);
	section = report_section(report, NULL, "Other columns");
	for (size_t i = 0; (column = catalog_column(state->catalog, i)); i++)
		if (!view_state_shows(state, column))
			add_column(section, column);
}

void help_open(struct ui *ui)
{
	open_reader(ui, PACKAGE_STRING " help", build_help);
}

static void build_messages(struct report *report, struct ui *ui)
{
	const struct message_log *log = &ui->message_log;
	const struct notes *warnings = &ui->options->warnings;
	struct report *section = report_section(report, NULL, "At the start");

	for (size_t i = 0; i < warnings->count; i++)
		report_text(section, NULL, REPORT_BULLET, warnings->list[i].text)->style =
			STYLE_WARNING;
	section = report_section(report, NULL, "Since the start");
	if (log->count == 0)
		report_words(section, "", "Nothing has been noted.")->style = STYLE_MUTED;
	if (log->has_dropped)
		report_words(section, "", "Earlier messages have been dropped.")->style =
			STYLE_MUTED;
	for (size_t i = 0; i < log->count; i++) {
		const struct message_log_entry *entry = &log->entries[i];
		const char *time = ui_format_time(ui, entry->wall_time_ns, TIME_OF_DAY);

		report_text(section, NULL, time, entry->text)->style =
			entry->note_id ? STYLE_NOTE : STYLE_PLAIN;
	}
}

void messages_open(struct ui *ui)
{
	open_reader(ui, "Messages", build_messages);
}
