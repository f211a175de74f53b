/*
 * pingpong
 *
 * Two processes pass a byte back and forth through pipes, and print "ready". Each line on standard
 * input is answered with the nanoseconds per context switch in the half second after it.
 */
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define BATCH 1000

static double now_ns(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static void play(int out, int in)
{
	char byte = 0;

	for (int i = 0; i < BATCH; i++)
		if (write(out, &byte, 1) != 1 || read(in, &byte, 1) != 1)
			exit(1);
}

int main(void)
{
	int there[2], back[2];
	char byte;

	if (pipe(there) < 0 || pipe(back) < 0)
		return 1;
	if (fork() == 0) {
		close(there[1]);
		while (read(there[0], &byte, 1) == 1 && write(back[1], &byte, 1) == 1)
			continue;
		return 0;
	}
	setvbuf(stdout, NULL, _IOLBF, 0);
	puts("ready");
	for (;;) {
		while (poll(&(struct pollfd){ .fd = STDIN_FILENO, .events = POLLIN }, 1, 0) == 0)
			play(there[1], back[0]);
		if (read(STDIN_FILENO, &byte, 1) != 1)
			return 0;

		const double start = now_ns();
		double switches = 0;

		for (; now_ns() - start < 5e8; switches += 2 * BATCH)
			play(there[1], back[0]);
		printf("%.1f\n", (now_ns() - start) / switches);
	}
}
