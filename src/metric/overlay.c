/* Loads a user's files on top of the built-in definitions, and checks the result. */
#include <errno.h>
#include <linux/perf_event.h>
#include <string.h>
#include <sys/param.h>

#include "binding.h"
#include "stalltop/metric/event_spec.h"

#define MAX_USER_SECTIONS 1024
#define MAX_TYPO_DISTANCE 2
#define MAX_FORMULA_DEPTH 256

/* Sections are defined in this order, so that their order in a file does not matter. */
enum phase {
	PHASE_QUANTITIES,
	PHASE_EVENTS,
	PHASE_FORMULAS,
	PHASE_LISTS,
	PHASE_COUNT
};

struct overlay {
	struct catalog *catalog;
	const struct ini_section *sections[MAX_USER_SECTIONS];
	size_t count;
};

struct dependency {
	bool entered, left;
	size_t height; /* Operations down to the deepest name, through other formulas. */
};

/* A depth-first search for formulas that use themselves, or nest too deeply through others. */
struct dependency_search {
	const struct catalog *catalog;
	struct arena arena;
	struct dependency *symbols;
	const struct ini_section *culprit; /* The user's definition that is nearest to the fault. */
};

/* Returns the quantity that already counts the event, or NAME_NONE. Counting it twice would waste a
 * counter. */
static size_t quantity_meant(const struct catalog *catalog, const struct user_event *event)
{
	if (event->form == SPEC_NAME)
		return name_list_index(&catalog->quantity_names, event->terms[0].name);
	if (event->form != SPEC_CODE || event->event.type != PERF_TYPE_HARDWARE)
		return NAME_NONE;
	if (event->event.config == PERF_COUNT_HW_CPU_CYCLES)
		return LEADER_CYCLES;
	return event->event.config == PERF_COUNT_HW_INSTRUCTIONS ? LEADER_INSTRUCTIONS : NAME_NONE;
}

/* Finds whether any CPU file has an event of that name, and the nearest name if none does. */
static void look_up_name(const struct catalog *catalog, struct user_event *event)
{
	for (size_t i = 0; i < catalog->quantity_names.count; i++)
		suggestion_offer(&event->nearest, catalog->quantity_names.names[i]);
	for (size_t i = 0; i < catalog->cpu_names.count; i++) {
		for (const struct ini_section *part = catalog->cpus[i].head; part;
		     part = part->next) {
			if (strcmp(part->kind, "events") != 0)
				continue;
			event->ours |= ini_find(part, event->terms[0].name) != NULL;
			for (const struct ini_entry *known = part->entries; known;
			     known = known->next)
				suggestion_offer(&event->nearest, known->key);
		}
	}
}

static int add_event(struct catalog *catalog, struct user_event *event,
		     const struct ini_entry *entry, struct error *err)
{
	if (catalog->user_event_count == MAX_USER_EVENTS)
		return error_set(err, -E2BIG, "there can be at most %d events", MAX_USER_EVENTS);
	event->origin = arena_printf(&catalog->arena, entry->line ? "%s:%d" : "%s", entry->path,
				     entry->line);
	if (event->form == SPEC_NAME)
		look_up_name(catalog, event);
	*DEFINE(&catalog->arena, catalog->quantity_names, catalog->quantities, event->name) =
		(struct quantity){ SET_MAIN, NAME_NONE, .user_event = catalog->user_event_count };
	*ARRAY_PUSH(catalog->user_events, catalog->user_event_count) = *event;
	catalog_add_count(catalog, event->name, SYMBOL_QUANTITY, catalog->quantity_names.count - 1);
	return 0;
}

/* Each event becomes a quantity, or an alias of an existing one. */
static int define_event(struct catalog *catalog, const struct ini_entry *entry, struct error *err)
{
	const size_t namesake = name_list_index(&catalog->quantity_names, entry->key);
	struct user_event event;

	if (user_event_parse(&event, entry->key, entry->value, &catalog->arena, err) < 0)
		return err->code;

	const size_t quantity = quantity_meant(catalog, &event);

	/* As in `cycles = cycles`, or `branches = branches`. */
	if (namesake != NAME_NONE &&
	    (namesake == quantity || strcasecmp(entry->key, entry->value) == 0))
		return 0;
	catalog_yield_name(catalog, entry->key);
	if (name_check(entry->key, "event", &catalog->symbol_names, err) < 0)
		return err->code;
	if (quantity == NAME_NONE)
		return add_event(catalog, &event, entry, err);
	catalog_add_count(catalog, entry->key, SYMBOL_QUANTITY, quantity);
	return 0;
}

int catalog_define_events(struct catalog *catalog, const struct ini_section *section,
			  struct error *err)
{
	for (const struct ini_entry *entry = section->entries; entry; entry = entry->next)
		if (define_event(catalog, entry, err) < 0)
			return ini_blame(entry, err);
	return 0;
}

static enum phase phase_of(const struct ini_section *section)
{
	const char *kind = section->kind;

	if (strcmp(kind, "set") == 0 || strcmp(kind, "quantity") == 0)
		return PHASE_QUANTITIES;
	if (strcmp(kind, "screen") == 0 || strcmp(kind, "scripts") == 0 ||
	    strcmp(kind, "trend") == 0)
		return PHASE_LISTS;
	return strcmp(kind, "events") == 0 ? PHASE_EVENTS : PHASE_FORMULAS;
}

/* All [events] are merged into one section, in which later files override earlier ones. */
static void add_section(struct overlay *overlay, const struct ini_section *section)
{
	for (size_t i = 0; i < overlay->count && phase_of(section) == PHASE_EVENTS; i++) {
		if (phase_of(overlay->sections[i]) == PHASE_EVENTS) {
			overlay->sections[i] = section_over(&overlay->catalog->arena, section,
							    overlay->sections[i]);
			return;
		}
	}
	overlay->sections[overlay->count++] = section;
}

static int add_file(struct overlay *overlay, const struct ini_file *file, size_t *room,
		    struct error *err)
{
	const struct ini_section *first;
	size_t events = 0;

	if (sections_import(&overlay->catalog->arena, file, &first, err) < 0)
		return err->code;
	for (const struct ini_section *section = first; section; section = section->next) {
		events += phase_of(section) == PHASE_EVENTS;
		if ((*room)-- == 0 || events > MAX_USER_EVENTS)
			return section_fail(
				section, NULL, err, -E2BIG,
				"a configuration is limited to %d sections, and %d of [events]",
				MAX_USER_SECTIONS, MAX_USER_EVENTS);
	}
	if (ini_name_in(file->path, "cpus"))
		return catalog_add_cpu(overlay->catalog, file->path, first, err);
	for (const struct ini_section *section = first; section; section = section->next)
		add_section(overlay, section);
	return 0;
}

static bool is_mentioned(const struct overlay *overlay, const char *name)
{
	for (size_t i = 0; i < overlay->count; i++)
		for (const struct ini_entry *at = overlay->sections[i]->entries; at; at = at->next)
			if (strcasestr(at->value, name))
				return true;
	return false;
}

/* Catches a misspelt threshold, which would define a new term and have no effect. The user's
 * symbols start at index `builtin`. */
static int check_terms(const struct overlay *overlay, size_t builtin, struct error *err)
{
	const struct catalog *catalog = overlay->catalog;

	for (size_t i = builtin; i < catalog->symbol_names.count; i++) {
		struct suggestion suggestion = { .typed = catalog->symbol_names.names[i] };

		if (catalog->symbols[i].kind != SYMBOL_TERM)
			continue;
		for (size_t known = 0; known < builtin; known++)
			if (catalog->symbols[known].kind == SYMBOL_TERM)
				suggestion_offer(&suggestion, catalog->symbol_names.names[known]);
		if (suggestion.best && suggestion.distance <= MAX_TYPO_DISTANCE &&
		    !is_mentioned(overlay, suggestion.typed))
			return section_fail(catalog->symbols[i].section, NULL, err, -EINVAL,
					    "nothing uses the term '%s'; did you mean '%s'?",
					    suggestion.typed, suggestion.best);
	}
	return 0;
}

/* Returns -ELOOP if it finds a cycle, -E2BIG if the formulas nest too deeply, and otherwise 0. */
static int descend(struct dependency_search *search, size_t index, size_t depth)
{
	const struct symbol *symbol = &search->catalog->symbols[index];
	struct dependency *own = &search->symbols[index];
	int result = 0;

	if (own->entered && !own->left)
		return -ELOOP;
	if (depth + own->height > MAX_FORMULA_DEPTH)
		return -E2BIG;
	if (own->left || !symbol->formula)
		return 0;
	own->entered = true;
	for (const struct formula_use *use = formula_uses(&search->arena, symbol->formula);
	     use && result == 0; use = use->next) {
		result = descend(search, use->name, depth + use->depth + 1);
		own->height = MAX(own->height, use->depth + 1 + search->symbols[use->name].height);
	}
	own->left = true;
	if (result < 0 && !search->culprit && symbol->users_formula)
		search->culprit = symbol->section;
	return result;
}

static int check_dependencies(const struct catalog *catalog, struct error *err)
{
	struct dependency_search search = { .catalog = catalog };
	const struct ini_section *start = NULL;
	int result = 0;

	search.symbols =
		arena_alloc(&search.arena, catalog->symbol_names.count * sizeof(*search.symbols));
	for (size_t i = 0; i < catalog->symbol_names.count && result == 0; i++) {
		start = catalog->symbols[i].section;
		result = descend(&search, i, 0);
	}
	arena_free(&search.arena);
	if (result == 0)
		return 0;

	const struct ini_section *culprit = search.culprit ? search.culprit : start;

	if (result == -ELOOP)
		error_set(err, result, "'%s' depends on itself", culprit->name);
	else
		error_set(err, result,
			  "'%s' is more than %d operations deep, with the formulas that it uses",
			  culprit->name, MAX_FORMULA_DEPTH);
	return ini_blame(ini_find(culprit, "formula"), err);
}

int catalog_overlay(struct catalog *catalog, const struct ini_file *files, struct error *err)
{
	struct overlay overlay = { .catalog = catalog };
	const size_t builtin = catalog->symbol_names.count;
	size_t room = MAX_USER_SECTIONS;

	catalog->overlaid = true;
	for (const struct ini_file *file = files; file->path; file++)
		if (add_file(&overlay, file, &room, err) < 0)
			return err->code;
	for (enum phase phase = 0; phase < PHASE_COUNT; phase++)
		for (size_t i = 0; i < overlay.count; i++)
			if (phase_of(overlay.sections[i]) == phase &&
			    catalog_define(catalog, overlay.sections[i], err) < 0)
				return err->code;
	/* A mistake in a CPU file is reported everywhere, not only on the machines that it matches.
	 */
	for (size_t i = 0; i < catalog->cpu_names.count; i++)
		if (catalog->cpus[i].users && cpu_check(catalog, i, err) < 0)
			return err->code;
	return check_terms(&overlay, builtin, err) < 0 ? err->code
						       : check_dependencies(catalog, err);
}
