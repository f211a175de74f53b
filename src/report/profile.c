/* A profile as text, and as JSON. */
#include <json.h>
#include <string.h>

#include "stalltop/base/text.h"
#include "stalltop/export/output.h"

#define NAME_WIDTH 40
#define TEXT_MAX_LINES 3
#define TEXT_MIN_LINE_PCT 1

static void write_share(FILE *out, struct value value, int decimals)
{
	char text[16] = "-";

	if (value_known(value))
		snprintf(text, sizeof(text), "%s%.*f%%",
			 value.quality == QUALITY_ESTIMATED ? "~" : "", decimals, value.number);
	fprintf(out, "%7s  ", text);
}

static void write_shares(FILE *out, const struct profile *profile, const struct shares *shares)
{
	write_share(out, shares->time_pct, 1);
	if (profile->basis == PROFILE_MISSES)
		write_share(out, shares->llc_misses_pct, 1);
	if (profile->basis == PROFILE_ESTIMATE)
		write_share(out, shares->est_memory_pct, 0);
}

/* In the terminal's character set. Returns the columns used. */
static int write_name(FILE *out, const char *name)
{
	char fitted[2048];
	const int width = text_fit(fitted, sizeof(fitted), name, (int)sizeof(fitted));

	fputs(fitted, out);
	return width;
}

static void write_function(FILE *out, const struct profile *profile,
			   const struct profile_function *function)
{
	write_shares(out, profile, &function->shares);

	const int width = write_name(out, function->name);

	if (strcmp(function->name, function->object) != 0) {
		fprintf(out, "%*s  ", width < NAME_WIDTH ? NAME_WIDTH - width : 0, "");
		write_name(out, basename(function->object));
	}
	fputc('\n', out);
	for (size_t i = 0; i < function->line_count && i < TEXT_MAX_LINES; i++) {
		const struct profile_line *line = &function->lines[i];

		if (line->shares.time_pct.number < TEXT_MIN_LINE_PCT)
			break;
		write_shares(out, profile, &line->shares);
		fputs("  ", out);
		write_name(out, basename(line->file));
		fprintf(out, ":%u\n", line->number);
	}
}

void output_profile_text(FILE *out, const struct profile *profile)
{
	static const char *const titles[] = { [PROFILE_TIME_ONLY] = "",
					      [PROFILE_MISSES] = " MISSES  ",
					      [PROFILE_ESTIMATE] = "~MEMORY  " };

	fprintf(out, "%.0f samples in %.2f s of CPU time\n", profile->samples,
		profile->cpu_seconds);
	if (profile->function_count > 0)
		fprintf(out, "\n   TIME  %s%-*s  OBJECT\n", titles[profile->basis], NAME_WIDTH,
			"FUNCTION");
	for (size_t i = 0; i < profile->function_count; i++)
		write_function(out, profile, &profile->functions[i]);
	if (profile->omitted_count > 0)
		fprintf(out, "... and %zu more (--top)\n", profile->omitted_count);
	fputc('\n', out);
	if (profile->function_count > 0)
		output_paragraph(out, profile_legend(profile->basis), 0);
	for (size_t i = 0; i < profile->notes.count; i++)
		output_paragraph(out, profile->notes.list[i].text, 0);
}

static void add_shares(struct json_object *object, const struct shares *shares)
{
	const struct {
		const char *key;
		struct value value;
	} figures[] = {
		{ "time_pct", shares->time_pct },
		{ "llc_misses_pct", shares->llc_misses_pct },
		{ "est_memory_pct", shares->est_memory_pct },
		{ "samples", value_measured(shares->samples) },
	};
	struct json_object *qualities = json_object_new_object();

	for (size_t i = 0; i < ARRAY_LENGTH(figures); i++) {
		output_json_add_number(object, figures[i].key, figures[i].value);
		if (figures[i].value.quality != QUALITY_MEASURED)
			output_json_add_text(qualities, figures[i].key,
					     quality_name(figures[i].value.quality));
	}
	json_object_object_add(object, "quality", qualities);
}

static struct json_object *new_function(const struct profile_function *function)
{
	struct json_object *object = json_object_new_object();
	struct json_object *lines = json_object_new_array();

	output_json_add_text(object, "name", function->name);
	output_json_add_text(object, "object", function->object);
	add_shares(object, &function->shares);
	for (size_t i = 0; i < function->line_count; i++) {
		struct json_object *line = json_object_new_object();

		output_json_add_text(line, "file", function->lines[i].file);
		output_json_add_number(line, "line", value_measured(function->lines[i].number));
		add_shares(line, &function->lines[i].shares);
		json_object_array_add(lines, line);
	}
	json_object_object_add(object, "lines", lines);
	return object;
}

void output_profile_json(FILE *out, const struct profile *profile)
{
	struct json_object *document = output_json_document();
	struct json_object *notes = json_object_new_array();
	struct json_object *functions = json_object_new_array();

	output_json_add_text(document, "counters",
			     counters_name(profile->basis == PROFILE_MISSES ? COUNTERS_HARDWARE
									    : COUNTERS_SOFTWARE));
	output_json_add_number(document, "samples", value_measured(profile->samples));
	output_json_add_number(document, "cpu_seconds", value_measured(profile->cpu_seconds));
	for (size_t i = 0; i < profile->notes.count; i++)
		json_object_array_add(notes, json_object_new_string(profile->notes.list[i].text));
	json_object_object_add(document, "notes", notes);
	for (size_t i = 0; i < profile->function_count; i++)
		json_object_array_add(functions, new_function(&profile->functions[i]));
	json_object_object_add(document, "functions", functions);
	output_json_write(out, document);
}
