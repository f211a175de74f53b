/* Threads that sleep until they are told to use some CPU time. */
#ifndef STALLTOP_TESTS_WORKER_H
#define STALLTOP_TESTS_WORKER_H

#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

#include "stalltop/base/clock.h"

#define BURST_NS (30 * NS_PER_MS)

struct worker {
	pthread_t thread;
	pid_t tid;
	sem_t go, done;
	int stop;
};

static inline void burn(uint64_t ns)
{
	const uint64_t until = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) + ns;

	while (clock_read_ns(CLOCK_THREAD_CPUTIME_ID) < until)
		continue;
}

static inline void *worker_main(void *argument)
{
	struct worker *worker = argument;

	worker->tid = gettid();
	for (;;) {
		sem_post(&worker->done);
		sem_wait(&worker->go);
		if (worker->stop)
			return NULL;
		burn(BURST_NS);
	}
}

static inline void worker_start(struct worker *worker)
{
	*worker = (struct worker){ 0 };
	sem_init(&worker->go, 0, 0);
	sem_init(&worker->done, 0, 0);
	pthread_create(&worker->thread, NULL, worker_main, worker);
	sem_wait(&worker->done);
}

static inline void worker_burst(struct worker *worker)
{
	sem_post(&worker->go);
	sem_wait(&worker->done);
}

static inline void worker_stop(struct worker *worker)
{
	worker->stop = 1;
	sem_post(&worker->go);
	pthread_join(worker->thread, NULL);
}

#endif
