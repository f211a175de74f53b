/* Draws the stack of panes and the key bar, and dispatches input to the top pane. */
#include "ui.h"

#include <stdlib.h>
#include <time.h>

#include "panes.h"
#include "stalltop/base/clock.h"

#define FOOTER_MIN_WIDTH 32
#define KEY_BAR_MIN_LINES 4
#define CROWDED_MAX_WIDTH 80 /* Up to this width, crowded buttons move closer together. */

static void mention_warnings(struct ui *ui)
{
	const struct tui_options *options = ui->options;
	const size_t count = options->warnings.count, notes = options->notes.count;

	for (size_t i = 0; i < notes; i++)
		ui_report(ui, options->notes.list[i].text);
	if (notes > 0 && count + notes > 1)
		ui_say(ui, "%s (press e for %zu more)", options->notes.list[0].text,
		       count + notes - 1);
	else if (count > 0)
		ui_say(ui, "%zu warning%s at the start: press e to read %s.", count,
		       count == 1 ? "" : "s", count == 1 ? "it" : "them");
}

void ui_init(struct ui *ui, const struct tui_options *options)
{
	*ui = (struct ui){ .options = options };
	ui_set_theme(ui, options->theme);
	view_state_init(&ui->state, options);
	if (options->playback)
		player_init(&ui->player, options, &ui->state);
	grid_open(ui);
	mention_warnings(ui);
}

void ui_finish(struct ui *ui)
{
	while (ui->top)
		ui_close_pane(ui);
	view_state_finish(&ui->state);
	message_log_release(&ui->message_log);
	arena_free(&ui->scratch);
}

void ui_set_theme(struct ui *ui, const struct theme *theme)
{
	if (theme != ui->theme)
		painter_set_theme(theme);
	ui->theme = theme;
}

void *ui_open_pane(struct ui *ui, const struct pane_ops *ops, size_t size)
{
	struct pane *pane = xcalloc(1, size);

	*pane = (struct pane){ .ops = ops, .below = ui->top };
	ui->top = pane;
	ui->button_count = 0;
	return pane;
}

void ui_close_pane(struct ui *ui)
{
	struct pane *pane = ui->top;

	if (pane->ops->release)
		pane->ops->release(ui);
	ui->top = pane->below;
	ui->button_count = 0;
	free(pane);
}

void ui_say(struct ui *ui, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(ui->message, sizeof(ui->message), format, arguments);
	va_end(arguments);
}

void ui_report(struct ui *ui, const char *text)
{
	ui_say(ui, "%s", text);
	message_log_add(&ui->message_log, ui->message);
}

const char *ui_format(struct ui *ui, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);

	const char *text = arena_vprintf(&ui->scratch, format, arguments);

	va_end(arguments);
	return text;
}

const char *ui_format_time(struct ui *ui, uint64_t wall_time_ns, enum time_form form)
{
	const time_t seconds = (time_t)(wall_time_ns / NS_PER_S);
	struct tm local;
	char text[40];
	size_t length = 0;

	if (localtime_r(&seconds, &local))
		length = strftime(text, sizeof(text),
				  form == TIME_IN_FULL	 ? "%F %T %Z"
				  : form == TIME_OF_YEAR ? "%m-%d %R"
							 : "%T",
				  &local);
	return length > 0 ? arena_strdup(&ui->scratch, text) : "-";
}

bool ui_refuse_in_replay(struct ui *ui, const char *what)
{
	if (ui->player.playback)
		ui_say(ui, "%s takes a live machine, and this is a replay.", what);
	return ui->player.playback != NULL;
}

void ui_add_button(struct ui *ui, int start_x, const struct painter *painter, int key)
{
	if (ui->button_count < UI_MAX_BUTTONS)
		ui->buttons[ui->button_count++] =
			(struct button){ { start_x, painter->y, painter->x - start_x, 1 }, key };
}

void ui_quit(struct ui *ui)
{
	ui->quit = true;
}

static int button_width(struct ui *ui, const struct action *action, int gap)
{
	const char *name = input_key_name(action->keys[0], &ui->scratch);

	return text_width(name) + 1 + text_width(action->label) + gap;
}

static bool takes_replay_keys(const struct ui *ui)
{
	return ui->player.playback && ui->top->ops->replays;
}

/* Lists the actions for the key bar, and returns their number. A replay's actions come after the
 * pane's first one, which is the help. */
static size_t list_buttons(const struct ui *ui, struct action buttons[static UI_MAX_BUTTONS])
{
	const bool may_signal = !ui->options->readonly && !ui->player.playback;
	size_t count = 0;

	for (const struct action *action = ui->top->ops->actions; action->run; action++) {
		if (action->label && (may_signal || action->run != signal_menu_open) &&
		    count < UI_MAX_BUTTONS)
			buttons[count++] = *action;
		if (action != ui->top->ops->actions || !takes_replay_keys(ui))
			continue;
		for (const struct action *extra = replay_actions; extra->run; extra++) {
			const bool steps = extra->keys[0] == ',' || extra->keys[0] == '.';

			/* In the detail pane, more would push out the Close button. */
			if (!extra->label || count == UI_MAX_BUTTONS || (ui->top->below && !steps))
				continue;
			buttons[count] = *extra;
			if (extra->keys[0] == ' ' && ui->player.playing)
				buttons[count].label = "Pause";
			count++;
		}
	}
	return count;
}

static void draw_buttons(struct ui *ui, struct painter *painter)
{
	struct action buttons[UI_MAX_BUTTONS];
	const size_t count = list_buttons(ui, buttons);
	const int room = painter_room(painter);
	int total = -2;

	for (size_t i = 0; i < count; i++)
		total += button_width(ui, &buttons[i], 2);

	const int gap = total > room && room <= CROWDED_MAX_WIDTH ? 1 : 2;

	for (size_t i = 0; i < count; i++) {
		const int start = painter->x;
		int needed = button_width(ui, &buttons[i], 0);

		/* Leave room for Enter, and for the last button, which quits or closes the pane. */
		for (size_t later = i + 1; later < count; later++)
			if (later + 1 == count || buttons[later].keys[0] == KEY_ENTER)
				needed += button_width(ui, &buttons[later], gap);
		if (needed > painter_room(painter))
			continue;
		painter_text(painter, ROLE_KEY, input_key_name(buttons[i].keys[0], &ui->scratch));
		painter_printf(painter, ROLE_KEY_LABEL, " %s", buttons[i].label);
		ui_add_button(ui, start, painter, buttons[i].keys[0]);
		painter_take(painter, gap);
	}
}

static void draw_key_bar(struct ui *ui, struct painter painter)
{
	const struct pane_ops *ops = ui->top->ops;

	if (ops->draw_footer) {
		int width = painter_room(&painter);

		for (const struct action *action = ops->actions; action->run; action++)
			width -= action->label ? button_width(ui, action, 2) : 0;
		ops->draw_footer(ui, painter_take(&painter, MAX(width, FOOTER_MIN_WIDTH)));
		painter_take(&painter, 2);
	}
	draw_buttons(ui, &painter);
	if (ops->shows_position && ui->top->scroll.length > ui->top->scroll.height)
		painter_right(&painter, ROLE_MUTED, text_pane_position(ui));
}

/* Draws at the bottom, wrapped if a third of the area holds it. Returns the lines used. */
static int draw_message(struct ui *ui, struct area body)
{
	const char *warning = ui->player.playback && !ui->message[0]
				      ? playback_next_warning(ui->player.playback)
				      : NULL;

	if (warning)
		ui_report(ui, warning);
	if (!ui->message[0] || body.height < 1)
		return 0;

	const int lines = painter_count_lines(body.width, ui->message);

	if (lines > 1 && lines <= body.height / 3)
		return painter_paragraph(body, body.height - lines, ROLE_WARNING, ui->message);
	painter_line(body, body.height - 1, ROLE_WARNING, ui->message);
	return 1;
}

static void draw_frozen(struct ui *ui, struct painter painter)
{
	painter_fill(painter, ROLE_SORTED);
	painter_printf(&painter, ROLE_SORTED, " FROZEN at %s. Z resumes%s.",
		       ui_format_time(ui, ui->state.table->snapshot->wall_time_ns, TIME_OF_DAY),
		       ui->state.lacks_data ? ", and collects what this view lacks" : "");
}

void ui_draw(struct ui *ui)
{
	const struct area screen = { 0, 0, COLS, LINES };
	const bool has_key_bar = LINES >= KEY_BAR_MIN_LINES || ui->top->ops->draw_footer;
	struct area body = { 0, 0, COLS, LINES - has_key_bar };
	struct pane *visible = ui->top->ops->draw ? ui->top : ui->top->below;

	erase();
	arena_free(&ui->scratch);
	ui->button_count = 0;
	ui->cursor_shown = false;
	if (ui->state.table)
		message_log_add_notes(&ui->message_log, ui->state.table->snapshot);
	if (ui->state.table && ui->state.frozen) {
		draw_frozen(ui, painter_at(body, 0));
		body = area_below(body, 1);
	}
	if (ui->player.playback && visible->ops->replays)
		body = area_below(body, replay_draw_timeline(ui, body));
	if (!visible->ops->hides_header)
		body = area_below(body, header_draw(ui, body));
	body.height -= draw_message(ui, body);
	visible->ops->draw(visible, ui, body);
	if (has_key_bar)
		draw_key_bar(ui, painter_at(screen, LINES - 1));
	leaveok(stdscr, !ui->cursor_shown);
	if (ui->cursor_shown)
		move(ui->cursor_y, ui->cursor_x);
	refresh();
	curs_set(ui->cursor_shown);
}

static bool run_action(struct ui *ui, const struct action *actions)
{
	for (const struct action *action = actions; action->run; action++) {
		for (size_t i = 0; i < ACTION_MAX_KEYS; i++) {
			if (action->keys[i] == ui->input.key) {
				action->run(ui);
				return true;
			}
		}
	}
	return false;
}

void ui_handle_input(struct ui *ui)
{
	struct input *input = &ui->input;

	if (input->key == KEY_IGNORED)
		return;
	for (size_t i = 0; input->key == KEY_CLICK && i < ui->button_count; i++)
		if (area_contains(ui->buttons[i].area, input->x, input->y))
			input->key = ui->buttons[i].key;
	ui->message[0] = '\0';
	if (takes_replay_keys(ui) &&
	    (input->key == KEY_CLICK ? replay_click(ui) : run_action(ui, replay_actions)))
		return;
	if (!run_action(ui, ui->top->ops->actions) && !ui->top->ops->input(ui->top, ui))
		run_action(ui, global_actions);
	if (ui->player.playback)
		player_follow_query(&ui->player);
}
