/* Formats cells for people. */
#include <math.h>
#include <string.h>

#include "stalltop/base/text.h"
#include "stalltop/view/view.h"

/* Beyond this, digits in full would not fit in a cell's text. */
#define MAX_PLAIN_NUMBER 1e18

/* A narrower range of percentages is shown by its low end alone. */
#define WIDE_RANGE_PCT 10

/* Deeper rows are indented no further. */
#define MAX_LEVELS_DRAWN 16

/* Writes at most three digits and a suffix. */
static void format_scaled(char *buffer, const char *mark, double number, bool binary)
{
	const char *suffix = binary ? "KMGTPE" : "kMGTPE";
	const double step = binary ? 1024 : 1000;

	if (fabs(number) < 999.5) {
		/* A rare event must not read as 0. */
		const int decimals = number != 0 && fabs(number) < 0.95;

		snprintf(buffer, CELL_TEXT_SIZE, "%s%.*f", mark, decimals, number);
		return;
	}
	number /= step;
	for (; fabs(number) >= 999.5 && suffix[1]; suffix++)
		number /= step;
	snprintf(buffer, CELL_TEXT_SIZE, "%s%.*f%c", mark, fabs(number) < 99.95, number, *suffix);
}

static void format_number(char *buffer, const struct column *column, struct value value)
{
	const enum number_format format = column->format;
	const char *mark = value_mark(value);
	const double size = fabs(value.number);
	int decimals = format == FORMAT_AUTO ? column->decimals : 0;

	if (format == FORMAT_FIXED1 || format == FORMAT_FIXED2)
		decimals = format == FORMAT_FIXED1 ? 1 : 2;

	const bool automatic = format == FORMAT_AUTO && decimals == 0;

	if (size >= MAX_PLAIN_NUMBER)
		snprintf(buffer, CELL_TEXT_SIZE, "%s%.1e", mark, value.number);
	else if (automatic && size < 999.5)
		snprintf(buffer, CELL_TEXT_SIZE, "%s%.*g", mark, size < 1e-3 ? 2 : 3, value.number);
	else if (automatic || format == FORMAT_COUNT || format == FORMAT_BYTES)
		format_scaled(buffer, mark, value.number, format == FORMAT_BYTES);
	else
		snprintf(buffer, CELL_TEXT_SIZE, "%s%.*f%s", mark, decimals, value.number,
			 format == FORMAT_BAR ? "%" : "");
}

static void format_range(char *buffer, const struct column *column, const struct cell *cell)
{
	char high[CELL_TEXT_SIZE];

	format_number(high, column, value_measured(cell->value.number + cell->spread));
	format_number(buffer, column, cell->value);

	const size_t length = strcspn(buffer, "%");

	buffer[length] = '-';
	text_copy(buffer + length + 1, CELL_TEXT_SIZE - length - 1, high);
}

/* A verdict from a proxy event also has the quality "estimated", but only a guess gets a "~". */
static char mark_of(const struct cell *verdict)
{
	if (verdict->value.quality == QUALITY_ESTIMATED && verdict->verdict->guess)
		return '~';
	return verdict->verdict->flagged ? '!' : ' ';
}

const char *cell_format(const struct column *column, const struct cell *cell,
			char buffer[static CELL_TEXT_SIZE])
{
	if (column->type == COLUMN_VERDICT && cell->verdict)
		snprintf(buffer, CELL_TEXT_SIZE, "%c %s", mark_of(cell), cell->verdict->label);
	else if (cell->undecided)
		snprintf(buffer, CELL_TEXT_SIZE, "~ unclear");
	else if (cell->light)
		buffer[0] = '\0';
	else if (column->type == COLUMN_VERDICT)
		snprintf(buffer, CELL_TEXT_SIZE, "  %s", quality_label(cell->value.quality));
	else if (column->type == COLUMN_LIMIT && value_known(cell->value))
		return cell->limit ? limit_info(cell->limit)->label : "";
	else if (column->type == COLUMN_LIMIT)
		return "  -";
	else if (!value_known(cell->value))
		snprintf(buffer, CELL_TEXT_SIZE, "-");
	else if (column->type == COLUMN_TEXT)
		return cell->text;
	else if (column->type == COLUMN_FLAG)
		snprintf(buffer, CELL_TEXT_SIZE, "%s", cell->value.number != 0 ? "yes" : "no");
	else if (cell->spread >= WIDE_RANGE_PCT)
		format_range(buffer, column, cell);
	else
		format_number(buffer, column, cell->value);
	return buffer;
}

const char *value_format(enum number_format format, struct value value,
			 char buffer[static CELL_TEXT_SIZE])
{
	return cell_format(&(struct column){ .type = COLUMN_NUMBER, .format = format },
			   &(struct cell){ .value = value }, buffer);
}

/* Returns the end of the text. */
static char *format_branch(char *out, struct branch branch)
{
	/* Indexed by whether it is the row's own level, and then by whether a sibling follows. */
	static const char *const utf8[2][2] = { { "  ", "│ " }, { "└─", "├─" } };
	static const char *const ascii[2][2] = { { "  ", "| " }, { "`-", "|-" } };
	const char *const(*lines)[2] = branch.depth > 0 && text_locale_is_utf8() ? utf8 : ascii;

	for (unsigned level = branch.depth < MAX_LEVELS_DRAWN ? branch.depth : MAX_LEVELS_DRAWN;
	     level-- > 0;)
		out = stpcpy(out, lines[level == 0][branch.continuing >> level & 1]);
	return out;
}

const char *row_format(const struct table *table, const struct row *row,
		       const struct column *column, const struct cell *cell,
		       char buffer[static ROW_TEXT_SIZE])
{
	const struct frame_row *source = row->source;

	if (column != table->label || (source->id.kind == ROW_TASK && row->branch.depth == 0))
		return cell_format(column, cell, buffer);

	/* The top of a tree of cgroups is named in full, to say where the tree is. */
	const bool shorten = (source->id.kind == ROW_CGROUP && row->branch.depth > 0) ||
			     source->id.kind == ROW_PROGRAM;
	const char *text = shorten || !cell->text ? frame_row_label(source) : cell->text;
	char *end = format_branch(buffer, row->branch);

	/* The mark comes first, because a narrow column cuts the end. */
	if (source->id.kind == ROW_BRANCH)
		end += snprintf(end, CELL_TEXT_SIZE, "[+%s%.0f] ", value_mark(source->branch.tasks),
				source->branch.tasks.number - 1);
	else if (row->collapsed)
		end = stpcpy(end, "[+] ");

	const size_t room = ROW_TEXT_SIZE - (size_t)(end - buffer);

	if (source->id.kind == ROW_SUM)
		snprintf(end, room, "%s (%s%u exited)", text,
			 value_mark(task_sample_count(source->task)), source->task->summed);
	else
		text_copy(end, room, text);
	return buffer;
}
