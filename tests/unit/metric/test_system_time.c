/* The verdicts faults and syscalls: from samples of the kernel, and from times and rates alone. */
#include <string.h>

#include "fixture.h"
#include "stalltop/estimate/estimator.h"

static struct diagnosis diagnosis;

static int close_all(void **state)
{
	diagnosis_release(&diagnosis);
	return fixture_close(state);
}

static void open_without_pmu(void)
{
	fixture_open_with(NULL, &zen4);
	fixture.plan->counters = COUNTERS_SOFTWARE;
}

/* What a task does in one second on a CPU. */
struct rates {
	double sys_seconds, faults, rw_calls, bytes_per_call, sleeps;
};

static struct task_sample *with_rates(struct task_sample *task, struct rates rates)
{
	task->figures[FIGURE_SYS_SECONDS] = value_measured(rates.sys_seconds);
	task->figures[FIGURE_FAULTS] = value_measured(rates.faults);
	task->figures[FIGURE_RW_CALLS] = value_measured(rates.rw_calls);
	task->figures[FIGURE_RW_BYTES] = value_measured(rates.rw_calls * rates.bytes_per_call);
	task->figures[FIGURE_VOLUNTARY_SWITCHES] = value_measured(rates.sleeps);
	task->figures[FIGURE_SWITCHES] = value_measured(rates.sleeps + 300);
	task->figures[FIGURE_RESIDENT_BYTES] = value_measured(1e6);
	return task;
}

static struct task_sample *rated_task(pid_t pid, struct rates rates)
{
	return with_rates(fixture_task(pid, "task", 1, NULL, 0), rates);
}

static void add_samples(struct estimate *estimate, int count, enum kernel_path_kind kind,
			const char *name)
{
	struct judged_sample sample = { .obstacle = QUALITY_MEASURED,
					.kernel_path = { kind, name },
					.cpu_ns = 1e6F,
					.kernel = kind != PATH_USER };

	sample.cause = kernel_path_cause(sample.kernel_path);
	while (count-- > 0)
		estimate_add(estimate, &sample);
}

/* Its other samples, of 1,000, are in user code. */
static struct task_sample *sampled_task(pid_t pid, struct rates rates, struct estimate estimate)
{
	struct task_sample *task = rated_task(pid, rates);

	add_samples(&estimate, 1000 - (int)(estimate.total / 1e6 + 0.5), PATH_USER, NULL);
	estimate_set_figures(task, &estimate);
	return task;
}

static struct estimate samples_of(int count, enum kernel_path_kind kind, const char *name)
{
	struct estimate estimate = { 0 };

	add_samples(&estimate, count, kind, name);
	return estimate;
}

static void assert_verdicts(const char *const *expected, size_t count)
{
	fixture_publish();
	for (size_t i = 0; i < count; i++) {
		const struct cell cell = fixture_cell((pid_t)i + 1, "verdict");

		assert_string_equal(cell.verdict ? cell.verdict->id : "", expected[i]);
	}
}

/* They are those of PIDs 1, 2 and so on. "" is none. */
#define ASSERT_VERDICTS(...)                             \
	assert_verdicts((const char *[]){ __VA_ARGS__ }, \
			ARRAY_LENGTH(((const char *[]){ __VA_ARGS__ })))

static const char *sentence(void)
{
	diagnosis_release(&diagnosis);
	fixture_publish();
	frame_diagnose(fixture.table->frame, fixture.table->rows[0].source, &diagnosis);
	return diagnosis.sentence;
}

TEST(rates_tell_faults_from_calls_and_spare_large_transfers)
{
	open_without_pmu();
	rated_task(1, (struct rates){ 0.85, .faults = 900e3 });
	rated_task(2, (struct rates){ 0.7, 100, 3e6, 1, .sleeps = 20e3 });
	rated_task(3, (struct rates){ 0.9, .faults = 100 });
	rated_task(4, (struct rates){ 1, 0, 20e3, .bytes_per_call = 1 << 20 });
	rated_task(5, (struct rates){ 0.1, .faults = 60e3 });
	ASSERT_VERDICTS("faults", "syscalls", "syscalls", "", "");
	assert_quality(fixture_value(1, "verdict"), QUALITY_ESTIMATED);
}

TEST(rates_do_not_take_a_lock_huge_pages_or_a_kernel_thread_for_calls)
{
	open_without_pmu();
	rated_task(1, (struct rates){ 0.6, .sleeps = 400 });
	rated_task(2, (struct rates){ 0.95, .faults = 6000 });
	rated_task(3, (struct rates){ .sys_seconds = 1 })->figures[FIGURE_RESIDENT_BYTES] =
		value_measured(0);
	rated_task(4, (struct rates){ .sys_seconds = 0.9 })->figures[FIGURE_RW_CALLS] =
		value_absent(QUALITY_DENIED);
	ASSERT_VERDICTS("", "", "", "");
}

TEST(samples_of_user_code_tell_a_lock_from_a_server)
{
	struct estimate inferred = samples_of(600, PATH_UNKNOWN, NULL);

	open_without_pmu();
	sampled_task(1, (struct rates){ 0.6, .sleeps = 400 }, inferred)
		->figures[FIGURE_EST_TRUE_SHARING_SECONDS]
		.number = 0.25;
	sampled_task(2, (struct rates){ 0.6, .sleeps = 20e3 }, inferred)
		->figures[FIGURE_EST_TRUE_SHARING_SECONDS]
		.number = 0.02;
	ASSERT_VERDICTS("contention", "syscalls");
}

TEST(a_high_ipc_does_not_clear_a_row_that_is_mostly_in_the_kernel)
{
	fixture_open(&zen4, ALL_EVENTS);
	with_rates(fixture_zen4_task(1, "a", 1, 2.5, 0.1, 0),
		   (struct rates){ 0.85, .faults = 9e5 });
	with_rates(fixture_zen4_task(2, "b", 1, 2.5, 0.1, 0), (struct rates){ 0.8, .sleeps = 2e4 });
	with_rates(fixture_zen4_task(3, "c", 1, 2.5, 0.1, 0), (struct rates){ 0.3, .sleeps = 2e4 });
	ASSERT_VERDICTS("faults", "", "ok");
}

TEST(samples_of_the_kernel_overrule_rates)
{
	struct estimate mixed = samples_of(270, PATH_FAULT, "file");

	add_samples(&mixed, 240, PATH_SYSCALL, "execve");
	open_without_pmu();
	sampled_task(1, (struct rates){ 0.95, .faults = 6000 }, samples_of(950, PATH_FAULT, NULL));
	sampled_task(2, (struct rates){ .sys_seconds = 0.9 }, samples_of(900, PATH_OTHER, NULL));
	sampled_task(3, (struct rates){ .sys_seconds = 0.51 }, mixed);
	ASSERT_VERDICTS("faults", "", "faults");
}

TEST(tiny_writes_are_named_from_a_smaller_share_than_pipelined_ones)
{
	const struct estimate writing = samples_of(400, PATH_SYSCALL, "write");

	open_without_pmu();
	sampled_task(1, (struct rates){ 0.4, 0, 600e3, .bytes_per_call = 4 }, writing);
	sampled_task(2, (struct rates){ 0.4, 0, 160e3, .bytes_per_call = 400 }, writing);
	ASSERT_VERDICTS("syscalls", "likely_cpu");
}

TEST(the_top_call_is_found_among_many_and_unknown_samples_count_like_the_rest)
{
	static const char names[] = "abcdefghijklmnopqrstuvwxyz";
	struct estimate estimate = samples_of(200, PATH_UNKNOWN, NULL);

	for (size_t i = 0; names[i]; i++) {
		add_samples(&estimate, 15, PATH_SYSCALL, &names[i]);
		add_samples(&estimate, 5, PATH_SYSCALL, "sched_yield");
	}
	open_without_pmu();
	sampled_task(1, (struct rates){ .sys_seconds = 0.72 }, estimate);
	assert_non_null(strstr(sentence(), "sched_yield in a loop"));
	assert_near(fixture_value(1, "est_syscall_pct"), 72, QUALITY_ESTIMATED);
}

TEST(the_sentence_has_the_kind_of_fault_and_the_rate)
{
	struct estimate estimate = samples_of(500, PATH_FAULT, "cow");

	add_samples(&estimate, 100, PATH_MAPPING, "munmap");
	open_without_pmu();
	sampled_task(1, (struct rates){ 0.6, .faults = 734211 }, estimate);
	assert_string_equal(
		sentence(),
		"It loses time to page faults that copy on write: faults and mapping calls "
		"take ~60% of its time; it has 734,000 faults a second.");
	add_samples(&estimate, 401, PATH_MAPPING, "munmap");
	sampled_task(1, (struct rates){ 1, .faults = 950 }, estimate);
	assert_non_null(strstr(sentence(), "unmapping memory, most of all in munmap"));
}

TEST(polling_is_busy_only_if_it_does_not_sleep)
{
	const struct estimate polling = samples_of(700, PATH_SYSCALL, "epoll_wait");

	open_without_pmu();
	sampled_task(1, (struct rates){ .sys_seconds = 0.7 }, polling);
	assert_non_null(strstr(sentence(), "busy polling"));
	sampled_task(1, (struct rates){ 0.7, .sleeps = 50e3 }, polling);
	assert_non_null(strstr(sentence(), "in system calls, most of all in epoll_wait"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(rates_tell_faults_from_calls_and_spare_large_transfers,
					  close_all),
		cmocka_unit_test_teardown(
			rates_do_not_take_a_lock_huge_pages_or_a_kernel_thread_for_calls,
			close_all),
		cmocka_unit_test_teardown(samples_of_user_code_tell_a_lock_from_a_server,
					  close_all),
		cmocka_unit_test_teardown(
			a_high_ipc_does_not_clear_a_row_that_is_mostly_in_the_kernel, close_all),
		cmocka_unit_test_teardown(samples_of_the_kernel_overrule_rates, close_all),
		cmocka_unit_test_teardown(
			tiny_writes_are_named_from_a_smaller_share_than_pipelined_ones, close_all),
		cmocka_unit_test_teardown(
			the_top_call_is_found_among_many_and_unknown_samples_count_like_the_rest,
			close_all),
		cmocka_unit_test_teardown(the_sentence_has_the_kind_of_fault_and_the_rate,
					  close_all),
		cmocka_unit_test_teardown(polling_is_busy_only_if_it_does_not_sleep, close_all),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
