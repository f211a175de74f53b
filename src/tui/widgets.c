/* What panes are built from: menus, prompts and scrolling text. */
#include "widgets.h"

#include <string.h>

#include "stalltop/report/canvas.h"

/* The limit for keys that arrive before the first drawing has measured the text. */
#define SCROLL_MAX_LINES (1 << 24)

int menu_fit(struct menu *menu, struct area area)
{
	menu->area = area;
	menu->position = clamp_int(menu->position, 0, menu->count - 1);
	menu->top = layout_scroll(menu->top, menu->position, area.height, menu->count);
	return MIN(menu->top + area.height, menu->count);
}

struct painter menu_line(const struct menu *menu, int index, bool focused)
{
	struct painter painter = painter_at(menu->area, index - menu->top);

	painter.selected = focused && index == menu->position;
	painter_fill(painter, ROLE_TEXT);

	struct painter gutter = painter_take(&painter, 2);

	painter_repeat(&gutter, focused ? ROLE_ACCENT : ROLE_MUTED, GLYPH_POINTER,
		       index == menu->position);
	return painter;
}

bool menu_move(struct menu *menu, int key)
{
	const int lines = input_movement(key, menu->area.height);

	menu->position = clamp_int(menu->position + lines, 0, menu->count - 1);
	return lines != 0;
}

bool menu_click(struct menu *menu, const struct input *input)
{
	const int index = menu->top + input->y - menu->area.y;

	if (input->key != KEY_CLICK || !area_contains(menu->area, input->x, input->y) ||
	    index >= menu->count)
		return false;
	menu->position = index;
	return true;
}

struct prompt {
	struct pane pane;
	struct pane_ops ops;
	struct action actions[3]; /* For prompt_ask(). */
	const char *label;
	void (*changed)(struct ui *ui, const char *text);
	int (*accept)(struct ui *ui, const char *text, struct error *err);
	struct editor editor;
};

void prompt_draw(struct ui *ui, struct painter painter, const char *label,
		 const struct editor *editor)
{
	int column;

	painter_printf(&painter, ROLE_ACCENT, "%s: ", label);

	const char *text = editor_visible(editor, painter_room(&painter), &column);

	ui->cursor_shown = painter_room(&painter) > 0;
	ui->cursor_x = painter.x + column;
	ui->cursor_y = painter.y;
	painter_text(&painter, ROLE_TEXT, text);
}

static void draw_prompt_footer(struct ui *ui, struct painter painter)
{
	const struct prompt *prompt = (const struct prompt *)ui->top;

	prompt_draw(ui, painter, prompt->label, &prompt->editor);
}

static bool prompt_input(struct pane *pane, struct ui *ui)
{
	struct prompt *prompt = (struct prompt *)pane;
	const struct editor before = prompt->editor;

	if (input_is_wheel(&ui->input))
		return pane->below->ops->input(pane->below, ui);
	if (!editor_handle_key(&prompt->editor, ui->input.key))
		return false;
	if (prompt->changed && strcmp(before.text, prompt->editor.text) != 0)
		prompt->changed(ui, prompt->editor.text);
	return true;
}

static void accept_prompt(struct ui *ui)
{
	const struct prompt *prompt = (const struct prompt *)ui->top;
	struct error err;

	if (prompt->accept(ui, prompt->editor.text, &err) < 0)
		ui_say(ui, "%s.", err.message);
	else
		ui_close_pane(ui);
}

void prompt_open(struct ui *ui, const char *label, const char *initial,
		 const struct action *actions, void (*changed)(struct ui *ui, const char *text))
{
	struct prompt *prompt = ui_open_pane(ui, NULL, sizeof(*prompt));

	prompt->ops = (struct pane_ops){ actions, .draw_footer = draw_prompt_footer,
					 .input = prompt_input };
	prompt->pane.ops = &prompt->ops;
	prompt->label = label;
	prompt->changed = changed;
	editor_set(&prompt->editor, initial);
}

void prompt_ask(struct ui *ui, const char *label, const char *verb,
		int (*accept)(struct ui *ui, const char *text, struct error *err))
{
	prompt_open(ui, label, "", NULL, NULL);

	struct prompt *prompt = (struct prompt *)ui->top;

	prompt->actions[0] = (struct action){ { KEY_ENTER }, verb, NULL, accept_prompt };
	prompt->actions[1] = (struct action){ { KEY_ESCAPE }, "Cancel", NULL, ui_close_pane };
	prompt->ops.actions = prompt->actions;
	prompt->accept = accept;
}

struct pane_canvas {
	struct canvas canvas;
	const struct text_flow *flow;
};

static const enum role roles[] = {
	[STYLE_PLAIN] = ROLE_TEXT,	[STYLE_STRONG] = ROLE_STRONG,
	[STYLE_MUTED] = ROLE_MUTED,	[STYLE_HEADING] = ROLE_ACCENT,
	[STYLE_GOOD] = ROLE_GOOD,	[STYLE_NOTE] = ROLE_NOTE,
	[STYLE_WARNING] = ROLE_WARNING, [STYLE_ALARM] = ROLE_ALARM,
	[STYLE_BAR] = ROLE_BAR,		[STYLE_BAR_ALARM] = ROLE_BAR_STALLED,
	[STYLE_BAR_EMPTY] = ROLE_FADED,
};

struct painter text_flow_next_line(struct text_flow *flow)
{
	return painter_at(flow->area, flow->line++ - flow->top);
}

static void put(struct canvas *canvas, int x, int room, enum report_style style, const char *text)
{
	const struct text_flow *flow = ((const struct pane_canvas *)canvas)->flow;
	struct painter line = painter_at(area_indent(flow->area, x), canvas->line - flow->top);
	struct painter painter = painter_take(&line, room);

	painter_text(&painter, roles[style], text);
}

void text_flow_draw(struct text_flow *flow, const struct report *report)
{
	char bullet[8];
	struct pane_canvas pane = {
		.canvas = { .put = put,
			    .width = flow->area.width,
			    .line = flow->line,
			    .pane = true,
			    .bullet = bullet,
			    .bar_full = glyph_text(GLYPH_BAR),
			    .bar_empty = glyph_text(GLYPH_BAR_EMPTY) },
		.flow = flow,
	};

	snprintf(bullet, sizeof(bullet), "%s ", glyph_text(GLYPH_BULLET));
	canvas_draw(&pane.canvas, report);
	flow->line = pane.canvas.line;
}

void text_pane_fit(struct pane *pane, int height, int length)
{
	pane->scroll.top = clamp_int(pane->scroll.top, 0, length - height);
	pane->scroll.height = height;
	pane->scroll.length = length;
}

void text_pane_draw(struct pane *pane, struct area area, int fixed, const struct report *report)
{
	const struct area moving = area_below(area, fixed);
	struct text_flow head = { .area = area };

	head.area.height -= moving.height;
	text_flow_draw(&head, report);
	text_pane_fit(pane, moving.height, head.line - fixed);
	text_flow_draw(&(struct text_flow){ moving, fixed + pane->scroll.top, 0 }, report);
}

const char *text_pane_position(struct ui *ui)
{
	const int top = ui->top->scroll.top, length = ui->top->scroll.length;

	return ui_format(ui, "lines %d-%d of %d ", top + 1,
			 MIN(top + ui->top->scroll.height, length), length);
}

bool text_pane_input(struct pane *pane, struct ui *ui)
{
	const int height = pane->scroll.height, length = pane->scroll.length;
	const int lines =
		input_movement(ui->input.key == ' ' ? KEY_NPAGE : ui->input.key, height - 1);
	const int last = length > 0 ? length - height : SCROLL_MAX_LINES;

	pane->scroll.top = clamp_int(pane->scroll.top + lines, 0, last);
	return lines != 0;
}

static void move_page(struct ui *ui)
{
	text_pane_input(ui->top, ui);
}

const struct action text_pane_actions[] = {
	{ { KEY_NPAGE, ' ' }, "More", NULL, move_page },
	{ { KEY_PPAGE }, "Back", NULL, move_page },
	{ { KEY_ESCAPE, KEY_ENTER }, "Close", NULL, ui_close_pane },
	{ { KEY_F(10) }, "Quit", NULL, ui_quit },
	{ .run = NULL },
};
