/* A sampler on this process's own threads. */
#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#include "../unit.h"
#include "stalltop/base/clock.h"
#include "stalltop/sampling/sampler.h"

static const struct machine machine;

static struct sampling_target target_of(enum sampling_scope scope, pid_t tid)
{
	return (struct sampling_target){ scope, tid, NS_PER_MS, .scale = 1, .busy_share = 1 };
}

static struct sampler *start(struct sampling_target *target)
{
	struct sampler *sampler = sampler_new(&(struct sampler_options){ .machine = &machine });

	sampler_set_targets(sampler, target, 1);
	if (target->result < 0) {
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

/* Returns the samples in the queue, of which there can be `room`. */
static size_t take_samples(struct sampler *sampler, struct sample *samples, size_t room)
{
	struct records records = sampler_take(sampler);
	struct decoded_record record;
	size_t count = 0;

	for (size_t i = 0; i < records.count && count < room; i++) {
		assert_true(records_decode(records.list[i], &record));
		if (record.kind == DECODED_SAMPLE)
			samples[count++] = record.sample;
	}
	records_free(&records);
	return count;
}

#define ROOM 1000
static struct sample samples[ROOM];

TEST(a_sample_has_the_weight_that_was_in_force_and_outlasts_its_ring)
{
	struct sampling_target self = target_of(SCOPE_THREAD, getpid());
	struct sampler *sampler = start(&self);

	spin_for(20 * NS_PER_MS);
	self.period_ns *= 2;
	self.scale = 3;
	sampler_set_targets(sampler, &self, 1);
	spin_for(20 * NS_PER_MS);
	sampler_set_targets(sampler, NULL, 0);

	const size_t count = take_samples(sampler, samples, ROOM);

	assert_true(count >= 2);
	assert_true(samples[0].weight.cpu_ns == NS_PER_MS);
	assert_true(samples[count - 1].weight.cpu_ns == 6 * NS_PER_MS);
	assert_true(sampler_totals(sampler).elapsed_ns >= 70 * NS_PER_MS);
	sampler_free(sampler);
}

TEST(a_paused_target_gives_no_samples_until_it_is_resumed)
{
	struct sampling_target self = target_of(SCOPE_THREAD, getpid());

	self.paused = true;

	struct sampler *sampler = start(&self);

	for (int round = 0; round < 3; round++) {
		take_samples(sampler, samples, ROOM);
		spin_for(20 * NS_PER_MS);
		assert_int_equal(take_samples(sampler, samples, ROOM) == 0, self.paused);
		self.paused = !self.paused;
		sampler_set_targets(sampler, &self, 1);
	}
	sampler_free(sampler);
}

TEST(time_in_the_kernel_is_inferred_from_the_samples_that_are_missing)
{
	static char buffer[1 << 20];
	struct sampling_target self = target_of(SCOPE_THREAD, getpid());
	const int zero = open("/dev/zero", O_RDONLY);

	self.inferred_pid = getpid();

	struct sampler *sampler = start(&self);
	const uint64_t end_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) + 50 * NS_PER_MS;
	double kernel_ns = 0, user_ns = 0;

	while (clock_read_ns(CLOCK_THREAD_CPUTIME_ID) < end_ns)
		assert_true(read(zero, buffer, sizeof(buffer)) > 0);
	spin_for(20 * NS_PER_MS);
	sampler_infer_kernel_time(sampler);
	for (size_t i = take_samples(sampler, samples, ROOM); i-- > 0;) {
		assert_true(samples[i].pid == getpid() && !samples[i].weight.user_only);
		*(samples[i].kernel ? &kernel_ns : &user_ns) += samples[i].weight.cpu_ns;
	}
	assert_true(kernel_ns > user_ns && user_ns > 0);
	assert_true(kernel_ns + user_ns <= sampler_totals(sampler).elapsed_ns + NS_PER_MS);
	close(zero);
	sampler_free(sampler);
}

static struct sampling_target both[2];

static void *spin_sampled(void *sampler)
{
	both[1] = target_of(SCOPE_THREAD, gettid());
	both[1].scale = 5;
	sampler_set_targets(sampler, both, 2);
	spin_for(30 * NS_PER_MS);
	return NULL;
}

/* Samples this thread, then another that has a timer of its own, and this one again. */
static size_t sample_two_threads(enum sampling_scope scope)
{
	both[0] = target_of(scope, getpid());

	struct sampler *sampler = start(both);
	pthread_t thread;

	spin_for(30 * NS_PER_MS);
	pthread_create(&thread, NULL, spin_sampled, sampler);
	pthread_join(thread, NULL);
	spin_for(30 * NS_PER_MS);

	const size_t count = take_samples(sampler, samples, ROOM);

	sampler_free(sampler);
	return count;
}

TEST(the_rings_of_two_threads_are_merged_by_time)
{
	const size_t count = sample_two_threads(SCOPE_THREAD);
	unsigned switches = 0;

	for (size_t i = 1; i < count; i++) {
		assert_true(samples[i - 1].time_ns <= samples[i].time_ns);
		switches += samples[i].tid != samples[i - 1].tid;
	}
	assert_true(switches >= 2);
}

TEST(a_thread_with_two_timers_is_sampled_by_the_inherited_one)
{
	const size_t count = sample_two_threads(SCOPE_INHERITED);
	unsigned of_other = 0;

	for (size_t i = 0; i < count; i++) {
		assert_true(samples[i].weight.cpu_ns == NS_PER_MS);
		of_other += samples[i].tid != getpid();
	}
	assert_true(of_other > 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_sample_has_the_weight_that_was_in_force_and_outlasts_its_ring),
		cmocka_unit_test(a_paused_target_gives_no_samples_until_it_is_resumed),
		cmocka_unit_test(time_in_the_kernel_is_inferred_from_the_samples_that_are_missing),
		cmocka_unit_test(the_rings_of_two_threads_are_merged_by_time),
		cmocka_unit_test(a_thread_with_two_timers_is_sampled_by_the_inherited_one),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
