/* Chooses the threads to drill into, and their event sets. It takes a subset of each program's
 * tasks, and then of each of those tasks' threads, both in proportion to CPU time. */
#include "drilldown.h"

#include <stdlib.h>

#include "stalltop/base/subset.h"

/* The busiest programs that get a screen's sets without a request. */
#define MAX_PROGRAMS_PER_SCREEN 48

/* How many light members are chosen. The number is halved while descriptors are short. */
#define LARGEST_SUBSET 32
#define SMALLEST_SUBSET 8

/* A member with this share of the CPU time is always chosen. It is below HEAVY_MEMBER_SHARE, so
 * that a member which is heavy in the coming interval is likely to have been chosen. */
#define CERTAIN_SHARE (1.0 / 16)

/* Light members with less than this share between them would hardly move the figures. */
#define NEGLIGIBLE_SHARE 0.03

/* A task that ran. */
struct candidate {
	uint64_t program;
	struct task_id task;
	const struct process *process;
	const struct thread *thread; /* NULL for a whole process. */
	uint64_t ran_ns;
	size_t rank; /* Among all of them, from 0 for the busiest. */
	bool pinned;
	set_mask pinned_sets; /* Besides its program's. */
};

struct candidate_program {
	const struct candidate *members;
	size_t count;
	uint64_t ran_ns;
	set_mask sets;
	size_t first_request; /* An index into the demand's requests, or SIZE_MAX. */
};

struct drilldown_choice {
	const struct refresh *refresh;
	struct candidate *tasks;
	size_t task_count;
	struct candidate_program *programs;
	size_t program_count;
	size_t subset_size;
	struct drilldowns chosen;
};

static void add_candidate(struct drilldown_choice *choice, const struct process *process,
			  const struct thread *thread)
{
	const uint64_t ran_ns = thread ? thread_ran_ns(thread) : process_ran_ns(process);

	if (ran_ns == 0)
		return;

	const struct task_sample task = process_identity(process, thread);

	if (!task.exited && task_filter_matches(&choice->refresh->demand->filter, &task))
		*ARRAY_PUSH(choice->tasks, choice->task_count) =
			(struct candidate){ task_sample_program(&task), task.id, process, thread,
					    .ran_ns = ran_ns };
}

static int busiest_task_first(const void *a, const void *b)
{
	return COMPARE(((const struct candidate *)b)->ran_ns,
		       ((const struct candidate *)a)->ran_ns);
}

static int by_program(const void *a, const void *b)
{
	const struct candidate *first = a, *second = b;

	return first->program != second->program ? COMPARE(first->program, second->program)
						 : COMPARE(first->rank, second->rank);
}

static void list_tasks(struct drilldown_choice *choice)
{
	const struct process_table *table = choice->refresh->table;
	const bool threads = choice->refresh->demand->threads;

	for (size_t i = 0; i < table->count; i++) {
		const struct process *process = table->processes[i];

		if (!process->identity.ran || process->attachment.refusal == QUALITY_DENIED)
			continue;
		if (!threads)
			add_candidate(choice, process, NULL);
		for (size_t t = 0; threads && t < process->threads.count; t++)
			if (process->threads.list[t].attachment.refusal != QUALITY_DENIED)
				add_candidate(choice, process, &process->threads.list[t]);
	}
	ARRAY_SORT(choice->tasks, choice->task_count, busiest_task_first);
	for (size_t i = 0; i < choice->task_count; i++)
		choice->tasks[i].rank = i;
	ARRAY_SORT(choice->tasks, choice->task_count, by_program);
}

/* Unless a member is pinned, its request holds for its whole program. Otherwise only members of one
 * kind would count those sets, and they would speak for the others. */
static void apply_request(struct candidate_program *program, struct candidate *members,
			  const struct drilldown_request *request, size_t index)
{
	struct candidate *task = NULL;

	for (size_t i = 0; request->task.pid && i < program->count; i++)
		if (task_id_compare(&request->task, &members[i].task) == 0)
			task = &members[i];

	const bool named = task || request->program == members->program;

	if (task && request->pinned) {
		task->pinned = true;
		task->pinned_sets |= request->sets;
	} else if (named || (!request->program && !request->task.pid)) {
		program->sets |= request->sets;
	}
	if (named && index < program->first_request)
		program->first_request = index;
}

static int by_importance(const void *a, const void *b)
{
	const struct candidate_program *first = a, *second = b;

	if (first->first_request != second->first_request)
		return COMPARE(first->first_request, second->first_request);
	return COMPARE(second->ran_ns, first->ran_ns);
}

static void list_programs(struct drilldown_choice *choice)
{
	const struct demand *demand = choice->refresh->demand;

	for (size_t end = 0; end < choice->task_count;) {
		struct candidate *members = &choice->tasks[end];
		struct candidate_program program = { members, .sets = demand->sets | 1U << SET_MAIN,
						     .first_request = SIZE_MAX };

		for (; end < choice->task_count && choice->tasks[end].program == members->program;
		     end++, program.count++)
			program.ran_ns += choice->tasks[end].ran_ns;
		for (size_t i = 0; i < demand->drilldown_request_count; i++)
			apply_request(&program, members, &demand->drilldown_requests[i], i);
		*ARRAY_PUSH(choice->programs, choice->program_count) = program;
	}
	ARRAY_SORT(choice->programs, choice->program_count, by_importance);
	while (choice->program_count > MAX_PROGRAMS_PER_SCREEN &&
	       choice->programs[choice->program_count - 1].first_request == SIZE_MAX)
		choice->program_count--;
}

/* Sets the scale of every item. One that comes with a scale of 1 keeps it, a heavy one gets 1, and
 * up to `limit` of the rest share out the size of the rest. The seed seldom changes, so that most
 * groups stay open from one interval to the next, but no unlucky choice lasts. */
static void choose_members(struct subset_item *items, size_t count, size_t limit,
			   const struct refresh *refresh)
{
	struct subset_item *light = xcalloc(count, sizeof(*light));
	double total = 0, light_total = 0, estimate = 0;

	for (size_t i = 0; i < count; i++)
		total += items[i].size;
	for (size_t i = 0; i < count; i++) {
		if (items[i].size > CERTAIN_SHARE * total)
			items[i].scale = 1;
		if (items[i].scale == 0)
			light[i] = items[i];
		light_total += light[i].size;
	}
	if (light_total > NEGLIGIBLE_SHARE * total)
		subset_choose(light, count, limit, refresh->now_ns / SUBSET_NS);
	for (size_t i = 0; i < count; i++)
		estimate += light[i].scale * light[i].size;
	for (size_t i = 0; i < count; i++)
		if (light[i].scale > 0)
			items[i].scale = light[i].scale * light_total / estimate;
	free(light);
}

static void add_task(struct drilldown_choice *choice, const struct candidate *task, set_mask sets,
		     double scale, size_t limit)
{
	const struct thread *threads = task->thread ? task->thread : task->process->threads.list;
	const size_t count = task->thread ? 1 : task->process->threads.count;
	struct subset_item *items = xcalloc(count, sizeof(*items));

	for (size_t i = 0; i < count; i++) {
		items[i].id = (uint64_t)threads[i].tid << 32; /* Unrelated to its process's ID. */
		items[i].size = threads[i].gone ? 0 : (double)thread_ran_ns(&threads[i]);
	}
	choose_members(items, count, limit, choice->refresh);
	for (size_t i = 0; i < count; i++)
		if (items[i].scale > 0)
			*ARRAY_PUSH(choice->chosen.list, choice->chosen.count) =
				(struct drilldown){ task->program,
						    task->task,
						    threads[i].tid,
						    sets | task->pinned_sets,
						    .scale = scale * items[i].scale,
						    .task_scale = scale };
	free(items);
}

static void add_program(struct drilldown_choice *choice, const struct candidate_program *program)
{
	struct subset_item *items = xcalloc(program->count, sizeof(*items));
	/* The rows at the top of the screen have figures of their own. */
	const size_t top_rows = choice->subset_size * 3 / 2;

	for (size_t i = 0; i < program->count; i++) {
		const struct candidate *task = &program->members[i];

		items[i] = (struct subset_item){
			.id = (uint64_t)(task->task.tid ? task->task.tid : task->task.pid),
			.size = (double)task->ran_ns,
			.scale = task->pinned || task->rank < top_rows,
		};
	}
	choose_members(items, program->count, choice->subset_size, choice->refresh);
	for (size_t i = 0; i < program->count; i++) {
		const bool heavy = items[i].size > CERTAIN_SHARE * (double)program->ran_ns;

		if (items[i].scale > 0)
			add_task(choice, &program->members[i], program->sets, items[i].scale,
				 heavy ? choice->subset_size : SMALLEST_SUBSET);
	}
	free(items);
}

static void add_pinned_tasks(struct drilldown_choice *choice,
			     const struct candidate_program *program)
{
	for (size_t i = 0; i < program->count; i++)
		if (program->members[i].pinned)
			add_task(choice, &program->members[i], program->sets, 1, SMALLEST_SUBSET);
}

/* Takes the descriptors for the threads from `first` on, or else drops those threads. */
static bool take_descriptors(struct drilldowns *chosen, size_t first, size_t *descriptors)
{
	const struct plan *plan = chosen->refresh->spec->plan;
	size_t needed = 0;

	for (size_t i = first; i < chosen->count; i++)
		for (size_t g = 0; g < plan->group_count; g++)
			if (group_is_multiplexed(&plan->groups[g]) &&
			    chosen->list[i].sets >> plan->groups[g].set & 1)
				needed += plan->groups[g].count;
	if (needed == 0 || needed > *descriptors)
		chosen->count = first;
	if (needed > *descriptors)
		return false;
	*descriptors -= needed;
	return true;
}

/* A program gets its whole subset or none of it. Returns whether all of them got theirs. */
static bool add_programs(struct drilldown_choice *choice, size_t descriptors)
{
	bool all_fit = true;

	choice->chosen.count = 0;
	for (size_t i = 0; i < choice->program_count; i++) {
		const size_t first = choice->chosen.count;

		add_program(choice, &choice->programs[i]);
		if (take_descriptors(&choice->chosen, first, &descriptors))
			continue;
		all_fit = false;
		add_pinned_tasks(choice, &choice->programs[i]);
		take_descriptors(&choice->chosen, first, &descriptors);
	}
	return all_fit;
}

struct drilldowns drilldowns_choose(const struct refresh *refresh, size_t descriptors)
{
	struct drilldown_choice choice = { refresh, .subset_size = LARGEST_SUBSET,
					   .chosen.refresh = refresh };

	list_tasks(&choice);
	list_programs(&choice);
	while (!add_programs(&choice, descriptors) && choice.subset_size > SMALLEST_SUBSET)
		choice.subset_size /= 2;
	free(choice.tasks);
	free(choice.programs);
	return choice.chosen;
}
