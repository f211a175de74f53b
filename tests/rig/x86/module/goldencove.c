// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Golden Cove, in Alder Lake and in a Sapphire Rapids guest, and Alder Lake's Gracemont. */
#include "intel.h"

/* clang-format off */
const struct cache_event golden_cove_cache[] = {
	{ CACHE(L1D, READ, ACCESS), 0x81d0 },	{ CACHE(L1D, READ, MISS), 0xe124 },
	{ CACHE(L1D, WRITE, ACCESS), 0x82d0 },	{ CACHE(L1I, READ, MISS), 0xe424 },
	{ CACHE(DTLB, READ, ACCESS), 0x81d0 },	{ CACHE(DTLB, READ, MISS), 0x0e12 },
	{ CACHE(DTLB, WRITE, ACCESS), 0x82d0 },	{ CACHE(DTLB, WRITE, MISS), 0x0e13 },
	{ CACHE(ITLB, READ, ACCESS), CODE_INVALID }, { CACHE(ITLB, READ, MISS), 0x0e11 },
	{ CACHE(BPU, READ, ACCESS), 0x04c4 },	{ CACHE(BPU, READ, MISS), 0x04c5 },
	OFFCORE_LLC(0x012a), OFFCORE_NODE_READS(0x012a),
	INVALID_EVERYWHERE,
	{}
};

static const struct raw_event golden_cove_raw[] = {
	SLOTS_EVENTS,
	{ 0x013c, Q(REF_CYCLES) },		/* CPU_CLK_UNHALTED.REF_TSC_P */
	{ 0x04c4, BRANCHES },
	{ 0x04c5, Q(BRANCH_MISS) },
	{ 0x04a4, SLOTS_BAD_SPEC },		/* TOPDOWN.BAD_SPEC_SLOTS */
	{ 0x08a4, SLOTS_BAD_SPEC },		/* TOPDOWN.BR_MISPREDICT_SLOTS */
	{ 0x10a4, Q(SLOT_MEMORY) },		/* TOPDOWN.MEMORY_BOUND_SLOTS */
	{ 0x01c2, Q(SLOT_HEAVY_OP) },		/* UOPS_RETIRED.HEAVY */
	{ 0x04c2, Q(SLOT_HEAVY_OP) },		/* UOPS_RETIRED.MS */
	{ 0x09b0 | CMASK(1), Q(DIVIDER) },	/* ARITH.DIV_ACTIVE */
	{ 0x0ca6, Q(TWO_PORTS) },		/* EXE_ACTIVITY.2_3_PORTS_UTIL */
	{ 0x80ad, Q(STALL_RESTEER) },		/* INT_MISC.CLEAR_RESTEER_CYCLES */
	{ 0x40ec, Q(STALL_PAUSE) },		/* CPU_CLK_UNHALTED.PAUSE */
	{ 0x40ec | CMASK(1) | EDGE, Q(PAUSE_INSTRUCTIONS) },
	{ 0x1f25, L2_FILLS },			/* L2_LINES_IN.ALL */
	{ 0x01ae, SLOTS_ISSUED },		/* UOPS_ISSUED.ANY */
	{ 0x01ad, Q(STALL_RECOVERY) },		/* INT_MISC.RECOVERY_CYCLES */
	{ 0x019c | CMASK(6), STALLS_FETCH },	/* IDQ_....CYCLES_0_UOPS_DELIV */
	{ 0x21a6 | CMASK(5), STALLS_MEMORY },	/* EXE_ACTIVITY.BOUND_ON_LOADS */
	{ 0x0347 | CMASK(3), STALLS_L1D_MISS },	/* MEMORY_ACTIVITY.STALLS_L1D_MISS */
	{ 0x0547 | CMASK(5), STALLS_L2_MISS },	/* MEMORY_ACTIVITY.STALLS_L2_MISS */
	{ 0x0947 | CMASK(9), Q(STALL_DRAM) },	/* MEMORY_ACTIVITY.STALLS_L3_MISS */
	{ 0x0e12, Q(DTLB_WALK) },		/* DTLB_LOAD_MISSES.WALK_COMPLETED */
	{ 0x2012, Q(DTLB_STLB_HIT) },		/* DTLB_LOAD_MISSES.STLB_HIT */
	{ 0x1012 | CMASK(1), Q(STALL_WALK) },	/* DTLB_LOAD_MISSES.WALK_ACTIVE */
	{ 0x0e11, Q(ITLB_WALK) },		/* ITLB_MISSES.WALK_COMPLETED */
	{ 0x2011, Q(ITLB_STLB_HIT) },		/* ITLB_MISSES.STLB_HIT */
	{}
};

static const struct constraint golden_cove_constraints[] = {
	{ 0x01, 0x2d, 0xf }, { 0x2f, 0x3b, 0xf }, { 0x3d, 0x8f, 0xf },
	ONLY(0x01a3, 0xf), ONLY(0x08a3, 0xf), ONLY(0x04a4, 0x1), ONLY(0x08a4, 0x1),
	{ 0xce, 0xce, 0x1 }, { 0xd0, 0xdf, 0xf },
	{}
};

const struct sysfs_file golden_cove_events[] = {
	{ "topdown-heavy-ops", "event=0x00,umask=0x84" },
	{ "topdown-br-mispredict", "event=0x00,umask=0x85" },
	{ "topdown-fetch-lat", "event=0x00,umask=0x86" },
	{ "topdown-mem-bound", "event=0x00,umask=0x87" },
	{ "mem-loads-aux", "event=0x03,umask=0x82" },
	{ "mem-stores", "event=0xcd,umask=0x2" },
	{}
};

static const struct sysfs_file alderlake_caps[] = { { "pmu_name", "alderlake_hybrid" }, {} };

const struct model spmu_golden_cove = {
	INTEL,
	.pmu_name = "cpu_core",
	.mhz = 3000,
	.width = 6,
	.pause_cycles = 160,
	.general = 8,
	.fixed = 4,
	.metrics = 8,
	.offcore_event = 0x2a,
	.cache = { golden_cove_cache },
	.raw = { golden_cove_raw, big_core_raw, metrics_raw },
	.constraints = golden_cove_constraints,
	.format = { big_core_format, intel_format },
	.events = { golden_cove_events, slots_events },
	.caps = alderlake_caps,
};

/* What read 0 on EC2's c7i.4xlarge, and the events that split those up. */
static const u64 c7i_filtered[] = {
	0x4f2e, 0x412e,			/* LONGEST_LAT_CACHE.REFERENCE, .MISS */
	0x04d1, 0x20d1,			/* MEM_LOAD_RETIRED.L3_HIT, .L3_MISS */
	0x04d2,				/* MEM_LOAD_L3_HIT_RETIRED.XSNP_FWD */
	0x01d3,				/* MEM_LOAD_L3_MISS_RETIRED.LOCAL_DRAM */
	0x06a3 | CMASK(6),		/* CYCLE_ACTIVITY.STALLS_L3_MISS */
	0x0947 | CMASK(9),		/* MEMORY_ACTIVITY.STALLS_L3_MISS */
	0
};

/* Offcore responses, load latency and the front-end register: KVM has none of their MSRs. */
static const u64 c7i_missing_msr[] = { 0x012a, 0x012b, 0x01cd, 0x01c6, 0x40ad, 0x04c2, 0 };

static const struct sysfs_file c7i_caps[] = { { "pmu_name", "sapphire_rapids" }, {} };

/* KVM offers neither the fixed slots counter nor its metrics, and by default no PEBS. */
const struct model spmu_c7i = {
	.intel = true,
	.code_mask = INTEL_CODE_MASK,
	.hardware = intel_hardware,
	.pmu_name = "cpu",
	.mhz = 3000,
	.width = 6,
	.pause_cycles = 160,
	.general = 8,
	.fixed = 3,
	.filtered = c7i_filtered,
	.missing_msr = c7i_missing_msr,
	.cache = { golden_cove_cache },
	.raw = { golden_cove_raw, big_core_raw },
	.constraints = golden_cove_constraints,
	.format = { big_core_format, intel_format },
	.caps = c7i_caps,
};

const struct cache_event gracemont_cache[] = {
	{ CACHE(L1D, READ, ACCESS), 0x81d0 },	{ CACHE(L1D, WRITE, ACCESS), 0x82d0 },
	{ CACHE(L1I, READ, ACCESS), 0x0380 },	{ CACHE(L1I, READ, MISS), 0x0280 },
	{ CACHE(DTLB, READ, ACCESS), 0x81d0 },	{ CACHE(DTLB, READ, MISS), 0x0e08 },
	{ CACHE(DTLB, WRITE, ACCESS), 0x82d0 },	{ CACHE(DTLB, WRITE, MISS), 0x0e49 },
	{ CACHE(ITLB, READ, ACCESS), CODE_INVALID }, { CACHE(ITLB, READ, MISS), 0x0481 },
	{ CACHE(BPU, READ, ACCESS), 0x00c4 },	{ CACHE(BPU, READ, MISS), 0x00c5 },
	OFFCORE_LLC(0x01b7),
	INVALID_EVERYWHERE,
	{}
};

static const struct raw_event gracemont_raw[] = {
	INTEL_ARCHITECTURAL,
	{ 0x013c, Q(REF_CYCLES) },		/* CPU_CLK_UNHALTED.REF_TSC_P */
	{ 0x00c2, SLOTS_RETIRING },		/* TOPDOWN_RETIRING.ALL */
	{ 0x0073, SLOTS_BAD_SPEC },		/* TOPDOWN_BAD_SPECULATION.ALL */
	{ 0x0071, SLOTS_FRONTEND },		/* TOPDOWN_FE_BOUND.ALL */
	{ 0x0074, SLOTS_BACKEND },		/* TOPDOWN_BE_BOUND.ALL */
	{ 0x0473, SLOTS_BAD_SPEC },		/* TOPDOWN_BAD_SPECULATION.MISPREDICT */
	{ 0x7271, SLOTS_FETCH_LATENCY },	/* TOPDOWN_FE_BOUND.FRONTEND_LATENCY */
	{ 0x8d71, Q(SLOT_FETCH_BANDWIDTH) },	/* TOPDOWN_FE_BOUND.FRONTEND_BANDWIDTH */
	{ 0x2071, Q(SLOT_ICACHE) },		/* TOPDOWN_FE_BOUND.ICACHE */
	{ 0x4071, Q(SLOT_RESTEER) },		/* TOPDOWN_FE_BOUND.BRANCH_RESTEER */
	{ 0x01c2, Q(SLOT_HEAVY_OP) },		/* UOPS_RETIRED.MS */
	{ 0x03cd | CMASK(1), Q(DIVIDER) },	/* ARITH.DIV_ACTIVE */
	{ 0x0174, Q(SLOT_CORE) },		/* TOPDOWN_BE_BOUND.ALLOC_RESTRICTIONS */
	{ 0x0134, Q(STALL_L2), ADDITIVE },	/* MEM_BOUND_STALLS.LOAD_L2_HIT */
	{ 0x0234, Q(STALL_LLC), ADDITIVE },	/* MEM_BOUND_STALLS.LOAD_LLC_HIT */
	{ 0x0434, Q(STALL_DRAM), ADDITIVE },	/* MEM_BOUND_STALLS.LOAD_DRAM_HIT */
	{ 0x81d0, LOADS },			/* MEM_UOPS_RETIRED.ALL_LOADS */
	{ 0x82d0, Q(STORE) },			/* MEM_UOPS_RETIRED.ALL_STORES */
	{ 0x02d1, Q(LOAD_L2) },			/* MEM_LOAD_UOPS_RETIRED.L2_HIT */
	{ 0x04d1, LLC_HITS },			/* MEM_LOAD_UOPS_RETIRED.L3_HIT */
	{ 0x20d1, Q(LOAD_C2C) },		/* MEM_LOAD_UOPS_RETIRED.HITM */
	{ 0x08d1, L1D_MISSES },			/* MEM_LOAD_UOPS_RETIRED.L1_MISS */
	{ 0x10d1, L2_MISSES },			/* MEM_LOAD_UOPS_RETIRED.L2_MISS */
	{ 0x80d1, Q(LOAD_DRAM) },		/* MEM_LOAD_UOPS_RETIRED.DRAM_HIT */
	{ 0x0380, FETCHES },			/* ICACHE.ACCESSES */
	{ 0x0280, Q(FETCH_L2) },		/* ICACHE.MISSES */
	{ 0x0e08, Q(DTLB_WALK) },		/* DTLB_LOAD_MISSES.WALK_COMPLETED */
	{ 0x0e85, Q(ITLB_WALK) },		/* ITLB_MISSES.WALK_COMPLETED */
	{ 0x0481, Q(ITLB_WALK) },		/* ITLB.MISS */
	{}
};

static const struct sysfs_file gracemont_events[] = {
	{ "topdown-retiring", "event=0xc2,umask=0x0" },
	{ "topdown-bad-spec", "event=0x73,umask=0x0" },
	{ "topdown-fe-bound", "event=0x71,umask=0x0" },
	{ "topdown-be-bound", "event=0x74,umask=0x0" },
	{ "mem-loads", "event=0xd0,umask=0x5,ldlat=3" },
	{ "mem-stores", "event=0xd0,umask=0x6" },
	{}
};

const struct model spmu_gracemont = {
	INTEL,
	.pmu_name = "cpu_atom",
	.mhz = 2000,
	.width = 5,
	.general = 6,
	.fixed = 3,
	.offcore_event = 0xb7,
	.cache = { gracemont_cache },
	.raw = { gracemont_raw },
	.format = { intel_format },
	.events = { gracemont_events },
	.caps = alderlake_caps,
};
/* clang-format on */
