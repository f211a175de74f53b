/* Users' events, against the sysfs of a hybrid processor in tests/data/devices. */
#include <errno.h>
#include <linux/perf_event.h>

#include "../../../src/perf/resolve.h"
#include "../unit.h"
#include "stalltop/metric/event_spec.h"

static const struct machine hybrid = {
	.core_type_count = 2,
	.core_types = { { "cpu_core", 4 }, { "cpu_atom", 10 } },
};

static struct event event;
static struct error err;

static int resolve(const char *spec, unsigned core_type)
{
	struct arena arena = { 0 };
	struct user_event user;

	assert_int_equal(user_event_parse(&user, "e", spec, &arena, &err), 0);

	const int result =
		event_resolve(&(struct resolver){ TEST_DATA "/devices", &hybrid, core_type }, &user,
			      &event, &err);

	arena_free(&arena);
	return result;
}

static void expect_code(const char *spec, unsigned core_type, uint32_t type, uint64_t config)
{
	assert_int_equal(resolve(spec, core_type), 0);
	assert_int_equal(event.type, type);
	assert_int_equal(event.config, config);
}

static void expect_mistake(const char *spec, const char *message)
{
	assert_int_equal(resolve(spec, 0), -EINVAL);
	assert_string_equal(err.message, message);
}

TEST(terms_go_to_the_bits_that_the_format_gives)
{
	expect_code("cpu/event=0x1c2,umask=3,inv/", 0, PERF_TYPE_RAW, 0x1008003c2);
	expect_code("CPU/Event = 010, name=x, ldlat=30/", 0, PERF_TYPE_RAW, 10);
	assert_int_equal(event.config1, 30);
	expect_code("cpu/config=0x55,config2=7/", 1, PERF_TYPE_RAW, 0x55);
	assert_int_equal(event.config2, 7);
}

TEST(names_and_codes_mean_what_they_do_to_perf)
{
	expect_code("mem-loads", 0, PERF_TYPE_RAW, 0x1cd);
	expect_code("cpu_core/mem-loads,umask=2/", 0, PERF_TYPE_RAW, 0x2cd);
	expect_code("TSC", 0, 12, 0);
	expect_code("r1a2", 1, PERF_TYPE_RAW, 0x1a2);
	expect_code("LLC-store-misses", 0, PERF_TYPE_HW_CACHE, 0x10102);
	expect_code("type=1 config=0x3", 0, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES);
}

TEST(a_kind_of_core_gets_only_its_own_events)
{
	expect_code("cpu_atom/event=0x74/", 1, PERF_TYPE_RAW, 0x74);
	assert_int_equal(resolve("cpu_atom/event=0x74/", 0), -ENOTSUP);
	assert_int_equal(resolve("cpu_core/event=0x74/", 1), -ENOTSUP);
	assert_int_equal(resolve("mem-loads", 1), -ENOTSUP);
}

TEST(what_another_machine_may_have_is_no_mistake)
{
	assert_int_equal(resolve("cpu/event=0x1c2/", 1), -ENOTSUP);
	assert_int_equal(resolve("cpu/event=1,offcore_rsp=1/", 0), -ENOTSUP);
	assert_int_equal(resolve("cpu/l2d_cache/", 0), -ENOTSUP);
	assert_int_equal(resolve("armv8_pmuv3_0/event=8/", 0), -ENOTSUP);
}

TEST(a_slip_gets_the_nearest_name_and_a_shared_pmu_the_reason)
{
	expect_mistake("mem-lods", "unknown event 'mem-lods'; did you mean 'mem-loads'?");
	expect_mistake("task-clok", "unknown event 'task-clok'; did you mean 'task-clock'?");
	expect_mistake("cpu/umsk=1/", "unknown term 'umsk'; did you mean 'umask'?");
	expect_mistake("cpu_atm/event=1/", "unknown PMU 'cpu_atm'; did you mean 'cpu_atom'?");
	expect_mistake("energy-pkg", "the PMU 'power' counts for a whole socket or device, and "
				     "cannot tell tasks apart");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(terms_go_to_the_bits_that_the_format_gives),
		cmocka_unit_test(names_and_codes_mean_what_they_do_to_perf),
		cmocka_unit_test(a_kind_of_core_gets_only_its_own_events),
		cmocka_unit_test(what_another_machine_may_have_is_no_mistake),
		cmocka_unit_test(a_slip_gets_the_nearest_name_and_a_shared_pmu_the_reason),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
