/* Pools the observations of one program, and keeps the latest as evidence for the next. */
#include "stalltop/estimate/estimator.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "stalltop/estimate/kernel_time.h"
#include "waits.h"

/* Old samples make up the evidence to this many. Code with many hot spots needs about that. */
#define EVIDENCE_SAMPLES 600

struct observation observation_without_code(const struct sample *sample, enum quality obstacle)
{
	return (struct observation){
		.sample = { sample->pid, sample->tid, sample->cpu,
			    sample->kernel ? QUALITY_MEASURED : obstacle,
			    .cause = kernel_path_cause(sample->kernel_path),
			    .kernel_path = sample->kernel_path,
			    .cpu_ns = (float)sample->weight.cpu_ns, .kernel = sample->kernel,
			    .proxy = sample->weight.proxy, .user_only = sample->weight.user_only },
		.ip = sample->ip,
		.resident_bytes = INFINITY,
		.evidence = sample->kernel ? EVIDENCE_NONE : EVIDENCE_LOST,
	};
}

static bool is_sample(const struct observation *observation)
{
	return observation->evidence != EVIDENCE_LOOKAHEAD;
}

void estimator_add(struct estimator *estimator, const struct observations *observations)
{
	struct observations *seen = &estimator->seen;

	/* Doubling would double the memory of a machine with many programs. */
	if (seen->count + observations->count > estimator->capacity) {
		estimator->capacity = (seen->count + observations->count) * 5 / 4;
		seen->list = xreallocarray(seen->list, estimator->capacity, sizeof(*seen->list));
	}
	for (size_t i = 0; i < observations->count; i++) {
		seen->list[seen->count++] = observations->list[i];
		estimator->samples += is_sample(&observations->list[i]);
		estimator->waiting += is_sample(&observations->list[i]);
	}
}

void estimator_forget(struct estimator *estimator, uint64_t before_ns, size_t most)
{
	struct observations *seen = &estimator->seen;
	size_t dropped = 0;

	for (; dropped < seen->count; dropped++) {
		const struct observation *oldest = &seen->list[dropped];
		const bool judged = dropped < estimator->judged;

		if (oldest->sample.taken_ns >= before_ns && !(judged && estimator->samples > most))
			break;
		estimator->samples -= is_sample(oldest);
		estimator->waiting -= is_sample(oldest) && !judged;
	}
	if (dropped == 0)
		return;
	seen->count -= dropped;
	estimator->judged -= dropped < estimator->judged ? dropped : estimator->judged;
	memmove(seen->list, seen->list + dropped, seen->count * sizeof(*seen->list));
}

static struct judged_sample judged_sample_of(const struct observation *seen)
{
	struct judged_sample sample = seen->sample;

	if (sample.cause != CAUSE_NONE)
		sample.low = sample.high = 0;
	else if (seen->may_be_contended && sample.high == 0)
		sample.cause = CAUSE_POSSIBLE_SHARING;
	return sample;
}

void estimator_judge(struct estimator *estimator, const struct machine *machine,
		     struct judged_samples *out)
{
	struct observations *seen = &estimator->seen;

	if (estimator->waiting == 0 || estimator->samples < ESTIMATE_MIN_SAMPLES)
		return;
	estimator_forget(estimator, 0, EVIDENCE_SAMPLES);
	waits_judge(seen, machine);
	for (; estimator->judged < seen->count; estimator->judged++)
		if (is_sample(&seen->list[estimator->judged]))
			*ARRAY_PUSH(out->list, out->count) =
				judged_sample_of(&seen->list[estimator->judged]);
	estimator->waiting = 0;
}

void estimator_release(struct estimator *estimator)
{
	free(estimator->seen.list);
	*estimator = (struct estimator){ 0 };
}
