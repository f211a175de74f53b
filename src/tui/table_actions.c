/* What each key does in the table, including the prompts that some keys open. */
#include <errno.h>
#include <pwd.h>
#include <string.h>

#include "panes.h"
#include "stalltop/base/clock.h"
#include "stalltop/collect/collect.h"

/* Selects the first row that contains the search text, from `start` on and wrapping around. */
static void find_from(struct ui *ui, int start, int step)
{
	struct view_state *state = &ui->state;
	const int count = view_state_row_count(state);

	for (int i = 0; i < count; i++) {
		const int position = (start + i * step + count) % count;

		if (row_contains(state->table->rows[position].source, state->search)) {
			view_state_select(state, position);
			return;
		}
	}
	ui_say(ui, "No row contains '%s'.%s", state->search,
	       state->query.idle ? "" : " Idle tasks are hidden; i in the table adds them.");
}

static void search_changed(struct ui *ui, const char *text)
{
	text_copy(ui->state.search, sizeof(ui->state.search), text);
	if (text[0])
		find_from(ui, 0, 1);
}

static void search_again(struct ui *ui)
{
	const int step = ui->input.key == KEY_UP ? -1 : 1;

	if (ui->state.search[0])
		find_from(ui, ui->state.position + step, step);
	else
		ui_say(ui, "Nothing has been searched for yet.");
}

static void search_cancel(struct ui *ui)
{
	view_state_unpin(&ui->state);
	ui_close_pane(ui);
}

static void ask_search(struct ui *ui)
{
	static const struct action actions[] = {
		{ { KEY_F(3), KEY_DOWN, KEY_UP }, "Next", NULL, search_again },
		{ { KEY_ENTER }, "Done", NULL, ui_close_pane },
		{ { KEY_ESCAPE }, "Cancel", NULL, search_cancel },
		{ .run = NULL },
	};

	prompt_open(ui, "Search", "", actions, search_changed);
}

static void filter_changed(struct ui *ui, const char *text)
{
	text_copy(ui->state.query.text, sizeof(ui->state.query.text), text);
	view_state_apply(&ui->state);
}

static void filter_cancel(struct ui *ui)
{
	filter_changed(ui, "");
	ui_close_pane(ui);
}

static void ask_filter(struct ui *ui)
{
	static const struct action actions[] = {
		{ { KEY_ENTER }, "Done", NULL, ui_close_pane },
		{ { KEY_ESCAPE }, "Clear", NULL, filter_cancel },
		{ .run = NULL },
	};

	prompt_open(ui, "Filter", ui->state.query.text, actions, filter_changed);
}

static bool find_user(const struct ui *ui, const char *name, uid_t *uid)
{
	long long number;

	/* getpwnam() can block, so the names in the snapshot are tried first. */
	if (ui->state.table && snapshot_find_user(ui->state.table->snapshot, name, uid))
		return true;

	const struct passwd *entry = ui->player.playback ? NULL : getpwnam(name);

	if (!entry && (!text_to_integer(name, &number) || number < 0 || number >= (uid_t)-1))
		return false;
	*uid = entry ? entry->pw_uid : (uid_t)number;
	return true;
}

static int accept_user(struct ui *ui, const char *text, struct error *err)
{
	char typed[EDITOR_SIZE];
	uid_t uid = 0;

	text_copy(typed, sizeof(typed), text);

	const char *name = text_next_word(&(char *){ typed });

	if (name && !find_user(ui, name, &uid))
		return error_set(err, -EINVAL, "There is no user '%s'%s", name,
				 ui->player.playback ? " in this sample" : "");
	ui->state.query.filter.by_user = name != NULL;
	ui->state.query.filter.uid = uid;
	view_state_apply(&ui->state);
	return 0;
}

/* Replaces the PIDs or the name in `filter` by what was typed. */
static int set_tasks(struct ui *ui, struct task_filter *filter, const char *text, struct error *err)
{
	struct task_filter typed = *filter;

	typed.pid_count = 0;
	typed.name[0] = '\0';
	typed.by_command = false;
	if (text[strspn(text, " ")] && filter_parse_tasks(&typed, text, err) < 0)
		return err->code;
	if (!ui->player.playback)
		collect_resolve_filter(&typed);
	*filter = typed;
	view_state_apply(&ui->state);
	return 0;
}

static int accept_tasks(struct ui *ui, const char *text, struct error *err)
{
	return set_tasks(ui, &ui->state.query.filter, text, err);
}

static int accept_watch(struct ui *ui, const char *text, struct error *err)
{
	return set_tasks(ui, &ui->state.query.watch, text, err);
}

static int accept_interval(struct ui *ui, const char *text, struct error *err)
{
	double seconds;

	if (!text[0])
		return 0;
	if (text_check_comma(text, err) < 0)
		return err->code;
	if (!text_to_number(text, &seconds) || seconds < INTERVAL_MIN_S || seconds > INTERVAL_MAX_S)
		return error_set(err, -EINVAL, "Give a number of seconds from %g to %g",
				 INTERVAL_MIN_S, INTERVAL_MAX_S);
	ui->state.query.collection.interval_ns = (uint64_t)(seconds * (double)NS_PER_S);
	view_state_apply(&ui->state);
	return 0;
}

static void ask_user(struct ui *ui)
{
	prompt_ask(ui, "User (blank for all)", "Done", accept_user);
}

static void ask_tasks(struct ui *ui)
{
	prompt_ask(ui, "PIDs or name (blank for all)", "Done", accept_tasks);
}

static void ask_watch(struct ui *ui)
{
	prompt_ask(ui, "Watch PIDs or name (blank for none)", "Done", accept_watch);
}

static void ask_interval(struct ui *ui)
{
	if (ui_refuse_in_replay(ui, "Setting the interval"))
		return;
	prompt_ask(ui, "Seconds between refreshes", "Done", accept_interval);
	ui_say(ui, "Refreshing every %g s.", ns_to_seconds(ui->state.query.collection.interval_ns));
}

/* Handles P, M and N, which each stand for a column. */
static void sort_by_key(struct ui *ui)
{
	static const char *const id_columns[VIEW_COUNT] = { "pid", "pid", "cgroup", "cpu", "name" };
	const char *id = ui->input.key == 'P'	? "cpu_pct"
			 : ui->input.key == 'M' ? "llc_misses_per_s"
						: id_columns[ui->state.query.view];
	struct error err;
	const struct column *column = catalog_find_column(ui->state.catalog, id, &err);

	if (column)
		view_state_sort_by(&ui->state, column, false);
	else
		ui_say(ui, "%s", err.message);
}

static void sort_by_neighbour(struct ui *ui)
{
	struct view_state *state = &ui->state;
	const int count = (int)state->column_count;
	/* If the chosen column cannot be filled, move on from it, not from its substitute. */
	const struct column *current =
		view_state_shows(state, state->query.sort) ? state->query.sort : state->sorted;

	for (int i = 0; i < count; i++) {
		const int next = i + (ui->input.key == '<' ? -1 : 1);

		if (state->columns[i] == current && next >= 0 && next < count) {
			view_state_sort_by(state, state->columns[next], false);
			return;
		}
	}
}

static void reverse_order(struct ui *ui)
{
	view_state_sort_by(&ui->state, ui->state.query.sort, !ui->state.query.reverse);
}

static void toggle(struct ui *ui, bool *setting)
{
	*setting = !*setting;
	view_state_apply(&ui->state);
}

static void toggle_flagged(struct ui *ui)
{
	toggle(ui, &ui->state.query.flagged);
}

static void toggle_idle(struct ui *ui)
{
	toggle(ui, &ui->state.query.idle);
}

/* Custom columns ignore `commands`, so there the name and command columns are swapped. */
static void toggle_commands(struct ui *ui)
{
	const struct key_columns *keys = catalog_key_columns(ui->state.catalog);
	struct query *query = &ui->state.query;
	const struct column **only = NULL;
	size_t found = 0;

	for (size_t i = 0; i < query->column_count; i++) {
		if (query->columns[i] == keys->name || query->columns[i] == keys->command) {
			only = &query->columns[i];
			found++;
		}
	}
	if (found == 1) {
		query->commands = *only == keys->command;
		*only = query->commands ? keys->name : keys->command;
	}
	toggle(ui, &query->commands);
}

static void toggle_sticky(struct ui *ui)
{
	toggle(ui, &ui->state.query.sticky);
}

static void toggle_user_column(struct ui *ui)
{
	struct view_state *state = &ui->state;
	bool shown = false;

	if (!view_has_users(state->query.view)) {
		ui_say(ui, "Only processes, threads and programs have a user: press 1, 2 or 5.");
		return;
	}
	for (size_t i = 0; state->table && i < state->table->column_count; i++)
		shown |= state->table->columns[i]->field == FIELD_USER;
	state->query.user_column = shown ? USER_COLUMN_HIDDEN : USER_COLUMN_SHOWN;
	view_state_apply(state);
}

static void toggle_follow(struct ui *ui)
{
	struct view_state *state = &ui->state;
	const struct row *row = view_state_selected(state);

	if (!state->query.cursor.follow) {
		if (!row) {
			ui_say(ui, "No row is selected.");
			return;
		}
		snprintf(state->followed, sizeof(state->followed),
			 row->source->id.kind == ROW_TASK ? "%s (%d)" : "%s",
			 frame_row_label(row->source), (int)row_id_number(&row->source->id));
		view_state_select(state, state->position);
	}
	toggle(ui, &state->query.cursor.follow);
}

static void toggle_freeze(struct ui *ui)
{
	if (ui->player.playback) {
		ui->player.playing = false;
		ui_say(ui, "The replay is paused. Space plays it.");
	} else if (ui->state.table) {
		ui->state.frozen = !ui->state.frozen;
		ui->state.lacks_data = false;
		/* The waiting snapshot is as old as the freeze, so ask for a fresh one too. */
		if (!ui->state.frozen && view_state_refresh(&ui->state))
			ui->state.source->hurry(ui->state.source);
	}
}

static void save_choices(struct ui *ui)
{
	const struct tui_options *options = ui->options;
	const struct table *table = ui->state.table;
	struct query query = ui->state.query;
	struct error err;

	/* A later run does not adapt custom columns to the view, so save the adapted ones. */
	if (table && query.adapts_columns && query.column_count > 0) {
		query.column_count = table->column_count;
		for (size_t i = 0; i < table->column_count; i++)
			query.columns[i] = table->columns[i];
	}

	const char *path =
		options->save(options->save_context, &query, theme_name(ui->theme), &err);

	if (path)
		ui_report(ui, ui_format(ui, "Saved the settings in %s", path));
	else
		ui_report(ui, ui_format(ui, "The settings are not saved: %s", err.message));
}

static void deny_debug_mode(struct ui *ui)
{
	ui_say(ui,
	       "There is no debug mode. e lists messages, and stalltop doctor checks the counters.");
}

static void toggle_tree(struct ui *ui)
{
	if (view_has_tasks(ui->state.query.view))
		toggle(ui, &ui->state.query.tree);
	else
		ui_say(ui, "The tree of parents is for processes and threads: press 1 or 2.");
}

static void open_row(struct ui *ui)
{
	const struct row *row = view_state_selected(&ui->state);

	if (row && row->source->id.kind == ROW_CGROUP)
		view_state_enter_members(&ui->state);
	else
		detail_open(ui);
}

static void list_members(struct ui *ui)
{
	if (!view_state_enter_members(&ui->state))
		ui_say(ui, "Select a program (5) or a cgroup (3) to list its members.");
}

static void toggle_branch(struct ui *ui)
{
	if (view_state_toggle_branch(&ui->state))
		return;
	if (ui->state.table && ui->state.table->tree)
		ui_say(ui, "Select a live row that has others below it.");
	else
		ui_say(ui, "Only a branch of a tree can be collapsed: t shows the tree.");
}

static void toggle_kernel_mode(struct ui *ui)
{
	struct view_state *state = &ui->state;
	const struct plan *plan = state->table ? state->table->snapshot->plan : NULL;
	const bool excluded = state->query.collection.kernel_mode == KERNEL_MODE_EXCLUDED;

	if (ui_refuse_in_replay(ui, "Changing what is counted"))
		return;
	if (plan && plan->counters == COUNTERS_PROC) {
		ui_say(ui, "Without counters, kernel mode cannot be left out.");
	} else if (plan && !excluded && !state->kernel_mode_seen) {
		ui_say(ui, "Counting kernel mode is not permitted here (stalltop doctor).");
	} else {
		state->query.collection.kernel_mode =
			excluded ? KERNEL_MODE_AUTO : KERNEL_MODE_EXCLUDED;
		ui_say(ui, excluded ? "Counting kernel mode too, if permitted."
				    : "Counting user mode only.");
		view_state_apply(state);
	}
}

static void show_view(struct ui *ui, int view)
{
	struct view_state *state = &ui->state;
	const enum view_kind next = (view + VIEW_COUNT) % VIEW_COUNT;

	if (state->in_members && !view_has_tasks(next))
		view_state_leave_members(state);
	state->query.view = next;
	view_state_apply(state);
}

static void choose_view(struct ui *ui)
{
	show_view(ui, ui->input.key - '1');
}

static void cycle_view(struct ui *ui)
{
	show_view(ui, (int)ui->state.query.view + (ui->input.key == KEY_BTAB ? -1 : 1));
}

static void toggle_threads(struct ui *ui)
{
	show_view(ui, ui->state.query.view == VIEW_THREADS ? VIEW_PROCESSES : VIEW_THREADS);
}

/* Columns that the user has chosen count as one more screen, after the catalog's. */
static void cycle_screen(struct ui *ui)
{
	struct view_state *state = &ui->state;
	struct query *query = &state->query;
	int screens = 0, current = 0;

	for (; catalog_screen(state->catalog, screens); screens++)
		if (catalog_screen(state->catalog, screens) == query->screen)
			current = screens;
	if (query->column_count > 0)
		current = screens;

	const int stops = MAX(screens + (state->custom.count > 0), 1);
	const int step = ui->input.key == KEY_LEFT || ui->input.key == '-' ? -1 : 1;
	const int next = (current + step + stops) % stops;

	query->column_count = next == screens ? state->custom.count : 0;
	if (next < screens)
		query->screen = catalog_screen(state->catalog, next);
	view_state_apply(state);
}

static void clear_filters(struct ui *ui)
{
	struct query *query = &ui->state.query;

	if (ui->state.in_members && !query->text[0]) {
		view_state_leave_members(&ui->state);
		return;
	}
	query->text[0] = '\0';
	query->filter.by_user = false;
	query->flagged = false;
	view_state_unpin(&ui->state);
	view_state_apply(&ui->state);
}

static void repaint(struct ui *ui)
{
	(void)ui;
	clearok(curscr, true);
}

_Static_assert(VIEW_COUNT == 5, "every view has a digit in table_actions");

const struct action table_actions[] = {
	{ { KEY_F(1), 'h', '?' }, "Help", "Show this help", help_open },
	{ { KEY_UP, KEY_DOWN }, NULL, "Select a row; so do a click and the wheel", grid_move },
	{ { KEY_PPAGE, KEY_NPAGE, KEY_HOME, KEY_END },
	  NULL,
	  "Move by a page, or to either end",
	  grid_move },
	{ { KEY_F(2), 'C' },
	  "Columns",
	  "Choose the columns, their order and the theme",
	  setup_open },
	{ { KEY_F(3), '/' }, "Search", "Search for an ID, user, name or command", ask_search },
	{ { 'n' }, NULL, "Go to the next match", search_again },
	{ { KEY_F(4), '\\' }, "Filter", "Show only the rows that contain a text", ask_filter },
	{ { 'u' }, NULL, "Show only one user's rows", ask_user },
	{ { 'p' }, NULL, "Show only some PIDs, or names that contain a text", ask_tasks },
	{ { 'w' }, NULL, "Highlight some PIDs, or names that contain a text", ask_watch },
	{ { KEY_F(5), 't' },
	  "Tree",
	  "Put each process under its parent, or list them again",
	  toggle_tree },
	{ { 'v' },
	  NULL,
	  "Collapse a branch of the tree into its sum, or expand it",
	  toggle_branch },
	{ { KEY_F(6) },
	  "Sort",
	  "Sort by any column; so does a click on its title",
	  sort_menu_open },
	{ { '<', '>' }, NULL, "Sort by the column to the left or right", sort_by_neighbour },
	{ { 'P' }, NULL, "Sort by CPU use", sort_by_key },
	{ { 'M' }, NULL, "Sort by cache misses per second", sort_by_key },
	{ { 'N' }, NULL, "Sort by PID, cgroup, CPU number or program name", sort_by_key },
	{ { 'R', 'I' }, NULL, "Reverse the order", reverse_order },
	{ { KEY_ENTER },
	  "Details",
	  "Show why the selected row is slow, and what to try; or a cgroup's members",
	  open_row },
	{ { 'm' }, NULL, "List the members of the selected program or cgroup", list_members },
	{ { 'f' }, NULL, "List the functions where the selected row's time goes", functions_open },
	{ { 'F' },
	  NULL,
	  "Follow the selected row through sorting and idleness, or stop",
	  toggle_follow },
	{ { KEY_F(9), 'k' }, "Kill", "Send a signal to the selected process", signal_menu_open },
	{ { '!' }, "Flagged", "Show only flagged rows, or all again", toggle_flagged },
	{ { 'i' }, "Idle", "Show or hide idle rows", toggle_idle },
	{ { 'c' }, NULL, "Show command lines or names", toggle_commands },
	{ { 'S' }, NULL, "Keep the rows of tasks that exit, or drop them", toggle_sticky },
	{ { 'U' }, NULL, "Show or hide the user column", toggle_user_column },
	{ { 'H' }, NULL, "Show threads or processes", toggle_threads },
	{ { '1', '2', '3', '4', '5' }, NULL, "Choose a view", choose_view },
	{ { '\t', KEY_BTAB }, NULL, "Go to the next or previous view", cycle_view },
	{ { KEY_LEFT, KEY_RIGHT, '-', '+' },
	  NULL,
	  "Go to another screen of columns",
	  cycle_screen },
	{ { 'd', 's' }, NULL, "Set the time between refreshes", ask_interval },
	{ { 'K' }, NULL, "Count kernel mode, or leave it out", toggle_kernel_mode },
	{ { 'e' }, NULL, "List the warnings and messages so far", messages_open },
	{ { 'W' }, NULL, "Save the settings of the full screen for later runs", save_choices },
	{ { 'g' }, NULL, NULL, deny_debug_mode },
	{ { KEY_ESCAPE },
	  NULL,
	  "Close a pane, leave a list of members, or clear the filters and the selection",
	  clear_filters },
	{ { KEY_F(10), 'q' }, "Quit", "Quit", ui_quit },
	{ .run = NULL },
};

const struct action global_actions[] = {
	{ { 'Z' }, NULL, "Freeze the figures, or let them change again", toggle_freeze },
	{ { KEY_CONTROL('L') }, NULL, "Draw the whole screen again", repaint },
	{ { KEY_F(10), 'q' }, NULL, NULL, ui_quit },
	{ .run = NULL },
};
