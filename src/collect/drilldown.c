#include "drilldown.h"

#include <stdlib.h>

#define MAX_TASKS_PER_SCREEN 48

/* A thread with less than this part of its process's CPU time would hardly move the figures. */
#define MINOR_THREAD_DIVISOR 50

struct drilldown {
	struct task_id task;
	pid_t tid;
	unsigned group_index;
	bool enabled;
	struct group group;
	struct reading reading;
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

static void offer(struct subjects *subjects, const struct demand *demand, struct subject subject,
		  const struct task_sample *identity)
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
			offer(&subjects, demand,
			      (struct subject){ .process = process, .ran_ns = process->ran_ns },
			      &process->identity);
		for (size_t t = 0; demand->threads && t < process->threads.count; t++) {
			const struct thread *thread = &process->threads.list[t];
			const struct task_sample identity =
				process_thread_identity(process, thread);

			offer(&subjects, demand,
			      (struct subject){ .thread = thread, .ran_ns = thread_ran_ns(thread) },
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

/* Lists the groups that a subject needs, unopened, for as long as the descriptors last. */
static void plan_subject(struct drilldowns *wanted, const struct subject *subject,
			 const struct plan *plan, size_t *descriptors)
{
	const struct thread *threads[HOTTEST_THREADS];
	const size_t thread_count = hottest_threads(subject, threads);
	const set_mask sets = subject->sets | 1U << SET_MAIN;

	for (size_t t = 0; t < thread_count; t++) {
		for (unsigned i = 0; i < plan->group_count; i++) {
			const struct group_plan *group = &plan->groups[i];

			if (!group_is_multiplexed(group) || !(sets >> group->set & 1) ||
			    group->count > *descriptors)
				continue;
			*descriptors -= group->count;
			*ARRAY_PUSH(wanted->list, wanted->count) = (struct drilldown){
				.task = subject->task, .tid = threads[t]->tid, .group_index = i
			};
		}
	}
}

static void take_over_group(struct drilldown *drilldown, struct drilldowns *old)
{
	for (size_t i = 0; i < old->count; i++) {
		struct drilldown *candidate = &old->list[i];

		if (candidate->tid == drilldown->tid &&
		    candidate->group_index == drilldown->group_index &&
		    task_id_compare(&candidate->task, &drilldown->task) == 0) {
			drilldown->group = candidate->group;
			candidate->group.count = 0;
			return;
		}
	}
}

static bool has_rotating_groups(const struct plan *plan)
{
	for (size_t i = 0; i < plan->group_count; i++)
		if (group_is_multiplexed(&plan->groups[i]))
			return true;
	return false;
}

void drilldowns_begin(struct drilldowns *drilldowns, const struct process_table *table,
		      const struct demand *demand, const struct group_spec *spec,
		      size_t descriptors)
{
	if (!has_rotating_groups(spec->plan))
		return;

	const struct subjects subjects = choose_subjects(table, demand);
	struct drilldowns wanted = { 0 };

	for (size_t i = 0; i < subjects.count; i++)
		plan_subject(&wanted, &subjects.list[i], spec->plan, &descriptors);
	free(subjects.list);

	for (size_t i = 0; i < wanted.count; i++)
		take_over_group(&wanted.list[i], drilldowns);
	drilldowns_free(drilldowns);
	*drilldowns = wanted;

	for (size_t i = 0; i < drilldowns->count; i++) {
		struct drilldown *drilldown = &drilldowns->list[i];
		const struct group_target target = { .tid = drilldown->tid,
						     .cpu = -1,
						     .kernel_mode = spec->plan->kernel_mode,
						     .disabled = true };

		/* If this fails, the thread has gone or is not ours, and its figures stay pending.
		 */
		if (drilldown->group.count == 0)
			group_open(&drilldown->group, &spec->plan->groups[drilldown->group_index],
				   spec->machine, &target);
		group_enable(&drilldown->group, true);
		drilldown->enabled = drilldown->group.count > 0;
	}
}

void drilldowns_end(struct drilldowns *drilldowns)
{
	for (size_t i = 0; i < drilldowns->count; i++) {
		struct drilldown *drilldown = &drilldowns->list[i];

		drilldown->reading = (struct reading){ 0 };
		if (!drilldown->enabled)
			continue;
		drilldown->enabled = false;
		group_enable(&drilldown->group, false);
		if (group_read(&drilldown->group, &drilldown->reading) < 0)
			group_close(&drilldown->group);
		drilldown->reading.group = drilldown->group_index;
	}
}

void drilldowns_add_readings(const struct drilldowns *drilldowns, const struct task_id *task,
			     struct readings *readings)
{
	for (size_t i = 0; i < drilldowns->count; i++)
		if (task_id_compare(&drilldowns->list[i].task, task) == 0)
			readings_add(readings, &drilldowns->list[i].reading);
}

void drilldowns_free(struct drilldowns *drilldowns)
{
	for (size_t i = 0; i < drilldowns->count; i++)
		group_close(&drilldowns->list[i].group);
	free(drilldowns->list);
	*drilldowns = (struct drilldowns){ 0 };
}
