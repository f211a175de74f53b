/* Applies records to their processes and to the histogram, and has samples judged in batches. */
#include "tracker.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "stalltop/base/clock.h"
#include "stalltop/base/text.h"
#include "stalltop/proc/task.h"
#include "stalltop/software/gc.h"

/* Enough for a steady estimate, and few enough to follow a program through its phases. */
#define BATCH_SAMPLES 2000

/* A child that inherits no events is never seen to exit. */
#define FORGET_NS (30 * NS_PER_S)

struct sampled_process {
	struct maps maps;
	struct dso_user user;
	struct observer *observer;
	struct gc_classifier *gc;
	uint64_t program; /* The key of its name alone, or 0 until that is known. */
	uint64_t seen_ns;
};

struct sampled_program {
	uint64_t key;
	struct estimator estimator;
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

/* Returns the index of the first process whose PID is not below `pid`. */
static size_t process_index(const struct tracker *tracker, pid_t pid)
{
	size_t low = 0, high = tracker->process_count;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (tracker->processes[middle]->maps.pid < pid)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static struct sampled_process *find_process(const struct tracker *tracker, pid_t pid)
{
	const size_t index = process_index(tracker, pid);

	return index < tracker->process_count && tracker->processes[index]->maps.pid == pid
		       ? tracker->processes[index]
		       : NULL;
}

static struct sampled_process *get_process(struct tracker *tracker, const struct sample *sample)
{
	struct sampled_process *process = find_process(tracker, sample->pid);

	if (!process) {
		const size_t index = process_index(tracker, sample->pid);
		const size_t later = tracker->process_count - index;

		process = xcalloc(1, sizeof(*process));
		process->maps.pid = sample->pid;
		*ARRAY_PUSH(tracker->processes, tracker->process_count) = process;
		memmove(&tracker->processes[index + 1], &tracker->processes[index],
			later * ELEMENT_SIZE(tracker->processes));
		tracker->processes[index] = process;
	}
	process->user.pid = sample->pid;
	process->user.tid = sample->tid;
	process->seen_ns = sample->time_ns;
	return process;
}

static void remove_process(struct tracker *tracker, size_t index)
{
	struct sampled_process *process = tracker->processes[index];

	if (tracker->last_observer == process->observer)
		tracker->last_observer = NULL;
	observer_free(process->observer);
	gc_classifier_free(process->gc);
	maps_free(&process->maps);
	free(process);
	memmove(&tracker->processes[index], &tracker->processes[index + 1],
		(--tracker->process_count - index) * ELEMENT_SIZE(tracker->processes));
}

static void set_name(struct sampled_process *process, const char *raw_name)
{
	char *name = text_clean(raw_name, NAME_MAX_BYTES);

	process->program = program_key(name, NULL);
	free(name);
}

static struct histogram_entry *entry_at(struct tracker *tracker, struct sampled_process *process,
					uint64_t ip)
{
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

static struct estimator *get_estimator(struct tracker *tracker, uint64_t key)
{
	for (size_t i = 0; i < tracker->program_count; i++)
		if (tracker->programs[i].key == key)
			return &tracker->programs[i].estimator;

	struct sampled_program *program = ARRAY_PUSH(tracker->programs, tracker->program_count);

	program->key = key;
	return &program->estimator;
}

static void judge_batch(struct tracker *tracker, struct estimator *estimator)
{
	struct judged_samples judged = { 0 };

	estimator_judge(estimator, &tracker->machine, &judged);
	for (size_t i = 0; i < judged.count; i++) {
		const struct judged_sample *sample = &judged.list[i];
		struct histogram_entry *entry = sample->user_data;
		const double weight = sample->cpu_ns / PROFILE_PERIOD_NS;

		estimate_add(&tracker->judged, sample);
		if (!entry || sample->kernel || sample->obstacle != QUALITY_MEASURED)
			continue;
		entry->weights.classified += weight;
		entry->weights.waiting += sample->low * weight;
	}
	free(judged.list);
}

/* Returns the sample's entry, or NULL if no histogram is filled. */
static struct histogram_entry *add_to_histogram(struct tracker *tracker,
						struct sampled_process *process,
						const struct sample *sample, uint64_t ip)
{
	if (!tracker->fills_histogram)
		return NULL;

	struct histogram_entry *entry =
		sample->kernel ? kernel_entry(tracker) : entry_at(tracker, process, ip);

	entry->weights.samples += sample->weight.cpu_ns / PROFILE_PERIOD_NS;
	entry->weights.misses += sample->weight.misses;
	return entry;
}

/* Skid puts a sample after the instruction that waited. The time goes to that instruction, so that
 * a line's time and its waiting agree. */
static void add_observed(struct tracker *tracker, struct sampled_process *process,
			 const struct sample *sample)
{
	struct estimator *estimator = get_estimator(tracker, process->program);
	struct observations seen = { 0 };

	if (!process->observer)
		process->observer = observer_new(&process->maps);
	if (tracker->last_observer != process->observer)
		observer_rest(tracker->last_observer);
	tracker->last_observer = process->observer;

	struct observation *own = observer_add(process->observer, sample, &seen);

	/* A profile shows the collector's functions by name, each with its own stalls. */
	if (!tracker->fills_histogram && !process->gc)
		process->gc = gc_classifier_new(&process->maps);
	if (process->gc)
		gc_classifier_judge(process->gc, sample, &own->sample);
	own->sample.user_data = add_to_histogram(tracker, process, sample, own->ip);
	tracker->sampled_ns += sample->weight.cpu_ns;
	estimator_add(estimator, &seen);
	free(seen.list);
	if (estimator->waiting == BATCH_SAMPLES)
		tracker_classify(tracker);
}

static void add_sample(struct tracker *tracker, const struct sample *sample)
{
	const struct profile_subject *subject = &tracker->subject;
	struct sampled_process *process = get_process(tracker, sample);
	struct task_stat stat;

	if (!process->program)
		set_name(process, task_stat_read(&stat, sample->pid, 0) ? stat.name : "");
	if ((subject->pid && sample->pid != subject->pid) ||
	    (subject->program && process->program != subject->program))
		return;
	if (tracker->basis == PROFILE_ESTIMATE)
		add_observed(tracker, process, sample);
	else
		add_to_histogram(tracker, process, sample, sample->ip);
}

/* A fork, an exec and an exit each end the address space that the PID had before. */
static void replace_process(struct tracker *tracker, const struct decoded_record *record)
{
	struct sampled_process *process = find_process(tracker, record->sample.pid);
	const pid_t old_parent = process ? process->user.parent : 0;

	if (process)
		remove_process(tracker, process_index(tracker, record->sample.pid));
	if (record->kind == DECODED_EXIT)
		return;
	process = get_process(tracker, &record->sample);
	process->user.parent = record->kind == DECODED_FORK ? record->parent : old_parent;

	const struct sampled_process *parent = find_process(tracker, process->user.parent);

	if (record->kind == DECODED_EXEC) {
		set_name(process, record->name);
	} else if (parent && parent != process) {
		maps_inherit(&process->maps, &parent->maps);
		process->program = parent->program;
	}
}

void tracker_add(struct tracker *tracker, const struct decoded_record *record)
{
	const struct sample *sample = &record->sample;

	tracker->latest_ns = sample->time_ns;
	if (record->kind == DECODED_SAMPLE)
		add_sample(tracker, sample);
	else if (record->kind == DECODED_MMAP)
		maps_add(&get_process(tracker, sample)->maps, &record->mapping);
	else if (record->kind == DECODED_LOST || sample->pid != sample->tid)
		return;
	else if (record->kind == DECODED_RENAME)
		set_name(get_process(tracker, sample), record->name);
	else
		replace_process(tracker, record);
}

void tracker_classify(struct tracker *tracker)
{
	struct estimator **estimators =
		xcalloc(tracker->program_count + 1, ELEMENT_SIZE(estimators));

	for (size_t i = 0; i < tracker->program_count; i++)
		estimators[i] = &tracker->programs[i].estimator;
	estimators_find_sharing(estimators, tracker->program_count);
	for (size_t i = 0; i < tracker->program_count; i++)
		judge_batch(tracker, estimators[i]);
	free(estimators);
}

struct estimate tracker_estimate(struct tracker *tracker)
{
	tracker_classify(tracker);
	return tracker->judged.total > tracker->sampled_ns / 2 ? tracker->judged
							       : (struct estimate){ 0 };
}

void tracker_set_unsampled(struct tracker *tracker, double unsampled_ns)
{
	kernel_entry(tracker)->weights.samples +=
		(unsampled_ns - tracker->unsampled_ns) / PROFILE_PERIOD_NS;
	tracker->unsampled_ns = unsampled_ns;
}

void tracker_fade(struct tracker *tracker, double factor)
{
	for (size_t i = 0; i < tracker->entry_count; i++) {
		struct weights *weights = &tracker->entries[i]->weights;

		*weights =
			(struct weights){ weights->samples * factor, weights->misses * factor,
					  weights->classified * factor, weights->waiting * factor };
	}
	for (size_t i = tracker->process_count; i-- > 0;)
		if (tracker->processes[i]->seen_ns + FORGET_NS < tracker->latest_ns)
			remove_process(tracker, i);
}

void tracker_free(struct tracker *tracker)
{
	while (tracker->process_count > 0)
		remove_process(tracker, tracker->process_count - 1);
	free(tracker->processes);
	for (size_t i = 0; i < tracker->program_count; i++)
		estimator_release(&tracker->programs[i].estimator);
	free(tracker->programs);
	for (size_t i = 0; i < tracker->entry_count; i++) {
		free(tracker->entries[i]->symbol.name);
		free(tracker->entries[i]->symbol.file);
	}
	tdestroy(tracker->entry_tree, free);
	free(tracker->entries);
	dso_table_free(&tracker->dsos);
}
