/* Selects the CPU file for a core type, merges it with its ancestors, and compiles it. */
#include "cpu.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "stalltop/metric/event_spec.h"
/* Terms are written out where they are used, so each one can double the size. */
#define MAX_EXPANDED_SIZE 2048

/* The names that a CPU's formulas can use, and the values of those that are fixed. */
struct cpu_scope {
	struct name_list names;
	struct value *values;
	const struct formula **terms; /* NULL for a name that is not a term. */
};

/* The settings of one kind of section, with each key as its last descendant has it. */
struct merged_sections {
	struct name_list keys;
	const struct ini_entry **settings;
};

struct cpu_compiler {
	struct cpu *cpu;
	const struct catalog *catalog;
	const struct ini_section *lineage[CPU_MAX_ANCESTORS + 1]; /* The CPU's own file first. */
	size_t generations;
	struct cpu_scope scope;
	struct merged_sections events, constants, terms, quantities, aliases;
	struct error *err;
};

static struct value scope_lookup(void *context, size_t name)
{
	const struct cpu_scope *scope = context;

	return scope->values[name];
}

static void scope_add(struct cpu_scope *scope, const char *name, struct value value)
{
	size_t count = scope->names.count;

	*ARRAY_PUSH(scope->terms, count) = NULL;
	*DEFINE(scope->names, scope->values, name) = value;
}

static void scope_add_identity(struct cpu_scope *scope, const struct core_type *core, bool smt)
{
	const struct {
		const char *name;
		unsigned number;
	} facts[] = {
		{ "intel", core->vendor == VENDOR_INTEL },
		{ "amd", core->vendor == VENDOR_AMD },
		{ "arm", core->vendor == VENDOR_ARM },
		{ "family", core->family },
		{ "model", core->model },
		{ "stepping", core->stepping },
		{ "implementer", core->implementer },
		{ "part", core->part },
		{ "variant", core->variant },
		{ "revision", core->revision },
		{ "atom", core->atom },
		{ "unknown", core->unknown },
		{ "smt", smt },
		{ "slots", core->slots },
	};

	for (size_t i = 0; i < ARRAY_LENGTH(facts); i++)
		scope_add(scope, facts[i].name, value_measured(facts[i].number));
	scope_add(scope, "unsupported", value_absent(QUALITY_UNSUPPORTED));
}

static void scope_release(struct cpu_scope *scope)
{
	name_list_release(&scope->names);
	free(scope->values);
	free(scope->terms);
}

static const struct formula *scope_compile(struct cpu_scope *scope, struct arena *arena,
					   const struct ini_entry *entry, struct error *err)
{
	const struct formula *formula =
		formula_compile(arena, entry->value, scope->names.names, scope->names.count, err);

	if (formula && formula_expanded_size(formula, scope->terms) > MAX_EXPANDED_SIZE) {
		error_set(err, -E2BIG,
			  "with its terms written out, a formula is limited to %d parts",
			  MAX_EXPANDED_SIZE);
		formula = NULL;
	}
	if (!formula) {
		ini_blame(entry, err);
		return NULL;
	}
	return formula_fold(arena, formula_expand(arena, formula, scope->terms), scope_lookup,
			    scope);
}

static int first_match(const struct catalog *catalog, struct cpu_scope *scope, struct arena *arena,
		       size_t *index, struct error *err)
{
	for (*index = 0; *index < catalog->cpu_names.count; ++*index) {
		const struct ini_entry *match = ini_find(catalog->cpus[*index], "match");

		if (!match ||
		    name_list_index(&catalog->cpu_names, catalog->cpu_names.names[*index]) < *index)
			continue;

		const struct formula *formula = scope_compile(scope, arena, match, err);

		if (!formula)
			return err->code;
		if (formula_holds(formula_fixed_value(formula)))
			return 0;
	}
	return error_set(err, -ENOENT, "no file in data/cpus matches this CPU");
}

int cpu_select(const struct catalog *catalog, const struct core_type *core, bool smt, size_t *index,
	       struct error *err)
{
	struct cpu_scope scope = { 0 };
	struct arena arena = { 0 };

	scope_add_identity(&scope, core, smt);

	const int result = first_match(catalog, &scope, &arena, index, err);

	scope_release(&scope);
	arena_free(&arena);
	return result;
}

/* A file that inherits from its own name means the one that it replaces. */
static size_t parent_of(const struct name_list *ids, size_t child, size_t named)
{
	const bool replaces = named != NAME_NONE && child + 1 < ids->count &&
			      strcasecmp(ids->names[named], ids->names[child]) == 0 &&
			      strcasecmp(ids->names[named], ids->names[child + 1]) == 0;

	return replaces ? child + 1 : named;
}

static int trace_lineage(struct cpu_compiler *compiler, size_t index)
{
	static const char *const keys[] = { "name",	  "inherit",   "match",	     "encodings",
					    "basis",	  "always_on", "must_count", "counters",
					    "miss_event", NULL };
	const struct name_list *ids = &compiler->catalog->cpu_names;
	struct error *err = compiler->err;

	while (index != NAME_NONE) {
		const struct ini_section *head = compiler->catalog->cpus[index];

		if (compiler->generations > CPU_MAX_ANCESTORS) {
			error_set(err, -ELOOP, "inheritance is circular or deeper than %d",
				  CPU_MAX_ANCESTORS);
			return ini_blame_section(compiler->lineage[0], err);
		}
		compiler->lineage[compiler->generations++] = head;

		size_t named = NAME_NONE;

		if (section_check(head, keys, 0, err) < 0 ||
		    section_choice(head, "inherit", ids->names, ids->count, &named, err) < 0)
			return err->code;
		index = parent_of(ids, index, named);
	}
	return 0;
}

static void merge(struct merged_sections *merged, const struct ini_section *section)
{
	for (const struct ini_entry *entry = section->entries; entry; entry = entry->next) {
		const size_t index = name_list_index(&merged->keys, entry->key);

		if (index == NAME_NONE)
			*DEFINE(merged->keys, merged->settings, entry->key) = entry;
		else
			merged->settings[index] = entry;
	}
}

static int merge_lineage(struct cpu_compiler *compiler)
{
	static const char *const kinds[] = { "events",	   "constants", "terms",
					     "quantities", "aliases",	"processors" };
	struct merged_sections *const targets[] = { &compiler->events, &compiler->constants,
						    &compiler->terms, &compiler->quantities,
						    &compiler->aliases };

	for (size_t i = compiler->generations; i-- > 0;) {
		for (const struct ini_section *section = compiler->lineage[i]->next; section;
		     section = section->next) {
			const size_t kind = names_find(kinds, ARRAY_LENGTH(kinds), section->kind,
						       "section", compiler->err);

			if (kind == NAME_NONE)
				return ini_blame_section(section, compiler->err);
			if (kind < ARRAY_LENGTH(targets))
				merge(targets[kind], section);
		}
	}
	return 0;
}

/* Events come first in the scope, so that a name's index is the event's. */
static int compile_events(struct cpu_compiler *compiler)
{
	struct cpu *cpu = compiler->cpu;

	for (size_t i = 0; i < compiler->events.keys.count; i++) {
		const struct ini_entry *entry = compiler->events.settings[i];

		if (!*entry->value)
			continue;

		struct cpu_event *event = DEFINE(cpu->event_names, cpu->events, entry->key);
		const size_t aliases = name_list_index(&compiler->aliases.keys, entry->key);

		event->rank = NAME_NONE;
		if (aliases != NAME_NONE)
			event->aliases = compiler->aliases.settings[aliases]->value;
		if (event_parse(&event->event, entry->key, entry->value, compiler->err) < 0)
			return ini_blame(entry, compiler->err);
		scope_add(&compiler->scope, entry->key, value_absent(QUALITY_PENDING));
	}
	for (size_t i = 0; i < LEADER_COUNT; i++) {
		if (name_list_index(&cpu->event_names, leader_names[i]) != i) {
			error_set(compiler->err, -EINVAL,
				  "the first events must be cycles and instructions");
			return ini_blame_section(compiler->lineage[0], compiler->err);
		}
	}
	return 0;
}

static const struct ini_entry *inherited(const struct cpu_compiler *compiler, const char *key)
{
	const struct ini_entry *entry = NULL;

	for (size_t i = 0; i < compiler->generations && !entry; i++)
		entry = ini_find(compiler->lineage[i], key);
	return entry;
}

/* Gives each event that `setting` lists, if there is one, to `mark` with its place. */
static int mark_events(struct cpu_compiler *compiler, const struct ini_entry *entry,
		       void (*mark)(struct cpu_event *, size_t))
{
	struct cpu *cpu = compiler->cpu;
	const char *const *names = entry ? ini_words(&cpu->arena, entry) : NULL;

	for (size_t i = 0; names && names[i]; i++) {
		const size_t event =
			name_list_find(&cpu->event_names, names[i], "event", compiler->err);

		if (event == NAME_NONE)
			return ini_blame(entry, compiler->err);
		mark(&cpu->events[event], i);
	}
	return 0;
}

static void mark_rank(struct cpu_event *event, size_t place)
{
	event->rank = place;
}

static void mark_must_count(struct cpu_event *event, size_t place)
{
	(void)place;
	event->must_count = true;
}

static int compile_head(struct cpu_compiler *compiler)
{
	const struct ini_entry *basis = inherited(compiler, "basis");

	compiler->cpu->name = ini_get(compiler->lineage[0], "name", NULL);
	compiler->cpu->basis = basis ? basis->value : NULL;
	for (size_t i = compiler->generations; i-- > 0;)
		if (section_integer(compiler->lineage[i], "counters", 3, SET_MAX_EVENTS,
				    &compiler->cpu->counters, compiler->err) < 0 ||
		    mark_events(compiler, ini_find(compiler->lineage[i], "must_count"),
				mark_must_count) < 0)
			return compiler->err->code;
	return mark_events(compiler, inherited(compiler, "always_on"), mark_rank);
}

static int compile_constants(struct cpu_compiler *compiler)
{
	for (size_t i = 0; i < compiler->constants.keys.count; i++) {
		const struct ini_entry *entry = compiler->constants.settings[i];
		const struct formula *formula = scope_compile(
			&compiler->scope, &compiler->cpu->arena, entry, compiler->err);

		if (!formula)
			return compiler->err->code;
		if (!value_known(formula_fixed_value(formula))) {
			error_set(compiler->err, -EINVAL, "'%s' is not a fixed number", entry->key);
			return ini_blame(entry, compiler->err);
		}
		scope_add(&compiler->scope, entry->key, formula_fixed_value(formula));
	}
	return 0;
}

static int compile_terms(struct cpu_compiler *compiler)
{
	struct cpu_scope *scope = &compiler->scope;

	for (size_t i = 0; i < compiler->terms.keys.count; i++) {
		const struct ini_entry *entry = compiler->terms.settings[i];
		const struct formula *formula =
			scope_compile(scope, &compiler->cpu->arena, entry, compiler->err);

		if (!formula)
			return compiler->err->code;
		scope_add(scope, entry->key, value_absent(QUALITY_PENDING));
		scope->terms[scope->names.count - 1] = formula;
	}
	return 0;
}

static int compile_quantities(struct cpu_compiler *compiler)
{
	const struct name_list *names = &compiler->catalog->quantity_names;
	struct cpu *cpu = compiler->cpu;
	const struct formula *unsupported =
		formula_constant(&cpu->arena, value_absent(QUALITY_UNSUPPORTED));

	cpu->quantities = arena_alloc(&cpu->arena, names->count * sizeof(struct formula *));
	for (size_t i = 0; i < names->count; i++)
		cpu->quantities[i] = unsupported;
	for (size_t i = 0; i < compiler->quantities.keys.count; i++) {
		const struct ini_entry *entry = compiler->quantities.settings[i];
		const size_t index = name_list_find(names, entry->key, "quantity", compiler->err);

		if (index == NAME_NONE)
			return ini_blame(entry, compiler->err);
		if (!*entry->value)
			continue;
		cpu->quantities[index] =
			scope_compile(&compiler->scope, &cpu->arena, entry, compiler->err);
		if (!cpu->quantities[index])
			return compiler->err->code;
	}
	return 0;
}

static void keep_last_event(void *context, size_t event)
{
	*(size_t *)context = event;
}

/* Whether the entry comes from a nearer ancestor than `other` does. */
static bool is_nearer(const struct cpu_compiler *compiler, const struct ini_entry *entry,
		      const struct ini_entry *other)
{
	for (size_t i = 0; i < compiler->generations; i++) {
		if (strcmp(compiler->lineage[i]->path, other->path) == 0)
			break;
		if (strcmp(compiler->lineage[i]->path, entry->path) == 0)
			return true;
	}
	return false;
}

/* A user's file may define llc_misses without a `miss_event`. An inherited one would then be wrong,
 * so the default is the last event of that formula. */
static int compile_miss_event(struct cpu_compiler *compiler)
{
	const struct catalog *catalog = compiler->catalog;
	const size_t quantity = catalog->llc_misses;
	const size_t formula = name_list_index(&compiler->quantities.keys,
					       catalog->quantity_names.names[quantity]);
	const struct ini_entry *named = inherited(compiler, "miss_event");
	struct cpu *cpu = compiler->cpu;
	size_t event = NAME_NONE;

	if (!named || (formula != NAME_NONE &&
		       is_nearer(compiler, compiler->quantities.settings[formula], named)))
		formula_visit(cpu->quantities[quantity], keep_last_event, &event);
	else if ((event = name_list_find(&cpu->event_names, named->value, "event",
					 compiler->err)) == NAME_NONE)
		return ini_blame(named, compiler->err);
	if (event != NAME_NONE)
		cpu->miss_event = cpu->events[event].event;
	return 0;
}

static void add_user_events(struct cpu *cpu, const struct catalog *catalog)
{
	for (size_t quantity = 0; quantity < catalog->quantity_names.count; quantity++) {
		const struct user_event *user =
			catalog_user_event(catalog, catalog_user_event_index(catalog, quantity));

		if (!user)
			continue;
		cpu->quantities[quantity] = formula_name(&cpu->arena, cpu->event_names.count);
		*DEFINE(cpu->event_names, cpu->events, user->event.name) =
			(struct cpu_event){ .event = user->event, .rank = NAME_NONE };
	}
}

static int compile(struct cpu_compiler *compiler, size_t index, const struct core_type *core,
		   bool smt)
{
	if (trace_lineage(compiler, index) < 0 || merge_lineage(compiler) < 0 ||
	    compile_events(compiler) < 0 || compile_head(compiler) < 0)
		return compiler->err->code;
	scope_add_identity(&compiler->scope, core, smt);
	if (compile_constants(compiler) < 0 || compile_terms(compiler) < 0 ||
	    compile_quantities(compiler) < 0 || compile_miss_event(compiler) < 0)
		return compiler->err->code;
	add_user_events(compiler->cpu, compiler->catalog);
	return 0;
}

static void merged_release(struct merged_sections *merged)
{
	name_list_release(&merged->keys);
	free(merged->settings);
}

int cpu_compile(struct cpu *cpu, const struct catalog *catalog, size_t index,
		const struct core_type *core, bool smt, struct error *err)
{
	struct cpu_compiler compiler = { .cpu = cpu, .catalog = catalog, .err = err };
	const int result = compile(&compiler, index, core, smt);

	merged_release(&compiler.events);
	merged_release(&compiler.constants);
	merged_release(&compiler.terms);
	merged_release(&compiler.quantities);
	merged_release(&compiler.aliases);
	scope_release(&compiler.scope);
	return result;
}

int cpu_check(const struct catalog *catalog, size_t index, struct error *err)
{
	const struct ini_entry *match = ini_find(catalog->cpus[index], "match");
	const struct core_type core = { .slots = 8 };
	struct cpu_scope scope = { 0 };
	struct cpu cpu = { 0 };
	int result = 0;

	/* A base need not be complete. It is checked with the files that inherit from it. */
	if (!match)
		return 0;
	scope_add_identity(&scope, &core, false);
	if (!scope_compile(&scope, &cpu.arena, match, err) ||
	    cpu_compile(&cpu, catalog, index, &core, false, err) < 0)
		result = err->code;
	scope_release(&scope);
	cpu_release(&cpu);
	return result;
}

void cpu_release(struct cpu *cpu)
{
	name_list_release(&cpu->event_names);
	free(cpu->events);
	arena_free(&cpu->arena);
}
