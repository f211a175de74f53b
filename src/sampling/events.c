/* Opens the timers, miss events and rings that a target needs, and adjusts them. */
#include "events.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "stalltop/base/clock.h"
#include "stalltop/perf/pmu.h"
#include "stalltop/proc/system.h"

/* A prime, so that it does not alias with a loop. A thread that misses all the time gives from
 * 1,000 to 10,000 samples a second. */
#define MISS_PERIOD 10007
#define MISS_SAMPLES_PER_S 10000
#define MOST_PRECISE 2

/* This fits in the 516 KiB for each CPU that any user may lock. */
#define LARGEST_RING_BYTES (256 * KIB)
/* The rings that inherited events share are sized to add up to this, within the limits. */
#define SHARED_RINGS_BYTES (2 * MIB)
#define SMALLEST_SHARED_RING_BYTES (32 * KIB)

/* A sample has a header, five fields and the ABI word, besides its registers. */
#define SAMPLE_WORDS 7
/* A call chain in the kernel is seldom longer on average. */
#define CALLCHAIN_WORDS 16

/* A new ring has room for this many times the records that are expected between two polls. */
#define RING_HEADROOM 2

/* Opening an inherited timer again leaves the present children without, so it waits for this ratio.
 */
#define PERIOD_MISMATCH 4

static void set_common_attributes(struct perf_event_attr *attr,
				  const struct sampler_options *options, bool inherit)
{
	attr->size = sizeof(*attr);
	attr->exclude_kernel = attr->exclude_hv = !options->kernel_mode;
	attr->sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID |
			    PERF_SAMPLE_CPU | (options->register_mask ? PERF_SAMPLE_REGS_USER : 0);
	attr->sample_regs_user = options->register_mask;
	attr->sample_type |= options->kernel_mode ? PERF_SAMPLE_CALLCHAIN : 0;
	attr->exclude_callchain_user = 1;
	attr->disabled = attr->sample_id_all = 1;
	attr->inherit = inherit;
	attr->enable_on_exec = inherit && options->from_exec;
}

/* Returns what the event is expected to write between two polls. */
static size_t expected_bytes(const struct sampling_event *event,
			     const struct sampler_options *options,
			     const struct sampling_target *target)
{
	const bool chains = options->kernel_mode && event->role == EVENT_TIMER;
	const size_t words = SAMPLE_WORDS + (size_t)__builtin_popcountll(options->register_mask) +
			     (chains ? CALLCHAIN_WORDS : 0);
	const double rate = event->role == EVENT_MISSES ? MISS_SAMPLES_PER_S
							: 1 / ns_to_seconds(target->period_ns);
	const double samples = target->busy_share * rate * SAMPLER_POLL_MS / 1000;

	return (size_t)fmin(samples * (double)(words * sizeof(uint64_t)),
			    (double)LARGEST_RING_BYTES / RING_HEADROOM);
}

/* Takes over `event.fd`, and gives the event a ring of its own unless `owner_fd` is not -1. */
static int add_event(struct sampling_events *events, struct sampling_event event,
		     const struct perf_event_attr *attr, size_t bytes, int owner_fd)
{
	int result = event.fd < 0 ? event.fd : 0;

	if (result == 0 &&
	    (ioctl(event.fd, PERF_EVENT_IOC_ID, &event.id) < 0 ||
	     (owner_fd >= 0 && ioctl(event.fd, PERF_EVENT_IOC_SET_OUTPUT, owner_fd) < 0)))
		result = -errno;
	if (result == 0 && owner_fd < 0)
		result = ring_map(&event.ring, event.fd, attr, bytes);
	if (result < 0 && event.fd >= 0)
		close(event.fd);
	if (result < 0)
		return result;
	if (event.role != EVENT_RING_OWNER && !event.target.paused && !attr->enable_on_exec)
		ioctl(event.fd, PERF_EVENT_IOC_ENABLE, 0);
	*ARRAY_PUSH(events->list, events->count) = event;
	return 0;
}

/* Returns the descriptor that owns the CPU's shared ring, or -errno. */
static int get_ring_owner(struct sampling_events *events, int cpu, int cpu_count)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY };
	size_t bytes = LARGEST_RING_BYTES;

	for (size_t i = 0; i < events->count; i++)
		if (events->list[i].role == EVENT_RING_OWNER && events->list[i].cpu == cpu)
			return events->list[i].fd;
	while (bytes > SMALLEST_SHARED_RING_BYTES && bytes * (size_t)cpu_count > SHARED_RINGS_BYTES)
		bytes /= 2;
	set_common_attributes(&attr, &events->options, false);

	const struct sampling_event owner = { perf_open(&attr, 0, cpu, -1),
					      .role = EVENT_RING_OWNER, .cpu = cpu };
	const int result = add_event(events, owner, &attr, bytes, -1);

	return result < 0 ? result : owner.fd;
}

/* Asks for the least skid that the PMU offers. Returns a descriptor or -errno. */
static int open_misses(struct perf_event_attr *attr, const struct sampler_options *options,
		       unsigned core_type, const struct sampling_target *target, int cpu)
{
	int fd = -EINVAL;

	event_to_attr(attr, &options->miss_events[core_type], options->machine, core_type,
		      options->kernel_mode);
	set_common_attributes(attr, options, target->scope == SCOPE_INHERITED);
	/* It may share a ring with a timer, so it keeps the field, but empty. */
	attr->exclude_callchain_kernel = 1;
	attr->sample_period = MISS_PERIOD;
	/* Without a count here, Intel's driver holds precise samples back until the task is
	 * switched out, and then writes more than the ring holds. The ring is polled, so none need
	 * wake us. */
	attr->wakeup_events = INT32_MAX;
	for (int precise = MOST_PRECISE; precise >= 0 && fd < 0; precise--) {
		attr->precise_ip = (unsigned)precise & 3;
		fd = perf_open(attr, target->scope == SCOPE_CPU ? -1 : target->id, cpu, -1);
	}
	return fd;
}

bool sampler_can_sample_misses(const struct sampler_options *options)
{
	const struct sampling_target self = { .scope = SCOPE_THREAD };
	struct perf_event_attr attr;

	for (unsigned type = 0; type < options->machine->core_type_count; type++) {
		const int fd = options->miss_events[type].name[0]
				       ? open_misses(&attr, options, type, &self, -1)
				       : -ENOENT;

		if (fd < 0)
			return false;
		close(fd);
	}
	return true;
}

/* Opens the timer, and the miss event of each core type that the target can run on there. */
static int open_on_cpu(struct sampling_events *events, const struct sampling_target *target,
		       int cpu, int owner_fd)
{
	const struct sampler_options *options = &events->options;
	const struct machine *machine = options->machine;
	const bool whole_cpu = target->scope == SCOPE_CPU;
	struct sampling_event event = { .role = EVENT_TIMER, .cpu = cpu, .target = *target };
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.config = whole_cpu ? PERF_COUNT_SW_CPU_CLOCK : PERF_COUNT_SW_TASK_CLOCK,
		.sample_period = target->period_ns,
		.exclude_idle = whole_cpu,
	};

	set_common_attributes(&attr, options, target->scope == SCOPE_INHERITED);
	attr.comm = attr.comm_exec = attr.task = 1;
	attr.mmap = attr.mmap2 = options->mappings;
	event.fd = perf_open(&attr, whole_cpu ? -1 : target->id, cpu, -1);

	int result = add_event(events, event, &attr,
			       RING_HEADROOM * expected_bytes(&event, options, target), owner_fd);

	event.role = EVENT_MISSES;
	for (unsigned type = 0;
	     options->miss_events && result == 0 && type < machine->core_type_count; type++) {
		if (cpu >= 0 && machine->core_type_count > 1 &&
		    !CPU_ISSET(cpu, &machine->core_types[type].cpus))
			continue;
		event.fd = open_misses(&attr, options, type, target, cpu);
		result = add_event(events, event, &attr, expected_bytes(&event, options, target),
				   owner_fd);
	}
	return result;
}

static int open_on_all_cpus(struct sampling_events *events, const struct sampling_target *target)
{
	const cpu_set_t *avoided = events->options.avoided;
	cpu_set_t online;
	int result = 0;

	if (!sysfs_read_online_cpus(&online))
		for (unsigned cpu = 0; cpu < events->options.machine->cpu_count; cpu++)
			CPU_SET(cpu, &online);
	for (int cpu = 0; cpu < CPU_SETSIZE && result == 0; cpu++) {
		if (!CPU_ISSET(cpu, &online) || (avoided && CPU_ISSET(cpu, avoided)))
			continue;

		const int owner_fd = get_ring_owner(events, cpu, CPU_COUNT(&online));

		result = owner_fd < 0 ? owner_fd : open_on_cpu(events, target, cpu, owner_fd);
	}
	return result;
}

int events_open(struct sampling_events *events, const struct sampling_target *target)
{
	const size_t old_count = events->count;
	const int result = target->scope == SCOPE_INHERITED
				   ? open_on_all_cpus(events, target)
				   : open_on_cpu(events, target,
						 target->scope == SCOPE_CPU ? target->id : -1, -1);

	while (result < 0 && events->count > old_count)
		events_close(events, &events->list[--events->count]);
	return result;
}

bool event_suits(const struct sampling_events *events, const struct sampling_event *event,
		 const struct sampling_target *target)
{
	const uint64_t old_ns = event->target.period_ns, new_ns = target->period_ns;

	if (!event->ring.header)
		return new_ns < PERIOD_MISMATCH * old_ns && old_ns < PERIOD_MISMATCH * new_ns;
	return expected_bytes(event, &events->options, target) <= event->ring.data_bytes;
}

void events_read_timer(struct sampling_events *events, struct sampling_event *event)
{
	uint64_t count;

	if (event->role != EVENT_TIMER || read(event->fd, &count, sizeof(count)) <= 0)
		return;
	events->elapsed_ns += (double)(count - event->counted_ns) * event->target.scale;
	event->counted_ns = count;
}

void events_update(struct sampling_events *events, struct sampling_event *event,
		   const struct sampling_target *target)
{
	struct sampling_target wanted = *target;

	if (wanted.period_ns != event->target.period_ns && event->role == EVENT_TIMER &&
	    /* A new period would not reach the tasks that have inherited the old one. */
	    (wanted.scope == SCOPE_INHERITED ||
	     ioctl(event->fd, PERF_EVENT_IOC_PERIOD, &wanted.period_ns) < 0))
		wanted.period_ns = event->target.period_ns;
	if (wanted.paused != event->target.paused)
		ioctl(event->fd, wanted.paused ? PERF_EVENT_IOC_DISABLE : PERF_EVENT_IOC_ENABLE, 0);

	const bool restarts = wanted.period_ns != event->target.period_ns ||
			      wanted.inferred_pid != event->target.inferred_pid;

	if (restarts || wanted.scale != event->target.scale)
		events_read_timer(events, event);
	if (restarts) {
		event->expired_ns = event->counted_ns;
		event->records = 0;
	}
	event->target = wanted;
}

void events_close(struct sampling_events *events, struct sampling_event *event)
{
	events_read_timer(events, event);
	ring_unmap(&event->ring);
	close(event->fd);
}

static int compare_with_id(const void *id, const void *event)
{
	return COMPARE(*(const uint64_t *)id, ((const struct sampling_event *)event)->id);
}

struct sampling_event *events_find(const struct sampling_events *events, uint64_t id)
{
	return events->count > 0 ? bsearch(&id, events->list, events->count, sizeof(*events->list),
					   compare_with_id)
				 : NULL;
}
