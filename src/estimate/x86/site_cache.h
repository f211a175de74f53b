/* The decoded sites of one process, in a bounded table. */
#ifndef STALLTOP_ESTIMATE_X86_SITE_CACHE_H
#define STALLTOP_ESTIMATE_X86_SITE_CACHE_H

#include "site.h"

#define SITE_CACHE_BITS 11

/* Starts zeroed. */
struct site_cache {
	struct cached_site *slots[1 << SITE_CACHE_BITS];
};

/* Returns NULL if the code cannot be read. The result lasts until the next call. */
const struct sample_site *site_cache_find(struct site_cache *cache, struct code_reader *code,
					  uint64_t ip, uint64_t time_ns);

void site_cache_release(struct site_cache *cache);

#endif
