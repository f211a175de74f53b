#include "ranking.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "stalltop/text.h"

#define SYMBOL_MAX_BYTES 1024
#define PATH_MAX_BYTES 1024

/* A share of fewer samples is mostly chance. */
#define MIN_JUDGED 10
#define MIN_MISSES 20
#define FEW_SAMPLES 200

/* What has faded below this is no longer listed. */
#define MIN_WEIGHT 0.25

struct entry {
	const struct object *object;
	uint64_t offset;
	struct place place;
	struct weights weights;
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
	const struct object *kernel;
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

	if (a->place.start != b->place.start)
		return a->place.start < b->place.start ? -1 : 1;

	const int order = compare_text(a->object->path, b->object->path);

	return order ? order : compare_text(a->place.name, b->place.name);
}

static int by_line(const void *left, const void *right)
{
	const struct place *a = &((const struct entry *)left)->place;
	const struct place *b = &((const struct entry *)right)->place;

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
	return whole > 0 ? (struct value){ round(10000 * part / whole) / 100, quality }
			 : value_absent(QUALITY_TOO_FEW);
}

static struct value miss_share(const struct ranking *ranking, const struct run *run)
{
	if (ranking->terms->basis != PROFILE_MISSES)
		return value_absent(QUALITY_UNSUPPORTED);
	if (run->entries->object == ranking->kernel && !ranking->terms->kernel_mode)
		return value_absent(QUALITY_DENIED);
	if (ranking->total.misses < MIN_MISSES)
		return value_absent(QUALITY_TOO_FEW);
	return percent(run->weights.misses, ranking->total.misses, QUALITY_MEASURED);
}

static struct value waiting_share(const struct ranking *ranking, const struct run *run)
{
	if (ranking->terms->basis != PROFILE_ESTIMATE)
		return value_absent(QUALITY_UNSUPPORTED);
	if (run->entries->object == ranking->kernel)
		return value_absent(QUALITY_UNSUPPORTED);
	if (run->weights.judged >= MIN_JUDGED)
		return percent(run->weights.waiting, run->weights.judged, QUALITY_ESTIMATED);
	return value_absent(ranking->total.judged > 0
				    ? QUALITY_TOO_FEW
				    : quality_worst(ranking->tally->unjudged, QUALITY_TOO_FEW));
}

static struct shares shares_of(const struct ranking *ranking, const struct run *run)
{
	const bool inferred =
		run->entries->object == ranking->kernel && !ranking->terms->kernel_mode;

	return (struct shares){
		.samples = round(run->weights.samples),
		.time_pct = percent(run->weights.samples, ranking->total.samples,
				    inferred ? QUALITY_ESTIMATED : QUALITY_MEASURED),
		.llc_misses_pct = miss_share(ranking, run),
		.est_memory_pct = waiting_share(ranking, run),
	};
}

static const char *keep_clean(struct arena *arena, const char *raw, size_t max_bytes)
{
	char *clean = text_clean(raw, max_bytes);
	const char *kept = arena_strdup(arena, clean);

	free(clean);
	return kept;
}

static const char *name_of(const struct entry *entry, struct arena *arena)
{
	const struct place *place = &entry->place;
	char *made = place->name ? symbol_demangle(place->name)
				 : xasprintf("%s+0x%" PRIx64, basename(entry->object->path),
					     place->start);
	const char *name = keep_clean(arena, made ? made : place->name, SYMBOL_MAX_BYTES);

	free(made);
	return name;
}

static void add_lines(const struct ranking *ranking, const struct run *run,
		      struct profile_function *function)
{
	size_t count;

	for (struct entry *entry = run->entries; entry < run->entries + run->count; entry++)
		entry->place = object_find(entry->object, entry->offset, true);

	struct run *runs = find_runs(run->entries, run->count, by_line, &count);
	struct profile_line *lines = arena_alloc(ranking->arena, count * sizeof(*lines));

	for (size_t i = 0; i < count; i++) {
		const struct place *place = &runs[i].entries->place;

		if (place->file)
			lines[function->line_count++] = (struct profile_line){
				keep_clean(ranking->arena, place->file, PATH_MAX_BYTES),
				place->line,
				shares_of(ranking, &runs[i]),
			};
	}
	function->lines = lines;
	free(runs);
}

/* All objects are loaded before any place is taken, since loading makes places stale. */
static size_t list_entries(struct ranking *ranking, struct entry *entries)
{
	const struct tally *tally = ranking->tally;
	size_t count = 0;

	for (size_t i = 0; i < tally->site_count; i++) {
		const struct site *site = tally->sites[i];
		struct entry entry = { site->location.object, site->location.offset,
				       .weights = site->weights };

		entry.weights.samples += site->held;
		if (entry.object == ranking->kernel)
			entry.weights.samples += ranking->terms->unseen;
		if (entry.weights.samples + entry.weights.misses < MIN_WEIGHT)
			continue;
		object_load(site->location.object);
		add_weights(&ranking->total, &entry.weights);
		entries[count++] = entry;
	}
	for (size_t i = 0; i < count; i++)
		entries[i].place = object_find(entries[i].object, entries[i].offset, false);
	return count;
}

/* Of the largest function that lacks a name, or lines that its file has. */
static void explain_names(struct profile *profile, const struct run *runs, struct arena *arena)
{
	for (size_t i = 0; i < profile->function_count; i++) {
		const struct entry *entry = runs[i].entries;
		const struct object *object = entry->object;
		const char *path = profile->functions[i].object;

		if (profile->functions[i].shares.time_pct.number < 5)
			return;
		if (object->perfmap.too_large)
			profile_add_note(
				profile, arena,
				"/tmp/perf-%d.map is over the limit of %d MiB, or too large for the free memory.",
				(int)object->perfmap.pid, PERFMAP_MAX_MIB);
		else if (object->kind == OBJECT_GENERATED && entry->place.name == object->path)
			profile_add_note(profile, arena,
					 "Generated code has names if its runtime writes them to "
					 "/tmp/perf-%d.map.",
					 (int)object->perfmap.pid);
		else if (object->image && image_is_too_large(object->image))
			profile_add_note(profile, arena,
					 "The debug information of %s is too large to load.", path);
		else if (entry->place.name || image_shortcoming())
			continue;
		else if (object->image)
			profile_add_note(profile, arena,
					 "%s is stripped: install its debug symbols for names.",
					 path);
		else
			profile_add_note(profile, arena, "%s could not be read for names.", path);
		return;
	}
}

static void add_functions(const struct ranking *ranking, const struct run *runs,
			  struct profile *profile)
{
	struct arena *arena = ranking->arena;
	struct profile_function *functions =
		arena_alloc(arena, (profile->function_count + 1) * sizeof(*functions));

	for (size_t i = 0; i < profile->function_count; i++) {
		functions[i] = (struct profile_function){
			.name = name_of(runs[i].entries, arena),
			.object = keep_clean(arena, runs[i].entries->object->path, PATH_MAX_BYTES),
			.shares = shares_of(ranking, &runs[i]),
		};
		if (ranking->terms->request.lines)
			add_lines(ranking, &runs[i], &functions[i]);
	}
	profile->functions = functions;
}

struct profile *ranking_make(struct tally *tally, const struct ranking_terms *terms,
			     struct arena *arena)
{
	struct ranking ranking = { terms, tally, tally_kernel(tally)->location.object,
				   .arena = arena };
	struct profile *profile = arena_alloc(arena, sizeof(*profile));
	struct entry *entries = xcalloc(tally->site_count, sizeof(*entries));
	const size_t top = terms->request.top;
	size_t count = list_entries(&ranking, entries);
	struct run *runs = find_runs(entries, count, by_function, &count);

	profile->basis = terms->basis;
	profile->samples = round(ranking.total.samples);
	profile->function_count = top > 0 && top < count ? top : count;
	profile->omitted_count = count - profile->function_count;
	add_functions(&ranking, runs, profile);
	if (profile->samples < FEW_SAMPLES)
		profile_add_note(
			profile, arena,
			"Too few samples (%.0f) for the shares to be trusted: it takes %d ms "
			"of CPU time.",
			profile->samples, FEW_SAMPLES * (SAMPLE_PERIOD_NS / 1000000));
	if (image_shortcoming())
		profile_add_note(profile, arena, "%s", image_shortcoming());
	explain_names(profile, runs, arena);
	free(runs);
	free(entries);
	return profile;
}
