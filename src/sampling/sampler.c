/* Decides which events and rings a sampler needs, and queues their records by time. */
#include "stalltop/sampling/sampler.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "ring.h"
#include "stalltop/perf/pmu.h"
#include "stalltop/proc/system.h"

/* A prime, so that it does not alias with a loop. A thread that misses all the time gives from
 * 1,000 to 10,000 samples a second. */
#define MISS_PERIOD 10007
#define MOST_PRECISE 2

/* Both of a CPU's rings fit in the 516 KiB for each CPU that any user may lock. */
#define CPU_RING_BYTES (256 * KIB)
#define SMALL_RING_BYTES (64 * KIB)

/* A timer sample has a header, three fields and the ABI word before its registers. */
#define TIMER_SAMPLE_WORDS 5

/* About 25 MiB: the samples of 16 busy threads while their reader hangs for 6 seconds. */
#define MAX_QUEUED_RECORDS 100000

struct sampler {
	struct sampler_options options;
	/* The kernel maps no buffer for an inherited event unless it is bound to a CPU. So each
	 * CPU has rings that the threads share, or without inheritance each thread has its own. */
	struct ring *rings;
	size_t ring_count;
	struct records queue;
	uint64_t latest_ns;    /* The time of the newest record so far. */
	uint64_t closed_ns;    /* What the timers that have been closed had counted. */
	uint64_t delivered_ns; /* What the timer samples stand for. */
	uint64_t lost;
};

static void set_common_attributes(struct perf_event_attr *attr,
				  const struct sampler_options *options)
{
	attr->exclude_kernel = attr->exclude_hv = !options->kernel_mode;
	attr->sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
	attr->inherit = options->reach != REACH_THREADS;
	attr->enable_on_exec = options->reach == REACH_FROM_EXEC;
}

static int open_timer(struct ring *ring, const struct sampler_options *options,
		      struct ring_target target)
{
	const size_t sample_words =
		TIMER_SAMPLE_WORDS + (size_t)__builtin_popcountll(options->register_mask);
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_TASK_CLOCK,
		.sample_period = options->period_ns,
		.sample_regs_user = options->register_mask,
	};

	set_common_attributes(&attr, options);
	if (options->register_mask)
		attr.sample_type |= PERF_SAMPLE_REGS_USER;
	/* A burst is read only at its end, so its ring holds all of it and nothing else. */
	attr.mmap = attr.mmap2 = attr.comm = attr.comm_exec = attr.task = target.limit == 0;
	if (target.limit > 0)
		target.bytes = (target.limit + 1) * sample_words * sizeof(uint64_t);
	else
		target.bytes = target.cpu < 0 ? SMALL_RING_BYTES : CPU_RING_BYTES;
	return ring_open(ring, &attr, target);
}

/* Asks for the least skid that the PMU offers. */
static int open_misses(struct ring *ring, const struct sampler_options *options, unsigned core_type,
		       struct ring_target target)
{
	struct perf_event_attr attr;
	int result = -EINVAL;

	event_to_attr(&attr, &options->miss_events[core_type], options->machine, core_type,
		      options->kernel_mode);
	set_common_attributes(&attr, options);
	attr.sample_period = MISS_PERIOD;
	target.bytes = SMALL_RING_BYTES;
	for (int precise = MOST_PRECISE; precise >= 0 && result < 0; precise--) {
		attr.precise_ip = (unsigned)precise & 3;
		result = ring_open(ring, &attr, target);
	}
	return result;
}

bool sampler_can_sample_misses(const struct sampler_options *options)
{
	struct sampler_options trial = *options;
	struct ring ring;

	trial.reach = REACH_THREADS;
	for (unsigned type = 0; type < options->machine->core_type_count; type++) {
		if (!options->miss_events[type].name[0] ||
		    open_misses(&ring, &trial, type, (struct ring_target){ .cpu = -1 }) < 0)
			return false;
		ring_close(&ring);
	}
	return true;
}

struct sampler *sampler_new(const struct sampler_options *options)
{
	struct sampler *sampler = xcalloc(1, sizeof(*sampler));

	sampler->options = *options;
	return sampler;
}

static void close_rings_from(struct sampler *sampler, size_t first)
{
	while (sampler->ring_count > first)
		ring_close(&sampler->rings[--sampler->ring_count]);
}

void sampler_free(struct sampler *sampler)
{
	close_rings_from(sampler, 0);
	free(sampler->rings);
	records_free(&sampler->queue);
	free(sampler);
}

/* Opens the timer, and the miss event of each core type that the target can run on. */
static int open_rings(struct sampler *sampler, struct ring_target target)
{
	const struct sampler_options *options = &sampler->options;
	const struct machine *machine = options->machine;
	int result = open_timer(ARRAY_PUSH(sampler->rings, sampler->ring_count), options, target);

	for (unsigned type = 0;
	     options->miss_events && result == 0 && type < machine->core_type_count; type++)
		if (target.cpu < 0 || machine->core_type_count == 1 ||
		    CPU_ISSET(target.cpu, &machine->core_types[type].cpus))
			result = open_misses(ARRAY_PUSH(sampler->rings, sampler->ring_count),
					     options, type, target);
	sampler->ring_count -= result < 0;
	return result;
}

static int open_rings_on_cpus(struct sampler *sampler, pid_t tid)
{
	cpu_set_t online;
	int result = 0;

	if (!sysfs_read_online_cpus(&online))
		for (unsigned cpu = 0; cpu < sampler->options.machine->cpu_count; cpu++)
			CPU_SET(cpu, &online);
	for (int cpu = 0; cpu < CPU_SETSIZE && result == 0; cpu++)
		if (CPU_ISSET(cpu, &online))
			result = open_rings(sampler, (struct ring_target){ tid, .cpu = cpu });
	return result;
}

int sampler_add_thread(struct sampler *sampler, pid_t tid, unsigned limit)
{
	const size_t old_count = sampler->ring_count;
	int result = 0;

	if (sampler->options.reach == REACH_THREADS) {
		for (size_t i = 0; i < old_count; i++)
			if (sampler->rings[i].target.tid == tid)
				return 0;
		result = open_rings(sampler, (struct ring_target){ tid, -1, .limit = limit });
	} else if (old_count == 0) {
		result = open_rings_on_cpus(sampler, tid);
	} else {
		for (size_t i = 0; i < old_count && result == 0; i++)
			result = ring_add_thread(&sampler->rings[i], tid);
	}
	if (result < 0)
		close_rings_from(sampler, old_count);
	return result;
}

void sampler_keep_threads(struct sampler *sampler, const pid_t *tids, size_t count)
{
	sampler_poll(sampler);
	for (size_t i = sampler->ring_count; i-- > 0;) {
		struct ring *ring = &sampler->rings[i];
		bool wanted = false;

		for (size_t j = 0; j < count; j++)
			wanted |= tids[j] == ring->target.tid;
		if (wanted)
			continue;
		sampler->closed_ns += ring_timer_ns(ring);
		ring_close(ring);
		*ring = sampler->rings[--sampler->ring_count];
	}
}

/* Returns whether the record is to be queued. */
static bool admit(struct sampler *sampler, const struct ring *ring, struct raw_record *raw)
{
	struct decoded_record record;

	if (!records_decode(raw, &record))
		return false;
	if (record.kind == DECODED_LOST) {
		sampler->lost += ring->layout.timer ? record.lost : 0;
		return false;
	}
	/* Side-band records get more room: without them, later samples would get stale names. */
	if (sampler->queue.count >= (record.kind == DECODED_SAMPLE ? 1 : 2) * MAX_QUEUED_RECORDS) {
		sampler->lost += record.sample.cpu_ns > 0;
		return false;
	}
	if (sampler->options.budget && ring->target.limit == 0 && record.kind == DECODED_SAMPLE)
		sampling_budget_charge(sampler->options.budget, 1);
	sampler->delivered_ns += record.sample.cpu_ns;
	raw->time_ns = record.sample.time_ns;
	sampler->latest_ns = MAX(sampler->latest_ns, raw->time_ns);
	return true;
}

void sampler_poll(struct sampler *sampler)
{
	for (size_t i = 0; i < sampler->ring_count; i++) {
		for (struct raw_record *raw; (raw = ring_read(&sampler->rings[i]));) {
			if (admit(sampler, &sampler->rings[i], raw))
				*ARRAY_PUSH(sampler->queue.list, sampler->queue.count) = raw;
			else
				free(raw);
		}
	}
}

static int by_time(const void *left, const void *right)
{
	const struct raw_record *const *a = left, *const *b = right;

	return COMPARE((*a)->time_ns, (*b)->time_ns);
}

/* While the rings are being emptied, code may be mapped on one CPU and sampled on another. A second
 * round collects every record from before the end of the first. */
struct records sampler_take(struct sampler *sampler)
{
	sampler_poll(sampler);

	const uint64_t complete_ns = sampler->latest_ns;

	sampler_poll(sampler);

	struct records taken = sampler->queue;

	sampler->queue = (struct records){ 0 };
	ARRAY_SORT(taken.list, taken.count, by_time);
	while (taken.count > 0 && taken.list[taken.count - 1]->time_ns > complete_ns)
		*ARRAY_PUSH(sampler->queue.list, sampler->queue.count) = taken.list[--taken.count];
	return taken;
}

struct sampler_totals sampler_totals(const struct sampler *sampler)
{
	uint64_t counted_ns = sampler->closed_ns;

	for (size_t i = 0; i < sampler->ring_count; i++)
		counted_ns += ring_timer_ns(&sampler->rings[i]);

	struct sampler_totals totals = {
		.elapsed = (double)counted_ns / SAMPLE_PERIOD_NS,
		.delivered = (double)sampler->delivered_ns / SAMPLE_PERIOD_NS,
		.lost = (double)sampler->lost,
	};
	const double lost_time =
		totals.lost * (double)sampler->options.period_ns / SAMPLE_PERIOD_NS;

	/* Without kernel mode the timer still runs in the kernel, but gives no samples there. */
	if (!sampler->options.kernel_mode)
		totals.unsampled = fmax(floor(totals.elapsed) - totals.delivered - lost_time, 0);
	return totals;
}
