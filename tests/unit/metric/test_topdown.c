/* CPUs that no rig has: made-up counts, and what the vendors' formulas make of them. */
#include <string.h>

#include "fixture.h"

#define CYCLES 1e9
#define X86(maker, f, m) .vendor = VENDOR_##maker, .family = (f), .model = (m)
#define ARM(number) .vendor = VENDOR_ARM, .implementer = 0x41, .part = (number)
#define OPEN(...) open_core((struct core_type){ __VA_ARGS__ }, false, NULL)
#define COUNT(...) count((const struct rate[]){ __VA_ARGS__, { 0 } })
#define assert_figure(column, expected) \
	assert_near(fixture_value(1, column), expected, QUALITY_SCALED)
#define assert_estimate(column, expected) \
	assert_near(fixture_value(1, column), expected, QUALITY_ESTIMATED)
#define assert_unsupported(column) assert_quality(fixture_value(1, column), QUALITY_UNSUPPORTED)

struct rate {
	const char *event;
	double per_cycle;
};

static void deny(struct group_plan *group, const char *event)
{
	for (size_t i = 0; i < group->count; i++)
		if (strcmp(group->events[i].name, event) == 0)
			group->events[i] = group->events[--group->count];
}

/* Plans each set as one group, without the event `denied` if there is one. */
static void open_core(struct core_type core, bool smt, const char *denied)
{
	const struct machine machine = { .core_type_count = 1, .core_types = { core }, .smt = smt };

	fixture_close(NULL);
	fixture_open(&machine, ALL_EVENTS);
	for (unsigned set = 1; set < metrics_cpu_events(fixture.metrics)->set_count; set++)
		if (metrics_cpu_events(fixture.metrics)->sets[0][set].count > 0)
			fixture_plan_rest(set, 1);
	for (size_t i = 0; denied && i < fixture.plan->group_count; i++)
		deny(&fixture.plan->groups[i], denied);
}

static double rate_of(const struct rate *rates, const char *event)
{
	for (; rates->event; rates++)
		if (strcmp(rates->event, event) == 0)
			return rates->per_cycle;
	return strcmp(event, "cycles") == 0 ? 1 : 0;
}

/* Adds the task of the next interval. Events that are not listed count 0. */
static struct task_sample *add_task(const struct rate *rates)
{
	struct reading readings[MAX_EVENT_SETS];

	for (size_t i = 0; i < fixture.plan->group_count; i++) {
		const struct group_plan *group = &fixture.plan->groups[i];

		readings[i] =
			(struct reading){ .group = i, .enabled_ns = SECOND, .running_ns = SECOND };
		for (size_t j = 0; j < group->count; j++)
			readings[i].counts[j] = CYCLES * rate_of(rates, group->events[j].name);
	}
	return fixture_task(1, "task", 1, readings, fixture.plan->group_count);
}

/* Two intervals, so that the verdict has settled. */
static void count(const struct rate *rates)
{
	for (int interval = 0; interval < 2; interval++) {
		add_task(rates);
		fixture_publish();
	}
}

static const char *verdict(void)
{
	static char buffer[CELL_TEXT_SIZE];
	const struct cell cell = fixture_cell(1, "verdict");

	return cell_format(fixture_column("verdict"), &cell, buffer);
}

/* The sibling runs half of the time, which leaves the thread 3 slots per cycle. */
static void count_with_a_sibling(void)
{
	COUNT({ "instructions", 0.9 }, { "CPU_CLK_UNHALTED.REF_XCLK", 0.04 },
	      { "CPU_CLK_UNHALTED.ONE_THREAD_ACTIVE", 0.02 },
	      { "IDQ_UOPS_NOT_DELIVERED.CORE", 0.6 }, { "UOPS_RETIRED.RETIRE_SLOTS", 0.9 },
	      { "UOPS_ISSUED.ANY", 1.08 }, { "INT_MISC.RECOVERY_CYCLES_ANY", 0.06 },
	      { "INT_MISC.RECOVERY_CYCLES", 0.015 });
}

TEST(siblings_share_the_slots_before_ice_lake)
{
	open_core((struct core_type){ X86(INTEL, 6, 0x55) }, true, NULL);
	count_with_a_sibling();
	assert_figure("frontend_pct", 20);
	assert_figure("retiring_pct", 30);
	assert_figure("bad_speculation_pct", 10);
	assert_figure("backend_slots_pct", 40);
}

TEST(without_the_siblings_count_bad_speculation_is_an_estimate)
{
	open_core((struct core_type){ X86(INTEL, 6, 0x3f) }, true, "INT_MISC.RECOVERY_CYCLES_ANY");
	count_with_a_sibling();
	assert_figure("frontend_pct", 20);
	assert_estimate("bad_speculation_pct", 8);
	assert_estimate("backend_slots_pct", 42);
}

TEST(haswell_weighs_misses_and_branches_by_their_latency)
{
	OPEN(X86(INTEL, 6, 0x3f));
	COUNT({ "instructions", 0.5 }, { "CYCLE_ACTIVITY.STALLS_L2_PENDING", 0.5 },
	      { "MEM_LOAD_UOPS_RETIRED.L3_HIT", 0.003 }, { "MEM_LOAD_UOPS_RETIRED.L3_MISS", 0.001 },
	      { "BR_MISP_RETIRED.ALL_BRANCHES", 0.005 }, { "MACHINE_CLEARS.COUNT", 0.002 },
	      { "BACLEARS.ANY", 0.003 }, { "ARITH.DIVIDER_UOPS", 0.02 });
	assert_figure("dram_bound_pct", 35);
	assert_figure("resteer_pct", 12);
	assert_figure("divider_pct", 20);
	assert_unsupported("pause_pct");
}

TEST(only_servers_count_remote_memory)
{
	static const unsigned servers[] = { 0x55, 0x6a, 0x8f, 0xad };
	static const unsigned clients[] = { 0x5e, 0x8c, 0x97, 0xaa };

	for (size_t i = 0; i < ARRAY_LENGTH(servers); i++) {
		OPEN(X86(INTEL, 6, servers[i]));
		COUNT({ "instructions", 1 }, { "MEM_LOAD_L3_MISS_RETIRED.LOCAL_DRAM", 0.003 },
		      { "MEM_LOAD_L3_MISS_RETIRED.REMOTE_DRAM", 0.001 });
		assert_figure("remote_dram_pct", 25);
		OPEN(X86(INTEL, 6, clients[i]));
		COUNT({ "instructions", 1 });
		assert_unsupported("remote_dram_pct");
	}
}

TEST(no_set_needs_golden_coves_shared_register_twice)
{
	size_t total = 0;

	OPEN(X86(INTEL, 6, 0x8f));
	for (size_t i = 0; i < fixture.plan->group_count; i++) {
		size_t users = 0;

		for (size_t j = 0; j < fixture.plan->groups[i].count; j++)
			users += fixture.plan->groups[i].events[j].config1 != 0;
		assert_in_range(users, 0, 1);
		total += users;
	}
	assert_int_equal(total, 2);
}

TEST(pause_is_shorter_on_cascade_lake)
{
	OPEN(X86(INTEL, 6, 0x55), .stepping = 4);
	COUNT({ "instructions", 0.1 }, { "ROB_MISC_EVENTS.PAUSE_INST", 0.004 });
	assert_estimate("pause_pct", 56);
	assert_string_equal(verdict(), "~ spinning");
	OPEN(X86(INTEL, 6, 0x55), .stepping = 7);
	COUNT({ "instructions", 0.1 }, { "ROB_MISC_EVENTS.PAUSE_INST", 0.004 });
	assert_estimate("pause_pct", 16);
}

TEST(zen_5_has_five_parts_of_eight_slots)
{
	OPEN(X86(AMD, 0x1a, 0x02));
	COUNT({ "instructions", 0.8 }, { "ex_ret_ops", 0.8 }, { "de_src_op_disp.all", 1.2 },
	      { "de_no_dispatch_per_slot.no_ops_from_frontend", 0.8 },
	      { "de_no_dispatch_per_slot.backend_stalls", 2.4 },
	      { "de_no_dispatch_per_slot.smt_contention", 3.6 },
	      { "ex_no_retire.not_complete", 0.5 }, { "ex_no_retire.load_not_complete", 0.4 },
	      { "ex_ret_brn", 0.1 }, { "ex_ret_brn_misp", 0.003 }, { "bp_redirects.resync", 0.002 },
	      { "demand_fills.any", 0.03 });
	assert_figure("retiring_pct", 10);
	assert_figure("bad_speculation_pct", 5);
	assert_figure("frontend_pct", 10);
	assert_figure("smt_contention_pct", 45);
	assert_figure("memory_bound_pct", 24);
	assert_figure("mispredict_pct", 3);
	/* It waits for L2, although the sibling keeps the back end's share low. */
	assert_string_equal(verdict(), "! memory");
}

static void count_arm_slots(double width, double extra)
{
	COUNT({ "instructions", 0.9 }, { "STALL_SLOT_FRONTEND", 0.3 * width + extra },
	      { "STALL_SLOT_BACKEND", 0.5 * width }, { "STALL_SLOT", 0.8 * width + extra },
	      { "OP_SPEC", 1 }, { "OP_RETIRED", 0.9 }, { "BR_MIS_PRED", 0.01 },
	      { "STALL_FRONTEND_FLUSH", 0.06 }, { "STALL_BACKEND", 0.4 },
	      { "STALL_BACKEND_MEMBOUND", 0.3 });
}

static void expect_level_1(double frontend, double backend, double bad_speculation)
{
	assert_figure("retiring_pct", 18);
	assert_figure("frontend_pct", frontend);
	assert_figure("bad_speculation_pct", bad_speculation);
	assert_near(fixture_value(1, "backend_slots_pct"), backend, QUALITY_MEASURED);
}

TEST(each_neoverse_books_mispredicts_in_its_own_way)
{
	OPEN(ARM(0xd40));
	count_arm_slots(8, 0);
	expect_level_1(26, 50, 6);
	assert_unsupported("memory_bound_pct");
	OPEN(ARM(0xd4f));
	count_arm_slots(8, 0);
	expect_level_1(29, 47, 6);
	OPEN(ARM(0xd8e));
	count_arm_slots(5, 0);
	expect_level_1(24, 50, 8);
	OPEN(ARM(0xd84));
	count_arm_slots(10, 0);
	expect_level_1(24, 50, 8);
	assert_figure("memory_bound_pct", 37.5);
	OPEN(ARM(0xd80), .slots = 3);
	count_arm_slots(3, 0);
	expect_level_1(30, 50, 2);
}

TEST(the_n2_erratum_is_corrected_only_where_it_exists)
{
	OPEN(ARM(0xd49), .revision = 2);
	count_arm_slots(5, 1);
	expect_level_1(29, 47, 6);
	OPEN(.vendor = VENDOR_ARM, .implementer = 0x6d, .part = 0xd49);
	count_arm_slots(5, 1);
	expect_level_1(29, 47, 6);
	OPEN(ARM(0xd49), .revision = 3);
	count_arm_slots(5, 0);
	expect_level_1(29, 47, 6);
}

TEST(arms_mix_is_of_speculated_instructions)
{
	OPEN(ARM(0xd0c));
	COUNT({ "instructions", 1 }, { "INST_SPEC", 2 }, { "LD_SPEC", 0.5 }, { "ASE_SPEC", 0.2 },
	      { "BR_IMMED_SPEC", 0.3 }, { "BR_INDIRECT_SPEC", 0.1 }, { "BUS_ACCESS", 0.05 });
	assert_figure("load_pct", 25);
	assert_figure("simd_pct", 10);
	assert_figure("branch_pct", 20);
	assert_figure("bus_access_pki", 50);
	assert_unsupported("retiring_pct");
}

TEST(zen_3_gets_its_verdicts_from_misses)
{
	OPEN(X86(AMD, 0x19, 0x01));
	COUNT({ "instructions", 0.4 }, { "l2_dtlb_misses", 0.016 },
	      { "any_fills.beyond_l2", 0.001 });
	assert_string_equal(verdict(), "! tlb");
	COUNT({ "instructions", 0.8 }, { "ex_ret_brn", 0.2 }, { "ex_ret_brn_misp", 0.04 },
	      { "de_dis_uop_queue_empty_di0", 0.4 });
	assert_string_equal(verdict(), "! branches");
	COUNT({ "instructions", 0.6 }, { "l2_request_g1.cacheable_ic_read", 0.03 },
	      { "de_dis_uop_queue_empty_di0", 0.4 });
	assert_string_equal(verdict(), "! frontend");
	COUNT({ "instructions", 0.3 }, { "ex_div_busy", 0.7 });
	assert_string_equal(verdict(), "! core");
	COUNT({ "instructions", 0.3 }, { "demand_fills.any", 0.07 });
	assert_string_equal(verdict(), "! memory");
	COUNT({ "instructions", 0.3 });
	assert_string_equal(verdict(), "! memory?");
}

TEST(prefetched_misses_count_from_zen_3_on)
{
	OPEN(X86(AMD, 0x19, 0x01));
	COUNT({ "instructions", 0.5 }, { "any_fills.beyond_l2", 0.02 },
	      { "any_fills.beyond_ccx", 0.02 }, { "demand_fills.beyond_ccx", 0.0005 });
	assert_near(fixture_value(1, "llc_mpki"), 40, QUALITY_MEASURED);
	assert_string_equal(verdict(), "! memory");
}

TEST(pause_is_longer_on_ice_lakes_client_parts)
{
	OPEN(X86(INTEL, 6, 0x8c));
	COUNT({ "instructions", 0.1 }, { "MISC_RETIRED.PAUSE_INST", 1.0 / 160 });
	assert_estimate("pause_pct", 87.5);
}

TEST(a_new_model_needs_no_width_for_level_1)
{
	OPEN(X86(INTEL, 20, 1), .atom = true);
	COUNT({ "instructions", 1 }, { "TOPDOWN.BACKEND_BOUND_SLOTS", 6 },
	      { "IDQ_UOPS_NOT_DELIVERED.CORE", 2 }, { "UOPS_RETIRED.SLOTS", 1.5 },
	      { "TOPDOWN_BAD_SPECULATION.ALL_P", 0.5 });
	assert_float_equal(fixture_value(1, "backend_pct").number, 60, 0.01);
	assert_float_equal(fixture_value(1, "bad_speculation_pct").number, 5, 0.01);
	OPEN(X86(AMD, 0x1b, 0));
	COUNT({ "instructions", 1 }, { "de_no_dispatch_per_slot.backend_stalls", 5 },
	      { "de_no_dispatch_per_slot.no_ops_from_frontend", 2 },
	      { "de_no_dispatch_per_slot.smt_contention", 1 }, { "de_src_op_disp.all", 2 },
	      { "ex_ret_ops", 1.5 }, { "ex_no_retire.not_complete", 0.45 });
	assert_estimate("backend_pct", 45);
	assert_figure("backend_slots_pct", 50);
	assert_figure("retiring_pct", 15);
}

TEST(ampereones_front_end_is_what_the_rest_leave)
{
	OPEN(.vendor = VENDOR_ARM, .implementer = 0xc0, .part = 0xac3, .slots = 4);
	COUNT({ "instructions", 1 }, { "STALL_SLOT_BACKEND", 2 }, { "OP_RETIRED", 1 },
	      { "OP_SPEC", 1.2 }, { "STALL_SLOT_FRONTEND", 4 }, { "STALL_BACKEND_CACHE", 0.3 },
	      { "STALL_BACKEND_TLB", 0.1 });
	assert_figure("frontend_pct", 20);
	assert_figure("retiring_pct", 25);
	assert_figure("bad_speculation_pct", 5);
	assert_figure("memory_bound_pct", 40);
}

TEST(neoverse_v3_alone_scales_its_last_level_misses_to_l2s)
{
	static const struct rate rates[] = { { "instructions", 1 },
					     { "LL_CACHE_RD", 0.004 },
					     { "LL_CACHE_MISS_RD", 0.001 },
					     { "L2D_CACHE_REFILL", 0.02 },
					     { 0 } };

	OPEN(ARM(0xd84));
	count(rates);
	assert_estimate("llc_mpki", 5);
	assert_estimate("llc_miss_pct", 25);
	OPEN(ARM(0xd8e));
	count(rates);
	assert_near(fixture_value(1, "llc_mpki"), 1, QUALITY_MEASURED);
}

TEST(a_chase_on_apple_silicon_is_not_blamed_on_the_core)
{
	OPEN(.vendor = VENDOR_ARM, .implementer = 0x61, .part = 0x23);
	COUNT({ "instructions", 0.02 }, { "MAP_STALL", 0.97 },
	      { "L1D_CACHE_MISS_LD_NONSPEC", 1.0 / 350 });
	assert_string_equal(verdict(), "! memory?");
}

TEST(a_cortex_a72_ends_at_l2)
{
	OPEN(ARM(0xd08));
	COUNT({ "instructions", 0.2 }, { "L2D_CACHE", 0.02 }, { "L2D_CACHE_REFILL", 0.005 });
	assert_near(fixture_value(1, "llc_mpki"), 25, QUALITY_MEASURED);
	assert_unsupported("dtlb_mpki");
	assert_string_equal(verdict(), "! memory");
}

TEST(slow_instructions_in_a_free_pipeline_are_not_blamed_on_memory)
{
	OPEN(X86(INTEL, 6, 0x8f));
	COUNT({ "instructions", 0.3 }, { "TOPDOWN.SLOTS_P", 6 },
	      { "TOPDOWN.BACKEND_BOUND_SLOTS", 0.6 }, { "UOPS_RETIRED.SLOTS", 4.8 },
	      { "IDQ_UOPS_NOT_DELIVERED.CORE", 0.3 }, { "UOPS_RETIRED.MS", 4.5 });
	assert_figure("microcode_pct", 75);
	assert_string_equal(verdict(), "! core");
}

TEST(events_that_a_hypervisor_silences_give_no_verdict_of_their_own)
{
	OPEN(X86(INTEL, 6, 0x8f));
	COUNT({ "instructions", 0.3 }, { "TOPDOWN.SLOTS_P", 6 },
	      { "TOPDOWN.BACKEND_BOUND_SLOTS", 0.6 });
	assert_quality(fixture_value(1, "bad_speculation_pct"), QUALITY_IMPLAUSIBLE);
	assert_string_equal(verdict(), "! memory?");
	OPEN(X86(AMD, 0x19, 0x11));
	COUNT({ "instructions", 0.3 }, { "de_no_dispatch_per_slot.backend_stalls", 4.8 });
	assert_string_equal(verdict(), "! memory?");
}

/* A Sapphire Rapids at an IPC of 0.12, with 90% of its slots stalled on memory. */
#define STALLED_ON_MEMORY                                                                      \
	{ "instructions", 0.12 }, { "TOPDOWN.SLOTS_P", 6 },                                    \
		{ "TOPDOWN.BACKEND_BOUND_SLOTS", 5.6 }, { "TOPDOWN.MEMORY_BOUND_SLOTS", 5.4 }, \
		{ "UOPS_RETIRED.SLOTS", 0.2 },                                                 \
	{                                                                                      \
		"LONGEST_LAT_CACHE.REFERENCE", 0.01                                            \
	}
#define LOCAL_C2C "MEM_LOAD_L3_HIT_RETIRED.XSNP_FWD"
#define DRAM "LONGEST_LAT_CACHE.MISS"
#define SAMPLE(figure, share, ...) \
	sample(figure, share, (const struct rate[]){ __VA_ARGS__, { 0 } })

/* One interval, in which samples give that share of the time to one figure. */
static void sample(enum figure figure, double share, const struct rate *rates)
{
	struct value *figures = add_task(rates)->figures;

	for (enum figure i = 0; i < FIGURE_COUNT; i++)
		if (figure_info(i)->flags & FROM_SAMPLES)
			figures[i] = (struct value){ i == figure ? share : 0, QUALITY_ESTIMATED };
	figures[FIGURE_EST_SAMPLES].number = 500;
	fixture_publish();
}

TEST(loads_from_another_core_give_contention_unless_dram_costs_more)
{
	OPEN(X86(INTEL, 6, 0x8f));
	COUNT(STALLED_ON_MEMORY, { LOCAL_C2C, 0.0036 });
	assert_figure("c2c_mpki", 30);
	assert_string_equal(verdict(), "! contention");
	assert_figure("wasted_cpu_pct", 36);
	COUNT(STALLED_ON_MEMORY, { LOCAL_C2C, 0.0036 }, { DRAM, 0.003 });
	assert_string_equal(verdict(), "! memory");
	/* Those from another socket are among the last level's misses. */
	COUNT(STALLED_ON_MEMORY, { "MEM_LOAD_L3_MISS_RETIRED.REMOTE_HITM", 0.003 },
	      { DRAM, 0.003 });
	assert_string_equal(verdict(), "! contention");
}

TEST(samples_tell_false_sharing_where_counts_show_transfers)
{
	OPEN(X86(INTEL, 6, 0x8f));
	SAMPLE(FIGURE_EST_FALSE_SHARING_SECONDS, 0.15, STALLED_ON_MEMORY, { LOCAL_C2C, 0.0036 });
	assert_string_equal(verdict(), "~ false sharing");
}

TEST(only_a_live_count_of_transfers_speaks_against_samples)
{
	OPEN(X86(INTEL, 6, 0x8f));
	SAMPLE(FIGURE_EST_FALSE_SHARING_SECONDS, 0.8, STALLED_ON_MEMORY, { LOCAL_C2C, 1e-6 });
	assert_string_equal(verdict(), "! memory");
	assert_estimate("est_contended_pct", 0);
	/* A filtered event. The samples replace `memory` without delay. */
	SAMPLE(FIGURE_EST_FALSE_SHARING_SECONDS, 0.8, STALLED_ON_MEMORY, { LOCAL_C2C, 0 });
	assert_quality(fixture_value(1, "c2c_mpki"), QUALITY_TOO_FEW);
	assert_string_equal(verdict(), "~ false sharing");
	SAMPLE(FIGURE_EST_FALSE_SHARING_SECONDS, 0.8, STALLED_ON_MEMORY, { LOCAL_C2C, 1e-6 },
	       { "EXE_ACTIVITY.BOUND_ON_STORES", 0.5 });
	assert_string_equal(verdict(), "~ false sharing");
}

TEST(counts_of_stalls_and_misses_have_the_last_word_on_memory)
{
	OPEN(X86(AMD, 0x19, 0x11));
	SAMPLE(FIGURE_EST_MEMORY_SECONDS, 0.9, { "instructions", 0.3 },
	       { "any_fills.beyond_l2", 1e-6 }, { "de_no_dispatch_per_slot.backend_stalls", 4.8 },
	       { "ex_div_busy", 0.7 });
	assert_string_equal(verdict(), "! core");
}

TEST(with_few_misses_memory_waits_for_the_count_of_page_walks)
{
	const struct rate rates[] = { STALLED_ON_MEMORY,
				      { DRAM, 0.0012 },
				      { "DTLB_LOAD_MISSES.WALK_COMPLETED", 0.016 },
				      { 0 } };

	OPEN(X86(INTEL, 6, 0x8f));
	add_task(rates)->reading_count = 1;
	fixture_publish();
	assert_string_equal(verdict(), "! memory?");
	add_task(rates);
	fixture_publish();
	assert_string_equal(verdict(), "! tlb");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIXTURE_TEST(loads_from_another_core_give_contention_unless_dram_costs_more),
		FIXTURE_TEST(samples_tell_false_sharing_where_counts_show_transfers),
		FIXTURE_TEST(only_a_live_count_of_transfers_speaks_against_samples),
		FIXTURE_TEST(counts_of_stalls_and_misses_have_the_last_word_on_memory),
		FIXTURE_TEST(with_few_misses_memory_waits_for_the_count_of_page_walks),
		FIXTURE_TEST(siblings_share_the_slots_before_ice_lake),
		FIXTURE_TEST(without_the_siblings_count_bad_speculation_is_an_estimate),
		FIXTURE_TEST(haswell_weighs_misses_and_branches_by_their_latency),
		FIXTURE_TEST(only_servers_count_remote_memory),
		FIXTURE_TEST(no_set_needs_golden_coves_shared_register_twice),
		FIXTURE_TEST(pause_is_shorter_on_cascade_lake),
		FIXTURE_TEST(zen_5_has_five_parts_of_eight_slots),
		FIXTURE_TEST(each_neoverse_books_mispredicts_in_its_own_way),
		FIXTURE_TEST(the_n2_erratum_is_corrected_only_where_it_exists),
		FIXTURE_TEST(arms_mix_is_of_speculated_instructions),
		FIXTURE_TEST(zen_3_gets_its_verdicts_from_misses),
		FIXTURE_TEST(prefetched_misses_count_from_zen_3_on),
		FIXTURE_TEST(pause_is_longer_on_ice_lakes_client_parts),
		FIXTURE_TEST(a_new_model_needs_no_width_for_level_1),
		FIXTURE_TEST(ampereones_front_end_is_what_the_rest_leave),
		FIXTURE_TEST(neoverse_v3_alone_scales_its_last_level_misses_to_l2s),
		FIXTURE_TEST(a_chase_on_apple_silicon_is_not_blamed_on_the_core),
		FIXTURE_TEST(a_cortex_a72_ends_at_l2),
		FIXTURE_TEST(slow_instructions_in_a_free_pipeline_are_not_blamed_on_memory),
		FIXTURE_TEST(events_that_a_hypervisor_silences_give_no_verdict_of_their_own),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
