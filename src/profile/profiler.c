#include "stalltop/profile/profiler.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "stalltop/base/clock.h"
#include "stalltop/estimate/estimator.h"
#include "stalltop/proc/descendants.h"
#include "tally_thread.h"

/* Left free for the files that hold symbols. */
#define SPARE_DESCRIPTORS 128

/* A live report that takes longer is said to be loading. */
#define OVERDUE_NS NS_PER_S

struct profiler {
	struct feed feed;
	struct tally_thread *thread;	  /* NULL until a thread is added. */
	struct profile_request requested; /* Of the last report. */
	enum profile_basis basis;
	struct error no_estimate; /* Its code is 0 unless one was wanted, and is not to be had. */
	double faded;		  /* The part of the unseen time that no longer counts. */
	unsigned missed_threads;
	int miss_cause; /* The -errno of the last of those. */
};

struct profiler *profiler_new(const struct profiler_options *options)
{
	struct profiler *profiler = xcalloc(1, sizeof(*profiler));

	if (feed_can_sample_misses(options))
		profiler->basis = PROFILE_MISSES;
	else if (options->estimate &&
		 estimator_check(options->machine, &profiler->no_estimate) == 0)
		profiler->basis = PROFILE_ESTIMATE;
	profiler->feed = (struct feed){
		.options = *options,
		.misses = profiler->basis == PROFILE_MISSES,
		.registers = profiler->basis == PROFILE_ESTIMATE,
	};
	return profiler;
}

void profiler_free(struct profiler *profiler)
{
	if (!profiler)
		return;
	feed_free(&profiler->feed);
	tally_thread_stop(profiler->thread);
	free(profiler);
}

int profiler_add_thread(struct profiler *profiler, pid_t tid)
{
	const struct machine *machine =
		profiler->basis == PROFILE_ESTIMATE ? profiler->feed.options.machine : NULL;
	const int result = profiler->thread ? 0 : tally_thread_start(&profiler->thread, machine);

	return result < 0 ? result : feed_add_thread(&profiler->feed, tid);
}

void profiler_keep_threads(struct profiler *profiler, const pid_t *tids, size_t count)
{
	profiler_drain(profiler);
	feed_keep_threads(&profiler->feed, tids, count);
}

/* Returns how many are sampled. */
static size_t add_threads(struct profiler *profiler, const pid_t *tids, size_t count)
{
	size_t added = 0;

	for (size_t i = 0; i < count; i++) {
		const int result = profiler_add_thread(profiler, tids[i]);

		if (result == 0) {
			added++;
		} else if (result != -ESRCH) {
			profiler->missed_threads++;
			profiler->miss_cause = result;
		}
	}
	return added;
}

static int refuse(pid_t pid, int cause, struct error *err)
{
	if (cause == 0)
		return error_set(err, -ESRCH, "there is no running process with PID %d", (int)pid);
	if (cause == -EACCES || cause == -EPERM)
		return error_set(err, cause,
				 "sampling process %d is denied: it takes the same user or root "
				 "(see stalltop doctor)",
				 (int)pid);
	return error_set(err, cause, "cannot sample process %d: %s", (int)pid,
			 cause == -ENOMEM ? "too little locked memory is left (ulimit -l)"
					  : strerror(-cause));
}

/* All are listed before any is added: a thread that had inherited would be sampled twice. */
int profiler_add_descendants(struct profiler *profiler, pid_t pid, struct error *err)
{
	struct descendants family = descendants_list(pid);
	const struct ids threads = family.threads;
	int spare[SPARE_DESCRIPTORS / 2][2];
	size_t spare_count = 0;
	size_t first = 0, added = 0;

	/* The first to be added makes the buffers, so it comes before anything is put aside. */
	while (first < family.own_threads && added == 0)
		added = add_threads(profiler, threads.list + first++, 1);
	while (spare_count < ARRAY_LENGTH(spare) && pipe(spare[spare_count]) == 0)
		spare_count++;
	if (added > 0)
		add_threads(profiler, threads.list + first, threads.count - first);
	while (spare_count-- > 0) {
		close(spare[spare_count][0]);
		close(spare[spare_count][1]);
	}
	descendants_release(&family);
	return added > 0 ? 0 : refuse(pid, profiler->miss_cause, err);
}

void profiler_drain(struct profiler *profiler)
{
	struct feed *feed = &profiler->feed;
	struct records records = feed_drain(feed);

	if (records.count == 0) {
		records_free(&records);
	} else if (!tally_thread_post(profiler->thread,
				      (struct profile_job){ JOB_TALLY, .records = records })) {
		feed->delivered -= (double)records.timer_samples;
		feed->lost += (double)records.timer_samples;
	}
}

/* Without kernel mode the timer still runs in the kernel, but gives no samples there. */
static double unseen_samples(const struct profiler *profiler)
{
	const struct feed *feed = &profiler->feed;

	if (feed->options.kernel_mode)
		return 0;
	return fmax(floor(feed_expected(feed)) - feed->delivered - feed->lost - profiler->faded, 0);
}

static void add_notes(const struct profiler *profiler, struct profile *profile, struct arena *arena)
{
	if (profiler->missed_threads > 0)
		notes_add(&profile->notes, arena, "unsampled_threads",
			  "%u of the threads went unsampled: %s.", profiler->missed_threads,
			  strerror(-profiler->miss_cause));
	if (profiler->feed.lost > 0)
		notes_add(&profile->notes, arena, "lost_samples",
			  "%.0f samples were lost to a full buffer.", profiler->feed.lost);
	if (profiler->no_estimate.code < 0)
		notes_add(&profile->notes, arena, "no_estimate",
			  "Waiting for memory is not estimated: %s.",
			  profiler->no_estimate.message);
}

static void post_report(struct profiler *profiler, struct profile_request request)
{
	profiler_drain(profiler);

	const struct ranking_terms terms = {
		.request = request,
		.basis = profiler->basis,
		.unseen = unseen_samples(profiler),
		.kernel_mode = profiler->feed.options.kernel_mode,
		.cpu_seconds = feed_expected(&profiler->feed) * ns_to_seconds(SAMPLE_PERIOD_NS),
	};

	profiler->requested = request;
	tally_thread_post(profiler->thread, (struct profile_job){ JOB_REPORT, .terms = terms });
}

struct profile *profiler_report(struct profiler *profiler, struct profile_request request,
				int interrupt_fd, struct arena *arena, struct error *err)
{
	post_report(profiler, request);
	if (!tally_thread_wait(profiler->thread, interrupt_fd)) {
		error_set(err, -ETIMEDOUT,
			  "cannot finish the profile: a read of the process's memory or a search "
			  "for its files is stuck");
		return NULL;
	}
	return profiler_latest(profiler, arena);
}

void profiler_request(struct profiler *profiler, struct profile_request request, uint64_t period_ns)
{
	if (feed_expected(&profiler->feed) < 1)
		return;

	const struct report_timing last = tally_thread_report_timing(profiler->thread);

	if (!last.pending && (last.posted_ns == 0 || request.lines != profiler->requested.lines ||
			      clock_now_ns() - last.posted_ns >= period_ns))
		post_report(profiler, request);
}

struct profile *profiler_latest(struct profiler *profiler, struct arena *arena)
{
	if (!profiler->thread)
		return arena_alloc(arena, sizeof(struct profile));

	const struct report_timing last = tally_thread_report_timing(profiler->thread);
	struct profile *profile = last.posted_ns == 0
					  ? arena_alloc(arena, sizeof(*profile))
					  : tally_thread_copy_report(profiler->thread, arena);

	if (!profile)
		return NULL;
	profile->loading = last.pending && clock_now_ns() - last.posted_ns > OVERDUE_NS;
	add_notes(profiler, profile, arena);
	return profile;
}

void profiler_fade(struct profiler *profiler, double factor)
{
	profiler_drain(profiler);
	if (profiler->thread &&
	    tally_thread_post(profiler->thread, (struct profile_job){ JOB_FADE, .factor = factor }))
		profiler->faded += unseen_samples(profiler) * (1 - factor);
}

int profiler_check_estimate(const struct profiler *profiler, struct error *err)
{
	*err = profiler->no_estimate;
	return err->code;
}

struct estimate profiler_estimate(struct profiler *profiler)
{
	profiler_drain(profiler);

	const double total = profiler->feed.delivered + unseen_samples(profiler);

	tally_thread_post(profiler->thread, (struct profile_job){ JOB_ESTIMATE, .total = total });
	return tally_thread_wait(profiler->thread, -1)
		       ? tally_thread_estimate(profiler->thread)
		       : (struct estimate){ .quality = QUALITY_PENDING };
}
