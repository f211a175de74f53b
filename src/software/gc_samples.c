/* Tells whether a sample is in one of a garbage collector's threads or functions. */
#include <stdlib.h>
#include <sys/param.h>

#include "files.h"
#include "stalltop/base/clock.h"
#include "stalltop/proc/task.h"
#include "stalltop/software/gc.h"
#include "stalltop/symbols/search.h"

/* A runtime that is starting has yet to name its threads, and a search may be put off. So what is
 * incomplete is tried again, after a pause that doubles. */
#define FIRST_PAUSE_NS (50 * NS_PER_MS)
#define LONGEST_PAUSE_NS (30 * NS_PER_S)

/* A thread gets its name after its start, and its ID may be reused. */
#define ROLE_RECHECK_NS (2 * NS_PER_S)
#define CACHED_THREADS 128

struct cached_thread {
	pid_t tid;
	enum gc_role role;
	bool collecting; /* At its last sample in the runtime's own code. */
	uint64_t read_ns;
};

/* Addresses in the process, in order. */
struct code_ranges {
	struct code_range *list;
	size_t count;
};

struct gc_classifier {
	struct maps *maps;
	size_t mapping_count;
	uint64_t code_digest; /* Of the code from files that the rest was made from. */
	uint64_t retry_ns, pause_ns;
	struct software software;
	enum quality obstacle;
	struct code_ranges runtime, functions;
	struct cached_thread *threads; /* NULL unless their names tell anything. */
};

struct gc_classifier *gc_classifier_new(struct maps *maps)
{
	struct gc_classifier *classifier = xcalloc(1, sizeof(*classifier));

	classifier->maps = maps;
	return classifier;
}

void gc_classifier_free(struct gc_classifier *classifier)
{
	if (!classifier)
		return;
	free(classifier->runtime.list);
	free(classifier->functions.list);
	free(classifier->threads);
	free(classifier);
}

static int by_start(const void *left, const void *right)
{
	const struct code_range *a = left, *b = right;

	return COMPARE(a->start, b->start);
}

static int compare_with_address(const void *key, const void *element)
{
	const uint64_t address = *(const uint64_t *)key;
	const struct code_range *range = element;

	return address < range->start ? -1 : address >= range->end;
}

static bool holds(const struct code_ranges *ranges, uint64_t address)
{
	return ranges->count > 0 && bsearch(&address, ranges->list, ranges->count,
					    sizeof(*ranges->list), compare_with_address);
}

static uint64_t match_function(const void *context, enum name_kind kind, const char *name)
{
	(void)kind;
	return known_software_matches(context, SOFTWARE_GC_FUNCTIONS, name);
}

/* Returns QUALITY_MEASURED if the file has any of the collector's functions, or else why not. */
static enum quality add_mapping(struct gc_classifier *classifier,
				const struct known_software *runtime, const struct mapping *mapping)
{
	const struct symbol_search search = { true, match_function, runtime };
	const struct symbol_matches matches =
		symbol_search_run(&search, mapping, task_live_thread(classifier->maps->pid));
	const uint64_t shift = mapping->start - mapping->offset;

	for (size_t i = 0; i < matches.count; i++) {
		const struct code_range range = {
			MAX(matches.ranges[i].start, mapping->offset) + shift,
			MIN(matches.ranges[i].end, mapping->end - shift) + shift,
		};

		if (range.start >= mapping->start && range.start < range.end)
			*ARRAY_PUSH(classifier->functions.list, classifier->functions.count) =
				range;
	}
	free(matches.ranges);
	if (matches.count == 0)
		return matches.quality == QUALITY_MEASURED ? QUALITY_UNSUPPORTED : matches.quality;
	*ARRAY_PUSH(classifier->runtime.list, classifier->runtime.count) =
		(struct code_range){ mapping->start, mapping->end };
	return QUALITY_MEASURED;
}

/* The runtime is in the files that are named for it, or if there are none, in the executable.
 * Returns the best that add_mapping() says of them. */
static enum quality add_runtime(struct gc_classifier *classifier, size_t index)
{
	const struct maps *maps = classifier->maps;
	const struct mapping *executable = files_find_executable(maps, task_live_thread(maps->pid));
	enum quality best = QUALITY_UNSUPPORTED;
	bool named = false;

	for (size_t i = 0; i < maps->count && !named; i++)
		named = files_match(software_known(), &maps->list[i]) >> index & 1;
	for (const struct mapping *at = maps->list; at < maps->list + maps->count; at++) {
		if (named ? !(files_match(software_known(), at) >> index & 1)
			  : !executable || !at->executable || at->inode != executable->inode)
			continue;

		const enum quality quality =
			add_mapping(classifier, &software_known()->list[index], at);

		best = MIN(best, quality);
	}
	return best;
}

/* Returns whether another try could find more. */
static bool identify(struct gc_classifier *classifier)
{
	const struct software_list *known = software_known();
	const struct software *software = &classifier->software;

	classifier->software = software_identify(classifier->maps);
	classifier->runtime.count = classifier->functions.count = 0;

	const software_mask runtimes =
		software->mask & software_list_having(known, SOFTWARE_GC_FUNCTIONS);
	const software_mask with_threads =
		runtimes & software_list_having(known, SOFTWARE_GC_THREADS);
	bool incomplete =
		software->quality == QUALITY_PENDING || with_threads & ~software->named_threads;

	/* A process that has gone unseen has samples without code, which are unknown already. */
	classifier->obstacle = runtimes || software->quality == QUALITY_TOO_FEW ? QUALITY_MEASURED
										: software->quality;
	for (size_t i = 0; i < known->count; i++) {
		const enum quality quality =
			runtimes >> i & 1 ? add_runtime(classifier, i) : QUALITY_MEASURED;

		incomplete |= quality == QUALITY_PENDING;
		if (!((with_threads & software->named_threads) >> i & 1))
			classifier->obstacle = quality_worst(classifier->obstacle, quality);
	}
	ARRAY_SORT(classifier->runtime.list, classifier->runtime.count, by_start);
	ARRAY_SORT(classifier->functions.list, classifier->functions.count, by_start);
	if (gc_has_threads(software) && !classifier->threads)
		classifier->threads = xcalloc(CACHED_THREADS, sizeof(*classifier->threads));
	return incomplete;
}

static bool code_has_changed(struct gc_classifier *classifier)
{
	const struct maps *maps = classifier->maps;
	const uint64_t before = classifier->code_digest;

	if (before && maps->count == classifier->mapping_count)
		return false;
	classifier->mapping_count = maps->count;
	classifier->code_digest = 1;
	for (const struct mapping *at = maps->list; at < maps->list + maps->count; at++)
		classifier->code_digest +=
			mapping_is_file_code(at) ? at->start ^ at->inode << 1 : 0;
	return classifier->code_digest != before;
}

static void follow_process(struct gc_classifier *classifier, uint64_t time_ns)
{
	if (!code_has_changed(classifier) &&
	    (classifier->retry_ns == 0 || time_ns < classifier->retry_ns))
		return;
	classifier->pause_ns = MIN(MAX(2 * classifier->pause_ns, FIRST_PAUSE_NS), LONGEST_PAUSE_NS);
	classifier->retry_ns = identify(classifier) ? time_ns + classifier->pause_ns : 0;
}

static struct cached_thread *find_thread(const struct gc_classifier *classifier,
					 const struct sample *sample)
{
	struct cached_thread *thread = &classifier->threads[(unsigned)sample->tid % CACHED_THREADS];

	if (thread->tid != sample->tid)
		*thread = (struct cached_thread){ .tid = sample->tid };
	else if (sample->time_ns < thread->read_ns + ROLE_RECHECK_NS)
		return thread;

	const enum gc_role role = gc_role_read(&classifier->software, sample->pid, sample->tid);

	thread->role = role == GC_ROLE_UNREAD ? thread->role : role;
	thread->read_ns = sample->time_ns;
	return thread;
}

static bool is_collecting(const struct gc_classifier *classifier, const struct sample *sample)
{
	const bool in_function = !sample->kernel && holds(&classifier->functions, sample->ip);
	struct cached_thread *thread = classifier->threads ? find_thread(classifier, sample) : NULL;

	if (!thread || thread->role != GC_ROLE_SHARED)
		return in_function || (thread && thread->role == GC_ROLE_DEDICATED);
	/* Without names of functions, all of a shared thread's work is taken for collecting. */
	if (classifier->runtime.count == 0)
		return true;
	/* In memmove() or in the kernel, it is most likely doing what it last did. */
	if (!sample->kernel && holds(&classifier->runtime, sample->ip))
		thread->collecting = in_function;
	return thread->collecting;
}

void gc_classifier_judge(struct gc_classifier *classifier, const struct sample *sample,
			 struct judged_sample *judged)
{
	follow_process(classifier, sample->time_ns);
	if (is_collecting(classifier, sample))
		judged->cause = CAUSE_GC;
	else if (!sample->kernel)
		judged->gc_obstacle = classifier->obstacle;
}
