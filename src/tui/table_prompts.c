/* The table's prompts: search, filter, user, tasks and interval. */
#include <pwd.h>
#include <string.h>

#include "panes.h"
#include "prompt.h"
#include "stalltop/base/clock.h"
#include "stalltop/base/text.h"
#include "stalltop/collect/collect.h"
#include "stalltop/view/filter_parse.h"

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
