/* Adds up the control paths of samples. */
#include "stalltop/estimate/kernel_time.h"

#include <string.h>

#include "stalltop/estimate/estimator.h"

/* With a smaller share of the row's time, a path is not worth naming. */
#define MIN_NAMED_SHARE 0.01

#define KIND(kind) (1U << (kind))

/* This is the Space-Saving algorithm: a new path takes over the entry with the least time. */
static struct path_time *entry_for(struct kernel_time *time, struct kernel_path path)
{
	struct path_time *least = time->top;

	for (struct path_time *entry = time->top; entry < time->top + KERNEL_TOP_PATHS; entry++) {
		if (entry->path.kind == path.kind && strcmp(entry->path.name, path.name) == 0)
			return entry;
		if (entry->ns < least->ns)
			least = entry;
	}
	least->path = path;
	return least;
}

void kernel_time_add(struct kernel_time *time, const struct judged_sample *sample)
{
	const struct kernel_path path = sample->kernel_path;

	if (path.kind == PATH_UNKNOWN)
		return;
	time->known += sample->cpu_ns;
	time->known_in_kernel += sample->kernel ? sample->cpu_ns : 0;
	/* A collector's thread has its own cause, even in the kernel. */
	if (sample->cause != kernel_path_cause(path))
		return;
	time->mapping += path.kind == PATH_MAPPING ? sample->cpu_ns : 0;
	if (path.name)
		entry_for(time, path)->ns += sample->cpu_ns;
}

static const char *top_name(const struct kernel_time *time, unsigned kinds)
{
	struct path_time top = { .ns = MIN_NAMED_SHARE * time->known };

	for (size_t i = 0; i < KERNEL_TOP_PATHS; i++)
		if (kinds & KIND(time->top[i].path.kind) && time->top[i].ns > top.ns)
			top = time->top[i];
	return top.path.name;
}

void kernel_time_set_figures(struct task_sample *task, const struct estimate *estimate)
{
	static const enum figure figures[] = { FIGURE_EST_FUTEX_SECONDS, FIGURE_EST_FAULT_SECONDS,
					       FIGURE_EST_SYSCALL_SECONDS };
	const struct kernel_time *time = &estimate->kernel_time;
	const bool known =
		time->known > estimate->total / 2 && time->known_in_kernel >= estimate->kernel / 2;

	for (size_t i = 0; i < ARRAY_LENGTH(figures); i++) {
		if (!known)
			task->figures[figures[i]] = value_absent(QUALITY_TOO_FEW);
		else if (time->known_in_kernel > 0)
			task->figures[figures[i]].number *=
				estimate->kernel / time->known_in_kernel;
	}
	if (!known)
		return;

	const char *mapping_call = top_name(time, KIND(PATH_MAPPING));

	task->attributes[ATTRIBUTE_TOP_SYSCALL] =
		top_name(time, KIND(PATH_SYSCALL) | KIND(PATH_FUTEX));
	task->attributes[ATTRIBUTE_MAPPING_CALL] = mapping_call;
	task->attributes[ATTRIBUTE_FAULT_KIND] =
		mapping_call && time->mapping > estimate->causes[CAUSE_FAULT] / 2
			? "mapping"
			: top_name(time, KIND(PATH_FAULT));
}
