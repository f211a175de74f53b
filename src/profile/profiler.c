/* Passes a sampler's records to a tracker, in jobs that run on a worker thread. */
#include "stalltop/profile/profiler.h"

#include <errno.h>
#include <limits.h>
#include <malloc.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "stalltop/base/clock.h"
#include "tracker.h"

/* This many descriptors are left free for the files that hold symbols. */
#define SPARE_DESCRIPTORS 128

/* The first estimate rests on fewer samples, so that it comes soon. Later ones do not wait for a
 * whole burst, because one of its threads may have gone idle. */
#define FIRST_ESTIMATE_SAMPLES 250
#define LATER_ESTIMATE_SAMPLES (0.8 * BURST_SAMPLES)

/* A live report that takes longer than this is marked as loading. */
#define OVERDUE_NS NS_PER_S

/* After a signal, a job that uses no CPU time for this long is abandoned. */
#define INTERRUPTED_WAIT_MS 500

/* No clock has this ID, so a job that has not begun appears to use no CPU time. */
#define NO_CLOCK INT_MAX

/* What a job does after it has given its records to the tracker, in this order. */
struct profiler_work {
	bool estimate, report, fade;
	double fade_factor;
};

struct profiler_job {
	struct job job;
	struct tracker *tracker; /* The job frees it, unless the profiler takes it back. */
	struct records records;
	struct profiler_work work;
	struct profile_request request;
	struct sampler_totals totals;
	double total; /* The CPU time that the estimate covers. */
	/* The profiler uses these two while the job runs. */
	atomic_bool cancelled;
	_Atomic clockid_t cpu_clock;
	/* The results. */
	struct estimate estimate;
	struct arena arena;
	struct profile *report;
};

struct profiler {
	struct profiler_options options;
	enum profile_basis basis;
	struct error no_estimate; /* Its code is 0 unless an estimate is wanted and impossible. */
	struct workers *workers;
	struct sampler *sampler;
	struct tracker *tracker; /* NULL while the job has it. */
	struct profiler_job *job;
	struct profiler_work wanted; /* Of the next job. */
	bool interrupted;
	unsigned unsampled_threads;
	int unsampled_cause; /* The -errno of the last of those. */

	struct profile_request request;
	uint64_t requested_ns;
	struct arena arena;
	const struct profile *report;

	struct sampler_totals at_last_estimate;
	struct estimate estimate;
	bool estimate_is_new;
};

struct profiler *profiler_new(const struct profiler_options *options)
{
	struct profiler *profiler = xcalloc(1, sizeof(*profiler));
	struct sampler_options sampling = {
		.machine = options->machine,
		.reach = options->reach,
		.kernel_mode = options->kernel_mode,
		.period_ns = SAMPLE_PERIOD_NS,
		.miss_events = options->hardware ? options->cpu_events->llc_misses : NULL,
		.budget = options->budget,
	};

	if (sampling.miss_events && !sampler_can_sample_misses(&sampling))
		sampling.miss_events = NULL;
	if (sampling.miss_events) {
		profiler->basis = PROFILE_MISSES;
	} else if (options->estimate &&
		   estimator_check(options->machine, &profiler->no_estimate) == 0) {
		profiler->basis = PROFILE_ESTIMATE;
		sampling.register_mask = estimator_register_mask;
	}
	profiler->options = *options;
	profiler->workers = options->workers ? options->workers : workers_new();
	profiler->sampler = sampler_new(&sampling);
	profiler->tracker = xcalloc(1, sizeof(*profiler->tracker));
	*profiler->tracker = (struct tracker){
		.machine = *options->machine,
		.basis = profiler->basis,
		.kernel_mode = options->kernel_mode,
		.fills_histogram = !options->estimate_only,
		.one_process = options->reach == REACH_THREADS,
	};
	return profiler;
}

int profiler_check_estimate(const struct profiler *profiler, struct error *err)
{
	*err = profiler->no_estimate;
	return err->code;
}

static void run_job(struct job *base)
{
	struct profiler_job *job = (struct profiler_job *)base;
	struct tracker *tracker = job->tracker;
	struct decoded_record record;
	clockid_t cpu_clock;

	if (pthread_getcpuclockid(pthread_self(), &cpu_clock) == 0)
		job->cpu_clock = cpu_clock;
	for (size_t i = 0; i < job->records.count; i++)
		if (records_decode(job->records.list[i], &record))
			tracker_add(tracker, &record);
	records_free(&job->records);
	if (job->work.estimate)
		job->estimate = tracker_estimate(tracker, job->total);
	if (job->work.report || job->work.fade)
		tracker_set_unsampled(tracker, job->totals.unsampled);
	if (job->work.report) {
		/* A live view's samples are classified with its estimates, in larger batches. */
		if (!tracker->one_process)
			tracker_classify(tracker);
		job->report = ranking_make(tracker, job->request, &job->cancelled, &job->arena);
		job->report->cpu_seconds = job->totals.elapsed * ns_to_seconds(SAMPLE_PERIOD_NS);
	}
	if (job->work.fade)
		tracker_fade(tracker, job->work.fade_factor);
}

static void destroy_job(struct job *base)
{
	struct profiler_job *job = (struct profiler_job *)base;

	records_free(&job->records);
	arena_free(&job->arena);
	if (job->tracker) {
		tracker_free(job->tracker);
		if (job->tracker->fills_histogram)
			malloc_trim(0);
		free(job->tracker);
	}
	free(job);
}

/* Takes back the tracker and the results if the job is done. Returns whether no job is left. */
static bool finish_job(struct profiler *profiler)
{
	struct profiler_job *job = profiler->job;

	if (!job || !job_is_done(&job->job))
		return !job;
	if (job->work.estimate) {
		profiler->estimate = job->estimate;
		profiler->estimate_is_new = true;
	}
	if (job->work.report) {
		arena_free(&profiler->arena);
		profiler->arena = job->arena;
		profiler->report = job->report;
		job->arena = (struct arena){ 0 };
	}
	profiler->tracker = job->tracker;
	job->tracker = NULL;
	job_release(&job->job);
	profiler->job = NULL;
	return true;
}

static bool has_work(const struct profiler_work *work)
{
	return work->estimate || work->report || work->fade;
}

static void submit_job(struct profiler *profiler, struct records records)
{
	struct profiler_job *job = xcalloc(1, sizeof(*job));
	struct sampler_totals *last = &profiler->at_last_estimate;

	*job = (struct profiler_job){
		.job = { .run = run_job, .destroy = destroy_job },
		.tracker = profiler->tracker,
		.records = records,
		.work = profiler->wanted,
		.request = profiler->request,
		.cancelled = profiler->interrupted,
		.cpu_clock = NO_CLOCK,
	};
	if (has_work(&job->work))
		job->totals = sampler_totals(profiler->sampler);
	if (job->work.estimate) {
		job->total = job->totals.delivered + job->totals.unsampled - last->delivered -
			     last->unsampled;
		*last = job->totals;
	}
	profiler->tracker = NULL;
	profiler->wanted = (struct profiler_work){ 0 };
	profiler->job = job;
	workers_submit(profiler->workers, &job->job);
}

/* While a job runs, records wait in the sampler's queue and requests wait in `wanted`. */
static void submit_if_idle(struct profiler *profiler)
{
	if (!finish_job(profiler)) {
		sampler_poll(profiler->sampler);
		return;
	}

	struct records records = sampler_take(profiler->sampler);

	if (records.count > 0 || has_work(&profiler->wanted))
		submit_job(profiler, records);
	else
		records_free(&records);
}

void profiler_drain(struct profiler *profiler)
{
	submit_if_idle(profiler);
	if (profiler->job)
		workers_start(profiler->workers);
}

/* A last job frees the tracker, because closing its files can block. */
void profiler_free(struct profiler *profiler)
{
	if (!profiler)
		return;
	profiler->wanted = (struct profiler_work){ 0 };
	if (finish_job(profiler))
		submit_job(profiler, (struct records){ 0 });
	profiler->job->cancelled = true;
	job_release(&profiler->job->job);
	if (!profiler->options.workers)
		workers_free(profiler->workers);
	else if (!profiler->options.estimate_only)
		workers_start(profiler->workers);
	sampler_free(profiler->sampler);
	arena_free(&profiler->arena);
	free(profiler);
}

int profiler_add_thread(struct profiler *profiler, pid_t tid, unsigned limit)
{
	/* A burst needs no worker until it ends. */
	if (limit == 0 && !workers_start(profiler->workers))
		return -EAGAIN;
	return sampler_add_thread(profiler->sampler, tid, limit);
}

void profiler_keep_threads(struct profiler *profiler, const pid_t *tids, size_t count)
{
	sampler_keep_threads(profiler->sampler, tids, count);
}

/* Returns whether the thread is sampled, and notes the cause if not. */
static bool try_thread(struct profiler *profiler, pid_t tid)
{
	const int result = profiler_add_thread(profiler, tid, 0);

	if (result < 0 && result != -ESRCH) {
		profiler->unsampled_threads++;
		profiler->unsampled_cause = result;
	}
	return result == 0;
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

int profiler_add_threads(struct profiler *profiler, const pid_t *tids, size_t count,
			 struct error *err)
{
	int spare[SPARE_DESCRIPTORS / 2][2];
	size_t spare_count = 0, next = 0;
	bool added = false;

	/* The first thread opens the rings, so it is added before descriptors are set aside. */
	while (next < count && !added)
		added = try_thread(profiler, tids[next++]);
	while (spare_count < ARRAY_LENGTH(spare) && pipe(spare[spare_count]) == 0)
		spare_count++;
	while (added && next < count)
		try_thread(profiler, tids[next++]);
	while (spare_count-- > 0) {
		close(spare[spare_count][0]);
		close(spare[spare_count][1]);
	}
	return added ? 0 : refuse(tids[0], profiler->unsampled_cause, err);
}

/* Waits for the running job and then for the wanted work. Returns false if a job hangs.
 * `interrupt_fd` may be -1. */
static bool do_wanted_work(struct profiler *profiler, int interrupt_fd)
{
	while (has_work(&profiler->wanted)) {
		profiler_drain(profiler);
		for (struct hang_timer timer = { 0 }; !finish_job(profiler);) {
			workers_wait(profiler->workers, HANG_CHECK_MS * NS_PER_MS);
			if (job_is_done(&profiler->job->job))
				continue;
			if (poll(&(struct pollfd){ interrupt_fd, POLLIN, 0 }, 1, 0) > 0)
				profiler->job->cancelled = profiler->interrupted = true;
			timer.clock = profiler->job->cpu_clock;
			if (hang_timer_expired(&timer) ||
			    (profiler->interrupted && timer.idle_ms >= INTERRUPTED_WAIT_MS))
				return false;
		}
	}
	return true;
}

static void want_report(struct profiler *profiler, struct profile_request request)
{
	profiler->wanted.report = true;
	profiler->request = request;
	profiler->requested_ns = clock_now_ns();
}

static bool report_is_pending(struct profiler *profiler)
{
	return (!finish_job(profiler) && profiler->job->work.report) || profiler->wanted.report;
}

struct profile *profiler_report(struct profiler *profiler, struct profile_request request,
				int interrupt_fd, struct arena *arena, struct error *err)
{
	want_report(profiler, request);
	if (do_wanted_work(profiler, interrupt_fd))
		return profiler_latest_report(profiler, arena);
	error_set(err, -ETIMEDOUT,
		  "cannot finish the profile: a read of the process's memory or a search for its "
		  "files is stuck");
	return NULL;
}

void profiler_request_report(struct profiler *profiler, struct profile_request request,
			     uint64_t period_ns)
{
	const bool due = profiler->requested_ns == 0 || request.lines != profiler->request.lines ||
			 clock_now_ns() - profiler->requested_ns >= period_ns;

	if (due && !report_is_pending(profiler) && sampler_totals(profiler->sampler).elapsed >= 1)
		want_report(profiler, request);
	profiler_drain(profiler);
}

struct profile *profiler_latest_report(struct profiler *profiler, struct arena *arena)
{
	const bool pending = report_is_pending(profiler);
	const double lost = sampler_totals(profiler->sampler).lost;

	if (pending && !profiler->report)
		return NULL;

	struct profile *profile = profiler->report ? profile_copy(profiler->report, arena)
						   : arena_alloc(arena, sizeof(*profile));

	profile->loading = pending && clock_now_ns() - profiler->requested_ns > OVERDUE_NS;
	if (profiler->unsampled_threads > 0)
		notes_add(&profile->notes, arena, "unsampled_threads",
			  "%u of the threads went unsampled: %s.", profiler->unsampled_threads,
			  strerror(-profiler->unsampled_cause));
	if (lost > 0)
		notes_add(&profile->notes, arena, "lost_samples",
			  "%.0f samples were lost to a full buffer.", lost);
	if (profiler->no_estimate.code < 0)
		notes_add(&profile->notes, arena, "no_estimate",
			  "Waiting for memory is not estimated: %s.",
			  profiler->no_estimate.message);
	return profile;
}

void profiler_fade(struct profiler *profiler, double factor)
{
	struct profiler_work *wanted = &profiler->wanted;

	wanted->fade_factor = factor * (wanted->fade ? wanted->fade_factor : 1);
	wanted->fade = true;
	profiler_drain(profiler);
}

bool profiler_estimate_is_due(struct profiler *profiler)
{
	finish_job(profiler);

	const bool first = profiler->estimate.quality != QUALITY_ESTIMATED;

	return profiler->basis == PROFILE_ESTIMATE &&
	       sampler_totals(profiler->sampler).elapsed - profiler->at_last_estimate.elapsed >=
		       (first ? FIRST_ESTIMATE_SAMPLES : LATER_ESTIMATE_SAMPLES);
}

void profiler_request_estimate(struct profiler *profiler)
{
	profiler->wanted.estimate = true;
	submit_if_idle(profiler);
}

bool profiler_take_estimate(struct profiler *profiler, struct estimate *estimate)
{
	finish_job(profiler);
	if (!profiler->estimate_is_new)
		return false;
	profiler->estimate_is_new = false;
	*estimate = profiler->estimate;
	return true;
}

struct estimate profiler_estimate(struct profiler *profiler)
{
	profiler->wanted.estimate = true;
	return do_wanted_work(profiler, -1) ? profiler->estimate
					    : (struct estimate){ .quality = QUALITY_PENDING };
}
