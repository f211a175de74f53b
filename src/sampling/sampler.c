/* Keeps a sampler's events in step with its targets, and weighs and queues their records. */
#include "stalltop/sampling/sampler.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "events.h"
#include "kernel_classifier.h"
#include "stalltop/base/memory.h"

/* About 25 MiB: the samples of 16 busy threads while their reader hangs for 6 seconds. */
#define MAX_QUEUED_RECORDS 100000

/* For one timer at one time. Past this number, each stands for more. */
#define MAX_INFERRED_SAMPLES 250

#define COVERAGE_SLOTS 1024

/* The target whose samples of a thread are kept. */
struct thread_coverage {
	pid_t tid;
	enum sampling_scope scope;
	int id;
};

struct sampler {
	struct sampling_events events;
	struct records queue;
	uint64_t latest_ns; /* The time of the newest record so far. */
	/* What the timer samples stand for: all that came, and those that were no duplicates. */
	double delivered_ns, unique_ns;
	uint64_t delivered, lost;
	struct thread_coverage coverage[COVERAGE_SLOTS]; /* A cache, indexed by thread. */
	struct kernel_classifier classifier;
};

struct sampler *sampler_new(const struct sampler_options *options)
{
	struct sampler *sampler = xcalloc(1, sizeof(*sampler));

	sampler->events.options = *options;
	return sampler;
}

void sampler_free(struct sampler *sampler)
{
	if (!sampler)
		return;
	while (sampler->events.count > 0)
		events_close(&sampler->events, &sampler->events.list[--sampler->events.count]);
	free(sampler->events.list);
	records_free(&sampler->queue);
	free(sampler);
}

struct target_entry {
	struct sampling_target *target;
	bool open, unsuited;
};

static int compare_targets(const void *left, const void *right)
{
	const struct sampling_target *a = ((const struct target_entry *)left)->target;
	const struct sampling_target *b = ((const struct target_entry *)right)->target;

	return a->scope != b->scope ? COMPARE(a->scope, b->scope) : COMPARE(a->id, b->id);
}

static struct target_entry *find_entry(struct target_entry *entries, size_t count,
				       struct sampling_target *target)
{
	return bsearch(&(struct target_entry){ .target = target }, entries, count, sizeof(*entries),
		       compare_targets);
}

/* Updates the events whose targets are among the entries, and closes the others. */
static void review_events(struct sampler *sampler, struct target_entry *entries, size_t count)
{
	struct sampling_events *events = &sampler->events;
	const bool any_inherited = count > 0 && entries[count - 1].target->scope == SCOPE_INHERITED;
	size_t kept = 0;

	for (size_t i = 0; i < events->count; i++) {
		struct sampling_event *event = &events->list[i];
		struct target_entry *entry = find_entry(entries, count, &event->target);

		if (entry && event->role != EVENT_RING_OWNER)
			entry->unsuited |= !event_suits(events, event, entry->target);
	}
	for (size_t i = 0; i < events->count; i++) {
		struct sampling_event *event = &events->list[i];
		const bool owner = event->role == EVENT_RING_OWNER;
		struct target_entry *entry =
			owner ? NULL : find_entry(entries, count, &event->target);

		if (owner ? !any_inherited : !entry || entry->unsuited) {
			events_close(events, event);
			continue;
		}
		if (entry) {
			entry->open = true;
			events_update(events, event, entry->target);
		}
		events->list[kept++] = *event;
	}
	if (kept < events->count)
		memset(sampler->coverage, 0, sizeof(sampler->coverage));
	events->count = kept;
}

void sampler_set_targets(struct sampler *sampler, struct sampling_target *targets, size_t count)
{
	struct target_entry *entries = xcalloc(count + 1, sizeof(*entries));

	for (size_t i = 0; i < count; i++)
		entries[i].target = &targets[i];
	ARRAY_SORT(entries, count, compare_targets);
	/* The samples so far have to be weighed by the old periods and scales. */
	sampler_poll(sampler);
	review_events(sampler, entries, count);
	for (size_t i = 0; i < count; i++) {
		struct target_entry *entry = find_entry(entries, count, &targets[i]);

		if (!entry->open && targets[i].result == 0)
			targets[i].result = events_open(&sampler->events, &targets[i]);
		entry->open = targets[i].result == 0;
	}
	free(entries);
}

/* A thread may have a timer of its own, and inherited ones besides. An inherited one wins, since
 * it covers the thread's siblings too, for which a proxy would stand a second time. */
static bool is_duplicate(struct sampler *sampler, pid_t tid, const struct sampling_target *target)
{
	struct thread_coverage *coverage = &sampler->coverage[(unsigned)tid % COVERAGE_SLOTS];

	if (target->scope == SCOPE_CPU)
		return false;
	if (coverage->tid != tid || coverage->scope < target->scope)
		*coverage = (struct thread_coverage){ tid, target->scope, target->id };
	return coverage->scope != target->scope || coverage->id != target->id;
}

/* Sets what the sample stands for. Returns false if it is to be dropped. */
static bool weigh(struct sampler *sampler, const struct sample *sample, struct raw_record *raw)
{
	struct sampling_event *event = events_find(&sampler->events, sample->event_id);

	/* A task in another PID namespace has no ID here. */
	if (!event || sample->pid <= 0)
		return false;

	const struct sampling_target *target = &event->target;
	const bool timer = event->role == EVENT_TIMER;
	const bool unique = !is_duplicate(sampler, sample->tid, target);

	raw->weight = (struct sample_weight){
		.cpu_ns = timer ? (double)target->period_ns * target->scale : 0,
		.misses = timer ? 0 : target->scale,
		.paused_share = target->paused_share,
		.kernel_mode = sampler->events.options.kernel_mode,
		.proxy = target->proxy,
		.user_only = !sampler->events.options.kernel_mode && !target->inferred_pid,
	};
	if (timer && sample->callchain) {
		const bool needed =
			kernel_map_is_needed(&sampler->classifier, sample, raw->weight.cpu_ns);

		raw->kernel_path = kernel_classify(&sampler->classifier,
						   kernel_map_of_machine(needed), sample);
	}
	event->records++;
	event->last_cpu = sample->cpu;
	sampler->delivered += timer;
	sampler->delivered_ns += raw->weight.cpu_ns;
	sampler->unique_ns += unique ? raw->weight.cpu_ns : 0;
	return unique;
}

/* Returns whether the record is to be queued. */
static bool admit(struct sampler *sampler, struct raw_record *raw)
{
	struct decoded_record record;

	if (!records_decode(raw, &record))
		return false;
	if (record.kind == DECODED_LOST) {
		struct sampling_event *event =
			events_find(&sampler->events, record.sample.event_id);

		if (event)
			event->records += record.lost;
		sampler->lost += record.lost;
		return false;
	}
	/* Side-band records get more room: without them, later samples would get stale names. */
	if (sampler->queue.count >= (record.kind == DECODED_SAMPLE ? 1 : 2) * MAX_QUEUED_RECORDS) {
		sampler->lost++;
		return false;
	}
	if (record.kind == DECODED_SAMPLE && !weigh(sampler, &record.sample, raw))
		return false;
	/* The ID may have been used before. */
	if (record.kind == DECODED_FORK)
		sampler->coverage[(unsigned)record.sample.tid % COVERAGE_SLOTS].tid = 0;
	raw->time_ns = record.sample.time_ns;
	sampler->latest_ns = MAX(sampler->latest_ns, raw->time_ns);
	return true;
}

void sampler_poll(struct sampler *sampler)
{
	for (size_t i = 0; i < sampler->events.count; i++) {
		for (struct raw_record *raw; (raw = ring_read(&sampler->events.list[i].ring));) {
			if (admit(sampler, raw))
				*ARRAY_PUSH(sampler->queue.list, sampler->queue.count) = raw;
			else
				free(raw);
		}
	}
}

static void queue_kernel_sample(struct sampler *sampler, const struct sampling_event *event,
				double periods)
{
	const struct sampling_target *target = &event->target;
	const struct {
		struct perf_event_header header;
		uint32_t pid, tid, cpu, reserved;
	} record = { { PERF_RECORD_SAMPLE, PERF_RECORD_MISC_KERNEL, sizeof(record) },
		     (uint32_t)target->inferred_pid,
		     (uint32_t)target->id,
		     event->last_cpu,
		     0 };
	struct raw_record *raw = xcalloc(1, sizeof(*raw) + sizeof(record));

	raw->layout.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_CPU;
	raw->weight.cpu_ns = periods * (double)target->period_ns * target->scale;
	raw->weight.proxy = target->proxy;
	memcpy(raw->words, &record, sizeof(record));
	*ARRAY_PUSH(sampler->queue.list, sampler->queue.count) = raw;
}

static void infer_kernel_time(struct sampler *sampler, struct sampling_event *event)
{
	const uint64_t periods = (event->counted_ns - event->expired_ns) / event->target.period_ns;
	const uint64_t explained = MIN(periods, event->records);
	const uint64_t missing = periods - explained, samples = MIN(missing, MAX_INFERRED_SAMPLES);

	event->expired_ns += periods * event->target.period_ns;
	event->records -= explained;
	if (samples == 0 || is_duplicate(sampler, event->target.id, &event->target))
		return;
	for (uint64_t i = 0; i < samples; i++)
		queue_kernel_sample(sampler, event, (double)missing / (double)samples);
}

/* The timers are read before the rings, so that no sample is missing merely for being late. */
void sampler_infer_kernel_time(struct sampler *sampler)
{
	struct sampling_events *events = &sampler->events;

	if (events->options.kernel_mode)
		return;
	for (size_t i = 0; i < events->count; i++)
		if (events->list[i].target.inferred_pid)
			events_read_timer(events, &events->list[i]);
	sampler_poll(sampler);
	for (size_t i = 0; i < events->count; i++)
		if (events->list[i].target.inferred_pid && events->list[i].role == EVENT_TIMER)
			infer_kernel_time(sampler, &events->list[i]);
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

struct sampler_totals sampler_totals(struct sampler *sampler)
{
	struct sampling_events *events = &sampler->events;

	for (size_t i = 0; i < events->count; i++)
		events_read_timer(events, &events->list[i]);

	const bool any = sampler->delivered > 0;
	const double unique = any ? sampler->unique_ns / sampler->delivered_ns : 1;
	const double mean_ns = any ? sampler->delivered_ns / (double)sampler->delivered : 0;
	/* A lost sample is not time in the kernel, nor is the period that is under way. */
	const double missing_ns =
		events->elapsed_ns - sampler->delivered_ns - (double)(sampler->lost + 1) * mean_ns;

	/* Without kernel mode the timer still runs in the kernel, but gives no samples there. */
	return (struct sampler_totals){
		.elapsed_ns = unique * events->elapsed_ns,
		.unsampled_ns = events->options.kernel_mode ? 0 : unique * fmax(missing_ns, 0),
		.lost = sampler->lost,
	};
}
