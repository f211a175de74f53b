/* A set-associative cache of decoded sites. An entry holds only the instructions that it needs. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "site.h"

/* At about 300 bytes each, these hold nearly all the hot code of a database. */
#define SLOTS 8192
/* A key may take any of this many slots, so that two hot sites do not evict each other. */
#define WAYS 4

struct cached_site {
	uint64_t key, ip;
	uint64_t used; /* The value of `uses` when it was last used. */
	struct site_version version;
	struct stride stride;
	enum site_spin spin;
	uint8_t behind_count, ahead_count, blamed;
	struct instruction steps[];
};

/* The cache outlives everything that uses it, since a job that is stuck is never waited for. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct cached_site *slots[SLOTS];
static uint64_t uses;

/* Returns the slot that holds `key`, or an empty one, or else the least recently used. */
static struct cached_site **choose_slot(uint64_t key)
{
	const size_t home = (key >> 32) % SLOTS;
	struct cached_site **oldest = &slots[home];

	for (size_t way = 0; way < WAYS; way++) {
		struct cached_site **slot = &slots[home ^ way];

		if (!*slot || (*slot)->key == key)
			return slot;
		if ((*slot)->used < (*oldest)->used)
			oldest = slot;
	}
	return oldest;
}

static void relocate(struct insn_window *window, const struct instruction *steps, size_t count,
		     uint64_t distance)
{
	window->count = count;
	for (size_t i = 0; i < count; i++) {
		window->steps[i] = steps[i];
		window->steps[i].address += distance;
		if (steps[i].relative)
			window->steps[i].constant =
				(int64_t)((uint64_t)steps[i].constant + distance);
	}
}

bool site_cache_get(uint64_t key, uint64_t ip, struct sample_site *site,
		    struct site_version *version)
{
	pthread_mutex_lock(&lock);

	struct cached_site *entry = *choose_slot(key);
	const bool found = entry && entry->key == key;

	if (found) {
		const uint64_t distance = ip - entry->ip;

		relocate(&site->behind, entry->steps, entry->behind_count, distance);
		relocate(&site->ahead, entry->steps + entry->behind_count, entry->ahead_count,
			 distance);
		site->blamed = entry->blamed;
		site->spin = entry->spin;
		site->stride = entry->stride;
		site->stride.stream += distance;
		*version = entry->version;
		entry->used = ++uses;
	}
	pthread_mutex_unlock(&lock);
	return found;
}

void site_cache_put(uint64_t key, uint64_t ip, const struct sample_site *site,
		    struct site_version version)
{
	const struct insn_window *behind = &site->behind, *ahead = &site->ahead;
	/* Its neighbours matter only if the blamed instruction has an address to recover. */
	const bool alone = behind->count > 0 && behind->steps[site->blamed].access != ACCESS_DATA;
	const size_t first = alone ? site->blamed : 0, count = alone ? 1 : behind->count;
	struct cached_site *entry =
		xcalloc(1, sizeof(*entry) + (count + ahead->count) * sizeof(*entry->steps));

	*entry = (struct cached_site){
		.key = key,
		.ip = ip,
		.version = version,
		.stride = site->stride,
		.spin = site->spin,
		.behind_count = (uint8_t)count,
		.ahead_count = (uint8_t)ahead->count,
		.blamed = (uint8_t)(site->blamed - first),
	};
	memcpy(entry->steps, &behind->steps[first], count * sizeof(*entry->steps));
	memcpy(entry->steps + count, ahead->steps, ahead->count * sizeof(*entry->steps));
	pthread_mutex_lock(&lock);

	struct cached_site **slot = choose_slot(key);

	free(*slot);
	*slot = entry;
	entry->used = ++uses;
	pthread_mutex_unlock(&lock);
}
