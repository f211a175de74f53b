/* The lines above the table: the machine, how it is measured, and what is being shown. */
#include <math.h>
#include <string.h>

#include "panes.h"
#include "stalltop/base/clock.h"
#include "stalltop/export/output.h"

#define PHRASE_SIZE 320
#define TABLE_MIN_LINES 4
#define SENTENCE_MAX_LINES 3
#define METER_MIN_WIDTH 6
#define METER_MAX_WIDTH 50
#define PIDS_NAMED 4
#define STEAL_MIN_SHARE 0.02

/* Appends to a buffer of PHRASE_SIZE bytes, with `separator` first unless the buffer is empty. */
PRINTF_LIKE(3, 4)
static void append(char *phrase, const char *separator, const char *format, ...)
{
	size_t length = strlen(phrase);
	va_list arguments;

	if (length > 0)
		text_copy(phrase + length, PHRASE_SIZE - length, separator);
	length = strlen(phrase);
	va_start(arguments, format);
	vsnprintf(phrase + length, PHRASE_SIZE - length, format, arguments);
	va_end(arguments);
}

/* Shorter forms drop the noun and then the reason, but keep the pointer to stalltop doctor. */
const char *header_counters(struct ui *ui, const struct snapshot *snapshot, int room)
{
	const struct plan *plan = snapshot->plan;
	const char *kind =
		plan->counters == COUNTERS_PROC ? "/proc" : counters_name(plan->counters);
	const char *noun = plan->counters == COUNTERS_PROC ? " only" : " counters";
	char phrase[PHRASE_SIZE];

	for (int brevity = 0; brevity < 3; brevity++) {
		snprintf(phrase, sizeof(phrase), "%s%s", kind, brevity == 0 ? noun : "");
		if (snapshot->engine == ENGINE_BPF)
			append(phrase, ", ", "%s", engine_name(snapshot->engine));
		if (plan->counters == COUNTERS_HARDWARE) {
			append(phrase, ", ", "%s", plan->kernel_mode ? "user+kernel" : "user only");
		} else if (plan->fallback != FALLBACK_CHOSEN) {
			if (plan->reason[0] && brevity < 2)
				append(phrase, ": ", "%s", plan->reason);
			append(phrase, " ", "(stalltop doctor)");
		}
		if (text_width(phrase) <= room)
			break;
	}
	return arena_strdup(&ui->scratch, phrase);
}

static void draw_machine(struct ui *ui, struct painter painter)
{
	const struct view_state *state = &ui->state;
	const struct machine *machine = metrics_machine(state->metrics);
	const struct table *table = state->table;
	const unsigned cpus = table ? table->snapshot->system.cpu_count : machine->cpu_count;
	const char *processor = machine->cpu_name;
	char cores[PHRASE_SIZE] = "";
	const char *speed = "", *speeds = "";

	for (unsigned i = 0; i < machine->core_type_count; i++)
		if (metrics_core_name(state->metrics, i))
			append(cores, " + ", "%s", metrics_core_name(state->metrics, i));
	if (cores[0])
		processor = processor[0] ? ui_format(ui, "%s (%s)", processor, cores) : cores;
	if (table && value_known(table->summary.ghz))
		speed = ui_format(ui, "%s%.1f GHz", value_mark(table->summary.ghz),
				  table->summary.ghz.number);
	if (speed[0] && machine->nominal_ghz > 0)
		speeds = ui_format(ui, "%s (nominal %.1f)", speed, machine->nominal_ghz);

	struct title_field fields[] = {
		{ "stalltop", ROLE_ACCENT, 5, 0 },
		{ state->source ? machine->hostname : "", ROLE_STRONG, 4, HOST_MAX_WIDTH },
		{ processor, ROLE_TEXT, 1, 0 },
		{ ui_format(ui, "%u CPU%s", cpus, cpus == 1 ? "" : "s"), ROLE_TEXT, 3, 0 },
		{ speeds[0] ? speeds : speed, ROLE_TEXT, 2, 0 },
	};
	const struct painter nowhere = { 0 };

	/* If the processor's full name does not fit, its microarchitecture says the most. */
	if (painter_title(nowhere, fields, ARRAY_LENGTH(fields)) > painter_room(&painter))
		fields[2].text = cores;
	if (painter_title(nowhere, fields, ARRAY_LENGTH(fields)) - text_width(cores) >
	    painter_room(&painter))
		fields[4].text = speed;
	painter_title(painter, fields, ARRAY_LENGTH(fields));
}

static void draw_title(struct ui *ui, struct painter painter)
{
	if (ui->state.table) {
		const struct snapshot *snapshot = ui->state.table->snapshot;
		const enum role role =
			snapshot->plan->counters == COUNTERS_HARDWARE ? ROLE_GOOD : ROLE_NOTE;
		const int room = painter_room(&painter) - text_width("stalltop  ");

		if (painter_right(&painter, role, header_counters(ui, snapshot, room)))
			painter.end--;
	}
	draw_machine(ui, painter);
}

static void draw_meter(struct painter *painter, int width, double busy_share,
		       struct value stalled_pct)
{
	const double busy_width = fmin(fmax(busy_share, 0), 1) * width;
	const double stalled_share = value_known(stalled_pct) ? stalled_pct.number / 100 : 0;
	const int busy = (int)lround(busy_width);
	const int stalled = clamp_int((int)lround(busy * stalled_share), 0, busy);

	painter_text(painter, ROLE_MUTED, "[");
	painter_repeat(painter, ROLE_BAR, GLYPH_METER_WORKING, busy - stalled);
	painter_repeat(painter, ROLE_BAR_STALLED, GLYPH_METER_STALLED, stalled);
	painter_repeat(painter, ROLE_FADED, GLYPH_BAR_EMPTY, width - busy);
	painter_text(painter, ROLE_MUTED, "]  ");
}

static void draw_load(struct ui *ui, struct painter painter)
{
	const struct table *table = ui->state.table;
	const struct summary *summary = &table->summary;
	const struct system_sample *system = &table->snapshot->system;
	const unsigned capacity = 100 * system->cpu_count;
	const struct load_line load = output_load_line(table, snprintf(NULL, 0, "%u", capacity));
	const char *stalled = load.stalled[0] ? ui_format(ui, "%s  ", load.stalled) : "";
	char steal[PHRASE_SIZE] = "";
	char rest[PHRASE_SIZE] = "";

	if (value_known(system->steal_share) && system->steal_share.number >= STEAL_MIN_SHARE)
		append(steal, "", "steal %.0f%%  ", 100 * system->steal_share.number);
	if (load.ipc[0])
		append(rest, "", "%s", load.ipc);
	else
		append(rest, "", "%u processes", system->process_count);
	if (table->query->stamps.numbered)
		append(rest, "  ", "refresh %lu", table->refresh);
	if (table->query->stamps.epoch)
		append(rest, "  ", "epoch %lld",
		       (long long)(table->snapshot->wall_time_ns / NS_PER_S));
	if (!painter_whole(&painter, ROLE_STRONG, ui_format(ui, "%s  ", load.busy)))
		return;

	/* Round up, so that the meter keeps its length when a figure gains a digit. */
	const int figures = text_width(stalled) + text_width(steal) + text_width(rest);
	const int room = painter_room(&painter) - (figures + 7) / 4 * 4;

	if (room >= METER_MIN_WIDTH && value_known(summary->cpu_pct) && capacity > 0)
		draw_meter(&painter, MIN(room, METER_MAX_WIDTH), summary->cpu_pct.number / capacity,
			   summary->backend_pct);
	painter_whole(&painter, ROLE_BAR_STALLED, stalled);
	painter_whole(&painter, ROLE_WARNING, steal);
	painter_whole(&painter, ROLE_STRONG, rest);
}

/* Wraps the text if it fits in `limit` lines, and otherwise cuts it. Returns the lines used. */
static int draw_sentence(struct area area, int limit, enum role role, const char *text)
{
	if (!text || !text[0] || limit < 1)
		return 0;
	if (painter_count_lines(area.width, text) <= limit)
		return painter_paragraph(area, 0, role, text);
	painter_line(area, 0, role, text);
	return 1;
}

/* Remembers the last name, because in a replay the user may have no task in this sample. */
static const char *user_name(const struct view_state *state, uid_t uid)
{
	static char name[64];
	static uid_t named;
	const char *known = state->table ? snapshot_user_name(state->table->snapshot, uid) : NULL;

	if (known)
		text_copy(name, sizeof(name), known);
	else if (!name[0] || named != uid)
		snprintf(name, sizeof(name), "%u", (unsigned)uid);
	named = uid;
	return name;
}

static void describe_tasks(char *phrase, const struct task_filter *filter, const char *name_label,
			   const char *pid_label)
{
	if (filter->name[0])
		append(phrase, "  ", "%s: %s", name_label, filter->name);
	if (filter->pid_count > 0)
		append(phrase, "  ", "%s: %d", pid_label, filter->pids[0]);
	for (size_t i = 1; i < filter->pid_count && i < PIDS_NAMED; i++)
		append(phrase, ",", "%d", filter->pids[i]);
	if (filter->pid_count > PIDS_NAMED)
		append(phrase, " ", "and %zu more", filter->pid_count - PIDS_NAMED);
}

static void describe_filters(char *phrase, const struct view_state *state)
{
	const struct query *query = &state->query;
	const struct task_filter *filter = &query->filter;

	if (query->cursor.follow)
		append(phrase, "  ", "following: %s%s", state->followed,
		       view_state_selected(state) ? "" : ", gone");
	if (query->text[0])
		append(phrase, "  ", "filter: %s", query->text);
	if (filter->by_user)
		append(phrase, "  ", "user: %s", user_name(state, filter->uid));
	if (state->in_members)
		append(phrase, "  ", "%s: %s (Esc leaves)", query->program ? "program" : "cgroup",
		       state->entered_name);
	if (filter->cgroup[0] && (!state->in_members || query->program))
		append(phrase, "  ", "cgroup: %s", filter->cgroup);
	describe_tasks(phrase, filter, "name", "pid");
	describe_tasks(phrase, &query->watch, "watch", "watch");
	if (filter->launched)
		append(phrase, "  ", "launched only");
	if (query->flagged)
		append(phrase, "  ", "flagged only");
	if (query->top > 0)
		append(phrase, "  ", "top %zu", query->top);
	if (query->idle)
		append(phrase, "  ", "with idle");
	if (query->sticky)
		append(phrase, "  ", "with exited");
}

static void draw_tabs(struct ui *ui, struct painter *painter)
{
	static const char *const titles[VIEW_COUNT] = { "Processes", "Threads", "Cgroups", "CPUs",
							"Programs" };

	for (enum view_kind view = 0; view < VIEW_COUNT; view++) {
		const int key = '1' + (int)view;
		const int start = painter->x;

		painter_printf(painter, view == ui->state.query.view ? ROLE_TAB : ROLE_MUTED,
			       " %c %s ", key, titles[view]);
		if (!ui->top->below)
			ui_add_button(ui, start, painter, key);
	}
}

/* Filters take a line of their own if they do not fit beside the tabs. Returns the lines used. */
static int draw_choices(struct ui *ui, struct area area)
{
	const struct query *query = &ui->state.query;
	struct painter painter = painter_at(area, 0);
	char filters[PHRASE_SIZE] = "";
	const char *screen = query->column_count > 0 ? "custom" : query->screen->id;

	describe_filters(filters, &ui->state);
	draw_tabs(ui, &painter);
	painter_right(&painter, ROLE_MUTED, ui_format(ui, " screen: %s", screen));
	painter_take(&painter, 1);
	if (painter_whole(&painter, ROLE_WARNING, filters))
		return 1;
	painter_line(area, 1, ROLE_WARNING, filters);
	return 2;
}

/* Returns how to get the evidence against the culprit, or NULL. A member of a swarm has too little
 * of its own, so there the way leads through the programs view. */
static const char *hint_for_culprit(const struct view_state *state)
{
	const struct table *table = state->table;
	const struct row *row = view_state_selected(state);
	const struct frame_row *culprit = frame_find(table->frame, &table->summary.culprit);

	if (table->view != VIEW_PROGRAMS && culprit && culprit->id.kind != ROW_CPU &&
	    !(culprit->task &&
	      culprit->verdict_result.verdict == table->summary.accused.verdict_result.verdict))
		return "Key 5 shows it.";
	return row && row_id_compare(&row->source->id, &table->summary.culprit) == 0
		       ? "Enter shows why."
		       : NULL;
}

/* Adds the hint if that needs no extra line. Returns the lines used. */
static int draw_summary(struct ui *ui, struct area area)
{
	const struct summary *summary = &ui->state.table->summary;
	const int limit = MIN(area.height, SENTENCE_MAX_LINES);

	if (!summary->has_culprit)
		return draw_sentence(area, limit, summary->throttled ? ROLE_ALARM : ROLE_TEXT,
				     summary->sentence);

	const char *hint = hint_for_culprit(&ui->state);
	const char *hinted = ui_format(ui, "%s %s", summary->sentence, hint ? hint : "");
	const int lines = painter_count_lines(area.width, summary->sentence);

	if (!ui->top->below && hint && lines <= limit &&
	    painter_count_lines(area.width, hinted) == lines)
		painter_paragraph(area, 0, ROLE_MUTED, hinted);
	return draw_sentence(area, limit, ROLE_ALARM, summary->sentence);
}

/* Draws the load, the summary and as many notes as fit. Returns the lines used. */
static int draw_findings(struct ui *ui, struct area area)
{
	const struct table *table = ui->state.table;
	struct painter painter = painter_at(area, 0);
	int used = 1;

	if (area.height < 1)
		return 0;
	/* The time of the snapshot shows how old the figures are, and needs no timer. */
	if (area.width >= 80 && !ui->player.playback &&
	    painter_right(&painter, ROLE_MUTED,
			  ui_format_time(ui, table->snapshot->wall_time_ns, TIME_OF_DAY)))
		painter.end--;
	draw_load(ui, painter);
	used += draw_summary(ui, area_below(area, used));
	for (size_t i = 0; i < table->snapshot->notes.count; i++)
		if (!table->summary.throttled || !note_is_on_quota(&table->snapshot->notes.list[i]))
			used += draw_sentence(area_below(area, used), area.height - used, ROLE_NOTE,
					      table->snapshot->notes.list[i].text);
	return used;
}

int header_draw(struct ui *ui, struct area area)
{
	const struct table *table = ui->state.table;
	struct area header = area;
	int used = 1;

	/* Take up to four lines or a third of the screen, but leave the table its minimum. */
	header.height = clamp_int(area.height - TABLE_MIN_LINES, area.height > 2 || !table,
				  MAX(area.height / 3 + 1, 4));
	draw_title(ui, painter_at(header, 0));
	if (!table)
		return used + draw_sentence(area_below(area, used), 1, ROLE_MUTED,
					    ui->player.playback ? "No sample can be read."
								: "Measuring...");

	struct area findings = area_below(header, used);

	findings.height--;
	used += draw_findings(ui, findings);
	header.height = MIN(header.height + (header.height > 1), area.height);
	used += draw_choices(ui, area_below(header, used));
	return MIN(used, header.height);
}
