/* Adds each kind of section to a catalog, apart from [column] and [events]. */
#include "definitions.h"

#include <errno.h>
#include <string.h>

#define MAX_STRENGTH 100
#define MAX_LISTED_COLUMNS 100
#define MAX_LABEL_BYTES 24
#define MASK_BITS 64

const char *const leader_names[LEADER_COUNT] = { "cycles", "instructions" };

size_t catalog_overridden(const struct catalog *catalog, const struct name_list *list,
			  const struct ini_section *section)
{
	return catalog->overlaid ? name_list_index(list, section->name) : NAME_NONE;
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
	/* Only the totals that some formula uses are accumulated. */
	for (const struct formula_use *use = formula_uses(&catalog->arena, *formula); use;
	     use = use->next) {
		struct symbol *symbol = &catalog->symbols[use->name];

		if (symbol->kind == SYMBOL_TOTAL && symbol->index == NAME_NONE) {
			symbol->index = catalog->total_count;
			*ARRAY_PUSH(catalog->totalled, catalog->total_count) = use->name - 1;
		}
	}
	return 0;
}

int catalog_read_columns(struct catalog *catalog, const struct ini_section *section,
			 const char *key, struct column_list *list, struct error *err)
{
	const struct ini_entry *entry = ini_find(section, key);

	if (!entry)
		return 0;

	const char *const *ids = ini_words(&catalog->arena, entry);

	for (list->count = 0; ids[list->count]; list->count++)
		;
	if (list->count > MAX_LISTED_COLUMNS)
		return section_fail(section, key, err, -E2BIG, "a list is limited to %d columns",
				    MAX_LISTED_COLUMNS);
	list->columns = arena_alloc(&catalog->arena, list->count * sizeof(struct column *));
	for (size_t i = 0; i < list->count; i++)
		if (!(list->columns[i] = catalog_find_column(catalog, ids[i], err)))
			return ini_blame(entry, err);
	return 0;
}

size_t catalog_add_symbol(struct catalog *catalog, const char *name, struct symbol symbol)
{
	*DEFINE(&catalog->arena, catalog->symbol_names, catalog->symbols, name) = symbol;
	return catalog->symbol_names.count - 1;
}

void catalog_add_count(struct catalog *catalog, const char *name, enum symbol_kind kind,
		       size_t index)
{
	catalog_add_symbol(catalog, name, (struct symbol){ kind, .index = index });
	catalog_add_symbol(catalog, arena_printf(&catalog->arena, FORMULA_TOTAL_NAME, name),
			   (struct symbol){ SYMBOL_TOTAL, .index = NAME_NONE });
}

static bool yields_name(const struct symbol *symbol)
{
	if (symbol->reserved || symbol->users_formula)
		return false;
	if (symbol->kind == SYMBOL_TERM)
		return !value_known(formula_fixed_value(symbol->formula));
	return symbol->kind == SYMBOL_FIGURE || symbol->kind == SYMBOL_COLUMN;
}

void catalog_yield_name(struct catalog *catalog, const char *name)
{
	const struct name_list *list = &catalog->symbol_names;
	const size_t symbol = name_list_index(list, name);

	if (!catalog->overlaid || symbol == NAME_NONE || !yields_name(&catalog->symbols[symbol]))
		return;

	const char *total = arena_printf(&catalog->arena, FORMULA_TOTAL_NAME, name);

	/* Formulas that are compiled already refer to the symbol by its index. */
	for (size_t i = 0; i < list->count; i++)
		if (strcasecmp(list->names[i], name) == 0 || strcasecmp(list->names[i], total) == 0)
			list->names[i] = "";
}

static int read_reference(const struct ini_section *section, const char *key,
			  const struct name_list *list, size_t *index, struct error *err)
{
	return section_choice(section, key, list->names, list->count, index, err);
}

static int define_set(struct catalog *catalog, const struct ini_section *section, struct error *err)
{
	size_t leader = LEADER_CYCLES;

	if (section_check(section, &catalog->set_names, "anchor", "", err) < 0 ||
	    section_choice(section, "anchor", leader_names, LEADER_COUNT, &leader, err) < 0)
		return err->code;
	if (catalog->set_names.count == MAX_EVENT_SETS)
		return section_fail(section, NULL, err, -E2BIG, "there can be at most %d sets",
				    MAX_EVENT_SETS);
	*DEFINE(&catalog->arena, catalog->set_names, catalog->set_leaders, section->name) =
		(enum leader)leader;
	return 0;
}

static int define_quantity(struct catalog *catalog, const struct ini_section *section,
			   struct error *err)
{
	static const char *const level1_parts[] = { "none", "backend", "other" };
	size_t level1 = LEVEL1_NONE;
	struct quantity quantity = { .whole = NAME_NONE, .user_event = NAME_NONE };
	const size_t index = catalog->quantity_names.count;

	catalog_yield_name(catalog, section->name);
	if (section_check(section, &catalog->symbol_names, "set", "part_of level_1 must_move",
			  err) < 0 ||
	    section_flag(section, "must_move", &quantity.must_move, err) < 0 ||
	    section_choice(section, "level_1", level1_parts, ARRAY_LENGTH(level1_parts), &level1,
			   err) < 0 ||
	    read_reference(section, "set", &catalog->set_names, &quantity.set, err) < 0 ||
	    read_reference(section, "part_of", &catalog->quantity_names, &quantity.whole, err) < 0)
		return err->code;
	if (index < LEADER_COUNT &&
	    (strcmp(section->name, leader_names[index]) != 0 || quantity.set != SET_MAIN))
		return section_fail(section, NULL, err, -EINVAL,
				    "expected '%s' here, in the first set", leader_names[index]);
	quantity.level1 = (enum level1_part)level1;
	*DEFINE(&catalog->arena, catalog->quantity_names, catalog->quantities, section->name) =
		quantity;
	catalog_add_count(catalog, section->name, SYMBOL_QUANTITY, index);
	return 0;
}

static int define_term(struct catalog *catalog, const struct ini_section *section,
		       struct error *err)
{
	catalog_yield_name(catalog, section->name);

	const size_t old = catalog_overridden(catalog, &catalog->symbol_names, section);
	const bool overrides = old != NAME_NONE && catalog->symbols[old].kind == SYMBOL_TERM;
	struct symbol term = { SYMBOL_TERM, .section = section,
			       .users_formula = catalog->overlaid };

	if (section_check(section, overrides ? NULL : &catalog->symbol_names, "formula", "reason",
			  err) < 0 ||
	    catalog_read_formula(catalog, section, "formula", &term.formula, err) < 0)
		return err->code;
	if (overrides)
		catalog->symbols[old] = term;
	else
		catalog_add_symbol(catalog, section->name, term);
	return 0;
}

static int define_reserved(struct catalog *catalog, const struct ini_section *section,
			   struct error *err)
{
	const struct ini_entry *entry = ini_find(section, "names");

	if (section_check(section, NULL, "names", "", err) < 0)
		return err->code;
	for (const char *const *name = ini_words(&catalog->arena, entry); *name; name++) {
		const size_t symbol = name_list_find(&catalog->symbol_names, *name, "name", err);

		if (symbol == NAME_NONE)
			return ini_blame(entry, err);
		catalog->symbols[symbol].reserved = true;
	}
	return 0;
}

static int define_screen(struct catalog *catalog, const struct ini_section *section,
			 struct error *err)
{
	struct arena *arena = &catalog->arena;
	const size_t old = catalog_overridden(catalog, &catalog->screen_names, section);
	struct screen *screen =
		old != NAME_NONE ? catalog->screens[old] : arena_alloc(arena, sizeof(*screen));

	if (old != NAME_NONE)
		section = section_over(arena, section, screen->section);
	if (section_check(section, old != NAME_NONE ? NULL : &catalog->screen_names, "hardware",
			  "software help alias", err) < 0 ||
	    catalog_read_columns(catalog, section, "hardware", &screen->hardware, err) < 0)
		return err->code;
	if (old == NAME_NONE) {
		screen->id = section->name;
		screen->builtin = !catalog->overlaid;
		*DEFINE(&catalog->arena, catalog->screen_names, catalog->screens, section->name) =
			screen;
	}
	screen->section = section;
	screen->help = ini_get(section, "help", "");
	screen->has_alias = ini_find(section, "alias") != NULL;
	screen->alias = section_unescape(arena, ini_get(section, "alias", screen->id));
	screen->software = screen->hardware;
	if (!*ini_get(section, "software", ""))
		return 0;
	return catalog_read_columns(catalog, section, "software", &screen->software, err);
}

static int define_scripts(struct catalog *catalog, const struct ini_section *section,
			  struct error *err)
{
	if (section_check(section, NULL, "columns", "", err) < 0)
		return err->code;
	return catalog_read_columns(catalog, section, "columns", &catalog->script_columns, err);
}

static int define_verdict(struct catalog *catalog, const struct ini_section *section,
			  struct error *err)
{
	/* A user's verdict replaces a built-in one, which may be newer than the user's file. */
	const size_t old = catalog_overridden(catalog, &catalog->verdict_names, section);
	const bool replaces = old < catalog->builtin_verdict_count;
	struct verdict *verdict =
		replaces ? catalog->verdicts[old] : arena_alloc(&catalog->arena, sizeof(*verdict));

	*verdict = (struct verdict){ 0 };
	/* In a user's file, `guess` defaults to whether the label has a question mark. */
	verdict->guess = catalog->overlaid && strchr(ini_get(section, "label", ""), '?');
	if (!replaces && name_check(section->name, section->kind, &catalog->verdict_names, err) < 0)
		return ini_blame_section(section, err);
	if (section_flag(section, "guess", &verdict->guess, err) < 0 ||
	    section_flag(section, "flagged", &verdict->flagged, err) < 0 ||
	    section_check(section, NULL, "label help strength",
			  "singular plural flagged guess waste", err) < 0 ||
	    (verdict->flagged &&
	     section_check(section, NULL, "singular plural",
			   "label help strength flagged guess waste", err) < 0) ||
	    catalog_read_formula(catalog, section, "waste", &verdict->waste, err) < 0 ||
	    section_check_length(section, "label", MAX_LABEL_BYTES, err) < 0 ||
	    section_integer(section, "strength", 0, MAX_STRENGTH, &verdict->strength, err) < 0)
		return err->code;
	verdict->id = section->name;
	verdict->label = ini_get(section, "label", NULL);
	verdict->help = ini_get(section, "help", NULL);
	verdict->singular = ini_get(section, "singular", NULL);
	verdict->plural = ini_get(section, "plural", NULL);
	catalog->builtin_verdict_count += !catalog->overlaid;
	if (!replaces)
		*DEFINE(&catalog->arena, catalog->verdict_names, catalog->verdicts, section->name) =
			verdict;
	return 0;
}

static int define_rule(struct catalog *catalog, const struct ini_section *section,
		       struct error *err)
{
	const size_t old = catalog_overridden(catalog, &catalog->rule_names, section);
	size_t verdict = 0;

	/* The margin of an old condition does not suit a new one. */
	const bool drops_stays = ini_find(section, "when") && !ini_find(section, "stays");

	if (old != NAME_NONE)
		section = section_over(&catalog->arena, section, catalog->rules[old].section);

	struct rule rule = { .reason = ini_get(section, "reason", NULL), .section = section };

	if (section_check(section, old != NAME_NONE ? NULL : &catalog->rule_names,
			  "when verdict reason", "stays", err) < 0 ||
	    catalog_read_formula(catalog, section, "stays", &rule.stays, err) < 0 ||
	    catalog_read_formula(catalog, section, "when", &rule.when, err) < 0 ||
	    read_reference(section, "verdict", &catalog->verdict_names, &verdict, err) < 0)
		return err->code;
	rule.verdict = catalog->verdicts[verdict];
	if (drops_stays)
		rule.stays = NULL;
	if (old != NAME_NONE) {
		catalog->rules[old] = rule;
		return 0;
	}

	/* A user's rules go first, because the built-in ones give every busy task a verdict. */
	const size_t index =
		catalog->overlaid ? catalog->user_rule_count++ : catalog->rule_names.count;

	*DEFINE_AT(&catalog->arena, catalog->rule_names, catalog->rules, section->name, index) =
		rule;
	return 0;
}

/* Sets bit n of `*mask` if the key's value has the list's name n. */
static int read_mask(struct catalog *catalog, const struct ini_section *section, const char *key,
		     const struct name_list *list, uint64_t *mask, struct error *err)
{
	const struct ini_entry *entry = ini_find(section, key);

	if (!entry)
		return 0;
	for (const char *const *word = ini_words(&catalog->arena, entry); *word; word++) {
		const size_t index = name_list_find(list, *word, "name", err);

		if (index == NAME_NONE)
			return ini_blame(entry, err);
		if (index >= MASK_BITS)
			return section_fail(section, key, err, -E2BIG,
					    "only the first %d can be named here", MASK_BITS);
		*mask |= UINT64_C(1) << index;
	}
	return 0;
}

static int define_drilldown_rule(struct catalog *catalog, const struct ini_section *section,
				 struct error *err)
{
	const struct formula *when = NULL;
	uint64_t sets = 0;

	if (section_check(section, &catalog->drilldown_rule_names, "when sets reason", "", err) <
		    0 ||
	    catalog_read_formula(catalog, section, "when", &when, err) < 0 ||
	    read_mask(catalog, section, "sets", &catalog->set_names, &sets, err) < 0)
		return err->code;
	*DEFINE(&catalog->arena, catalog->drilldown_rule_names, catalog->drilldown_rules,
		section->name) = (struct drilldown_rule){ when, (set_mask)sets };
	return 0;
}

int attribute_find(const char *name, enum attribute *attribute, struct error *err)
{
	struct suggestion suggestion = { .typed = name };

	for (*attribute = 0; *attribute < ATTRIBUTE_COUNT; ++*attribute) {
		if (strcasecmp(name, attribute_info(*attribute)->name) == 0)
			return 0;
		suggestion_offer(&suggestion, attribute_info(*attribute)->name);
	}
	return suggestion_fail(&suggestion, "attribute", err);
}

static void add_test(struct arena *arena, const struct attribute_test **first,
		     struct attribute_test test)
{
	test.next = *first;
	*first = arena_copy(arena, &test, sizeof(test));
}

/* The item is a group's name, or such as "software:jvm". */
static int read_test_item(struct catalog *catalog, const char *item,
			  const struct attribute_test **first, struct error *err)
{
	struct arena *arena = &catalog->arena;
	const size_t group = name_list_index(&catalog->group_names, item);
	const char *colon = strchr(item, ':');
	enum attribute attribute;

	if (group != NAME_NONE) {
		for (const struct attribute_test *test = catalog->groups[group]; test;
		     test = test->next)
			add_test(arena, first, *test);
		return 0;
	}
	if (!colon || !colon[1])
		return error_set(err, -EINVAL, "expected ATTRIBUTE:WORD or a group, not '%s'",
				 item);
	if (attribute_find(arena_printf(arena, "%.*s", (int)(colon - item), item), &attribute,
			   err) < 0)
		return err->code;
	add_test(arena, first, (struct attribute_test){ attribute, .word = colon + 1 });
	return 0;
}

static int read_attribute_test(struct catalog *catalog, const struct ini_section *section,
			       const char *key, const struct attribute_test **first,
			       struct error *err)
{
	const struct ini_entry *entry = ini_find(section, key);

	if (!entry)
		return 0;
	for (const char *const *item = ini_words(&catalog->arena, entry); *item; item++)
		if (read_test_item(catalog, *item, first, err) < 0)
			return ini_blame(entry, err);
	return 0;
}

static int define_group(struct catalog *catalog, const struct ini_section *section,
			struct error *err)
{
	const struct attribute_test *tests = NULL;

	if (section_check(section, &catalog->group_names, "any", "reason", err) < 0 ||
	    read_attribute_test(catalog, section, "any", &tests, err) < 0)
		return err->code;
	*DEFINE(&catalog->arena, catalog->group_names, catalog->groups, section->name) = tests;
	return 0;
}

static int define_remark(struct catalog *catalog, const struct ini_section *section,
			 struct error *err)
{
	struct remark remark = { section->kind, .topic = ini_get(section, "topic", NULL) };

	/* Nothing refers to a remark by its name, so a user's may share one. */
	if (section_check(section, catalog->overlaid ? NULL : &catalog->remark_names, "text",
			  "verdicts when with without topic reason", err) < 0 ||
	    read_attribute_test(catalog, section, "with", &remark.with, err) < 0 ||
	    read_attribute_test(catalog, section, "without", &remark.without, err) < 0 ||
	    catalog_read_formula(catalog, section, "when", &remark.when, err) < 0 ||
	    read_mask(catalog, section, "verdicts", &catalog->verdict_names, &remark.verdicts,
		      err) < 0)
		return err->code;

	const struct ini_entry *text = ini_find(section, "text");

	remark.text = template_compile(catalog, text->value, err);
	if (!remark.text)
		return ini_blame(text, err);

	/* A user's advice goes first, because only three tips are given. */
	const size_t index = catalog->overlaid && strcmp(remark.kind, "advice") == 0
				     ? catalog->user_advice_count++
				     : catalog->remark_names.count;

	*DEFINE_AT(&catalog->arena, catalog->remark_names, catalog->remarks, section->name, index) =
		remark;
	return 0;
}

/* Like catalog_read_columns(), but each column needs a formula. */
static int read_formula_columns(struct catalog *catalog, const struct ini_section *section,
				const char *key, struct column_list *list, struct error *err)
{
	if (catalog_read_columns(catalog, section, key, list, err) < 0)
		return err->code;
	for (size_t i = 0; i < list->count; i++)
		if (list->columns[i]->field != FIELD_NONE)
			return section_fail(section, key, err, -EINVAL, "'%s' has no formula",
					    list->columns[i]->id);
	return 0;
}

static int define_node(struct catalog *catalog, const struct ini_section *section,
		       struct error *err)
{
	struct node_definition node = { .label = ini_get(section, "label", NULL),
					.parent = NAME_NONE };

	if (section_check(section, &catalog->node_names, "label share", "parent verdicts", err) <
		    0 ||
	    read_formula_columns(catalog, section, "share", &node.share, err) < 0 ||
	    read_reference(section, "parent", &catalog->node_names, &node.parent, err) < 0 ||
	    read_mask(catalog, section, "verdicts", &catalog->verdict_names, &node.verdicts, err) <
		    0)
		return err->code;
	*DEFINE(&catalog->arena, catalog->node_names, catalog->nodes, section->name) = node;
	return 0;
}

static int define_part(struct catalog *catalog, const struct ini_section *section,
		       struct error *err)
{
	struct part_definition part = { .label = ini_get(section, "label", NULL) };

	if (section_check(section, &catalog->part_names, "label formula", "verdicts", err) < 0 ||
	    catalog_read_formula(catalog, section, "formula", &part.share, err) < 0 ||
	    read_mask(catalog, section, "verdicts", &catalog->verdict_names, &part.verdicts, err) <
		    0)
		return err->code;
	*DEFINE(&catalog->arena, catalog->part_names, catalog->parts, section->name) = part;
	return 0;
}

static int define_cache_level(struct catalog *catalog, const struct ini_section *section,
			      struct error *err)
{
	struct cache_level_definition level = { .label = ini_get(section, "label", NULL),
						.hierarchy = ini_get(section, "ladder", NULL) };

	if (section_check(section, &catalog->cache_level_names, "label ladder mpki", "miss_pct",
			  err) < 0 ||
	    read_formula_columns(catalog, section, "mpki", &level.mpki, err) < 0 ||
	    read_formula_columns(catalog, section, "miss_pct", &level.miss_pct, err) < 0)
		return err->code;
	*DEFINE(&catalog->arena, catalog->cache_level_names, catalog->levels, section->name) =
		level;
	return 0;
}

static int define_trend(struct catalog *catalog, const struct ini_section *section,
			struct error *err)
{
	if (section_check(section, NULL, "hardware software", "", err) < 0 ||
	    read_formula_columns(catalog, section, "hardware", &catalog->trend.hardware, err) < 0)
		return err->code;
	return read_formula_columns(catalog, section, "software", &catalog->trend.software, err);
}

int catalog_define(struct catalog *catalog, const struct ini_section *section, struct error *err)
{
	static const struct {
		const char *kind;
		int (*define)(struct catalog *, const struct ini_section *, struct error *);
	} kinds[] = {
		{ "set", define_set },		 { "quantity", define_quantity },
		{ "term", define_term },	 { "column", catalog_define_column },
		{ "reserved", define_reserved }, { "screen", define_screen },
		{ "scripts", define_scripts },	 { "verdict", define_verdict },
		{ "rule", define_rule },	 { "lead", define_drilldown_rule },
		{ "finding", define_remark },	 { "evidence", define_remark },
		{ "limit", define_remark },	 { "advice", define_remark },
		{ "caveat", define_remark },	 { "phrase", define_remark },
		{ "group", define_group },	 { "node", define_node },
		{ "part", define_part },	 { "rung", define_cache_level },
		{ "trend", define_trend },	 { "events", catalog_define_events },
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
