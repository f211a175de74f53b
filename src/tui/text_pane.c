/* Draws reports with curses, and scrolls them. */
#include "layout.h"
#include "stalltop/report/canvas.h"
#include "ui.h"
#include "widgets.h"

/* Keys can come faster than drawings, which alone know the length. */
#define SCROLL_MAX_LINES (1 << 24)

struct pane_canvas {
	struct canvas canvas;
	const struct page *page;
};

static const enum role roles[] = {
	[STYLE_PLAIN] = ROLE_TEXT,	[STYLE_STRONG] = ROLE_STRONG,
	[STYLE_MUTED] = ROLE_MUTED,	[STYLE_HEADING] = ROLE_ACCENT,
	[STYLE_GOOD] = ROLE_GOOD,	[STYLE_NOTE] = ROLE_NOTE,
	[STYLE_WARNING] = ROLE_WARNING, [STYLE_ALARM] = ROLE_ALARM,
	[STYLE_BAR] = ROLE_BAR,		[STYLE_BAR_ALARM] = ROLE_BAR_STALLED,
	[STYLE_BAR_EMPTY] = ROLE_FADED,
};

struct painter page_next_line(struct page *page)
{
	return painter_at(page->area, page->line++ - page->top);
}

static void put(struct canvas *canvas, int x, int room, enum report_style style, const char *text)
{
	const struct page *page = ((const struct pane_canvas *)canvas)->page;
	struct painter line = painter_at(area_indent(page->area, x), canvas->line - page->top);
	struct painter painter = painter_take(&line, room);

	painter_text(&painter, roles[style], text);
}

void page_draw(struct page *page, const struct report *report)
{
	char bullet[8];
	struct pane_canvas pane = {
		.canvas = { .put = put,
			    .width = page->area.width,
			    .line = page->line,
			    .pane = true,
			    .bullet = bullet,
			    .bar_full = glyph_text(GLYPH_BAR),
			    .bar_empty = glyph_text(GLYPH_BAR_EMPTY) },
		.page = page,
	};

	snprintf(bullet, sizeof(bullet), "%s ", glyph_text(GLYPH_BULLET));
	canvas_draw(&pane.canvas, report);
	page->line = pane.canvas.line;
}

void scroll_fit(struct scroll *scroll, int height, int length)
{
	*scroll = (struct scroll){ clamp_int(scroll->top, 0, length - height), height, length };
}

void scroll_draw(struct scroll *scroll, struct area area, int fixed, const struct report *report)
{
	const struct area moving = area_below(area, fixed);
	struct page head = { .area = area };

	head.area.height -= moving.height;
	page_draw(&head, report);
	scroll_fit(scroll, moving.height, head.line - fixed);
	page_draw(&(struct page){ moving, fixed + scroll->top, 0 }, report);
}

bool scroll_move(struct scroll *scroll, int key)
{
	const int lines = ui_movement(key == ' ' ? KEY_NPAGE : key, scroll->height - 1);
	const int last = scroll->length > 0 ? scroll->length - scroll->height : SCROLL_MAX_LINES;

	scroll->top = clamp_int(scroll->top + lines, 0, last);
	return lines != 0;
}

void scroll_draw_place(const struct scroll *scroll, struct painter *painter, enum role role)
{
	char place[48];

	snprintf(place, sizeof(place), "lines %d-%d of %d ", scroll->top + 1,
		 min_int(scroll->top + scroll->height, scroll->length), scroll->length);
	painter_right(painter, role, place);
}

struct reader {
	struct scrolling_pane base;
	const char *title;
	reader_builder *build;
};

bool scrolling_pane_input(struct pane *pane, struct ui *ui, const struct input *input)
{
	(void)ui;
	return scroll_move(&((struct scrolling_pane *)pane)->scroll, input->key);
}

void scrolling_pane_status(struct pane *pane, struct painter *painter)
{
	const struct scroll *scroll = &((const struct scrolling_pane *)pane)->scroll;

	if (scroll->length > scroll->height)
		scroll_draw_place(scroll, painter, ROLE_MUTED);
}

static void draw(struct pane *pane, struct ui *ui, struct area body)
{
	struct reader *reader = (struct reader *)pane;
	struct scroll *scroll = &reader->base.scroll;
	struct area text = area_indent(area_below(body, 1), 1);
	struct painter painter = painter_at(body, 0);
	struct report *report = report_new();

	text.width = min_int(text.width, READER_MAX_WIDTH);
	reader->build(report, ui);
	scroll_draw(scroll, text, 0, report);
	report_free(report);

	painter_fill(painter, ROLE_HEADING);
	painter_printf(&painter, ROLE_HEADING, " %s ", reader->title);
	scroll_draw_place(scroll, &painter, ROLE_HEADING);
}

static void move_page(struct ui *ui, int key)
{
	scroll_move(&((struct scrolling_pane *)ui->top)->scroll, key);
}

const struct action scrolling_pane_actions[] = {
	{ { KEY_NPAGE, ' ' }, "More", NULL, move_page },
	{ { KEY_PPAGE }, "Back", NULL, move_page },
	{ { KEY_ESCAPE, KEY_ENTER }, "Close", NULL, ui_close_pane },
	{ { KEY_F(10) }, "Quit", NULL, ui_quit },
	{ .run = NULL },
};

static bool take_input(struct pane *pane, struct ui *ui, const struct input *input)
{
	/* The keys that open a reader close it too. */
	if (!input_asks_for_help(input) && input->key != 'e')
		return scrolling_pane_input(pane, ui, input);
	ui_pop(ui);
	return true;
}

void reader_open(struct ui *ui, const char *title, reader_builder *build)
{
	static const struct pane_ops ops = {
		.actions = scrolling_pane_actions,
		.opaque = true,
		.hides_header = true,
		.draw = draw,
		.input = take_input,
	};
	struct reader *reader = xcalloc(1, sizeof(*reader));

	*reader = (struct reader){ .base.pane.ops = &ops, .title = title, .build = build };
	ui_push(ui, &reader->base.pane);
}
