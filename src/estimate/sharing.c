/* Finds the cache lines that threads on different CPUs fight over, and marks the samples on them.
 */
#include <math.h>
#include <stdlib.h>

#include "stalltop/base/subset.h"
#include "stalltop/estimate/estimator.h"
#include "waits.h"

/* A line needs this many samples, and half as many outside its busiest thread. */
#define MIN_LINE_SAMPLES 4

/* A store retires before it has its line, so a writer's samples understate its part. Readers with
 * more than this many times the writers' time each are not held up by them. */
#define MAX_READS_PER_WRITE 8

/* The samples of threads that use a line at once follow each other in random order. With less than
 * this share of the changes of CPU that chance would give, the line is only handed on now and then.
 */
#define MIN_MIXING 0.4

/* Plain accesses that are spread thinly over many lines may be to work items, each of which one
 * thread has at a time. This is the least share of its threads' time that rules that out. */
#define MIN_PLAIN_SHARE 0.05

/* With fewer pairs of samples on the same bytes, their lack among neighbours could be chance. */
#define MIN_COMMON_PAIRS 8
#define FAR_DISTANCES 16

/* The CPUs in use at a sample are counted over this many sampling periods on either side. */
#define WINDOW_PERIODS 5
/* Two threads that keep this many CPUs busy overlap nearly always. With one they may take turns. */
#define OVERLAPPING_CPUS 1.7

/* Threads that sleep on a lock can spend half of their time in the kernel. Where that time has no
 * samples, they keep this many times as many CPUs busy as it seems. */
#define UNSEEN_LOCK_FACTOR 2

struct timed_sample {
	struct observation *seen;
	uint64_t program; /* One bit, which programs share only if there are over 64. */
};

/* The samples of all programs, in order of time. */
struct timeline {
	struct timed_sample *list;
	size_t count;
};

/* What the samples of one line have in common. The masks have a bit for each of its bytes. */
struct line_use {
	uint64_t written, atomic, used_by_several;
	uint64_t programs;
	size_t threads, most_of_a_thread;
	double same_thread_chance; /* That two of its samples are of one thread. */
	double ns, written_ns;
};

/* Private memory is a process's own, even where its workers have the same addresses. */
static int compare_lines(const struct observation *a, const struct observation *b)
{
	if (a->space != b->space)
		return COMPARE(a->space, b->space);
	if (!a->shared && a->sample.pid != b->sample.pid)
		return COMPARE(a->sample.pid, b->sample.pid);
	return COMPARE(a->address / LINE_BYTES, b->address / LINE_BYTES);
}

static int compare_by_line_and_thread(const void *left, const void *right)
{
	const struct observation *a = ((const struct timed_sample *)left)->seen;
	const struct observation *b = ((const struct timed_sample *)right)->seen;
	const int order = compare_lines(a, b);

	return order ? order : COMPARE(a->sample.tid, b->sample.tid);
}

static int compare_times(const void *left, const void *right)
{
	const struct timed_sample *a = left, *b = right;

	return COMPARE(a->seen->time_ns, b->seen->time_ns);
}

static uint64_t bytes_of(const struct observation *seen)
{
	return UINT64_MAX >> (LINE_BYTES - seen->access_bytes) << seen->address % LINE_BYTES;
}

/* `line` is in order of thread. */
static struct line_use summarize(const struct timed_sample *line, size_t count)
{
	struct line_use use = { 0 };
	uint64_t used = 0;

	for (size_t first = 0, end = 0; first < count; first = end) {
		uint64_t own = 0;

		for (; end < count && line[end].seen->sample.tid == line[first].seen->sample.tid;
		     end++) {
			const struct observation *seen = line[end].seen;

			own |= bytes_of(seen);
			use.written |= seen->writes ? bytes_of(seen) : 0;
			use.programs |= line[end].program;
			use.ns += seen->sample.cpu_ns;
			use.written_ns += seen->writes ? seen->sample.cpu_ns : 0;
			use.atomic |= seen->atomic ? bytes_of(seen) : 0;
		}
		use.used_by_several |= used & own;
		used |= own;
		use.threads++;
		use.most_of_a_thread =
			end - first > use.most_of_a_thread ? end - first : use.most_of_a_thread;
		use.same_thread_chance += pow((double)(end - first) / (double)count, 2);
	}
	return use;
}

/* Returns the share of its threads' time that a line has. `line` is in order of thread. */
static double share_of_threads(const struct timed_sample *line, size_t count, double line_ns,
			       const struct timeline *timeline)
{
	double ns = 0;

	for (size_t i = 0; i < timeline->count; i++) {
		struct observation key = *line->seen;

		key.sample.tid = timeline->list[i].seen->sample.tid;
		if (bsearch(&(struct timed_sample){ .seen = &key }, line, count, sizeof(*line),
			    compare_by_line_and_thread))
			ns += timeline->list[i].seen->sample.cpu_ns;
	}
	return line_ns / ns;
}

/* Pairs of a line's samples that are from different threads and CPUs. */
struct sample_pairs {
	double count;
	double common; /* Those that have bytes in common. */
};

/* Pairs each sample with the one `distance` after it. `line` is in order of time. */
static struct sample_pairs pair_up(const struct timed_sample *line, size_t count, size_t distance)
{
	struct sample_pairs pairs = { 0 };

	for (size_t i = distance; i < count; i++) {
		const struct observation *a = line[i - distance].seen, *b = line[i].seen;

		if (a->sample.tid != b->sample.tid && a->sample.cpu != b->sample.cpu) {
			pairs.count++;
			pairs.common += (bytes_of(a) & bytes_of(b)) != 0;
		}
	}
	return pairs;
}

/* A goroutine or a task of a pool takes its bytes from thread to thread. Then several threads use
 * the same bytes, but seldom at the same time. */
static bool bytes_change_threads(const struct timed_sample *line, size_t count)
{
	const struct sample_pairs near = pair_up(line, count, 1);
	struct sample_pairs far = { 0 };

	/* Samples of two CPUs alternate, so one distance alone could give no pair. */
	for (size_t distance = count / 4; distance < count / 4 + FAR_DISTANCES; distance++) {
		const struct sample_pairs more = pair_up(line, count, distance);

		far.count += more.count;
		far.common += more.common;
	}

	const double expected = near.count * far.common / fmax(far.count, 1);

	return expected >= MIN_COMMON_PAIRS && near.common < expected / 2;
}

/* Returns how many CPUs those programs kept busy around the time of the sample. */
static double cpus_around(const struct timed_sample *sample, uint64_t programs,
			  const struct timeline *timeline)
{
	const struct timed_sample *at =
		bsearch(sample, timeline->list, timeline->count, sizeof(*at), compare_times);
	const struct timed_sample *end = timeline->list + timeline->count;
	const uint64_t time_ns = sample->seen->time_ns;
	const double reach_ns = WINDOW_PERIODS * (double)sample->seen->spacing_ns;
	double ns = -sample->seen->spacing_ns;

	while (at > timeline->list && (double)(time_ns - at[-1].seen->time_ns) <= reach_ns)
		at--;
	for (; at < end && (double)at->seen->time_ns - (double)time_ns < reach_ns; at++)
		ns += at->program & programs ? at->seen->spacing_ns : 0;
	return ns / (2 * reach_ns);
}

/* `contested` has the bytes that are written, and that several threads use at once. */
static enum sample_cause cause_of(const struct observation *seen, uint64_t contested)
{
	if (seen->in_spin_loop)
		return CAUSE_SPIN;
	return bytes_of(seen) & contested ? CAUSE_TRUE_SHARING : CAUSE_FALSE_SHARING;
}

/* `line` is in order of thread, and is left in order of time. */
static void judge_line(struct timed_sample *line, size_t count, const struct line_use *use,
		       const struct timeline *timeline)
{
	const bool hot =
		use->atomic || share_of_threads(line, count, use->ns, timeline) >= MIN_PLAIN_SHARE;
	double cpus = 0;

	ARRAY_SORT(line, count, compare_times);
	if (pair_up(line, count, 1).count <
	    MIN_MIXING * (double)(count - 1) * (1 - use->same_thread_chance))
		return;
	for (size_t i = 0; i < count; i++)
		cpus += cpus_around(&line[i], use->programs, timeline) / (double)count;
	if (!line->seen->kernel_mode && use->atomic & use->used_by_several)
		cpus *= UNSEEN_LOCK_FACTOR;

	const uint64_t contested =
		bytes_change_threads(line, count) ? 0 : use->written & use->used_by_several;
	const double overlap = hot ? (cpus - 1) / (OVERLAPPING_CPUS - 1) : 0;
	const double readers = fmax(fmin((double)use->threads, cpus) - 1, 1);
	const bool readers_wait =
		use->ns - use->written_ns <= MAX_READS_PER_WRITE * readers * use->written_ns;

	for (size_t i = 0; i < count; i++) {
		struct observation *seen = line[i].seen;

		if (seen->sample.cause != CAUSE_NONE || !(seen->writes || readers_wait))
			continue;
		/* A sample may be judged here twice, so its random number is tied to it. */
		if (subset_random(seen->time_ns) <= overlap)
			seen->sample.cause = cause_of(seen, contested);
		else
			seen->may_be_contended = true;
	}
}

/* A filter or a lack of privilege can hide the other users of shared memory. So if only one process
 * is seen in a mapping, its atomic operations there may be contended. */
static void doubt_lone_users(const struct timeline *accesses)
{
	for (size_t first = 0, end = 0; first < accesses->count; first = end) {
		const struct observation *leader = accesses->list[first].seen;
		bool alone = leader->shared;

		for (; end < accesses->count && accesses->list[end].seen->space == leader->space;
		     end++)
			alone &= accesses->list[end].seen->sample.pid == leader->sample.pid;
		for (size_t i = first; alone && i < end; i++)
			accesses->list[i].seen->may_be_contended |= accesses->list[i].seen->atomic;
	}
}

/* Lists the samples of the programs that have new ones: all, or only those with an exact address.
 */
static struct timeline list_samples(struct estimator *const *estimators, size_t count,
				    bool accesses)
{
	struct timeline samples = { 0 };

	for (size_t i = 0; i < count; i++) {
		const struct observations *all = &estimators[i]->seen;

		for (size_t j = 0; estimators[i]->waiting > 0 && j < all->count; j++)
			if (accesses ? all->list[j].access_bytes > 0
				     : all->list[j].evidence != EVIDENCE_LOOKAHEAD)
				*ARRAY_PUSH(samples.list, samples.count) =
					(struct timed_sample){ &all->list[j], UINT64_C(1)
										      << i % 64 };
	}
	return samples;
}

void estimators_find_sharing(struct estimator *const *estimators, size_t count)
{
	const struct timeline accesses = list_samples(estimators, count, true);
	struct timeline timeline = { 0 };

	ARRAY_SORT(accesses.list, accesses.count, compare_by_line_and_thread);
	doubt_lone_users(&accesses);
	for (size_t first = 0, end = 0; first < accesses.count; first = end) {
		struct timed_sample *line = &accesses.list[first];

		while (end < accesses.count &&
		       compare_lines(accesses.list[end].seen, line->seen) == 0)
			end++;
		if (end - first < MIN_LINE_SAMPLES)
			continue;

		const struct line_use use = summarize(line, end - first);

		if (!use.written || end - first - use.most_of_a_thread < MIN_LINE_SAMPLES / 2)
			continue;
		/* Most programs have no such line, and are spared this sort. */
		if (timeline.count == 0) {
			timeline = list_samples(estimators, count, false);
			ARRAY_SORT(timeline.list, timeline.count, compare_times);
		}
		judge_line(line, end - first, &use, &timeline);
	}
	free(timeline.list);
	free(accesses.list);
}
