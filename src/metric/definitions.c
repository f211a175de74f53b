/* What each kind of section adds to a catalog. */
#include "definitions.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

#include "stalltop/event.h"

#define MAX_COLUMN_WIDTH 200
#define MAX_STRENGTH 100

const char *const anchor_names[ANCHOR_COUNT] = { "cycles", "instructions" };

static const char *const field_names[FIELD_COUNT] = {
	[FIELD_NONE] = "",
	[FIELD_PID] = "pid",
	[FIELD_TID] = "tid",
	[FIELD_PPID] = "ppid",
	[FIELD_USER] = "user",
	[FIELD_NAME] = "name",
	[FIELD_COMMAND] = "command",
	[FIELD_STATE] = "state",
	[FIELD_NICE] = "nice",
	[FIELD_THREADS] = "threads",
	[FIELD_RESIDENT_BYTES] = "resident_bytes",
	[FIELD_CGROUP] = "cgroup",
	[FIELD_PROCESSES] = "processes",
	[FIELD_CPU] = "cpu",
	[FIELD_CORE_TYPE] = "core_type",
	[FIELD_NODE] = "node",
	[FIELD_VERDICT] = "verdict",
};

static const struct {
	enum column_type type;
	bool ascending;
} field_traits[FIELD_COUNT] = {
	[FIELD_PID] = { COLUMN_NUMBER, true },	     [FIELD_TID] = { COLUMN_NUMBER, true },
	[FIELD_PPID] = { COLUMN_NUMBER, true },	     [FIELD_USER] = { COLUMN_TEXT, true },
	[FIELD_NAME] = { COLUMN_TEXT, true },	     [FIELD_COMMAND] = { COLUMN_TEXT, true },
	[FIELD_STATE] = { COLUMN_TEXT, true },	     [FIELD_NICE] = { COLUMN_NUMBER, true },
	[FIELD_CGROUP] = { COLUMN_TEXT, true },	     [FIELD_CPU] = { COLUMN_NUMBER, true },
	[FIELD_CORE_TYPE] = { COLUMN_TEXT, true },   [FIELD_NODE] = { COLUMN_NUMBER, true },
	[FIELD_VERDICT] = { COLUMN_VERDICT, false },
};

/* To the files a flag is one more format, and to the program a type. */
#define FORMAT_FLAG (FORMAT_BAR + 1)

static const char *const format_names[] = {
	[FORMAT_INTEGER] = "integer", [FORMAT_FIXED1] = "fixed1", [FORMAT_FIXED2] = "fixed2",
	[FORMAT_COUNT] = "count",     [FORMAT_BYTES] = "bytes",	  [FORMAT_BAR] = "bar",
	[FORMAT_FLAG] = "flag",
};

int check_new_name(const struct section *section, const struct name_list *taken, struct error *err)
{
	const char *end = section->name;

	while (isalnum((unsigned char)*end) || *end == '_')
		end++;
	if (*end || !isalpha((unsigned char)*section->name))
		error_set(err, -EINVAL, "a %s needs a name of letters, digits and '_'",
			  section->kind);
	else if (name_list_index(taken, section->name) != NAME_NONE)
		error_set(err, -EEXIST, "the name '%s' is taken", section->name);
	else
		return 0;
	return section_blame(section, err);
}

int read_reference(const struct section *section, const char *key, const struct name_list *list,
		   size_t *index, struct error *err)
{
	return section_choice(section, key, list->names, list->count, index, err);
}

int read_formula(struct catalog *catalog, const struct section *section, const char *key,
		 const struct formula **formula, struct error *err)
{
	const struct setting *setting = section_setting(section, key);

	if (!setting)
		return 0;
	*formula = formula_compile(&catalog->arena, setting->value, catalog->symbol_names.names,
				   catalog->symbol_names.count, err);
	return *formula ? 0 : setting_blame(setting, err);
}

int read_columns(struct catalog *catalog, const struct setting *setting, struct column_list *list,
		 struct error *err)
{
	const char *const *ids = setting_words(&catalog->arena, setting);

	for (list->count = 0; ids[list->count]; list->count++)
		;
	list->columns = arena_alloc(&catalog->arena, list->count * sizeof(struct column *));
	for (size_t i = 0; i < list->count; i++)
		if (!(list->columns[i] = catalog_find_column(catalog, ids[i], err)))
			return setting_blame(setting, err);
	return 0;
}

static size_t add_symbol(struct catalog *catalog, const char *name, struct symbol symbol)
{
	*DEFINE(catalog->symbol_names, catalog->symbols, name) = symbol;
	return catalog->symbol_names.count - 1;
}

static int define_set(struct catalog *catalog, const struct section *section, struct error *err)
{
	static const char *const keys[] = { "anchor", NULL };
	size_t anchor = ANCHOR_CYCLES;

	if (check_new_name(section, &catalog->set_names, err) < 0 ||
	    section_check(section, keys, 1, err) < 0 ||
	    section_choice(section, "anchor", anchor_names, ANCHOR_COUNT, &anchor, err) < 0)
		return err->code;
	if (catalog->set_names.count == MENU_MAX_SETS) {
		error_set(err, -E2BIG, "there can be at most %d sets", MENU_MAX_SETS);
		return section_blame(section, err);
	}
	*DEFINE(catalog->set_names, catalog->set_anchors, section->name) = (enum anchor)anchor;
	return 0;
}

static int define_quantity(struct catalog *catalog, const struct section *section,
			   struct error *err)
{
	static const char *const keys[] = { "set", "part_of", NULL };
	struct quantity quantity = { .whole = NAME_NONE };
	const size_t index = catalog->quantity_names.count;

	if (check_new_name(section, &catalog->symbol_names, err) < 0 ||
	    section_check(section, keys, 1, err) < 0 ||
	    read_reference(section, "set", &catalog->set_names, &quantity.set, err) < 0 ||
	    read_reference(section, "part_of", &catalog->quantity_names, &quantity.whole, err) < 0)
		return err->code;
	if (index < ANCHOR_COUNT &&
	    (strcmp(section->name, anchor_names[index]) != 0 || quantity.set != SET_MAIN)) {
		error_set(err, -EINVAL, "expected '%s' here, in the first set",
			  anchor_names[index]);
		return section_blame(section, err);
	}
	*DEFINE(catalog->quantity_names, catalog->quantities, section->name) = quantity;
	add_symbol(catalog, section->name, (struct symbol){ SYMBOL_QUANTITY, .index = index });
	return 0;
}

static int define_term(struct catalog *catalog, const struct section *section, struct error *err)
{
	static const char *const keys[] = { "formula", "reason", NULL };
	struct symbol term = { .kind = SYMBOL_TERM };

	if (check_new_name(section, &catalog->symbol_names, err) < 0 ||
	    section_check(section, keys, 1, err) < 0 ||
	    read_formula(catalog, section, "formula", &term.formula, err) < 0)
		return err->code;
	add_symbol(catalog, section->name, term);
	return 0;
}

static int read_appearance(const struct section *section, struct column *column, struct error *err)
{
	size_t field = FIELD_NONE;

	if (section_choice(section, "field", field_names, FIELD_COUNT, &field, err) < 0)
		return err->code;

	size_t format = field == FIELD_NONE ? FORMAT_FIXED1 : FORMAT_INTEGER;

	column->title = section_text(section, "title", section->name);
	column->help = section_text(section, "help", "");
	column->width = (int)strlen(column->title) + 1;
	column->priority = 5;
	if (section_choice(section, "format", format_names, ARRAY_LENGTH(format_names), &format,
			   err) < 0 ||
	    section_integer(section, "width", 1, MAX_COLUMN_WIDTH, &column->width, err) < 0 ||
	    section_integer(section, "priority", 1, 9, &column->priority, err) < 0 ||
	    section_flag(section, "stretches", &column->stretches, err) < 0)
		return err->code;
	column->field = (enum field)field;
	column->ascending = field_traits[field].ascending;
	column->type = format == FORMAT_FLAG ? COLUMN_FLAG : field_traits[field].type;
	column->format = format == FORMAT_FLAG ? FORMAT_INTEGER : (enum number_format)format;
	return 0;
}

/* A column may be named after a quantity. In formulas the name still means the quantity. */
static int define_column(struct catalog *catalog, const struct section *section, struct error *err)
{
	static const char *const keys[] = { "title",	"formula", "field", "format",	 "width",
					    "priority", "warn",	   "help",  "stretches", NULL };
	struct column *column = arena_alloc(&catalog->arena, sizeof(*column));
	struct column_definition definition = { column, NAME_NONE, NULL };
	struct symbol symbol = { .kind = SYMBOL_COLUMN };

	if (check_new_name(section, &catalog->column_names, err) < 0 ||
	    section_check(section, keys, 0, err) < 0 || read_appearance(section, column, err) < 0 ||
	    read_formula(catalog, section, "formula", &symbol.formula, err) < 0)
		return err->code;
	if ((column->field == FIELD_NONE) == !symbol.formula) {
		error_set(err, -EINVAL, "a column needs either 'formula' or 'field'");
		return section_blame(section, err);
	}
	if (symbol.formula)
		definition.symbol = add_symbol(catalog, section->name, symbol);
	if (read_formula(catalog, section, "warn", &definition.warn, err) < 0)
		return err->code;
	column->id = section->name;
	column->index = catalog->column_names.count;
	*DEFINE(catalog->column_names, catalog->columns, section->name) = definition;
	return 0;
}

static int define_screen(struct catalog *catalog, const struct section *section, struct error *err)
{
	static const char *const keys[] = { "hardware", "software", "help", NULL };
	struct screen *screen = arena_alloc(&catalog->arena, sizeof(*screen));
	const struct setting *software = section_setting(section, "software");

	if (check_new_name(section, &catalog->screen_names, err) < 0 ||
	    section_check(section, keys, 1, err) < 0 ||
	    read_columns(catalog, section_setting(section, "hardware"), &screen->hardware, err) < 0)
		return err->code;
	screen->software = screen->hardware;
	if (software && read_columns(catalog, software, &screen->software, err) < 0)
		return err->code;
	screen->id = section->name;
	screen->help = section_text(section, "help", "");
	*DEFINE(catalog->screen_names, catalog->screens, section->name) = screen;
	return 0;
}

static int define_scripts(struct catalog *catalog, const struct section *section, struct error *err)
{
	static const char *const keys[] = { "columns", NULL };

	if (section_check(section, keys, 1, err) < 0)
		return err->code;
	return read_columns(catalog, section->settings, &catalog->script_columns, err);
}

static int define_verdict(struct catalog *catalog, const struct section *section, struct error *err)
{
	static const char *const keys[] = { "label",  "help",	 "strength", "singular",
					    "plural", "flagged", NULL };
	struct verdict *verdict = arena_alloc(&catalog->arena, sizeof(*verdict));

	if (check_new_name(section, &catalog->verdict_names, err) < 0 ||
	    section_flag(section, "flagged", &verdict->flagged, err) < 0 ||
	    section_check(section, keys, verdict->flagged ? 5 : 3, err) < 0 ||
	    section_integer(section, "strength", 0, MAX_STRENGTH, &verdict->strength, err) < 0)
		return err->code;
	verdict->id = section->name;
	verdict->label = section_text(section, "label", NULL);
	verdict->help = section_text(section, "help", NULL);
	verdict->singular = section_text(section, "singular", NULL);
	verdict->plural = section_text(section, "plural", NULL);
	*DEFINE(catalog->verdict_names, catalog->verdicts, section->name) = verdict;
	return 0;
}

static int define_rule(struct catalog *catalog, const struct section *section, struct error *err)
{
	static const char *const keys[] = { "when", "verdict", "reason", NULL };
	struct rule rule = { .reason = section_text(section, "reason", NULL) };
	size_t verdict = 0;

	if (check_new_name(section, &catalog->rule_names, err) < 0 ||
	    section_check(section, keys, 3, err) < 0 ||
	    read_formula(catalog, section, "when", &rule.when, err) < 0 ||
	    read_reference(section, "verdict", &catalog->verdict_names, &verdict, err) < 0)
		return err->code;
	rule.verdict = catalog->verdicts[verdict];
	*DEFINE(catalog->rule_names, catalog->rules, section->name) = rule;
	return 0;
}

int catalog_define(struct catalog *catalog, const struct section *section, struct error *err)
{
	static const struct {
		const char *kind;
		int (*define)(struct catalog *, const struct section *, struct error *);
	} kinds[] = {
		{ "set", define_set },	       { "quantity", define_quantity },
		{ "term", define_term },       { "column", define_column },
		{ "screen", define_screen },   { "scripts", define_scripts },
		{ "verdict", define_verdict }, { "rule", define_rule },
		{ "lead", define_lead },       { "finding", define_remark },
		{ "evidence", define_remark }, { "advice", define_remark },
		{ "caveat", define_remark },   { "node", define_node },
		{ "rung", define_rung },       { "trend", define_trend },
	};
	struct suggestion suggestion = { .typed = section->kind };

	for (size_t i = 0; i < ARRAY_LENGTH(kinds); i++)
		if (strcmp(section->kind, kinds[i].kind) == 0)
			return kinds[i].define(catalog, section, err);
	for (size_t i = 0; i < ARRAY_LENGTH(kinds); i++)
		suggestion_offer(&suggestion, kinds[i].kind);
	names_fail(&suggestion, "section", err);
	return section_blame(section, err);
}
