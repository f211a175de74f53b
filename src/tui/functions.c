/* The functions of the inspected row: a pane with all of them, and a section with the first few. */
#include <string.h>

#include "header.h"
#include "layout.h"
#include "panes.h"
#include "reader.h"
#include "sections.h"

#define SHARE_WIDTH 8
#define BAR_WIDTH 10
#define OBJECT_WIDTH 20
#define WIDE_ENOUGH 70 /* For the bar and the object. */
#define NAME_MAX_WIDTH 64
#define TITLE_NAME_WIDTH 32
#define PANE_MAX_LINES 3
#define SECTION_MAX_FUNCTIONS 5
#define MIN_SHOWN_PCT 1
#define WAITING_PCT 30 /* Of its own time, for a function to be one that waits. */

struct functions_pane {
	struct scrolling_pane base;
	bool over_details;
};

/* Until the next refresh, the snapshot has that of the row that was inspected before. */
static bool is_current(const struct inspection *inspection)
{
	return task_id_compare(&inspection->snapshot->profiled, &inspection->id) == 0;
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

static bool waits(const struct shares *shares)
{
	return value_known(shares->est_memory_pct) && shares->est_memory_pct.number >= WAITING_PCT;
}

static void write_field(struct painter *painter, enum role role, const char *text)
{
	struct painter field = painter_take(painter, SHARE_WIDTH - 1);

	painter_right(&field, role, text);
	painter_take(painter, 1);
}

static void write_percent(struct painter *painter, enum role role, struct value value, int decimals)
{
	char text[CELL_TEXT_SIZE] = "-";

	if (value_known(value))
		snprintf(text, sizeof(text), "%s%.*f%%", estimate_mark(value), decimals,
			 value.number);
	write_field(painter, value_known(value) ? role : ROLE_MUTED, text);
}

static void write_shares(struct painter *painter, enum role role, enum profile_basis basis,
			 const struct shares *shares)
{
	write_percent(painter, role, shares->time_pct, 1);
	if (basis == PROFILE_MISSES)
		write_percent(painter, role, shares->llc_misses_pct, 1);
	if (basis == PROFILE_ESTIMATE)
		write_percent(painter, waits(shares) && role != ROLE_MUTED ? ROLE_ALARM : role,
			      shares->est_memory_pct, 0);
}

/* The bar stands beside the time that it shows. In a narrow window it has no room, nor has the
 * object. */
struct places {
	struct painter bar, shares, name, object;
};

static struct places divide(struct painter painter, int width, enum profile_basis basis)
{
	const bool wide = width >= WIDE_ENOUGH;
	struct places places;

	painter_take(&painter, wide);
	places.bar = painter_take(&painter, wide ? BAR_WIDTH : 0);
	places.shares =
		painter_take(&painter, (basis == PROFILE_TIME_ONLY ? 1 : 2) * SHARE_WIDTH + 1);
	places.name =
		painter_take(&painter, min_int(painter_room(&painter) - (wide ? OBJECT_WIDTH : 0),
					       NAME_MAX_WIDTH));
	painter_take(&painter, wide ? 2 : painter_room(&painter));
	places.object = painter;
	return places;
}

static void write_titles(struct painter painter, int width, enum role role,
			 enum profile_basis basis)
{
	struct places places = divide(painter, width, basis);

	write_field(&places.shares, role, "TIME");
	if (basis != PROFILE_TIME_ONLY)
		write_field(&places.shares, role, basis == PROFILE_MISSES ? "MISSES" : "~MEMORY");
	painter_text(&places.name, role, "FUNCTION");
	painter_whole(&places.object, role, "OBJECT");
}

static void write_function(struct page *page, enum profile_basis basis,
			   const struct profile_function *function)
{
	struct places places = divide(page_next_line(page), page->area.width, basis);

	write_shares(&places.shares, ROLE_TEXT, basis, &function->shares);
	if (painter_room(&places.bar) > 0)
		painter_bar(&places.bar, waits(&function->shares) ? ROLE_BAR_STALLED : ROLE_BAR,
			    function->shares.time_pct.number, BAR_WIDTH);
	painter_text(&places.name, ROLE_STRONG, function->name);
	if (painter_room(&places.object) > 0 && strcmp(function->name, function->object) != 0)
		painter_text(&places.object, ROLE_TEXT, basename(function->object));
}

static void write_lines(struct page *page, enum profile_basis basis,
			const struct profile_function *function)
{
	for (size_t i = 0; i < function->line_count && i < PANE_MAX_LINES; i++) {
		const struct profile_line *line = &function->lines[i];

		if (line->shares.time_pct.number < MIN_SHOWN_PCT)
			return;

		struct places places = divide(page_next_line(page), page->area.width, basis);

		write_shares(&places.shares, ROLE_MUTED, basis, &line->shares);
		painter_printf(&places.name, ROLE_MUTED, "  %s:%u", basename(line->file),
			       line->number);
	}
}

void section_functions(struct page *page, const struct inspection *inspection)
{
	const struct profile *profile = profile_of(inspection);
	bool waiting = false;
	size_t count = 0, shown = 0;

	for (; profile && count < profile->function_count &&
	       profile->functions[count].shares.time_pct.number >= MIN_SHOWN_PCT;
	     count++)
		waiting |= waits(&profile->functions[count].shares);
	if (count == 0 && is_loading(inspection))
		page_heading(page, "Loading function names...");
	if (count == 0)
		return;
	page_heading(page,
		     waiting ? "Functions that wait (f for all)" : "Busiest functions (f for all)");
	if (is_loading(inspection))
		page_paragraph(page, 1, ROLE_NOTE, "Loading names for newer samples...");
	write_titles(page_next_line(page), page->area.width, ROLE_MUTED, profile->basis);
	for (size_t i = 0; i < count && shown < SECTION_MAX_FUNCTIONS; i++) {
		if (!waiting || waits(&profile->functions[i].shares)) {
			write_function(page, profile->basis, &profile->functions[i]);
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

/* Returns the line after the last. */
static int write_list(struct page page, const struct inspection *inspection)
{
	const struct profile *profile = profile_of(inspection);

	if (!profile || profile->function_count == 0) {
		page_paragraph(&page, 1, ROLE_NOTE, why_none(inspection));
		return page.line;
	}
	for (size_t i = 0; i < profile->function_count; i++) {
		write_function(&page, profile->basis, &profile->functions[i]);
		write_lines(&page, profile->basis, &profile->functions[i]);
	}
	page.line++;
	page_paragraph(&page, 1, ROLE_MUTED, profile_legend(profile->basis));
	for (size_t i = 0; i < profile->notes.count; i++)
		page_paragraph(&page, 1, ROLE_NOTE, profile->notes.list[i].text);
	return page.line;
}

static void draw_title(struct painter painter, const struct inspection *inspection)
{
	const struct profile *profile = profile_of(inspection);
	const struct task_id *task = &inspection->id;
	const char *name = inspection_cell(inspection, "name").text;
	char id[PHRASE_SIZE];
	char samples[PHRASE_SIZE] = "";

	snprintf(id, sizeof(id), "Functions of %s %d", task->tid ? "TID" : "PID",
		 task->tid ? task->tid : task->pid);
	if (profile && is_loading(inspection))
		snprintf(samples, sizeof(samples), "loading names for newer samples");
	else if (profile)
		snprintf(samples, sizeof(samples), "%.0f recent samples", profile->samples);

	const struct part parts[] = {
		{ id, ROLE_TEXT, 4, 0 },
		{ name ? name : "", ROLE_STRONG, 3, TITLE_NAME_WIDTH },
		{ inspection->presence == PRESENCE_EXITED ? "exited" : "", ROLE_ALARM, 2, 0 },
		{ samples, ROLE_TEXT, 1, 0 },
	};

	painter.selected = true;
	painter_fill(painter, ROLE_TEXT);
	painter_take(&painter, 1);
	painter_parts(painter, parts, ARRAY_LENGTH(parts));
}

static void draw(struct pane *pane, struct ui *ui, struct area body)
{
	struct scroll *scroll = &((struct scrolling_pane *)pane)->scroll;
	const struct inspection *inspection = &ui->state.inspection;
	const struct profile *profile = profile_of(inspection);
	const struct area list = area_below(body, 2);

	draw_title(painter_at(body, 0), inspection);
	if (profile && profile->function_count > 0)
		write_titles(painter_at(body, 1), body.width, ROLE_ACCENT, profile->basis);
	scroll_fit(scroll, list.height,
		   write_list((struct page){ { .width = list.width }, 0 }, inspection));
	write_list((struct page){ list, -scroll->top }, inspection);
}

static bool take_input(struct pane *pane, struct ui *ui, const struct input *input)
{
	if (input->key == 'f')
		ui_pop(ui);
	else if (input_asks_for_help(input))
		help_open(ui, input->key);
	else
		return scrolling_pane_input(pane, ui, input);
	return true;
}

static void release(struct pane *pane, struct ui *ui)
{
	ui->state.query.cursor.source_lines = false;
	if (((const struct functions_pane *)pane)->over_details)
		view_state_apply(&ui->state);
	else
		view_state_end_inspection(&ui->state);
}

void functions_open(struct ui *ui, int key)
{
	static const struct pane_ops ops = {
		.actions = scrolling_pane_actions,
		.opaque = true,
		.hides_header = true,
		.draw = draw,
		.draw_status = scrolling_pane_status,
		.input = take_input,
		.release = release,
	};
	struct view_state *state = &ui->state;
	const bool over_details = state->inspection.snapshot != NULL;
	const struct row *row = view_state_selected(state);
	const bool task =
		over_details ? state->inspection.kind == ROW_TASK : row && row->kind == ROW_TASK;

	(void)key;
	if (ui_refuse_in_replay(ui, "Listing functions"))
		return;
	if (!task || (!over_details && !view_state_inspect(state))) {
		ui_say(ui, "Select a process or a thread to see its functions.");
		return;
	}
	state->query.cursor.source_lines = true;
	view_state_apply(state);

	struct functions_pane *pane = xcalloc(1, sizeof(*pane));

	*pane = (struct functions_pane){ .base.pane.ops = &ops, .over_details = over_details };
	ui_push(ui, &pane->base.pane);
}
