/* Starts threads, and sets up condition variables. */
#include "stalltop/base/thread.h"

#include <malloc.h>
#include <signal.h>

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
