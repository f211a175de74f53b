/* The keys of a scrolling pane, and the pane that shows help and messages. */
#include "reader.h"

#include "layout.h"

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
