/* The thread that paces the collector, and the source through which it is reached. */
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "collector.h"
#include "stalltop/base/clock.h"
#include "stalltop/base/thread.h"
#include "stalltop/proc/task.h"

#define CLOSE_TIMEOUT_S 2

/* Before the first interval, two short ones find out who runs: the first finds the processes, and
 * the second their threads. Each is longer than the period of most timers. */
#define WARM_UP_NS (110 * NS_PER_MS)
#define WARM_UPS 2

/* CPU clocks lag by up to a tick, which would swamp anything shorter. */
#define SHORTEST_INTERVAL_NS (100 * NS_PER_MS)

/* The part of each interval in which the always-on group has the PMU to itself. */
#define ALWAYS_ON_PERCENT 60

struct collector_thread {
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

/* The schedule of the current interval. Only the collector's thread uses it. */
struct pace {
	struct collector *collector;
	struct demand demand;
	uint64_t began_ns, scanned_ns, ticked_ns;
	bool first, drilling_down;
};

/* With the lock held. Returns whether the time has come; if not, something else has changed. */
static bool wait_until(struct collector_thread *thread, uint64_t deadline_ns)
{
	const struct timespec deadline = ns_to_timespec(deadline_ns);

	return pthread_cond_timedwait(&thread->changed, &thread->lock, &deadline) == ETIMEDOUT;
}

static uint64_t interval_ns(const struct collector_thread *thread, const struct pace *pace)
{
	const uint64_t first_ns = thread->options.first_interval_ns;
	const uint64_t usual_ns = thread->demand.interval_ns;

	if (thread->hurried)
		return SHORTEST_INTERVAL_NS;
	return pace->first && first_ns > 0 && first_ns < usual_ns ? first_ns : usual_ns;
}

enum collector_step {
	STEP_TICK,
	STEP_DRILL_DOWN,
	STEP_PUBLISH,
	STEP_MOVE_COUNTERS,
	STEP_CLOSE
};

/* With the lock held. */
static enum collector_step next_step(const struct collector_thread *thread, const struct pace *pace,
				     uint64_t *when_ns)
{
	const uint64_t length_ns = interval_ns(thread, pace);
	const uint64_t tick_ns = collector_tick_ns(pace->collector, &thread->demand);
	const bool drill_down = !pace->drilling_down && collector_can_drill_down(pace->collector);

	*when_ns = 0;
	if (thread->closing)
		return STEP_CLOSE;
	if (demand_compare(&pace->demand, &thread->demand).moves_counters)
		return STEP_MOVE_COUNTERS;

	/* The tasks that a slow scan read last still get half an interval. */
	const uint64_t began_ns = pace->scanned_ns - pace->began_ns > length_ns / 2
					  ? pace->scanned_ns - length_ns / 2
					  : pace->began_ns;

	*when_ns = began_ns + (drill_down ? length_ns * ALWAYS_ON_PERCENT / 100 : length_ns);
	if (tick_ns > 0 && pace->ticked_ns + tick_ns < *when_ns) {
		*when_ns = pace->ticked_ns + tick_ns;
		return STEP_TICK;
	}
	return drill_down ? STEP_DRILL_DOWN : STEP_PUBLISH;
}

/* Nothing is done while the last snapshot waits to be taken. */
static enum collector_step wait_for_step(struct collector_thread *thread, struct pace *pace)
{
	uint64_t when_ns;
	enum collector_step step;

	pthread_mutex_lock(&thread->lock);
	for (;;) {
		step = next_step(thread, pace, &when_ns);
		if (thread->published && step != STEP_CLOSE)
			pthread_cond_wait(&thread->changed, &thread->lock);
		else if (clock_now_ns() < when_ns)
			wait_until(thread, when_ns);
		else
			break;
	}
	pace->demand = thread->demand;
	if (step == STEP_PUBLISH || step == STEP_MOVE_COUNTERS)
		thread->hurried = false;
	pthread_mutex_unlock(&thread->lock);
	return step;
}

static struct snapshot *end_interval(struct pace *pace, bool first)
{
	pace->began_ns = pace->ticked_ns = clock_now_ns();
	pace->first = first;
	pace->drilling_down = false;

	struct snapshot *snapshot = collector_sample(pace->collector, &pace->demand);

	pace->scanned_ns = clock_now_ns();
	return snapshot;
}

static void discard_interval(struct pace *pace)
{
	snapshot_release(end_interval(pace, true));
	collector_adjust(pace->collector, &pace->demand);
}

static void warm_up(struct collector_thread *thread, struct pace *pace)
{
	for (int i = 0; i < WARM_UPS; i++) {
		const uint64_t deadline_ns = clock_now_ns() + WARM_UP_NS;

		pthread_mutex_lock(&thread->lock);
		while (!thread->closing && !wait_until(thread, deadline_ns))
			continue;
		pthread_mutex_unlock(&thread->lock);
		discard_interval(pace);
	}
}

static void publish_interval(struct collector_thread *thread, struct pace *pace)
{
	const struct snapshot *snapshot = end_interval(pace, false);

	pthread_mutex_lock(&thread->lock);
	thread->published = snapshot;
	eventfd_write(thread->source.fd, 1);
	pthread_mutex_unlock(&thread->lock);
	collector_adjust(pace->collector, &pace->demand);
}

static void run_intervals(struct collector_thread *thread, struct pace *pace)
{
	for (;;) {
		switch (wait_for_step(thread, pace)) {
		case STEP_TICK:
			pace->ticked_ns = clock_now_ns();
			collector_tick(pace->collector, &pace->demand);
			break;
		case STEP_DRILL_DOWN:
			pace->drilling_down = true;
			collector_drill_down(pace->collector, &pace->demand);
			break;
		case STEP_PUBLISH:
			publish_interval(thread, pace);
			break;
		case STEP_MOVE_COUNTERS:
			discard_interval(pace);
			warm_up(thread, pace);
			break;
		case STEP_CLOSE:
			return;
		}
	}
}

static void *collector_thread_main(void *argument)
{
	struct collector_thread *thread = argument;
	struct pace pace = { .demand = thread->demand };
	const bool launching = thread->options.launched != 0;

	pace.collector = collector_new(&thread->options, &pace.demand, &thread->failure);
	if (pace.collector && launching)
		discard_interval(&pace);

	pthread_mutex_lock(&thread->lock);
	thread->started = true;
	pthread_cond_broadcast(&thread->changed);
	pthread_mutex_unlock(&thread->lock);
	if (!pace.collector)
		return NULL;

	/* A launched command is counted from its first instruction, so there is no warm-up. */
	if (!launching) {
		discard_interval(&pace);
		warm_up(thread, &pace);
	}
	run_intervals(thread, &pace);
	collector_free(pace.collector);
	return NULL;
}

static struct collector_thread *lock_collector_thread(struct source *source)
{
	struct collector_thread *thread = (struct collector_thread *)source;

	pthread_mutex_lock(&thread->lock);
	return thread;
}

static void unlock_and_wake(struct collector_thread *thread)
{
	pthread_mutex_unlock(&thread->lock);
	pthread_cond_broadcast(&thread->changed);
}

static const struct snapshot *take(struct source *source)
{
	struct collector_thread *thread = lock_collector_thread(source);
	const struct snapshot *snapshot = thread->published;
	eventfd_t ignored;

	thread->published = NULL;
	eventfd_read(source->fd, &ignored);
	unlock_and_wake(thread);
	return snapshot;
}

static void set_demand(struct source *source, const struct demand *demand)
{
	struct collector_thread *thread = lock_collector_thread(source);
	const bool urgent = demand_compare(&thread->demand, demand).reschedules;

	thread->demand = *demand;
	if (urgent)
		unlock_and_wake(thread);
	else
		pthread_mutex_unlock(&thread->lock);
}

static void hurry(struct source *source)
{
	struct collector_thread *thread = lock_collector_thread(source);

	thread->hurried = true;
	unlock_and_wake(thread);
}

static void collector_thread_free(struct collector_thread *thread)
{
	snapshot_release(thread->published);
	if (thread->source.fd >= 0)
		close(thread->source.fd);
	pthread_cond_destroy(&thread->changed);
	pthread_mutex_destroy(&thread->lock);
	free(thread);
}

/* Another process can hold a read of its files in /proc, or of a FUSE file, for as long as it
 * likes. The deadline is in wall time, because glibc before 2.31 can join by no other clock. */
static bool close_collector_thread(struct source *source)
{
	struct collector_thread *thread = lock_collector_thread(source);
	struct timespec deadline;

	thread->closing = true;
	unlock_and_wake(thread);
	clock_gettime(CLOCK_REALTIME, &deadline);
	deadline.tv_sec += CLOSE_TIMEOUT_S;
	if (pthread_timedjoin_np(thread->thread, NULL, &deadline) != 0)
		return false;
	collector_thread_free(thread);
	return true;
}

struct source *collect_open(const struct collect_options *options, const struct demand *demand,
			    struct error *err)
{
	struct collector_thread *thread = xcalloc(1, sizeof(*thread));

	thread->options = *options;
	thread->demand = *demand;
	pthread_mutex_init(&thread->lock, NULL);
	condition_init(&thread->changed);
	thread->source = (struct source){ eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), take, set_demand,
					  hurry, close_collector_thread };

	const int cause = thread->source.fd < 0 ? errno
						: thread_start(&thread->thread, NULL,
							       collector_thread_main, thread);

	if (cause) {
		error_set(err, -cause, "cannot start the collector: %s", strerror(cause));
		collector_thread_free(thread);
		return NULL;
	}

	pthread_mutex_lock(&thread->lock);
	while (!thread->started)
		pthread_cond_wait(&thread->changed, &thread->lock);
	pthread_mutex_unlock(&thread->lock);

	if (thread->failure.code < 0) {
		*err = thread->failure;
		pthread_join(thread->thread, NULL);
		collector_thread_free(thread);
		return NULL;
	}
	return &thread->source;
}

void collect_resolve_filter(struct task_filter *filter)
{
	for (size_t i = 0; i < filter->pid_count; i++)
		filter->processes[i] = task_process_of(filter->pids[i]);
}
