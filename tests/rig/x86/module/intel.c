// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The tables that Intel's cores share. */
#include "intel.h"

/* clang-format off */
const u64 intel_hardware[PERF_COUNT_HW_MAX] = {
	HW(CPU_CYCLES) = 0x003c,
	HW(INSTRUCTIONS) = 0x00c0,
	HW(CACHE_REFERENCES) = 0x4f2e,
	HW(CACHE_MISSES) = 0x412e,
	HW(BRANCH_INSTRUCTIONS) = 0x00c4,
	HW(BRANCH_MISSES) = 0x00c5,
	HW(BUS_CYCLES) = 0x013c,
	HW(REF_CPU_CYCLES) = 0x0300,
};

/* Skylake, Ice Lake and Golden Cove. */
const struct raw_event big_core_raw[] = {
	INTEL_ARCHITECTURAL,
	{ 0x023c, Q(BUS_CYCLES) },		/* CPU_CLK_UNHALTED.ONE_THREAD_ACTIVE */
	{ 0x02c2, SLOTS_RETIRING },		/* UOPS_RETIRED.(RETIRE_)SLOTS */
	{ 0x019c, SLOTS_FRONTEND },		/* IDQ_UOPS_NOT_DELIVERED.CORE */
	{ 0x01b1, SLOTS_ISSUED },		/* UOPS_EXECUTED.THREAD */
	{ 0x01b1 | CMASK(1) | INV, STALLS_TOTAL },	/* UOPS_EXECUTED.STALL_CYCLES */
	{ 0x04a3 | CMASK(4), STALLS_TOTAL },	/* CYCLE_ACTIVITY.STALLS_TOTAL */
	{ 0x0ca3 | CMASK(12), STALLS_L1D_MISS },	/* CYCLE_ACTIVITY.STALLS_L1D_MISS */
	{ 0x05a3 | CMASK(5), STALLS_L2_MISS },	/* CYCLE_ACTIVITY.STALLS_L2_MISS */
	{ 0x06a3 | CMASK(6), Q(STALL_DRAM) },	/* CYCLE_ACTIVITY.STALLS_L3_MISS */
	{ 0x02a6, Q(ONE_PORT) },		/* EXE_ACTIVITY.1_PORTS_UTIL */
	{ 0x04a6, Q(TWO_PORTS) },		/* EXE_ACTIVITY.2_PORTS_UTIL */

	{ 0x81d0, LOADS },			/* MEM_INST_RETIRED.ALL_LOADS */
	{ 0x82d0, Q(STORE) },			/* MEM_INST_RETIRED.ALL_STORES */
	{ 0x11d0, Q(DTLB_WALK) },		/* MEM_INST_RETIRED.STLB_MISS_LOADS */
	{ 0x01d1, Q(LOAD_L1) },			/* MEM_LOAD_RETIRED.L1_HIT */
	{ 0x02d1, Q(LOAD_L2) },			/* MEM_LOAD_RETIRED.L2_HIT */
	{ 0x04d1, LLC_HITS },			/* MEM_LOAD_RETIRED.L3_HIT */
	{ 0x04d2, Q(LOAD_C2C) },		/* MEM_LOAD_L3_HIT_RETIRED.XSNP_HITM, or _FWD */
	{ 0x08d1, L1D_MISSES },			/* MEM_LOAD_RETIRED.L1_MISS */
	{ 0x10d1, L2_MISSES },			/* MEM_LOAD_RETIRED.L2_MISS */
	{ 0x20d1, Q(LOAD_DRAM) },		/* MEM_LOAD_RETIRED.L3_MISS */
	{ 0x01d3, Q(LOAD_DRAM) },		/* MEM_LOAD_L3_MISS_RETIRED.LOCAL_DRAM */
	{ 0x0480, Q(STALL_ICACHE) },		/* ICACHE_DATA.STALLS */
	{ 0x0151, L1D_FILLS },			/* L1D.REPLACEMENT */
	{ 0xe124, L1D_MISSES },			/* L2_RQSTS.ALL_DEMAND_DATA_RD */
	{ 0xc124, Q(LOAD_L2) },			/* L2_RQSTS.DEMAND_DATA_RD_HIT */
	{ 0x2124, L2_MISSES },			/* L2_RQSTS.DEMAND_DATA_RD_MISS */
	{ 0xe424, Q(FETCH_L2) },		/* L2_RQSTS.ALL_CODE_RD */
	{ 0xff24, L2_REQUESTS | Q(PREFETCH) },	/* L2_RQSTS.REFERENCES */
	{ 0x3f24, L2_FILLS },			/* L2_RQSTS.MISS */
	{}
};

/* The fixed slots counter and the metrics that it leads. */
const struct raw_event metrics_raw[] = {
	{ 0x0400, SLOTS },			/* TOPDOWN.SLOTS */
	{ 0x8000, SLOTS_RETIRING },
	{ 0x8100, SLOTS_BAD_SPEC },
	{ 0x8200, SLOTS_FRONTEND },
	{ 0x8300, SLOTS_BACKEND },
	{ 0x8400, Q(SLOT_HEAVY_OP) },		/* this and the rest: from Golden Cove on */
	{ 0x8500, SLOTS_BAD_SPEC },		/* all of it is mispredicts */
	{ 0x8600, SLOTS_FETCH_LATENCY },
	{ 0x8700, Q(SLOT_MEMORY) },
	{}
};

const struct sysfs_file intel_format[] = {
	{ "event", "config:0-7" },
	{ "umask", "config:8-15" },
	{ "edge", "config:18" },
	{ "pc", "config:19" },
	{ "inv", "config:23" },
	{ "cmask", "config:24-31" },
	{ "offcore_rsp", "config1:0-63" },
	{ "ldlat", "config1:0-15" },
	{}
};

const struct sysfs_file big_core_format[] = {
	{ "frontend", "config1:0-23" },
	{}
};

const struct sysfs_file slots_events[] = {
	{ "slots", "event=0x00,umask=0x4" },
	{ "topdown-retiring", "event=0x00,umask=0x80" },
	{ "topdown-bad-spec", "event=0x00,umask=0x81" },
	{ "topdown-fe-bound", "event=0x00,umask=0x82" },
	{ "topdown-be-bound", "event=0x00,umask=0x83" },
	{ "mem-loads", "event=0xcd,umask=0x1,ldlat=3" },
	{}
};
/* clang-format on */
