/* A set-associative cache of decoded sites. */
#include "site_cache.h"

#include <stdlib.h>

#include "stalltop/base/clock.h"
#include "stalltop/base/memory.h"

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

const struct sample_site *site_cache_find(struct site_cache *cache, struct code_reader *code,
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

void site_cache_release(struct site_cache *cache)
{
	for (size_t i = 0; i < ARRAY_LENGTH(cache->slots); i++) {
		free(cache->slots[i]);
		cache->slots[i] = NULL;
	}
}
