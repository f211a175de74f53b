/* What is kept of a sample until it is judged. */
#ifndef STALLTOP_ESTIMATE_OBSERVATION_H
#define STALLTOP_ESTIMATE_OBSERVATION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#define LINE_BYTES 64

enum evidence {
	EVIDENCE_NONE,	  /* It was computing, or using data that is always near. */
	EVIDENCE_LOST,	  /* It may have been using data, who knows where. */
	EVIDENCE_ADDRESS, /* It was using data at `address`. */
};

struct observation {
	uint64_t ip; /* Of the instruction to blame. */
	uint64_t time_ns;
	uint64_t address;
	uint64_t region, region_bytes; /* The mapping that holds `address`. */
	uint64_t stride_bytes;	       /* Per trip of its loop; 0 if unknown. */
	double owned_bytes;	       /* How much data it stands for. */
	double footprint_bytes;	       /* How large a cache would hold its data. */
	pid_t tid;
	enum evidence evidence;
};

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

#endif
