#include "stalltop/profile/tally.h"

#include <math.h>
#include <search.h>
#include <stdlib.h>

#include "stalltop/estimate/estimator.h"

/* Enough for a steady estimate, and few enough to follow a program through its phases. */
#define BATCH_SAMPLES 2000

struct process {
	struct space space;
	struct tally *tally;
	pid_t tid; /* The thread that was last seen. */
	struct estimator *estimator;
	struct site **held; /* One for each sample that the estimator has. */
	size_t held_count;
};

static int compare_sites(const void *left, const void *right)
{
	const struct location *a = &((const struct site *)left)->location;
	const struct location *b = &((const struct site *)right)->location;

	if (a->dso != b->dso)
		return (uintptr_t)a->dso < (uintptr_t)b->dso ? -1 : 1;
	return (a->offset > b->offset) - (a->offset < b->offset);
}

static struct site *site_at(struct tally *tally, struct location location)
{
	struct site **known =
		tfind(&(struct site){ .location = location }, &tally->site_tree, compare_sites);

	if (known)
		return *known;

	struct site *site = xcalloc(1, sizeof(*site));

	site->location = location;
	site->symbol.start = location.dso->kind == DSO_FILE ? location.offset : 0;
	or_abort(tsearch(site, &tally->site_tree, compare_sites));
	*ARRAY_PUSH(tally->sites, tally->site_count) = site;
	return site;
}

struct site *tally_kernel(struct tally *tally)
{
	return site_at(tally,
		       (struct location){ dso_table_get_opaque(&tally->dsos, "[kernel]"), 0 });
}

static struct site *site_in(struct process *process, uint64_t address)
{
	struct tally *tally = process->tally;

	return site_at(tally, space_locate(&process->space, &tally->dsos, process->tid, address));
}

static int compare_processes(const void *left, const void *right)
{
	return ((const struct process *)left)->space.pid -
	       ((const struct process *)right)->space.pid;
}

static struct process *find_process(const struct tally *tally, pid_t pid)
{
	struct process **known =
		tfind(&(struct process){ .space.pid = pid }, &tally->processes, compare_processes);

	return known ? *known : NULL;
}

static struct process *get_process(struct tally *tally, pid_t pid, pid_t tid)
{
	struct process *process = find_process(tally, pid);

	if (!process) {
		process = xcalloc(1, sizeof(*process));
		*process = (struct process){ .space.pid = pid, .tally = tally };
		or_abort(tsearch(process, &tally->processes, compare_processes));
	}
	process->tid = tid;
	return process;
}

static void add_waits(struct waits *waits, const struct estimate *estimate, double samples)
{
	waits->judged += samples;
	waits->low += estimate->low * samples;
	waits->high += estimate->high * samples;
	waits->data_bytes = fmax(waits->data_bytes, estimate->data_bytes);
	if (!value_known(estimate->scattered))
		return;
	waits->patterned += estimate->low * samples;
	waits->scattered += estimate->low * samples * estimate->scattered.number;
}

/* A timer interrupts after the instruction that waited. Where the estimate knows which that was,
 * the time goes to it too, so that a line's time and its waiting agree. */
static void settle(struct process *process)
{
	if (process->held_count == 0)
		return;

	const double count = (double)process->held_count;
	const struct estimate estimate = estimator_conclude(process->estimator, count);
	double judged = 0;

	if (estimate.quality != QUALITY_ESTIMATED)
		process->tally->unjudged = estimate.quality;
	else
		add_waits(&process->tally->waits, &estimate, count);
	for (size_t i = 0; estimate.quality == QUALITY_ESTIMATED && i < estimate.blamed_ip_count;
	     i++) {
		const struct blamed_ip *spot = &estimate.blamed_ips[i];
		struct weights *weights = &site_in(process, spot->ip)->weights;

		weights->samples += spot->samples;
		weights->judged += spot->samples;
		weights->waiting += spot->waiting;
		judged += spot->samples;
	}
	for (size_t i = 0; i < process->held_count; i++) {
		process->held[i]->held--;
		process->held[i]->weights.samples += judged < count ? 1 - judged / count : 0;
	}
	free(process->held);
	process->held = NULL;
	process->held_count = 0;
}

void tally_add_time(struct tally *tally, const struct sample *sample)
{
	if (sample->kernel) {
		tally_kernel(tally)->weights.samples++;
		return;
	}

	struct process *process = get_process(tally, sample->pid, sample->tid);
	struct site *site = site_in(process, sample->ip);

	if (!tally->machine) {
		site->weights.samples++;
		return;
	}
	if (!process->estimator)
		process->estimator = estimator_new(tally->machine, sample->pid);
	estimator_add(process->estimator, sample);
	tally->waits.samples++;
	site->held++;
	*ARRAY_PUSH(process->held, process->held_count) = site;
	if (process->held_count == BATCH_SAMPLES)
		settle(process);
}

void tally_add_miss(struct tally *tally, const struct sample *sample)
{
	struct site *site =
		sample->kernel ? tally_kernel(tally)
			       : site_in(get_process(tally, sample->pid, sample->tid), sample->ip);

	site->weights.misses++;
}

static void free_process(void *node)
{
	struct process *process = node;

	estimator_free(process->estimator);
	space_clear(&process->space);
	free(process->held);
	free(process);
}

/* Returns its parent, or 0. */
static pid_t end_process(struct tally *tally, pid_t pid)
{
	struct process *process = find_process(tally, pid);

	if (!process)
		return 0;

	const pid_t parent = process->space.parent;

	settle(process);
	tdelete(process, &tally->processes, compare_processes);
	free_process(process);
	return parent;
}

static void begin_process(struct tally *tally, const struct notice *notice)
{
	const pid_t earlier_parent = end_process(tally, notice->pid);
	const bool forked = notice->kind == NOTICE_FORK;
	const struct process *parent = forked ? find_process(tally, notice->parent) : NULL;
	struct space *space = &get_process(tally, notice->pid, notice->tid)->space;

	space->parent = forked ? notice->parent : earlier_parent;
	if (parent)
		space_inherit(space, &parent->space);
}

void tally_add_notice(struct tally *tally, const struct notice *notice)
{
	if (notice->kind == NOTICE_MAP) {
		struct process *process = get_process(tally, notice->pid, notice->tid);

		if (space_is_displaced_by(&process->space, &notice->mapping))
			settle(process);
		space_map(&process->space, &tally->dsos, &notice->mapping);
	} else if (notice->pid != notice->tid) {
		return;
	} else if (notice->kind == NOTICE_EXIT) {
		end_process(tally, notice->pid);
	} else {
		begin_process(tally, notice);
	}
}

static void judge_node(const void *node, VISIT visit, int depth)
{
	struct process *process = *(struct process *const *)node;

	(void)depth;
	if ((visit == postorder || visit == leaf) && process->held_count >= ESTIMATE_MIN_SAMPLES)
		settle(process);
}

void tally_judge(struct tally *tally)
{
	twalk(tally->processes, judge_node);
}

/* The judged samples stand for the rest, if they are the greater part. */
struct estimate tally_estimate(const struct tally *tally, double total)
{
	const struct waits *waits = &tally->waits;

	if (waits->judged <= waits->samples / 2)
		return (struct estimate){ .quality =
						  quality_worst(tally->unjudged, QUALITY_TOO_FEW) };

	const double user = waits->samples / fmax(total, waits->samples);
	const struct value scattered =
		waits->patterned > 0
			? (struct value){ waits->scattered / waits->patterned, QUALITY_ESTIMATED }
			: value_absent(QUALITY_TOO_FEW);

	return (struct estimate){
		.quality = QUALITY_ESTIMATED,
		.low = user * waits->low / waits->judged,
		.high = user * waits->high / waits->judged,
		.kernel = 1 - user,
		.data_bytes = waits->data_bytes,
		.scattered = scattered,
	};
}

void tally_fade(struct tally *tally, double factor)
{
	for (size_t i = 0; i < tally->site_count; i++) {
		struct weights *weights = &tally->sites[i]->weights;

		*weights = (struct weights){ weights->samples * factor, weights->misses * factor,
					     weights->judged * factor, weights->waiting * factor };
	}
}

static void free_site(void *node)
{
	struct site *site = node;

	free(site->symbol.name);
	free(site->symbol.file);
	free(site);
}

void tally_free(struct tally *tally)
{
	tdestroy(tally->processes, free_process);
	tdestroy(tally->site_tree, free_site);
	free(tally->sites);
	dso_table_free(&tally->dsos);
}
