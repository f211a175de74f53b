/* The job that identifies a process's software, and when it is due. */
#include "stalltop/software/lookup.h"

#include <stdlib.h>
#include <sys/param.h>

#include "stalltop/base/clock.h"
#include "stalltop/base/text.h"

/* A process loads most of its libraries at its start, so the pause doubles. Reading its mappings
 * holds a lock that it needs, so the pause is also a multiple of the time that this took. */
#define FIRST_PAUSE_NS (500 * NS_PER_MS)
#define LONGEST_PAUSE_NS (60 * NS_PER_S)
#define PAUSE_PER_COST 1000

/* Lookups that come before their pause is over may take this much CPU time in advance. */
#define BURST_CPU_NS (20 * NS_PER_MS)

struct software_job {
	struct job job;
	pid_t pid;
	bool reads_pages;
	/* The results. */
	struct software found;
	struct found_settings settings;
	struct resident_pages pages;
	uint64_t cost_ns;
};

static void run_job(struct job *base)
{
	struct software_job *job = (struct software_job *)base;
	const uint64_t before_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
	struct maps maps = { .pid = job->pid };

	job->found = software_identify(&maps);
	maps_free(&maps);
	job->settings = settings_find(job->pid);
	if (job->reads_pages)
		task_read_resident_pages(&job->pages, task_live_thread(job->pid));
	job->cost_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - before_ns;
}

static void destroy_job(struct job *job)
{
	free(job);
}

void software_lookup_expire(struct software_lookup *lookup)
{
	lookup->due_ns = lookup->pause_ns = 0;
}

bool software_lookup_begin(struct software_lookup *lookup, struct workers *workers, pid_t pid,
			   const char *name, size_t threads)
{
	const uint64_t name_hash = text_hash(TEXT_HASH_START, name), now_ns = clock_now_ns();

	if (lookup->job)
		return false;
	if (name_hash != lookup->name_hash || threads > 2 * lookup->threads)
		software_lookup_expire(lookup);
	if (now_ns < lookup->due_ns || lookup->paid_ns > now_ns + BURST_CPU_NS * PAUSE_PER_COST)
		return false;

	struct software_job *job = xcalloc(1, sizeof(*job));

	*job = (struct software_job){ { .run = run_job, .destroy = destroy_job }, .pid = pid };
	job->reads_pages = lookup->reads_pages;
	lookup->job = &job->job;
	lookup->name_hash = name_hash;
	lookup->threads = MAX(threads, lookup->threads);
	lookup->pause_ns = MIN(MAX(2 * lookup->pause_ns, FIRST_PAUSE_NS), LONGEST_PAUSE_NS);
	lookup->due_ns = now_ns + lookup->pause_ns;
	workers_submit(workers, lookup->job);
	return true;
}

void software_lookup_finish(struct software_lookup *lookup)
{
	if (!job_is_done(lookup->job))
		return;

	const struct software_job *job = (struct software_job *)lookup->job;

	/* A process that has exited keeps its last answer. */
	if (job->found.quality != QUALITY_TOO_FEW) {
		lookup->found = job->found;
		lookup->answered = true;
		if (job->settings.complete || !lookup->settings.complete)
			lookup->settings = job->settings;
	}
	/* A process may free its data before it exits. */
	if (job->pages.bytes >= lookup->pages.bytes / 2 && job->pages.bytes > 0)
		lookup->pages = job->pages;
	lookup->due_ns += job->cost_ns * PAUSE_PER_COST;
	lookup->paid_ns = MAX(lookup->paid_ns, clock_now_ns()) + job->cost_ns * PAUSE_PER_COST;
	software_lookup_release(lookup);
}

void software_lookup_release(struct software_lookup *lookup)
{
	job_release(lookup->job);
	lookup->job = NULL;
}

void software_lookup_describe(const struct software_lookup *lookup, struct task_sample *task,
			      struct arena *arena)
{
	const struct resident_pages *pages = &lookup->pages;

	task->attributes[ATTRIBUTE_SOFTWARE] =
		software_list_words(software_known(), lookup->found.mask, arena);
	task->attributes[ATTRIBUTE_SETTINGS] =
		settings_words(lookup->settings, task->attributes[ATTRIBUTE_SOFTWARE], arena);
	if (pages->bytes == 0)
		return;
	task->figures[FIGURE_HUGE_PAGE_SHARE] =
		value_measured((double)pages->huge_bytes / (double)pages->bytes);
	task->figures[FIGURE_RESIDENT_BYTES] = value_measured((double)pages->bytes);
	task->figures[FIGURE_ANONYMOUS_BYTES] = value_measured((double)pages->anonymous_bytes);
}
