/* Choosing the threads that get a multiplexer, and the event sets that each one counts. */
#include "drilldown.h"

#include <stdlib.h>

#include "stalltop/perf/multiplexer.h"

#define MAX_TASKS_PER_SCREEN 48

/* A thread with less than this part of its process's CPU time would hardly move the figures. */
#define MINOR_THREAD_DIVISOR 50

struct drilldown {
	struct task_id task;
	pid_t tid;
	struct multiplexer *multiplexer;
	struct readings readings;
};

struct subject {
	struct task_id task;
	const struct process *process;
	const struct thread *thread; /* NULL for a whole process. */
	uint64_t ran_ns;
	set_mask sets;
	bool in_focus;
};

struct subjects {
	struct subject *list;
	size_t count;
};

static void add_subject(struct subjects *subjects, const struct demand *demand,
			struct subject subject, const struct task_sample *identity)
{
	if (subject.ran_ns == 0 || identity->exited ||
	    !task_filter_matches(&demand->filter, identity))
		return;
	subject.task = identity->id;
	subject.sets = demand->sets;
	for (size_t i = 0; i < demand->focus_count; i++) {
		if (task_id_compare(&demand->focus[i].task, &subject.task) == 0) {
			subject.sets |= demand->focus[i].sets;
			subject.in_focus = true;
		}
	}
	*ARRAY_PUSH(subjects->list, subjects->count) = subject;
}

static int by_importance(const void *a, const void *b)
{
	const struct subject *first = a, *second = b;

	if (first->in_focus != second->in_focus)
		return second->in_focus - first->in_focus;
	return (first->ran_ns < second->ran_ns) - (first->ran_ns > second->ran_ns);
}

static struct subjects choose_subjects(const struct process_table *table,
				       const struct demand *demand)
{
	struct subjects subjects = { 0 };

	for (size_t i = 0; i < table->count; i++) {
		const struct process *process = table->processes[i];

		if (!process->identity.ran || process->attachment.refusal == QUALITY_DENIED)
			continue;
		if (!demand->threads)
			add_subject(
				&subjects, demand,
				(struct subject){ .process = process, .ran_ns = process->ran_ns },
				&process->identity);
		for (size_t t = 0; demand->threads && t < process->threads.count; t++) {
			const struct thread *thread = &process->threads.list[t];
			const struct task_sample identity =
				process_thread_identity(process, thread);

			add_subject(&subjects, demand,
				    (struct subject){ .thread = thread,
						      .ran_ns = thread_ran_ns(thread) },
				    &identity);
		}
	}
	if (subjects.count > 0)
		qsort(subjects.list, subjects.count, sizeof(*subjects.list), by_importance);
	while (subjects.count > MAX_TASKS_PER_SCREEN && !subjects.list[subjects.count - 1].in_focus)
		subjects.count--;
	return subjects;
}

static size_t hottest_threads(const struct subject *subject,
			      const struct thread *hottest[static HOTTEST_THREADS])
{
	if (subject->thread) {
		hottest[0] = subject->thread;
		return 1;
	}

	size_t count = threads_hottest(&subject->process->threads, hottest);

	while (count > 1 &&
	       thread_ran_ns(hottest[count - 1]) < subject->ran_ns / MINOR_THREAD_DIVISOR)
		count--;
	return count;
}

/* The multiplexer that the thread had in the last interval, or a new one. */
static struct multiplexer *take_multiplexer(struct drilldowns *old, const struct task_id *task,
					    pid_t tid, const struct group_spec *spec)
{
	for (size_t i = 0; i < old->count; i++) {
		struct multiplexer *multiplexer = old->list[i].multiplexer;

		if (multiplexer && old->list[i].tid == tid &&
		    task_id_compare(&old->list[i].task, task) == 0) {
			old->list[i].multiplexer = NULL;
			return multiplexer;
		}
	}
	return multiplexer_new(spec->machine, spec->plan,
			       (struct group_target){ .tid = tid, .cpu = -1 });
}

void drilldowns_begin(struct drilldowns *drilldowns, const struct process_table *table,
		      const struct demand *demand, const struct group_spec *spec,
		      size_t descriptors)
{
	if (!multiplexer_is_needed(spec->plan))
		return;

	const struct subjects subjects = choose_subjects(table, demand);
	struct drilldowns wanted = { 0 };

	for (size_t i = 0; i < subjects.count; i++) {
		const struct subject *subject = &subjects.list[i];
		const struct thread *threads[HOTTEST_THREADS];
		const size_t thread_count = hottest_threads(subject, threads);

		for (size_t t = 0; t < thread_count; t++) {
			struct drilldown *added = ARRAY_PUSH(wanted.list, wanted.count);

			added->task = subject->task;
			added->tid = threads[t]->tid;
			added->multiplexer =
				take_multiplexer(drilldowns, &added->task, added->tid, spec);
			multiplexer_select(added->multiplexer, subject->sets | 1U << SET_MAIN,
					   &descriptors);
		}
	}
	free(subjects.list);
	/* The old groups are closed first, so that the descriptors stay within their budget. */
	drilldowns_free(drilldowns);
	*drilldowns = wanted;

	/* If an open fails, the thread has gone or is not ours, and its figures stay pending. */
	for (size_t i = 0; i < wanted.count; i++) {
		multiplexer_open(wanted.list[i].multiplexer);
		multiplexer_enable(wanted.list[i].multiplexer, ALL_SETS);
	}
}

void drilldowns_end(struct drilldowns *drilldowns)
{
	for (size_t i = 0; i < drilldowns->count; i++) {
		struct drilldown *drilldown = &drilldowns->list[i];

		free(drilldown->readings.list);
		drilldown->readings = (struct readings){ 0 };
		multiplexer_enable(drilldown->multiplexer, 0);
		multiplexer_read(drilldown->multiplexer, &drilldown->readings);
	}
}

void drilldowns_add_readings(const struct drilldowns *drilldowns, const struct task_id *task,
			     struct readings *readings)
{
	for (size_t i = 0; i < drilldowns->count; i++)
		if (task_id_compare(&drilldowns->list[i].task, task) == 0)
			readings_add_all(readings, &drilldowns->list[i].readings);
}

void drilldowns_free(struct drilldowns *drilldowns)
{
	for (size_t i = 0; i < drilldowns->count; i++) {
		multiplexer_free(drilldowns->list[i].multiplexer);
		free(drilldowns->list[i].readings.list);
	}
	free(drilldowns->list);
	*drilldowns = (struct drilldowns){ 0 };
}
