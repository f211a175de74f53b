/* Translates a <screen> into [events], [column] and [screen] sections. */
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>

#include "stalltop/base/printf_format.h"
#include "stalltop/base/text.h"
#include "stalltop/metric/catalog.h"
#include "stalltop/model/event.h"
#include "tiptoprc.h"

#define LAST_BASE_FAMILY 15U
#define MAX_COUNTERS 16				   /* As in tiptop. */
#define MAX_COUNTERS_IN_FILE (MAX_USER_EVENTS - 4) /* tiptop's own screens take the rest. */
#define MAX_COLUMNS 64
#define MAX_HEADER_BYTES 64
#define MAX_TEXT_BYTES 1000
#define MAX_STEM_BYTES 14 /* Two of them, a prefix and a number fit in a section's name. */

/* Fails unless the element has all of `names`, which ends with NULL, and none is empty. */
static int element_require(const struct element *element, const char *const *names,
			   struct error *err)
{
	for (; *names; names++)
		if (!*element_get(element, *names, ""))
			return error_set(err, -EINVAL, "it has no %s", *names);
	return 0;
}

/* The vendors add CPUID's extended family to the base family. tiptop makes it the upper digit. */
static unsigned family_digits(unsigned family)
{
	return family <= LAST_BASE_FAMILY ? family
					  : (family - LAST_BASE_FAMILY) << 4 | LAST_BASE_FAMILY;
}

static int check_cpu(const struct element *counter, const struct core_type *cpu, struct error *err)
{
	const char *arch = element_get(counter, "arch", NULL);
	const char *models = element_get(counter, "model", NULL);
	const bool x86 = cpu->vendor != VENDOR_ARM && cpu->family > 0;
	char model[24];

	snprintf(model, sizeof(model), "%02X_%02X", family_digits(cpu->family), cpu->model);
	if (arch && !(x86 && strcasecmp(arch, "x86") == 0))
		return error_set(err, -ENODEV, "it is for the architecture '%.40s'", arch);
	if (models && !(x86 && strstr(models, model)))
		return error_set(err, -ENODEV, "it is for the models %.80s, and this CPU is %s",
				 models, x86 ? model : "not x86");
	return 0;
}

static int read_type(const char *text, uint32_t *type, struct error *err)
{
	static const char *const names[] = {
		[PERF_TYPE_HARDWARE] = "HARDWARE",
		[PERF_TYPE_SOFTWARE] = "SOFTWARE",
		[PERF_TYPE_TRACEPOINT] = "TRACEPOINT",
		[PERF_TYPE_HW_CACHE] = "HW_CACHE",
		[PERF_TYPE_RAW] = "RAW",
	};
	char *end;
	const unsigned long long number = strtoull(text, &end, 0);

	for (*type = 0; *type < ARRAY_LENGTH(names); ++*type)
		if (strcasecmp(text, names[*type]) == 0)
			return 0;
	if (!isdigit((unsigned char)*text) || *end || number > INT32_MAX)
		return error_set(err, -EINVAL, "unknown type '%.40s'", text);
	*type = (uint32_t)number;
	return 0;
}

/* Writes `key = text`, with runs of blanks reduced to one. */
static void write_text(struct rc_writer *writer, const char *key, const char *text)
{
	char *words = text_clean(text, MAX_TEXT_BYTES);

	fprintf(writer->out, "%s =", key);
	/* A semicolon after a blank would start a comment. */
	for (char *rest = NULL, *word = strtok_r(words, " ", &rest); word;
	     word = strtok_r(NULL, " ", &rest))
		fprintf(writer->out, "%s%s", *word == ';' ? "" : " ", word);
	fputc('\n', writer->out);
	free(words);
}

/* Writes `key = "text"`, which keeps the blanks. */
static void write_quoted(struct rc_writer *writer, const char *key, const char *text)
{
	fprintf(writer->out, "%s = \"", key);
	for (const char *at = text_clean_in(writer->arena, text, MAX_TEXT_BYTES); *at; at++)
		fprintf(writer->out, "%s%c", strchr(";#\\", *at) ? "\\" : "", *at);
	fputs("\"\n", writer->out);
}

/* " %MIS/I" gives "mis_i_pct". */
static const char *stem_of(struct arena *arena, const char *text)
{
	char stem[MAX_STEM_BYTES + 1] = "";
	const char *unit = strchr(text, '%') ? "_pct" : "";
	size_t length = 0;

	for (const char *at = text; *at && length + strlen(unit) < MAX_STEM_BYTES; at++) {
		if (isascii(*at) && isalnum((unsigned char)*at))
			stem[length++] = (char)tolower((unsigned char)*at);
		else if (length > 0 && stem[length - 1] != '_')
			stem[length++] = '_';
	}
	if (length > 0 && stem[length - 1] == '_')
		stem[--length] = '\0';
	return arena_printf(arena, "%s%s", length > 0 ? stem : "unnamed", unit);
}

static bool is_taken(const struct rc_writer *writer, const char *id)
{
	for (size_t i = 0; i < writer->id_count; i++)
		if (strcmp(writer->ids[i], id) == 0)
			return true;
	return false;
}

/* Makes `prefix` and the words of `text` into an ID that differs from all earlier ones. */
static const char *new_id(struct rc_writer *writer, const char *prefix, const char *text)
{
	const char *stem = stem_of(writer->arena, text);
	const char *first = arena_printf(writer->arena, "%s%s%s", prefix,
					 *prefix || isalpha(*stem) ? "" : "s", stem);
	const char *id = first;

	for (unsigned number = 2; is_taken(writer, id); number++)
		id = arena_printf(writer->arena, "%s_%u", first, number);
	*ARRAY_PUSH(writer->ids, writer->id_count) = id;
	return id;
}

struct counter_alias {
	const struct element *element;
	const char *id;
	uint32_t type;
	uint64_t config;
	bool used;
};

struct draft_column {
	const struct element *element;
	const char *id;
	const struct printf_format *format;
	char *formula;
};

struct screen_draft {
	struct rc_writer *writer;
	const char *prefix; /* Keeps its IDs from replacing built-in ones. */
	struct counter_alias aliases[MAX_COUNTERS];
	size_t alias_count;
	struct draft_column columns[MAX_COLUMNS];
	size_t column_count;
};

static struct counter_alias *find_alias(struct screen_draft *draft, const char *name)
{
	for (size_t i = 0; i < draft->alias_count; i++)
		if (strcmp(element_get(draft->aliases[i].element, "alias", ""), name) == 0)
			return &draft->aliases[i];
	return NULL;
}

static const char *use_alias(void *draft, const char *name)
{
	struct counter_alias *alias = find_alias(draft, name);

	if (!alias)
		return NULL;
	alias->used = true;
	return alias->id;
}

static int add_counter(struct screen_draft *draft, const struct element *element,
		       const struct core_type *cpu, struct error *err)
{
	const char *name = element_get(element, "alias", "");
	struct counter_alias alias = { .element = element };

	if (element_require(element, (const char *[]){ "alias", "config", NULL }, err) < 0 ||
	    check_cpu(element, cpu, err) < 0 ||
	    read_type(element_get(element, "type", "HARDWARE"), &alias.type, err) < 0 ||
	    expression_to_config(element_get(element, "config", ""), &alias.config, err) < 0)
		return err->code;
	if (find_alias(draft, name))
		return error_set(err, -EEXIST, "an earlier counter has that alias");
	if (draft->alias_count == MAX_COUNTERS)
		return error_set(err, -E2BIG, "a screen is limited to %d counters", MAX_COUNTERS);
	if (draft->writer->counter_count++ >= MAX_COUNTERS_IN_FILE)
		return error_set(err, -E2BIG, "a file is limited to %d counters",
				 MAX_COUNTERS_IN_FILE);
	alias.id = new_id(draft->writer, draft->prefix, name);
	draft->aliases[draft->alias_count++] = alias;
	return 0;
}

static int add_column(struct screen_draft *draft, const struct element *element, struct error *err)
{
	const char *header = element_get(element, "header", "");
	struct draft_column column = { .element = element };

	if (element_require(element, (const char *[]){ "header", "format", "expr", NULL }, err) < 0)
		return err->code;
	if (strlen(header) > MAX_HEADER_BYTES)
		return error_set(err, -E2BIG, "a header is limited to %d bytes", MAX_HEADER_BYTES);
	if (draft->column_count == MAX_COLUMNS)
		return error_set(err, -E2BIG, "a screen is limited to %d columns", MAX_COLUMNS);
	column.format =
		printf_format_parse(draft->writer->arena, element_get(element, "format", ""), err);
	if (!column.format)
		return err->code;
	column.formula =
		expression_to_formula(element_get(element, "expr", ""), use_alias, draft, err);
	if (!column.formula)
		return err->code;
	column.id = new_id(draft->writer, draft->prefix, header);
	draft->columns[draft->column_count++] = column;
	return 0;
}

static void write_events(const struct screen_draft *draft)
{
	FILE *out = draft->writer->out;

	if (draft->alias_count > 0)
		fputs("[events]\n", out);
	for (size_t i = 0; i < draft->alias_count; i++) {
		const struct counter_alias *alias = &draft->aliases[i];

		if (!alias->used)
			writer_skip(draft->writer, alias->element, "alias", "no column uses it");
		else
			fprintf(out, "%s = type=%" PRIu32 " config=0x%" PRIx64 " name=%.64s\n",
				alias->id, alias->type, alias->config,
				element_get(alias->element, "alias", ""));
	}
}

/* The full screen takes no printf format, so it gets the nearest width and decimals. */
static void write_appearance(FILE *out, const char *header, const struct printf_format *format)
{
	const int title_width = (int)strlen(header + strspn(header, " ")) + 1;
	const int precision = format->precision;

	fprintf(out, "width = %d\n", format->width > title_width ? format->width : title_width);
	if (format->conversion == 'f' || format->conversion == 'F')
		fprintf(out, "decimals = %d\n",
			precision < COLUMN_MAX_DECIMALS ? precision : COLUMN_MAX_DECIMALS);
}

static void write_column(struct rc_writer *writer, const struct draft_column *column)
{
	const char *header = element_get(column->element, "header", "");

	fprintf(writer->out, "\n[column %s]\n", column->id);
	write_text(writer, "title", header[strspn(header, " ")] ? header : "_");
	fprintf(writer->out, "formula = %s\n", column->formula);
	write_appearance(writer->out, header, column->format);
	write_text(writer, "help", element_get(column->element, "desc", "(unknown)"));
	write_quoted(writer, "tiptop_header", header);
	write_quoted(writer, "tiptop_format", element_get(column->element, "format", ""));
}

void tiptoprc_translate_screen(struct rc_writer *writer, const struct element *element,
			       const struct core_type *cpu)
{
	const char *name = element_get(element, "name", "(no name)");
	const char *id = new_id(writer, "", name);
	struct screen_draft draft = { .writer = writer,
				      .prefix = arena_printf(writer->arena, "rc_%.18s_", id) };
	struct error err;

	fputc('\n', writer->out);
	for (const struct element *child = element->children; child; child = child->next) {
		const bool counter = element_is(child, "counter");

		if (!counter && !element_is(child, "column"))
			writer_comment(writer, child);
		else if (counter ? add_counter(&draft, child, cpu, &err) < 0
				 : add_column(&draft, child, &err) < 0)
			writer_skip(writer, child, counter ? "alias" : "header", err.message);
	}
	write_events(&draft);
	for (size_t i = 0; i < draft.column_count; i++) {
		write_column(writer, &draft.columns[i]);
		free(draft.columns[i].formula);
	}
	fprintf(writer->out, "\n[screen %s]\n", id);
	write_quoted(writer, "tiptop_name", name);
	write_text(writer, "help", element_get(element, "desc", "(no desc)"));
	fputs("hardware = pid", writer->out);
	for (size_t i = 0; i < draft.column_count; i++)
		fprintf(writer->out, " %s", draft.columns[i].id);
	fputs(" name\n", writer->out);
}
