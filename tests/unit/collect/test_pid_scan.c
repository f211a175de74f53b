#include "../unit.h"

#include <signal.h>
#include <sys/wait.h>

#include "../worker.h"
#include "stalltop/collect/pid_scan.h"

static pid_t start_stopped_child(void)
{
	const pid_t pid = fork();

	if (pid == 0) {
		burn(BURST_NS);
		raise(SIGSTOP);
		_exit(0);
	}
	waitpid(pid, NULL, WUNTRACED);
	return pid;
}

/* The time stands still in these tests, so only the first update lists /proc. */
TEST(a_process_is_followed_from_birth_to_exit)
{
	struct pid_scan scan = { 0 };

	pid_scan_update(&scan, 1);

	const pid_t child = start_stopped_child();

	pid_scan_update(&scan, 1);
	assert_true(pid_scan_find(&scan, child)->newcomer);
	assert_true(pid_scan_find(&scan, child)->ran_ns >= BURST_NS);

	pid_scan_update(&scan, 1);
	assert_false(pid_scan_find(&scan, child)->newcomer);
	assert_true(pid_scan_find(&scan, child)->ran_ns < BURST_NS / 10);

	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
	pid_scan_update(&scan, 1);
	assert_true(pid_scan_find(&scan, child)->gone);
	pid_scan_update(&scan, 1);
	assert_null(pid_scan_find(&scan, child));
	pid_scan_free(&scan);
}

TEST(a_thread_is_not_taken_for_a_process)
{
	struct pid_scan scan = { 0 };
	struct worker worker;

	pid_scan_update(&scan, 1);
	worker_start(&worker);
	worker_burst(&worker);
	pid_scan_update(&scan, 1);
	assert_null(pid_scan_find(&scan, worker.tid));
	assert_true(pid_scan_find(&scan, getpid())->ran_ns >= BURST_NS / 2);
	worker_stop(&worker);
	pid_scan_free(&scan);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_process_is_followed_from_birth_to_exit),
		cmocka_unit_test(a_thread_is_not_taken_for_a_process),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
