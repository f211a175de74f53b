/* Forks a command, holds it before exec, and collects its exit status. */
#include "stalltop/base/child.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "stalltop/base/clock.h"
#include "stalltop/base/replacement.h"
#include "stalltop/base/text.h"

#define STATUS_CANNOT_RUN 126
#define STATUS_NOT_FOUND 127
#define STATUS_SIGNALLED 128
#define GRACE_NS (2 * NS_PER_S) /* From SIGTERM to SIGKILL. */
#define MAX_NAME_BYTES 200
#define READ_END 0
#define WRITE_END 1

/* A descriptor that is not open is -1. */
struct child {
	pid_t pid;
	char *name;
	int gate[2];	/* A pipe. A byte lets the child exec, and end of file makes it exit. */
	int failure[2]; /* A pipe for the errno of a failed exec. A successful exec closes it. */
	int exits;	/* A signalfd, since a pidfd needs Linux 5.3 and a sandbox that knows it. */
	FILE *captured;
};

/* What stalltop was started with. */
static struct {
	bool noted;
	sigset_t blocked, ignored;
	struct rlimit descriptors;
} inherited;

static void close_fd(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

static void listen_for_exits(struct child *child)
{
	/* If SIGCHLD were ignored, the kernel would reap the command and lose its status. */
	const struct sigaction standard = { .sa_handler = SIG_DFL };
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGCHLD);
	sigaction(SIGCHLD, &standard, NULL);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	child->exits = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
}

static void child_free(struct child *child)
{
	for (int end = READ_END; end <= WRITE_END; end++) {
		close_fd(&child->gate[end]);
		close_fd(&child->failure[end]);
	}
	close_fd(&child->exits);
	if (child->captured)
		fclose(child->captured);
	free(child->name);
	free(child);
}

/* What the user has redirected stays redirected. */
static void detach_from_terminal(FILE *captured)
{
	if (isatty(STDIN_FILENO))
		dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
	for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
		if (isatty(fd))
			dup2(fileno(captured), fd);
	fclose(captured);
}

void child_note_inherited(void)
{
	struct sigaction action;

	if (inherited.noted)
		return;
	inherited.noted = true;
	sigprocmask(SIG_BLOCK, NULL, &inherited.blocked);
	sigemptyset(&inherited.ignored);
	for (int number = 1; number < NSIG; number++)
		if (sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN)
			sigaddset(&inherited.ignored, number);
	getrlimit(RLIMIT_NOFILE, &inherited.descriptors);
}

static _Noreturn void exec_when_released(struct child *child, char *const argv[])
{
	char go;

	for (int number = 1; number < NSIG; number++)
		signal(number, sigismember(&inherited.ignored, number) == 1 ? SIG_IGN : SIG_DFL);
	sigprocmask(SIG_SETMASK, &inherited.blocked, NULL);
	setrlimit(RLIMIT_NOFILE, &inherited.descriptors);
	close_fd(&child->gate[WRITE_END]);
	if (child->captured)
		detach_from_terminal(child->captured);
	if (TEMP_FAILURE_RETRY(read(child->gate[READ_END], &go, 1)) != 1)
		_exit(STATUS_CANNOT_RUN);
	execvp(argv[0], argv);

	const int cause = errno;

	TEMP_FAILURE_RETRY(write(child->failure[WRITE_END], &cause, sizeof(cause)));
	_exit(cause == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN);
}

static struct child *abandon(struct child *child, const char *step, struct error *err)
{
	error_set(err, -errno, "cannot %s '%s': %s", step, child->name, strerror(errno));
	child_free(child);
	return NULL;
}

struct child *child_prepare(char *const argv[], bool capture, struct error *err)
{
	struct child *child = xcalloc(1, sizeof(*child));

	*child = (struct child){
		.name = text_clean(argv[0], MAX_NAME_BYTES),
		.gate = { -1, -1 },
		.failure = { -1, -1 },
	};
	child_note_inherited();
	listen_for_exits(child);
	if (child->exits < 0 || pipe2(child->gate, O_CLOEXEC) < 0 ||
	    pipe2(child->failure, O_CLOEXEC) < 0)
		return abandon(child, "prepare to run", err);
	if (capture && !(child->captured = tmpfile()))
		return abandon(child, "make a file in /tmp for the output of", err);

	child->pid = fork();
	if (child->pid < 0)
		return abandon(child, "start", err);
	if (child->pid == 0)
		exec_when_released(child, argv);
	/* The gate's read end stays open here, so that child_release() cannot raise SIGPIPE. */
	close_fd(&child->failure[WRITE_END]);
	return child;
}

pid_t child_pid(const struct child *child)
{
	return child->pid;
}

int child_release(struct child *child, struct error *err)
{
	int cause = 0;

	if (write(child->gate[WRITE_END], "", 1) < 0 ||
	    TEMP_FAILURE_RETRY(read(child->failure[READ_END], &cause, sizeof(cause))) < 0)
		cause = errno;
	close_fd(&child->gate[READ_END]);
	close_fd(&child->gate[WRITE_END]);
	close_fd(&child->failure[READ_END]);
	if (cause == 0)
		return 0;
	/* Wait until it has exited, or a signal from child_finish() would replace its status. */
	waitid(P_PID, (id_t)child->pid, &(siginfo_t){ 0 }, WEXITED | WNOWAIT);
	return error_set(err, -cause, "cannot run '%s': %s", child->name, strerror(cause));
}

int child_fd(const struct child *child)
{
	return child->exits;
}

bool child_has_exited(struct child *child)
{
	struct signalfd_siginfo notice;
	siginfo_t info = { 0 };

	while (read(child->exits, &notice, sizeof(notice)) > 0)
		continue;
	return waitid(P_PID, (id_t)child->pid, &info, WEXITED | WNOHANG | WNOWAIT) < 0 ||
	       info.si_pid != 0;
}

/* Only the system call itself reports the usage of a child that it does not reap. */
struct rusage child_usage(const struct child *child)
{
	struct rusage usage = { 0 };

	syscall(SYS_waitid, P_PID, child->pid, &(siginfo_t){ 0 }, WEXITED | WNOHANG | WNOWAIT,
		&usage);
	return usage;
}

static void end_command(struct child *child)
{
	const uint64_t deadline_ns = clock_now_ns() + GRACE_NS;
	struct pollfd exits = { .fd = child->exits, .events = POLLIN };

	kill(child->pid, SIGTERM);
	kill(child->pid, SIGCONT);
	while (!child_has_exited(child)) {
		const uint64_t now_ns = clock_now_ns();

		if (now_ns >= deadline_ns) {
			kill(child->pid, SIGKILL);
			return;
		}
		poll(&exits, 1, (int)((deadline_ns - now_ns) / NS_PER_MS) + 1);
	}
}

int child_finish(struct child *child)
{
	int status = 0;

	close_fd(&child->gate[WRITE_END]);
	if (!child_has_exited(child))
		end_command(child);
	TEMP_FAILURE_RETRY(waitpid(child->pid, &status, 0));
	if (child->captured) {
		fflush(stdout);
		copy_bytes(STDOUT_FILENO, fileno(child->captured), 0, UINT64_MAX);
	}
	child_free(child);
	return WIFSIGNALED(status) ? STATUS_SIGNALLED + WTERMSIG(status) : WEXITSTATUS(status);
}
