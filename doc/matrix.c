/* The program of the tutorial: it sums a 256 MiB matrix a few times. */
#include <stdio.h>
#include <stdlib.h>

#define SIZE 8192

static unsigned matrix[SIZE][SIZE];

static __attribute__((noinline)) unsigned sum(void)
{
	unsigned total = 0;

	for (int column = 0; column < SIZE; column++)
		for (int row = 0; row < SIZE; row++)
			total += matrix[row][column];
	return total;
}

int main(int argc, char *argv[])
{
	const long passes = argc > 1 ? strtol(argv[1], NULL, 10) : 3;
	unsigned total = 0;

	for (int row = 0; row < SIZE; row++)
		for (int column = 0; column < SIZE; column++)
			matrix[row][column] = (unsigned)(row ^ column);
	for (long pass = 0; pass < passes; pass++) {
		matrix[0][0]++;
		total += sum();
	}
	printf("%u\n", total);
	return 0;
}
