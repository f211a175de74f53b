/* Starts threads, and waits on a condition with a timeout. */
#include "stalltop/base/thread.h"

#include <errno.h>
#include <malloc.h>
#include <signal.h>

#include "stalltop/base/clock.h"

int thread_start(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
		 void *argument)
{
	sigset_t all, before;

	/* A thread's own arena reserves 64 MiB, which a forked child could use beyond its limit.
	 * Nor does malloc_trim() give back the top of one, where loading BPF leaves 12 MiB. */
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

bool condition_wait_for(pthread_cond_t *condition, pthread_mutex_t *lock, uint64_t ns)
{
	const struct timespec deadline = ns_to_timespec(clock_now_ns() + ns);

	return pthread_cond_timedwait(condition, lock, &deadline) != ETIMEDOUT;
}
