/* What each key does in the table, including the prompts that some keys open. */
#include <pwd.h>
#include <string.h>

#include "layout.h"
#include "panes.h"
#include "stalltop/base/clock.h"
#include "stalltop/base/text.h"
#include "stalltop/collect/collect.h"
#include "stalltop/view/filter_parse.h"
#include "widgets.h"

#define DONE_OR_CANCEL(accept)                                             \
	{                                                                  \
		{ { KEY_ENTER }, "Done", NULL, accept },                   \
			{ { KEY_ESCAPE }, "Cancel", NULL, ui_close_pane }, \
		{                                                          \
			.run = NULL                                        \
		}                                                          \
	}

static void find_from(struct ui *ui, int start, int step)
{
	struct view_state *state = &ui->state;

	if (!view_state_find(state, start, step))
		ui_say(ui, "No row contains '%s'.%s", state->search,
		       state->query.idle ? ""
					 : " Idle tasks are hidden; i in the table adds them.");
}

static void search_changed(struct ui *ui, const char *text)
{
	text_copy(ui->state.search, sizeof(ui->state.search), text);
	if (text[0])
		find_from(ui, 0, 1);
}

void search_again(struct ui *ui, int key)
{
	const int step = key == KEY_UP ? -1 : 1;

	if (ui->state.search[0])
		find_from(ui, ui->state.position + step, step);
	else
		ui_say(ui, "Nothing has been searched for yet.");
}

static void search_cancel(struct ui *ui, int key)
{
	view_state_unpin(&ui->state);
	ui_close_pane(ui, key);
}

void search_open(struct ui *ui, int key)
{
	static const struct action actions[] = {
		{ { KEY_F(3), KEY_DOWN, KEY_UP }, "Next", NULL, search_again },
		{ { KEY_ENTER }, "Done", NULL, ui_close_pane },
		{ { KEY_ESCAPE }, "Cancel", NULL, search_cancel },
		{ .run = NULL },
	};
	static const struct prompt_spec question = { "Search", actions, search_changed };

	(void)key;
	prompt_open(ui, &question, "");
}

static void filter_changed(struct ui *ui, const char *text)
{
	text_copy(ui->state.query.text, sizeof(ui->state.query.text), text);
	view_state_apply(&ui->state);
}

static void filter_cancel(struct ui *ui, int key)
{
	filter_changed(ui, "");
	ui_close_pane(ui, key);
}

void filter_open(struct ui *ui, int key)
{
	static const struct action actions[] = {
		{ { KEY_ENTER }, "Done", NULL, ui_close_pane },
		{ { KEY_ESCAPE }, "Clear", NULL, filter_cancel },
		{ .run = NULL },
	};
	static const struct prompt_spec question = { "Filter", actions, filter_changed };

	(void)key;
	prompt_open(ui, &question, ui->state.query.text);
}

static void user_accept(struct ui *ui, int key)
{
	struct task_filter *filter = &ui->state.query.filter;
	char typed[sizeof(filter->name)];
	char *cursor = typed;
	long long uid = 0;

	text_copy(typed, sizeof(typed), prompt_text(ui));

	const char *name = text_next_word(&cursor);
	const struct table *table = ui->state.table;
	uid_t listed;
	/* getpwnam() can block, so the names in the snapshot are tried first. */
	const bool is_listed = name && table && snapshot_find_user(table->snapshot, name, &listed);
	const struct passwd *entry =
		name && !is_listed && !ui->player.playback ? getpwnam(name) : NULL;

	if (is_listed) {
		uid = listed;
	} else if (entry) {
		uid = entry->pw_uid;
	} else if (name && (!text_to_integer(name, &uid) || uid < 0 || uid >= (uid_t)-1)) {
		ui_say(ui, "There is no user '%s'%s.", name,
		       ui->player.playback ? " in this sample" : "");
		return;
	}
	filter->by_user = name != NULL;
	filter->uid = (uid_t)uid;
	view_state_apply(&ui->state);
	ui_close_pane(ui, key);
}

void user_prompt_open(struct ui *ui, int key)
{
	static const struct action actions[] = DONE_OR_CANCEL(user_accept);
	static const struct prompt_spec question = { "User (blank for all)", actions, NULL };

	(void)key;
	prompt_open(ui, &question, "");
}

/* Replaces the PIDs or the name of `filter` by what was typed. */
static void accept_tasks(struct ui *ui, struct task_filter *filter)
{
	const char *text = prompt_text(ui);
	struct task_filter typed = *filter;
	struct error err;

	typed.pid_count = 0;
	typed.name[0] = '\0';
	typed.by_command = false;
	if (text[strspn(text, " ")] && filter_parse_tasks(&typed, text, &err) < 0) {
		ui_say(ui, "%s.", err.message);
		return;
	}
	if (!ui->player.playback)
		task_filter_find_processes(&typed);
	*filter = typed;
	view_state_apply(&ui->state);
	ui_pop(ui);
}

static void tasks_accept(struct ui *ui, int key)
{
	(void)key;
	accept_tasks(ui, &ui->state.query.filter);
}

void tasks_prompt_open(struct ui *ui, int key)
{
	static const struct action actions[] = DONE_OR_CANCEL(tasks_accept);
	static const struct prompt_spec question = { "PIDs or name (blank for all)", actions,
						     NULL };

	(void)key;
	prompt_open(ui, &question, "");
}

static void watch_accept(struct ui *ui, int key)
{
	(void)key;
	accept_tasks(ui, &ui->state.query.watch);
}

void watch_prompt_open(struct ui *ui, int key)
{
	static const struct action actions[] = DONE_OR_CANCEL(watch_accept);
	static const struct prompt_spec question = { "Watch PIDs or name (blank for none)", actions,
						     NULL };

	(void)key;
	prompt_open(ui, &question, "");
}

static void interval_accept(struct ui *ui, int key)
{
	const char *text = prompt_text(ui);
	struct error err;
	double seconds;

	if (text_check_comma(text, &err) < 0) {
		ui_say(ui, "%s.", err.message);
		return;
	}
	if (text[0]) {
		if (!text_to_number(text, &seconds) || seconds < INTERVAL_MIN_S ||
		    seconds > INTERVAL_MAX_S) {
			ui_say(ui, "Give a number of seconds from %g to %g.", INTERVAL_MIN_S,
			       INTERVAL_MAX_S);
			return;
		}
		ui->state.query.collection.interval_ns = (uint64_t)(seconds * (double)NS_PER_S);
		view_state_apply(&ui->state);
	}
	ui_close_pane(ui, key);
}

void interval_prompt_open(struct ui *ui, int key)
{
	static const struct action actions[] = DONE_OR_CANCEL(interval_accept);
	static const struct prompt_spec question = { "Seconds between refreshes", actions, NULL };

	(void)key;
	if (ui_refuse_in_replay(ui, "Setting the interval"))
		return;
	prompt_open(ui, &question, "");
	ui_say(ui, "Refreshing every %g s.", ns_to_seconds(ui->state.query.collection.interval_ns));
}

static void sort_by_id(struct ui *ui, const char *id)
{
	struct error err;
	const struct column *column = catalog_find_column(ui->state.catalog, id, &err);

	if (column)
		view_state_sort_by(&ui->state, column);
	else
		ui_say(ui, "%s", err.message);
}

static void sort_by_cpu(struct ui *ui, int key)
{
	(void)key;
	sort_by_id(ui, "cpu_pct");
}

static void sort_by_pid(struct ui *ui, int key)
{
	static const char *const ids[VIEW_COUNT] = {
		[VIEW_PROCESSES] = "pid",
		[VIEW_THREADS] = "pid",
		[VIEW_CGROUPS] = "cgroup",
		[VIEW_CPUS] = "cpu",
	};

	(void)key;
	sort_by_id(ui, ids[ui->state.query.view]);
}

static void sort_by_misses(struct ui *ui, int key)
{
	(void)key;
	sort_by_id(ui, "llc_misses_per_s");
}

static void sort_by_neighbour(struct ui *ui, int key)
{
	struct view_state *state = &ui->state;
	const int count = (int)state->column_count;
	const struct column *current = state->sorted;

	/* From a column that is lacking it goes on, and not back to the one with the mark. */
	for (int i = 0; i < count; i++)
		if (state->columns[i] == state->query.sort)
			current = state->query.sort;
	for (int i = 0; i < count; i++) {
		const int next = i + (key == '<' ? -1 : 1);

		if (state->columns[i] == current && next >= 0 && next < count) {
			view_state_sort_by(state, state->columns[next]);
			return;
		}
	}
}

static void reverse_order(struct ui *ui, int key)
{
	(void)key;
	view_state_reverse(&ui->state);
}

static void toggle(struct ui *ui, bool *setting)
{
	*setting = !*setting;
	view_state_apply(&ui->state);
}

static void toggle_flagged(struct ui *ui, int key)
{
	(void)key;
	toggle(ui, &ui->state.query.flagged);
}

static void toggle_idle(struct ui *ui, int key)
{
	(void)key;
	toggle(ui, &ui->state.query.idle);
}

/* Chosen columns are shown as they are, so there one takes the place of the other. */
static void toggle_commands(struct ui *ui, int key)
{
	const struct key_columns *keys = catalog_key_columns(ui->state.catalog);
	struct query *query = &ui->state.query;
	const struct column **only = NULL;
	size_t found = 0;

	(void)key;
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

static void toggle_sticky(struct ui *ui, int key)
{
	(void)key;
	toggle(ui, &ui->state.query.sticky);
}

static void toggle_user_column(struct ui *ui, int key)
{
	struct view_state *state = &ui->state;
	bool shown = false;

	(void)key;
	if (!view_has_tasks(state->query.view)) {
		ui_say(ui, "Only processes and threads have a user: press 1 or 2.");
		return;
	}
	for (size_t i = 0; state->table && i < state->table->column_count; i++)
		shown |= state->table->columns[i]->field == FIELD_USER;
	state->query.user_column = shown ? USER_COLUMN_HIDDEN : USER_COLUMN_SHOWN;
	view_state_apply(state);
}

static void toggle_follow(struct ui *ui, int key)
{
	(void)key;
	if (ui->state.query.cursor.follow)
		toggle(ui, &ui->state.query.cursor.follow);
	else if (!view_state_follow(&ui->state))
		ui_say(ui, "No row is selected.");
}

static void toggle_freeze(struct ui *ui, int key)
{
	(void)key;
	if (ui->player.playback) {
		ui->player.playing = false;
		ui_say(ui, "The replay is paused. Space plays it.");
	} else if (ui->state.table) {
		view_state_set_frozen(&ui->state, !ui->state.frozen);
	}
}

static void save_choices(struct ui *ui, int key)
{
	const struct tui_options *options = ui->options;
	const struct table *table = ui->state.table;
	struct query query = ui->state.query;
	struct error err;

	(void)key;
	if (!options->save) {
		ui_say(ui, "Settings cannot be saved from this screen.");
		return;
	}

	/* A later run shows chosen columns as they are, so it gets those of this view. */
	if (table && query.adapts_columns && query.column_count > 0) {
		query.column_count = table->column_count;
		for (size_t i = 0; i < table->column_count; i++)
			query.columns[i] = table->columns[i];
	}

	const char *path =
		options->save(options->save_context, &query, theme_name(ui->theme), &err);

	if (path)
		ui_report(ui, "Saved the settings in %s", path);
	else
		ui_report(ui, "The settings are not saved: %s", err.message);
}

static void deny_debug_mode(struct ui *ui, int key)
{
	(void)key;
	ui_say(ui,
	       "There is no debug mode. e lists messages, and stalltop doctor checks the counters.");
}

static void toggle_tree(struct ui *ui, int key)
{
	(void)key;
	if (view_has_tasks(ui->state.query.view))
		toggle(ui, &ui->state.query.tree);
	else
		ui_say(ui, "The tree of parents is for processes and threads: press 1 or 2.");
}

static void open_row(struct ui *ui, int key)
{
	if (!view_state_enter_cgroup(&ui->state))
		detail_open(ui, key);
}

static void toggle_kernel_mode(struct ui *ui, int key)
{
	struct view_state *state = &ui->state;
	const struct plan *plan = state->table ? state->table->snapshot->plan : NULL;
	const bool excluded = state->query.collection.kernel_mode == KERNEL_MODE_EXCLUDED;

	(void)key;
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

	if (state->in_cgroup && !view_has_tasks(next))
		view_state_leave_cgroup(state);
	state->query.view = next;
	view_state_apply(state);
}

static void choose_view(struct ui *ui, int key)
{
	show_view(ui, key - '1');
}

static void cycle_view(struct ui *ui, int key)
{
	show_view(ui, (int)ui->state.query.view + (key == KEY_BTAB ? -1 : 1));
}

static void toggle_threads(struct ui *ui, int key)
{
	(void)key;
	show_view(ui, ui->state.query.view == VIEW_THREADS ? VIEW_PROCESSES : VIEW_THREADS);
}

/* Columns that the user has chosen count as one more screen, after the catalog's. */
static void cycle_screen(struct ui *ui, int key)
{
	struct view_state *state = &ui->state;
	struct query *query = &state->query;
	int screens = 0;
	int current = 0;

	for (; catalog_screen(state->catalog, screens); screens++)
		if (catalog_screen(state->catalog, screens) == query->screen)
			current = screens;
	if (query->column_count > 0)
		current = screens;

	const int stops = max_int(screens + (state->custom.count > 0), 1);
	const int next = (current + (key == KEY_LEFT || key == '-' ? -1 : 1) + stops) % stops;

	query->column_count = next == screens ? state->custom.count : 0;
	if (next < screens)
		query->screen = catalog_screen(state->catalog, next);
	view_state_apply(state);
}

static void clear_filters(struct ui *ui, int key)
{
	struct query *query = &ui->state.query;

	(void)key;
	if (ui->state.in_cgroup && !query->text[0]) {
		view_state_leave_cgroup(&ui->state);
		return;
	}
	query->text[0] = '\0';
	query->filter.by_user = false;
	query->flagged = false;
	view_state_unpin(&ui->state);
	view_state_apply(&ui->state);
}

static void repaint(struct ui *ui, int key)
{
	(void)ui;
	(void)key;
	clearok(curscr, true);
}

_Static_assert(VIEW_COUNT <= ACTION_MAX_KEYS, "every view has a digit in table_actions");
#define VIEW_KEY(view) ((view) < VIEW_COUNT ? '1' + (view) : 0)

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
	{ { KEY_F(3), '/' }, "Search", "Search for an ID, user, name or command", search_open },
	{ { 'n' }, NULL, "Go to the next match", search_again },
	{ { KEY_F(4), '\\' }, "Filter", "Show only the rows that contain a text", filter_open },
	{ { 'u' }, NULL, "Show only one user's rows", user_prompt_open },
	{ { 'p' }, NULL, "Show only some PIDs, or names that contain a text", tasks_prompt_open },
	{ { 'w' }, NULL, "Highlight some PIDs, or names that contain a text", watch_prompt_open },
	{ { KEY_F(5), 't' },
	  "Tree",
	  "Put each process under its parent, or list them again",
	  toggle_tree },
	{ { KEY_F(6) },
	  "Sort",
	  "Sort by any column; so does a click on its title",
	  sort_menu_open },
	{ { '<', '>' }, NULL, "Sort by the column to the left or right", sort_by_neighbour },
	{ { 'P' }, NULL, "Sort by CPU use", sort_by_cpu },
	{ { 'M' }, NULL, "Sort by cache misses per second", sort_by_misses },
	{ { 'N' }, NULL, "Sort by PID, cgroup or CPU number", sort_by_pid },
	{ { 'R', 'I' }, NULL, "Reverse the order", reverse_order },
	{ { KEY_ENTER },
	  "Details",
	  "Show why the selected row is slow, and what to try; or a cgroup's members",
	  open_row },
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
	{ { VIEW_KEY(0), VIEW_KEY(1), VIEW_KEY(2), VIEW_KEY(3) },
	  NULL,
	  "Choose a view",
	  choose_view },
	{ { '\t', KEY_BTAB }, NULL, "Go to the next or previous view", cycle_view },
	{ { KEY_LEFT, KEY_RIGHT, '-', '+' },
	  NULL,
	  "Go to another screen of columns",
	  cycle_screen },
	{ { 'd', 's' }, NULL, "Set the time between refreshes", interval_prompt_open },
	{ { 'K' }, NULL, "Count kernel mode, or leave it out", toggle_kernel_mode },
	{ { 'e' }, NULL, "List the warnings and messages so far", messages_open },
	{ { 'W' }, NULL, "Save the settings of the full screen for later runs", save_choices },
	{ { 'g' }, NULL, NULL, deny_debug_mode },
	{ { KEY_ESCAPE },
	  NULL,
	  "Close a pane, leave a cgroup, or clear the filters and the selection",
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
