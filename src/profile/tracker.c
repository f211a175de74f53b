/* Applies records to the processes that they concern, and has samples judged in batches. */
#include "tracker.h"

#include <math.h>
#include <search.h>
#include <stdlib.h>

/* Enough for a steady estimate, and few enough to follow a program through its phases. */
#define BATCH_SAMPLES 2000

/* A sample that the estimator has not judged yet. */
struct pending_sample {
	struct histogram_entry *entry; /* NULL if no histogram is filled. */
	double weight;
};

struct sampled_process {
	struct maps maps;
	struct tracker *tracker;
	pid_t tid; /* The thread that was last seen. */
	pid_t parent;
	struct dso *jit;
	struct estimator *estimator;
	struct pending_sample *pending;
	size_t pending_count;
};

static int compare_entries(const void *left, const void *right)
{
	const struct code_symbol *a = &((const struct histogram_entry *)left)->symbol;
	const struct code_symbol *b = &((const struct histogram_entry *)right)->symbol;

	if (a->dso != b->dso)
		return (uintptr_t)a->dso < (uintptr_t)b->dso ? -1 : 1;
	return (a->offset > b->offset) - (a->offset < b->offset);
}

static struct histogram_entry *histogram_get(struct histogram *histogram, struct dso *dso,
					     uint64_t offset)
{
	const struct histogram_entry key = {
		.symbol = { dso, offset, .start = dso->kind == DSO_FILE ? offset : 0 },
	};
	struct histogram_entry **known = tfind(&key, &histogram->tree, compare_entries);

	if (known)
		return *known;

	struct histogram_entry *entry = xcalloc(1, sizeof(*entry));

	*entry = key;
	or_abort(tsearch(entry, &histogram->tree, compare_entries));
	*ARRAY_PUSH(histogram->entries, histogram->count) = entry;
	return entry;
}

struct histogram_entry *histogram_get_kernel(struct histogram *histogram)
{
	return histogram_get(histogram, dso_table_get_opaque(&histogram->dsos, "[kernel]"), 0);
}

void histogram_scale(struct histogram *histogram, double factor)
{
	for (size_t i = 0; i < histogram->count; i++) {
		struct weights *weights = &histogram->entries[i]->weights;

		*weights = (struct weights){ weights->samples * factor, weights->misses * factor,
					     weights->judged * factor, weights->waiting * factor };
	}
}

static void free_entry(void *node)
{
	struct histogram_entry *entry = node;

	free(entry->symbol.name);
	free(entry->symbol.file);
	free(entry);
}

static void histogram_free(struct histogram *histogram)
{
	tdestroy(histogram->tree, free_entry);
	free(histogram->entries);
	dso_table_free(&histogram->dsos);
}

static int compare_processes(const void *left, const void *right)
{
	return ((const struct sampled_process *)left)->maps.pid -
	       ((const struct sampled_process *)right)->maps.pid;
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
	process->tid = sample->tid;
	return process;
}

/* A DSO is looked for at its first sample, while the process is likely to be alive. */
static struct dso *dso_of(struct sampled_process *process, struct mapping *mapping)
{
	struct dso_table *dsos = &process->tracker->histogram.dsos;

	if (mapping->user_data)
		return mapping->user_data;

	struct dso *dso = dso_table_get(dsos, mapping);

	if (!dso && !process->jit)
		process->jit = dso_table_add_jit(dsos);
	mapping->user_data = dso ? dso : process->jit;
	dso_locate(mapping->user_data,
		   &(struct dso_user){ process->maps.pid, process->tid, process->parent, mapping });
	return mapping->user_data;
}

static struct histogram_entry *entry_at(struct sampled_process *process, uint64_t ip)
{
	struct histogram *histogram = &process->tracker->histogram;
	struct mapping *mapping = maps_find_code(&process->maps, ip);

	if (!mapping)
		return histogram_get(histogram, dso_table_get_opaque(&histogram->dsos, "[unknown]"),
				     0);

	struct dso *dso = dso_of(process, mapping);

	return histogram_get(histogram, dso,
			     dso->kind == DSO_JIT ? ip : ip - mapping->start + mapping->offset);
}

/* Skid puts a sample after the instruction that waited. Where the estimate knows which that was,
 * the time moves to it, so that a line's time and its waiting agree. */
static void add_batch_to_histogram(struct sampled_process *process, const struct estimate *estimate,
				   double mean_weight)
{
	const bool judged = estimate->quality == QUALITY_ESTIMATED;

	for (size_t i = 0; judged && i < estimate->blamed_ip_count; i++) {
		const struct blamed_ip *blamed = &estimate->blamed_ips[i];
		struct weights *weights = &entry_at(process, blamed->ip)->weights;

		weights->samples += blamed->samples * mean_weight;
		weights->judged += blamed->samples * mean_weight;
		weights->waiting += blamed->waiting * mean_weight;
	}
	for (size_t i = 0; i < process->pending_count; i++) {
		const struct pending_sample *pending = &process->pending[i];

		pending->entry->pending -= pending->weight;
		pending->entry->weights.samples += judged ? 0 : pending->weight;
	}
}

static void add_batch_to_sums(struct judged_samples *sums, const struct estimate *estimate,
			      double user, double total)
{
	sums->judged += user;
	sums->low += estimate->low * total;
	sums->high += estimate->high * total;
	sums->data_bytes = fmax(sums->data_bytes, estimate->data_bytes);
	if (!value_known(estimate->scattered))
		return;
	sums->patterned += estimate->low * total;
	sums->scattered += estimate->low * total * estimate->scattered.number;
}

/* `kernel` is time that the process is known to have spent in the kernel beside the batch. It
 * counts towards the samples that an estimate needs. */
static void judge_batch(struct sampled_process *process, double kernel)
{
	struct tracker *tracker = process->tracker;
	const double count = (double)process->pending_count;
	double user = 0;

	if (process->pending_count == 0)
		return;
	for (size_t i = 0; i < process->pending_count; i++)
		user += process->pending[i].weight;

	const struct estimate estimate =
		estimator_conclude(process->estimator, count * (user + kernel) / user);

	if (estimate.quality == QUALITY_ESTIMATED)
		add_batch_to_sums(&tracker->sums, &estimate, user, user + kernel);
	else
		tracker->unjudged = estimate.quality;
	if (tracker->fills_histogram)
		add_batch_to_histogram(process, &estimate, user / count);
	free(process->pending);
	process->pending = NULL;
	process->pending_count = 0;
}

static void add_sample(struct tracker *tracker, const struct sample *sample)
{
	const double weight = (double)sample->cpu_ns / SAMPLE_PERIOD_NS;
	struct sampled_process *process = sample->kernel ? NULL : get_process(tracker, sample);
	const bool to_judge = process && tracker->estimates && sample->cpu_ns > 0;
	struct histogram_entry *entry = NULL;

	if (tracker->fills_histogram) {
		entry = process ? entry_at(process, sample->ip)
				: histogram_get_kernel(&tracker->histogram);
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

static void add_mapping(struct tracker *tracker, const struct decoded_record *record)
{
	struct sampled_process *process = get_process(tracker, &record->sample);

	if (maps_would_replace_code(&process->maps, &record->mapping))
		judge_batch(process, 0);
	maps_add(&process->maps, &record->mapping);
}

static void free_process(void *node)
{
	struct sampled_process *process = node;

	estimator_free(process->estimator);
	maps_free(&process->maps);
	free(process->pending);
	free(process);
}

/* A fork, an exec and an exit all end whatever address space the PID had before. */
static void replace_process(struct tracker *tracker, const struct decoded_record *record)
{
	struct sampled_process *process = find_process(tracker, record->sample.pid);
	const pid_t old_parent = process ? process->parent : 0;

	if (process) {
		judge_batch(process, 0);
		tdelete(process, &tracker->processes, compare_processes);
		free_process(process);
	}
	if (record->kind == DECODED_EXIT)
		return;
	process = get_process(tracker, &record->sample);
	process->parent = record->kind == DECODED_FORK ? record->parent : old_parent;

	const struct sampled_process *parent = find_process(tracker, process->parent);

	if (record->kind == DECODED_FORK && parent && parent != process)
		maps_inherit(&process->maps, &parent->maps);
}

void tracker_add(struct tracker *tracker, const struct decoded_record *record)
{
	/* A child that inherits no events would never be seen to exit. */
	const bool ignored = record->kind == DECODED_LOST ||
			     (record->kind == DECODED_FORK && tracker->one_process);

	if (record->kind == DECODED_SAMPLE)
		add_sample(tracker, &record->sample);
	else if (record->kind == DECODED_MMAP)
		add_mapping(tracker, record);
	else if (!ignored && record->sample.pid == record->sample.tid)
		replace_process(tracker, record);
}

static void judge_node(const void *node, VISIT visit, int depth)
{
	struct sampled_process *process = *(struct sampled_process *const *)node;

	(void)depth;
	if ((visit == postorder || visit == leaf) && process->pending_count >= ESTIMATE_MIN_SAMPLES)
		judge_batch(process, 0);
}

void tracker_judge(struct tracker *tracker)
{
	twalk(tracker->processes, judge_node);
}

/* The judged samples stand for the rest, if they are the greater part. */
struct estimate tracker_estimate(struct tracker *tracker, double total)
{
	struct sampled_process *process = find_process(tracker, tracker->last_pid);

	if (tracker->one_process && process)
		judge_batch(process, fmax(total - tracker->sums.samples, 0));
	else
		tracker_judge(tracker);

	const struct judged_samples sums = tracker->sums;
	struct estimate estimate = { QUALITY_ESTIMATED, .kernel = 1, .data_bytes = sums.data_bytes,
				     .scattered = value_absent(QUALITY_TOO_FEW) };

	tracker->sums = (struct judged_samples){ 0 };
	if (tracker->one_process && sums.samples == 0 && total >= ESTIMATE_MIN_SAMPLES)
		return estimate;
	if (sums.judged <= sums.samples / 2)
		return (struct estimate){ .quality = quality_worst(tracker->unjudged,
								   QUALITY_TOO_FEW) };

	const double user = sums.samples / fmax(total, sums.samples);

	estimate.low = user * sums.low / sums.judged;
	estimate.high = user * sums.high / sums.judged;
	estimate.kernel = 1 - user;
	if (sums.patterned > 0)
		estimate.scattered =
			(struct value){ sums.scattered / sums.patterned, QUALITY_ESTIMATED };
	return estimate;
}

void tracker_free(struct tracker *tracker)
{
	tdestroy(tracker->processes, free_process);
	histogram_free(&tracker->histogram);
}
