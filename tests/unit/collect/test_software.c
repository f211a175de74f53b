/* Which processes have their software looked up. */
#include "../fake_counters.h"
#include "../fake_kernel.h"
#include "refresh.h"

#define WORKERS 400

static _Atomic bool server_looked_up;

static void notice_lookup(const char *path)
{
	if (strcmp(path, "/proc/900/environ") == 0)
		server_looked_up = true;
}

TEST(a_program_is_looked_up_although_many_workers_are_busier)
{
	struct fake_task *workers[WORKERS];

	for (int i = 0; i < WORKERS; i++)
		workers[i] = fake_start_process(100 + i, "worker");

	struct fake_task *server = fake_start_process(900, "server");

	fake.before_read = notice_lookup;
	start_collector(COUNTERS_PROC);
	/* An answer may miss its refresh, so this allows for many. */
	for (int round = 0; round < 100; round++) {
		for (int i = 0; i < WORKERS; i++)
			workers[i]->cpu_ns += 60 * MS;
		server->cpu_ns += 50 * MS;
		refresh();
		if (server_looked_up)
			return;
	}
	fail();
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		collector_test(a_program_is_looked_up_although_many_workers_are_busier),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
