#include "../unit.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "stalltop/proc/task.h"

static pid_t start_sleeper(void)
{
	const pid_t pid = fork();

	assert_true(pid >= 0);
	if (pid > 0)
		return pid;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	for (;;)
		pause();
}

/* A refusal leaves the true start time behind. */
static uint64_t start_of(pid_t pid)
{
	struct process_handle handle;

	assert_int_equal(process_handle_open(&handle, pid, 0, UINT64_MAX), -ESRCH);
	return handle.start_ticks;
}

static void assert_ended_by(pid_t pid, int number)
{
	int status;

	assert_int_equal(waitpid(pid, &status, 0), pid);
	assert_true(WIFSIGNALED(status));
	assert_int_equal(WTERMSIG(status), number);
}

TEST(a_process_that_has_taken_over_the_pid_is_spared)
{
	const pid_t pid = start_sleeper();
	const struct process_handle earlier = { pid, start_of(pid) - 1, -1 };
	struct process_handle handle;

	assert_int_equal(process_handle_open(&handle, pid, 0, earlier.start_ticks), -ESRCH);
	assert_int_equal(process_handle_signal(&earlier, SIGKILL), -ESRCH);
	kill(pid, SIGUSR1);
	assert_ended_by(pid, SIGUSR1);
}

TEST(a_zombie_counts_as_exited)
{
	const pid_t pid = start_sleeper();
	struct process_handle handle;
	siginfo_t info;

	assert_int_equal(process_handle_open(&handle, pid, 0, start_of(pid)), 0);
	assert_int_equal(process_handle_signal(&handle, SIGUSR1), 0);
	assert_int_equal(waitid(P_PID, pid, &info, WEXITED | WNOWAIT), 0);
	assert_int_equal(process_handle_signal(&handle, SIGUSR1), -ESRCH);
	assert_ended_by(pid, SIGUSR1);
	process_handle_close(&handle);
}

TEST(signals_arrive_without_a_pidfd)
{
	for (int by_directory = 0; by_directory < 2; by_directory++) {
		const pid_t pid = start_sleeper();
		struct process_handle handle = { pid, start_of(pid), -1 };
		char path[32];

		snprintf(path, sizeof(path), "/proc/%d", (int)pid);
		if (by_directory)
			handle.fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
		assert_int_equal(process_handle_signal(&handle, SIGUSR2), 0);
		assert_ended_by(pid, SIGUSR2);
		process_handle_close(&handle);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_process_that_has_taken_over_the_pid_is_spared),
		cmocka_unit_test(a_zombie_counts_as_exited),
		cmocka_unit_test(signals_arrive_without_a_pidfd),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
