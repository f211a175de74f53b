/* The help pane. It is written from the tables of actions and from the catalog. */
#include <limits.h>
#include <stdlib.h>

#include "layout.h"
#include "panes.h"
#include "stalltop/text.h"

#define TERM_WIDTH 22
#define TEXT_MAX_WIDTH 110

struct help {
	struct pane pane;
	int top;
	int height, length; /* As last drawn. */
};

/* All of the text is written each time; the area clips what has scrolled away. */
struct page {
	struct area area;
	int line;
};

static void write_section(struct page *page, const char *title)
{
	struct pen pen = pen_at(page->area, page->line + 1);

	pen_text(&pen, ROLE_ACCENT, title);
	page->line += 2;
}

static void write_entry(struct page *page, const char *term, const char *meaning)
{
	const bool beside = page->area.width >= 2 * TERM_WIDTH + 8;
	struct pen pen = pen_at(area_indent(page->area, 1), page->line);

	pen_text(&pen, ROLE_STRONG, term);
	if (!beside || text_width(term) + 2 > TERM_WIDTH)
		page->line++;
	page->line += pen_paragraph(area_indent(page->area, beside ? TERM_WIDTH : 3), page->line,
				    ROLE_TEXT, meaning ? meaning : "");
}

static void write_actions(struct page *page, const struct action *actions)
{
	for (const struct action *action = actions; action->run; action++) {
		char keys[ACTION_MAX_KEYS * 16] = "";
		char name[KEY_NAME_SIZE];
		size_t length = 0;

		for (size_t i = 0; i < ACTION_MAX_KEYS && action->keys[i]; i++)
			length += snprintf(keys + length, sizeof(keys) - length, "%s%s",
					   i ? " " : "", input_key_name(action->keys[i], name));
		if (action->help)
			write_entry(page, keys, action->help);
	}
}

static void write_column(struct page *page, const struct column *column)
{
	char *meaning = xasprintf("%s [%s]", column->help, column->id);

	write_entry(page, column->title, meaning);
	free(meaning);
}

static bool is_on_screen(const struct browser *browser, const struct column *column)
{
	for (size_t i = 0; i < browser->column_count; i++)
		if (browser->columns[i] == column)
			return true;
	return false;
}

static void write_marks(struct page *page)
{
	write_section(page, "Marks");
	write_entry(page, MARK_LOW_IPC,
		    "IPC is below the threshold, or the verdict is worth a look.");
	write_entry(page, "~", "An estimate: inferred from something else, not counted.");
	write_entry(page, "?", "After a verdict: likely, but the counts do not prove it.");
	write_entry(page, "-", "No value, which is not the same as zero.");
	write_entry(page, MARK_EXITED,
		    "The task has exited. Such rows are dimmed, like idle ones.");
	write_entry(page, glyph_text(GLYPH_POINTER), "The selected row.");
	write_entry(page, glyph_text(GLYPH_METER_STALLED),
		    "In the CPU meter: busy time that was stalled in the back end.");
}

static void write_absences(struct page *page)
{
	static const char *const meanings[] = {
		[QUALITY_TOO_FEW] = "The task ran too little for a ratio to mean anything.",
		[QUALITY_PENDING] =
			"Not counted yet: counters are attached once a task is seen to run.",
		[QUALITY_NOT_SCHEDULED] =
			"The kernel found no free counter. Another tool may hold them.",
		[QUALITY_NO_DESCRIPTORS] =
			"Busier tasks took the file descriptors. Raise ulimit -n.",
		[QUALITY_IMPLAUSIBLE] = "The counts contradict each other.",
		[QUALITY_DENIED] =
			"You may not count this task. stalltop doctor says what would allow it.",
		[QUALITY_UNSUPPORTED] = "This CPU, VM or kernel does not offer the event.",
	};

	write_section(page, "Why a value is absent");
	for (enum quality reason = QUALITY_TOO_FEW; reason < ARRAY_LENGTH(meanings); reason++)
		write_entry(page, quality_label(reason), meanings[reason]);
}

static void write_help(struct page *page, const struct browser *browser)
{
	const struct snapshot *snapshot = browser->sheet ? browser->sheet->snapshot : NULL;
	const struct column *column;
	const struct verdict *verdict;
	const struct screen *screen;

	write_section(page, "Keys");
	write_actions(page, table_actions);
	write_actions(page, global_actions);
	if (snapshot && snapshot->note_count > 0)
		write_section(page, "What limits the figures now");
	for (size_t i = 0; snapshot && i < snapshot->note_count; i++)
		page->line += pen_paragraph(area_indent(page->area, 1), page->line, ROLE_NOTE,
					    snapshot->notes[i]);
	write_section(page, "Columns on this screen");
	for (size_t i = 0; i < browser->column_count; i++)
		write_column(page, browser->columns[i]);
	write_section(page, "Verdicts");
	for (size_t i = 0; (verdict = catalog_verdict(browser->catalog, i)); i++)
		write_entry(page, verdict->label, verdict->help);
	write_marks(page);
	write_absences(page);
	write_section(page, "Screens");
	for (size_t i = 0; (screen = catalog_screen(browser->catalog, i)); i++)
		write_entry(page, screen->id, screen->help);
	write_section(page, "Other columns");
	for (size_t i = 0; (column = catalog_column(browser->catalog, i)); i++)
		if (!is_on_screen(browser, column))
			write_column(page, column);
}

static void draw(struct pane *pane, struct ui *ui, struct area body)
{
	struct help *help = (struct help *)pane;
	struct area text = area_indent(area_below(body, 1), 1);
	struct pen pen = pen_at(body, 0);
	char place[48];

	text.width = min_int(text.width, TEXT_MAX_WIDTH);

	/* The first section needs no blank line above it. */
	struct page unseen = { { .width = text.width }, -1 };

	write_help(&unseen, &ui->browser);
	help->height = text.height;
	help->length = unseen.line;
	help->top = clamp_int(help->top, 0, help->length - help->height);
	write_help(&(struct page){ text, -1 - help->top }, &ui->browser);

	snprintf(place, sizeof(place), "lines %d-%d of %d ", help->top + 1,
		 min_int(help->top + help->height, help->length), help->length);
	pen_fill(pen, ROLE_HEADING);
	pen_text(&pen, ROLE_HEADING, " " PACKAGE_STRING " help ");
	pen_right(&pen, ROLE_HEADING, place);
}

static void move_page(struct ui *ui, int key)
{
	struct help *help = (struct help *)ui->top;
	const int lines = ui_movement(key == ' ' ? KEY_NPAGE : key, help->height - 1);

	help->top = clamp_int(help->top + lines, 0, help->length - help->height);
}

static bool take_input(struct pane *pane, struct ui *ui, const struct input *input)
{
	(void)pane;
	move_page(ui, input->key);
	return ui_movement(input->key, 1) != 0;
}

void help_open(struct ui *ui, int key)
{
	static const struct action actions[] = {
		{ { KEY_NPAGE, ' ' }, "More", NULL, move_page },
		{ { KEY_PPAGE }, "Back", NULL, move_page },
		{ { KEY_ESCAPE, KEY_F(1), 'h', '?' }, "Close", NULL, ui_close_pane },
		{ { KEY_ENTER }, NULL, NULL, ui_close_pane },
		{ { KEY_F(10) }, "Quit", NULL, ui_quit },
		{ .run = NULL },
	};
	static const struct pane_ops ops = {
		.actions = actions,
		.opaque = true,
		.hides_header = true,
		.draw = draw,
		.input = take_input,
	};
	struct help *help = xcalloc(1, sizeof(*help));

	(void)key;
	help->pane.ops = &ops;
	help->length = INT_MAX / 2; /* Unknown until it is drawn, and keys can come first. */
	ui_push(ui, &help->pane);
}
