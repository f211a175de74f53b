/* Draws reports with curses, and scrolls them. */
#include "text_pane.h"

#include "layout.h"
#include "stalltop/report/canvas.h"
#include "ui.h"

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
