#include "rota.h"

#include <errno.h>
#include <stdlib.h>

#include "stalltop/proc/descendants.h"

#define ATTACH_ATTEMPTS 8

/* A thread that is born while a group is half built spoils it. */
static int open_post(struct post *post, const struct stat_run_options *options, bool takes_turns)
{
	const struct group_target target = {
		.cpu = -1,
		.inherit = INHERIT_ALL,
		.kernel_mode = options->plan->kernel_mode,
		.disabled = takes_turns || options->launched,
		.from_exec = !takes_turns && options->launched,
	};
	int result = post->spec.group_count + post->spec.software_count > 0 ? -EINVAL : 0;

	for (int i = 0; i < ATTACH_ATTEMPTS && (result == -EINVAL || result == -ECHILD); i++) {
		struct descendants family = descendants_list(options->pid);

		result = task_counters_open_threads(&post->counters, &post->spec,
						    family.threads.list, family.threads.count,
						    target);
		descendants_release(&family);
	}
	return result;
}

static void open_turns(struct rota *rota, const struct stat_run_options *options)
{
	for (unsigned i = 0; i < options->plan->group_count; i++) {
		if (!group_is_multiplexed(&options->plan->groups[i]))
			continue;

		struct post *post = ARRAY_PUSH(rota->turns, rota->turn_count);

		post->spec = (struct group_spec){
			.machine = model_machine(options->model),
			.plan = options->plan,
			.group_count = 1,
			.indexes = { i },
			.groups = { options->plan->groups[i] },
		};

		const int result = open_post(post, options, true);

		if (result < 0)
			rota->turn_failure = result;
	}
}

/* Counts from before the span would not match its length. */
static void forget_counts(struct rota *rota)
{
	struct reading software;
	struct readings hardware = { 0 };

	rota_read(rota, &software, &hardware);
	free(hardware.list);
}

int rota_open(struct rota *rota, const struct stat_run_options *options)
{
	const struct machine *machine = model_machine(options->model);

	if (options->plan->counters == COUNTERS_PROC)
		return 0;
	rota->software_plan.counters = COUNTERS_SOFTWARE;
	rota->software_plan.kernel_mode = options->plan->kernel_mode;
	group_spec_init(&rota->software.spec, machine, &rota->software_plan);
	if (options->plan->counters == COUNTERS_HARDWARE)
		group_spec_init(&rota->always_on.spec, machine, options->plan);
	else
		group_spec_init_software(&rota->always_on.spec, machine, options->plan);

	int result = open_post(&rota->software, options, false);

	if (result == 0)
		result = open_post(&rota->always_on, options, false);
	if (result < 0)
		return result;
	open_turns(rota, options);
	forget_counts(rota);
	return 0;
}

/* Each kind of core has a PMU, and so a round, of its own. */
static void advance_core_type(struct rota *rota, unsigned core_type)
{
	struct post *first = NULL, *current = NULL, *next = NULL;

	for (size_t i = 0; i < rota->turn_count && !next; i++) {
		struct post *post = &rota->turns[i];

		if (!post->counters || post->spec.groups[0].core_type != core_type)
			continue;
		first = first ? first : post;
		if (current)
			next = post;
		else if (post->on_duty)
			current = post;
	}
	next = next ? next : first;
	if (!next || next == current)
		return;
	if (current) {
		task_counters_enable(current->counters, false);
		current->on_duty = false;
	}
	task_counters_enable(next->counters, true);
	next->on_duty = true;
}

void rota_advance(struct rota *rota)
{
	for (unsigned core_type = 0; core_type < MACHINE_MAX_CORE_TYPES; core_type++)
		advance_core_type(rota, core_type);
}

static bool read_post(struct post *post, struct readings *readings)
{
	return !post->counters || task_counters_read(post->counters, &post->spec, readings);
}

bool rota_read(struct rota *rota, struct reading *software, struct readings *hardware)
{
	struct readings clocks = { 0 };
	const bool intact =
		read_post(&rota->software, &clocks) && read_post(&rota->always_on, hardware);

	/* Software events always run, so a readings has merged them. */
	*software = clocks.count > 0 ? clocks.list[0] : (struct reading){ 0 };
	free(clocks.list);
	for (size_t i = 0; i < rota->turn_count; i++) {
		const size_t before = hardware->count;

		read_post(&rota->turns[i], hardware);
		/* Without a reading it would be pending, but its turn will never come. */
		if (hardware->count == before)
			readings_add(hardware,
				     &(struct reading){ .group = rota->turns[i].spec.indexes[0],
							.enabled_ns = 1 });
	}
	return intact;
}

void rota_close(struct rota *rota)
{
	for (size_t i = 0; i < rota->turn_count; i++)
		task_counters_close(&rota->turns[i].counters);
	free(rota->turns);
	task_counters_close(&rota->always_on.counters);
	task_counters_close(&rota->software.counters);
}
