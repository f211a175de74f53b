// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Arrow Lake-H: Lion Cove, Skymont, and Crestmont as the low-power core. */
#include "intel.h"

/* clang-format off */
static const struct sysfs_file arrowlake_caps[] = { { "pmu_name", "arrowlake_h_hybrid" }, {} };

/* ---- Lion Cove.  Of CYCLE_ACTIVITY's stalls it has only the total. ---- */

#define UMASK2(n) ((u64)(n) << 40)

static const struct raw_event lion_cove_raw[] = {
	INTEL_ARCHITECTURAL,
	SLOTS_EVENTS,
	{ 0x013c, Q(REF_CYCLES) },		/* CPU_CLK_UNHALTED.REF_TSC_P */
	{ 0x02c2, SLOTS_RETIRING },		/* UOPS_RETIRED.SLOTS */
	{ 0x01c2, Q(SLOT_HEAVY_OP) },		/* UOPS_RETIRED.HEAVY */
	{ 0x04c2, Q(SLOT_HEAVY_OP) },		/* UOPS_RETIRED.MS */
	{ 0x01ae, SLOTS_ISSUED },		/* UOPS_ISSUED.ANY */
	{ 0x04a4, SLOTS_BAD_SPEC },		/* TOPDOWN.BAD_SPEC_SLOTS */
	{ 0x08a4, SLOTS_BAD_SPEC },		/* TOPDOWN.BR_MISPREDICT_SLOTS */
	{ 0x10a4, Q(SLOT_MEMORY) },		/* TOPDOWN.MEMORY_BOUND_SLOTS */
	{ 0x019c, SLOTS_FRONTEND },		/* IDQ_BUBBLES.CORE */
	{ 0x019c | CMASK(8), STALLS_FETCH },	/* IDQ_BUBBLES.CYCLES_0_UOPS_DELIV.CORE */
	{ 0x049c, SLOTS_FETCH_LATENCY },	/* IDQ_BUBBLES.FETCH_LATENCY */
	{ 0x0480, Q(STALL_ICACHE) },		/* ICACHE_DATA.STALLS */
	{ 0x01ad, Q(STALL_RECOVERY) },		/* INT_MISC.RECOVERY_CYCLES */
	{ 0x80ad, Q(STALL_RESTEER) },		/* INT_MISC.CLEAR_RESTEER_CYCLES */

	{ 0x04a3 | CMASK(4), STALLS_TOTAL },	/* CYCLE_ACTIVITY.STALLS_TOTAL */
	{ 0x21a6 | CMASK(5), STALLS_MEMORY },	/* EXE_ACTIVITY.BOUND_ON_LOADS */
	{ 0x0146, Q(STALL_WALK), ADDITIVE },	/* MEMORY_STALLS.L1 */
	{ 0x0246, Q(STALL_L2), ADDITIVE },	/* MEMORY_STALLS.L2 */
	{ 0x0446, Q(STALL_LLC), ADDITIVE },	/* MEMORY_STALLS.L3 */
	{ 0x0846, Q(STALL_DRAM), ADDITIVE },	/* MEMORY_STALLS.MEM */
	{ 0x02a6, Q(ONE_PORT) },		/* EXE_ACTIVITY.1_PORTS_UTIL */
	{ 0x04a6, Q(TWO_PORTS) },		/* EXE_ACTIVITY.2_PORTS_UTIL */
	{ 0x0ca6, Q(TWO_PORTS) },		/* EXE_ACTIVITY.2_3_PORTS_UTIL */
	{ 0x09b0 | CMASK(1), Q(DIVIDER) },	/* ARITH.DIV_ACTIVE */
	{ 0x40ec, Q(STALL_PAUSE) },		/* CPU_CLK_UNHALTED.PAUSE */
	{ 0x40ec | CMASK(1) | EDGE, Q(PAUSE_INSTRUCTIONS) },

	{ 0x81d0, LOADS },			/* MEM_INST_RETIRED.ALL_LOADS */
	{ 0x82d0, Q(STORE) },			/* MEM_INST_RETIRED.ALL_STORES */
	{ 0x11d0, Q(DTLB_WALK) },		/* MEM_INST_RETIRED.STLB_MISS_LOADS */
	{ 0x01d1 | UMASK2(1), Q(LOAD_L1) },	/* MEM_LOAD_RETIRED.L1_HIT */
	{ 0x02d1, Q(LOAD_L2) },			/* MEM_LOAD_RETIRED.L2_HIT */
	{ 0x04d1, LLC_HITS },			/* MEM_LOAD_RETIRED.L3_HIT */
	{ 0x04d2, Q(LOAD_C2C) },		/* MEM_LOAD_L3_HIT_RETIRED.XSNP_HITM */
	{ 0x08d1, L1D_MISSES },			/* MEM_LOAD_RETIRED.L1_MISS */
	{ 0x10d1, L2_MISSES },			/* MEM_LOAD_RETIRED.L2_MISS */
	{ 0x20d1, Q(LOAD_DRAM) },		/* MEM_LOAD_RETIRED.L3_MISS */
	{ 0xe124, L1D_MISSES },			/* L2_RQSTS.ALL_DEMAND_DATA_RD */
	{ 0x2124, L2_MISSES },			/* L2_RQSTS.DEMAND_DATA_RD_MISS */
	{ 0xe424, Q(FETCH_L2) },		/* L2_RQSTS.ALL_CODE_RD */
	{ 0xff24, L2_REQUESTS | Q(PREFETCH) },	/* L2_RQSTS.REFERENCES */
	{ 0x3f24, L2_FILLS },			/* L2_RQSTS.MISS */
	{ 0x1f25, L2_FILLS },			/* L2_LINES_IN.ALL */
	{ 0x0e12, Q(DTLB_WALK) },		/* DTLB_LOAD_MISSES.WALK_COMPLETED */
	{ 0x2012 | UMASK2(3), Q(DTLB_STLB_HIT) },	/* DTLB_LOAD_MISSES.STLB_HIT */
	{ 0x1012 | CMASK(1), Q(STALL_WALK) },	/* DTLB_LOAD_MISSES.WALK_ACTIVE */
	{ 0x0e11, Q(ITLB_WALK) },		/* ITLB_MISSES.WALK_COMPLETED */
	{ 0x2011 | UMASK2(1), Q(ITLB_STLB_HIT) },	/* ITLB_MISSES.STLB_HIT */
	{}
};

static const struct constraint lion_cove_constraints[] = {
	{ 0x20, 0x20, 0xf }, { 0x2a, 0x2b, 0xf }, { 0xd0, 0xdf, 0xf },
	ONLY(0x04a4, 0x1), ONLY(0x08a4, 0x1), ONLY(0x10a4, 0x8), ONLY(0x01b1, 0x8),
	{}
};

static const struct sysfs_file lion_cove_format[] = {
	{ "umask", "config:8-15,40-47" },
	{ "frontend", "config1:0-23" },
	{}
};

const struct model spmu_lion_cove = {
	.intel = true,
	.max_precise = 3,
	.code_mask = INTEL_CODE_MASK | UMASK2(0xff),
	.hardware = intel_hardware,
	.pmu_name = "cpu_core",
	.mhz = 3000,
	.width = 8,
	.pause_cycles = 160,
	.general = 10,
	.fixed = 4,
	.metrics = 8,
	.offcore_event = 0x2a,
	.cache = { golden_cove_cache },
	.raw = { lion_cove_raw, metrics_raw },
	.constraints = lion_cove_constraints,
	.format = { lion_cove_format, intel_format },
	.events = { golden_cove_events, slots_events },
	.caps = arrowlake_caps,
};

/* ---- Skymont and Crestmont ---- */

static const struct raw_event small_core_raw[] = {
	INTEL_ARCHITECTURAL,
	{ 0x013c, Q(REF_CYCLES) },		/* CPU_CLK_UNHALTED.REF_TSC_P */
	{ 0x0072, SLOTS_RETIRING },		/* TOPDOWN_RETIRING, not architectural */
	{ 0x0071, SLOTS_FRONTEND },		/* TOPDOWN_FE_BOUND, likewise */
	{ 0x0074, SLOTS_BACKEND },		/* TOPDOWN_BE_BOUND, likewise */
	{ 0x0073, SLOTS_BAD_SPEC },		/* TOPDOWN_BAD_SPECULATION.ALL_P */
	{ 0x0473, SLOTS_BAD_SPEC },		/* TOPDOWN_BAD_SPECULATION.MISPREDICT */
	{ 0x7271, SLOTS_FETCH_LATENCY },	/* TOPDOWN_FE_BOUND.FRONTEND_LATENCY */
	{ 0x8d71, Q(SLOT_FETCH_BANDWIDTH) },	/* TOPDOWN_FE_BOUND.FRONTEND_BANDWIDTH */
	{ 0x2071, Q(SLOT_ICACHE) },		/* TOPDOWN_FE_BOUND.ICACHE */
	{ 0x4071, Q(SLOT_RESTEER) },		/* TOPDOWN_FE_BOUND.BRANCH_RESTEER */
	{ 0x0174, Q(SLOT_CORE) },		/* TOPDOWN_BE_BOUND.ALLOC_RESTRICTIONS */
	{ 0x00c2, SLOTS_RETIRING },		/* UOPS_RETIRED.ALL */
	{ 0x01c2, Q(SLOT_HEAVY_OP) },		/* UOPS_RETIRED.MS */
	{ 0x03cd | CMASK(1), Q(DIVIDER) },	/* ARITH.DIV_ACTIVE */

	{ 0xff05, STALLS_MEMORY },		/* LD_HEAD.ANY_AT_RET */
	{ 0x8105, STALLS_L1D_MISS },		/* LD_HEAD.L1_MISS_AT_RET */
	{ 0xa005, Q(STALL_WALK) },		/* LD_HEAD.PGWALK_AT_RET */
	{ 0x0134, Q(STALL_L2) },		/* MEM_BOUND_STALLS_LOAD.L2_HIT */
	{ 0x7834, Q(STALL_DRAM) },		/* MEM_BOUND_STALLS_LOAD.LLC_MISS */
	{ 0x7e34, STALLS_L2_MISS },		/* MEM_BOUND_STALLS_LOAD.L2_MISS */
	{ 0x7f34, STALLS_L1D_MISS },		/* MEM_BOUND_STALLS_LOAD.ALL */

	{ 0x81d0, LOADS },			/* MEM_UOPS_RETIRED.ALL_LOADS */
	{ 0x82d0, Q(STORE) },			/* MEM_UOPS_RETIRED.ALL_STORES */
	{ 0x01d1, Q(LOAD_L1) },			/* MEM_LOAD_UOPS_RETIRED.L1_HIT */
	{ 0x02d1, Q(LOAD_L2) },			/* MEM_LOAD_UOPS_RETIRED.L2_HIT */
	{ 0x40d1, L1D_MISSES },			/* MEM_LOAD_UOPS_RETIRED.L1_MISS */
	{ 0x80d1, L2_MISSES },			/* MEM_LOAD_UOPS_RETIRED.L2_MISS */
	{ 0x0380, FETCHES },			/* ICACHE.ACCESSES */
	{ 0x0280, Q(FETCH_L2) },		/* ICACHE.MISSES */
	{ 0x0e08, Q(DTLB_WALK) },		/* DTLB_LOAD_MISSES.WALK_COMPLETED */
	{ 0x2008, Q(DTLB_STLB_HIT) },		/* DTLB_LOAD_MISSES.STLB_HIT */
	{ 0x0e85, Q(ITLB_WALK) },		/* ITLB_MISSES.WALK_COMPLETED */
	{ 0x2085, Q(ITLB_STLB_HIT) },		/* ITLB_MISSES.STLB_HIT */
	{}
};

#define SMALL_CORE			\
	INTEL,				\
	.mhz = 2000,			\
	.general = 8,			\
	.offcore_event = 0xb7,		\
	.cache = { gracemont_cache },	\
	.format = { intel_format },	\
	.caps = arrowlake_caps

static const struct raw_event skymont_raw[] = {
	{ 0x02c2, SLOTS_RETIRING },		/* TOPDOWN_RETIRING.ALL_P */
	{ 0x019c, SLOTS_FRONTEND },		/* TOPDOWN_FE_BOUND.ALL_P */
	{ 0x02a4, SLOTS_BACKEND },		/* TOPDOWN_BE_BOUND.ALL_P */
	{ 0x0634, Q(STALL_LLC) },		/* MEM_BOUND_STALLS_LOAD.LLC_HIT */
	{ 0x1cd1, LLC_HITS },			/* MEM_LOAD_UOPS_RETIRED.L3_HIT */
	{ 0x08d4, Q(LOAD_C2C) },		/* MEM_LOAD_UOPS_MISC_RETIRED.L3_HIT_SNOOP_HITM */
	{}
};

static const struct constraint skymont_constraints[] = {
	ONLY(0x0073, FIXED(4) | 0xff), ONLY(0x019c, FIXED(5) | 0xff), ONLY(0x02c2, FIXED(6) | 0xff),
	{}
};

static const struct sysfs_file skymont_events[] = {
	{ "topdown-retiring", "event=0xc2,umask=0x02" },
	{ "topdown-bad-spec", "event=0x73,umask=0x0" },
	{ "topdown-fe-bound", "event=0x9c,umask=0x01" },
	{ "topdown-be-bound", "event=0xa4,umask=0x02" },
	{}
};

const struct model spmu_skymont = {
	SMALL_CORE,
	.pmu_name = "cpu_atom",
	.width = 8,
	.fixed = 6,
	.raw = { skymont_raw, small_core_raw },
	.constraints = skymont_constraints,
	.events = { skymont_events },
};

/* These cores cannot reach L3, so L2 is their last level.  The entries add to the shared ones. */
static const struct raw_event crestmont_raw[] = {
	{ 0x4f2e, L2_REQUESTS },		/* LONGEST_LAT_CACHE.REFERENCE */
	{ 0x412e, L2_FILLS },			/* LONGEST_LAT_CACHE.MISS */
	{ 0x7834, STALLS_L2_MISS },		/* MEM_BOUND_STALLS_LOAD.LLC_MISS */
	{}
};

static const struct sysfs_file crestmont_events[] = {
	{ "topdown-retiring", "event=0x72,umask=0x0" },
	{ "topdown-bad-spec", "event=0x73,umask=0x0" },
	{ "topdown-fe-bound", "event=0x71,umask=0x0" },
	{ "topdown-be-bound", "event=0x74,umask=0x0" },
	{}
};

const struct model spmu_crestmont = {
	SMALL_CORE,
	.pmu_name = "cpu_lowpower",
	.width = 6,
	.fixed = 3,
	.raw = { crestmont_raw, small_core_raw },
	.events = { crestmont_events },
};
/* clang-format on */
