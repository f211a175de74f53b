/* Loads a user's files on top of the built-in definitions. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "cpu.h"

#define MAX_USER_SECTIONS 1024
#define MAX_TYPO_DISTANCE 2

/* Sections are defined in this order, so that a file can have them in any. */
enum phase {
	PHASE_QUANTITIES,
	PHASE_EVENTS,
	PHASE_FORMULAS,
	PHASE_LISTS,
	PHASE_COUNT
};

struct overlay {
	struct catalog *catalog;
	const struct ini_section **sections;
	size_t count;
	const struct ini_section **cpus; /* The heads of the files. */
	size_t cpu_count;
};

static bool is_among(const char *kind, const char *const *kinds)
{
	while (*kinds && strcmp(kind, *kinds) != 0)
		kinds++;
	return *kinds != NULL;
}

static enum phase phase_of(const struct ini_section *section)
{
	if (is_among(section->kind, (const char *const[]){ "set", "quantity", NULL }))
		return PHASE_QUANTITIES;
	if (is_among(section->kind, (const char *const[]){ "screen", "scripts", "trend", NULL }))
		return PHASE_LISTS;
	return strcmp(section->kind, "events") == 0 ? PHASE_EVENTS : PHASE_FORMULAS;
}

/* It goes before all others, or else just before the one that it replaces. */
static int add_cpu(struct overlay *overlay, const char *path, const struct ini_section *head,
		   struct error *err)
{
	struct catalog *catalog = overlay->catalog;

	if (catalog_add_cpu(catalog, path, head, err) < 0)
		return err->code;

	const size_t last = catalog->cpu_names.count - 1;
	const char *id = catalog->cpu_names.names[last];
	const size_t replaced = name_list_index(&catalog->cpu_names, id);

	if (replaced < last && strcasecmp(ini_get(head, "inherit", ""), id) == 0)
		catalog->cpus[last] = section_over(&catalog->arena, head, catalog->cpus[replaced]);
	*ARRAY_PUSH(overlay->cpus, overlay->cpu_count) = catalog->cpus[last];
	MOVE_LAST(catalog->cpu_names, catalog->cpus, replaced < last ? replaced : 0);
	return 0;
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
	*ARRAY_PUSH(overlay->sections, overlay->count) = section;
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
		if ((*room)-- == 0 || events > MAX_USER_EVENTS) {
			error_set(err, -E2BIG,
				  "a configuration is limited to %d sections, and %d of [events]",
				  MAX_USER_SECTIONS, MAX_USER_EVENTS);
			return ini_blame_section(section, err);
		}
	}
	if (ini_name_in(file->path, "cpus"))
		return add_cpu(overlay, file->path, first, err);
	for (const struct ini_section *section = first; section; section = section->next)
		add_section(overlay, section);
	return 0;
}

/* Reports a mistake at once, and not only on the machines that the file matches. */
static int check_cpus(const struct overlay *overlay, struct error *err)
{
	const struct catalog *catalog = overlay->catalog;

	for (size_t i = 0; i < catalog->cpu_names.count; i++)
		for (size_t own = 0; own < overlay->cpu_count; own++)
			if (catalog->cpus[i] == overlay->cpus[own] &&
			    cpu_check(catalog, i, err) < 0)
				return err->code;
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

/* A misspelt threshold would define a new term, and have no effect. The first `builtin` symbols
 * are not the user's. */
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
		    !is_mentioned(overlay, suggestion.typed)) {
			error_set(err, -EINVAL, "nothing uses the term '%s'; did you mean '%s'?",
				  suggestion.typed, suggestion.best);
			return ini_blame_section(catalog->symbols[i].section, err);
		}
	}
	return 0;
}

static int apply(struct overlay *overlay, const struct ini_file *files, struct error *err)
{
	const size_t builtin = overlay->catalog->symbol_names.count;
	size_t room = MAX_USER_SECTIONS;

	for (const struct ini_file *file = files; file->path; file++)
		if (add_file(overlay, file, &room, err) < 0)
			return err->code;
	overlay->catalog->overlaid = true;
	for (enum phase phase = 0; phase < PHASE_COUNT; phase++)
		for (size_t i = 0; i < overlay->count; i++)
			if (phase_of(overlay->sections[i]) == phase &&
			    catalog_define(overlay->catalog, overlay->sections[i], err) < 0)
				return err->code;
	if (check_cpus(overlay, err) < 0 || check_terms(overlay, builtin, err) < 0)
		return err->code;
	return catalog_check_chains(overlay->catalog, err);
}

struct catalog *catalog_load_with(const struct ini_file *user_files, struct error *err)
{
	struct overlay overlay = { .catalog = catalog_load(err) };

	if (overlay.catalog && user_files && user_files->path &&
	    apply(&overlay, user_files, err) < 0) {
		catalog_free(overlay.catalog);
		overlay.catalog = NULL;
	}
	free(overlay.sections);
	free(overlay.cpus);
	return overlay.catalog;
}
