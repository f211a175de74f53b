/* Which threads get timers, and what their samples stand for. No timer is opened. */
#include <stdlib.h>

#include "../../../src/collect/thread_timers.h"
#include "../unit.h"

#define PERIOD_NS (2 * NS_PER_MS)
#define FIRST_TID 1000

static const struct refresh refresh = { .now_ns = 1000 * NS_PER_S, .interval_ns = NS_PER_S };
static struct thread_timers timers;
static struct thread threads[2000];
static struct process process;

/* The first thread has `first_cpus`, and the others share `cpus`. */
static void make_process(size_t count, double first_cpus, double cpus, uint64_t switches)
{
	process = (struct process){ .identity.name = "pool",
				    .live_tid = FIRST_TID,
				    .threads = { threads, count } };
	for (size_t i = 0; i < count; i++) {
		threads[i] = (struct thread){ .tid = FIRST_TID + (pid_t)i };
		threads[i].cpu_ns.delta =
			(uint64_t)((i == 0 ? first_cpus : cpus / (double)(count - 1)) * NS_PER_S);
		threads[i].switches.delta = switches / count;
		process.ran_ns += threads[i].cpu_ns.delta;
	}
	thread_timers_clear(&timers);
	timers = (struct thread_timers){ PERIOD_NS, 0.005, 0.03, 4096, .sample_children = true };
}

static void choose(void)
{
	const struct process *processes[] = { &process };

	thread_timers_choose(&timers, &refresh, processes, 1, 0);
}

/* Adds up the CPU time that the samples of a second would stand for, and their number. */
static double sampled_cpus(double *samples)
{
	double cpus = 0;

	*samples = 0;
	for (size_t i = 0; i < timers.count; i++) {
		const struct sampling_target *target = &timers.targets[i];
		const double timed_ns = (double)threads[target->id - FIRST_TID].cpu_ns.delta *
					(1 - timers.targets[i].paused_share);

		*samples += timed_ns / (double)target->period_ns;
		cpus += timed_ns * target->scale / NS_PER_S;
	}
	return cpus;
}

TEST(a_subset_of_a_large_pool_stands_for_it_and_has_its_hot_thread)
{
	double samples;

	make_process(2000, 0.1, 0.6, 0);
	choose();
	assert_int_equal(timers.count, 256);
	assert_true(timers.targets[0].id == FIRST_TID && !timers.targets[0].proxy);
	assert_true(timers.targets[1].proxy);
	assert_float_equal(sampled_cpus(&samples), 0.7, 0.1);
	assert_in_range(samples, 200, 700);
	thread_timers_clear(&timers);
}

TEST(a_program_that_switches_often_is_sampled_briefly_and_faster)
{
	double samples;

	make_process(1, 1, 0, 4000);
	choose();
	assert_true((1 - timers.targets[0].paused_share) * 4000 * 15e-6 < 0.0075);
	assert_float_equal(sampled_cpus(&samples), 1, 0.01);
	assert_in_range(samples, 200, 700);
	make_process(1, 1, 0, 100);
	choose();
	assert_true((1 - timers.targets[0].paused_share) == 1 &&
		    timers.targets[0].period_ns == PERIOD_NS);
	thread_timers_clear(&timers);
}

TEST(timers_are_inherited_only_while_short_lived_tasks_do_the_work)
{
	make_process(1, 0.01, 0, 0);
	choose();
	assert_int_equal(timers.count, 0);
	process.children_ns = NS_PER_S / 2;
	choose();
	assert_int_equal(timers.targets[0].scope, SCOPE_INHERITED);
	make_process(1, 0.5, 0, 0);
	choose();
	assert_int_equal(timers.targets[0].scope, SCOPE_THREAD);
	process.ran_ns *= 2;
	choose();
	assert_int_equal(timers.targets[0].scope, SCOPE_INHERITED);
	thread_timers_clear(&timers);
}

TEST(a_large_server_of_short_lived_threads_keeps_a_short_period)
{
	make_process(1, 0.5, 0, 0);
	process.ran_ns = 16 * NS_PER_S;
	choose();
	assert_true(timers.targets[0].scope == SCOPE_INHERITED &&
		    timers.targets[0].period_ns == PERIOD_NS);
	assert_true((1 - timers.targets[0].paused_share) == 0.125 && timers.targets[0].scale == 8);
	thread_timers_clear(&timers);
}

TEST(timers_stay_within_their_descriptors)
{
	make_process(100, 0.1, 0.6, 0);
	timers.descriptors = 20;
	choose();
	assert_int_equal(timers.count, 10);
	thread_timers_clear(&timers);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_subset_of_a_large_pool_stands_for_it_and_has_its_hot_thread),
		cmocka_unit_test(a_program_that_switches_often_is_sampled_briefly_and_faster),
		cmocka_unit_test(timers_are_inherited_only_while_short_lived_tasks_do_the_work),
		cmocka_unit_test(a_large_server_of_short_lived_threads_keeps_a_short_period),
		cmocka_unit_test(timers_stay_within_their_descriptors),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
