/* Turns the samples of one process into observations, decoding its code as needed. */
#include "stalltop/estimate/observer.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "site.h"
#include "stalltop/base/clock.h"
#include "stalltop/proc/system.h"
#include "stalltop/proc/task.h"

#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)

/* Cached code is compared again after this long. A JIT compiler puts new code at old addresses,
 * and a file that is built again may get its old inode. */
#define JIT_RECHECK_NS NS_PER_S
#define FILE_RECHECK_NS (10 * NS_PER_S)

/* A new process grows quickly, so its size is read often at first. */
#define FIRST_RESIDENT_PAUSE_NS (50 * NS_PER_MS)
#define LONGEST_RESIDENT_PAUSE_NS (2 * NS_PER_S)

/* Threads that share a clock only seem to have run for longer. */
#define THREAD_CLOCKS 32

struct observer {
	struct code_reader code;
	uid_t owner;
	bool gone;
	float resident_bytes;
	uint64_t resident_due_ns, resident_pause_ns;
	uint64_t thread_ns[THREAD_CLOCKS];
};

struct observer *observer_new(struct maps *maps)
{
	struct observer *observer = xcalloc(1, sizeof(*observer));

	observer->code.maps = maps;
	observer->code.tid = maps->pid;
	observer->resident_bytes = INFINITY;
	observer->resident_pause_ns = FIRST_RESIDENT_PAUSE_NS;
	observer->gone = !proc_find_owner(maps->pid, &observer->owner);
	return observer;
}

void observer_rest(struct observer *observer)
{
	if (observer)
		code_close(&observer->code);
}

void observer_free(struct observer *observer)
{
	observer_rest(observer);
	free(observer);
}

static uint64_t mix(uint64_t hash, uint64_t word)
{
	return (hash ^ hash >> 29 ^ word) * GOLDEN_RATIO;
}

/* Returns 0 for a thread that has exited. */
static uint64_t resident_pages(pid_t tid)
{
	char text[128], *rest;

	if (task_read(text, sizeof(text), tid, 0, "statm") <= 0 || strtoull(text, &rest, 10) == 0)
		return 0;
	return strtoull(rest, NULL, 10);
}

/* A process that has gone keeps its last size. */
static void follow_process(struct observer *observer, uint64_t time_ns)
{
	if (time_ns < observer->resident_due_ns)
		return;
	observer->resident_due_ns = time_ns + observer->resident_pause_ns;
	observer->resident_pause_ns =
		MIN(2 * observer->resident_pause_ns, LONGEST_RESIDENT_PAUSE_NS);

	uint64_t pages = resident_pages(observer->code.tid);

	if (pages == 0) {
		observer->code.tid = task_live_thread(observer->code.maps->pid);
		pages = resident_pages(observer->code.tid);
	}
	observer->gone = pages == 0;
	if (pages > 0)
		observer->resident_bytes = (float)pages * (float)getpagesize();
}

/* Identifies the code at an address. A file's code is the same in every process, but its user may
 * have changed a private copy. So users share nothing, and cannot sway each other's estimates. */
struct code_identity {
	uint64_t object, start;
	bool file;
};

static struct code_identity identify(const struct observer *observer, uint64_t ip)
{
	struct maps *maps = observer->code.maps;
	const struct mapping *mapping = maps_find(maps, ip);

	if (!mapping || !mapping->inode || mapping->shared)
		return (struct code_identity){ .object = mix(0, (uint64_t)maps->pid) };
	return (struct code_identity){ mix(mix(mix(1, observer->owner), mapping->device),
					   mapping->inode),
				       mapping->start - mapping->offset, true };
}

static uint64_t code_key(struct code_identity code, uint64_t ip)
{
	return mix(code.object, ip - code.start);
}

/* Returns false if the code cannot be read. */
static bool find_site(struct observer *observer, const struct sample *sample,
		      struct code_identity code, struct sample_site *site)
{
	const uint64_t key = code_key(code, sample->ip);
	struct site_version cached, fresh = { .read_ns = sample->time_ns };
	const bool known = site_cache_get(key, sample->ip, site, &cached);
	struct code_bytes excerpt;

	if (known &&
	    sample->time_ns < cached.read_ns + (code.file ? FILE_RECHECK_NS : JIT_RECHECK_NS))
		return true;
	/* The process may have exited since the sample was taken. */
	follow_process(observer, sample->time_ns);
	if (!code_read(&observer->code, sample->ip, &excerpt))
		return known;
	fresh.digest = excerpt.length;
	for (size_t i = 0; i < excerpt.length; i++)
		fresh.digest = (fresh.digest ^ excerpt.bytes[i]) * GOLDEN_RATIO;
	if (!known || cached.digest != fresh.digest)
		site_decode(site, &excerpt, sample->ip);
	site_cache_put(key, sample->ip, site, fresh);
	return true;
}

/* Returns whether the process's size could limit that of the observation's data. */
static bool may_exceed_resident(const struct observer *observer, const struct observation *seen)
{
	return seen->evidence != EVIDENCE_NONE && !seen->shared &&
	       (isinf(observer->resident_bytes) || seen->region_end == 0 ||
		(float)(seen->region_end - seen->region_start) > observer->resident_bytes);
}

/* Fills `seen` for a sample of user code, and returns how many it holds. */
static size_t observe_user_code(struct observer *observer, const struct sample *sample,
				struct observation seen[2], enum quality *obstacle)
{
	struct sample_site site;
	const struct code_identity code = identify(observer, sample->ip);
	const bool decoded = sample->registers && find_site(observer, sample, code, &site);
	const size_t count =
		site_observe(decoded ? &site : NULL, sample, observer->code.maps, seen);

	if (!sample->registers)
		*obstacle = QUALITY_UNSUPPORTED;
	else if (!decoded)
		*obstacle = observer->gone ? QUALITY_TOO_FEW : QUALITY_DENIED;
	for (size_t i = 0; i < count; i++) {
		seen[i].stream = code_key(code, seen[i].stream);
		if (may_exceed_resident(observer, &seen[i]))
			follow_process(observer, sample->time_ns);
	}
	return count;
}

struct observation *observer_add(struct observer *observer, const struct sample *sample,
				 struct observations *out)
{
	uint64_t *thread_ns = &observer->thread_ns[(unsigned)sample->tid % THREAD_CLOCKS];
	struct observation seen[2] = { observation_without_code(sample, QUALITY_MEASURED) };
	struct judged_sample whose = seen[0].sample;
	const size_t count =
		sample->kernel ? 1 : observe_user_code(observer, sample, seen, &whose.obstacle);
	const bool own = sample->pid == observer->code.maps->pid;

	whose.cause = seen[0].sample.cause;
	*thread_ns += (uint64_t)sample->weight.cpu_ns;
	/* The sample's own observation goes last, so that it is the one to return. */
	for (size_t i = count; i-- > 0;) {
		seen[i].sample = whose;
		seen[i].time_ns = sample->time_ns;
		seen[i].thread_ns = *thread_ns;
		seen[i].spacing_ns =
			(float)(sample->weight.cpu_ns * (1 - sample->weight.paused_share));
		seen[i].kernel_mode = sample->weight.kernel_mode;
		/* A child may have grown beyond its parent. */
		seen[i].resident_bytes = own || observation_has_address(&seen[i])
						 ? observer->resident_bytes
						 : INFINITY;
		*ARRAY_PUSH(out->list, out->count) = seen[i];
	}
	return &out->list[out->count - 1];
}
