/* Draws reports with curses, and scrolls them. */
#include "stalltop/report/canvas.h"
#include "widgets.h"

/* The limit for keys that arrive before the first drawing has measured the text. */
#define SCROLL_MAX_LINES (1 << 24)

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
			 min_int(top + ui->top->scroll.height, length), length);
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
