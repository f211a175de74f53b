/* The thread that paces the monitor, and the source through which it is reached. */
#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "collector.h"
#include "stalltop/base/clock.h"
#include "stalltop/base/thread.h"

#define CLOSING_PATIENCE_S 2

/* Before the first interval, two short looks find out who runs: the first finds the processes, and
 * the second their threads. Each is longer than the period of most timers. */
#define LOOK_NS (110 * NS_PER_MS)
#define LOOKS 2

/* CPU clocks lag by up to a tick, which would swamp anything shorter. */
#define SHORTEST_INTERVAL_NS (100 * NS_PER_MS)

/* The part of each interval in which the always-on group has the PMU to itself. */
#define STAGE_ONE_PERCENT 60

struct collector {
	struct source source;
	struct collect_options options;
	pthread_t thread;

	pthread_mutex_t lock;
	pthread_cond_t changed;
	struct demand demand;
	const struct snapshot *published;
	bool started, hurried, closing;
	struct error failure; /* Of the start. */
};

/* What the thread is working to. Only it looks here. */
struct pace {
	struct monitor *monitor;
	struct demand demand;
	uint64_t began_ns, scanned_ns, ticked_ns;
	bool first, looking_closer;
};

/* Whether the counters that were placed for one demand serve the other too. */
static bool same_counters(const struct demand *a, const struct demand *b)
{
	return a->threads == b->threads && a->cpus == b->cpus && a->kernel_mode == b->kernel_mode &&
	       a->events == b->events && task_filter_equal(&a->filter, &b->filter);
}

/* With the lock held. Returns whether the time has come; if not, something else has changed. */
static bool wait_until(struct collector *collector, uint64_t deadline_ns)
{
	const struct timespec deadline = ns_to_timespec(deadline_ns);

	return pthread_cond_timedwait(&collector->changed, &collector->lock, &deadline) ==
	       ETIMEDOUT;
}

static uint64_t interval_ns(const struct collector *collector, const struct pace *pace)
{
	const uint64_t first_ns = collector->options.first_interval_ns;
	const uint64_t usual_ns = collector->demand.interval_ns;

	if (collector->hurried)
		return SHORTEST_INTERVAL_NS;
	return pace->first && first_ns > 0 && first_ns < usual_ns ? first_ns : usual_ns;
}

enum step {
	STEP_TICK,
	STEP_LOOK_CLOSER,
	STEP_PUBLISH,
	STEP_MOVE_COUNTERS,
	STEP_CLOSE
};

/* With the lock held. */
static enum step next_step(const struct collector *collector, const struct pace *pace,
			   uint64_t *when_ns)
{
	const uint64_t length_ns = interval_ns(collector, pace);
	const uint64_t tick_ns = monitor_tick_ns(pace->monitor, &collector->demand);
	const bool look = !pace->looking_closer && monitor_can_look_closer(pace->monitor);

	*when_ns = 0;
	if (collector->closing)
		return STEP_CLOSE;
	if (!same_counters(&collector->demand, &pace->demand))
		return STEP_MOVE_COUNTERS;

	/* The tasks that a slow scan read last still get half an interval. */
	const uint64_t began_ns = pace->scanned_ns - pace->began_ns > length_ns / 2
					  ? pace->scanned_ns - length_ns / 2
					  : pace->began_ns;

	*when_ns = began_ns + (look ? length_ns * STAGE_ONE_PERCENT / 100 : length_ns);
	if (tick_ns > 0 && pace->ticked_ns + tick_ns < *when_ns) {
		*when_ns = pace->ticked_ns + tick_ns;
		return STEP_TICK;
	}
	return look ? STEP_LOOK_CLOSER : STEP_PUBLISH;
}

/* Nothing is done while the last snapshot waits to be taken. */
static enum step wait_for_step(struct collector *collector, struct pace *pace)
{
	uint64_t when_ns;
	enum step step;

	pthread_mutex_lock(&collector->lock);
	for (;;) {
		step = next_step(collector, pace, &when_ns);
		if (collector->published && step != STEP_CLOSE)
			pthread_cond_wait(&collector->changed, &collector->lock);
		else if (clock_now_ns() < when_ns)
			wait_until(collector, when_ns);
		else
			break;
	}
	pace->demand = collector->demand;
	if (step == STEP_PUBLISH || step == STEP_MOVE_COUNTERS)
		collector->hurried = false;
	pthread_mutex_unlock(&collector->lock);
	return step;
}

static struct snapshot *turn_interval(struct pace *pace, bool first)
{
	pace->began_ns = pace->ticked_ns = clock_now_ns();
	pace->first = first;
	pace->looking_closer = false;

	struct snapshot *snapshot = monitor_sample(pace->monitor, &pace->demand);

	pace->scanned_ns = clock_now_ns();
	return snapshot;
}

static void begin_afresh(struct pace *pace)
{
	snapshot_release(turn_interval(pace, true));
	monitor_adjust(pace->monitor, &pace->demand);
}

static void look_around(struct collector *collector, struct pace *pace)
{
	for (int look = 0; look < LOOKS; look++) {
		const uint64_t deadline_ns = clock_now_ns() + LOOK_NS;

		pthread_mutex_lock(&collector->lock);
		while (!collector->closing && !wait_until(collector, deadline_ns))
			continue;
		pthread_mutex_unlock(&collector->lock);
		begin_afresh(pace);
	}
}

static void publish_interval(struct collector *collector, struct pace *pace)
{
	const struct snapshot *snapshot = turn_interval(pace, false);

	pthread_mutex_lock(&collector->lock);
	collector->published = snapshot;
	eventfd_write(collector->source.fd, 1);
	pthread_mutex_unlock(&collector->lock);
	monitor_adjust(pace->monitor, &pace->demand);
}

static void run_intervals(struct collector *collector, struct pace *pace)
{
	for (;;) {
		switch (wait_for_step(collector, pace)) {
		case STEP_TICK:
			pace->ticked_ns = clock_now_ns();
			monitor_tick(pace->monitor, &pace->demand);
			break;
		case STEP_LOOK_CLOSER:
			pace->looking_closer = true;
			monitor_look_closer(pace->monitor, &pace->demand);
			break;
		case STEP_PUBLISH:
			publish_interval(collector, pace);
			break;
		case STEP_MOVE_COUNTERS:
			begin_afresh(pace);
			look_around(collector, pace);
			break;
		case STEP_CLOSE:
			return;
		}
	}
}

static void *collector_main(void *argument)
{
	struct collector *collector = argument;
	struct pace pace = { .demand = collector->demand };
	const bool launching = collector->options.launched != 0;

	pace.monitor = monitor_new(&collector->options, &pace.demand, &collector->failure);
	if (pace.monitor && launching)
		begin_afresh(&pace);

	pthread_mutex_lock(&collector->lock);
	collector->started = true;
	pthread_cond_broadcast(&collector->changed);
	pthread_mutex_unlock(&collector->lock);
	if (!pace.monitor)
		return NULL;

	/* A launched command is counted from its first instruction, so there is no time to look. */
	if (!launching) {
		begin_afresh(&pace);
		look_around(collector, &pace);
	}
	run_intervals(collector, &pace);
	monitor_free(pace.monitor);
	return NULL;
}

static struct collector *lock_collector(struct source *source)
{
	struct collector *collector = (struct collector *)source;

	pthread_mutex_lock(&collector->lock);
	return collector;
}

static void unlock_and_wake(struct collector *collector)
{
	pthread_mutex_unlock(&collector->lock);
	pthread_cond_broadcast(&collector->changed);
}

static const struct snapshot *take(struct source *source)
{
	struct collector *collector = lock_collector(source);
	const struct snapshot *snapshot = collector->published;
	eventfd_t ignored;

	collector->published = NULL;
	eventfd_read(source->fd, &ignored);
	unlock_and_wake(collector);
	return snapshot;
}

static void set_demand(struct source *source, const struct demand *demand)
{
	struct collector *collector = lock_collector(source);
	const bool urgent =
		demand->interval_ns != collector->demand.interval_ns ||
		task_id_compare(&demand->inspected, &collector->demand.inspected) != 0 ||
		!same_counters(demand, &collector->demand);

	collector->demand = *demand;
	if (urgent)
		unlock_and_wake(collector);
	else
		pthread_mutex_unlock(&collector->lock);
}

static void hurry(struct source *source)
{
	struct collector *collector = lock_collector(source);

	collector->hurried = true;
	unlock_and_wake(collector);
}

static void collector_free(struct collector *collector)
{
	snapshot_release(collector->published);
	if (collector->source.fd >= 0)
		close(collector->source.fd);
	pthread_cond_destroy(&collector->changed);
	pthread_mutex_destroy(&collector->lock);
	free(collector);
}

/* Another process can hold a read of its files in /proc, or of a FUSE file, for as long as it
 * likes. The clock is the wall's, as only glibc 2.31 and later can join by another. */
static bool close_collector(struct source *source)
{
	struct collector *collector = lock_collector(source);
	struct timespec deadline;

	collector->closing = true;
	unlock_and_wake(collector);
	clock_gettime(CLOCK_REALTIME, &deadline);
	deadline.tv_sec += CLOSING_PATIENCE_S;
	if (pthread_timedjoin_np(collector->thread, NULL, &deadline) != 0)
		return false;
	collector_free(collector);
	return true;
}

struct source *collect_open(const struct collect_options *options, const struct demand *demand,
			    struct error *err)
{
	struct collector *collector = xcalloc(1, sizeof(*collector));

	collector->options = *options;
	collector->demand = *demand;
	pthread_mutex_init(&collector->lock, NULL);
	condition_init(&collector->changed);
	collector->source = (struct source){ eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), take,
					     set_demand, hurry, close_collector };

	const int cause = collector->source.fd < 0 ? errno
						   : thread_start(&collector->thread, NULL,
								  collector_main, collector);

	if (cause) {
		error_set(err, -cause, "cannot start the collector: %s", strerror(cause));
		collector_free(collector);
		return NULL;
	}

	pthread_mutex_lock(&collector->lock);
	while (!collector->started)
		pthread_cond_wait(&collector->changed, &collector->lock);
	pthread_mutex_unlock(&collector->lock);

	if (collector->failure.code < 0) {
		*err = collector->failure;
		pthread_join(collector->thread, NULL);
		collector_free(collector);
		return NULL;
	}
	return &collector->source;
}
