/* Decides which observations were waits, and adds them up. */
#ifndef STALLTOP_ESTIMATE_WAITS_H
#define STALLTOP_ESTIMATE_WAITS_H

#include "stalltop/estimate/estimator.h"

#define LINE_BYTES 64

/* How much is known of the data address behind a sample. */
enum evidence {
	EVIDENCE_NONE, /* It was computing, or its data is always in the cache. */
	EVIDENCE_LOST, /* Its address is unknown, but within `region_bytes` if that is set. */
	/* The rest have an address. */
	EVIDENCE_EXACT,
	EVIDENCE_SUCCESSOR, /* Where the load would go next, if it loaded a pointer. */
	EVIDENCE_LOOKAHEAD, /* Where a later load will go. It stands for no time. */
};

/* What is kept of a sample until its batch is classified. */
struct observation {
	uint64_t ip;	 /* Of the instruction to blame. */
	uint64_t stream; /* Shared by the instructions of an unrolled loop; otherwise `ip`. */
	uint64_t time_ns;
	uint64_t address;
	uint64_t region, region_bytes; /* The region of the maps that holds `address`. */
	uint64_t stride_bytes;	       /* From one access of the stream to the next, or 0. */
	pid_t tid;
	enum evidence evidence;
	/* waits_judge() fills in the rest. */
	double owned_bytes;	/* The amount of data that this address represents. */
	double footprint_bytes; /* The size of cache that would hold its data. */
	double waiting;		/* From 0 to 1. */
};

static inline bool observation_has_address(const struct observation *observation)
{
	return observation->evidence >= EVIDENCE_EXACT;
}

/* Sets each observation's `waiting`, and reorders them. Returns the sums, without `quality` and
 * `blamed`. No data is taken to be larger than `resident_bytes`. */
struct memory_waits waits_judge(struct observation *observations, size_t count,
				const struct machine *machine, double resident_bytes);

#endif
