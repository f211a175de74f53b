/* Reads Cachegrind's output, as "Cachegrind Output File Format" in Valgrind's manual defines it. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "simulation.h"
#include "stalltop/base/text.h"
#include "stalltop/base/textfile.h"
#include "stalltop/cli/message.h"

#define MAX_FILE_MIB 256
#define MAX_LINE_MIB 4 /* Room for the longest command line. */
#define MAX_QUOTE_BYTES 40
#define BLANKS " \t\r"

enum cachegrind_part {
	IN_HEADER,
	IN_COMMAND, /* Valgrind writes the newlines in an argument as they are. */
	IN_COUNTS,
	PAST_SUMMARY
};

struct cachegrind_reader {
	struct simulation *simulation;
	size_t line_number;
	bool unfinished; /* This line is the last, and has no newline. */
	enum cachegrind_part section;
	enum sim_event columns[SIM_EVENT_COUNT];
	size_t column_count;
	char command[2 * SIM_MAX_NAME_BYTES];
	struct sim_location location;
};

static int refuse_text(const char *cause, const char *text, struct error *err)
{
	char *quote = text_clean(text, MAX_QUOTE_BYTES);

	error_set(err, -EINVAL, "%s '%s'", cause, quote);
	free(quote);
	return err->code;
}

/* Returns what follows `key` and any blanks, or NULL if the text does not start with `key`. */
static char *after(char *text, const char *key)
{
	const size_t length = strlen(key);

	return strncasecmp(text, key, length) == 0 ? text + length + strspn(text + length, BLANKS)
						   : NULL;
}

static void take_description(struct simulation *simulation, char *text)
{
	for (size_t cache = 0; cache < SIM_CACHE_COUNT; cache++) {
		char *rest = after(text, sim_cache_names[cache]);
		const char *geometry = rest ? after(rest, "cache:") : NULL;

		if (geometry && *geometry)
			simulation->caches[cache] = simulation_intern(simulation, geometry);
	}
}

static int take_events(struct cachegrind_reader *reader, char *text, struct error *err)
{
	struct simulation *simulation = reader->simulation;

	for (const char *word; (word = strtok_r(NULL, BLANKS, &text));) {
		enum sim_event event = 0;

		while (event < SIM_EVENT_COUNT && strcasecmp(word, sim_event_names[event]) != 0)
			event++;
		if (event == SIM_EVENT_COUNT)
			return refuse_text("Cachegrind has no event", word, err);
		if (simulation->events & 1U << event)
			return refuse_text("a second column for", word, err);
		simulation->events |= 1U << event;
		reader->columns[reader->column_count++] = event;
	}
	if (!(simulation->events & SIM_BIT(IR)))
		return error_set(err, -EINVAL, "the events do not include Ir");
	/* Valgrind 3.19 describes the caches even if it did not simulate them. */
	if (!(simulation->events & SIM_L1_MISSES))
		memset((void *)simulation->caches, 0, sizeof(simulation->caches));
	if (reader->command[0])
		simulation->subject = simulation_intern(simulation, reader->command);
	reader->section = IN_COUNTS;
	return 0;
}

static int take_header(struct cachegrind_reader *reader, char *text, struct error *err)
{
	char *rest;

	if ((rest = after(text, "events:")))
		return take_events(reader, rest, err);
	if (after(text, "time_unit:"))
		return error_set(err, -EINVAL, "this is Massif's output, not Cachegrind's");
	if (reader->section == IN_COMMAND) {
		const size_t used = strlen(reader->command);

		snprintf(reader->command + used, sizeof(reader->command) - used, " %s", text);
	} else if ((rest = after(text, "cmd:"))) {
		text_copy(reader->command, sizeof(reader->command), rest);
		reader->section = IN_COMMAND;
	} else if ((rest = after(text, "desc:"))) {
		take_description(reader->simulation, rest);
	} else if (after(text, "# callgrind") || after(text, "creator: callgrind")) {
		return error_set(err, -EINVAL, "this is Callgrind's output, not Cachegrind's");
	} else if (after(text, "==")) {
		return error_set(
			err, -EINVAL,
			"these are Valgrind's messages; the counts are in cachegrind.out.PID");
	} else if (*text != '#' && !after(text, "version:")) {
		return refuse_text(
			"not Cachegrind's output: expected desc:, cmd: or events:, found", text,
			err);
	}
	return 0;
}

/* A point stands for 0. */
static int parse_number(const char *word, uint64_t *number, struct error *err)
{
	if (*word == '-')
		return refuse_text("differences, as from cg_diff, cannot be read:", word, err);
	if (strcmp(word, ".") != 0 && word[strspn(word, "0123456789")] != '\0')
		return refuse_text("expected a whole number, found", word, err);
	*number = strtoull(word, NULL, 10);
	return *number > INT64_MAX ? refuse_text("2^63 or more:", word, err) : 0;
}

/* Counts that are left off the end are 0. */
static int parse_counts(const struct cachegrind_reader *reader, char *text,
			struct sim_counts *counts, struct error *err)
{
	size_t column = 0;

	for (const char *word; (word = strtok_r(NULL, BLANKS, &text)); column++) {
		if (column == reader->column_count)
			return error_set(err, -EINVAL, "more counts than the %zu events", column);
		if (parse_number(word, &counts->of[reader->columns[column]], err) < 0)
			return err->code;
	}
	return 0;
}

static int take_summary(struct cachegrind_reader *reader, char *text, struct error *err)
{
	const uint64_t *totals = reader->simulation->totals.of;
	struct sim_counts summary = { 0 };

	if (parse_counts(reader, text, &summary, err) < 0)
		return err->code;
	for (enum sim_event event = 0; event < SIM_EVENT_COUNT; event++)
		if (summary.of[event] != totals[event])
			return error_set(err, -EINVAL,
					 "truncated or damaged: the summary has %" PRIu64
					 " for %s, but the counts add up to %" PRIu64,
					 summary.of[event], sim_event_names[event], totals[event]);
	reader->section = PAST_SUMMARY;
	return 0;
}

static int take_counts(struct cachegrind_reader *reader, char *text, struct error *err)
{
	struct sim_counts counts = { 0 };
	char *rest;

	if (parse_number(strtok_r(text, BLANKS, &rest), &reader->location.line, err) < 0 ||
	    parse_counts(reader, rest, &counts, err) < 0)
		return err->code;
	if (!reader->location.file || !reader->location.function)
		return error_set(err, -EINVAL, "counts come before fl= and fn= have said whose");
	return simulation_add(reader->simulation, &reader->location, &counts, err);
}

static int take_data(struct cachegrind_reader *reader, char *text, struct error *err)
{
	char *rest;

	if (*text >= '0' && *text <= '9')
		return take_counts(reader, text, err);
	if ((rest = after(text, "summary:")))
		return take_summary(reader, rest, err);
	if ((rest = after(text, "fl=")))
		reader->location.file = simulation_intern(reader->simulation, rest);
	else if ((rest = after(text, "fn=")))
		reader->location.function = simulation_intern(reader->simulation, rest);
	else if (!reader->unfinished) /* A truncated last line gets a better message later. */
		return refuse_text("expected fl=, fn=, counts or summary:, found", text, err);
	return 0;
}

static int take_line(struct cachegrind_reader *reader, char *text, struct error *err)
{
	size_t length = strlen(text);

	if (length > MAX_LINE_MIB * MIB)
		return error_set(err, -E2BIG, "the line is longer than %d MiB", MAX_LINE_MIB);
	while (length > 0 && strchr(BLANKS, text[length - 1]))
		text[--length] = '\0';
	text += strspn(text, BLANKS);
	if (*text == '\0' || (*text == '#' && reader->section >= IN_COUNTS))
		return 0;
	if (reader->section == PAST_SUMMARY)
		return refuse_text("expected the end after the summary, found", text, err);
	return reader->section == IN_COUNTS ? take_data(reader, text, err)
					    : take_header(reader, text, err);
}

static int read_lines(struct cachegrind_reader *reader, const struct textfile *file,
		      struct error *err)
{
	if (file->length == 0)
		return error_set(err, -EINVAL, "the file is empty");

	const bool terminated = file->text[file->length - 1] == '\n';

	for (char *rest = file->text; *rest; reader->line_number += *rest != '\0') {
		char *line = text_next_line(&rest);

		reader->unfinished = !*rest && !terminated;
		if (take_line(reader, line, err) < 0)
			return err->code;
	}
	if (reader->section < IN_COUNTS)
		return error_set(err, -EINVAL,
				 "truncated, or not Cachegrind's output: there is no events: line");
	if (reader->section == IN_COUNTS)
		return error_set(err, -EINVAL, "truncated: the file ends without a summary: line");
	return 0;
}

static int read_file(struct simulation *simulation, FILE *in, const char *name, struct error *err)
{
	struct cachegrind_reader reader = { .simulation = simulation, .line_number = 1 };
	struct textfile file = { .name = name };
	struct stat status;

	if (fstat(fileno(in), &status) == 0 && S_ISREG(status.st_mode)) {
		if ((uint64_t)status.st_size > MAX_FILE_MIB * MIB)
			return error_set(err, -EFBIG, "%s:1: the file is larger than %d MiB", name,
					 MAX_FILE_MIB);
		simulation->written = status.st_mtime;
		simulation->author = status.st_uid;
	}

	int result = textfile_read_stream(&file, in, MAX_FILE_MIB, err);

	if (result == 0 && read_lines(&reader, &file, err) < 0)
		result = error_prefix(err, "%s:%zu", name, reader.line_number);
	free(file.text);
	return result;
}

int simulation_read(struct simulation *simulation, const char *path, struct error *err)
{
	if (strcmp(path, "-") == 0)
		return read_file(simulation, stdin, "standard input", err);

	const struct excerpt name = excerpt(path);
	FILE *in = fopen(path, "re");

	if (!in)
		return error_set(err, -errno, "cannot read '%s': %s", name.text, strerror(errno));

	const int result = read_file(simulation, in, name.text, err);

	fclose(in);
	return result;
}
