#include "stalltop/estimator.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "footprint.h"
#include "site.h"
#include "stalltop/clock.h"
#include "stalltop/file.h"
#include "sweep.h"

#define MIB (1024.0 * 1024)
#define SITE_BITS 12
#define MAX_OBSERVATIONS 262144

struct cached_site {
	uint64_t ip;
	uint64_t hash;
	uint64_t read_ns;
	struct site site;
};

struct estimator {
	double near_bytes, far_bytes;
	struct mappings mappings;
	struct code code;
	struct cached_site *sites[1 << SITE_BITS];
	struct observation *observations;
	size_t count;
	double samples, kernel_samples, unread_samples;
	double resident_bytes;
	struct spot *spots;
	size_t spot_count;
};

static void read_resident(struct estimator *estimator)
{
	char text[128];
	char *rest;

	if (file_read(text, sizeof(text), "/proc/%d/statm", estimator->mappings.pid) > 0 &&
	    strtoull(text, &rest, 10) > 0)
		estimator->resident_bytes = (double)strtoull(rest, NULL, 10) * getpagesize();
}

struct estimator *estimator_new(const struct machine *machine, pid_t pid)
{
	struct estimator *estimator = xcalloc(1, sizeof(*estimator));

	estimator->near_bytes = machine->l2_bytes ? 2.0 * (double)machine->l2_bytes : MIB / 2;
	estimator->far_bytes = machine->llc_bytes ? (double)machine->llc_bytes / 4 : 32 * MIB;
	estimator->far_bytes =
		fmax(fmin(estimator->far_bytes, 32 * MIB), 2 * estimator->near_bytes);
	estimator->mappings.pid = pid;
	estimator->code.mappings = &estimator->mappings;
	read_resident(estimator);
	return estimator;
}

void estimator_free(struct estimator *estimator)
{
	if (!estimator)
		return;
	for (size_t i = 0; i < ARRAY_LENGTH(estimator->sites); i++)
		free(estimator->sites[i]);
	code_close(&estimator->code);
	mappings_release(&estimator->mappings);
	free(estimator->observations);
	free(estimator->spots);
	free(estimator);
}

static const struct site *find_site(struct estimator *estimator, const struct sample *sample)
{
	struct cached_site **slot =
		&estimator->sites[sample->ip * 0x9e3779b97f4a7c15 >> (64 - SITE_BITS)];
	struct excerpt excerpt;
	uint64_t hash = 0;
	const bool known = *slot && (*slot)->ip == sample->ip;

	if (known && sample->time_ns < (*slot)->read_ns + NS_PER_S)
		return &(*slot)->site;
	if (!code_read(&estimator->code, sample->ip, &excerpt))
		return known ? &(*slot)->site : NULL;
	for (size_t i = 0; i < excerpt.length; i++)
		hash = (hash ^ excerpt.bytes[i]) * 0x100000001b3;
	if (!*slot)
		*slot = xcalloc(1, sizeof(**slot));
	if (!known || (*slot)->hash != hash)
		site_decode(&(*slot)->site, &excerpt, sample->ip);
	(*slot)->ip = sample->ip;
	(*slot)->hash = hash;
	(*slot)->read_ns = sample->time_ns;
	return &(*slot)->site;
}

void estimator_add(void *context, const struct sample *sample)
{
	struct estimator *estimator = context;

	estimator->samples++;
	if (sample->kernel) {
		estimator->kernel_samples++;
		return;
	}
	if (estimator->count == MAX_OBSERVATIONS)
		return;

	struct observation *seen = ARRAY_PUSH(estimator->observations, estimator->count);
	const struct site *site = sample->has_registers ? find_site(estimator, sample) : NULL;
	const struct instruction *blamed = site ? site_blamed(site) : NULL;

	*seen = (struct observation){ .ip = blamed ? blamed->address : sample->ip,
				      .time_ns = sample->time_ns,
				      .tid = sample->tid };
	if (!site) {
		estimator->unread_samples++;
		seen->evidence = EVIDENCE_LOST;
	}
	if (!blamed || blamed->access < ACCESS_OPAQUE)
		return;
	seen->evidence = EVIDENCE_LOST;
	if (blamed->access == ACCESS_OPAQUE)
		return;
	if (!replay_address(&site->trail, site->blamed, sample->registers, &seen->address))
		seen->address = operand_address(&blamed->memory, sample->registers);

	const struct mapping *mapping = mappings_find(&estimator->mappings, seen->address);

	if (!mapping)
		return;
	seen->evidence = EVIDENCE_ADDRESS;
	seen->region = mapping->start;
	seen->region_bytes = mapping->end - mapping->start;
	seen->stride_bytes = stride_bytes(&site->stride, sample->registers);
}

static int compare_places(const void *left, const void *right)
{
	const struct observation *a = left;
	const struct observation *b = right;

	if (a->ip != b->ip)
		return ORDER(a->ip, b->ip);
	return a->tid != b->tid ? ORDER(a->tid, b->tid) : ORDER(a->time_ns, b->time_ns);
}

struct estimate estimator_conclude(struct estimator *estimator, double expected)
{
	struct observation *all = estimator->observations;
	const double total = fmax(fmax(expected, estimator->samples), 1);
	struct estimate estimate = { .quality = QUALITY_ESTIMATED };
	double scattered = 0;

	read_resident(estimator);
	free(estimator->spots);
	estimator->spots = NULL;
	estimator->spot_count = 0;
	if (all) {
		estimate.data_bytes =
			footprint_measure(all, estimator->count, estimator->resident_bytes);
		qsort(all, estimator->count, sizeof(*all), compare_places);
	}
	for (size_t first = 0, end = 0; first < estimator->count; first = end) {
		while (end < estimator->count && all[end].ip == all[first].ip)
			end++;

		const struct sweep sweep = sweep_judge(&all[first], end - first);
		struct spot *spot = ARRAY_PUSH(estimator->spots, estimator->spot_count);

		*spot = (struct spot){ all[first].ip, (double)(end - first), 0 };
		for (size_t i = first; i < end; i++) {
			if (all[i].footprint_bytes > estimator->far_bytes)
				spot->waiting += sweep.weight;
			if (all[i].footprint_bytes > estimator->near_bytes ||
			    (all[i].evidence == EVIDENCE_LOST &&
			     estimator->resident_bytes > estimator->near_bytes))
				estimate.high += sweep.weight / total;
		}
		estimate.low += spot->waiting / total;
		scattered += sweep.sequential ? 0 : spot->waiting / total;
	}
	estimate.kernel = (total - estimator->samples + estimator->kernel_samples) / total;
	estimate.scattered = estimate.low > 0.05
				     ? (struct value){ scattered / estimate.low, QUALITY_ESTIMATED }
				     : value_absent(QUALITY_TOO_FEW);
	estimate.spots = estimator->spots;
	estimate.spot_count = estimator->spot_count;
	if (total < ESTIMATE_MIN_SAMPLES)
		estimate.quality = QUALITY_TOO_FEW;
	else if (estimator->unread_samples > total / 2)
		estimate.quality = QUALITY_DENIED;
	free(all);
	estimator->observations = NULL;
	estimator->count = 0;
	estimator->samples = estimator->kernel_samples = estimator->unread_samples = 0;
	code_close(&estimator->code);
	return estimate;
}
