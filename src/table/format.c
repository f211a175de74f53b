/* Cells as people read them. */
#include <math.h>

#include "stalltop/table.h"

/* Beyond this, digits in full would not fit in a cell's text. */
#define MAX_PLAIN_NUMBER 1e18

struct scale {
	double step;
	const char *suffixes;
};

static const struct scale decimal = { 1000, "kMGTPE" }, binary = { 1024, "KMGTPE" };

/* At most three digits and a suffix. */
static void format_scaled(char *buffer, const char *mark, double number, const struct scale *scale)
{
	const char *suffix = scale->suffixes;

	if (fabs(number) < 999.5) {
		/* A rare event is not none. */
		const int decimals = number != 0 && fabs(number) < 0.95;

		snprintf(buffer, CELL_TEXT_SIZE, "%s%.*f", mark, decimals, number);
		return;
	}
	number /= scale->step;
	for (; fabs(number) >= 999.5 && suffix[1]; suffix++)
		number /= scale->step;
	snprintf(buffer, CELL_TEXT_SIZE, "%s%.*f%c", mark, fabs(number) < 99.95, number, *suffix);
}

static void format_number(char *buffer, enum number_format format, struct value value)
{
	const char *mark = value.quality == QUALITY_ESTIMATED ? "~" : "";

	if (fabs(value.number) >= MAX_PLAIN_NUMBER) {
		snprintf(buffer, CELL_TEXT_SIZE, "%s%.1e", mark, value.number);
		return;
	}
	switch (format) {
	case FORMAT_INTEGER:
		snprintf(buffer, CELL_TEXT_SIZE, "%s%.0f", mark, value.number);
		break;
	case FORMAT_FIXED1:
		snprintf(buffer, CELL_TEXT_SIZE, "%s%.1f", mark, value.number);
		break;
	case FORMAT_FIXED2:
		snprintf(buffer, CELL_TEXT_SIZE, "%s%.2f", mark, value.number);
		break;
	case FORMAT_COUNT:
		format_scaled(buffer, mark, value.number, &decimal);
		break;
	case FORMAT_BYTES:
		format_scaled(buffer, mark, value.number, &binary);
		break;
	case FORMAT_BAR:
		snprintf(buffer, CELL_TEXT_SIZE, "%s%.0f%%", mark, value.number);
		break;
	}
}

const char *cell_format(const struct column *column, const struct cell *cell,
			char buffer[static CELL_TEXT_SIZE])
{
	if (column->type == COLUMN_VERDICT && cell->verdict)
		snprintf(buffer, CELL_TEXT_SIZE, "%c %s", cell->verdict->flagged ? '!' : ' ',
			 cell->verdict->label);
	else if (column->type == COLUMN_VERDICT)
		snprintf(buffer, CELL_TEXT_SIZE, "  %s", quality_label(cell->value.quality));
	else if (!value_known(cell->value))
		snprintf(buffer, CELL_TEXT_SIZE, "-");
	else if (column->type == COLUMN_TEXT)
		return cell->text;
	else if (column->type == COLUMN_FLAG)
		snprintf(buffer, CELL_TEXT_SIZE, "%s", cell->value.number != 0 ? "yes" : "no");
	else
		format_number(buffer, column->format, cell->value);
	return buffer;
}
