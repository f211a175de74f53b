/* faulty overflow | undefined | leak | race: does that wrong, for a sanitizer to report. */
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static char *volatile block;
static volatile int number = INT_MAX;

static void *allocate(void *unused)
{
	block = malloc(1);
	return unused;
}

int main(int argc, char **argv)
{
	const char *fault = argc == 2 ? argv[1] : "";
	pthread_t thread;

	/* On a thread that ends, so that no stale copy of the pointer hides the leak. */
	if (pthread_create(&thread, NULL, allocate, NULL) != 0)
		return 1;
	if (strcmp(fault, "race") == 0)
		while (!block)
			;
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
