#include "text_pane.h"

#include "layout.h"
#include "ui.h"

/* Keys can come faster than drawings, which alone know the length. */
#define SCROLL_MAX_LINES (1 << 24)

struct painter page_next_line(struct page *page)
{
	return painter_at(page->area, page->line++);
}

void page_heading(struct page *page, const char *title)
{
	page->line++;

	struct painter painter = page_next_line(page);

	painter_text(&painter, ROLE_ACCENT, title);
}

void page_paragraph(struct page *page, int indent, enum role role, const char *text)
{
	page->line += painter_paragraph(area_indent(page->area, indent), page->line, role, text);
}

void scroll_fit(struct scroll *scroll, int height, int length)
{
	*scroll = (struct scroll){ clamp_int(scroll->top, 0, length - height), height, length };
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
