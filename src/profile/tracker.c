/* Applies records to their processes and to the histogram, and has samples classified in batches.
 */
#include "tracker.h"

#include <math.h>
#include <search.h>
#include <stdlib.h>

/* Enough for a steady estimate, and few enough to follow a program through its phases. */
#define BATCH_SAMPLES 2000

/* The access pattern of a batch counts only if at least this many of its samples wait. */
#define MIN_WAITS 20

/* A sample that the estimator has not classified yet. */
struct pending_sample {
	struct histogram_entry *entry; /* NULL if no histogram is filled. */
	double weight;
};

struct sampled_process {
	struct maps maps;
	struct tracker *tracker;
	struct dso_user user;
	struct estimator *estimator;
	struct pending_sample *pending;
	size_t pending_count;
};

static int compare_entries(const void *left, const void *right)
{
	const struct code_symbol *a = &((const struct histogram_entry *)left)->symbol;
	const struct code_symbol *b = &((const struct histogram_entry *)right)->symbol;

	return a->dso != b->dso ? COMPARE((uintptr_t)a->dso, (uintptr_t)b->dso)
				: COMPARE(a->offset, b->offset);
}

/* Returns the histogram's entry for an address, and adds it if it is new. */
static struct histogram_entry *get_entry(struct tracker *tracker, struct dso *dso, uint64_t offset)
{
	const struct histogram_entry key = {
		.symbol = { dso, offset, .start = dso->kind == DSO_FILE ? offset : 0 },
	};
	struct histogram_entry **known = tfind(&key, &tracker->entry_tree, compare_entries);

	if (known)
		return *known;

	struct histogram_entry *entry = xcalloc(1, sizeof(*entry));

	*entry = key;
	or_abort(tsearch(entry, &tracker->entry_tree, compare_entries));
	*ARRAY_PUSH(tracker->entries, tracker->entry_count) = entry;
	return entry;
}

static struct histogram_entry *kernel_entry(struct tracker *tracker)
{
	return get_entry(tracker, dso_table_get_opaque(&tracker->dsos, KERNEL_DSO_PATH), 0);
}

static int compare_processes(const void *left, const void *right)
{
	const struct sampled_process *a = left, *b = right;

	return COMPARE(a->maps.pid, b->maps.pid);
}

static struct sampled_process *find_process(const struct tracker *tracker, pid_t pid)
{
	const struct sampled_process key = { .maps.pid = pid };
	struct sampled_process **known = tfind(&key, &tracker->processes, compare_processes);

	return known ? *known : NULL;
}

static struct sampled_process *get_process(struct tracker *tracker, const struct sample *sample)
{
	struct sampled_process *process = find_process(tracker, sample->pid);

	if (!process) {
		process = xcalloc(1, sizeof(*process));
		*process = (struct sampled_process){ .maps.pid = sample->pid, .tracker = tracker };
		or_abort(tsearch(process, &tracker->processes, compare_processes));
	}
	process->user.pid = sample->pid;
	process->user.tid = sample->tid;
	return process;
}

static struct histogram_entry *entry_at(struct sampled_process *process, uint64_t ip)
{
	struct tracker *tracker = process->tracker;
	struct mapping *mapping = maps_find_code(&process->maps, ip);

	if (!mapping)
		return get_entry(tracker, dso_table_get_opaque(&tracker->dsos, "[unknown]"), 0);
	/* A DSO is looked for at its first sample, while the process is likely to be alive. */
	if (!mapping->user_data)
		mapping->user_data = dso_table_get(&tracker->dsos, mapping, &process->user);

	struct dso *dso = mapping->user_data;

	return get_entry(tracker, dso,
			 dso->kind == DSO_JIT ? ip : ip - mapping->start + mapping->offset);
}

/* Skid puts a sample after the instruction that waited. If the batch was classified, the time moves
 * to that instruction, so that a line's time and its waiting agree. */
static void add_batch_to_histogram(struct sampled_process *process,
				   const struct memory_waits *waits, double mean_weight)
{
	for (size_t i = 0; i < process->pending_count; i++) {
		const struct pending_sample *pending = &process->pending[i];

		pending->entry->pending -= pending->weight;
		if (waits->quality != QUALITY_ESTIMATED) {
			pending->entry->weights.samples += pending->weight;
			continue;
		}

		struct weights *weights = &entry_at(process, waits->blamed[i].ip)->weights;

		weights->samples += mean_weight;
		weights->classified += mean_weight;
		weights->waiting += waits->blamed[i].waiting * mean_weight;
	}
}

/* `kernel` is the time that the process is known to have spent in the kernel during the batch. It
 * counts towards the samples that an estimate needs. */
static void judge_batch(struct sampled_process *process, double kernel)
{
	struct classified_samples *sums = &process->tracker->sums;
	const double count = (double)process->pending_count;
	double user = 0;

	if (process->pending_count == 0)
		return;
	for (size_t i = 0; i < process->pending_count; i++)
		user += process->pending[i].weight;

	struct memory_waits waits = estimator_conclude(process->estimator);
	const double mean_weight = user / count;

	if (count + kernel / mean_weight < ESTIMATE_MIN_SAMPLES)
		waits.quality = QUALITY_TOO_FEW;
	if (waits.quality == QUALITY_ESTIMATED) {
		sums->classified += user;
		sums->low += waits.low * mean_weight;
		sums->high += waits.high * mean_weight;
		sums->patterned += waits.low >= MIN_WAITS ? waits.low * mean_weight : 0;
		sums->scattered += waits.low >= MIN_WAITS ? waits.scattered * mean_weight : 0;
		sums->data_bytes = fmax(sums->data_bytes, waits.data_bytes);
	} else {
		process->tracker->unjudged = waits.quality;
	}
	if (process->tracker->fills_histogram)
		add_batch_to_histogram(process, &waits, mean_weight);
	free(waits.blamed);
	free(process->pending);
	process->pending = NULL;
	process->pending_count = 0;
}

static void add_sample(struct tracker *tracker, const struct sample *sample)
{
	const double weight = (double)sample->cpu_ns / SAMPLE_PERIOD_NS;
	struct sampled_process *process = sample->kernel ? NULL : get_process(tracker, sample);
	const bool to_judge = process && tracker->basis == PROFILE_ESTIMATE && sample->cpu_ns > 0;
	struct histogram_entry *entry = NULL;

	if (tracker->fills_histogram) {
		entry = process ? entry_at(process, sample->ip) : kernel_entry(tracker);
		/* The miss event is the only one besides the timer. */
		entry->weights.misses += sample->cpu_ns == 0;
		*(to_judge ? &entry->pending : &entry->weights.samples) += weight;
	}
	if (!to_judge)
		return;
	if (!process->estimator)
		process->estimator = estimator_new(&tracker->machine, &process->maps);
	estimator_add(process->estimator, sample);
	tracker->last_pid = sample->pid;
	tracker->sums.samples += weight;
	*ARRAY_PUSH(process->pending, process->pending_count) =
		(struct pending_sample){ entry, weight };
	if (process->pending_count == BATCH_SAMPLES)
		judge_batch(process, 0);
}

static void free_process(void *node)
{
	struct sampled_process *process = node;

	estimator_free(process->estimator);
	maps_free(&process->maps);
	free(process->pending);
	free(process);
}

/* A fork, an exec and an exit each end the address space that the PID had before. */
static void replace_process(struct tracker *tracker, const struct decoded_record *record)
{
	struct sampled_process *process = find_process(tracker, record->sample.pid);
	const pid_t old_parent = process ? process->user.parent : 0;

	if (process) {
		judge_batch(process, 0);
		tdelete(process, &tracker->processes, compare_processes);
		free_process(process);
	}
	if (record->kind == DECODED_EXIT)
		return;
	process = get_process(tracker, &record->sample);
	process->user.parent = record->kind == DECODED_FORK ? record->parent : old_parent;

	const struct sampled_process *parent = find_process(tracker, process->user.parent);

	if (record->kind == DECODED_FORK && parent && parent != process)
		maps_inherit(&process->maps, &parent->maps);
}

void tracker_add(struct tracker *tracker, const struct decoded_record *record)
{
	/* A child that inherits no events would never be seen to exit. */
	const bool ignored = record->kind == DECODED_FORK && tracker->one_process;

	if (record->kind == DECODED_SAMPLE) {
		add_sample(tracker, &record->sample);
	} else if (record->kind == DECODED_MMAP) {
		struct sampled_process *process = get_process(tracker, &record->sample);

		if (maps_would_replace_code(&process->maps, &record->mapping))
			judge_batch(process, 0);
		maps_add(&process->maps, &record->mapping);
	} else if (record->kind != DECODED_LOST && !ignored &&
		   record->sample.pid == record->sample.tid) {
		replace_process(tracker, record);
	}
}

static void judge_node(const void *node, VISIT visit, int depth)
{
	struct sampled_process *process = *(struct sampled_process *const *)node;

	(void)depth;
	if ((visit == postorder || visit == leaf) && process->pending_count >= ESTIMATE_MIN_SAMPLES)
		judge_batch(process, 0);
}

void tracker_classify(struct tracker *tracker)
{
	twalk(tracker->processes, judge_node);
}

/* The classified samples are extrapolated to the rest, provided that they are the majority. */
struct estimate tracker_estimate(struct tracker *tracker, double total)
{
	struct sampled_process *process = find_process(tracker, tracker->last_pid);

	if (tracker->one_process && process)
		judge_batch(process, fmax(total - tracker->sums.samples, 0));
	else
		tracker_classify(tracker);

	const struct classified_samples sums = tracker->sums;
	struct estimate estimate = { QUALITY_ESTIMATED, .kernel = 1, .data_bytes = sums.data_bytes,
				     .scattered = value_absent(QUALITY_TOO_FEW) };

	estimate.samples = total;
	tracker->sums = (struct classified_samples){ 0 };
	if (tracker->one_process && sums.samples == 0 && total >= ESTIMATE_MIN_SAMPLES)
		return estimate;
	if (sums.classified <= sums.samples / 2)
		return (struct estimate){ .quality = quality_worst(tracker->unjudged,
								   QUALITY_TOO_FEW) };

	const double user = sums.samples / fmax(total, sums.samples);

	estimate.low = user * sums.low / sums.classified;
	estimate.high = user * sums.high / sums.classified;
	estimate.kernel = 1 - user;
	if (sums.patterned > 0)
		estimate.scattered =
			(struct value){ sums.scattered / sums.patterned, QUALITY_ESTIMATED };
	return estimate;
}

void tracker_set_unsampled(struct tracker *tracker, double unsampled)
{
	kernel_entry(tracker)->weights.samples += unsampled - tracker->unsampled;
	tracker->unsampled = unsampled;
}

void tracker_fade(struct tracker *tracker, double factor)
{
	for (size_t i = 0; i < tracker->entry_count; i++) {
		struct weights *weights = &tracker->entries[i]->weights;

		*weights =
			(struct weights){ weights->samples * factor, weights->misses * factor,
					  weights->classified * factor, weights->waiting * factor };
	}
}

void tracker_free(struct tracker *tracker)
{
	tdestroy(tracker->processes, free_process);
	for (size_t i = 0; i < tracker->entry_count; i++) {
		free(tracker->entries[i]->symbol.name);
		free(tracker->entries[i]->symbol.file);
	}
	tdestroy(tracker->entry_tree, free);
	free(tracker->entries);
	dso_table_free(&tracker->dsos);
}
