/* Passes a sampler's records to a tracker, in jobs that run on a worker thread. */
#include "stalltop/profile/profiler.h"

#include <errno.h>
#include <limits.h>
#include <malloc.h>
#include <math.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "stalltop/base/clock.h"
#include "stalltop/perf/task_counters.h"
#include "tracker.h"

/* This many descriptors are left free for the files that hold symbols. */
#define SPARE_DESCRIPTORS 128

/* A live report that takes longer than this is marked as loading. */
#define OVERDUE_NS NS_PER_S

/* After a signal, a job that uses no CPU time for this long is abandoned. */
#define INTERRUPTED_WAIT_MS 500

/* Part-time timers run for all of the first cycle, and then for one part in so many of each. A
 * pause takes a system call for each timer, so many timers make the cycle longer. */
#define CYCLE_NS (397 * NS_PER_MS)
#define CYCLE_NS_PER_TIMER 200000
#define CYCLE_PARTS 4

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
	struct sampling_target *targets; /* Those of profiler_add_threads(). */
	size_t target_count;
	uint64_t began_ns; /* When the last of them was added. */
	unsigned unsampled_threads;
	int unsampled_cause; /* The -errno of the last of those. */

	struct profile_request request;
	uint64_t requested_ns;
	struct arena arena;
	const struct profile *report;
	struct estimate estimate;
	uint64_t lost; /* As of the last report. */
};

struct profiler *profiler_new(const struct profiler_options *options)
{
	struct profiler *profiler = xcalloc(1, sizeof(*profiler));
	struct sampler_options sampling = {
		.machine = options->machine,
		.kernel_mode = options->kernel_mode,
		.mappings = true,
		.from_exec = options->from_exec,
		.miss_events = options->misses ? options->cpu_events->llc_misses : NULL,
	};

	if (sampling.miss_events && !sampler_can_sample_misses(&sampling))
		sampling.miss_events = NULL;
	if (sampling.miss_events) {
		profiler->basis = PROFILE_MISSES;
	} else if (options->estimate &&
		   (observer_check(options->machine, &profiler->no_estimate) == 0 ||
		    options->estimate_only)) {
		profiler->basis = PROFILE_ESTIMATE;
		sampling.register_mask = observer_register_mask;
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
		.subject = options->subject,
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
		job->estimate = tracker_estimate(tracker);
	if (job->work.report || job->work.fade)
		tracker_set_unsampled(tracker, job->totals.unsampled_ns);
	if (job->work.report) {
		tracker_classify(tracker);
		job->report = ranking_make(tracker, job->request, &job->cancelled, &job->arena);
		job->report->cpu_seconds = job->totals.elapsed_ns / NS_PER_S;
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
	if (job->work.estimate)
		profiler->estimate = job->estimate;
	if (job->work.report) {
		arena_free(&profiler->arena);
		profiler->arena = job->arena;
		profiler->report = job->report;
		profiler->lost = job->totals.lost;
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

	*job = (struct profiler_job){
		.job = { .run = run_job, .destroy = destroy_job },
		.tracker = profiler->tracker,
		.records = records,
		.work = profiler->wanted,
		.request = profiler->request,
		.cancelled = profiler->interrupted,
		.cpu_clock = NO_CLOCK,
	};
	if (job->work.report || job->work.fade)
		job->totals = sampler_totals(profiler->sampler);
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

static void follow_cycle(struct profiler *profiler)
{
	const uint64_t timers = profiler->target_count * profiler->options.machine->cpu_count;
	const uint64_t cycle_ns = MAX(CYCLE_NS, timers * CYCLE_NS_PER_TIMER);
	const uint64_t elapsed_ns = clock_now_ns() - profiler->began_ns;
	const bool paused = elapsed_ns % cycle_ns < cycle_ns - cycle_ns / CYCLE_PARTS;

	if (timers == 0 || elapsed_ns < cycle_ns || paused == profiler->targets[0].paused)
		return;
	for (size_t i = 0; i < profiler->target_count; i++) {
		profiler->targets[i].paused = paused;
		profiler->targets[i].scale = CYCLE_PARTS;
	}
	sampler_set_targets(profiler->sampler, profiler->targets, profiler->target_count);
}

void profiler_drain(struct profiler *profiler)
{
	if (profiler->options.part_time)
		follow_cycle(profiler);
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
	else
		workers_start(profiler->workers);
	sampler_free(profiler->sampler);
	free(profiler->targets);
	arena_free(&profiler->arena);
	free(profiler);
}

struct sampler *profiler_sampler(struct profiler *profiler)
{
	return workers_start(profiler->workers) ? profiler->sampler : NULL;
}

/* Returns how many of the threads are sampled, and notes the cause for the others. */
static size_t try_threads(struct profiler *profiler, const pid_t *tids, size_t count)
{
	struct sampler *sampler = profiler_sampler(profiler);
	const size_t first = profiler->target_count;
	size_t kept = first;

	for (size_t i = 0; i < count; i++)
		*ARRAY_PUSH(profiler->targets, profiler->target_count) =
			(struct sampling_target){ SCOPE_INHERITED, tids[i], PROFILE_PERIOD_NS,
						  .scale = 1, .result = sampler ? 0 : -EAGAIN };
	if (sampler)
		sampler_set_targets(sampler, profiler->targets, profiler->target_count);
	for (size_t i = first; i < profiler->target_count; i++) {
		const int result = profiler->targets[i].result;

		if (result == 0) {
			profiler->targets[kept++] = profiler->targets[i];
		} else if (result != -ESRCH) {
			profiler->unsampled_threads++;
			profiler->unsampled_cause = result;
		}
	}
	profiler->target_count = kept;
	return kept - first;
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
		added = try_threads(profiler, &tids[next++], 1) > 0;
	while (spare_count < ARRAY_LENGTH(spare) && pipe(spare[spare_count]) == 0)
		spare_count++;
	if (next < count)
		try_threads(profiler, &tids[next], count - next);
	while (spare_count-- > 0) {
		close(spare[spare_count][0]);
		close(spare[spare_count][1]);
	}
	profiler->began_ns = clock_now_ns();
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

	if (due && !report_is_pending(profiler) &&
	    (profiler->report || sampler_totals(profiler->sampler).elapsed_ns >= PROFILE_PERIOD_NS))
		want_report(profiler, request);
	profiler_drain(profiler);
}

struct profile *profiler_latest_report(struct profiler *profiler, struct arena *arena)
{
	const bool pending = report_is_pending(profiler);

	if (pending && !profiler->report)
		return NULL;

	struct profile *profile = profiler->report ? profile_copy(profiler->report, arena)
						   : arena_alloc(arena, sizeof(*profile));

	profile->loading = pending && clock_now_ns() - profiler->requested_ns > OVERDUE_NS;
	if (profiler->unsampled_threads > 0)
		notes_add(&profile->notes, arena, "unsampled_threads",
			  "%u of the threads went unsampled: %s.", profiler->unsampled_threads,
			  strerror(-profiler->unsampled_cause));
	if (profiler->lost > 0)
		notes_add(&profile->notes, arena, "lost_samples",
			  "%.0f samples were lost to a full buffer.", (double)profiler->lost);
	if (profiler->no_estimate.code < 0)
		notes_add(&profile->notes, arena, "no_estimate",
			  "Stalls on cache misses are not estimated: %s.",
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

/* Returns the kernel's share of the task's time, for samples that leave it out. What the timers
 * counted without a sample overstates it for short-lived threads. System time has no such bias, but
 * its ticks can alias with the program's own timers. */
static double kernel_share(struct profiler *profiler, const struct task_sample *task)
{
	const struct sampler_totals totals = sampler_totals(profiler->sampler);
	const struct value sys = task->figures[FIGURE_SYS_SECONDS];
	const double cpu_seconds = value_or_zero(task->figures[FIGURE_CPU_SECONDS]);

	return fmin(totals.unsampled_ns / totals.elapsed_ns,
		    value_known(sys) && sys.number < cpu_seconds ? sys.number / cpu_seconds : 1);
}

void profiler_estimate(struct profiler *profiler, struct task_sample *task)
{
	struct estimate *estimate = &profiler->estimate;

	/* The threads that came first are no fair subset. */
	if (quality_after_open(profiler->unsampled_cause) == QUALITY_NO_DESCRIPTORS) {
		estimate_set_absent(task, QUALITY_NO_DESCRIPTORS);
		return;
	}
	profiler->wanted.estimate = true;
	if (!do_wanted_work(profiler, -1)) {
		estimate_set_absent(task, QUALITY_PENDING);
		return;
	}
	if (estimate->user_only > 0) {
		const double factor = 1 / (1 - kernel_share(profiler, task));

		estimate->kernel = estimate->total * (factor - 1);
		estimate->total *= factor;
		/* The kernel's time stands for as many samples as it would have had. */
		estimate->squares *= factor;
		estimate->user_only = 0;
	}
	estimate_set_figures(task, estimate);
	if (profiler->no_estimate.code < 0)
		estimate_without_skid(task);
}
