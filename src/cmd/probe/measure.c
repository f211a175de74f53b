/* Times chains of loads. Whatever else runs can only slow them, so the best time counts. */
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "chart.h"
#include "probe.h"
#include "stalltop/base/clock.h"
#include "stalltop/base/memory.h"
#include "stalltop/base/pointer_chase.h"
#include "stalltop/perf/pmu.h"
#include "stalltop/proc/file.h"
#include "stalltop/proc/sysfs.h"
#include "stalltop/proc/task.h"

#define SMALLEST_BYTES (UINT64_C(4) << 10)
#define LEAST_SWEEP_BYTES (UINT64_C(64) << 10)
#define POINTS_PER_OCTAVE 4

/* Far longer than a reading of the clock, and shorter than a time slice on a busy CPU. */
#define REPEAT_NS (NS_PER_MS / 4)
#define LEAST_REPEATS 3

/* Each size is timed in several sweeps, so that a passing disturbance leaves no bump. */
#define MOST_SWEEPS 3
#define SECONDS_PER_SWEEP 3

/* Shares of the time. The outer caches take longest to fill. */
#define INNER_BYTES (UINT64_C(1) << 20)
#define INNER_WEIGHT 1
#define OUTER_WEIGHT 4
#define COMPARISON_WEIGHT 24

struct schedule {
	uint64_t deadline_ns;
	unsigned weight_done, weight_total;
	void (*progress)(double share);
};

/* Returns when the next step should end. An overrun shortens all the steps that follow. */
static uint64_t begin_step(struct schedule *schedule, unsigned weight)
{
	const uint64_t now = clock_now_ns();
	const uint64_t left_ns = schedule->deadline_ns > now ? schedule->deadline_ns - now : 0;
	const unsigned weight_left = schedule->weight_total - schedule->weight_done;

	if (schedule->progress)
		schedule->progress((double)schedule->weight_done / schedule->weight_total);
	schedule->weight_done += weight;
	return now + left_ns * weight / weight_left;
}

static double time_chain(const char *memory, struct schedule *schedule, unsigned weight)
{
	const uint64_t start_ns = clock_now_ns();
	const uint64_t end_ns = begin_step(schedule, weight);
	uint64_t offset = 0, loads = 1024;
	double best_ns = INFINITY;

	/* At first the caches hold what linking left there, not what the chain keeps there. */
	while (clock_now_ns() < start_ns + (end_ns - start_ns) / 2)
		offset = chase_follow(memory, offset, loads);

	for (unsigned repeats = 0; repeats < LEAST_REPEATS || clock_now_ns() < end_ns;) {
		const uint64_t before_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);

		offset = chase_follow(memory, offset, loads);

		const uint64_t spent_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - before_ns;

		if (spent_ns < REPEAT_NS) {
			loads *= 2;
			continue;
		}
		best_ns = fmin(best_ns, (double)spent_ns / (double)loads);
		repeats++;
	}
	return best_ns;
}

static unsigned weight_of(const struct probe_point *point)
{
	return point->bytes > INNER_BYTES ? OUTER_WEIGHT : INNER_WEIGHT;
}

static void sweep(struct probe *probe, char *memory, struct schedule *schedule)
{
	for (size_t i = 0; i < probe->point_count; i++) {
		struct probe_point *point = &probe->points[i];

		chase_link_randomly(memory, i > 0 ? point[-1].bytes : 0, point->bytes);
		point->ns = fmin(point->ns, time_chain(memory, schedule, weight_of(point)));
	}
}

/* madvise() succeeds whether or not the kernel has a huge page to give. */
static struct value huge_share_of(const char *memory, uint64_t bytes)
{
	char *smaps = task_read_all(TASK_SELF, "smaps");
	char *heading = xasprintf("\n%08lx-", (unsigned long)(uintptr_t)memory);
	const char *entry = strstr(smaps, heading);
	const char *kib = entry ? file_find_value(entry + 1, "AnonHugePages") : NULL;
	const struct value share =
		kib ? value_measured((double)strtoull(kib, NULL, 10) * 1024 / (double)bytes)
		    : value_absent(QUALITY_UNSUPPORTED);

	free(heading);
	free(smaps);
	return share;
}

static int refuse_mapping(uint64_t bytes, struct error *err)
{
	const int cause = errno;

	return error_set(err, -cause, "cannot map %s: %s", chart_size_text(bytes).text,
			 strerror(cause));
}

static int time_curve(struct probe *probe, unsigned sweeps, struct schedule *schedule,
		      struct error *err)
{
	const uint64_t bytes = probe_largest(probe)->bytes;
	char *memory = chase_map(bytes, sysfs_huge_page_bytes());

	if (!memory)
		return refuse_mapping(bytes, err);
	for (unsigned i = 0; i < sweeps; i++)
		sweep(probe, memory, schedule);
	probe->huge_share = huge_share_of(memory, bytes);
	chase_link_in_order(memory, bytes);
	probe->sequential_ns = time_chain(memory, schedule, COMPARISON_WEIGHT);
	munmap(memory, bytes);
	return 0;
}

static int time_small_pages(struct probe *probe, struct schedule *schedule, struct error *err)
{
	const uint64_t bytes = probe_largest(probe)->bytes;
	char *memory = chase_map(bytes, 0);

	if (!memory)
		return refuse_mapping(bytes, err);
	chase_link_randomly(memory, 0, bytes);
	probe->small_pages_ns = value_measured(time_chain(memory, schedule, COMPARISON_WEIGHT));
	munmap(memory, bytes);
	return 0;
}

/* The scheduler has already chosen a CPU with room. */
static int pin_to_this_cpu(void)
{
	const int cpu = sched_getcpu();
	cpu_set_t only;

	if (cpu < 0)
		return -1;
	CPU_ZERO(&only);
	CPU_SET(cpu, &only);
	return sched_setaffinity(0, sizeof(only), &only) == 0 ? cpu : -1;
}

/* 4, 5, 6, 7, 8, 10, 12, 14, 16... KiB, as far as half of the memory that is left. */
static int choose_sizes(struct probe *probe, struct error *err)
{
	const uint64_t most = probe->available.bytes / 2;
	const uint64_t enough = 2 * probe_dram_bytes(&probe->machine);

	if (most < LEAST_SWEEP_BYTES)
		return error_set(err, -ENOMEM, "too little memory to time: %s leaves %s",
				 probe->available.limit,
				 chart_size_text(probe->available.bytes).text);
	for (size_t i = 0; i < PROBE_MAX_POINTS; i++) {
		const uint64_t octave = SMALLEST_BYTES << i / POINTS_PER_OCTAVE;
		const uint64_t bytes =
			octave + octave / POINTS_PER_OCTAVE * (i % POINTS_PER_OCTAVE);

		if (bytes > most || bytes > enough)
			break;
		probe->points[probe->point_count++] = (struct probe_point){ bytes, INFINITY };
	}
	while (probe_largest(probe)->bytes % (uint64_t)getpagesize() != 0)
		probe->point_count--;
	return 0;
}

int probe_measure(struct probe *probe, double seconds, void (*progress)(double share),
		  struct error *err)
{
	const unsigned sweeps = (unsigned)fmax(1, fmin(MOST_SWEEPS, seconds / SECONDS_PER_SWEEP));
	struct schedule schedule = {
		.deadline_ns = clock_now_ns() + (uint64_t)(seconds * (double)NS_PER_S),
		.weight_total = 2 * COMPARISON_WEIGHT,
		.progress = progress,
	};

	*probe = (struct probe){ .available = mem_available_find(),
				 .small_pages_ns = value_absent(QUALITY_UNSUPPORTED) };
	if (clock_read_ns(CLOCK_THREAD_CPUTIME_ID) == 0)
		return error_set(err, -ENOTSUP, "the CPU time of a thread cannot be read here");
	machine_identify(&probe->machine);
	probe->cpu = pin_to_this_cpu();
	if (probe->cpu >= 0)
		machine_identify_caches(&probe->machine, probe->cpu);
	if (choose_sizes(probe, err) < 0)
		return err->code;
	for (size_t i = 0; i < probe->point_count; i++)
		schedule.weight_total += sweeps * weight_of(&probe->points[i]);
	if (time_curve(probe, sweeps, &schedule, err) < 0)
		return err->code;
	/* Within a shared cache, other programs affect a timing more than the page size does. */
	if (!probe_had_huge_pages(probe) || !value_known(probe_dram_ns(probe)))
		return 0;
	return time_small_pages(probe, &schedule, err);
}
