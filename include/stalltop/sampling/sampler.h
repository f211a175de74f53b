/* Samples of where a thread is, through a perf ring buffer. */
#ifndef STALLTOP_SAMPLING_SAMPLER_H
#define STALLTOP_SAMPLING_SAMPLER_H

#include "stalltop/perf/pmu.h"

/* A timer sample costs its thread about 8 microseconds, so this keeps the cost under 1%. */
#define SAMPLE_PERIOD_NS 1000000

/* In the order of their encoding: rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, then r8 to r15. */
#define SAMPLE_REGISTERS 16

/* Registers can hold secrets. They must reach no output, log or recording. */
struct sample {
	pid_t pid, tid;
	uint64_t time_ns;
	uint64_t ip;
	bool kernel;
	bool has_registers; /* Only for 64-bit code on x86-64. */
	uint64_t registers[SAMPLE_REGISTERS];
};

/* Executable memory. */
struct code_mapping {
	uint64_t start, end;
	uint64_t offset; /* In the file. */
	uint64_t device, inode;
	const char *path; /* Not yet cleaned. */
};

/* A change in what the addresses of later samples mean. */
struct notice {
	enum {
		NOTICE_MAP,
		NOTICE_FORK, /* A new process or thread. */
		NOTICE_EXEC,
		NOTICE_EXIT,
		NOTICE_LOST
	} kind;
	pid_t pid, tid;
	uint64_t time_ns;
	pid_t parent;		     /* NOTICE_FORK */
	struct code_mapping mapping; /* NOTICE_MAP */
	uint64_t lost;		     /* NOTICE_LOST: how many records found no room. */
};

struct sampler_options {
	struct perf_event_attr
		*attr; /* The event and its period; NULL is the timer. It is changed. */
	pid_t tid;
	bool kernel_mode;
	bool registers;
	unsigned limit; /* It stops by itself after so many samples; 0 is never. */
	unsigned room;	/* How many samples can wait to be drained. */
	bool notices;
	bool from_exec; /* It starts at the thread's next exec. */
	/* Covers the threads and processes that it starts, but only while they are on `cpu`. */
	bool inherit;
	int cpu;
};

struct sampler;

typedef void sample_handler(void *context, const struct sample *sample);
typedef void notice_handler(void *context, const struct notice *notice);

/* Returns 0 or -errno. */
int sampler_open(struct sampler **out, const struct sampler_options *options);
void sampler_close(struct sampler *sampler); /* Accepts NULL. */

/* Samples another thread into the same buffer. Only with `inherit`. Returns 0 or -errno. */
int sampler_add_thread(struct sampler *sampler, pid_t tid);

/* Hands over the samples that are waiting, oldest first. */
void sampler_drain(struct sampler *sampler, sample_handler *handler, void *context);
void sampler_drain_all(struct sampler *sampler, sample_handler *on_sample,
		       notice_handler *on_notice, void *context);

/* How many samples the event's count stands for. Without kernel mode, fewer are delivered. */
double sampler_expected(const struct sampler *sampler);

#endif
