/* Runs the subprocesses that search files for names, limits their cost, and keeps their answers. */
#include "stalltop/symbols/search.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "dso_source.h"
#include "elf_symbols.h"
#include "stalltop/base/clock.h"
#include "stalltop/base/text.h"

#define MAX_ANSWERS 256
#define MAX_RANGES 16384

/* Compilers pad functions to at most this, so a smaller gap between two matches holds no code. */
#define PADDING_BYTES 16

/* This is less than the time after which a caller's job counts as hung. */
#define SEARCH_LIMIT_NS (4 * NS_PER_S)
#define RETRY_NS (30 * NS_PER_S)

/* After an initial allowance of CPU time, all searches together get 0.1% of a CPU. */
#define BURST_CPU_NS (500 * NS_PER_MS)
#define PAUSE_PER_COST 1000

struct search_answer {
	uint64_t key;
	bool awaited;	   /* A thread is searching. */
	uint64_t used_ns;  /* 0 if the place is free. */
	uint64_t retry_ns; /* After a failure. */
	struct symbol_matches matches;
};

static struct {
	pthread_mutex_t lock;
	pthread_cond_t answered;
	struct search_answer list[MAX_ANSWERS];
	uint64_t full_ns; /* A token bucket, stored as the time at which it is full again. */
} answers = { PTHREAD_MUTEX_INITIALIZER, .answered = PTHREAD_COND_INITIALIZER };

struct search_task {
	const struct symbol_search *search;
	struct dso *dso;
	struct symbol_matches found;
};

static void visit_name(void *context, enum name_kind kind, const char *name,
		       struct code_range range)
{
	struct search_task *task = context;
	const uint64_t bits = task->search->match(task->search->context, kind, name);

	task->found.bits |= bits;
	if (bits && range.start < range.end)
		*ARRAY_PUSH(task->found.ranges, task->found.count) = range;
}

static int by_start(const void *left, const void *right)
{
	const struct code_range *a = left, *b = right;

	return COMPARE(a->start, b->start);
}

/* Writes the bits, and then the start and end of each range. */
static void write_matches(struct symbol_matches *found, FILE *out)
{
	ARRAY_SORT(found->ranges, found->count, by_start);
	fprintf(out, "%" PRIu64, found->bits);
	for (size_t i = 0, written = 0; i < found->count && written < MAX_RANGES; written++) {
		struct code_range range = found->ranges[i];

		for (; i < found->count && (found->ranges[i].start <= range.end ||
					    found->ranges[i].start - range.end < PADDING_BYTES);
		     i++)
			range.end = MAX(range.end, found->ranges[i].end);
		fprintf(out, " %" PRIu64 " %" PRIu64, range.start, range.end);
	}
}

static enum subprocess_status search_file(void *context, FILE *out)
{
	struct search_task *task = context;
	const int fd = dso_open(task->dso);
	const struct elf_visitor visitor = { task->search->functions, visit_name, task };

	errno = 0;

	const bool read = elf_symbols_visit(fd, task->dso->path, task->dso->source->root, &visitor);

	if (errno == ENOMEM)
		return SUBPROCESS_MEMORY_LIMIT;
	write_matches(&task->found, out);
	return read ? SUBPROCESS_OK : SUBPROCESS_FAILED;
}

static struct symbol_matches read_matches(char *text)
{
	struct symbol_matches matches = { QUALITY_MEASURED, .bits = strtoull(text, &text, 10) };

	while (*text == ' ' && matches.count < MAX_RANGES) {
		struct code_range *range = ARRAY_PUSH(matches.ranges, matches.count);

		range->start = strtoull(text, &text, 10);
		range->end = strtoull(text, &text, 10);
	}
	return matches;
}

/* Adds the CPU time that it took to `cost_ns`. */
static struct symbol_matches run_search(struct search_task task, uint64_t *cost_ns)
{
	static const atomic_bool never;
	const uint64_t before_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID), now_ns = clock_now_ns();
	struct subprocess subprocess = { search_file, &task, subprocess_memory_limit().bytes,
					 now_ns + SEARCH_LIMIT_NS, .cancelled = &never };
	const enum subprocess_status status = subprocess_run(&subprocess);
	struct symbol_matches matches = { .quality = status == SUBPROCESS_FAILED
							     ? QUALITY_DENIED
							     : QUALITY_PENDING };

	if (status == SUBPROCESS_OK)
		matches = read_matches(subprocess.output);
	free(subprocess.output);
	*cost_ns += clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - before_ns + subprocess.cpu_ns;
	return matches;
}

/* A file that is built again may get its old inode, so the time of its last change counts too. */
static uint64_t key_of(const struct symbol_search *search, const struct dso *dso)
{
	struct statx status = { 0 };
	char text[128];

	statx(dso->source->fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_CTIME, &status);
	snprintf(text, sizeof(text), "%p %d %" PRIx64 " %" PRIx64 " %llx %x", search->context,
		 search->functions, dso->device, dso->inode,
		 (unsigned long long)status.stx_ctime.tv_sec, status.stx_ctime.tv_nsec);
	return text_hash(TEXT_HASH_START, text);
}

/* Returns the answer with that key, or else the place that was unused for longest. There are more
 * places than threads that could await one. */
static struct search_answer *find_place(uint64_t key)
{
	struct search_answer *oldest = NULL;

	for (struct search_answer *at = answers.list; at < answers.list + MAX_ANSWERS; at++) {
		if (at->used_ns && at->key == key)
			return at;
		if (!oldest || oldest->awaited || (!at->awaited && at->used_ns < oldest->used_ns))
			oldest = at;
	}
	return oldest;
}

/* The lock is held before and after, but not during the search. */
static void fill_place(struct search_answer *place, uint64_t key, struct search_task task)
{
	uint64_t cost_ns = 0;

	free(place->matches.ranges);
	*place = (struct search_answer){ key, true, .used_ns = clock_now_ns() };
	pthread_mutex_unlock(&answers.lock);

	const struct symbol_matches matches = run_search(task, &cost_ns);
	const uint64_t now_ns = clock_now_ns();

	pthread_mutex_lock(&answers.lock);
	*place = (struct search_answer){ key, false, now_ns, now_ns + RETRY_NS, matches };
	answers.full_ns = MAX(answers.full_ns, now_ns) + cost_ns * PAUSE_PER_COST;
	pthread_cond_broadcast(&answers.answered);
}

static struct symbol_matches find_or_search(struct search_task task)
{
	const uint64_t key = key_of(task.search, task.dso);
	struct symbol_matches matches = { .quality = QUALITY_PENDING };
	struct search_answer *place;

	pthread_mutex_lock(&answers.lock);
	while ((place = find_place(key))->awaited)
		pthread_cond_wait(&answers.answered, &answers.lock);

	const uint64_t now_ns = clock_now_ns();

	if ((place->key != key ||
	     (place->matches.quality != QUALITY_MEASURED && now_ns >= place->retry_ns)) &&
	    answers.full_ns <= now_ns + BURST_CPU_NS * PAUSE_PER_COST)
		fill_place(place, key, task);
	if (place->key == key) {
		place->used_ns = now_ns;
		matches = (struct symbol_matches){ place->matches.quality,
						   .bits = place->matches.bits };
		for (size_t i = 0; i < place->matches.count; i++)
			*ARRAY_PUSH(matches.ranges, matches.count) = place->matches.ranges[i];
	}
	pthread_mutex_unlock(&answers.lock);
	return matches;
}

struct symbol_matches symbol_search_run(const struct symbol_search *search,
					const struct mapping *mapping, pid_t tid)
{
	struct symbol_matches matches = { .quality = QUALITY_UNSUPPORTED };
	struct dso_table dsos = { 0 };

	if (elf_symbols_limitation)
		return matches;

	struct dso *dso = dso_table_get(&dsos, mapping, &(struct dso_user){ tid, .tid = tid });

	if (dso->kind == DSO_FILE)
		matches = find_or_search((struct search_task){ search, .dso = dso });
	dso_table_free(&dsos);
	return matches;
}
