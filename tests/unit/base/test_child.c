#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "../unit.h"
#include "stalltop/base/child.h"

#define PATIENCE_MS 30000

static struct child *prepare(const char *program, const char *script)
{
	const char *const argv[] = { program, "-c", script, NULL };
	struct error err;
	struct child *child = child_prepare((char *const *)argv, false, &err);

	assert_non_null(child);
	return child;
}

static struct child *start(const char *script)
{
	struct child *child = prepare("sh", script);
	struct error err;

	assert_int_equal(child_release(child, &err), 0);
	return child;
}

static struct child *run_to_exit(const char *script)
{
	struct child *child = start(script);
	struct pollfd notice = { .fd = child_fd(child), .events = POLLIN };

	while (!child_has_exited(child))
		assert_int_equal(poll(&notice, 1, PATIENCE_MS), 1);
	return child;
}

TEST(the_status_is_what_a_shell_would_report)
{
	assert_int_equal(child_finish(run_to_exit("exit 7")), 7);
	assert_int_equal(child_finish(run_to_exit("kill -USR1 $$")), 128 + SIGUSR1);
}

TEST(the_status_survives_a_parent_that_ignored_sigchld)
{
	signal(SIGCHLD, SIG_IGN);
	assert_int_equal(child_finish(run_to_exit("exit 7")), 7);
}

TEST(a_command_does_not_inherit_a_signal_that_was_ignored_later)
{
	child_note_inherited();
	signal(SIGUSR2, SIG_IGN);
	assert_int_equal(child_finish(run_to_exit("kill -USR2 $$")), 128 + SIGUSR2);
}

TEST(an_exited_command_can_be_read_until_it_is_finished)
{
	struct child *child = run_to_exit("true");
	const pid_t pid = child_pid(child);

	assert_int_equal(kill(pid, 0), 0);
	child_finish(child);
	assert_int_equal(kill(pid, 0), -1);
}

TEST(a_command_that_cannot_run_says_why_and_gives_127_or_126)
{
	struct child *child = prepare("/no/such\033program", "");
	struct error err;

	assert_int_equal(child_release(child, &err), -ENOENT);
	assert_string_equal(err.message,
			    "cannot run '/no/such?program': No such file or directory");
	assert_int_equal(child_finish(child), 127);

	child = prepare("/", "");
	assert_int_equal(child_release(child, &err), -EACCES);
	assert_int_equal(child_finish(child), 126);
}

/* A script that follows it writes to descriptor 9. */
static int open_channel(void)
{
	int ends[2];

	assert_int_equal(pipe(ends), 0);
	assert_int_equal(dup2(ends[1], 9), 9);
	close(ends[1]);
	return ends[0];
}

static ssize_t read_channel(int channel)
{
	char byte;

	close(9);

	const ssize_t length = read(channel, &byte, 1);

	close(channel);
	return length;
}

TEST(a_command_that_was_never_released_never_runs)
{
	const int channel = open_channel();

	child_finish(prepare("sh", "echo >&9"));
	assert_int_equal(read_channel(channel), 0);
}

TEST(a_command_that_still_runs_is_ended_even_if_it_ignores_sigterm)
{
	assert_int_equal(child_finish(start("exec sleep 60")), 128 + SIGTERM);

	const int channel = open_channel();
	struct child *child = start("trap '' TERM; echo >&9; exec sleep 60");

	assert_int_equal(read_channel(channel), 1);
	assert_int_equal(child_finish(child), 128 + SIGKILL);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_status_is_what_a_shell_would_report),
		cmocka_unit_test(the_status_survives_a_parent_that_ignored_sigchld),
		cmocka_unit_test(a_command_does_not_inherit_a_signal_that_was_ignored_later),
		cmocka_unit_test(an_exited_command_can_be_read_until_it_is_finished),
		cmocka_unit_test(a_command_that_cannot_run_says_why_and_gives_127_or_126),
		cmocka_unit_test(a_command_that_was_never_released_never_runs),
		cmocka_unit_test(a_command_that_still_runs_is_ended_even_if_it_ignores_sigterm),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
