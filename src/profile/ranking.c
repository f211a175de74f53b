#include "ranking.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "stalltop/base/text.h"
#include "stalltop/symbols/elf_symbols.h"

#define PATH_MAX_BYTES 1024

/* A share of fewer samples is mostly chance. */
#define MIN_JUDGED 10
#define MIN_MISSES 20
#define FEW_SAMPLES 200

#define MAX_FAILURE_NOTES 3

/* What has faded below this is no longer listed. */
#define MIN_WEIGHT 0.25

struct entry {
	const struct dso *dso;
	struct site *site;
	struct weights weights;
	const struct symbol *function;
};

/* Neighbouring entries that have a function or a line in common. */
struct run {
	struct entry *entries;
	size_t count;
	struct weights weights;
};

struct ranking {
	const struct ranking_terms *terms;
	const struct tally *tally;
	const struct symbolizer *symbolizer;
	const struct dso *kernel;
	struct weights total;
	struct arena *arena;
};

typedef int comparison(const void *left, const void *right);

static void add_weights(struct weights *sum, const struct weights *more)
{
	sum->samples += more->samples;
	sum->misses += more->misses;
	sum->judged += more->judged;
	sum->waiting += more->waiting;
}

static int compare_text(const char *a, const char *b)
{
	return a == b ? 0 : strcmp(a ? a : "", b ? b : "");
}

/* By path, so that processes which generate the same function share an entry. */
static int by_function(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;

	if (a->function->start != b->function->start)
		return a->function->start < b->function->start ? -1 : 1;

	const int order = compare_text(a->dso->path, b->dso->path);

	return order ? order : compare_text(a->function->name, b->function->name);
}

static int by_line(const void *left, const void *right)
{
	const struct symbol *a = &((const struct entry *)left)->site->symbol;
	const struct symbol *b = &((const struct entry *)right)->site->symbol;

	if (a->line != b->line)
		return a->line < b->line ? -1 : 1;
	return compare_text(a->file, b->file);
}

static int largest_first(const void *left, const void *right)
{
	const struct run *a = left, *b = right;

	if (a->weights.samples != b->weights.samples)
		return a->weights.samples > b->weights.samples ? -1 : 1;
	if (a->weights.misses != b->weights.misses)
		return a->weights.misses > b->weights.misses ? -1 : 1;
	return (a->entries > b->entries) - (a->entries < b->entries);
}

/* Largest first. The caller frees them. */
static struct run *find_runs(struct entry *entries, size_t count, comparison *compare,
			     size_t *run_count)
{
	struct run *runs = xcalloc(count + 1, sizeof(*runs));

	*run_count = 0;
	qsort(entries, count, sizeof(*entries), compare);
	for (size_t i = 0; i < count; i++) {
		if (i == 0 || compare(&entries[i - 1], &entries[i]) != 0)
			runs[(*run_count)++].entries = &entries[i];
		runs[*run_count - 1].count++;
		add_weights(&runs[*run_count - 1].weights, &entries[i].weights);
	}
	qsort(runs, *run_count, sizeof(*runs), largest_first);
	return runs;
}

static struct value percent(double part, double whole, enum quality quality)
{
	if (whole <= 0)
		return value_absent(QUALITY_TOO_FEW);

	const double pct = 100 * part / whole;

	/* Two decimals would make nothing of a few samples among many. */
	return (struct value){ pct < 0.1 ? pct : round(100 * pct) / 100, quality };
}

static struct value miss_share(const struct ranking *ranking, const struct run *run)
{
	if (ranking->terms->basis != PROFILE_MISSES)
		return value_absent(QUALITY_UNSUPPORTED);
	if (run->entries->dso == ranking->kernel && !ranking->terms->kernel_mode)
		return value_absent(QUALITY_DENIED);
	if (ranking->total.misses < MIN_MISSES)
		return value_absent(QUALITY_TOO_FEW);
	return percent(run->weights.misses, ranking->total.misses, QUALITY_MEASURED);
}

static struct value waiting_share(const struct ranking *ranking, const struct run *run)
{
	if (ranking->terms->basis != PROFILE_ESTIMATE)
		return value_absent(QUALITY_UNSUPPORTED);
	if (run->entries->dso == ranking->kernel)
		return value_absent(QUALITY_UNSUPPORTED);
	if (run->weights.judged >= MIN_JUDGED)
		return percent(run->weights.waiting, run->weights.judged, QUALITY_ESTIMATED);
	return value_absent(ranking->total.judged > 0
				    ? QUALITY_TOO_FEW
				    : quality_worst(ranking->tally->unjudged, QUALITY_TOO_FEW));
}

static struct shares shares_of(const struct ranking *ranking, const struct run *run)
{
	const bool inferred = run->entries->dso == ranking->kernel && !ranking->terms->kernel_mode;

	return (struct shares){
		.samples = round(run->weights.samples),
		.time_pct = percent(run->weights.samples, ranking->total.samples,
				    inferred ? QUALITY_ESTIMATED : QUALITY_MEASURED),
		.llc_misses_pct = miss_share(ranking, run),
		.est_memory_pct = waiting_share(ranking, run),
	};
}

static const char *clean_path(const struct dso *dso, struct arena *arena)
{
	char *clean = text_clean(dso->path, PATH_MAX_BYTES);
	const char *kept = arena_strdup(arena, clean);

	free(clean);
	return kept;
}

static const char *name_of(const struct entry *entry, const char *path, struct arena *arena)
{
	const struct symbol *symbol = entry->function;

	if (symbol->name)
		return arena_strdup(arena, symbol->name);
	if (entry->dso->kind != DSO_FILE)
		return path;
	return arena_printf(arena, "%s+0x%" PRIx64, basename(path), symbol->start);
}

static void resolve(const struct ranking *ranking, enum symbol_part part, const struct run *runs,
		    size_t run_count)
{
	struct site **sites = xcalloc(ranking->tally->site_count, ELEMENT_SIZE(sites));
	size_t count = 0;

	for (size_t i = 0; i < run_count; i++)
		for (size_t j = 0; j < runs[i].count; j++)
			sites[count++] = runs[i].entries[j].site;
	symbolizer_resolve(ranking->symbolizer, part, sites, count);
	free(sites);
}

static void add_lines(const struct ranking *ranking, const struct run *run,
		      struct profile_function *function)
{
	size_t count;
	struct run *runs = find_runs(run->entries, run->count, by_line, &count);
	struct profile_line *lines = arena_alloc(ranking->arena, count * sizeof(*lines));

	for (size_t i = 0; i < count; i++) {
		const struct symbol *symbol = &runs[i].entries->site->symbol;

		if (symbol->file)
			lines[function->line_count++] = (struct profile_line){
				arena_strdup(ranking->arena, symbol->file),
				symbol->line,
				shares_of(ranking, &runs[i]),
			};
	}
	function->lines = lines;
	free(runs);
}

static size_t list_entries(struct ranking *ranking, struct entry *entries)
{
	const struct tally *tally = ranking->tally;
	size_t count = 0;

	for (size_t i = 0; i < tally->site_count; i++) {
		struct site *site = tally->sites[i];
		struct entry entry = { site->location.dso, site, .weights = site->weights };

		entry.weights.samples += site->held;
		if (entry.dso == ranking->kernel)
			entry.weights.samples += ranking->terms->unseen;
		if (entry.weights.samples + entry.weights.misses < MIN_WEIGHT)
			continue;
		add_weights(&ranking->total, &entry.weights);
		entries[count++] = entry;
	}
	return count;
}

/* An offset in place of a name that is still to come would pass for a function without one. */
static void find_functions(const struct ranking *ranking, struct entry *entries, size_t count)
{
	static char loading[] = "[loading]";
	static const struct symbol pending = { .name = loading };

	resolve(ranking, SYMBOL_NAME, &(struct run){ .entries = entries, .count = count }, 1);
	for (struct entry *entry = entries; entry < entries + count; entry++)
		entry->function =
			symbolizer_is_pending(entry->site) ? &pending : &entry->site->symbol;
}

/* A file without symbols falls into many small functions, so none is too small to count here. */
static void explain_failures(struct profile *profile, const struct run *runs, size_t count,
			     struct arena *arena)
{
	const struct dso *noted[MAX_FAILURE_NOTES];
	size_t noted_count = 0;

	for (size_t i = 0; i < count && noted_count < MAX_FAILURE_NOTES; i++) {
		const struct dso *dso = runs[i].entries->dso;
		bool repeated = false;

		for (size_t j = 0; j < noted_count; j++)
			repeated |= noted[j] == dso;
		for (enum symbol_part part = 0; part < SYMBOL_PARTS && !repeated; part++) {
			char *sentence = symbolizer_explain(dso, part);

			if (!sentence)
				continue;
			notes_add(&profile->notes, arena, "symbols_not_loaded", "%s", sentence);
			free(sentence);
			noted[noted_count++] = dso;
			break;
		}
	}
}

/* Of the largest function that lacks a name. */
static void explain_names(struct profile *profile, const struct run *runs, struct arena *arena)
{
	for (size_t i = 0; i < profile->function_count; i++) {
		const struct dso *dso = runs[i].entries->dso;
		const enum subprocess_status status = dso->loads[SYMBOL_NAME].status;
		const char *path = profile->functions[i].object;

		if (profile->functions[i].shares.time_pct.number < 5)
			return;
		if (runs[i].entries->function->name || dso->kind == DSO_OPAQUE ||
		    (status != SUBPROCESS_OK && status != SUBPROCESS_FAILED))
			continue;
		if (dso->kind == DSO_JIT)
			notes_add(&profile->notes, arena, "no_perf_map",
				  "Generated code has names if its runtime writes them to "
				  "/tmp/perf-%d.map.",
				  (int)dso->perfmap.pid);
		else if (elf_symbols_limitation())
			continue;
		else if (status == SUBPROCESS_OK)
			notes_add(&profile->notes, arena, "stripped",
				  "%s is stripped: install its debug symbols for names.", path);
		else
			notes_add(&profile->notes, arena, "unreadable_dso",
				  "%s could not be read for names.", path);
		return;
	}
}

static void add_functions(const struct ranking *ranking, const struct run *runs,
			  struct profile *profile)
{
	struct arena *arena = ranking->arena;
	struct profile_function *functions =
		arena_alloc(arena, (profile->function_count + 1) * sizeof(*functions));

	if (ranking->terms->request.lines)
		resolve(ranking, SYMBOL_LINE, runs, profile->function_count);
	for (size_t i = 0; i < profile->function_count; i++) {
		const char *path = clean_path(runs[i].entries->dso, arena);

		functions[i] = (struct profile_function){
			.name = name_of(runs[i].entries, path, arena),
			.object = path,
			.shares = shares_of(ranking, &runs[i]),
		};
		if (ranking->terms->request.lines)
			add_lines(ranking, &runs[i], &functions[i]);
	}
	profile->functions = functions;
}

struct profile *ranking_make(struct tally *tally, const struct ranking_terms *terms,
			     const struct symbolizer *symbolizer, struct arena *arena)
{
	struct ranking ranking = { terms, tally, symbolizer, tally_kernel(tally)->location.dso,
				   .arena = arena };
	struct profile *profile = arena_alloc(arena, sizeof(*profile));
	struct entry *entries = xcalloc(tally->site_count, sizeof(*entries));
	const size_t top = terms->request.top;
	size_t count = list_entries(&ranking, entries);

	find_functions(&ranking, entries, count);

	struct run *runs = find_runs(entries, count, by_function, &count);

	profile->basis = terms->basis;
	profile->cpu_seconds = terms->cpu_seconds;
	profile->samples = round(ranking.total.samples);
	profile->function_count = top > 0 && top < count ? top : count;
	profile->omitted_count = count - profile->function_count;
	add_functions(&ranking, runs, profile);
	if (profile->samples < FEW_SAMPLES)
		notes_add(&profile->notes, arena, "few_samples",
			  "Too few samples (%.0f) for the shares to be trusted: it takes %d ms "
			  "of CPU time.",
			  profile->samples, FEW_SAMPLES * (SAMPLE_PERIOD_NS / 1000000));
	if (elf_symbols_limitation())
		notes_add(&profile->notes, arena, "no_libdw", "%s", elf_symbols_limitation());
	explain_failures(profile, runs, count, arena);
	explain_names(profile, runs, arena);
	free(runs);
	free(entries);
	return profile;
}
