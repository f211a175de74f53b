/* Adds a [column] section to a catalog, or overrides a column with it. */
#include <errno.h>
#include <string.h>

#include "definitions.h"
#include "stalltop/base/printf_format.h"

#define MAX_COLUMN_WIDTH 200
#define MAX_TITLE_BYTES 64

/* Enough for any number in FORMAT_AUTO. */
#define USUAL_WIDTH 8

static const char *const field_names[FIELD_COUNT] = {
	[FIELD_NONE] = "",	     [FIELD_PID] = "pid",
	[FIELD_TID] = "tid",	     [FIELD_PPID] = "ppid",
	[FIELD_USER] = "user",	     [FIELD_NAME] = "name",
	[FIELD_COMMAND] = "command", [FIELD_STATE] = "state",
	[FIELD_NICE] = "nice",	     [FIELD_THREADS] = "threads",
	[FIELD_CGROUP] = "cgroup",   [FIELD_PROCESSES] = "processes",
	[FIELD_CPU] = "cpu",	     [FIELD_CORE_TYPE] = "core_type",
	[FIELD_NODE] = "node",	     [FIELD_VERDICT] = "verdict",
	[FIELD_LIMIT] = "limit",     [FIELD_ATTRIBUTE] = "",
};

/* The other fields are numbers. */
static const enum column_type field_types[FIELD_COUNT] = {
	[FIELD_USER] = COLUMN_TEXT,	  [FIELD_NAME] = COLUMN_TEXT,
	[FIELD_COMMAND] = COLUMN_TEXT,	  [FIELD_STATE] = COLUMN_TEXT,
	[FIELD_CGROUP] = COLUMN_TEXT,	  [FIELD_CORE_TYPE] = COLUMN_TEXT,
	[FIELD_VERDICT] = COLUMN_VERDICT, [FIELD_LIMIT] = COLUMN_LIMIT,
	[FIELD_ATTRIBUTE] = COLUMN_TEXT,
};

/* Files write `format = flag`, which becomes the type COLUMN_FLAG. */
#define FORMAT_FLAG (FORMAT_AUTO + 1)

static const char *const format_names[] = {
	[FORMAT_INTEGER] = "integer", [FORMAT_FIXED1] = "fixed1", [FORMAT_FIXED2] = "fixed2",
	[FORMAT_COUNT] = "count",     [FORMAT_BYTES] = "bytes",	  [FORMAT_BAR] = "bar",
	[FORMAT_AUTO] = "auto",	      [FORMAT_FLAG] = "flag",
};

static int read_format(const struct ini_section *section, size_t format, struct column *column,
		       struct error *err)
{
	int decimals = -1;

	if (section_choice(section, "format", format_names, ARRAY_LENGTH(format_names), &format,
			   err) < 0 ||
	    section_integer(section, "decimals", 0, COLUMN_MAX_DECIMALS, &decimals, err) < 0)
		return err->code;
	if (decimals >= 0)
		format = decimals > 0 ? FORMAT_AUTO : FORMAT_INTEGER;
	column->decimals = decimals > 0 ? decimals : 0;
	column->type = field_types[column->field];
	if (format == FORMAT_FLAG && column->type == COLUMN_NUMBER)
		column->type = COLUMN_FLAG;
	column->format = format == FORMAT_FLAG ? FORMAT_INTEGER : (enum number_format)format;
	return 0;
}

static int read_appearance(const struct column_definition *definition, struct error *err)
{
	const struct ini_section *section = definition->section;
	struct column *column = definition->column;
	const enum number_format usual = definition->usual_format;
	const struct ini_entry *attribute = ini_find(section, "attribute");
	size_t field = attribute ? FIELD_ATTRIBUTE : FIELD_NONE;

	if (attribute && attribute_find(attribute->value, &column->attribute, err) < 0)
		return ini_blame(attribute, err);
	if (section_choice(section, "field", field_names, FIELD_ATTRIBUTE, &field, err) < 0)
		return err->code;
	column->field = (enum field)field;
	column->ascending = field != FIELD_NONE && field != FIELD_THREADS &&
			    field != FIELD_PROCESSES && field != FIELD_VERDICT &&
			    field != FIELD_LIMIT;
	if (section_check_length(section, "title", MAX_TITLE_BYTES, err) < 0 ||
	    read_format(section, field == FIELD_NONE ? usual : FORMAT_INTEGER, column, err) < 0)
		return err->code;

	const int least = column->decimals > 2 ? column->decimals + 6 : USUAL_WIDTH;

	column->title = ini_get(section, "title", column->id);
	column->help = ini_get(section, "help", "");
	column->width = text_width(column->title) + 1;
	if (usual == FORMAT_AUTO && column->width < least)
		column->width = least;
	column->priority = 5;
	if (section_integer(section, "width", 1, MAX_COLUMN_WIDTH, &column->width, err) < 0 ||
	    section_integer(section, "priority", 1, 9, &column->priority, err) < 0)
		return err->code;
	return section_flag(section, "stretches", &column->stretches, err);
}

static int read_fixed_layout(struct arena *arena, const struct column_definition *definition,
			     struct error *err)
{
	const struct ini_entry *format = ini_find(definition->section, "fixed_format");
	struct column *column = definition->column;

	column->fixed_header =
		section_unescape(arena, ini_get(definition->section, "fixed_header", NULL));
	if (format && !(column->fixed_format = printf_format_parse(
				arena, section_unescape(arena, format->value), err)))
		return ini_blame(format, err);
	return 0;
}

bool column_identifies_task(const struct column *column)
{
	return column->field == FIELD_PID || column->field == FIELD_TID ||
	       column->field == FIELD_USER || column->field == FIELD_NAME ||
	       column->field == FIELD_COMMAND;
}

bool column_id_is_reserved(const char *id)
{
	static const char *const keys[] = { "time", "quality", "exited", "context", "watched" };

	return names_index(keys, ARRAY_LENGTH(keys), id) != NAME_NONE;
}

static const struct column *original_of(const struct catalog *catalog, const char *formula)
{
	const size_t symbol = name_list_index(&catalog->symbol_names, formula);

	if (symbol == NAME_NONE || catalog->symbols[symbol].kind != SYMBOL_COLUMN)
		return NULL;
	return catalog_column(catalog, name_list_index(&catalog->column_names, formula));
}

/* A column may be named after a quantity. In formulas the name still means the quantity. */
static int read_column(struct catalog *catalog, const struct ini_section *given,
		       struct column_definition *definition, struct error *err)
{
	struct symbol symbol = { SYMBOL_COLUMN, .section = given,
				 .users_formula = catalog->overlaid };
	struct column_list estimated = { 0 }, low_ends = { 0 };

	if (read_appearance(definition, err) < 0 ||
	    read_fixed_layout(&catalog->arena, definition, err) < 0 ||
	    catalog_read_columns(catalog, given, "estimate_of", &estimated, err) < 0 ||
	    catalog_read_columns(catalog, given, "high_end_of", &low_ends, err) < 0 ||
	    catalog_read_formula(catalog, given, "formula", &symbol.formula, err) < 0)
		return err->code;
	if ((definition->column->field == FIELD_NONE) == !ini_find(definition->section, "formula"))
		return section_fail(given, NULL, err, -EINVAL,
				    "a column needs either 'formula' or 'field'");
	/* An estimate names the columns that it stands in for, because it is defined after them. */
	for (size_t i = 0; i < estimated.count; i++)
		catalog->columns[estimated.columns[i]->index].column->estimate = definition->column;
	for (size_t i = 0; i < low_ends.count; i++)
		catalog->columns[low_ends.columns[i]->index].column->high_end = definition->column;
	definition->column->original =
		original_of(catalog, ini_get(definition->section, "formula", ""));
	if (symbol.formula && definition->symbol != NAME_NONE)
		catalog->symbols[definition->symbol] = symbol;
	else if (symbol.formula)
		definition->symbol = catalog_add_symbol(catalog, given->name, symbol);
	if (!*ini_get(given, "warn", "kept")) {
		definition->warn = NULL;
		return 0;
	}
	return catalog_read_formula(catalog, given, "warn", &definition->warn, err);
}

static int override_column(struct catalog *catalog, const struct ini_section *section,
			   struct column_definition *definition, struct error *err)
{
	const enum field field = definition->column->field;

	/* The program relies on what the built-in fields show. */
	if (strcasecmp(ini_get(section, "field", field_names[field]), field_names[field]) != 0 ||
	    (field != FIELD_NONE && ini_find(section, "formula")))
		return section_fail(section, NULL, err, -EINVAL,
				    "the field of '%s' cannot change; define a new column",
				    definition->column->id);
	definition->section = section_over(&catalog->arena, section, definition->section);
	return read_column(catalog, section, definition, err);
}

/* Users' files may say `field = resident_bytes`. That is a figure, so it becomes a formula. */
static const struct ini_section *
translate_resident_field(struct arena *arena, const struct ini_section *section, bool is_new)
{
	if (strcasecmp(ini_get(section, "field", ""), "resident_bytes") != 0 ||
	    ini_find(section, "formula"))
		return section;

	struct ini_file file = { .path = section->path };
	struct ini_section *copy =
		ini_add_section(&file, arena, section->kind, section->name, section->line);

	for (const struct ini_entry *entry = section->entries; entry; entry = entry->next)
		ini_add_entry(copy, arena, strcasecmp(entry->key, "field") ? entry->key : "formula",
			      entry->value, entry->line);
	if (is_new && !ini_find(copy, "format"))
		ini_add_entry(copy, arena, "format", "integer", section->line);
	return copy;
}

int catalog_define_column(struct catalog *catalog, const struct ini_section *section,
			  struct error *err)
{
	static const char keys[] =
		"title formula field format decimals width priority warn help "
		"stretches fixed_header fixed_format estimate_of high_end_of attribute";
	const size_t old = catalog_overridden(catalog, &catalog->column_names, section);

	if (section_check(section, NULL, "", keys, err) < 0)
		return err->code;
	section = translate_resident_field(&catalog->arena, section, old == NAME_NONE);
	if (old != NAME_NONE)
		return override_column(catalog, section, &catalog->columns[old], err);

	struct column *column = arena_alloc(&catalog->arena, sizeof(*column));
	struct column_definition definition = { column, NAME_NONE, NULL, section,
						catalog->overlaid ? FORMAT_AUTO : FORMAT_FIXED1 };

	catalog_yield_name(catalog, section->name);
	column->id = section->name;
	column->index = catalog->column_names.count;
	if ((column_id_is_reserved(column->id) && name_refuse_taken(column->id, err) < 0) ||
	    name_check(column->id, "column", &catalog->column_names, err) < 0)
		return ini_blame_section(section, err);
	if (read_column(catalog, section, &definition, err) < 0)
		return err->code;
	*DEFINE(&catalog->arena, catalog->column_names, catalog->columns, section->name) =
		definition;
	return 0;
}
