/* What every background thread needs. */
#ifndef STALLTOP_BASE_THREAD_H
#define STALLTOP_BASE_THREAD_H

#include <pthread.h>

/* Returns 0 or an errno. Signals are for the main thread, so the new one blocks them all. */
int thread_start(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
		 void *argument);

/* Makes timed waits use the monotonic clock, so that setting the date does not affect them. */
void condition_init(pthread_cond_t *condition);

#endif
