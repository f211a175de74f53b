/* A queue of jobs, and a pool of threads that grows while jobs are stuck. */
#include "stalltop/base/workers.h"

#include <errno.h>
#include <malloc.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/param.h>

#include "stalltop/base/clock.h"
#include "stalltop/base/memory.h"

/* The wait is counted in steps, so that time in which all of stalltop is throttled or stopped does
 * not use it up. */
#define WAIT_STEP_NS (5 * NS_PER_MS)
#define WAIT_STEPS 20

#define IDLE_NS (10 * NS_PER_S)
#define STACK_BYTES MIB

struct workers {
	pthread_mutex_t lock;
	pthread_cond_t has_work, batch_done;
	struct job *first, **last; /* The queue. */
	unsigned queued;
	unsigned threads, busy;
	unsigned begun;	  /* Jobs so far. It stands still while every thread is stuck. */
	unsigned batch;	  /* The number of the next call of workers_run(). */
	unsigned awaited; /* Jobs of that batch which are not done. */
	bool closing;
};

int thread_start(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
		 void *argument)
{
	sigset_t all, before;

	/* A thread's malloc arena reserves 64 MiB, which lets a forked child exceed its limit.
	 * Also, malloc_trim() cannot shrink one, and loading BPF would leave 12 MiB in it. */
	mallopt(M_ARENA_MAX, 1);
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);

	const int result = pthread_create(thread, attributes, run, argument);

	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return result;
}

void condition_init(pthread_cond_t *condition)
{
	pthread_condattr_t monotonic;

	pthread_condattr_init(&monotonic);
	pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
	pthread_cond_init(condition, &monotonic);
	pthread_condattr_destroy(&monotonic);
}

bool job_is_done(const struct job *job)
{
	return job && atomic_load(&job->done);
}

void job_release(struct job *job)
{
	if (job && atomic_fetch_sub(&job->references, 1) == 1)
		job->destroy(job);
}

static bool is_cancelled(const struct job *job)
{
	return atomic_load(&job->references) == 1;
}

struct workers *workers_new(void)
{
	struct workers *workers = xcalloc(1, sizeof(*workers));

	pthread_mutex_init(&workers->lock, NULL);
	condition_init(&workers->has_work);
	condition_init(&workers->batch_done);
	workers->last = &workers->first;
	return workers;
}

/* Whichever of the owner and the threads leaves last frees the pool. */
static void unlock_and_leave(struct workers *workers)
{
	const bool last = workers->closing && workers->threads == 0;

	pthread_mutex_unlock(&workers->lock);
	if (!last)
		return;
	pthread_cond_destroy(&workers->has_work);
	pthread_cond_destroy(&workers->batch_done);
	pthread_mutex_destroy(&workers->lock);
	free(workers);
}

/* This and the functions down to start_threads() are called with the lock held. */
static struct job *dequeue(struct workers *workers, struct job **link)
{
	struct job *job = *link;

	*link = job->next;
	if (!job->next)
		workers->last = link;
	workers->queued--;
	return job;
}

/* Returns false if the time ran out. */
static bool wait_for(struct workers *workers, pthread_cond_t *condition, uint64_t ns)
{
	const struct timespec deadline = ns_to_timespec(clock_now_ns() + ns);

	return pthread_cond_timedwait(condition, &workers->lock, &deadline) != ETIMEDOUT;
}

static void run_first_job(struct workers *workers)
{
	struct job *job = dequeue(workers, &workers->first);
	const unsigned batch = job->batch;

	workers->begun++;
	workers->busy++;
	pthread_mutex_unlock(&workers->lock);
	if (!is_cancelled(job))
		job->run(job);
	atomic_store(&job->done, true);
	job_release(job);
	pthread_mutex_lock(&workers->lock);
	workers->busy--;
	if (batch == workers->batch && --workers->awaited == 0)
		pthread_cond_signal(&workers->batch_done);
}

static void *worker_main(void *argument)
{
	struct workers *workers = argument;

	pthread_mutex_lock(&workers->lock);
	for (bool needed = true; workers->first || (needed && !workers->closing);) {
		if (workers->first)
			run_first_job(workers);
		else /* One idle thread is enough. */
			needed = workers->threads - workers->busy == 1 &&
				 wait_for(workers, &workers->has_work, IDLE_NS);
	}
	workers->threads--;
	unlock_and_leave(workers);
	return NULL;
}

/* Doubles the threads, so that a few steps get past many stuck jobs. If a thread cannot be
 * started, the jobs stay queued for the next try. */
static void start_threads(struct workers *workers)
{
	const unsigned more = MIN(workers->threads, workers->queued);
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
	pthread_attr_setstacksize(&attributes, STACK_BYTES);
	for (unsigned i = 0; (i == 0 || i < more) && workers->threads < WORKERS_MAX; i++)
		workers->threads += thread_start(&thread, &attributes, worker_main, workers) == 0;
	pthread_attr_destroy(&attributes);
}

void workers_submit(struct workers *workers, struct job *job)
{
	atomic_init(&job->references, 2);
	atomic_init(&job->done, false);
	job->next = NULL;
	pthread_mutex_lock(&workers->lock);
	job->batch = workers->batch;
	*workers->last = job;
	workers->last = &job->next;
	workers->queued++;
	workers->awaited++;
	pthread_mutex_unlock(&workers->lock);
}

static void wake_thread(struct workers *workers)
{
	if (workers->first && workers->busy == workers->threads)
		start_threads(workers);
	if (workers->first)
		pthread_cond_signal(&workers->has_work);
}

bool workers_start(struct workers *workers)
{
	pthread_mutex_lock(&workers->lock);
	if (workers->threads == 0)
		start_threads(workers);
	wake_thread(workers);

	const bool started = workers->threads > 0;

	pthread_mutex_unlock(&workers->lock);
	return started;
}

void workers_wait(struct workers *workers, uint64_t ns)
{
	pthread_mutex_lock(&workers->lock);
	if (workers->awaited > 0)
		wait_for(workers, &workers->batch_done, ns);
	pthread_mutex_unlock(&workers->lock);
}

void workers_run(struct workers *workers)
{
	pthread_mutex_lock(&workers->lock);
	wake_thread(workers);
	for (unsigned step = 0; step < WAIT_STEPS && workers->awaited > 0; step++) {
		const unsigned begun = workers->begun;

		wait_for(workers, &workers->batch_done, WAIT_STEP_NS);
		if (workers->first && workers->begun == begun && workers->busy == workers->threads)
			start_threads(workers);
	}
	workers->batch++;
	workers->awaited = 0;

	/* Drop cancelled jobs, or the queue would grow for as long as every thread is stuck. */
	for (struct job **link = &workers->first; *link;) {
		if (is_cancelled(*link))
			job_release(dequeue(workers, link));
		else
			link = &(*link)->next;
	}
	pthread_mutex_unlock(&workers->lock);
}

void workers_free(struct workers *workers)
{
	if (!workers)
		return;
	pthread_mutex_lock(&workers->lock);
	while (workers->first)
		job_release(dequeue(workers, &workers->first));
	workers->closing = true;
	pthread_cond_broadcast(&workers->has_work);
	unlock_and_leave(workers);
}
