#include "../unit.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "stalltop/proc/process_handle.h"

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
	struct recipient recipient;

	assert_int_equal(recipient_open(&recipient, pid, 0, UINT64_MAX), -ESRCH);
	return recipient.start_ticks;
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
	const struct recipient earlier = { pid, start_of(pid) - 1, -1 };
	struct recipient recipient;

	assert_int_equal(recipient_open(&recipient, pid, 0, earlier.start_ticks), -ESRCH);
	assert_int_equal(recipient_signal(&earlier, SIGKILL), -ESRCH);
	kill(pid, SIGUSR1);
	assert_ended_by(pid, SIGUSR1);
}

TEST(a_zombie_counts_as_exited)
{
	const pid_t pid = start_sleeper();
	struct recipient recipient;
	siginfo_t info;

	assert_int_equal(recipient_open(&recipient, pid, 0, start_of(pid)), 0);
	assert_int_equal(recipient_signal(&recipient, SIGUSR1), 0);
	assert_int_equal(waitid(P_PID, pid, &info, WEXITED | WNOWAIT), 0);
	assert_int_equal(recipient_signal(&recipient, SIGUSR1), -ESRCH);
	assert_ended_by(pid, SIGUSR1);
	recipient_close(&recipient);
}

TEST(signals_arrive_without_a_pidfd)
{
	for (int by_directory = 0; by_directory < 2; by_directory++) {
		const pid_t pid = start_sleeper();
		struct recipient recipient = { pid, start_of(pid), -1 };
		char path[32];

		snprintf(path, sizeof(path), "/proc/%d", (int)pid);
		if (by_directory)
			recipient.fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
		assert_int_equal(recipient_signal(&recipient, SIGUSR2), 0);
		assert_ended_by(pid, SIGUSR2);
		recipient_close(&recipient);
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
