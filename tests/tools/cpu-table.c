/* Prints doc/cpus.md, by asking the built-in data what it would count on each CPU. */
#include <stdio.h>
#include <stdlib.h>

#include "../../src/metric/binding.h"

#define MAX_DESIGNS 16
#define MAX_COLUMNS 256
#define NOMINAL_COUNT 1e9

enum offer {
	OFFER_NONE = 1,
	OFFER_ESTIMATE = 2,
	OFFER_FIGURE = 4
};

/* The CPUs that one file in data/cpus matches. */
struct design {
	size_t file;
	unsigned offers[MAX_COLUMNS]; /* By column, those of all its models together. */
};

struct survey {
	const struct catalog *catalog;
	struct design designs[MAX_DESIGNS];
	size_t count;
};

static const char preface[] =
	"# What each CPU offers\n\n"
	"`make cpus-doc` generates this page from `data/`. It follows the vendors' event lists and\n"
	"formulas. A hypervisor can withhold any event, and `stalltop doctor` says what works on a machine.\n\n"
	"| Mark | Meaning |\n|---|---|\n"
	"| yes | Counted |\n"
	"| ~ | Estimated from events that stand in |\n"
	"| servers | Counted on the models that can have a second socket |\n"
	"| (empty) | Shown as unsupported |\n\n"
	"Under \"Other\", a figure is offered only if the kernel has its events for that CPU. Another Arm\n"
	"core that states its width also gets top-down level 1. Each half of a hybrid CPU has its own column.\n";

static void fail(const char *message)
{
	fprintf(stderr, "cpu-table: %s\n", message);
	exit(EXIT_FAILURE);
}

/* No two are equal, so that no formula divides by zero. */
static struct value nominal_event(void *context, size_t event)
{
	(void)context;
	return value_measured(NOMINAL_COUNT + (double)event);
}

static struct value nominal_symbol(void *context, size_t index)
{
	const struct metrics *metrics = context;
	const struct symbol *symbol = &metrics->catalog->symbols[index];

	if (symbol->formula)
		return formula_eval(metrics->symbols[index].formula, nominal_symbol, context);
	if (symbol->kind == SYMBOL_QUANTITY)
		return formula_eval(metrics->cpus[0].quantities[symbol->index], nominal_event,
				    NULL);
	return value_measured(1);
}

static enum offer offer_of(struct metrics *metrics, size_t column)
{
	const size_t symbol = metrics->catalog->columns[column].symbol;
	struct needs needs = { 0 };

	metrics_column_needs(metrics, catalog_column(metrics->catalog, column), &needs);
	if (symbol == NAME_NONE || needs.sets == 0)
		return OFFER_NONE;

	const enum quality quality = nominal_symbol(metrics, symbol).quality;

	if (quality == QUALITY_UNSUPPORTED)
		return OFFER_NONE;
	return quality == QUALITY_ESTIMATED ? OFFER_ESTIMATE : OFFER_FIGURE;
}

/* Keeps the designs in the order of their files. */
static struct design *design_of(struct survey *survey, size_t file)
{
	size_t place = 0;

	while (place < survey->count && survey->designs[place].file < file)
		place++;
	if (place < survey->count && survey->designs[place].file == file)
		return &survey->designs[place];
	if (survey->count == MAX_DESIGNS)
		fail("one vendor has too many CPU files");
	for (size_t i = survey->count++; i > place; i--)
		survey->designs[i] = survey->designs[i - 1];
	survey->designs[place] = (struct design){ .file = file };
	return &survey->designs[place];
}

static const char *name_of(const struct survey *survey, const struct design *design)
{
	return ini_get(survey->catalog->cpus[design->file].head, "name", NULL);
}

static void visit(struct survey *survey, struct core_type core)
{
	const struct machine machine = { .core_type_count = 1, .core_types = { core } };
	struct error err;
	struct arena arena = { 0 };
	size_t file;

	if (cpu_select(&arena, survey->catalog, &core, false, &file, &err) < 0)
		fail(err.message);
	arena_free(&arena);

	struct design *design = design_of(survey, file);

	if (!name_of(survey, design) && design->offers[0])
		return;

	struct metrics *metrics = metrics_new(survey->catalog, &machine, &err);

	if (!metrics)
		fail(err.message);
	for (size_t i = 0; i < survey->catalog->column_names.count; i++)
		design->offers[i] |= offer_of(metrics, i);
	metrics_free(metrics);
}

static const char *mark(unsigned offers)
{
	if (offers == OFFER_NONE)
		return "";
	if (offers & OFFER_NONE)
		return " servers";
	return offers & OFFER_ESTIMATE ? " ~" : " yes";
}

static bool offered_anywhere(const struct survey *surveys, size_t count, size_t column)
{
	for (size_t i = 0; i < count; i++)
		for (size_t j = 0; j < surveys[i].count; j++)
			if (surveys[i].designs[j].offers[column] != OFFER_NONE)
				return true;
	return false;
}

static void print_heading(const struct survey *survey, const char *vendor)
{
	printf("\n## %s\n\n| Column |", vendor);
	for (size_t i = 0; i < survey->count; i++) {
		const char *name = name_of(survey, &survey->designs[i]);

		printf(" %s |", name ? name : "Other");
	}
	printf("\n|---|");
	for (size_t i = 0; i < survey->count; i++)
		printf("---|");
	printf("\n");
}

static void print_row(const struct survey *survey, size_t column)
{
	printf("| `%s` |", catalog_column(survey->catalog, column)->id);
	for (size_t i = 0; i < survey->count; i++)
		printf("%s |", mark(survey->designs[i].offers[column]));
	printf("\n");
}

static void survey_metrics(struct survey *intel, struct survey *amd, struct survey *arm,
			   unsigned number)
{
	struct core_type core = { .vendor = VENDOR_INTEL, .family = 6, .model = number };

	visit(intel, core);
	core.stepping = 5;
	visit(intel, core);
	core.atom = true;
	visit(intel, core);
	for (unsigned family = 0x17; family <= 0x1a; family++)
		visit(amd, (struct core_type){
				   .vendor = VENDOR_AMD, .family = family, .model = number });
	visit(arm, (struct core_type){
			   .vendor = VENDOR_ARM, .implementer = 0x41, .part = 0xd00 + number });
}

int main(void)
{
	static const char *const vendors[] = { "Intel", "AMD", "Arm" };
	static struct survey surveys[ARRAY_LENGTH(vendors)];
	struct error err;
	struct catalog *catalog = catalog_load(embedded_files, NULL, &err);

	if (!catalog)
		fail(err.message);
	if (catalog->column_names.count > MAX_COLUMNS)
		fail("too many columns");
	for (size_t i = 0; i < ARRAY_LENGTH(vendors); i++)
		surveys[i].catalog = catalog;
	for (unsigned number = 0; number <= 0xff; number++)
		survey_metrics(&surveys[0], &surveys[1], &surveys[2], number);
	fputs(preface, stdout);
	for (size_t i = 0; i < ARRAY_LENGTH(vendors); i++) {
		print_heading(&surveys[i], vendors[i]);
		for (size_t column = 0; column < catalog->column_names.count; column++)
			if (offered_anywhere(surveys, ARRAY_LENGTH(vendors), column))
				print_row(&surveys[i], column);
	}
	catalog_free(catalog);
	return EXIT_SUCCESS;
}
