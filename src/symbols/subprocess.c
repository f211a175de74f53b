/* Forks, confines and watches the child that reads symbols. */
#include "subprocess.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "stalltop/base/clock.h"
#include "stalltop/base/memory.h"
#include "stalltop/proc/task.h"

#define MAX_MEMORY_BYTES (256 * MIB)
#define MIN_MEMORY_BYTES (16 * MIB) /* A profile must work when memory is short. */
#define PROCESS_NAME "stalltop-syms"
#define REAP_WAIT_MS 1000

/* Exiting from the handler leaves no core file and no crash report. */
static void exit_on_signal(int number)
{
	_exit(number == SIGXCPU ? SUBPROCESS_CPU_LIMIT : SUBPROCESS_CRASHED);
}

/* If libdw calls exit(), the handlers and stream buffers of the parent must be left alone. */
static void exit_for_memory(void)
{
	_exit(SUBPROCESS_MEMORY_LIMIT);
}

/* The other signals stay blocked, so that Ctrl-C is for stalltop to act on. */
static void catch_failures(void)
{
	static const int numbers[] = { SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGXCPU };
	sigset_t caught;

	sigemptyset(&caught);
	for (size_t i = 0; i < ARRAY_LENGTH(numbers); i++) {
		sigaction(numbers[i], &(struct sigaction){ .sa_handler = exit_on_signal }, NULL);
		sigaddset(&caught, numbers[i]);
	}
	sigprocmask(SIG_UNBLOCK, &caught, NULL);
	atexit(exit_for_memory);
}

/* A child that is stuck must not keep counters, locks, the terminal or a pipeline open. */
static void close_descriptors(int kept)
{
	close(STDIN_FILENO); /* This frees a descriptor for the listing, if none is left. */

	size_t count;
	int *fds = task_list_own_descriptors(&count);

	if (count == 0)
		_exit(SUBPROCESS_NOT_STARTED);
	for (size_t i = 0; i < count; i++)
		if (fds[i] != kept && !(fcntl(fds[i], F_GETFL) & O_PATH))
			close(fds[i]);
	free(fds);
}

static void lower_limit(int resource, rlim_t soft, rlim_t hard)
{
	struct rlimit limit = { 0 };

	getrlimit(resource, &limit);
	limit.rlim_cur = MIN(soft, limit.rlim_cur);
	limit.rlim_max = MIN(hard, limit.rlim_max);
	if (setrlimit(resource, &limit) < 0)
		_exit(SUBPROCESS_NOT_STARTED);
}

static void limit_resources(uint64_t memory_bytes)
{
	char statm[128] = "";

	task_read(statm, sizeof(statm), TASK_SELF, 0, "statm");

	const rlim_t bytes = strtoull(statm, NULL, 10) * (rlim_t)getpagesize() + memory_bytes;
	const int score = task_open(TASK_SELF, O_WRONLY, "oom_score_adj");

	/* If memory runs out all the same, this is the process to kill. */
	dprintf(score, "1000");
	close(score);
	lower_limit(RLIMIT_AS, bytes, bytes);
	lower_limit(RLIMIT_CPU, SUBPROCESS_CPU_LIMIT_S, SUBPROCESS_CPU_LIMIT_S + 1);
}

/* The parent has other threads, but glibc keeps malloc() and stdio usable in the child. */
static _Noreturn void run_child(const struct subprocess *subprocess, pid_t parent, int output)
{
	prctl(PR_SET_NAME, PROCESS_NAME);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() != parent)
		_exit(SUBPROCESS_CANCELLED);
	catch_failures();
	close_descriptors(output);

	FILE *out = or_abort(fdopen(output, "w"));

	limit_resources(subprocess->memory_bytes);

	const enum subprocess_status status = subprocess->function(subprocess->context, out);

	fflush(out);
	_exit((int)status);
}

/* Returns SUBPROCESS_OK at the end of the output, or else why it gave up. */
static enum subprocess_status copy_output(const struct subprocess *subprocess,
					  struct hang_timer *timer, int input, FILE *out)
{
	char block[BUFSIZ];

	while (!*subprocess->cancelled) {
		if (poll(&(struct pollfd){ input, POLLIN, 0 }, 1, HANG_CHECK_MS) > 0) {
			const ssize_t length = read(input, block, sizeof(block));

			if (length <= 0)
				return SUBPROCESS_OK;
			fwrite(block, 1, (size_t)length, out);
		} else if (hang_timer_expired(timer)) {
			return SUBPROCESS_HUNG;
		} else if (clock_now_ns() > subprocess->deadline_ns) {
			return SUBPROCESS_TIMED_OUT;
		}
	}
	return SUBPROCESS_CANCELLED;
}

static enum subprocess_status follow_child(struct subprocess *subprocess, pid_t pid, int input)
{
	struct hang_timer timer = { 0 };
	size_t length;
	FILE *out = xopen_memstream(&subprocess->output, &length);
	int status;

	clock_getcpuclockid(pid, &timer.clock);

	const enum subprocess_status given_up = copy_output(subprocess, &timer, input, out);

	fclose(out);
	or_abort(subprocess->output);
	/* The clock can be read until the child is reaped. */
	subprocess->cpu_ns = clock_read_ns(timer.clock);
	if (given_up != SUBPROCESS_OK) {
		kill(pid, SIGKILL);
		/* A FUSE server can keep even a killed process from ending. It is left to init. */
		for (int ms = 0; ms < REAP_WAIT_MS && waitpid(pid, NULL, WNOHANG) == 0; ms++)
			poll(NULL, 0, 1);
		return given_up;
	}
	if (waitpid(pid, &status, 0) < 0 || !WIFEXITED(status) ||
	    WEXITSTATUS(status) > SUBPROCESS_NOT_STARTED)
		return SUBPROCESS_CRASHED;
	return (enum subprocess_status)WEXITSTATUS(status);
}

struct mem_available subprocess_memory_limit(void)
{
	const struct mem_available left = mem_available_find(true);
	const uint64_t half = left.bytes / 2;

	if (half >= MAX_MEMORY_BYTES)
		return (struct mem_available){ MAX_MEMORY_BYTES, NULL };
	return (struct mem_available){ MAX(half, MIN_MEMORY_BYTES), left.limit };
}

enum subprocess_status subprocess_run(struct subprocess *subprocess)
{
	const pid_t parent = getpid();
	int ends[2];

	if (*subprocess->cancelled)
		return SUBPROCESS_CANCELLED;
	if (clock_now_ns() > subprocess->deadline_ns)
		return SUBPROCESS_TIMED_OUT;
	if (pipe2(ends, O_CLOEXEC) < 0)
		return SUBPROCESS_NOT_STARTED;
	/* If SIGCHLD were ignored, the kernel would reap the child and lose its status. */
	sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = SIG_DFL }, NULL);

	const pid_t pid = fork();

	if (pid == 0)
		run_child(subprocess, parent, ends[1]);
	close(ends[1]);

	const enum subprocess_status status =
		pid < 0 ? SUBPROCESS_NOT_STARTED : follow_child(subprocess, pid, ends[0]);

	close(ends[0]);
	return status;
}
