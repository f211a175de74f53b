/* Makes a profile from a histogram, with notes on what limits it. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "stalltop/base/clock.h"
#include "stalltop/base/text.h"
#include "tracker.h"

#define PATH_MAX_BYTES 1024

/* A share that rests on fewer samples is mostly chance. */
#define MIN_CLASSIFIED 10
#define MIN_MISSES 20
#define FEW_SAMPLES 200

#define MAX_FAILURE_NOTES 3

/* An unnamed function gets a note only if it takes this share of the time. */
#define MIN_UNNAMED_PCT 5

/* An entry that has faded below this is not listed. */
#define MIN_WEIGHT 0.25

/* Neighbouring entries that have a function or a line in common. */
struct entry_group {
	struct histogram_entry **entries;
	size_t count;
	const struct code_symbol *symbol; /* Of the first. */
	struct weights weights;
};

struct ranking {
	const struct tracker *tracker;
	struct symbolizer symbolizer;
	struct weights total;
	struct arena *arena;
};

static void add_weights(struct weights *sum, const struct histogram_entry *entry)
{
	sum->samples += entry->weights.samples;
	sum->misses += entry->weights.misses;
	sum->classified += entry->weights.classified;
	sum->waiting += entry->weights.waiting;
}

static int compare_text(const char *a, const char *b)
{
	return a == b ? 0 : strcmp(a ? a : "", b ? b : "");
}

static const struct code_symbol *symbol_at(const void *element)
{
	return &(*(struct histogram_entry *const *)element)->symbol;
}

/* A symbol whose name is still to be loaded shows as "[loading]". An offset would make it look like
 * a function that has no name. */
static const struct code_symbol *function_of(const struct code_symbol *symbol)
{
	static char loading[] = "[loading]";
	static const struct code_symbol pending = { .name = loading };

	return symbolizer_is_pending(symbol) ? &pending : symbol;
}

/* DSOs are compared by path, so that processes which compile the same function share a group. */
static int by_function(const void *left, const void *right)
{
	const struct code_symbol *a = symbol_at(left), *b = symbol_at(right);
	int order = COMPARE(function_of(a)->start, function_of(b)->start);

	if (order == 0)
		order = compare_text(a->dso->path, b->dso->path);
	return order ? order : compare_text(function_of(a)->name, function_of(b)->name);
}

static int by_line(const void *left, const void *right)
{
	const struct code_symbol *a = symbol_at(left), *b = symbol_at(right);

	return a->line != b->line ? COMPARE(a->line, b->line) : compare_text(a->file, b->file);
}

static int largest_first(const void *left, const void *right)
{
	const struct entry_group *a = left, *b = right;

	if (a->weights.samples != b->weights.samples)
		return a->weights.samples > b->weights.samples ? -1 : 1;
	if (a->weights.misses != b->weights.misses)
		return a->weights.misses > b->weights.misses ? -1 : 1;
	return COMPARE(a->entries, b->entries);
}

/* Sorts the entries, and returns their groups with the largest first. The caller frees those. */
static struct entry_group *make_groups(struct histogram_entry **entries, size_t count,
				       comparison_fn_t compare, size_t *group_count)
{
	struct entry_group *groups = xcalloc(count + 1, sizeof(*groups));

	*group_count = 0;
	qsort(entries, count, ELEMENT_SIZE(entries), compare);
	for (size_t i = 0; i < count; i++) {
		if (i == 0 || compare(&entries[i - 1], &entries[i]) != 0)
			groups[(*group_count)++] =
				(struct entry_group){ &entries[i], .symbol = &entries[i]->symbol };
		groups[*group_count - 1].count++;
		add_weights(&groups[*group_count - 1].weights, entries[i]);
	}
	qsort(groups, *group_count, sizeof(*groups), largest_first);
	return groups;
}

static struct value percent(double part, double whole, enum quality quality)
{
	if (whole <= 0)
		return value_absent(QUALITY_TOO_FEW);

	const double pct = 100 * part / whole;

	/* Rounding to two decimals would turn a very small share into 0. */
	return (struct value){ pct < 0.1 ? pct : round(100 * pct) / 100, quality };
}

static struct shares shares_of(const struct ranking *ranking, const struct entry_group *group)
{
	const struct tracker *tracker = ranking->tracker;
	const struct weights *own = &group->weights, *total = &ranking->total;
	const bool kernel = strcmp(group->symbol->dso->path, KERNEL_DSO_PATH) == 0;
	const bool inferred = kernel && !tracker->kernel_mode;
	struct value misses = value_absent(QUALITY_TOO_FEW), waiting = misses;

	if (tracker->basis != PROFILE_MISSES)
		misses.quality = QUALITY_UNSUPPORTED;
	else if (inferred)
		misses.quality = QUALITY_DENIED;
	else if (total->misses >= MIN_MISSES)
		misses = percent(own->misses, total->misses, QUALITY_MEASURED);

	if (tracker->basis != PROFILE_ESTIMATE || kernel)
		waiting.quality = QUALITY_UNSUPPORTED;
	else if (own->classified >= MIN_CLASSIFIED)
		waiting = percent(own->waiting, own->classified, QUALITY_ESTIMATED);
	else if (total->classified <= 0)
		waiting.quality = quality_worst(tracker->judged.obstacle, QUALITY_TOO_FEW);

	return (struct shares){
		.samples = round(own->samples),
		.time_pct = percent(own->samples, total->samples,
				    inferred ? QUALITY_ESTIMATED : QUALITY_MEASURED),
		.llc_misses_pct = misses,
		.est_memory_pct = waiting,
	};
}

static void resolve(const struct ranking *ranking, enum symbol_part part,
		    const struct entry_group *groups, size_t group_count)
{
	struct code_symbol **symbols =
		xcalloc(ranking->tracker->entry_count + 1, ELEMENT_SIZE(symbols));
	size_t count = 0;

	for (size_t i = 0; i < group_count; i++)
		for (size_t j = 0; j < groups[i].count; j++)
			symbols[count++] = &groups[i].entries[j]->symbol;
	symbolizer_resolve(&ranking->symbolizer, part, symbols, count);
	free(symbols);
}

static void add_lines(const struct ranking *ranking, const struct entry_group *group,
		      struct profile_function *function)
{
	size_t count;
	struct entry_group *groups = make_groups(group->entries, group->count, by_line, &count);
	struct profile_line *lines = arena_alloc(ranking->arena, count * sizeof(*lines));

	for (size_t i = 0; i < count; i++) {
		const struct code_symbol *symbol = groups[i].symbol;

		if (symbol->file)
			lines[function->line_count++] = (struct profile_line){
				arena_strdup(ranking->arena, symbol->file),
				symbol->line,
				shares_of(ranking, &groups[i]),
			};
	}
	function->lines = lines;
	free(groups);
}

static struct profile_function describe_function(const struct ranking *ranking,
						 const struct entry_group *group)
{
	const struct code_symbol *symbol = function_of(group->symbol);
	const char *path = text_clean_in(ranking->arena, group->symbol->dso->path, PATH_MAX_BYTES);
	const char *name = symbol->name ? arena_strdup(ranking->arena, symbol->name) : path;

	if (!symbol->name && symbol->dso->kind == DSO_FILE)
		name = arena_printf(ranking->arena, "%s+0x%" PRIx64, basename(path), symbol->start);
	return (struct profile_function){ name, path, .shares = shares_of(ranking, group) };
}

static void add_notes(struct profile *profile, const struct entry_group *groups, size_t count,
		      struct arena *arena)
{
	struct notes *notes = &profile->notes;

	if (profile->samples < FEW_SAMPLES)
		notes_add(notes, arena, "few_samples",
			  "Too few samples (%.0f) for the shares to be trusted: it takes %d ms "
			  "of CPU time.",
			  profile->samples, FEW_SAMPLES * (PROFILE_PERIOD_NS / 1000000));
	symbolizer_note_build(notes, arena);

	const size_t most = notes->count + MAX_FAILURE_NOTES;

	/* A file without symbols splits into many small functions, so all of them are checked. */
	for (size_t i = 0; i < count && notes->count < most; i++)
		symbolizer_note_failure(groups[i].symbol->dso, notes, arena);
	for (size_t i = 0; i < profile->function_count; i++)
		if (profile->functions[i].shares.time_pct.number < MIN_UNNAMED_PCT ||
		    (!function_of(groups[i].symbol)->name &&
		     symbolizer_note_unnamed(groups[i].symbol->dso, notes, arena)))
			break;
}

struct profile *ranking_make(const struct tracker *tracker, struct profile_request request,
			     const atomic_bool *cancelled, struct arena *arena)
{
	const uint64_t deadline_ns = clock_now_ns() + SYMBOLIZER_LIMIT_S * NS_PER_S;
	struct ranking ranking = { tracker, { deadline_ns, cancelled }, .arena = arena };
	struct entry_group all = { 0 };
	size_t count;

	all.entries = xcalloc(tracker->entry_count + 1, ELEMENT_SIZE(all.entries));
	for (size_t i = 0; i < tracker->entry_count; i++) {
		struct histogram_entry *entry = tracker->entries[i];

		if (entry->weights.samples + entry->weights.misses < MIN_WEIGHT)
			continue;
		add_weights(&ranking.total, entry);
		all.entries[all.count++] = entry;
	}
	resolve(&ranking, SYMBOL_NAME, &all, 1);

	struct entry_group *groups = make_groups(all.entries, all.count, by_function, &count);
	const size_t shown = request.top > 0 && request.top < count ? request.top : count;
	struct profile_function *functions = arena_alloc(arena, (shown + 1) * sizeof(*functions));
	struct profile *profile = arena_alloc(arena, sizeof(*profile));

	if (request.lines)
		resolve(&ranking, SYMBOL_LINE, groups, shown);
	for (size_t i = 0; i < shown; i++) {
		functions[i] = describe_function(&ranking, &groups[i]);
		if (request.lines)
			add_lines(&ranking, &groups[i], &functions[i]);
	}
	*profile = (struct profile){
		.basis = tracker->basis,
		.samples = round(ranking.total.samples),
		.functions = functions,
		.function_count = shown,
		.omitted_count = count - shown,
	};
	add_notes(profile, groups, count, arena);
	free(groups);
	free(all.entries);
	return profile;
}
