#include "tally_thread.h"

#include <malloc.h>
#include <poll.h>
#include <stdlib.h>

#include "stalltop/base/hang_timer.h"
#include "stalltop/base/thread.h"

/* About 20 MiB: the samples of 16 busy threads during a stall of 6 seconds. */
#define MAX_BACKLOG_RECORDS 100000

/* After a signal, the time for which the thread may stand still before it counts as stuck. */
#define INTERRUPTED_PATIENCE_MS 500

struct queued_job {
	struct profile_job job;
	struct queued_job *next;
};

struct tally_thread {
	/* The thread's own. */
	struct machine machine;
	struct tally tally;

	clockid_t cpu_clock;
	atomic_bool cancelled;

	pthread_mutex_t lock; /* Over all that follows. */
	pthread_cond_t posted, idle;
	struct queued_job *first, *last;
	size_t backlog; /* The jobs that are not done, and their records. */
	bool stopping;
	struct report_timing timing;
	struct arena arena;
	const struct profile *report;
	struct estimate estimate;
};

static void make_report(struct tally_thread *thread, const struct ranking_terms *terms)
{
	const struct symbolizer symbolizer = { clock_now_ns() + SYMBOLIZER_LIMIT_S * NS_PER_S,
					       &thread->cancelled };
	struct arena arena = { 0 };

	tally_judge(&thread->tally);

	const struct profile *report = ranking_make(&thread->tally, terms, &symbolizer, &arena);

	pthread_mutex_lock(&thread->lock);
	arena_free(&thread->arena);
	thread->arena = arena;
	thread->report = report;
	thread->timing.pending = false;
	pthread_mutex_unlock(&thread->lock);
}

static void make_estimate(struct tally_thread *thread, double total)
{
	tally_judge(&thread->tally);

	const struct estimate estimate = tally_estimate(&thread->tally, total);

	pthread_mutex_lock(&thread->lock);
	thread->estimate = estimate;
	pthread_mutex_unlock(&thread->lock);
}

static void do_job(struct tally_thread *thread, const struct profile_job *job)
{
	records_tally(&job->records, &thread->tally);
	if (job->kind == JOB_FADE)
		tally_fade(&thread->tally, job->factor);
	else if (job->kind == JOB_REPORT)
		make_report(thread, &job->terms);
	else if (job->kind == JOB_ESTIMATE)
		make_estimate(thread, job->total);
}

static void tally_thread_free(struct tally_thread *thread)
{
	tally_free(&thread->tally);
	arena_free(&thread->arena);
	pthread_cond_destroy(&thread->posted);
	pthread_cond_destroy(&thread->idle);
	pthread_mutex_destroy(&thread->lock);
	free(thread);
}

static void *tally_thread_main(void *argument)
{
	struct tally_thread *thread = argument;

	pthread_mutex_lock(&thread->lock);
	while (thread->first || !thread->stopping) {
		struct queued_job *queued = thread->first;
		const bool wanted = !thread->stopping;

		if (!queued) {
			pthread_cond_signal(&thread->idle);
			pthread_cond_wait(&thread->posted, &thread->lock);
			continue;
		}
		pthread_mutex_unlock(&thread->lock);
		if (wanted)
			do_job(thread, &queued->job);
		pthread_mutex_lock(&thread->lock);
		thread->first = queued->next;
		thread->backlog -= 1 + queued->job.records.count;
		records_free(&queued->job.records);
		free(queued);
	}
	pthread_mutex_unlock(&thread->lock);
	tally_thread_free(thread);
	malloc_trim(0);
	return NULL;
}

int tally_thread_start(struct tally_thread **out, const struct machine *machine)
{
	struct tally_thread *thread = xcalloc(1, sizeof(*thread));
	pthread_t id;

	if (machine) {
		thread->machine = *machine;
		thread->tally.machine = &thread->machine;
	}
	pthread_mutex_init(&thread->lock, NULL);
	pthread_cond_init(&thread->posted, NULL);
	condition_init(&thread->idle);

	const int cause = thread_start(&id, NULL, tally_thread_main, thread);

	if (cause) {
		tally_thread_free(thread);
		return -cause;
	}
	pthread_getcpuclockid(id, &thread->cpu_clock);
	pthread_detach(id);
	*out = thread;
	return 0;
}

void tally_thread_stop(struct tally_thread *thread)
{
	if (!thread)
		return;
	pthread_mutex_lock(&thread->lock);
	thread->cancelled = true;
	thread->stopping = true;
	pthread_cond_signal(&thread->posted);
	pthread_mutex_unlock(&thread->lock);
}

bool tally_thread_post(struct tally_thread *thread, struct profile_job job)
{
	pthread_mutex_lock(&thread->lock);

	const bool accepted = thread->backlog < MAX_BACKLOG_RECORDS || job.kind == JOB_REPORT ||
			      job.kind == JOB_ESTIMATE;

	/* Without the notices of mappings, later samples would get stale names. */
	if (!accepted)
		records_drop_samples(&job.records);
	if (accepted || (job.records.count > 0 && thread->backlog < 2 * MAX_BACKLOG_RECORDS)) {
		struct queued_job *queued = xcalloc(1, sizeof(*queued));

		queued->job = job;
		*(thread->first ? &thread->last->next : &thread->first) = queued;
		thread->last = queued;
		thread->backlog += 1 + job.records.count;
		pthread_cond_signal(&thread->posted);
	} else {
		records_free(&job.records);
	}
	if (job.kind == JOB_REPORT)
		thread->timing = (struct report_timing){ true, clock_now_ns() };
	pthread_mutex_unlock(&thread->lock);
	return accepted;
}

bool tally_thread_wait(struct tally_thread *thread, int interrupt_fd)
{
	struct hang_timer timer = { .clock = thread->cpu_clock };

	pthread_mutex_lock(&thread->lock);
	while (thread->first &&
	       (condition_wait_for(&thread->idle, &thread->lock, HANG_CHECK_MS * NS_PER_MS) ||
		!hang_timer_expired(&timer))) {
		if (poll(&(struct pollfd){ interrupt_fd, POLLIN, 0 }, 1, 0) <= 0)
			continue;
		thread->cancelled = true;
		if (timer.idle_ms >= INTERRUPTED_PATIENCE_MS)
			break;
	}

	const bool done = !thread->first;

	pthread_mutex_unlock(&thread->lock);
	return done;
}

struct report_timing tally_thread_report_timing(struct tally_thread *thread)
{
	pthread_mutex_lock(&thread->lock);

	const struct report_timing timing = thread->timing;

	pthread_mutex_unlock(&thread->lock);
	return timing;
}

struct profile *tally_thread_copy_report(struct tally_thread *thread, struct arena *arena)
{
	pthread_mutex_lock(&thread->lock);

	struct profile *copy = thread->report ? profile_copy(thread->report, arena) : NULL;

	pthread_mutex_unlock(&thread->lock);
	return copy;
}

struct estimate tally_thread_estimate(struct tally_thread *thread)
{
	pthread_mutex_lock(&thread->lock);

	const struct estimate estimate = thread->estimate;

	pthread_mutex_unlock(&thread->lock);
	return estimate;
}
