/* Collects the observations of one process, and turns each batch of them into an estimate. */
#include "stalltop/estimate/estimator.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "stalltop/base/clock.h"
#include "stalltop/proc/task.h"
#include "x86/site.h"

/* With fewer waiting samples, their pattern is not reported. */
#define MIN_WAITS 20

/* A JIT puts new code at old addresses, so after this long the bytes are compared. */
#define RECHECK_NS NS_PER_S
#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)
/* An address may take any of this many slots, so that two hot sites do not evict each other. */
#define WAYS 4

struct cached_site {
	uint64_t ip;
	uint64_t read_ns;
	uint64_t digest;
	struct sample_site site;
};

#define SITE_CACHE_BITS 11

/* Starts zeroed. */
struct site_cache {
	struct cached_site *slots[1 << SITE_CACHE_BITS];
};

static uint64_t digest_of(const struct code_bytes *excerpt)
{
	uint64_t digest = excerpt->length;

	for (size_t i = 0; i < excerpt->length; i++)
		digest = (digest ^ excerpt->bytes[i]) * GOLDEN_RATIO;
	return digest;
}

/* Takes the address's own slot, or an empty one, or else the one that was read longest ago. */
static struct cached_site **choose_slot(struct site_cache *cache, uint64_t ip)
{
	const size_t home = ip * GOLDEN_RATIO >> (64 - SITE_CACHE_BITS);
	struct cached_site **oldest = &cache->slots[home];

	for (size_t way = 0; way < WAYS; way++) {
		struct cached_site **slot = &cache->slots[home ^ way];

		if (!*slot || (*slot)->ip == ip)
			return slot;
		if ((*slot)->read_ns < (*oldest)->read_ns)
			oldest = slot;
	}
	return oldest;
}

static const struct sample_site *site_cache_find(struct site_cache *cache, struct code_reader *code,
						 uint64_t ip, uint64_t time_ns)
{
	struct cached_site **slot = choose_slot(cache, ip);
	struct cached_site *entry = *slot;
	const bool known = entry && entry->ip == ip;
	struct code_bytes excerpt;

	if (known && time_ns < entry->read_ns + RECHECK_NS)
		return &entry->site;
	/* The process may have exited since the sample was taken. */
	if (!code_read(code, ip, &excerpt))
		return known ? &entry->site : NULL;

	const uint64_t digest = digest_of(&excerpt);

	if (!entry)
		entry = *slot = xcalloc(1, sizeof(*entry));
	if (!known || entry->digest != digest)
		site_decode(&entry->site, &excerpt, ip);
	entry->ip = ip;
	entry->read_ns = time_ns;
	entry->digest = digest;
	return &entry->site;
}

static void site_cache_release(struct site_cache *cache)
{
	for (size_t i = 0; i < ARRAY_LENGTH(cache->slots); i++) {
		free(cache->slots[i]);
		cache->slots[i] = NULL;
	}
}

/* The samples since the last judgement. */
struct observation_batch {
	struct observation *observations;
	size_t count;
	size_t samples;
	size_t not_64_bit, unreadable; /* Samples of such code. */
};

struct estimator {
	struct cache_limits limits;
	struct code_reader code;
	struct site_cache sites;
	double resident_bytes;
	struct observation_batch batch;
	struct blamed_ip *blamed_ips;
	size_t blamed_ip_count;
};

struct estimator *estimator_new(const struct machine *machine, struct maps *maps)
{
	struct estimator *estimator = xcalloc(1, sizeof(*estimator));

	estimator->limits = cache_limits_of(machine);
	estimator->code.maps = maps;
	return estimator;
}

void estimator_free(struct estimator *estimator)
{
	if (!estimator)
		return;
	site_cache_release(&estimator->sites);
	code_close(&estimator->code);
	free(estimator->batch.observations);
	free(estimator->blamed_ips);
	free(estimator);
}

/* Keeps the largest resident size of a batch, since the process may be gone by the end of it. */
static void note_resident(struct estimator *estimator)
{
	char text[128];
	char *rest;

	if (task_read(text, sizeof(text), estimator->code.tid, 0, "statm") <= 0 ||
	    strtoull(text, &rest, 10) == 0)
		return;

	const double bytes = (double)strtoull(rest, NULL, 10) * getpagesize();

	if (!estimator->batch.count || bytes > estimator->resident_bytes)
		estimator->resident_bytes = bytes;
}

void estimator_add(struct estimator *estimator, const struct sample *sample)
{
	struct observation_batch *batch = &estimator->batch;
	struct maps *maps = estimator->code.maps;
	const struct sample_site *site = NULL;
	struct observation lookahead;

	if (batch->samples++ % ESTIMATE_MIN_SAMPLES == 0) {
		estimator->code.tid = task_live_thread(maps->pid);
		note_resident(estimator);
	}
	if (sample->registers)
		site = site_cache_find(&estimator->sites, &estimator->code, sample->ip,
				       sample->time_ns);
	batch->not_64_bit += !sample->registers;
	batch->unreadable += !site;

	const struct observation seen = observe_sample(sample, site, maps);

	*ARRAY_PUSH(batch->observations, batch->count) = seen;
	if (site && observe_lookahead(sample, site, maps, &seen, &lookahead))
		*ARRAY_PUSH(batch->observations, batch->count) = lookahead;
}

static int compare_ips(const void *left, const void *right)
{
	const struct observation *a = left;
	const struct observation *b = right;

	return ORDER(a->ip, b->ip);
}

static void sum_by_ip(struct estimator *estimator)
{
	const struct observation_batch *batch = &estimator->batch;
	struct blamed_ip *blamed = NULL;

	free(estimator->blamed_ips);
	estimator->blamed_ips = NULL;
	estimator->blamed_ip_count = 0;
	if (batch->count)
		qsort(batch->observations, batch->count, sizeof(*batch->observations), compare_ips);
	for (size_t i = 0; i < batch->count; i++) {
		const struct observation *seen = &batch->observations[i];

		if (seen->evidence == EVIDENCE_LOOKAHEAD)
			continue;
		if (!blamed || blamed->ip != seen->ip)
			blamed = ARRAY_PUSH(estimator->blamed_ips, estimator->blamed_ip_count);
		blamed->ip = seen->ip;
		blamed->samples++;
		blamed->waiting += seen->waiting;
	}
}

static enum quality quality_of(const struct observation_batch *batch, double total)
{
	if (total < ESTIMATE_MIN_SAMPLES)
		return QUALITY_TOO_FEW;
	if (batch->not_64_bit > batch->samples / 2)
		return QUALITY_UNSUPPORTED;
	return batch->unreadable > batch->samples / 2 ? QUALITY_DENIED : QUALITY_ESTIMATED;
}

struct estimate estimator_conclude(struct estimator *estimator, double expected)
{
	struct observation_batch *batch = &estimator->batch;
	const double total = fmax(fmax(expected, (double)batch->samples), 1);
	const struct waits waits = waits_judge(batch->observations, batch->count, estimator->limits,
					       estimator->resident_bytes);

	sum_by_ip(estimator);

	struct estimate estimate = {
		.quality = quality_of(batch, total),
		.low = waits.low / total,
		.high = waits.high / total,
		.kernel = 1 - (double)batch->samples / total,
		.data_bytes = waits.data_bytes,
		.scattered = value_absent(QUALITY_TOO_FEW),
		.blamed_ips = estimator->blamed_ips,
		.blamed_ip_count = estimator->blamed_ip_count,
	};

	if (waits.low >= MIN_WAITS)
		estimate.scattered =
			(struct value){ waits.scattered / waits.low, estimate.quality };
	free(batch->observations);
	*batch = (struct observation_batch){ 0 };
	code_close(&estimator->code);
	return estimate;
}
