/* Loads the built-in catalog from data/, and looks up its columns, screens and verdicts. */
#include "stalltop/metric/catalog.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "definitions.h"
#include "stalltop/model/figure.h"

static void define_inputs(struct catalog *catalog)
{
	static const char *const traits[TRAIT_COUNT] = {
		[TRAIT_NUMA_NODES] = "numa_nodes",	[TRAIT_NOMINAL_GHZ] = "nominal_ghz",
		[TRAIT_L2_BYTES] = "l2_bytes",		[TRAIT_LLC_BYTES] = "llc_bytes",
		[TRAIT_HUGE_PAGES] = "huge_pages_mode",
	};

	for (size_t trait = 0; trait < TRAIT_COUNT; trait++)
		catalog_add_symbol(catalog, traits[trait],
				   (struct symbol){ SYMBOL_MACHINE, .index = trait });
	for (enum figure figure = 0; figure < FIGURE_COUNT; figure++) {
		const struct figure_info *info = figure_info(figure);

		if (info->over_time == OVER_TIME_SUM)
			catalog_add_count(catalog, info->name, SYMBOL_FIGURE, figure);
		else
			catalog_add_symbol(catalog, info->name,
					   (struct symbol){ SYMBOL_FIGURE, .index = figure });
	}
	catalog_add_symbol(catalog, "measured_seconds",
			   (struct symbol){ .kind = SYMBOL_MEASURED_SECONDS });
	catalog_add_symbol(catalog, "seconds", (struct symbol){ .kind = SYMBOL_SECONDS });
	catalog_add_symbol(catalog, "kernel_mode", (struct symbol){ .kind = SYMBOL_KERNEL_MODE });
	catalog_add_symbol(catalog, "exact_run", (struct symbol){ .kind = SYMBOL_EXACT_RUN });
	for (enum limit limit = LIMIT_QUOTA; limit < LIMIT_COUNT; limit++)
		catalog_add_symbol(catalog, limit_info(limit)->symbol,
				   (struct symbol){ SYMBOL_LIMIT, .index = limit });
	catalog_add_symbol(catalog, "verdict_waste_pct",
			   (struct symbol){ .kind = SYMBOL_VERDICT_WASTE });
}

int catalog_add_cpu(struct catalog *catalog, const char *path, const struct ini_section *head,
		    struct error *err)
{
	const char *base = basename(path);
	const char *id = arena_printf(&catalog->arena, "%.*s", (int)strcspn(base, "."), base);
	const size_t replaced = name_list_index(&catalog->cpu_names, id);
	size_t index = catalog->cpu_names.count;

	if (!head || strcmp(head->kind, "cpu") != 0)
		return error_set(err, -EINVAL, "%s: it must start with [cpu]", path);
	/* A user's file goes just before the one that it replaces, or else before all others. */
	if (catalog->overlaid) {
		index = replaced != NAME_NONE ? replaced : 0;
		if (replaced != NAME_NONE && strcasecmp(ini_get(head, "inherit", ""), id) == 0)
			head = section_over(&catalog->arena, head, catalog->cpus[replaced].head);
	}
	*DEFINE_AT(&catalog->arena, catalog->cpu_names, catalog->cpus, id, index) =
		(struct cpu_file){ head, catalog->overlaid };
	return 0;
}

static int load_file(struct catalog *catalog, const struct embedded_file *file, struct error *err)
{
	const struct ini_section *sections = NULL;
	struct arena scratch = { 0 };
	struct ini_file parsed;
	int result = ini_parse(&parsed, &scratch, file->path, file->text, err);

	if (result == 0)
		result = sections_import(&catalog->arena, &parsed, &sections, err);
	arena_free(&scratch);
	if (result < 0)
		return result;
	if (text_after(file->path, "data/cpus/"))
		return catalog_add_cpu(catalog, file->path, sections, err);
	for (const struct ini_section *section = sections; section; section = section->next)
		if (catalog_define(catalog, section, err) < 0)
			return err->code;
	return 0;
}

static int find_key_columns(struct catalog *catalog, struct error *err)
{
	struct key_columns *keys = &catalog->key_columns;
	const struct {
		const char *id;
		const struct column **column;
	} wanted[] = {
		{ "pid", &keys->pid },
		{ "tid", &keys->tid },
		{ "name", &keys->name },
		{ "command", &keys->command },
		{ "cgroup", &keys->cgroup },
		{ "processes", &keys->processes },
		{ "cpu", &keys->cpu },
		{ "core_type", &keys->core_type },
		{ "node", &keys->node },
		{ "cgroup_memory_bytes", &keys->cgroup_memory_bytes },
		{ "quota_pct", &keys->quota_pct },
		{ "throttled_pct", &keys->throttled_pct },
		{ "limited_by", &keys->limited_by },
		{ "cpu_pct", &keys->cpu_pct },
		{ "ipc", &keys->ipc },
		{ "low_ipc", &keys->low_ipc },
		{ "backend_pct", &keys->backend_pct },
		{ "llc_mpki", &keys->llc_mpki },
		{ "stalled_cpu_pct", &keys->stalled_cpu_pct },
		{ "est_stalled_cpu_pct", &keys->est_stalled_cpu_pct },
		{ "wasted_cpu_pct", &keys->wasted_cpu_pct },
		{ "ghz", &keys->ghz },
		{ "user", &keys->user },
		{ "verdict", &keys->verdict },
		{ "threads", &keys->threads },
		{ "resident_bytes", &keys->resident_bytes },
		{ "measured_pct", &keys->measured_pct },
		{ "cycles", &keys->cycles },
		{ "sys_pct", &keys->sys_pct },
		{ "runq_pct", &keys->runq_pct },
		{ "switches_per_s", &keys->switches_per_s },
		{ "migrations_per_s", &keys->migrations_per_s },
		{ "faults_per_s", &keys->faults_per_s },
		{ "instructions", &keys->instructions },
		{ "est_memory_pct", &keys->est_memory_pct },
		{ "est_memory_high_pct", &keys->est_memory_high_pct },
		{ "est_data_bytes", &keys->est_data_bytes },
	};

	for (size_t i = 0; i < ARRAY_LENGTH(wanted); i++)
		if (!(*wanted[i].column = catalog_find_column(catalog, wanted[i].id, err)))
			return error_set(err, -ENOENT, "the data lacks the column '%s'",
					 wanted[i].id);
	return 0;
}

static int find_key_names(struct catalog *catalog, struct error *err)
{
	static const char *const terms[] = { TERM_IPC_THRESHOLD, TERM_MIN_CYCLES,
					     TERM_BUSY_CPU_PCT };
	const struct name_list *quantities = &catalog->quantity_names;

	if (quantities->count < LEADER_COUNT || catalog->screen_names.count == 0)
		return error_set(err, -ENOENT, "the data lacks its quantities or screens");
	for (size_t i = 0; i < ARRAY_LENGTH(terms); i++)
		if (name_list_find(&catalog->symbol_names, terms[i], "term", err) == NAME_NONE)
			return err->code;
	catalog->llc_misses = name_list_find(quantities, "llc_misses", "quantity", err);
	catalog->backend_cycles = name_list_find(quantities, "backend_cycles", "quantity", err);
	catalog->backend_slot_cycles =
		name_list_find(quantities, "backend_slot_cycles", "quantity", err);
	if (catalog->llc_misses == NAME_NONE || catalog->backend_cycles == NAME_NONE ||
	    catalog->backend_slot_cycles == NAME_NONE || catalog_find_limit_terms(catalog, err) < 0)
		return err->code;
	return find_key_columns(catalog, err);
}

struct catalog *catalog_load(const struct embedded_file *files, const struct ini_file *user_files,
			     struct error *err)
{
	struct catalog *catalog = xcalloc(1, sizeof(*catalog));
	int result = 0;

	define_inputs(catalog);
	for (const struct embedded_file *file = files; file->path && result == 0; file++)
		if (text_after(file->path, "data/") &&
		    strcmp(file->path, SOFTWARE_LIST_PATH) != 0 &&
		    strcmp(file->path, SETTING_LIST_PATH) != 0)
			result = load_file(catalog, file, err);
	if (result < 0 || find_key_names(catalog, err) < 0 ||
	    (user_files && user_files->path && catalog_overlay(catalog, user_files, err) < 0)) {
		catalog_free(catalog);
		return NULL;
	}
	return catalog;
}

void catalog_free(struct catalog *catalog)
{
	if (!catalog)
		return;
	free(catalog->user_events);
	free(catalog->totalled);
	arena_free(&catalog->arena);
	free(catalog);
}

const struct key_columns *catalog_key_columns(const struct catalog *catalog)
{
	return &catalog->key_columns;
}

const struct column_list *catalog_script_columns(const struct catalog *catalog)
{
	return &catalog->script_columns;
}

const struct screen *catalog_trend(const struct catalog *catalog)
{
	return &catalog->trend;
}

const struct column *catalog_column(const struct catalog *catalog, size_t index)
{
	return index < catalog->column_names.count ? catalog->columns[index].column : NULL;
}

const struct screen *catalog_screen(const struct catalog *catalog, size_t index)
{
	if (catalog->listed_screens)
		return index < catalog->listed_screen_count ? catalog->listed_screens[index] : NULL;
	return index < catalog->screen_names.count ? catalog->screens[index] : NULL;
}

void catalog_list_screens(struct catalog *catalog, const struct screen *const *screens,
			  size_t count)
{
	catalog->listed_screens =
		arena_copy(&catalog->arena, screens, count * sizeof(struct screen *));
	catalog->listed_screen_count = count;
}

const struct verdict *catalog_verdict(const struct catalog *catalog, size_t index)
{
	return index < catalog->verdict_names.count ? catalog->verdicts[index] : NULL;
}

const struct user_event *catalog_user_event(const struct catalog *catalog, size_t index)
{
	return index < catalog->user_event_count ? &catalog->user_events[index] : NULL;
}

const struct column *catalog_find_column(const struct catalog *catalog, const char *id,
					 struct error *err)
{
	const size_t index = name_list_find(&catalog->column_names, id, "column", err);

	/* People often type the title. Its column is a better suggestion than the nearest ID. */
	for (size_t i = 0; index == NAME_NONE && i < catalog->column_names.count; i++) {
		const struct column *column = catalog->columns[i].column;

		if (strcasecmp(column->title, id) == 0) {
			suggestion_fail(&(struct suggestion){ .typed = id, .best = column->id },
					"column", err);
			break;
		}
	}
	return catalog_column(catalog, index);
}

const struct screen *catalog_find_screen(const struct catalog *catalog, const char *id,
					 struct error *err)
{
	const size_t index = name_list_find(&catalog->screen_names, id, "screen", err);

	if (index == NAME_NONE)
		return NULL;
	for (size_t i = 0; catalog_screen(catalog, i); i++)
		if (catalog_screen(catalog, i) == catalog->screens[index])
			return catalog->screens[index];
	error_set(err, -ENOENT, "the screen '%s' has been left out", id);
	return NULL;
}

int catalog_set_term(struct catalog *catalog, const char *id, double number, struct error *err)
{
	const size_t index = name_list_find(&catalog->symbol_names, id, "term", err);

	if (index == NAME_NONE)
		return err->code;
	if (catalog->symbols[index].kind != SYMBOL_TERM)
		return error_set(err, -EINVAL, "'%s' is not a term", id);
	catalog->symbols[index].formula = formula_constant(&catalog->arena, value_measured(number));
	return 0;
}
