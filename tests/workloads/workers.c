/* The same work, divided among tasks in any of the ways that servers use.
 *
 *   workers [OPTION]... MODEL SECONDS
 *
 * MODEL is threads, processes, exec (processes that each start the program afresh),
 * request-threads or request-processes (a new task for each burst of work).
 *
 *   -n NAME      the name of every task; by default "workers"
 *   -w COUNT     how many workers; by default 1
 *   -c PERCENT   the share of one CPU that they use in all; by default 50
 *   -p MS        each works in one burst in this period; by default 200
 *   -s SIZE      the data to walk, with K, M or G: a power of two, by default 256M
 *   -o           each worker has its own data of that size, as it always has with exec
 *   -a STEPS     multiplications after each access; by default none
 *
 * It prints "ready" once every worker is set up. SIGUSR1 switches all of them between that data
 * and 16K. SIGUSR2 prints the nanoseconds of CPU time for each access since the last signal, so
 * 1 - (that on 16K) / (that on SIZE) is the share of time that waits for memory. */
#define _GNU_SOURCE
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define SMALL_BYTES (16UL << 10)
#define HUGE_PAGE_BYTES (2UL << 20)
#define STACK_BYTES (128UL << 10)
#define BATCH 200
#define WORKER_ARGUMENT "--worker"

enum model {
	THREADS,
	PROCESSES,
	EXEC,
	REQUEST_THREADS,
	REQUEST_PROCESSES,
	MODELS
};

static const char *const model_names[MODELS] = { "threads", "processes", "exec", "request-threads",
						 "request-processes" };

struct node {
	struct node *next;
	char rest[56];
};

struct worker {
	struct node *at[2]; /* In the data, and in the 16K. */
};

/* All processes map this from one file, which outlasts exec. */
struct load {
	char name[16];
	enum model model;
	int count, arithmetic;
	bool own_data;
	size_t bytes;
	double period_s, burst_s;
	atomic_int set_up;
	sem_t may_start;
	double start_s;
	atomic_bool small;
	atomic_uint_fast64_t accesses, cpu_ns;
	struct worker workers[];
};

static struct load *load;
static int load_fd;
static volatile uintptr_t opaque_zero;

static _Noreturn void fail(const char *what)
{
	perror(what);
	exit(1);
}

static double read_clock(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static struct timespec to_timespec(double seconds)
{
	const time_t whole = (time_t)seconds;

	return (struct timespec){ whole, (long)((seconds - (double)whole) * 1e9) };
}

static void sleep_until(double when_s)
{
	const struct timespec when = to_timespec(when_s);

	clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &when, NULL);
}

static void map_load(void)
{
	load = mmap(NULL, (size_t)lseek(load_fd, 0, SEEK_END), PROT_READ | PROT_WRITE, MAP_SHARED,
		    load_fd, 0);
	if (load == MAP_FAILED)
		fail("mmap");
}

/* Links one cycle that no prefetcher follows. The workers are spread evenly around it, so that
 * none finds in the cache what another has just loaded. */
static void link_data(struct worker *workers, size_t worker_count, bool small)
{
	const size_t bytes = small ? SMALL_BYTES : load->bytes, count = bytes / sizeof(struct node);
	struct node *nodes =
		mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	size_t placed = 0;

	if (nodes == MAP_FAILED)
		fail("mmap");
	/* With small pages, a fork would cost more than a request does. */
	if (bytes >= HUGE_PAGE_BYTES)
		madvise(nodes, bytes, MADV_HUGEPAGE);
	for (size_t step = 0, at = 0; step < count; step++) {
		const size_t next = (at * 1664525 + 1013904223) & (count - 1);

		while (placed < worker_count && placed * count / worker_count == step)
			workers[placed++].at[small] = &nodes[at];
		nodes[at].next = &nodes[next];
		at = next;
	}
}

/* Each access depends on the arithmetic before it, so that the two cannot overlap. */
static __attribute__((noinline)) struct node *walk(struct node *at, int arithmetic)
{
	const uintptr_t zero = opaque_zero;

	for (int i = 0; i < BATCH; i++) {
		at = at->next;

		uintptr_t hash = (uintptr_t)at;

		for (int step = 0; step < arithmetic; step++)
			hash = hash * hash + 1;
		at += hash & zero;
	}
	return at;
}

/* Reading the thread's CPU time is a system call, so the wall clock paces the work in between. */
static void *work_once(void *argument)
{
	struct worker *worker = argument;
	const bool small = load->small;
	const double start_s = read_clock(CLOCK_THREAD_CPUTIME_ID);
	struct node *at = worker->at[small];
	uint64_t accesses = 0;
	double used_s = 0;

	while (used_s < load->burst_s) {
		const double end_s = read_clock(CLOCK_MONOTONIC) + load->burst_s - used_s;

		do {
			at = walk(at, load->arithmetic);
			accesses += BATCH;
		} while (read_clock(CLOCK_MONOTONIC) < end_s);
		used_s = read_clock(CLOCK_THREAD_CPUTIME_ID) - start_s;
	}
	worker->at[small] = at;
	if (small == load->small) {
		load->accesses += accesses;
		load->cpu_ns += (uint64_t)(used_s * 1e9);
	}
	return NULL;
}

static pthread_t start_thread(void *(*run)(void *), struct worker *worker)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_BYTES);
	if (pthread_create(&thread, &attributes, run, worker) != 0) {
		fputs("workers: cannot start a thread\n", stderr);
		exit(1);
	}
	pthread_attr_destroy(&attributes);
	return thread;
}

static pid_t start_process(void *(*run)(void *), struct worker *worker)
{
	const pid_t parent = getpid(), child = fork();

	if (child < 0)
		fail("fork");
	if (child > 0)
		return child;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() == parent)
		run(worker);
	_exit(0);
}

static void *serve(void *argument)
{
	struct worker *worker = argument;

	if (load->own_data)
		link_data(worker, 1, false);
	if (load->model == EXEC)
		link_data(worker, 1, true);
	load->set_up++;
	sem_wait(&load->may_start);

	double next_s =
		load->start_s + load->period_s * (double)(worker - load->workers) / load->count;

	for (;;) {
		sleep_until(next_s);
		if (load->model == REQUEST_THREADS)
			pthread_join(start_thread(work_once, worker), NULL);
		else if (load->model == REQUEST_PROCESSES)
			waitpid(start_process(work_once, worker), NULL, 0);
		else
			work_once(worker);
		/* Periods lost to other work are not made up. */
		do
			next_s += load->period_s;
		while (next_s + load->period_s < read_clock(CLOCK_MONOTONIC));
	}
	return NULL;
}

static void *exec_worker(void *argument)
{
	char fd[16], index[24];

	snprintf(fd, sizeof(fd), "%d", load_fd);
	snprintf(index, sizeof(index), "%td", (struct worker *)argument - load->workers);
	execl("/proc/self/exe", load->name, WORKER_ARGUMENT, fd, index, (char *)NULL);
	fail("exec");
}

static _Noreturn void usage(void)
{
	fputs("usage: workers [-n NAME] [-w COUNT] [-c PERCENT] [-p MS] [-s SIZE] [-o] [-a STEPS]\n"
	      "       {threads|processes|exec|request-threads|request-processes} SECONDS\n",
	      stderr);
	exit(2);
}

static size_t parse_size(const char *text)
{
	char *unit;
	size_t bytes = strtoul(text, &unit, 10);

	bytes <<= *unit == 'K' ? 10 : *unit == 'M' ? 20 : *unit == 'G' ? 30 : 0;
	if (bytes < SMALL_BYTES || (bytes & (bytes - 1)))
		usage();
	return bytes;
}

/* Fills `load`, and returns the seconds to run for. */
static double parse_arguments(int argc, char **argv)
{
	struct load given = {
		.name = "workers", .count = 1, .bytes = 256UL << 20, .period_s = 0.2
	};
	double percent = 50;

	for (int option; (option = getopt(argc, argv, "n:w:c:p:s:oa:")) != -1;)
		switch (option) {
		case 'n':
			snprintf(given.name, sizeof(given.name), "%s", optarg);
			break;
		case 'w':
			given.count = atoi(optarg);
			break;
		case 'c':
			percent = atof(optarg);
			break;
		case 'p':
			given.period_s = atof(optarg) / 1000;
			break;
		case 's':
			given.bytes = parse_size(optarg);
			break;
		case 'o':
			given.own_data = true;
			break;
		case 'a':
			given.arithmetic = atoi(optarg);
			break;
		default:
			usage();
		}
	if (argc - optind != 2 || given.count < 1 || !(percent > 0) || !(given.period_s > 0))
		usage();
	while (strcmp(argv[optind], model_names[given.model]) != 0)
		if (++given.model == MODELS)
			usage();
	given.own_data |= given.model == EXEC;
	given.burst_s = given.period_s * percent / 100 / given.count;

	const size_t bytes = sizeof(given) + (size_t)given.count * sizeof(struct worker);

	load_fd = memfd_create("load", 0);
	if (load_fd < 0 || ftruncate(load_fd, (off_t)bytes) < 0)
		fail("memfd");
	map_load();
	memcpy(load, &given, sizeof(given));
	return atof(argv[optind + 1]);
}

static void start_workers(void)
{
	sem_init(&load->may_start, true, 0);
	if (!load->own_data)
		link_data(load->workers, (size_t)load->count, false);
	link_data(load->workers, (size_t)load->count, true);
	for (int i = 0; i < load->count; i++)
		if (load->model == PROCESSES || load->model == EXEC)
			start_process(load->model == EXEC ? exec_worker : serve, &load->workers[i]);
		else
			start_thread(serve, &load->workers[i]);
	while (load->set_up < load->count) {
		if (waitpid(-1, NULL, WNOHANG) > 0) {
			fputs("workers: a worker has ended\n", stderr);
			exit(1);
		}
		usleep(1000);
	}
	load->start_s = read_clock(CLOCK_MONOTONIC);
	for (int i = 0; i < load->count; i++)
		sem_post(&load->may_start);
}

static void answer_signals(const sigset_t *signals, double until_s)
{
	for (double left_s; (left_s = until_s - read_clock(CLOCK_MONOTONIC)) > 0;) {
		const struct timespec left = to_timespec(left_s);
		const int number = sigtimedwait(signals, NULL, &left);

		if (number < 0)
			continue;
		if (number == SIGUSR1)
			load->small = !load->small;
		else
			printf("%.2f ns\n", (double)load->cpu_ns / (double)load->accesses);
		load->cpu_ns = 0;
		load->accesses = 0;
	}
}

int main(int argc, char **argv)
{
	sigset_t signals;

	if (argc == 4 && strcmp(argv[1], WORKER_ARGUMENT) == 0) {
		load_fd = atoi(argv[2]);
		map_load();
		prctl(PR_SET_NAME, load->name);
		serve(&load->workers[atoi(argv[3])]);
	}

	const double seconds = parse_arguments(argc, argv);

	prctl(PR_SET_NAME, load->name);
	setlinebuf(stdout);
	sigemptyset(&signals);
	sigaddset(&signals, SIGUSR1);
	sigaddset(&signals, SIGUSR2);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	start_workers();
	puts("ready");
	answer_signals(&signals, load->start_s + seconds);
	return 0;
}
