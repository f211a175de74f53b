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
	struct roster roster = { 0 };

	roster_update(&roster, 1);

	const pid_t child = start_stopped_child();

	roster_update(&roster, 1);
	assert_true(roster_find(&roster, child)->newcomer);
	assert_true(roster_find(&roster, child)->ran_ns >= BURST_NS);

	roster_update(&roster, 1);
	assert_false(roster_find(&roster, child)->newcomer);
	assert_true(roster_find(&roster, child)->ran_ns < BURST_NS / 10);

	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
	roster_update(&roster, 1);
	assert_true(roster_find(&roster, child)->gone);
	roster_update(&roster, 1);
	assert_null(roster_find(&roster, child));
	roster_free(&roster);
}

TEST(a_thread_is_not_taken_for_a_process)
{
	struct roster roster = { 0 };
	struct worker worker;

	roster_update(&roster, 1);
	worker_start(&worker);
	worker_burst(&worker);
	roster_update(&roster, 1);
	assert_null(roster_find(&roster, worker.tid));
	assert_true(roster_find(&roster, getpid())->ran_ns >= BURST_NS / 2);
	worker_stop(&worker);
	roster_free(&roster);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_process_is_followed_from_birth_to_exit),
		cmocka_unit_test(a_thread_is_not_taken_for_a_process),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
