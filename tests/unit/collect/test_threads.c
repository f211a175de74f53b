#include "../unit.h"

#include "../worker.h"
#include "stalltop/collect/threads.h"

#define WORKERS 40

static struct worker workers[WORKERS];

static int start_workers(void **state)
{
	(void)state;
	for (size_t i = 0; i < WORKERS; i++)
		worker_start(&workers[i]);
	return 0;
}

static int stop_workers(void **state)
{
	(void)state;
	for (size_t i = 0; i < WORKERS; i++)
		worker_stop(&workers[i]);
	return 0;
}

static void update(struct threads *threads, uint64_t ran_ns, unsigned second)
{
	threads_begin_interval(threads);
	threads_update(threads, &(struct threads_request){ .pid = getpid(),
							   .expected = WORKERS + 1,
							   .ran_ns = ran_ns,
							   .now_ns = second * NS_PER_S });
}

static const struct thread *find(const struct threads *threads, pid_t tid)
{
	for (size_t i = 0; i < threads->count; i++)
		if (threads->list[i].tid == tid)
			return &threads->list[i];
	fail_msg("thread %d is not listed", tid);
	return NULL;
}

TEST(threads_seen_for_the_first_time_have_no_delta)
{
	struct threads threads = { 0 };

	update(&threads, 0, 100);
	assert_int_equal(threads.count, WORKERS + 1);
	assert_int_equal(delta_counter_value(&find(&threads, getpid())->cpu_ns, 1).quality,
			 QUALITY_PENDING);
	threads_free(&threads);
}

TEST(sleepers_are_left_unread_until_one_wakes)
{
	struct threads threads = { 0 };

	update(&threads, 0, 100);
	worker_burst(&workers[3]);
	update(&threads, BURST_NS, 120);

	worker_burst(&workers[3]);
	update(&threads, BURST_NS / 2, 129);
	worker_burst(&workers[3]);
	update(&threads, BURST_NS / 2, 138);
	assert_true(thread_ran_ns(find(&threads, workers[3].tid)) >= BURST_NS / 2);
	assert_false(find(&threads, workers[30].tid)->read);

	for (int i = 0; i < 3; i++)
		worker_burst(&workers[30]);
	update(&threads, 3 * BURST_NS, 139);
	assert_true(thread_ran_ns(find(&threads, workers[30].tid)) >= 2 * BURST_NS);
	threads_free(&threads);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(threads_seen_for_the_first_time_have_no_delta),
		cmocka_unit_test(sleepers_are_left_unread_until_one_wakes),
	};

	return cmocka_run_group_tests(tests, start_workers, stop_workers);
}
