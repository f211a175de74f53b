/* Decides which observations were waits, and adds them up. */
#ifndef STALLTOP_ESTIMATE_WAITS_H
#define STALLTOP_ESTIMATE_WAITS_H

#include <sys/types.h>

#include "stalltop/model/machine.h"

#define LINE_BYTES 64

enum evidence {
	EVIDENCE_NONE, /* It was computing, or its data is always in the cache. */
	EVIDENCE_LOST, /* Its address is unknown, but within `region_bytes` if that is set. */
	/* The rest have an address. */
	EVIDENCE_EXACT,
	EVIDENCE_SUCCESSOR, /* Where the load would go next, if what it fetched is a link. */
	EVIDENCE_LOOKAHEAD, /* Where a later load will go. It stands for no time. */
};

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
	double owned_bytes;	/* How much data it stands for. */
	double footprint_bytes; /* How large a cache would hold its data. */
	double waiting;		/* From 0 to 1. */
};

static inline bool observation_has_address(const struct observation *observation)
{
	return observation->evidence >= EVIDENCE_EXACT;
}

/* For qsort(). */
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/* Data up to `near_bytes` causes no waits, and data past `far_bytes` does. */
struct cache_limits {
	double near_bytes, far_bytes;
};

struct cache_limits cache_limits_of(const struct machine *machine);

/* All but the size are numbers of samples. */
struct waits {
	double low, high;
	double scattered; /* Part of `low`. */
	double data_bytes;
};

/* Sets each observation's `waiting`, and reorders them. */
struct waits waits_judge(struct observation *observations, size_t count, struct cache_limits limits,
			 double resident_bytes);

#endif
