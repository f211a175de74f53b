/* Finds the output of `perf stat` among whatever else was pasted with it, and detects damage. */
#include <ctype.h>
#include <errno.h>
#include <string.h>

#include "parse.h"

#define MAX_LINE_BYTES 8192 /* Longer lines are skipped as other text. */
#define HEADING "Performance counter stats for "
#define FILE_HEADING "# started on "
#define QUOTING " \t>|`"

/* Ordered from the least to the most distinctive. Other text is easily taken for the default
 * layout, so the first line in a more distinctive one discards what was read before. */
enum perf_layout {
	LAYOUT_TEXT,
	LAYOUT_CSV,
	LAYOUT_JSON,
};

struct perf_reader {
	struct perf_file *file;
	struct error *err;
	int number; /* The line that is being read, or that an error is about. */
	enum perf_layout layout;
	char separator[PERF_SEPARATOR_SIZE];
	const char *margin; /* What precedes the heading on its line. */
	size_t margin_length;
	/* The last count is held back, since perf may print its share on a later line. */
	struct perf_line held;
	int held_number;   /* 0 if no count is held. */
	int broken_number; /* A line since the last count that began like one, or 0. */
};

static int refuse(struct perf_reader *reader, int number, const char *problem)
{
	reader->number = number;
	return error_set(reader->err, -EINVAL, "%s", problem);
}

/* Terminals, browsers and locales add characters that perf did not mean. If `text` starts with
 * one, returns its size and sets `plain` to its replacement. */
static size_t find_substitution(const char *text, const char **plain)
{
	static const char *const pairs[][2] = {
		{ "\xef\xbb\xbf", "" },	 /* Zero-width no-break space. */
		{ "\xe2\x80\x8b", "" },	 /* Zero-width space. */
		{ "\xe2\x80\xaf", " " }, /* Narrow no-break space. */
		{ "\xe2\x80\x89", " " }, /* Thin space. */
		{ "\xc2\xa0", " " },	 /* No-break space. */
		{ "\xe2\x80\x99", "'" }, /* Swiss grouping. */
		{ "\xd9\xac", "'" },	 /* Arabic grouping. */
		{ "\xd9\xab", "." },	 /* Arabic decimal mark. */
		{ "&lt;", "<" },	 { "&gt;", ">" },
	};

	*plain = "";
	if (text[0] == '\033' && text[1] == '[') {
		const size_t length = 2 + strspn(text + 2, "0123456789;?");

		return length + (text[length] != '\0');
	}
	for (size_t i = 0; i < ARRAY_LENGTH(pairs); i++) {
		if (*text == *pairs[i][0] && text_after(text, pairs[i][0])) {
			*plain = pairs[i][1];
			return strlen(pairs[i][0]);
		}
	}
	return 0;
}

static void make_plain(char *text)
{
	char *out = text;

	for (const char *next = text; *next;) {
		const char *plain;
		const size_t length = find_substitution(next, &plain);

		if (length > 0) {
			out = mempcpy(out, plain, strlen(plain));
			next += length;
		} else if (*next == '\xa0' && out > text && isdigit((unsigned char)out[-1])) {
			*out++ = ' '; /* The no-break space of Latin-1. */
			next++;
		} else {
			*out++ = *next++;
		}
	}
	*out = '\0';
}

/* A spreadsheet puts quotes round fields, which perf never does in CSV. */
static void drop_quotes(char *text)
{
	char *out = text;

	for (; *text; text++)
		if (*text != '"')
			*out++ = *text;
	*out = '\0';
}

/* A log puts the same prefix before every line, apart from the digits of its timestamp. */
static char *skip_margin(const struct perf_reader *reader, char *text)
{
	size_t length = 0;

	while (length < reader->margin_length && (text[length] == reader->margin[length] ||
						  (isdigit((unsigned char)text[length]) &&
						   isdigit((unsigned char)reader->margin[length]))))
		length++;
	if (length == reader->margin_length)
		text += length;
	return text + strspn(text, QUOTING);
}

static int release_held(struct perf_reader *reader)
{
	const int number = reader->held_number;

	reader->held_number = 0;
	if (!number || perf_sums_add(&reader->file->sums, &reader->held, number, reader->err) == 0)
		return 0;
	reader->number = number;
	return reader->err->code;
}

static void restart(struct perf_reader *reader, enum perf_layout layout)
{
	perf_sums_clear(&reader->file->sums);
	reader->held_number = reader->broken_number = 0;
	reader->layout = layout;
}

static int hold(struct perf_reader *reader, const struct perf_line *line, enum perf_layout layout)
{
	if (layout > reader->layout)
		restart(reader, layout);
	if (release_held(reader) < 0)
		return reader->err->code;
	reader->held = *line;
	reader->held_number = reader->number;
	reader->broken_number = 0;
	return 0;
}

static int read_heading(struct perf_reader *reader, const char *text, const char *heading)
{
	if (reader->file->heading)
		return error_set(reader->err, -EINVAL,
				 "truncated: a report starts before the last has ended");
	restart(reader, LAYOUT_TEXT);
	reader->file->heading = heading + strlen(HEADING);
	reader->margin = text;
	reader->margin_length = (size_t)(heading - text);
	while (reader->margin_length > 0 && text[reader->margin_length - 1] == ' ')
		reader->margin_length--;
	return 0;
}

static bool read_seconds(struct value *value, const char *text, const char *label)
{
	double seconds;

	if (!perf_line_seconds(text, label, &seconds))
		return false;
	if (!value_known(*value))
		*value = value_measured(seconds);
	return true;
}

/* For a line that did not parse, returns whether it looks like a truncated or damaged count. */
static bool looks_broken(const struct perf_reader *reader, const char *text)
{
	const size_t digits = strspn(text, "0123456789.,");

	if (reader->layout == LAYOUT_JSON)
		return *text == '{' && (strstr(text, "counter-value") || !strchr(text, '}'));
	if (reader->layout == LAYOUT_CSV) {
		/* perf's extra lines of metrics have several empty fields, and are not counts. */
		char gap[3 * PERF_SEPARATOR_SIZE];

		snprintf(gap, sizeof(gap), "%1$s%1$s%1$s", reader->separator);
		return !strstr(text, gap) &&
		       (*text == '<' || text_after(text, "CPU") ||
			(digits > 0 && (!text[digits] || strstr(text, reader->separator))));
	}
	/* A figure that stands alone, or as a percentage, is the rest of a wrapped comment. */
	return reader->file->heading && (digits > 0 || *text == '-') && text[digits] != '%' &&
	       isdigit((unsigned char)text[*text == '-']) && !strchr(" \t", text[digits]);
}

static int read_count(struct perf_reader *reader, char *text)
{
	const bool headed = reader->file->heading != NULL;
	struct perf_line line;

	if (!headed && *text == '{' && perf_line_from_json(&line, text) &&
	    (strchr(text, '}') || text[strlen(text) - 1] == ' '))
		return hold(reader, &line, LAYOUT_JSON);
	if (reader->layout != LAYOUT_JSON)
		drop_quotes(text);
	if (!headed && reader->layout <= LAYOUT_CSV &&
	    perf_line_from_csv(&line, text, reader->separator))
		return hold(reader, &line, LAYOUT_CSV);
	if (reader->layout == LAYOUT_TEXT && perf_line_from_text(&line, text))
		return hold(reader, &line, LAYOUT_TEXT);
	if (reader->layout == LAYOUT_TEXT && reader->held_number && reader->held.share == 1)
		perf_line_share(text, &reader->held.share);

	const bool lost_count =
		!headed && reader->layout <= LAYOUT_CSV && perf_line_lacks_count(text);

	if (!lost_count && !looks_broken(reader, text))
		return 0;
	if (headed || lost_count)
		return error_set(reader->err, -EINVAL, "this count is damaged");
	reader->broken_number = reader->number;
	return 0;
}

static int read_line(struct perf_reader *reader, char *text)
{
	struct perf_file *file = reader->file;

	make_plain(text);

	const char *heading = strcasestr(text, HEADING);
	const bool ended = value_known(file->elapsed);

	if ((heading && ended) || (strstr(text, FILE_HEADING) && (ended || reader->layout)))
		file->has_more_reports = true;
	if (file->has_more_reports)
		return 0;
	if (heading)
		return read_heading(reader, text, heading);
	text = skip_margin(reader, text);
	if (!*text || read_seconds(&file->elapsed, text, "time elapsed") ||
	    read_seconds(&file->user, text, "user") || read_seconds(&file->sys, text, "sys") ||
	    ended)
		return 0;

	const int broken = reader->layout == LAYOUT_TEXT ? 0 : reader->broken_number;

	if (read_count(reader, text) < 0)
		return reader->err->code;
	if (broken && reader->held_number == reader->number && reader->file->sums.count > 0)
		return refuse(reader, broken, "this count is damaged");
	return 0;
}

static int check_whole(struct perf_reader *reader, struct error *err)
{
	const struct perf_sums *sums = &reader->file->sums;

	if (reader->file->heading && !value_known(reader->file->elapsed))
		return error_set(err, -EINVAL,
				 "truncated: it ends before \"seconds time elapsed\"");
	if (sums->count == 0)
		return error_set(err, -EINVAL, "found no counts of perf stat");
	if (reader->broken_number)
		return refuse(reader, reader->broken_number, "truncated: this count is incomplete");
	/* perf leaves out the threads that did nothing. */
	if (sums->lines < sums->lines_before && !sums->by_thread)
		return error_set(err, -EINVAL, "truncated: the last interval has %zu of %zu counts",
				 sums->lines, sums->lines_before);
	return 0;
}

int perf_file_read(struct perf_file *file, struct textfile *input, struct error *err)
{
	const struct value none = value_absent(QUALITY_UNSUPPORTED);
	struct perf_reader reader = { .file = file, .err = err };
	int result = 0;

	*file = (struct perf_file){ .elapsed = none, .user = none, .sys = none };
	if (!input->text[strspn(input->text, " \t\r\n")])
		return error_set(
			err, -ENODATA,
			"%s:1: it is empty; perf stat prints to stderr, so save it with -o FILE",
			input->name);
	for (char *rest = input->text; result == 0 && *rest;) {
		char *line = text_next_line(&rest);

		reader.number++;
		if (strlen(line) <= MAX_LINE_BYTES)
			result = read_line(&reader, line);
	}
	if (result < 0 || release_held(&reader) < 0 || check_whole(&reader, err) < 0)
		return error_prefix(err, "%s:%d", input->name, reader.number);
	perf_sums_merge_cgroups(&file->sums);
	return 0;
}
