#include "worker.h"

#include <errno.h>
#include <malloc.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

#include "stall.h"

/* About 20 MiB: the samples of 16 busy threads during a stall of 6 seconds. */
#define MAX_BACKLOG_RECORDS 100000

/* After a signal, the time for which the thread may stand still before it counts as stuck. */
#define INTERRUPTED_PATIENCE_MS 500

struct queued_job {
	struct profile_job job;
	struct queued_job *next;
};

struct worker {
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

static void make_report(struct worker *worker, const struct ranking_terms *terms)
{
	const struct symbolizer symbolizer = { clock_now_ns() + SYMBOLIZER_LIMIT_S * NS_PER_S,
					       &worker->cancelled };
	struct arena arena = { 0 };

	tally_judge(&worker->tally);

	const struct profile *report = ranking_make(&worker->tally, terms, &symbolizer, &arena);

	pthread_mutex_lock(&worker->lock);
	arena_free(&worker->arena);
	worker->arena = arena;
	worker->report = report;
	worker->timing.pending = false;
	pthread_mutex_unlock(&worker->lock);
}

static void make_estimate(struct worker *worker, double total)
{
	tally_judge(&worker->tally);

	const struct estimate estimate = tally_estimate(&worker->tally, total);

	pthread_mutex_lock(&worker->lock);
	worker->estimate = estimate;
	pthread_mutex_unlock(&worker->lock);
}

static void do_job(struct worker *worker, const struct profile_job *job)
{
	records_tally(&job->records, &worker->tally);
	if (job->kind == JOB_FADE)
		tally_fade(&worker->tally, job->factor);
	else if (job->kind == JOB_REPORT)
		make_report(worker, &job->terms);
	else if (job->kind == JOB_ESTIMATE)
		make_estimate(worker, job->total);
}

static void worker_free(struct worker *worker)
{
	tally_free(&worker->tally);
	arena_free(&worker->arena);
	pthread_cond_destroy(&worker->posted);
	pthread_cond_destroy(&worker->idle);
	pthread_mutex_destroy(&worker->lock);
	free(worker);
}

static void *worker_main(void *argument)
{
	struct worker *worker = argument;

	pthread_mutex_lock(&worker->lock);
	while (worker->first || !worker->stopping) {
		struct queued_job *queued = worker->first;
		const bool wanted = !worker->stopping;

		if (!queued) {
			pthread_cond_signal(&worker->idle);
			pthread_cond_wait(&worker->posted, &worker->lock);
			continue;
		}
		pthread_mutex_unlock(&worker->lock);
		if (wanted)
			do_job(worker, &queued->job);
		pthread_mutex_lock(&worker->lock);
		worker->first = queued->next;
		worker->backlog -= 1 + queued->job.records.count;
		records_free(&queued->job.records);
		free(queued);
	}
	pthread_mutex_unlock(&worker->lock);
	worker_free(worker);
	malloc_trim(0);
	return NULL;
}

int worker_start(struct worker **out, const struct machine *machine)
{
	struct worker *worker = xcalloc(1, sizeof(*worker));
	pthread_condattr_t monotonic;
	sigset_t all, before;
	pthread_t thread;

	if (machine) {
		worker->machine = *machine;
		worker->tally.machine = &worker->machine;
	}
	pthread_mutex_init(&worker->lock, NULL);
	pthread_cond_init(&worker->posted, NULL);
	pthread_condattr_init(&monotonic);
	pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
	pthread_cond_init(&worker->idle, &monotonic);
	pthread_condattr_destroy(&monotonic);
	/* A thread's own arena reserves 64 MiB, which a subprocess could use beyond its limit. */
	mallopt(M_ARENA_MAX, 1);
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);

	const int cause = pthread_create(&thread, NULL, worker_main, worker);

	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (cause) {
		worker_free(worker);
		return -cause;
	}
	pthread_getcpuclockid(thread, &worker->cpu_clock);
	pthread_detach(thread);
	*out = worker;
	return 0;
}

void worker_stop(struct worker *worker)
{
	if (!worker)
		return;
	pthread_mutex_lock(&worker->lock);
	worker->cancelled = true;
	worker->stopping = true;
	pthread_cond_signal(&worker->posted);
	pthread_mutex_unlock(&worker->lock);
}

bool worker_post(struct worker *worker, struct profile_job job)
{
	pthread_mutex_lock(&worker->lock);

	const bool accepted = worker->backlog < MAX_BACKLOG_RECORDS || job.kind == JOB_REPORT ||
			      job.kind == JOB_ESTIMATE;

	if (accepted) {
		struct queued_job *queued = xcalloc(1, sizeof(*queued));

		queued->job = job;
		*(worker->first ? &worker->last->next : &worker->first) = queued;
		worker->last = queued;
		worker->backlog += 1 + job.records.count;
		pthread_cond_signal(&worker->posted);
	} else {
		records_free(&job.records);
	}
	if (job.kind == JOB_REPORT)
		worker->timing = (struct report_timing){ true, clock_now_ns() };
	pthread_mutex_unlock(&worker->lock);
	return accepted;
}

/* With the lock held. Returns whether the time ran out. */
static bool wait_briefly(struct worker *worker)
{
	const uint64_t end_ns = clock_now_ns() + STALL_CHECK_MS * NS_PER_MS;
	const struct timespec end = { (time_t)(end_ns / NS_PER_S), (long)(end_ns % NS_PER_S) };

	return pthread_cond_timedwait(&worker->idle, &worker->lock, &end) == ETIMEDOUT;
}

bool worker_wait(struct worker *worker, int interrupt_fd)
{
	struct stall_timer timer = { .clock = worker->cpu_clock };

	pthread_mutex_lock(&worker->lock);
	while (worker->first && !(wait_briefly(worker) && stall_timer_expired(&timer))) {
		if (poll(&(struct pollfd){ interrupt_fd, POLLIN, 0 }, 1, 0) <= 0)
			continue;
		worker->cancelled = true;
		if (timer.idle_ms >= INTERRUPTED_PATIENCE_MS)
			break;
	}

	const bool done = !worker->first;

	pthread_mutex_unlock(&worker->lock);
	return done;
}

struct report_timing worker_report_timing(struct worker *worker)
{
	pthread_mutex_lock(&worker->lock);

	const struct report_timing timing = worker->timing;

	pthread_mutex_unlock(&worker->lock);
	return timing;
}

struct profile *worker_copy_report(struct worker *worker, struct arena *arena)
{
	pthread_mutex_lock(&worker->lock);

	struct profile *copy = worker->report ? profile_copy(worker->report, arena) : NULL;

	pthread_mutex_unlock(&worker->lock);
	return copy;
}

struct estimate worker_estimate(struct worker *worker)
{
	pthread_mutex_lock(&worker->lock);

	const struct estimate estimate = worker->estimate;

	pthread_mutex_unlock(&worker->lock);
	return estimate;
}
