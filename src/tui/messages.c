/* The pane of messages: the warnings of the start, then the message log. */
#include "header.h"
#include "panes.h"
#include "reader.h"

static void build_messages(struct report *report, const struct ui *ui)
{
	const struct message_log *message_log = &ui->message_log;
	const struct notes *warnings = &ui->options->warnings;
	struct report *section = report_section(report, NULL, "At the start");

	for (size_t i = 0; i < warnings->count; i++)
		report_text(section, NULL, REPORT_BULLET, warnings->list[i].text)->style =
			STYLE_WARNING;
	section = report_section(report, NULL, "Since the start");
	if (message_log->count == 0)
		report_words(section, "", "Nothing has been noted.")->style = STYLE_MUTED;
	if (message_log->dropped > 0)
		report_words(section, "", "Earlier messages have been dropped.")->style =
			STYLE_MUTED;
	for (size_t i = 0; i < message_log->count; i++) {
		const struct message_log_entry *entry = &message_log->entries[i];
		char time[CLOCK_TEXT_SIZE];

		report_text(section, NULL, header_time(entry->wall_time_ns, TIME_OF_DAY, time),
			    entry->text)
			->style = entry->note_id ? STYLE_NOTE : STYLE_PLAIN;
	}
}

void messages_open(struct ui *ui, int key)
{
	(void)key;
	reader_open(ui, "Messages", build_messages);
}
