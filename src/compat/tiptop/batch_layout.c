/* tiptop's batch layout, for the scripts that read it. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "stalltop/base/clock.h"
#include "stalltop/base/printf_format.h"
#include "stalltop/base/text.h"
#include "stalltop/compat/tiptop/tiptop.h"

#define MAX_COMMAND_BYTES 99
#define MAX_ROW_BYTES 199

static bool shows_user(const struct table *table)
{
	for (size_t i = 0; i < table->column_count; i++)
		if (table->columns[i]->field == FIELD_USER)
			return true;
	return false;
}

static void write_machine(FILE *out, const struct table *table)
{
	const time_t now = (time_t)(table->snapshot->wall_time_ns / NS_PER_S);
	const uint64_t minutes = clock_read_ns(CLOCK_BOOTTIME) / NS_PER_S / 60;
	double load[3];
	char date[64];
	struct tm local;

	fprintf(out, "tiptop - up %" PRIu64 " days, %" PRIu64 ":%02" PRIu64 ", load average: ",
		minutes / 60 / 24, minutes / 60 % 24, minutes % 60);
	if (getloadavg(load, 3) == 3)
		fprintf(out, "%.2f, %.2f, %.2f\n", load[0], load[1], load[2]);
	else
		fputs("?, ?, ?\n", out);
	tzset();
	strftime(date, sizeof(date), "%a %b %e %H:%M:%S %Z %Y", localtime_r(&now, &local));
	fprintf(out, "%s\n", date);
}

static void write_tasks(FILE *out, const char *verb, const struct task_filter *filter)
{
	if (filter->pid_count > 0)
		fprintf(out, "%s pid %d\n", verb, (int)filter->pids[0]);
	else if (filter->name[0])
		fprintf(out, "%s pid '%s'\n", verb, filter->name);
}

static void write_preamble(FILE *out, const struct table *table)
{
	const struct query *query = table->query;
	const struct catalog *catalog = metrics_catalog(table->metrics);
	size_t screen = 0;

	write_machine(out, table);
	fprintf(out, "delay: %.2f  idle: %d  threads: %d\n",
		ns_to_seconds(query->collection.interval_ns), query->idle,
		query->view == VIEW_THREADS);
	write_tasks(out, "watching", &query->watch);
	write_tasks(out, "only", &query->filter);
	if (query->filter.by_user) {
		const char *name = snapshot_user_name(table->snapshot, query->filter.uid);

		fprintf(out, "watching uid %u '%s'\n", (unsigned)query->filter.uid,
			name ? name : "?");
	}
	for (size_t i = 0; catalog_screen(catalog, i); i++)
		if (catalog_screen(catalog, i) == query->screen)
			screen = i;
	fprintf(out, "Screen %zu: %s\n\n", screen, query->screen->alias);
}

static int width_of(const struct column *column)
{
	if (column->fixed_header)
		return text_width(column->fixed_header);
	return MAX(column->width, text_width(column->title));
}

static void write_aligned(FILE *out, const struct column *column, const char *text)
{
	const int padding = width_of(column) - text_width(text);

	fprintf(out, "%*s%s", padding > 0 ? padding : 0, "", text);
}

static void write_header(FILE *out, const struct table *table)
{
	bool after_sorted = false;

	output_write_stamp_titles(out, table);
	fprintf(out, "  PID %s", shows_user(table) ? " user      " : "");
	for (size_t i = 0; i < table->column_count; i++) {
		const struct column *column = table->columns[i];
		const bool sorted = column == table->sort;

		if (column_identifies_task(column))
			continue;
		fputc(sorted ? '[' : (after_sorted ? ']' : ' '), out);
		write_aligned(out, column,
			      column->fixed_header ? column->fixed_header : column->title);
		after_sorted = sorted;
	}
	fprintf(out, "%cCOMMAND \n", after_sorted ? ']' : ' ');
}

static void write_cell(FILE *out, const struct column *column, const struct cell *cell)
{
	char buffer[CELL_TEXT_SIZE];

	if (!value_known(cell->value))
		write_aligned(out, column, cell->value.quality == QUALITY_TOO_FEW ? "-" : "?");
	else if (column->fixed_format && !cell->text)
		printf_format_write(out, column->fixed_format, cell->value.number);
	else
		/* A verdict's ID is one word, as a script that counts fields needs. */
		write_aligned(out, column,
			      cell->text ? cell->text : cell_format(column, cell, buffer));
	fputc(' ', out);
}

/* Returns the length of the longest prefix that fits and does not split a UTF-8 character. */
static int cut_at(const char *text, size_t max_bytes)
{
	size_t length = strnlen(text, max_bytes);

	while (length > 0 && (text[length] & 0xc0) == 0x80)
		length--;
	return (int)length;
}

static void write_fields(FILE *out, const struct table *table, const struct row *row)
{
	const struct task_sample *task = row->source->task;
	const char *label = table->query->commands && task->command ? task->command : task->name;
	const bool leader = task->id.tid == 0 || task->id.tid == task->id.pid;
	const int mark = task->threads > 1 ? '+' : ' ';

	fprintf(out, "%5d%c ", (int)(leader ? task->id.pid : task->id.tid), leader ? mark : '-');
	if (shows_user(table))
		fprintf(out, "%-10s ", task->user ? task->user : "?");
	for (size_t i = 0; i < table->column_count; i++)
		if (!column_identifies_task(table->columns[i]))
			write_cell(out, table->columns[i], &row->cells[i]);
	if (table->query->commands && !*label)
		label = "[null]";
	fprintf(out, "%.*s", cut_at(label, MAX_COMMAND_BYTES), label);
}

static void write_row(FILE *out, const struct table *table, const struct row *row)
{
	char *text;
	size_t length;
	FILE *fields = xopen_memstream(&text, &length);

	write_fields(fields, table, row);
	fclose(fields);
	output_write_stamps(out, table);
	fprintf(out, "%.*s%s%s\n", cut_at(text, MAX_ROW_BYTES), text,
		row->source->exited && table->query->sticky ? " DEAD" : "",
		row->watched ? " <---" : "");
	free(text);
}

static void write_table(FILE *out, const struct table *table, bool first)
{
	bool any = false;

	if (first) {
		write_preamble(out, table);
		write_header(out, table);
	}
	/* A sum of tasks that have exited has no PID to be listed under. */
	for (size_t i = 0; i < table->row_count; i++) {
		if (table->rows[i].source->id.kind == ROW_TASK) {
			write_row(out, table, &table->rows[i]);
			any = true;
		}
	}
	if (any)
		fputc('\n', out);
}

static void write_listing(FILE *out, const struct listing *listing)
{
	fprintf(out, "Available %s:\n", listing->name);
	for (size_t i = 0; i < listing->item_count; i++)
		fprintf(out, "%2zu: '%s', %s\n", i,
			listing->items[i].alias ? listing->items[i].alias
						: listing->items[i].fields[0],
			listing->items[i].fields[listing->field_count - 1]);
}

static void add_notes(struct consumer *consumer, const struct table *table)
{
	const struct plan *plan = table->snapshot->plan;

	if (plan->counters != COUNTERS_HARDWARE)
		notes_add(&consumer->notes, &consumer->arena, "no_pmu",
			  "hardware events show as '?': %s", plan->reason);
}

const struct output_ops tiptop_ops = {
	.name = "tiptop",
	.add_notes = add_notes,
	.write_table = write_table,
	.write_listing = write_listing,
};
