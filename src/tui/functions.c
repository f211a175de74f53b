/* The functions of the inspected row: a pane with all of them, and a section with the first few. */
#include "panes.h"
#include "stalltop/report/profile_report.h"

#define SECTION_MAX_FUNCTIONS 5

/* Until the next refresh, the snapshot has the profile of the row inspected before. */
static bool is_current(const struct inspection *inspection)
{
	if (inspection->row.kind == ROW_PROGRAM)
		return inspection->snapshot->profiled_program == inspection->row.key;
	return inspection->row.kind == ROW_TASK &&
	       task_id_compare(&inspection->snapshot->profiled, &inspection->row.task) == 0;
}

static const struct profile *profile_of(const struct inspection *inspection)
{
	return is_current(inspection) ? inspection->snapshot->profile : NULL;
}

static bool is_loading(const struct inspection *inspection)
{
	const struct profile *profile = profile_of(inspection);

	if (profile)
		return profile->loading;
	return is_current(inspection) && inspection->presence != PRESENCE_EXITED &&
	       inspection->snapshot->profile_quality == QUALITY_PENDING;
}

void functions_add_section(struct report *report, struct ui *ui)
{
	const struct inspection *inspection = &ui->state.inspection;
	const struct profile *profile = profile_of(inspection);
	bool waiting = false;
	size_t count = 0, shown = 0;

	for (; profile && count < profile->function_count &&
	       profile->functions[count].shares.time_pct.number >= PROFILE_REPORT_MIN_PCT;
	     count++)
		waiting |= profile_report_waits(&profile->functions[count].shares);
	if (count == 0 && is_loading(inspection))
		report_words(report_section(report, NULL, NULL), "", "Loading function names...")
			->style = STYLE_HEADING;
	if (count == 0)
		return;

	struct report *section = report_section(report, NULL,
						waiting ? "Functions that wait (f for all)"
							: "Busiest functions (f for all)");

	if (is_loading(inspection))
		report_words(section, "", "Loading names for newer samples...")->style = STYLE_NOTE;

	const struct profile_table table = { report_table(section, NULL), profile->basis,
					     .bars = true };

	for (size_t i = 0; i < count && shown < SECTION_MAX_FUNCTIONS; i++) {
		if (!waiting || profile_report_waits(&profile->functions[i].shares)) {
			profile_report_function(&table, &profile->functions[i]);
			shown++;
		}
	}
}

static const char *why_none(const struct inspection *inspection)
{
	const struct snapshot *snapshot = inspection->snapshot;

	if (snapshot->plan->counters == COUNTERS_PROC)
		return "Sampling takes perf events, which are not in use: see stalltop doctor.";
	if (inspection->presence == PRESENCE_EXITED)
		return "It exited before it was sampled.";
	if (!is_current(inspection))
		return "Sampling...";
	if (is_loading(inspection))
		return "Loading function names...";
	if (snapshot->profile_quality == QUALITY_DENIED)
		return "Sampling it is denied: that takes the same user or root.";
	if (snapshot->profile_quality == QUALITY_NO_DESCRIPTORS)
		return "There are too few file descriptors to sample it: raise ulimit -n.";
	return snapshot->profile ? "No samples yet: it has to run." : "It cannot be sampled.";
}

static void draw_title(struct ui *ui, struct painter painter)
{
	const struct inspection *inspection = &ui->state.inspection;
	const struct profile *profile = profile_of(inspection);
	const char *id = inspection->row.kind == ROW_PROGRAM
				 ? "Functions of the program"
				 : ui_format(ui, "Functions of %s %d",
					     inspection->row.task.tid ? "TID" : "PID",
					     row_id_number(&inspection->row));
	const char *samples = "";

	if (profile && is_loading(inspection))
		samples = "loading names for newer samples";
	else if (profile)
		samples = ui_format(ui, "%.0f recent samples", profile->samples);

	const struct title_field fields[] = {
		{ id, ROLE_TEXT, 4, 0 },
		{ inspection->label, ROLE_STRONG, 3, NAME_MAX_WIDTH },
		{ inspection->presence == PRESENCE_EXITED ? "exited" : "", ROLE_ALARM, 2, 0 },
		{ samples, ROLE_TEXT, 1, 0 },
	};

	painter_title(painter, fields, ARRAY_LENGTH(fields));
}

static void draw(struct pane *pane, struct ui *ui, struct area body)
{
	const struct inspection *inspection = &ui->state.inspection;
	const struct profile *profile = profile_of(inspection);
	struct report *report = report_new();

	draw_title(ui, painter_title_bar(body));
	if (profile && profile->function_count > 0) {
		const struct profile_table table = { report_table(report, NULL), profile->basis,
						     .bars = true, .lines = true };

		for (size_t i = 0; i < profile->function_count; i++)
			profile_report_function(&table, &profile->functions[i]);
		profile_report_notes(report, profile);
	} else {
		report_text(report, NULL, "", why_none(inspection))->style = STYLE_NOTE;
	}
	text_pane_draw(pane, area_indent(area_below(body, 1), 1), 1, report);
	report_free(report);
}

static bool take_input(struct pane *pane, struct ui *ui)
{
	if (ui->input.key == 'f')
		ui_close_pane(ui);
	else if (input_asks_for_help(&ui->input))
		help_open(ui);
	else
		return text_pane_input(pane, ui);
	return true;
}

static void release(struct ui *ui)
{
	ui->state.query.cursor.source_lines = false;
	if (ui->top->below->ops->actions == detail_actions)
		view_state_apply(&ui->state);
	else
		view_state_end_inspection(&ui->state);
}

void functions_open(struct ui *ui)
{
	static const struct pane_ops ops = {
		.actions = text_pane_actions,
		.hides_header = true,
		.draw = draw,
		.shows_position = true,
		.input = take_input,
		.release = release,
	};
	struct view_state *state = &ui->state;
	const bool over_details = state->inspection.snapshot != NULL;
	const struct row *row = view_state_selected(state);
	const enum row_kind kind = over_details ? state->inspection.row.kind
				   : row	? row->source->id.kind
						: ROW_SUM;

	if (ui_refuse_in_replay(ui, "Listing functions"))
		return;
	if ((kind != ROW_TASK && kind != ROW_PROGRAM) ||
	    (!over_details && !view_state_inspect(state))) {
		ui_say(ui, "Select a process, a thread or a program to see its functions.");
		return;
	}
	state->query.cursor.source_lines = true;
	view_state_apply(state);
	ui_open_pane(ui, &ops, sizeof(struct pane));
}
