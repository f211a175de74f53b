/* Plain text for people and logs. A column grows to its widest cell, so nothing is ever cut. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "stalltop/base/text.h"
#include "stalltop/export/output.h"
#include "stalltop/report/wrap.h"

#define GAP 2

/* Writes '?' for what the locale cannot show, as text_width() assumes. */
static void write_shown(FILE *out, const char *text)
{
	const size_t size = strlen(text) + 1;
	char *shown = xcalloc(size, 1);

	text_fit(shown, size, text, INT_MAX);
	fputs(shown, out);
	free(shown);
}

/* Writes nothing if there is no text. */
static void write_line(FILE *out, const char *prefix, const char *text)
{
	if (!text)
		return;
	fputs(prefix, out);
	write_shown(out, text);
	fputc('\n', out);
}

static void write_mode(FILE *out, const struct table *table)
{
	const struct plan *plan = table->snapshot->plan;
	char when[TIME_TEXT_SIZE];

	fputs("stalltop  ", out);
	write_shown(out, metrics_machine(table->metrics)->hostname);
	fprintf(out, "  %s  ", output_format_time(table->snapshot->wall_time_ns, when));
	if (plan->counters == COUNTERS_HARDWARE)
		write_line(out, "hardware counters, ",
			   plan->kernel_mode ? "user+kernel" : "user only");
	else
		fprintf(out, "%s counters: %s%s\n", counters_name(plan->counters), plan->reason,
			plan->fallback == FALLBACK_CHOSEN ? "" : " (stalltop doctor)");
}

struct load_line output_load_line(const struct table *table, int digits)
{
	const struct summary *summary = &table->summary;
	const unsigned capacity = 100 * table->snapshot->system.cpu_count;
	struct load_line load = { 0 };

	if (value_known(summary->cpu_pct))
		snprintf(load.busy, sizeof(load.busy), "CPU %*.0f%% of %u", digits,
			 summary->cpu_pct.number, capacity);
	else
		snprintf(load.busy, sizeof(load.busy), "CPU - of %u", capacity);
	if (value_known(summary->backend_pct))
		snprintf(load.stalled, sizeof(load.stalled), "%s%.0f%% of busy time stalled",
			 value_mark(summary->backend_pct), summary->backend_pct.number);
	if (value_known(summary->ipc))
		snprintf(load.ipc, sizeof(load.ipc), "IPC %s%.2f", value_mark(summary->ipc),
			 summary->ipc.number);
	return load;
}

static void write_summary(FILE *out, const struct table *table)
{
	const struct summary *summary = &table->summary;
	const struct snapshot *snapshot = table->snapshot;
	const struct load_line load = output_load_line(table, 0);

	fprintf(out, "%s%s%s%s%s\n", load.busy, load.stalled[0] ? "  " : "", load.stalled,
		load.ipc[0] ? "  " : "", load.ipc);
	write_line(out, "", summary->sentence);
	write_line(out, "", summary->unattributed);
	write_line(out, "", summary->storm_sentence);
	write_line(out, "Note: ", summary->ignored_filter);
	write_line(out, "Note: ", table->sort_note);
	for (size_t i = 0; i < snapshot->notes.count; i++)
		if (!summary->throttled || !note_is_on_quota(&snapshot->notes.list[i]))
			write_line(out, "Note: ", snapshot->notes.list[i].text);
}

/* A NULL row is the line of titles. */
static const char *field_text(const struct table *table, const struct row *row, size_t index,
			      char buffer[static ROW_TEXT_SIZE])
{
	const struct column *column = table->columns[index];

	return row ? row_format(table, row, column, &row->cells[index], buffer) : column->title;
}

static int column_width(const struct table *table, size_t index)
{
	const struct column *column = table->columns[index];
	char buffer[ROW_TEXT_SIZE];
	/* The usual width keeps one refresh in line with the next. */
	int width = MAX(column->width, text_width(column->title));

	for (size_t i = 0; i < table->row_count; i++) {
		const int needed = text_width(field_text(table, &table->rows[i], index, buffer));

		width = MAX(width, needed);
	}
	return width;
}

static void write_row(FILE *out, const struct table *table, const struct row *row,
		      const int *widths)
{
	int owed = 0; /* Padding waits for the next field, so that no line ends in blanks. */

	(row ? output_write_stamps : output_write_stamp_titles)(out, table);
	for (size_t i = 0; i < table->column_count; i++) {
		const enum column_type type = table->columns[i]->type;
		const bool left = type != COLUMN_NUMBER && type != COLUMN_FLAG;
		char buffer[ROW_TEXT_SIZE];
		const char *text = field_text(table, row, i, buffer);
		const int padding = widths[i] - text_width(text);

		if (!*text) {
			owed += padding + 1;
			continue;
		}
		fprintf(out, "%*s", owed + (left ? 0 : padding), "");
		write_shown(out, text);
		owed = 1 + (left ? padding : 0);
	}
	fprintf(out, "%s%s\n", row && row->source->exited ? " (exited)" : "",
		row && row->watched ? " <---" : "");
}

static void write_table(FILE *out, const struct table *table, bool first)
{
	int *widths = xcalloc(table->column_count, sizeof(*widths));

	if (!first)
		fputc('\n', out);
	write_mode(out, table);
	write_summary(out, table);
	for (size_t i = 0; i < table->column_count; i++)
		widths[i] = column_width(table, i);
	write_row(out, table, NULL, widths);
	for (size_t i = 0; i < table->row_count; i++)
		write_row(out, table, &table->rows[i], widths);
	free(widths);
}

/* Writes only each item's name and description. The other fields are for scripts. */
static void write_listing(FILE *out, const struct listing *listing)
{
	int indent = 0;

	for (size_t i = 0; i < listing->item_count; i++)
		indent = MAX(indent, text_width(listing->items[i].fields[0]) + GAP);
	for (size_t i = 0; i < listing->item_count; i++) {
		const char *const *fields = listing->items[i].fields;

		fprintf(out, "%-*s", indent, fields[0]);
		wrap_write(out, fields[listing->field_count - 1], indent);
	}
}

const struct output_ops text_ops = {
	.name = "text",
	.has_notes = true,
	.write_table = write_table,
	.write_listing = write_listing,
};
