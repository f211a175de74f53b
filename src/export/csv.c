/* CSV as in RFC 4180: one header, then a record for each row of each refresh. */
#include <string.h>

#include "stalltop/export/output.h"
#include "stalltop/report/script_format.h"

#define END_OF_RECORD "\r\n"

static void write_text(FILE *out, const char *text)
{
	/* A spreadsheet would evaluate these even in quotes; an apostrophe marks them as text. */
	const char first = text[strspn(text, " ")];
	const bool formula = first != '\0' && strchr("=+-@", first);

	/* In many locales, spreadsheets split at semicolons too. */
	if (!formula && !strpbrk(text, "\",;")) {
		fputs(text, out);
		return;
	}
	fputs(formula ? "\"'" : "\"", out);
	for (; *text; text++) {
		if (*text == '"')
			fputc('"', out);
		fputc(*text, out);
	}
	fputc('"', out);
}

static void write_cell(FILE *out, const struct column *column, const struct cell *cell)
{
	char number[NUMBER_TEXT_SIZE];

	if (!value_known(cell->value))
		return;
	if (column->type == COLUMN_NUMBER)
		fputs(script_format_number(cell->value.number, number), out);
	else if (column->type == COLUMN_FLAG)
		fputs(cell->value.number != 0 ? "true" : "false", out);
	else if (cell->text)
		write_text(out, cell->text);
}

/* "backend_pct:estimated llc_mpki:not_scheduled exited" */
static void write_quality(FILE *out, const struct table *table, const char *const *keys,
			  const struct row *row)
{
	const char *gap = "";

	for (size_t i = 0; i < table->column_count; i++) {
		const enum quality quality = row->cells[i].value.quality;

		if (quality == QUALITY_MEASURED)
			continue;
		fprintf(out, "%s%s:%s", gap, keys[i], quality_name(quality));
		gap = " ";
	}
	if (row->source->exited)
		fprintf(out, "%sexited", gap);
	else if (row->source->id.kind == ROW_SUM)
		fprintf(out, "%ssummed:%u", gap, row->source->task->summed);
}

static bool adds_key(const struct table *table, const char *key)
{
	return (table->query->stamps.numbered && strcmp(key, "refresh") == 0) ||
	       (table->query->stamps.epoch && strcmp(key, "epoch") == 0);
}

static void write_table(FILE *out, const struct table *table, bool first)
{
	struct arena arena = { 0 };
	const char *const *keys = output_column_keys(&csv_ops, table, &arena);
	char when[TIME_TEXT_SIZE];

	if (first) {
		fprintf(out, "time,%s%s", table->query->stamps.numbered ? "refresh," : "",
			table->query->stamps.epoch ? "epoch," : "");
		for (size_t i = 0; i < table->column_count; i++)
			fprintf(out, "%s,", keys[i]);
		fputs("quality" END_OF_RECORD, out);
	}
	output_format_time(table->snapshot->wall_time_ns, when);
	for (const struct row *row = table->rows; row != table->rows + table->row_count; row++) {
		fprintf(out, "%s,", when);
		if (table->query->stamps.numbered)
			fprintf(out, "%lu,", table->refresh);
		if (table->query->stamps.epoch)
			fprintf(out, "%lld,", output_epoch(table));
		for (size_t i = 0; i < table->column_count; i++) {
			write_cell(out, table->columns[i], &row->cells[i]);
			fputc(',', out);
		}
		write_quality(out, table, keys, row);
		fputs(END_OF_RECORD, out);
	}
	arena_free(&arena);
}

static void write_record(FILE *out, const char *const *fields, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		write_text(out, fields[i]);
		fputs(i + 1 < count ? "," : END_OF_RECORD, out);
	}
}

static void write_listing(FILE *out, const struct listing *listing)
{
	write_record(out, listing->keys, listing->field_count);
	for (size_t i = 0; i < listing->item_count; i++)
		write_record(out, listing->items[i].fields, listing->field_count);
}

const struct output_ops csv_ops = {
	.name = "csv",
	.for_scripts = true,
	.adds_key = adds_key,
	.write_table = write_table,
	.write_listing = write_listing,
};
