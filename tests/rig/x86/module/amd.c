// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The cores that claim to be AMD's: a made-up one, and Zen 4. */
#include "encodings.h"
#include "machines.h"

/* clang-format off */
/* ---- generic: every generic event, on made-up codes ---- */

static const u64 generic_hardware[PERF_COUNT_HW_MAX] = {
	HW(CPU_CYCLES) = 0x01fe,
	HW(INSTRUCTIONS) = 0x02fe,
	HW(CACHE_REFERENCES) = 0x03fe,
	HW(CACHE_MISSES) = 0x04fe,
	HW(BRANCH_INSTRUCTIONS) = 0x05fe,
	HW(BRANCH_MISSES) = 0x06fe,
	HW(BUS_CYCLES) = 0x07fe,
	HW(STALLED_CYCLES_FRONTEND) = 0x08fe,
	HW(STALLED_CYCLES_BACKEND) = 0x09fe,
	HW(REF_CPU_CYCLES) = 0x0afe,
};

static const struct cache_event generic_cache[] = {
	{ CACHE(L1D, READ, ACCESS), 0x10fe },	{ CACHE(L1D, READ, MISS), 0x11fe },
	{ CACHE(L1D, WRITE, ACCESS), 0x12fe },	{ CACHE(L1D, WRITE, MISS), 0xfffe },
	{ CACHE(L1I, READ, ACCESS), 0x13fe },	{ CACHE(L1I, READ, MISS), 0x14fe },
	{ CACHE(LL, READ, ACCESS), 0x03fe },	{ CACHE(LL, READ, MISS), 0x04fe },
	{ CACHE(LL, WRITE, ACCESS), 0xfffe },	{ CACHE(LL, WRITE, MISS), 0xfffe },
	{ CACHE(DTLB, READ, ACCESS), 0x10fe },	{ CACHE(DTLB, READ, MISS), 0x15fe },
	{ CACHE(DTLB, WRITE, ACCESS), 0x12fe },	{ CACHE(DTLB, WRITE, MISS), 0xfffe },
	{ CACHE(ITLB, READ, ACCESS), 0x13fe },	{ CACHE(ITLB, READ, MISS), 0x16fe },
	{ CACHE(BPU, READ, ACCESS), 0x05fe },	{ CACHE(BPU, READ, MISS), 0x06fe },
	{ CACHE(NODE, READ, ACCESS), 0x04fe },	{ CACHE(NODE, READ, MISS), 0xfffe },
	INVALID_EVERYWHERE,
	{}
};

static const struct raw_event generic_raw[] = {
	{ 0x01fe, Q(CYCLES) },		{ 0x02fe, Q(INSTRUCTIONS) },
	{ 0x03fe, L2_MISSES },		{ 0x04fe, Q(LOAD_DRAM) },
	{ 0x05fe, BRANCHES },		{ 0x06fe, Q(BRANCH_MISS) },
	{ 0x07fe, Q(BUS_CYCLES) },	{ 0x08fe, STALLS_FRONTEND },
	{ 0x09fe, STALLS_BACKEND },	{ 0x0afe, Q(REF_CYCLES) },
	{ 0x10fe, LOADS },		{ 0x11fe, L1D_MISSES },
	{ 0x12fe, Q(STORE) },		{ 0x13fe, FETCHES },
	{ 0x14fe, Q(FETCH_L2) },	{ 0x15fe, Q(DTLB_WALK) },
	{ 0x16fe, Q(ITLB_WALK) },
	{}
};

static const struct sysfs_file amd_format[] = {
	{ "event", "config:0-7,32-35" },
	{ "umask", "config:8-15" },
	{ "edge", "config:18" },
	{ "inv", "config:23" },
	{ "cmask", "config:24-31" },
	{}
};

const struct model spmu_generic = {
	.pmu_name = "cpu",
	.mhz = 3000,
	.width = 4,
	.general = 6,
	.code_mask = AMD_CODE_MASK,
	.hardware = generic_hardware,
	.cache = { generic_cache },
	.raw = { generic_raw },
	.format = { amd_format },
};

/* ---- AMD Zen 4 ---- */

static const u64 zen4_hardware[PERF_COUNT_HW_MAX] = {
	HW(CPU_CYCLES) = 0x0076,
	HW(INSTRUCTIONS) = 0x00c0,
	HW(CACHE_REFERENCES) = 0xff60,
	HW(CACHE_MISSES) = 0x0964,
	HW(BRANCH_INSTRUCTIONS) = 0x00c2,
	HW(BRANCH_MISSES) = 0x00c3,
#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 10, 0)
	HW(STALLED_CYCLES_FRONTEND) = 0x00a9,
	HW(REF_CPU_CYCLES) = 0x100000120,
#else
	/* Zen 1's codes.  Zen 4 does not document them, so they count nothing. */
	HW(STALLED_CYCLES_FRONTEND) = 0x0287,
	HW(STALLED_CYCLES_BACKEND) = 0x0187,
#endif
};

static const struct cache_event zen4_cache[] = {
	{ CACHE(L1D, READ, ACCESS), 0x0040 },	{ CACHE(L1D, READ, MISS), 0xc860 },
	{ CACHE(L1D, PREFETCH, ACCESS), 0xff5a },
	{ CACHE(L1I, READ, ACCESS), 0x0080 },	{ CACHE(L1I, READ, MISS), 0x0081 },
	{ CACHE(DTLB, READ, ACCESS), 0xff45 },	{ CACHE(DTLB, READ, MISS), 0xf045 },
	{ CACHE(ITLB, READ, ACCESS), 0x0084 },	{ CACHE(ITLB, READ, MISS), 0xff85 },
	{ CACHE(BPU, READ, ACCESS), 0x00c2 },	{ CACHE(BPU, READ, MISS), 0x00c3 },
	INVALID(NODE, WRITE), INVALID(NODE, PREFETCH), INVALID_EVERYWHERE,
	{}
};

static const struct raw_event zen4_raw[] = {
	{ 0x0076, Q(CYCLES) },			/* ls_not_halted_cyc */
	{ 0x100000120, Q(REF_CYCLES) },		/* ls_not_halted_p0_cyc */
	{ 0x00c0, Q(INSTRUCTIONS) },		/* ex_ret_instr */
	{ 0x00c2, BRANCHES },			/* ex_ret_brn */
	{ 0x00c3, Q(BRANCH_MISS) },		/* ex_ret_brn_misp */

	{ 0x00c1, SLOTS_RETIRING },		/* ex_ret_ops */
	{ 0x1000000c2, Q(SLOT_HEAVY_OP) },	/* ex_ret_ucode_ops */
	{ 0x02aa, SLOTS_RETIRING | SLOTS_BAD_SPEC, ADDITIVE },	/* de_src_op_disp.op_cache */
	{ 0x1000001a0, SLOTS_FRONTEND },	/* de_no_dispatch_per_slot.no_ops_from_frontend */
	{ 0x1000001a0 | CMASK(6), STALLS_FETCH },
	{ 0x100001ea0, SLOTS_BACKEND },		/* de_no_dispatch_per_slot.backend_stalls */
	{ 0x00a9, STALLS_FRONTEND },		/* de_op_queue_empty */
	{ 0x01d6, STALLS_FETCH },	/* ex_no_retire.empty */
	{ 0x02d6, STALLS_BACKEND },		/* ex_no_retire.not_complete */
	{ 0xa2d6, STALLS_MEMORY },		/* ex_no_retire.load_not_complete */
	{ 0x1bd6, STALLS_TOTAL },		/* ex_no_retire.all */
	{ 0x00d3, Q(DIVIDER) },			/* ex_div_busy */

	{ 0x0040, LOADS },			/* ls_dc_accesses */
	{ 0x0129, LOADS, ADDITIVE },		/* ls_dispatch.ld_dispatch */
	{ 0x0229, Q(STORE), ADDITIVE },		/* ls_dispatch.store_dispatch */
	{ 0x0143, Q(LOAD_L2), ADDITIVE },	/* ls_dmnd_fills_from_sys.local_l2 */
	{ 0x0243, Q(LOAD_LLC), ADDITIVE },	/* ls_dmnd_fills_from_sys.local_ccx */
	{ 0x0443, Q(LOAD_C2C), ADDITIVE },	/* ls_dmnd_fills_from_sys.near_cache */
	{ 0x0843, Q(LOAD_DRAM), ADDITIVE },	/* ls_dmnd_fills_from_sys.dram_io_near */
	{ 0x0144, Q(LOAD_L2), ADDITIVE },	/* ls_any_fills_from_sys.local_l2 */
	{ 0x0244, Q(LOAD_LLC), ADDITIVE },	/* ls_any_fills_from_sys.local_ccx */
	{ 0x0444, Q(LOAD_C2C), ADDITIVE },	/* ls_any_fills_from_sys.near_cache */
	{ 0x0844, DRAM_READS, ADDITIVE },	/* ls_any_fills_from_sys.dram_io_near */
	{ 0x085a, Q(PREFETCH), ADDITIVE },	/* ls_hw_pf_dc_fills.dram_io_near */
	{ 0x8060, L1D_FILLS, ADDITIVE },	/* l2_request_g1.rd_blk_l */
	{ 0x1060, Q(FETCH_L2), ADDITIVE },	/* l2_request_g1.cacheable_ic_read */
	{ 0x0264, Q(FETCH_L2), ADDITIVE },	/* l2_cache_req_stat.ic_fill_hit_s */
	{ 0x0864, L2_FILLS, ADDITIVE },		/* l2_cache_req_stat.ls_rd_blk_c */
	{ 0x4064, Q(LOAD_L2), ADDITIVE },	/* l2_cache_req_stat.ls_rd_blk_l_hit_x */

	{ 0x0080, FETCHES },			/* ic_fw32 */
	{ 0x0081, Q(FETCH_L2) },		/* ic_fw32_miss */
	{ 0x0082, Q(FETCH_L2) },		/* ic_cache_fill_l2 */
	{ 0x10000078e, Q(FETCH_L1), ADDITIVE },	/* ic_tag_hit_miss.instruction_cache_hit */
	{ 0x10000188e, Q(FETCH_L2), ADDITIVE },	/* ic_tag_hit_miss.instruction_cache_miss */
	{ 0x0145, Q(DTLB_STLB_HIT), ADDITIVE },	/* ls_l1_d_tlb_miss.tlb_reload_4k_l2_hit */
	{ 0x1045, Q(DTLB_WALK), ADDITIVE },	/* ls_l1_d_tlb_miss.tlb_reload_4k_l2_miss */
	{ 0x0084, Q(ITLB_STLB_HIT) },		/* bp_l1_tlb_miss_l2_tlb_hit */
	{ 0x0185, Q(ITLB_WALK), ADDITIVE },	/* bp_l1_tlb_miss_l2_tlb_miss.if4k */
	{}
};

const struct model spmu_zen4 = {
	.pmu_name = "cpu",
	.mhz = 3000,
	.width = 6,
	.general = 6,
	.code_mask = AMD_CODE_MASK,
	.hardware = zen4_hardware,
	.cache = { zen4_cache },
	.raw = { zen4_raw },
	.format = { amd_format },
};
/* clang-format on */
