/* What every background thread needs. */
#ifndef STALLTOP_BASE_THREAD_H
#define STALLTOP_BASE_THREAD_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

/* Returns 0 or an errno. Signals are for the main thread, so the new one blocks them all. */
int thread_start(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
		 void *argument);

/* Its timed waits go by the monotonic clock, so that setting the date does not move them. */
void condition_init(pthread_cond_t *condition);

/* Returns false if the time ran out. */
bool condition_wait_for(pthread_cond_t *condition, pthread_mutex_t *lock, uint64_t ns);

#endif
