#include "stalltop/sampling/ordered_events.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>

#include "stalltop/proc/file.h"

/* A prime, so that it keeps step with no loop. A thread that misses all the time gives from 1,000
 * to 10,000 samples a second. */
#define MISS_PERIOD 10007
#define MOST_PRECISE 2

/* Both of a CPU's buffers fit in the 516 KiB for each CPU that any user may lock. */
#define CPU_TIMER_ROOM 1024
#define THREAD_TIMER_ROOM 256
#define MISS_ROOM 256

enum queued_kind {
	QUEUED_TIME,
	QUEUED_MISS,
	QUEUED_NOTICE
};

struct queued {
	enum queued_kind kind;
	uint64_t time_ns;
	union {
		struct sample sample;
		struct notice notice; /* It owns its path. */
	};
};

static int open_misses(struct sampler **sampler, const struct profiler_options *profiling,
		       unsigned core_type, struct sampler_options options)
{
	struct perf_event_attr attr;
	int result = -EINVAL;

	options.attr = &attr;
	options.room = MISS_ROOM;
	options.registers = options.notices = false;
	for (int precise = MOST_PRECISE; precise >= 0 && result < 0; precise--) {
		event_to_attr(&attr, &profiling->cpu_events->llc_misses[core_type],
			      profiling->machine, core_type, options.kernel_mode);
		attr.sample_period = MISS_PERIOD;
		attr.precise_ip = (unsigned)precise & 3;
		result = sampler_open(sampler, &options);
	}
	return result;
}

bool feed_can_sample_misses(const struct profiler_options *options)
{
	for (unsigned type = 0; type < options->machine->core_type_count; type++) {
		struct sampler *trial;

		if (!options->hardware || !options->cpu_events->llc_misses[type].name[0] ||
		    open_misses(&trial, options, type, (struct sampler_options){ 0 }) < 0)
			return false;
		sampler_close(trial);
	}
	return true;
}

static void close_tap(struct tap *tap)
{
	sampler_close(tap->timer);
	for (size_t type = 0; type < ARRAY_LENGTH(tap->misses); type++)
		sampler_close(tap->misses[type]);
}

/* `cpu` is -1 for a thread's own tap. */
static int open_tap(struct feed *feed, pid_t tid, int cpu)
{
	const struct machine *machine = feed->options.machine;
	const struct sampler_options options = {
		.tid = tid,
		.kernel_mode = feed->options.kernel_mode,
		.registers = feed->registers,
		.room = cpu < 0 ? THREAD_TIMER_ROOM : CPU_TIMER_ROOM,
		.notices = true,
		.inherit = cpu >= 0,
		.cpu = cpu,
		.from_exec = feed->options.reach == REACH_FROM_EXEC,
	};
	struct tap tap = { .tid = cpu < 0 ? tid : 0 };
	int result = sampler_open(&tap.timer, &options);

	for (unsigned type = 0; feed->misses && result == 0 && type < machine->core_type_count;
	     type++)
		if (cpu < 0 || machine->core_type_count == 1 ||
		    CPU_ISSET(cpu, &machine->core_types[type].cpus))
			result = open_misses(&tap.misses[type], &feed->options, type, options);
	if (result < 0)
		close_tap(&tap);
	else
		*ARRAY_PUSH(feed->taps, feed->tap_count) = tap;
	return result;
}

static void close_taps(struct feed *feed)
{
	while (feed->tap_count > 0)
		close_tap(&feed->taps[--feed->tap_count]);
	free(feed->taps);
	feed->taps = NULL;
}

static int open_cpu_taps(struct feed *feed, pid_t tid)
{
	cpu_set_t online;
	int result = 0;

	if (!file_read_cpu_list(&online, "/sys/devices/system/cpu/online"))
		for (unsigned cpu = 0; cpu < feed->options.machine->cpu_count; cpu++)
			CPU_SET(cpu, &online);
	for (int cpu = 0; cpu < CPU_SETSIZE && result == 0; cpu++)
		if (CPU_ISSET(cpu, &online))
			result = open_tap(feed, tid, cpu);
	if (result < 0)
		close_taps(feed);
	return result;
}

static int join_tap(const struct tap *tap, pid_t tid)
{
	int result = sampler_add_thread(tap->timer, tid);

	for (size_t type = 0; type < ARRAY_LENGTH(tap->misses) && result == 0; type++)
		if (tap->misses[type])
			result = sampler_add_thread(tap->misses[type], tid);
	return result;
}

int feed_add_thread(struct feed *feed, pid_t tid)
{
	int result = 0;

	if (feed->options.reach == REACH_THREADS) {
		for (size_t i = 0; i < feed->tap_count; i++)
			if (feed->taps[i].tid == tid)
				return 0;
		return open_tap(feed, tid, -1);
	}
	if (feed->tap_count == 0)
		return open_cpu_taps(feed, tid);
	for (size_t i = 0; i < feed->tap_count && result == 0; i++)
		result = join_tap(&feed->taps[i], tid);
	return result;
}

void feed_keep_threads(struct feed *feed, const pid_t *tids, size_t count)
{
	struct tap *kept = NULL;
	size_t kept_count = 0;

	for (size_t i = 0; i < feed->tap_count; i++) {
		struct tap *tap = &feed->taps[i];
		bool wanted = false;

		for (size_t j = 0; j < count; j++)
			wanted |= tids[j] == tap->tid;
		if (wanted) {
			*ARRAY_PUSH(kept, kept_count) = *tap;
		} else {
			feed->retired += sampler_expected(tap->timer);
			close_tap(tap);
		}
	}
	free(feed->taps);
	feed->taps = kept;
	feed->tap_count = kept_count;
}

static struct queued *enqueue(struct feed *feed, enum queued_kind kind, uint64_t time_ns)
{
	struct queued *queued = ARRAY_PUSH(feed->queue, feed->queued_count);

	queued->kind = kind;
	queued->time_ns = time_ns;
	if (time_ns > feed->latest_ns)
		feed->latest_ns = time_ns;
	return queued;
}

static void take_time(void *context, const struct sample *sample)
{
	struct feed *feed = context;

	feed->delivered++;
	enqueue(feed, QUEUED_TIME, sample->time_ns)->sample = *sample;
}

static void take_miss(void *feed, const struct sample *sample)
{
	enqueue(feed, QUEUED_MISS, sample->time_ns)->sample = *sample;
}

static void take_notice(void *context, const struct notice *notice)
{
	struct feed *feed = context;

	if (notice->kind == NOTICE_LOST) {
		feed->lost += (double)notice->lost;
		return;
	}

	struct notice *copy = &enqueue(feed, QUEUED_NOTICE, notice->time_ns)->notice;

	*copy = *notice;
	if (notice->mapping.path)
		copy->mapping.path = xstrdup(notice->mapping.path);
}

static void empty_taps(struct feed *feed)
{
	for (size_t i = 0; i < feed->tap_count; i++) {
		const struct tap *tap = &feed->taps[i];

		sampler_drain_all(tap->timer, take_time, take_notice, feed);
		for (size_t type = 0; type < ARRAY_LENGTH(tap->misses); type++)
			if (tap->misses[type])
				sampler_drain(tap->misses[type], take_miss, feed);
	}
}

static int by_time(const void *left, const void *right)
{
	const struct queued *a = left, *b = right;

	return (a->time_ns > b->time_ns) - (a->time_ns < b->time_ns);
}

void records_tally(const struct records *records, struct tally *tally)
{
	for (size_t i = 0; i < records->count; i++) {
		const struct queued *queued = &records->list[i];

		if (queued->kind == QUEUED_TIME)
			tally_add_time(tally, &queued->sample);
		else if (queued->kind == QUEUED_MISS)
			tally_add_miss(tally, &queued->sample);
		else
			tally_add_notice(tally, &queued->notice);
	}
}

void records_drop_samples(struct records *records)
{
	size_t kept = 0;

	for (size_t i = 0; i < records->count; i++)
		if (records->list[i].kind == QUEUED_NOTICE)
			records->list[kept++] = records->list[i];
	records->list = xreallocarray(records->list, kept, sizeof(*records->list));
	records->count = kept;
}

void records_free(struct records *records)
{
	for (size_t i = 0; i < records->count; i++)
		if (records->list[i].kind == QUEUED_NOTICE)
			free((char *)records->list[i].notice.mapping.path);
	free(records->list);
}

/* Code may be mapped on one CPU and sampled on another while the taps are being emptied. After a
 * second round, nothing is missing from before the end of the first. */
struct records feed_drain(struct feed *feed)
{
	empty_taps(feed);

	const uint64_t complete_ns = feed->latest_ns;

	empty_taps(feed);

	struct records records = { .list = feed->queue };
	const size_t count = feed->queued_count;

	feed->queue = NULL;
	feed->queued_count = 0;
	if (count > 0)
		qsort(records.list, count, sizeof(*records.list), by_time);
	for (size_t i = 0; i < count; i++) {
		if (records.list[i].time_ns > complete_ns) {
			*ARRAY_PUSH(feed->queue, feed->queued_count) = records.list[i];
		} else {
			records.count++;
			records.timer_samples += records.list[i].kind == QUEUED_TIME;
		}
	}
	return records;
}

double feed_expected(const struct feed *feed)
{
	double expected = feed->retired;

	for (size_t i = 0; i < feed->tap_count; i++)
		expected += sampler_expected(feed->taps[i].timer);
	return expected;
}

void feed_free(struct feed *feed)
{
	close_taps(feed);
	records_free(&(struct records){ .list = feed->queue, .count = feed->queued_count });
}
