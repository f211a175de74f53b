/* What each kind of section adds to a catalog. */
#include "definitions.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "stalltop/model/event.h"

#define MAX_STRENGTH 100
#define MAX_LISTED_COLUMNS 100
#define MAX_LABEL_BYTES 24

const char *const leader_names[LEADER_COUNT] = { "cycles", "instructions" };

int name_refuse_taken(const char *name, struct error *err)
{
	return error_set(err, -EEXIST, "the name '%s' is taken", name);
}

int name_check(const char *name, const char *kind, const struct name_list *taken, struct error *err)
{
	const char *end = name;

	while (isalnum((unsigned char)*end) || *end == '_')
		end++;
	if (*end || !isalpha((unsigned char)*name))
		return error_set(
			err, -EINVAL,
			"this %s needs a name of letters, digits and '_', with a letter first",
			kind);
	return name_list_index(taken, name) == NAME_NONE ? 0 : name_refuse_taken(name, err);
}

int section_check_name(const struct ini_section *section, const struct name_list *taken,
		       struct error *err)
{
	return name_check(section->name, section->kind, taken, err) < 0
		       ? ini_blame_section(section, err)
		       : 0;
}

/* The earlier definition that a user's section changes, or NAME_NONE. */
size_t catalog_overridden(const struct catalog *catalog, const struct name_list *list,
			  const struct ini_section *section)
{
	return catalog->overlaid ? name_list_index(list, section->name) : NAME_NONE;
}

int section_check_length(const struct ini_section *section, const char *key, size_t max_bytes,
			 struct error *err)
{
	if (strlen(ini_get(section, key, "")) <= max_bytes)
		return 0;
	error_set(err, -E2BIG, "a %s is limited to %zu bytes", key, max_bytes);
	return ini_blame(ini_find(section, key), err);
}

static void keep_total(void *context, size_t name, size_t depth)
{
	struct catalog *catalog = context;
	struct symbol *symbol = &catalog->symbols[name];

	(void)depth;
	if (symbol->kind == SYMBOL_TOTAL && symbol->index == NAME_NONE) {
		symbol->index = catalog->total_count;
		*ARRAY_PUSH(catalog->totalled, catalog->total_count) = name - 1;
	}
}

int section_reference(const struct ini_section *section, const char *key,
		      const struct name_list *list, size_t *index, struct error *err)
{
	return section_choice(section, key, list->names, list->count, index, err);
}

/* perf's names have hyphens, which a formula reads as subtractions of unknown names. */
static void explain_generic_event(const char *formula, struct error *err)
{
	const char *event;

	for (size_t i = 0; (event = event_generic_at(i)); i++)
		if (strchr(event, '-') && strcasestr(formula, event))
			error_set(err, -EINVAL,
				  "to use '%s' in a formula, give it a name in [events]", event);
}

int catalog_read_formula(struct catalog *catalog, const struct ini_section *section,
			 const char *key, const struct formula **formula, struct error *err)
{
	const struct ini_entry *entry = ini_find(section, key);

	if (!entry)
		return 0;
	*formula = formula_compile(&catalog->arena, entry->value, catalog->symbol_names.names,
				   catalog->symbol_names.count, err);
	if (!*formula) {
		explain_generic_event(entry->value, err);
		return ini_blame(entry, err);
	}
	formula_walk(*formula, keep_total, catalog);
	return 0;
}

int catalog_read_columns(struct catalog *catalog, const struct ini_entry *entry,
			 struct column_list *list, struct error *err)
{
	const char *const *ids = ini_words(&catalog->arena, entry);

	for (list->count = 0; ids[list->count]; list->count++)
		;
	if (list->count > MAX_LISTED_COLUMNS) {
		error_set(err, -E2BIG, "a list is limited to %d columns", MAX_LISTED_COLUMNS);
		return ini_blame(entry, err);
	}
	list->columns = arena_alloc(&catalog->arena, list->count * sizeof(struct column *));
	for (size_t i = 0; i < list->count; i++)
		if (!(list->columns[i] = catalog_find_column(catalog, ids[i], err)))
			return ini_blame(entry, err);
	return 0;
}

size_t catalog_add_symbol(struct catalog *catalog, const char *name, struct symbol symbol)
{
	*DEFINE(catalog->symbol_names, catalog->symbols, name) = symbol;
	return catalog->symbol_names.count - 1;
}

void catalog_add_count(struct catalog *catalog, const char *name, enum symbol_kind kind,
		       size_t index)
{
	catalog_add_symbol(catalog, name, (struct symbol){ kind, .index = index });
	catalog_add_symbol(catalog, arena_printf(&catalog->arena, FORMULA_TOTAL_NAME, name),
			   (struct symbol){ SYMBOL_TOTAL, .index = NAME_NONE });
}

static int define_set(struct catalog *catalog, const struct ini_section *section, struct error *err)
{
	static const char *const keys[] = { "anchor", NULL };
	size_t leader = LEADER_CYCLES;

	if (section_check_name(section, &catalog->set_names, err) < 0 ||
	    section_check(section, keys, 1, err) < 0 ||
	    section_choice(section, "anchor", leader_names, LEADER_COUNT, &leader, err) < 0)
		return err->code;
	if (catalog->set_names.count == MAX_EVENT_SETS) {
		error_set(err, -E2BIG, "there can be at most %d sets", MAX_EVENT_SETS);
		return ini_blame_section(section, err);
	}
	*DEFINE(catalog->set_names, catalog->set_leaders, section->name) = (enum leader)leader;
	return 0;
}

static int define_quantity(struct catalog *catalog, const struct ini_section *section,
			   struct error *err)
{
	static const char *const keys[] = { "set", "part_of", NULL };
	struct quantity quantity = { .whole = NAME_NONE };
	const size_t index = catalog->quantity_names.count;

	if (section_check_name(section, &catalog->symbol_names, err) < 0 ||
	    section_check(section, keys, 1, err) < 0 ||
	    section_reference(section, "set", &catalog->set_names, &quantity.set, err) < 0 ||
	    section_reference(section, "part_of", &catalog->quantity_names, &quantity.whole, err) <
		    0)
		return err->code;
	if (index < LEADER_COUNT &&
	    (strcmp(section->name, leader_names[index]) != 0 || quantity.set != SET_MAIN)) {
		error_set(err, -EINVAL, "expected '%s' here, in the first set",
			  leader_names[index]);
		return ini_blame_section(section, err);
	}
	*DEFINE(catalog->quantity_names, catalog->quantities, section->name) = quantity;
	catalog_add_count(catalog, section->name, SYMBOL_QUANTITY, index);
	return 0;
}

static int define_term(struct catalog *catalog, const struct ini_section *section,
		       struct error *err)
{
	static const char *const keys[] = { "formula", "reason", NULL };
	const size_t old = catalog_overridden(catalog, &catalog->symbol_names, section);
	const bool overrides = old != NAME_NONE && catalog->symbols[old].kind == SYMBOL_TERM;
	struct symbol term = { SYMBOL_TERM, .section = section,
			       .users_formula = catalog->overlaid };

	if ((!overrides && section_check_name(section, &catalog->symbol_names, err) < 0) ||
	    section_check(section, keys, 1, err) < 0 ||
	    catalog_read_formula(catalog, section, "formula", &term.formula, err) < 0)
		return err->code;
	if (overrides)
		catalog->symbols[old] = term;
	else
		catalog_add_symbol(catalog, section->name, term);
	return 0;
}

/* A backslash keeps the next character, which might otherwise start a comment. */
const char *section_unescape(struct arena *arena, const char *text)
{
	if (!text || !strchr(text, '\\'))
		return text;

	char *plain = arena_alloc(arena, strlen(text) + 1);

	for (char *end = plain; *text; text++) {
		text += text[0] == '\\' && text[1];
		*end++ = *text;
	}
	return plain;
}

static int define_screen(struct catalog *catalog, const struct ini_section *section,
			 struct error *err)
{
	static const char *const keys[] = { "hardware", "software", "help", "alias", NULL };
	size_t index = catalog_overridden(catalog, &catalog->screen_names, section);

	if (index != NAME_NONE) {
		section = section_over(&catalog->arena, section, catalog->screens[index].section);
	} else if (section_check_name(section, &catalog->screen_names, err) == 0) {
		struct screen *added = arena_alloc(&catalog->arena, sizeof(*added));

		added->id = section->name;
		added->builtin = !catalog->overlaid;
		index = catalog->screen_names.count;
		DEFINE(catalog->screen_names, catalog->screens, section->name)->screen = added;
	} else {
		return err->code;
	}

	struct screen *screen = catalog->screens[index].screen;
	const struct ini_entry *software = ini_find(section, "software");

	catalog->screens[index].section = section;
	screen->help = ini_get(section, "help", "");
	screen->has_alias = ini_find(section, "alias") != NULL;
	screen->alias = section_unescape(&catalog->arena, ini_get(section, "alias", screen->id));
	if (section_check(section, keys, 1, err) < 0 ||
	    catalog_read_columns(catalog, ini_find(section, "hardware"), &screen->hardware, err) <
		    0)
		return err->code;
	screen->software = screen->hardware;
	return software && *software->value
		       ? catalog_read_columns(catalog, software, &screen->software, err)
		       : 0;
}

static int define_scripts(struct catalog *catalog, const struct ini_section *section,
			  struct error *err)
{
	static const char *const keys[] = { "columns", NULL };

	if (section_check(section, keys, 1, err) < 0)
		return err->code;
	return catalog_read_columns(catalog, section->entries, &catalog->script_columns, err);
}

static int define_verdict(struct catalog *catalog, const struct ini_section *section,
			  struct error *err)
{
	static const char *const keys[] = { "label",  "help",	 "strength", "singular",
					    "plural", "flagged", "guess",    NULL };
	struct verdict *verdict = arena_alloc(&catalog->arena, sizeof(*verdict));

	/* A user's file need not have the key: a question mark in the label is its default. */
	verdict->guess = catalog->overlaid && strchr(ini_get(section, "label", ""), '?');
	if (section_check_name(section, &catalog->verdict_names, err) < 0 ||
	    section_flag(section, "guess", &verdict->guess, err) < 0 ||
	    section_flag(section, "flagged", &verdict->flagged, err) < 0 ||
	    section_check(section, keys, verdict->flagged ? 5 : 3, err) < 0 ||
	    section_check_length(section, "label", MAX_LABEL_BYTES, err) < 0 ||
	    section_integer(section, "strength", 0, MAX_STRENGTH, &verdict->strength, err) < 0)
		return err->code;
	verdict->id = section->name;
	verdict->label = ini_get(section, "label", NULL);
	verdict->help = ini_get(section, "help", NULL);
	verdict->singular = ini_get(section, "singular", NULL);
	verdict->plural = ini_get(section, "plural", NULL);
	*DEFINE(catalog->verdict_names, catalog->verdicts, section->name) = verdict;
	return 0;
}

static int define_rule(struct catalog *catalog, const struct ini_section *section,
		       struct error *err)
{
	static const char *const keys[] = { "when", "verdict", "reason", NULL };
	const size_t old = catalog_overridden(catalog, &catalog->rule_names, section);
	size_t verdict = 0;

	if (old != NAME_NONE)
		section = section_over(&catalog->arena, section, catalog->rules[old].section);

	struct rule rule = { .reason = ini_get(section, "reason", NULL), .section = section };

	if ((old == NAME_NONE && section_check_name(section, &catalog->rule_names, err) < 0) ||
	    section_check(section, keys, 3, err) < 0 ||
	    catalog_read_formula(catalog, section, "when", &rule.when, err) < 0 ||
	    section_reference(section, "verdict", &catalog->verdict_names, &verdict, err) < 0)
		return err->code;
	rule.verdict = catalog->verdicts[verdict];
	if (old != NAME_NONE) {
		catalog->rules[old] = rule;
		return 0;
	}
	*DEFINE(catalog->rule_names, catalog->rules, section->name) = rule;
	/* After the built-in rules, which leave no busy task without a verdict, it would not hold.
	 */
	if (catalog->overlaid)
		MOVE_LAST(catalog->rule_names, catalog->rules, catalog->user_rule_count++);
	return 0;
}

int catalog_define(struct catalog *catalog, const struct ini_section *section, struct error *err)
{
	static const struct {
		const char *kind;
		int (*define)(struct catalog *, const struct ini_section *, struct error *);
	} kinds[] = {
		{ "set", define_set },
		{ "quantity", define_quantity },
		{ "term", define_term },
		{ "column", catalog_define_column },
		{ "screen", define_screen },
		{ "scripts", define_scripts },
		{ "verdict", define_verdict },
		{ "rule", define_rule },
		{ "lead", catalog_define_drilldown_rule },
		{ "finding", catalog_define_remark },
		{ "evidence", catalog_define_remark },
		{ "advice", catalog_define_remark },
		{ "caveat", catalog_define_remark },
		{ "node", catalog_define_node },
		{ "rung", catalog_define_cache_level },
		{ "trend", catalog_define_trend },
		{ "events", catalog_define_events },
	};
	struct suggestion suggestion = { .typed = section->kind };

	for (size_t i = 0; i < ARRAY_LENGTH(kinds); i++)
		if (strcmp(section->kind, kinds[i].kind) == 0)
			return kinds[i].define(catalog, section, err);
	for (size_t i = 0; i < ARRAY_LENGTH(kinds); i++)
		suggestion_offer(&suggestion, kinds[i].kind);
	suggestion_offer(&suggestion, "options");
	suggestion_offer(&suggestion, "theme");
	suggestion_offer(&suggestion, "palette");
	if (!*section->kind)
		error_set(err, -EINVAL, "'%s' comes before any [section]", section->entries->key);
	else if (strcmp(section->kind, "cpu") == 0)
		error_set(err, -EINVAL, "a CPU needs a file of its own, in the folder cpus/");
	else if (strcmp(section->kind, "threshold") == 0 ||
		 strcmp(section->kind, "thresholds") == 0)
		error_set(err, -EINVAL,
			  "a threshold is a term, such as [term ipc_threshold] with a formula");
	else
		suggestion_fail(&suggestion, "section", err);
	return ini_blame_section(section, err);
}
