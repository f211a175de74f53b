/* The records of a perf ring buffer: as the kernel wrote them, and decoded. */
#ifndef STALLTOP_SAMPLING_RECORDS_H
#define STALLTOP_SAMPLING_RECORDS_H

#include "stalltop/sampling/kernel_path.h"
#include "stalltop/sampling/maps.h"

/* The parts of a perf_event_attr that decide how its records are laid out. */
struct record_layout {
	uint64_t sample_type, read_format, branch_sample_type, register_mask;
};

/* What a sample stands for. Rates differ, so samples are added up by this and never counted. */
struct sample_weight {
	double cpu_ns;	     /* Only a timer's samples have any. */
	double misses;	     /* In periods of the miss event. Only its samples have any. */
	double paused_share; /* The part of `cpu_ns` that makes up for pauses of its timer. */
	bool kernel_mode;    /* Its timer gives samples in the kernel too. */
	bool proxy;	     /* It also stands for threads that are not sampled. */
	bool user_only;	     /* No sample stands for its thread's time in the kernel. */
};

/* A copy of one record, which outlives its ring. It is one allocation. */
struct raw_record {
	struct record_layout layout;
	struct sample_weight weight;
	struct kernel_path kernel_path;
	uint64_t time_ns; /* The sampler sorts by this. */
	uint64_t words[]; /* They begin with a perf_event_header. */
};

/* A field that the event does not record is 0 or NULL. Registers and stacks can hold secrets, so
 * they must reach no output, log or recording. */
struct sample {
	pid_t pid, tid;
	unsigned cpu;
	bool kernel; /* It interrupted the kernel. */
	uint64_t time_ns, event_id;
	struct sample_weight weight;
	struct kernel_path kernel_path;
	uint64_t ip, data_address;
	const uint64_t *callchain; /* Innermost first, with the kernel's PERF_CONTEXT markers. */
	size_t callchain_length;
	const uint64_t *registers; /* One for each bit of the mask. Only 64-bit code has them. */
	const void *stack;
	size_t stack_bytes;
};

/* A sample, or a side-band record that changes what the addresses of later samples mean. */
struct decoded_record {
	enum {
		DECODED_SAMPLE,
		DECODED_MMAP,
		DECODED_FORK, /* A new process or thread. */
		DECODED_EXEC,
		DECODED_RENAME,
		DECODED_EXIT,
		DECODED_LOST
	} kind;
	struct sample sample;	/* A side-band record has only the IDs, the CPU and the time. */
	struct mapping mapping; /* For DECODED_MMAP. */
	pid_t parent;		/* For DECODED_FORK. */
	const char *name;	/* For DECODED_EXEC and DECODED_RENAME. Untrusted. */
	uint64_t lost;		/* For DECODED_LOST: how many records found the ring full. */
};

/* The event must have had `sample_id_all` set. The result points into `raw`. Returns false if the
 * record is of another kind, or too short for its layout. */
bool records_decode(const struct raw_record *raw, struct decoded_record *decoded);

/* Starts zeroed, and owns its records. */
struct records {
	struct raw_record **list;
	size_t count;
};

void records_free(struct records *records); /* Leaves it ready for use. */

#endif
