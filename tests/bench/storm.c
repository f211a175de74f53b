/*
 * storm FORKS_PER_SECOND
 *
 * Forks at that pace until it is killed. Each child starts a thread, and both live for up to a
 * second, under names that are never used again. Now and then a child stays busy for long enough
 * to be sampled. Prints "ready", and answers SIGUSR1 with the number of children so far.
 */
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#define NS_PER_S 1000000000L
#define MAX_RATE 10000
#define LONGEST_NAP_US 500000
#define BUSY_EVERY_S 30
#define BUSY_FOR_S 3

static volatile sig_atomic_t asked;

static void note_request(int number)
{
	asked = number;
}

/* Wakes once on the way, so that a monitor sees it run and change its name. */
static void live(char kind, unsigned long serial)
{
	for (int phase = 0; phase < 2; phase++) {
		char name[32];

		snprintf(name, sizeof name, "%c%d-%lx", kind, phase, serial);
		prctl(PR_SET_NAME, name);
		usleep((useconds_t)(serial * (unsigned long)kind * 7919 % LONGEST_NAP_US));
	}
}

static void *run_thread(void *serial)
{
	live('t', *(const unsigned long *)serial);
	return NULL;
}

static _Noreturn void run_child(unsigned long serial, bool busy)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, run_thread, &serial) != 0)
		_exit(1);
	live('p', serial);
	pthread_join(thread, NULL);
	if (!busy)
		_exit(0);
	alarm(BUSY_FOR_S);
	for (;;)
		__asm__ volatile("");
}

/* Time lost to other work is not made up: a burst would look like growth. */
static void await_turn(struct timespec *turn, long period_ns)
{
	turn->tv_nsec += period_ns;
	turn->tv_sec += turn->tv_nsec / NS_PER_S;
	turn->tv_nsec %= NS_PER_S;
	clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, turn, NULL);

	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	if ((now.tv_sec - turn->tv_sec) * NS_PER_S + now.tv_nsec - turn->tv_nsec > NS_PER_S / 10)
		*turn = now;
}

int main(int argc, char **argv)
{
	const long rate = argc == 2 ? strtol(argv[1], NULL, 10) : 0;
	struct timespec turn;

	if (rate < 1 || rate > MAX_RATE) {
		fprintf(stderr, "usage: storm FORKS_PER_SECOND, from 1 to %d\n", MAX_RATE);
		return 2;
	}
	signal(SIGCHLD, SIG_IGN);
	signal(SIGUSR1, note_request);
	setlinebuf(stdout);
	puts("ready");
	clock_gettime(CLOCK_MONOTONIC, &turn);
	for (unsigned long serial = 1;; serial++) {
		const pid_t child = fork();

		if (child < 0) {
			perror("storm: fork");
			return 1;
		}
		if (child == 0)
			run_child(serial, serial % (unsigned long)(rate * BUSY_EVERY_S) == 0);
		if (asked) {
			asked = 0;
			printf("%lu\n", serial);
		}
		await_turn(&turn, NS_PER_S / rate);
	}
}
