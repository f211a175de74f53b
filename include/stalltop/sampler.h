/* Samples of where a thread is, through a perf ring buffer. */
#ifndef STALLTOP_SAMPLER_H
#define STALLTOP_SAMPLER_H

#include "stalltop/pmu.h"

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

struct sampler_options {
	struct perf_event_attr
		*attr; /* The event and its period; NULL is the timer. It is changed. */
	pid_t tid;
	bool kernel_mode;
	bool registers;
	unsigned limit; /* It stops by itself after so many samples; 0 is never. */
	unsigned room;	/* How many samples can wait to be drained. */
};

struct sampler;

typedef void sample_handler(void *context, const struct sample *sample);

/* Returns 0 or -errno. */
int sampler_open(struct sampler **sampler, const struct sampler_options *options);
void sampler_close(struct sampler *sampler); /* Accepts NULL. */

/* Hands over the samples that are waiting, oldest first. */
void sampler_drain(struct sampler *sampler, sample_handler *handler, void *context);

/* How many samples the event's count stands for. Without kernel mode, fewer are delivered. */
double sampler_expected(const struct sampler *sampler);

#endif
