/* Collects the observations of one process in batches, with a cache of its decoded code. */
#include "stalltop/estimate/estimator.h"

#include <stdlib.h>
#include <unistd.h>

#include "stalltop/base/clock.h"
#include "stalltop/proc/task.h"
#include "x86/site.h"

#define SITE_CACHE_BITS 11
/* An address may take any of this many slots, so that two hot sites do not evict each other. */
#define WAYS 4
#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)
/* A JIT puts new code at old addresses, so cached code is read again after this long. */
#define RECHECK_NS NS_PER_S

struct cached_site {
	uint64_t ip, read_ns, digest;
	struct sample_site site;
};

struct estimator {
	const struct machine *machine;
	struct code_reader code;
	struct cached_site *sites[1 << SITE_CACHE_BITS];
	double resident_bytes;
	/* The current batch. The last two count the samples of such code. */
	struct observation *observations;
	size_t count, samples, not_64_bit, unreadable;
};

struct estimator *estimator_new(const struct machine *machine, struct maps *maps)
{
	struct estimator *estimator = xcalloc(1, sizeof(*estimator));

	estimator->machine = machine;
	estimator->code.maps = maps;
	return estimator;
}

void estimator_free(struct estimator *estimator)
{
	if (!estimator)
		return;
	for (size_t i = 0; i < ARRAY_LENGTH(estimator->sites); i++)
		free(estimator->sites[i]);
	code_close(&estimator->code);
	free(estimator->observations);
	free(estimator);
}

/* Returns the slot that holds `ip`, or an empty one, or else the one that was read longest ago. */
static struct cached_site **choose_slot(struct cached_site **sites, uint64_t ip)
{
	const size_t home = ip * GOLDEN_RATIO >> (64 - SITE_CACHE_BITS);
	struct cached_site **oldest = &sites[home];

	for (size_t way = 0; way < WAYS; way++) {
		struct cached_site **slot = &sites[home ^ way];

		if (!*slot || (*slot)->ip == ip)
			return slot;
		if ((*slot)->read_ns < (*oldest)->read_ns)
			oldest = slot;
	}
	return oldest;
}

/* Returns NULL if the code cannot be read. The result is valid until the next call. */
static const struct sample_site *find_site(struct estimator *estimator, const struct sample *sample)
{
	struct cached_site **slot = choose_slot(estimator->sites, sample->ip);
	struct cached_site *entry = *slot;
	const bool known = entry && entry->ip == sample->ip;
	struct code_bytes excerpt;

	if (known && sample->time_ns < entry->read_ns + RECHECK_NS)
		return &entry->site;
	/* The process may have exited since the sample was taken. */
	if (!code_read(&estimator->code, sample->ip, &excerpt))
		return known ? &entry->site : NULL;

	uint64_t digest = excerpt.length;

	for (size_t i = 0; i < excerpt.length; i++)
		digest = (digest ^ excerpt.bytes[i]) * GOLDEN_RATIO;
	if (!entry)
		entry = *slot = xcalloc(1, sizeof(*entry));
	if (!known || entry->digest != digest)
		site_decode(&entry->site, &excerpt, sample->ip);
	entry->ip = sample->ip;
	entry->read_ns = sample->time_ns;
	entry->digest = digest;
	return &entry->site;
}

/* Keeps the largest resident size of a batch, since the process may be gone by the end of it. */
static void note_resident(struct estimator *estimator)
{
	char text[128], *rest;

	if (task_read(text, sizeof(text), estimator->code.tid, 0, "statm") <= 0 ||
	    strtoull(text, &rest, 10) == 0)
		return;

	const double bytes = (double)strtoull(rest, NULL, 10) * getpagesize();

	if (!estimator->count || bytes > estimator->resident_bytes)
		estimator->resident_bytes = bytes;
}

void estimator_add(struct estimator *estimator, const struct sample *sample)
{
	if (estimator->samples++ % ESTIMATE_MIN_SAMPLES == 0) {
		estimator->code.tid = task_live_thread(estimator->code.maps->pid);
		note_resident(estimator);
	}

	const struct sample_site *site = sample->registers ? find_site(estimator, sample) : NULL;
	struct observation seen[2];
	const size_t count = site_observe(site, sample, estimator->code.maps, seen);

	for (size_t i = 0; i < count; i++)
		*ARRAY_PUSH(estimator->observations, estimator->count) = seen[i];
	estimator->not_64_bit += !sample->registers;
	estimator->unreadable += !site;
}

struct memory_waits estimator_conclude(struct estimator *estimator)
{
	const struct observation *seen = estimator->observations;
	struct memory_waits waits = waits_judge(estimator->observations, estimator->count,
						estimator->machine, estimator->resident_bytes);

	for (size_t i = 0, blamed = 0; i < estimator->count; i++)
		if (seen[i].evidence != EVIDENCE_LOOKAHEAD)
			*ARRAY_PUSH(waits.blamed, blamed) =
				(struct blamed_sample){ seen[i].ip, seen[i].waiting };
	waits.quality =
		estimator->unreadable > estimator->samples / 2 ? QUALITY_DENIED : QUALITY_ESTIMATED;
	if (estimator->not_64_bit > estimator->samples / 2)
		waits.quality = QUALITY_UNSUPPORTED;

	free(estimator->observations);
	estimator->observations = NULL;
	estimator->count = estimator->samples = estimator->not_64_bit = estimator->unreadable = 0;
	code_close(&estimator->code);
	return waits;
}
