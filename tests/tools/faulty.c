/* faulty overflow | undefined | leak | race: does that wrong, for a sanitizer to report. */
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

static char *volatile block;
static volatile int number = INT_MAX;
static atomic_bool allocated;

static void *allocate(void *unused)
{
	block = malloc(1);
	atomic_store_explicit(&allocated, 1, memory_order_relaxed);
	return unused;
}

int main(int argc, char **argv)
{
	const char *fault = argc == 2 ? argv[1] : "";
	pthread_t thread;

	/* On a thread that ends, so that no stale copy of the pointer hides the leak. */
	if (pthread_create(&thread, NULL, allocate, NULL) != 0)
		return 1;
	/* Relaxed, so that it orders nothing. TSan can miss two accesses at the same instant. */
	while (!atomic_load_explicit(&allocated, memory_order_relaxed))
		;
	if (strcmp(fault, "race") == 0 && !block)
		return 1;
	pthread_join(thread, NULL);
	if (strcmp(fault, "overflow") == 0)
		block[argc] = 0;
	if (strcmp(fault, "undefined") == 0)
		number += argc;
	if (strcmp(fault, "leak") == 0)
		block = NULL;
	free(block);
	return 0;
}
