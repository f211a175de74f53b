/* Adds up short-lived tasks by name, user and cgroup, and makes their rows. */
#include "short_lived.h"

#include <math.h>
#include <stdlib.h>

#include "stalltop/proc/system.h"
#include "stalltop/proc/task.h"

#define MAX_SUMS 256

/* The CPU time of a sum with fewer samples would be mostly chance. */
#define MIN_SAMPLES 20
#define MIN_REAPED_TICKS 10

struct short_lived_sum {
	struct task_sample task; /* Its parent is the ancestor of most of them, if most have one. */
	unsigned votes;		 /* For that parent, as in Boyer and Moore's majority vote. */
	double cpu_ns;
	unsigned samples;
	bool threads;
};

/* Returns NULL if there is no room. */
static struct short_lived_sum *get_sum(struct short_lived *short_lived,
				       const struct task_sample *task)
{
	const uint64_t key = task_sample_sum_key(task);

	for (size_t i = 0; i < short_lived->count; i++)
		if (short_lived->sums[i].task.id.start_ticks == key)
			return &short_lived->sums[i];
	if (short_lived->count == MAX_SUMS)
		return NULL;

	struct short_lived_sum *sum = ARRAY_PUSH(short_lived->sums, short_lived->count);

	sum->task = task_sample_blank(QUALITY_UNSUPPORTED);
	sum->task.id.start_ticks = key;
	sum->task.uid = task->uid;
	sum->task.name = arena_strdup(&short_lived->arena, task->name);
	sum->task.cgroup = arena_strdup(&short_lived->arena, task->cgroup);
	sum->task.state = 'X';
	sum->task.ran = true;
	sum->task.launched = task->launched;
	return sum;
}

void short_lived_add(struct short_lived *short_lived, const struct task_sample *task,
		     pid_t ancestor, struct short_lived_share share)
{
	struct short_lived_sum *sum = get_sum(short_lived, task);

	if (!sum)
		return;
	if (sum->votes == 0)
		sum->task.parent = ancestor;
	sum->votes = sum->task.parent == ancestor ? sum->votes + 1 : sum->votes - 1;
	sum->task.summed++;
	sum->cpu_ns += share.cpu_ns;
	sum->samples += share.samples;
}

void short_lived_add_threads(struct short_lived *short_lived, const struct process *process,
			     struct short_lived_share share)
{
	const double ran_ns = (double)process_ran_ns(process);
	double unseen_ns = ran_ns;

	for (size_t i = 0; i < process->threads.count; i++)
		unseen_ns -= (double)thread_ran_ns(&process->threads.list[i]);

	struct short_lived_sum *sum = share.exited_threads > 0 && unseen_ns > 0
					      ? get_sum(short_lived, &process->identity)
					      : NULL;

	if (!sum)
		return;
	sum->task.parent = process->identity.id.pid;
	sum->task.summed += share.exited_threads;
	sum->cpu_ns += unseen_ns;
	sum->samples += (unsigned)(share.samples * unseen_ns / ran_ns);
	sum->threads = true;
}

/* Returns the kernel's share of the time of the children that the process has reaped lately. It is
 * 1 until the totals have been read twice. */
static double reaped_kernel_share(struct process *parent)
{
	struct reaped_split *split = &parent->reaped_split;
	struct task_stat stat;

	if (!task_stat_read(&stat, parent->identity.id.pid, 0))
		return 1 - split->user_share;

	const long long user = stat.field[STAT_REAPED_USER_TICKS];
	const long long all = user + stat.field[STAT_REAPED_SYS_TICKS];

	if (all >= split->all_ticks + MIN_REAPED_TICKS)
		*split =
			(struct reaped_split){ user, all,
					       split->all_ticks == 0
						       ? 0
						       : (double)(user - split->user_ticks) /
								 (double)(all - split->all_ticks) };
	return 1 - split->user_share;
}

/* Unlike process_table_find(), this also finds a process that has exited in the interval. */
static struct process *find_parent(const struct process_table *table, pid_t pid)
{
	for (size_t i = table->count; i-- > 0;)
		if (table->processes[i]->identity.id.pid == pid)
			return table->processes[i];
	return NULL;
}

/* Returns the share of the sum's time that was in the kernel, if the samples are of the rest. */
static struct value kernel_share(const struct short_lived *short_lived,
				 const struct short_lived_sum *sum, const struct refresh *refresh)
{
	struct process *parent = find_parent(refresh->table, sum->task.parent);
	double sampled_ns = 0;

	if (parent && sum->threads) {
		const struct value sys =
			delta_counter_value(&parent->sys_ticks, proc_seconds_per_tick());

		return (struct value){ fmin(sys.number / ns_to_seconds(process_ran_ns(parent)), 1),
				       quality_worst(sys.quality, QUALITY_ESTIMATED) };
	}
	if (!parent || parent->children_ns == DELTA_UNKNOWN || parent->children_ns == 0)
		return value_absent(QUALITY_TOO_FEW);
	for (size_t i = 0; i < short_lived->count; i++)
		if (short_lived->sums[i].task.parent == sum->task.parent &&
		    !short_lived->sums[i].threads)
			sampled_ns += short_lived->sums[i].cpu_ns;
	/* What has no samples may also be children that were too brief to get any. */
	return (struct value){ fmin(fmax(1 - sampled_ns / (double)parent->children_ns, 0),
				    reaped_kernel_share(parent)),
			       QUALITY_ESTIMATED };
}

void short_lived_publish(const struct short_lived *short_lived, const struct refresh *refresh,
			 bool kernel_sampled)
{
	for (size_t i = 0; i < short_lived->count; i++) {
		const struct short_lived_sum *sum = &short_lived->sums[i];
		struct task_sample task = sum->task;
		double seconds = sum->cpu_ns / NS_PER_S;

		if (sum->samples < MIN_SAMPLES)
			continue;
		if (!kernel_sampled) {
			const struct value share = kernel_share(short_lived, sum, refresh);

			if (!value_known(share))
				continue;
			seconds /= sum->threads ? 1 : 1 - share.number;
			task.figures[FIGURE_SYS_SECONDS] =
				(struct value){ share.number * seconds, QUALITY_ESTIMATED };
		}
		task.figures[FIGURE_CPU_SECONDS] = (struct value){ seconds, QUALITY_ESTIMATED };
		snapshot_add_task(refresh->snapshot, &task);
	}
}

void short_lived_clear(struct short_lived *short_lived)
{
	free(short_lived->sums);
	arena_free(&short_lived->arena);
	*short_lived = (struct short_lived){ 0 };
}
