/* Adds up the CPU use of other tasks by name, and lists the busiest. */
#include "stalltop/model/competitors.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "stalltop/base/cpu_list.h"

#define MAX_NAMED 3
#define MIN_NAMED_CPUS 0.05
#define MIN_SHARE_OF_BUSIEST 0.1
#define MIN_SHARE_OF_WAIT (1.0 / 3)

struct competitor {
	const char *name;
	double cpus;
};

/* Only a task that waited has an affinity. Any other is placed by where it last ran. */
static bool may_have_run_on(const struct task_sample *task, const char *affinity)
{
	const char *own_list = task->attributes[ATTRIBUTE_AFFINITY];
	const struct value last = task->figures[FIGURE_LAST_CPU];
	cpu_set_t cpus, own;

	cpu_list_parse(affinity, &cpus);
	if (own_list) {
		cpu_list_parse(own_list, &own);
		CPU_AND(&own, &own, &cpus);
		return CPU_COUNT(&own) > 0;
	}
	return value_known(last) && last.number >= 0 && last.number < CPU_SETSIZE &&
	       CPU_ISSET((size_t)last.number, &cpus);
}

void competitors_add(struct competitors *competitors, const char *affinity,
		     const struct task_sample *task, double cpus)
{
	if (cpus > 0 && !task->unselected && (!affinity || may_have_run_on(task, affinity)))
		*ARRAY_PUSH(competitors->list, competitors->count) =
			(struct competitor){ task->process_name ? task->process_name : task->name,
					     cpus };
}

static int by_name(const void *a, const void *b)
{
	return strcmp(((const struct competitor *)a)->name, ((const struct competitor *)b)->name);
}

static int busiest_first(const void *a, const void *b)
{
	const int order =
		COMPARE(((const struct competitor *)b)->cpus, ((const struct competitor *)a)->cpus);

	return order != 0 ? order : by_name(a, b);
}

const char *competitors_finish(struct competitors *competitors, double waiting_threads,
			       struct value allowed_cpus, struct arena *arena)
{
	/* More threads than CPUs can wait at once, but they could not all have run. */
	const double missed_cpus = value_known(allowed_cpus)
					   ? fmin(waiting_threads, allowed_cpus.number)
					   : waiting_threads;
	double named_cpus = 0;
	struct competitor *list = competitors->list;
	size_t count = 0, named = 0;
	const char *text = "";

	ARRAY_SORT(list, competitors->count, by_name);
	for (size_t i = 0; i < competitors->count; i++) {
		if (count > 0 && by_name(&list[count - 1], &list[i]) == 0)
			list[count - 1].cpus += list[i].cpus;
		else
			list[count++] = list[i];
	}
	ARRAY_SORT(list, count, busiest_first);
	while (named < count && named < MAX_NAMED && list[named].cpus >= MIN_NAMED_CPUS &&
	       list[named].cpus >= MIN_SHARE_OF_BUSIEST * list[0].cpus)
		named_cpus += list[named++].cpus;
	for (size_t i = 0; i < named; i++) {
		const char *separator = i + 1 == named ? " and " : ", ";

		text = arena_printf(arena, "%s%s%s (%.0f%%)", text, i > 0 ? separator : "",
				    list[i].name, 100 * list[i].cpus);
	}
	free(list);
	*competitors = (struct competitors){ 0 };
	return named > 0 && named_cpus >= MIN_SHARE_OF_WAIT * missed_cpus ? text : NULL;
}
