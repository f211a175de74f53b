/* Follows a random ring of one node in each page, for each line of input. */
#include <stdio.h>
#include <stdlib.h>

#define NODES 16384
#define PAGE_WORDS 512

static void **node(void **memory, long index)
{
	return &memory[index * PAGE_WORDS + index * 8 % PAGE_WORDS];
}

int main(void)
{
	void **memory = calloc((size_t)NODES * PAGE_WORDS, sizeof(void *)), **at = memory;

	if (!memory)
		return EXIT_FAILURE;
	for (long i = 0; i < NODES; i++) {
		void **other = node(memory, i > 0 ? random() % i : 0);

		*node(memory, i) = *other;
		*other = node(memory, i);
	}
	while (getchar() != EOF) {
		for (int i = 0; i < 300000; i++)
			at = (void **)*at;
		printf("%p\n", (void *)at);
		fflush(stdout);
	}
	free(memory);
}
