/* Draws the stack of panes and the key bar, and dispatches input to the top pane. */
#include "ui.h"

#include <stdarg.h>
#include <stdlib.h>

#include "layout.h"
#include "panes.h"
#include "stalltop/base/text.h"

#define WHEEL_LINES 3
#define FAR_LINES (1 << 24)
#define FOOTER_MIN_WIDTH 32
#define KEY_BAR_MIN_LINES 4
#define MAX_BUTTONS 24
#define CROWDED_MAX_WIDTH 80 /* Up to here, buttons move closer together rather than go. */

static void mention_warnings(struct ui *ui)
{
	const struct tui_options *options = ui->options;
	const size_t count = options->warnings.count, notes = options->notes.count;

	for (size_t i = 0; i < notes; i++)
		ui_report(ui, "%s", options->notes.list[i].text);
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
		ui_pop(ui);
	view_state_finish(&ui->state);
	message_log_release(&ui->message_log);
}

void ui_set_theme(struct ui *ui, const struct theme *theme)
{
	if (theme != ui->theme)
		painter_set_theme(theme);
	ui->theme = theme;
}

void ui_push(struct ui *ui, struct pane *pane)
{
	pane->below = ui->top;
	ui->top = pane;
	ui->target_count = 0;
}

void ui_pop(struct ui *ui)
{
	struct pane *pane = ui->top;

	ui->top = pane->below;
	ui->target_count = 0;
	if (pane->ops->release)
		pane->ops->release(pane, ui);
	free(pane);
}

void ui_say(struct ui *ui, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(ui->message, sizeof(ui->message), format, arguments);
	va_end(arguments);
}

void ui_report(struct ui *ui, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(ui->message, sizeof(ui->message), format, arguments);
	va_end(arguments);
	message_log_add(&ui->message_log, ui->message);
}

bool ui_refuse_in_replay(struct ui *ui, const char *what)
{
	if (ui->player.playback)
		ui_say(ui, "%s takes a live machine, and this is a replay.", what);
	return ui->player.playback != NULL;
}

void ui_add_target(struct ui *ui, int start_x, const struct painter *painter, int key)
{
	if (ui->target_count < UI_MAX_TARGETS)
		ui->targets[ui->target_count++] =
			(struct target){ { start_x, painter->y, painter->x - start_x, 1 }, key };
}

void ui_quit(struct ui *ui, int key)
{
	(void)key;
	ui->quit = true;
}

void ui_close_pane(struct ui *ui, int key)
{
	(void)key;
	ui_pop(ui);
}

int ui_movement(int key, int page)
{
	const struct {
		int back, forward, lines;
	} moves[] = {
		{ KEY_UP, KEY_DOWN, 1 },
		{ KEY_WHEEL_UP, KEY_WHEEL_DOWN, WHEEL_LINES },
		{ KEY_PPAGE, KEY_NPAGE, max_int(page, 1) },
		{ KEY_HOME, KEY_END, FAR_LINES },
	};

	for (size_t i = 0; i < ARRAY_LENGTH(moves); i++)
		if (key == moves[i].back || key == moves[i].forward)
			return key == moves[i].back ? -moves[i].lines : moves[i].lines;
	return 0;
}

static int button_width(const struct action *action, int gap)
{
	char name[KEY_NAME_SIZE];

	return text_width(input_key_name(action->keys[0], name)) + text_width(action->label) + 1 +
	       gap;
}

static bool takes_replay_keys(const struct ui *ui)
{
	return ui->player.playback && ui->top->ops->replays;
}

static bool is_offered(const struct ui *ui, const struct action *action)
{
	return action->label &&
	       (action->run != signal_menu_open || !(ui->options->readonly || ui->player.playback));
}

/* Those of a replay come after the pane's first, which is the help. Returns how many. */
static size_t list_buttons(const struct ui *ui, struct action buttons[static MAX_BUTTONS])
{
	size_t count = 0;

	for (const struct action *action = ui->top->ops->actions; action->run; action++) {
		if (is_offered(ui, action) && count < MAX_BUTTONS)
			buttons[count++] = *action;
		if (action != ui->top->ops->actions || !takes_replay_keys(ui))
			continue;
		for (const struct action *extra = replay_actions; extra->run; extra++) {
			const bool steps = extra->keys[0] == ',' || extra->keys[0] == '.';

			/* Any more would push out the button that closes a pane. */
			if (!extra->label || count == MAX_BUTTONS || (ui->top->below && !steps))
				continue;
			buttons[count] = *extra;
			if (extra->keys[0] == ' ' && ui->player.playing)
				buttons[count].label = "Pause";
			count++;
		}
	}
	return count;
}

/* The others make room for Enter, and for the last button, which is the way out. */
static int width_reserved_after(const struct action *buttons, size_t index, size_t count, int gap)
{
	int width = 0;

	for (size_t i = index + 1; i < count; i++)
		if (i + 1 == count || buttons[i].keys[0] == KEY_ENTER)
			width += button_width(&buttons[i], gap);
	return width;
}

static int gap_between(const struct action *buttons, size_t count, int room)
{
	int width = -2;

	for (size_t i = 0; i < count; i++)
		width += button_width(&buttons[i], 2);
	return width > room && room <= CROWDED_MAX_WIDTH ? 1 : 2;
}

static void draw_buttons(struct ui *ui, struct painter painter)
{
	struct action buttons[MAX_BUTTONS];
	const size_t count = list_buttons(ui, buttons);
	const int gap = gap_between(buttons, count, painter_room(&painter));

	for (size_t i = 0; i < count; i++) {
		const struct action *action = &buttons[i];
		const int start = painter.x;
		char name[KEY_NAME_SIZE];

		if (button_width(action, 0) + width_reserved_after(buttons, i, count, gap) >
		    painter_room(&painter))
			continue;
		painter_text(&painter, ROLE_KEY, input_key_name(action->keys[0], name));
		painter_printf(&painter, ROLE_KEY_LABEL, " %s", action->label);
		ui_add_target(ui, start, &painter, action->keys[0]);
		painter_take(&painter, gap);
	}
	if (ui->top->ops->draw_status)
		ui->top->ops->draw_status(ui->top, &painter);
}

static void draw_key_bar(struct ui *ui, struct painter painter)
{
	const struct pane_ops *ops = ui->top->ops;

	if (ops->draw_footer) {
		int width = painter_room(&painter);

		for (const struct action *action = ops->actions; action->run; action++)
			width -= action->label ? button_width(action, 2) : 0;
		ops->draw_footer(ui->top, ui,
				 painter_take(&painter, max_int(width, FOOTER_MIN_WIDTH)));
		painter_take(&painter, 2);
	}
	draw_buttons(ui, painter);
}

static void draw_panes(struct pane *pane, struct ui *ui, struct area body)
{
	if (!pane->ops->opaque)
		draw_panes(pane->below, ui, body);
	if (pane->ops->draw)
		pane->ops->draw(pane, ui, body);
}

/* At the bottom, and wrapped if a third of the area holds it. Returns the lines used. */
static int draw_message(struct ui *ui, struct area body)
{
	const char *warning = ui->player.playback && !ui->message[0]
				      ? playback_next_warning(ui->player.playback)
				      : NULL;

	if (warning)
		ui_report(ui, "%s", warning);
	if (!ui->message[0] || body.height < 1)
		return 0;

	const int lines = painter_paragraph((struct area){ .width = body.width }, 0, ROLE_WARNING,
					    ui->message);
	struct painter painter = painter_at(body, body.height - 1);

	if (lines > 1 && lines <= body.height / 3)
		return painter_paragraph(body, body.height - lines, ROLE_WARNING, ui->message);
	painter_text(&painter, ROLE_WARNING, ui->message);
	return 1;
}

static const struct pane *background_of(const struct pane *pane)
{
	while (!pane->ops->opaque)
		pane = pane->below;
	return pane;
}

void ui_draw(struct ui *ui)
{
	const struct area screen = { 0, 0, COLS, LINES };
	const bool has_key_bar = LINES >= KEY_BAR_MIN_LINES || ui->top->ops->draw_footer;
	struct area body = { 0, 0, COLS, LINES - has_key_bar };

	erase();
	ui->target_count = 0;
	ui->cursor_shown = false;
	if (ui->state.table)
		message_log_add_notes(&ui->message_log, ui->state.table->snapshot);
	if (ui->state.frozen)
		body = area_below(body, header_draw_frozen(ui, body));
	if (ui->player.playback && background_of(ui->top)->ops->replays)
		body = area_below(body, timeline_draw(ui, body));
	if (!background_of(ui->top)->ops->hides_header)
		body = area_below(body, header_draw(ui, body));
	body.height -= draw_message(ui, body);
	draw_panes(ui->top, ui, body);
	if (has_key_bar)
		draw_key_bar(ui, painter_at(screen, LINES - 1));
	leaveok(stdscr, !ui->cursor_shown);
	if (ui->cursor_shown)
		move(ui->cursor_y, ui->cursor_x);
	refresh();
	curs_set(ui->cursor_shown);
}

static bool run_action(struct ui *ui, const struct action *actions, int key)
{
	for (const struct action *action = actions; action->run; action++) {
		for (size_t i = 0; i < ACTION_MAX_KEYS; i++) {
			if (action->keys[i] == key) {
				action->run(ui, key);
				return true;
			}
		}
	}
	return false;
}

void ui_input(struct ui *ui, struct input input)
{
	if (input.key == KEY_IGNORED)
		return;
	for (size_t i = 0; input.key == KEY_CLICK && i < ui->target_count; i++)
		if (area_contains(ui->targets[i].area, input.x, input.y))
			input.key = ui->targets[i].key;
	ui->message[0] = '\0';
	if (takes_replay_keys(ui) &&
	    (input.key == KEY_CLICK ? timeline_click(ui, input.x, input.y)
				    : run_action(ui, replay_actions, input.key)))
		return;
	if (!run_action(ui, ui->top->ops->actions, input.key) &&
	    !ui->top->ops->input(ui->top, ui, &input))
		run_action(ui, global_actions, input.key);
	if (ui->player.playback)
		player_follow_query(&ui->player);
}
