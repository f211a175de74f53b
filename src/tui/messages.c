/* The pane of messages: the warnings of the start, then the message log. */
#include "header.h"
#include "panes.h"
#include "reader.h"

#define TIME_WIDTH 11

static void write_messages(struct page *page, const struct ui *ui)
{
	const struct message_log *message_log = &ui->message_log;
	const struct notes *warnings = &ui->options->warnings;

	if (warnings->count > 0)
		page_heading(page, "At the start");
	for (size_t i = 0; i < warnings->count; i++) {
		struct painter bullet = painter_at(area_indent(page->area, 1), page->line);

		painter_repeat(&bullet, ROLE_MUTED, GLYPH_BULLET, 1);
		page_paragraph(page, 3, ROLE_WARNING, warnings->list[i].text);
	}
	page_heading(page, "Since the start");
	if (message_log->count == 0)
		page_paragraph(page, 1, ROLE_MUTED, "Nothing has been noted.");
	if (message_log->dropped > 0)
		page_paragraph(page, 1, ROLE_MUTED, "Earlier messages have been dropped.");
	for (size_t i = 0; i < message_log->count; i++) {
		const struct message_log_entry *entry = &message_log->entries[i];
		struct painter painter = painter_at(area_indent(page->area, 1), page->line);
		char time[CLOCK_TEXT_SIZE];

		painter_text(&painter, ROLE_MUTED,
			     header_time(entry->wall_time_ns, TIME_OF_DAY, time));
		page_paragraph(page, TIME_WIDTH, entry->note_id ? ROLE_NOTE : ROLE_TEXT,
			       entry->text);
	}
}

void messages_open(struct ui *ui, int key)
{
	(void)key;
	reader_open(ui, "Messages", write_messages);
}
