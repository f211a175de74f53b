/* Threads for reads that can block, so that the collector's own thread never does. A read of
 * another process's memory waits for its mmap lock, and a user's name may come from a server. */
#ifndef STALLTOP_BASE_WORKERS_H
#define STALLTOP_BASE_WORKERS_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* While fewer jobs than this are stuck, they delay no others. */
#define WORKERS_MAX 64

/* The first member of a structure that holds all that the job reads and writes. */
struct job {
	void (*run)(struct job *job);
	void (*destroy)(struct job *job); /* Frees the structure, on any thread. */
	/* The rest is private. */
	atomic_uint references;
	atomic_bool done;
	unsigned batch;
	struct job *next;
};

/* A pool. Each kind of read has its own, so that one kind cannot take all the threads. Threads
 * start on demand and end when idle. Only one thread may call the workers_ functions on a pool. */
struct workers;

struct workers *workers_new(void);
void workers_free(struct workers *workers); /* Accepts NULL, and waits for no job. */

/* The caller must not touch the job's structure until it is done, and must always release it. */
void workers_submit(struct workers *workers, struct job *job);

/* Starts the jobs that were submitted since the last call, and waits 0.1 s at most for them. Those
 * that take longer go on, and are never waited for again. */
void workers_run(struct workers *workers);

/* workers_start() starts the jobs without waiting, and returns false if no thread can be started.
 * workers_wait() waits until they are done, for `ns` at most. */
bool workers_start(struct workers *workers);
void workers_wait(struct workers *workers, uint64_t ns);

bool job_is_done(const struct job *job); /* False for NULL. */
void job_release(struct job *job);	 /* Accepts NULL. A job that has not begun is cancelled. */

/* Starts any background thread, with all signals blocked. Returns 0 or an errno. */
int thread_start(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
		 void *argument);

/* Makes timed waits use the monotonic clock, so that setting the date does not affect them. */
void condition_init(pthread_cond_t *condition);

#endif
