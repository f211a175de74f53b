/* The first step of an estimate: finds the instruction and the data that a timer sample was
 * waiting for. It reads the process's code and mappings, which can block, and never writes to it.
 */
#ifndef STALLTOP_ESTIMATE_OBSERVER_H
#define STALLTOP_ESTIMATE_OBSERVER_H

#include "stalltop/base/error.h"
#include "stalltop/model/machine.h"
#include "stalltop/model/value.h"
#include "stalltop/sampling/records.h"

/* The user registers that samples must carry, as a value of `sample_regs_user`. */
extern const uint64_t observer_register_mask;

/* Checks that timer samples on this CPU have the skid that the method assumes. Returns 0, or fills
 * `err` with the reason why there can be no estimates. The trial takes some milliseconds, so any
 * result but -EAGAIN is remembered. Not thread-safe. */
int observer_check(const struct machine *machine, struct error *err);

/* How much is known of the data address behind a sample. */
enum evidence {
	EVIDENCE_NONE, /* It was computing, in the kernel, or on data that is always in the cache.
			*/
	EVIDENCE_LOST, /* Its address is unknown, but within its region if it has one. */
	/* The rest have an address. */
	EVIDENCE_EXACT,
	EVIDENCE_SUCCESSOR, /* Where the load would go next, if it loaded a pointer. */
	EVIDENCE_LOOKAHEAD, /* Where a later load will go. It stands for no time. */
};

/* What a sample's time went to, other than computing and waiting for large data. */
enum sample_cause {
	CAUSE_NONE,
	CAUSE_FALSE_SHARING,
	CAUSE_TRUE_SHARING,
	CAUSE_POSSIBLE_SHARING, /* Its line is shared, but perhaps not at the same time. */
	CAUSE_SPIN,
	CAUSE_FUTEX,
	CAUSE_FAULT, /* A page fault, or a call that maps or unmaps memory. */
	CAUSE_SYSCALL,
	CAUSE_GC,
	CAUSE_COUNT
};

/* Whose time a sample stands for, and how it was spent. */
struct judged_sample {
	pid_t pid, tid;
	unsigned cpu;
	/* Why its code is unknown, or else QUALITY_MEASURED. */
	enum quality obstacle;
	enum sample_cause cause; /* A sample that has one does not count as waiting. */
	struct kernel_path kernel_path;
	enum quality gc_obstacle; /* Likewise, why it may be a collector's without CAUSE_GC. */
	float cpu_ns;
	bool kernel, proxy, user_only;
	/* An estimator fills in these five. */
	bool sequential;       /* It is part of a sweep. */
	float low, high;       /* Bounds on the part of it that waited, from 0 to 1. */
	float footprint_bytes; /* The size of cache that would hold its data. */
	float sparse_pages;    /* If its data is a few lines in each of many pages, their number. */
	/* The caller of observer_add() may set these two. */
	uint64_t taken_ns;
	void *user_data;
};

/* What is kept of a sample as evidence. It holds no register, and means the same in every process
 * of a program. */
struct observation {
	struct judged_sample sample;
	uint64_t ip;	 /* Of the instruction to blame, in the sample's own process. */
	uint64_t stream; /* Identifies that instruction, or the unrolled loop that it is part of. */
	uint64_t time_ns;
	uint64_t thread_ns; /* The CPU time that its thread's samples have stood for so far. */
	/* Addresses are relative to the origin of their mapping. Without a region, both are 0. */
	uint64_t space, address, region_start, region_end;
	uint64_t stride_bytes; /* From one access of the stream to the next, or 0. */
	float resident_bytes;  /* Of its process. No private data is taken to be larger. */
	enum evidence evidence;
	float spacing_ns; /* Between the samples of a running thread, while its timer is on. */
	bool kernel_mode;
	uint8_t access_bytes; /* 0 unless the address is exact. That of a global is, too. */
	bool writes, atomic, in_spin_loop;
	bool may_be_contended; /* For the estimator: CAUSE_POSSIBLE_SHARING, if nothing else. */
	bool shared;
	bool prefetch; /* It is slow only for its page walk, and later work may go on meanwhile. */
	bool unsized;  /* For the estimator: too few addresses tell the size of its data. */
};

/* Starts zeroed. Release `list` with free(). */
struct observations {
	struct observation *list;
	size_t count;
};

/* Returns what a sample shows if its code cannot be read, for that reason. */
struct observation observation_without_code(const struct sample *sample, enum quality obstacle);

struct observer;

/* `maps`, which are the process's, must outlive the observer. */
struct observer *observer_new(struct maps *maps);
void observer_free(struct observer *observer); /* Accepts NULL. */

/* Appends what a timer sample shows. Returns the sample's own observation, which lasts until the
 * list next changes. The sample may also be of a child that was forked from the process. */
struct observation *observer_add(struct observer *observer, const struct sample *sample,
				 struct observations *out);

/* Closes its descriptors until the next sample. Accepts NULL. */
void observer_rest(struct observer *observer);

#endif
