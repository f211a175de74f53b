/* The budget, and a sampler on this process's own threads. */
#include <pthread.h>
#include <unistd.h>

#include "../unit.h"
#include "stalltop/base/clock.h"
#include "stalltop/sampling/sampler.h"

static const struct machine machine;

static unsigned spend_bursts(struct sampling_budget *budget, bool urgent)
{
	unsigned bursts = 0;

	for (; sampling_budget_allows_burst(budget, urgent); bursts++)
		sampling_budget_charge_burst(budget);
	return bursts;
}

TEST(the_reserve_is_for_urgent_bursts_and_refills_with_time)
{
	struct sampling_budget budget = { 0 };

	sampling_budget_refill(&budget, 100 * NS_PER_S);
	assert_int_equal(spend_bursts(&budget, false), 8);
	assert_int_equal(spend_bursts(&budget, true), 8);
	sampling_budget_refill(&budget, 2 * NS_PER_S);
	assert_int_equal(spend_bursts(&budget, false), 0);
	assert_int_equal(spend_bursts(&budget, true), 1);
}

TEST(continuous_sampling_uses_the_savings_but_starves_no_burst)
{
	struct sampling_budget budget = { 0 };

	sampling_budget_charge(&budget, 1e9);
	assert_int_equal(spend_bursts(&budget, false), 1);
	assert_int_equal(spend_bursts(&budget, true), 8);
}

static struct sampler *sample_self(unsigned limit)
{
	struct sampler *sampler =
		sampler_new(&(struct sampler_options){ &machine, .period_ns = SAMPLE_PERIOD_NS });

	if (sampler_add_thread(sampler, getpid(), limit) < 0) {
		sampler_free(sampler);
		skip(); /* Sampling is denied here. */
	}
	return sampler;
}

static void spin_for(uint64_t cpu_ns)
{
	const uint64_t end_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) + cpu_ns;

	while (clock_read_ns(CLOCK_THREAD_CPUTIME_ID) < end_ns)
		for (volatile unsigned i = 0; i < 100000; i++)
			continue;
}

TEST(a_burst_stops_at_its_limit_and_its_samples_outlast_the_ring)
{
	struct sampler *sampler = sample_self(10);

	spin_for(100 * NS_PER_MS);
	sampler_keep_threads(sampler, NULL, 0);

	struct records records = sampler_take(sampler);

	assert_in_range(records.count, 10, 11);
	assert_int_equal(sampler_totals(sampler).delivered, records.count);
	assert_true(sampler_totals(sampler).elapsed >= 10);
	records_free(&records);
	sampler_free(sampler);
}

static void *spin_sampled(void *sampler)
{
	sampler_add_thread(sampler, gettid(), 0);
	spin_for(30 * NS_PER_MS);
	return NULL;
}

TEST(the_rings_of_two_threads_are_merged_by_time)
{
	struct sampler *sampler = sample_self(0);
	struct decoded_record record;
	unsigned switches = 0;
	pid_t tid = getpid();
	pthread_t thread;

	spin_for(30 * NS_PER_MS);
	pthread_create(&thread, NULL, spin_sampled, sampler);
	pthread_join(thread, NULL);
	spin_for(30 * NS_PER_MS);

	struct records records = sampler_take(sampler);

	for (size_t i = 1; i < records.count; i++) {
		assert_true(records.list[i - 1]->time_ns <= records.list[i]->time_ns);
		assert_true(records_decode(records.list[i], &record));
		switches += record.kind == DECODED_SAMPLE && record.sample.tid != tid;
		tid = record.kind == DECODED_SAMPLE ? record.sample.tid : tid;
	}
	assert_true(switches >= 2);
	records_free(&records);
	sampler_free(sampler);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_reserve_is_for_urgent_bursts_and_refills_with_time),
		cmocka_unit_test(continuous_sampling_uses_the_savings_but_starves_no_burst),
		cmocka_unit_test(a_burst_stops_at_its_limit_and_its_samples_outlast_the_ring),
		cmocka_unit_test(the_rings_of_two_threads_are_merged_by_time),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
