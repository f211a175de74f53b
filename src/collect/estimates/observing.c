/* The queue and the job that turn a process's samples into observations. */
#include "observing.h"

#include <stdlib.h>
#include <string.h>

#include "stalltop/base/clock.h"
#include "stalltop/software/gc.h"

/* Behind a job that is stuck, the queue starts again at this length. */
#define MAX_QUEUED_SAMPLES 1000

#define MAX_REGISTERS 16

struct observed_process {
	struct maps maps;
	struct observer *observer;
	struct gc_classifier *gc;
};

struct queued_sample {
	struct sample sample;
	uint64_t taken_ns;
	uint64_t registers[MAX_REGISTERS];
};

struct observing_job {
	struct job job;
	struct observed_process *process; /* The job frees it, unless it is taken back. */
	pid_t pid;
	uint64_t key;
	struct queued_sample *samples;
	size_t count;
	/* The results. */
	struct observations seen;
	uint64_t cost_ns;
};

static void free_process(struct observed_process *process)
{
	if (!process)
		return;
	observer_free(process->observer);
	gc_classifier_free(process->gc);
	maps_free(&process->maps);
	free(process);
}

static void run_job(struct job *base)
{
	struct observing_job *job = (struct observing_job *)base;
	const uint64_t before_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);

	if (!job->process) {
		job->process = xcalloc(1, sizeof(*job->process));
		job->process->maps.pid = job->pid;
		job->process->observer = observer_new(&job->process->maps);
		job->process->gc = gc_classifier_new(&job->process->maps);
	}
	for (size_t i = 0; i < job->count; i++) {
		struct queued_sample *queued = &job->samples[i];
		const size_t first = job->seen.count;

		if (queued->sample.registers)
			queued->sample.registers = queued->registers;

		struct observation *own =
			observer_add(job->process->observer, &queued->sample, &job->seen);

		gc_classifier_judge(job->process->gc, &queued->sample, &own->sample);
		for (size_t j = first; j < job->seen.count; j++)
			job->seen.list[j].sample.taken_ns = queued->taken_ns;
	}
	observer_rest(job->process->observer);
	job->cost_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - before_ns;
}

static void destroy_job(struct job *base)
{
	struct observing_job *job = (struct observing_job *)base;

	free_process(job->process);
	free(job->samples);
	free(job->seen.list);
	free(job);
}

size_t observing_queue(struct observing *observing, pid_t pid, uint64_t key,
		       const struct sample *sample, uint64_t taken_ns)
{
	if (!observing->queued)
		observing->queued = xcalloc(1, sizeof(*observing->queued));

	struct observing_job *job = observing->queued;

	if (job->key != key || job->count == MAX_QUEUED_SAMPLES)
		job->count = 0;
	job->pid = pid;
	job->key = key;

	struct queued_sample *queued = ARRAY_PUSH(job->samples, job->count);

	queued->sample = *sample;
	queued->taken_ns = taken_ns;
	if (sample->registers)
		memcpy(queued->registers, sample->registers,
		       (size_t)__builtin_popcountll(observer_register_mask) * sizeof(uint64_t));
	return job->count;
}

void observing_collect(struct observing *observing, struct evidence_table *evidence)
{
	struct observing_job *job = observing->running;

	if (!job || !job_is_done(&job->job))
		return;
	evidence_add(evidence, job->key, &job->seen, job->cost_ns);
	observing->process = job->process;
	job->process = NULL;
	job_release(&job->job);
	observing->running = NULL;
}

bool observing_submit(struct observing *observing, struct workers *workers)
{
	struct observing_job *job = observing->queued;

	if (!job || observing->running)
		return false;
	job->job = (struct job){ .run = run_job, .destroy = destroy_job };
	job->process = observing->process;
	*observing = (struct observing){ .running = job };
	workers_submit(workers, &job->job);
	return true;
}

size_t observing_mappings(const struct observing *observing)
{
	return observing->process ? observing->process->maps.count : 0;
}

void observing_reset(struct observing *observing)
{
	if (observing->queued)
		destroy_job(&observing->queued->job);
	if (observing->running)
		job_release(&observing->running->job);
	free_process(observing->process);
	*observing = (struct observing){ 0 };
}
