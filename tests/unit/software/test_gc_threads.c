/* A garbage collector's time, from the names and CPU times of a process's threads. */
#include "../unit.h"
#include "stalltop/software/gc.h"

static struct software with_file(const char *name, bool named_threads)
{
	const software_mask mask = software_list_match(software_known(), SOFTWARE_FILES, name);

	return (struct software){ QUALITY_MEASURED, mask, named_threads ? mask : 0 };
}

/* The task ran for a second. */
static struct value time_of(struct software software, double dedicated, double shared,
			    enum quality of_samples)
{
	struct task_sample task = task_sample_blank(of_samples);
	const double seconds[GC_ROLE_COUNT] = {
		[GC_ROLE_DEDICATED] = dedicated, [GC_ROLE_SHARED] = shared
	};

	task.figures[FIGURE_CPU_SECONDS] = value_measured(1);
	return gc_thread_seconds(&software, &task, seconds);
}

TEST(only_a_jvms_collecting_threads_have_a_role)
{
	static const char *const collectors[] = { "GC Thread#12",   "ParGC Thread#0",
						  "G1 Conc#0",	    "ZWorkerYoung#0",
						  "XWorker#3",	    "Shenandoah GC T",
						  "CMS Main Thread" };
	static const char *const others[] = { "java", "C2 CompilerThre", "Sweeper thread",
					      "VM Periodic Tas", "ZooKeeperServer" };
	const struct software jvm = with_file("libjvm.so", true),
			      libc = with_file("libc.so.6", false);

	for (size_t i = 0; i < ARRAY_LENGTH(collectors); i++) {
		assert_int_equal(gc_role_of(&jvm, collectors[i]), GC_ROLE_DEDICATED);
		assert_int_equal(gc_role_of(&libc, collectors[i]), GC_ROLE_NONE);
	}
	for (size_t i = 0; i < ARRAY_LENGTH(others); i++)
		assert_int_equal(gc_role_of(&jvm, others[i]), GC_ROLE_NONE);
	assert_int_equal(gc_role_of(&jvm, "VM Thread"), GC_ROLE_SHARED);
}

TEST(dedicated_threads_are_a_measurement)
{
	const struct value time = time_of(with_file("libjvm.so", true), 0.5, 0.01, QUALITY_DENIED);

	assert_int_equal(time.quality, QUALITY_MEASURED);
	assert_true(time.number == 0.5);
}

TEST(a_shared_thread_counts_only_where_no_samples_can_tell)
{
	const struct software jvm = with_file("libjvm.so", true);
	const struct value time = time_of(jvm, 0.25, 0.5, QUALITY_UNSUPPORTED);

	assert_int_equal(time.quality, QUALITY_ESTIMATED);
	assert_true(time.number == 0.75);
	assert_false(value_known(time_of(jvm, 0.25, 0.5, QUALITY_ESTIMATED)));
	assert_false(value_known(time_of(jvm, 0.25, 0.5, QUALITY_PENDING)));
	assert_true(value_or_zero(time_of(jvm, 0.5, 0.25, QUALITY_PENDING)) == 0.5);
}

TEST(zero_needs_a_process_that_is_known_to_have_no_collector)
{
	const struct software unreadable = { .quality = QUALITY_DENIED };

	assert_true(value_known(time_of(with_file("libc.so.6", false), 0, 0, QUALITY_DENIED)));
	assert_false(value_known(time_of(unreadable, 0, 0, QUALITY_DENIED)));
	assert_false(value_known(time_of(with_file("node", false), 0, 0, QUALITY_DENIED)));
	assert_false(value_known(time_of(with_file("libjvm.so", false), 0, 0, QUALITY_DENIED)));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_a_jvms_collecting_threads_have_a_role),
		cmocka_unit_test(dedicated_threads_are_a_measurement),
		cmocka_unit_test(a_shared_thread_counts_only_where_no_samples_can_tell),
		cmocka_unit_test(zero_needs_a_process_that_is_known_to_have_no_collector),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
