/* stalltop probe: times chains of dependent loads, with a progress bar, and prints the report.
 * Other programs can only slow a chain, so its best time counts. */
#include "probe.h"

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "stalltop/base/clock.h"
#include "stalltop/base/pointer_chase.h"
#include "stalltop/cli/command.h"
#include "stalltop/cli/message.h"
#include "stalltop/cli/sink.h"
#include "stalltop/perf/pmu.h"
#include "stalltop/proc/file.h"
#include "stalltop/proc/system.h"
#include "stalltop/proc/task.h"

/* Arm's system caches are often not reported, so a smaller working set is never taken for DRAM. */
#define DRAM_MIN_BYTES (UINT64_C(128) << 20)
#define DRAM_CACHE_MULTIPLE 4
#define HUGE_ENOUGH_SHARE 0.9

#define SMALLEST_BYTES (UINT64_C(4) << 10)
#define MIN_SWEEP_BYTES (UINT64_C(64) << 10)
#define POINTS_PER_OCTAVE 4

/* Far longer than a reading of the clock, and shorter than a time slice on a busy CPU. */
#define REPEAT_NS (NS_PER_MS / 4)
#define MIN_REPEATS 3

/* Each size is timed in several sweeps, so that a passing disturbance leaves no bump. */
#define MAX_SWEEPS 3
#define SECONDS_PER_SWEEP 3

/* How the time is shared out. The outer caches take longest to fill. */
#define INNER_BYTES (UINT64_C(1) << 20)
#define INNER_WEIGHT 1
#define OUTER_WEIGHT 4
#define COMPARISON_WEIGHT 24

#define BAR_WIDTH 20 /* The line must not wrap, even in a narrow pane. */
#define ERASE_LINE "\r\033[K"

struct probe_options {
	double duration_s;
};

const struct probe_point *probe_largest(const struct probe *probe)
{
	return &probe->points[probe->point_count - 1];
}

uint64_t probe_dram_bytes(const struct machine *machine)
{
	return MAX(DRAM_CACHE_MULTIPLE * machine->llc_bytes, DRAM_MIN_BYTES);
}

struct value probe_dram_ns(const struct probe *probe)
{
	const struct probe_point *largest = probe_largest(probe);

	return largest->bytes >= probe_dram_bytes(&probe->machine) ? value_measured(largest->ns)
								   : value_absent(QUALITY_DENIED);
}

bool probe_had_huge_pages(const struct probe *probe)
{
	return value_known(probe->huge_share) && probe->huge_share.number >= HUGE_ENOUGH_SHARE;
}

struct size_text probe_size_text(uint64_t bytes)
{
	static const char *const units[] = { "KiB", "MiB", "GiB", "TiB" };
	struct size_text size;
	double number = (double)bytes / 1024;
	size_t unit = 0;

	for (; number >= 999.5 && unit + 1 < ARRAY_LENGTH(units); unit++)
		number /= 1024;
	snprintf(size.text, sizeof(size.text), "%.3g %s", number, units[unit]);
	return size;
}

static void draw_bar(double share)
{
	char bar[BAR_WIDTH + 1] = "";

	memset(bar, '#', (size_t)(share * BAR_WIDTH));
	fprintf(stderr, "\rTiming [%-*s] %2d%%", BAR_WIDTH, bar, (int)(100 * share));
}

static void erase_bar(void)
{
	const ssize_t written = write(STDERR_FILENO, ERASE_LINE, sizeof(ERASE_LINE) - 1);

	(void)written; /* If the terminal has closed, there is nothing to erase. */
}

/* Raises the signal again, so that a shell loop that runs stalltop stops too. */
static void erase_bar_and_die(int number)
{
	erase_bar();
	raise(number);
}

static void erase_bar_on(int number)
{
	const struct sigaction action = { .sa_handler = erase_bar_and_die,
					  .sa_flags = SA_RESETHAND };
	struct sigaction inherited;

	if (sigaction(number, NULL, &inherited) == 0 && inherited.sa_handler != SIG_IGN)
		sigaction(number, &action, NULL);
}

/* Shares the remaining time among the remaining steps, by their weights. */
struct schedule {
	uint64_t deadline_ns;
	unsigned weight_done, weight_total;
	bool has_bar;
};

/* Returns when the next step should end. An overrun shortens all the steps that follow. */
static uint64_t begin_step(struct schedule *schedule, unsigned weight)
{
	const uint64_t now = clock_now_ns();
	const uint64_t left_ns = schedule->deadline_ns > now ? schedule->deadline_ns - now : 0;
	const unsigned weight_left = schedule->weight_total - schedule->weight_done;

	if (schedule->has_bar)
		draw_bar((double)schedule->weight_done / schedule->weight_total);
	schedule->weight_done += weight;
	return now + left_ns * weight / weight_left;
}

static double time_chain(const char *memory, struct schedule *schedule, unsigned weight)
{
	const uint64_t start_ns = clock_now_ns();
	const uint64_t end_ns = begin_step(schedule, weight);
	uint64_t offset = 0, loads = 1024;
	double best_ns = INFINITY;

	/* Warm up for half of the step, because linking has left other lines in the caches. */
	while (clock_now_ns() < start_ns + (end_ns - start_ns) / 2)
		offset = chase_follow(memory, offset, loads);

	for (unsigned repeats = 0; repeats < MIN_REPEATS || clock_now_ns() < end_ns;) {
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

static char *map_largest(const struct probe *probe, uint64_t huge_page_bytes, struct error *err)
{
	const uint64_t bytes = probe_largest(probe)->bytes;
	char *memory = chase_map(bytes, huge_page_bytes);
	const int cause = errno;

	if (!memory)
		error_set(err, -cause, "cannot map %s: %s", probe_size_text(bytes).text,
			  strerror(cause));
	return memory;
}

static int time_all(struct probe *probe, unsigned sweeps, struct schedule *schedule,
		    struct error *err)
{
	const uint64_t bytes = probe_largest(probe)->bytes;
	char *memory = map_largest(probe, sysfs_huge_page_bytes(), err);

	if (!memory)
		return err->code;
	for (unsigned sweep = 0; sweep < sweeps; sweep++) {
		for (size_t i = 0; i < probe->point_count; i++) {
			struct probe_point *point = &probe->points[i];

			chase_link_randomly(memory, i > 0 ? point[-1].bytes : 0, point->bytes);
			point->ns = fmin(point->ns, time_chain(memory, schedule, weight_of(point)));
		}
	}
	probe->huge_share = huge_share_of(memory, bytes);
	chase_link_in_order(memory, bytes);
	probe->sequential_ns = time_chain(memory, schedule, COMPARISON_WEIGHT);
	munmap(memory, bytes);

	/* Within a shared cache, other programs affect a timing more than the page size does. */
	if (!probe_had_huge_pages(probe) || !value_known(probe_dram_ns(probe)))
		return 0;
	memory = map_largest(probe, 0, err);
	if (!memory)
		return err->code;
	chase_link_randomly(memory, 0, bytes);
	probe->small_pages_ns = value_measured(time_chain(memory, schedule, COMPARISON_WEIGHT));
	munmap(memory, bytes);
	return 0;
}

/* Stays on the CPU that the scheduler chose, which is likely to be idle. Returns it, or -1. */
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

/* The sizes are 4, 5, 6, 7, 8, 10, 12, 14, 16... KiB, up to half of the available memory. */
static int choose_sizes(struct probe *probe, struct error *err)
{
	const uint64_t most = probe->available.bytes / 2;
	const uint64_t enough = 2 * probe_dram_bytes(&probe->machine);

	if (most < MIN_SWEEP_BYTES)
		return error_set(err, -ENOMEM, "too little memory to time: %s leaves %s",
				 probe->available.limit,
				 probe_size_text(probe->available.bytes).text);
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

/* Takes about `seconds`, or as long as filling the memory takes. Leaves the thread pinned. */
static int measure(struct probe *probe, double seconds, struct error *err)
{
	const char *terminal = getenv("TERM");
	const unsigned sweeps = (unsigned)fmax(1, fmin(MAX_SWEEPS, seconds / SECONDS_PER_SWEEP));
	struct schedule schedule = {
		.deadline_ns = clock_now_ns() + (uint64_t)(seconds * (double)NS_PER_S),
		.weight_total = 2 * COMPARISON_WEIGHT,
		.has_bar = isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0),
	};

	*probe = (struct probe){ .available = mem_available_find(false),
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
	if (schedule.has_bar) {
		erase_bar_on(SIGINT);
		erase_bar_on(SIGTERM);
		draw_bar(0);
	}

	const int result = time_all(probe, sweeps, &schedule, err);

	if (schedule.has_bar)
		erase_bar();
	return result;
}

static int run_probe(const struct invocation *call)
{
	const struct probe_options *options = call->options;
	struct probe probe;
	struct sink sink;
	struct error err;

	/* The output is opened first, so that a bad path is reported before the wait. */
	int result = sink_open_report(&sink, call, &err);

	if (result == 0)
		result = measure(&probe, options->duration_s, &err);
	if (result == 0) {
		sink_write_report(&sink, call, probe_report(&probe));
		result = sink_finish(&sink, -1, &err);
	}
	sink_close(&sink);
	return result == 0 ? EXIT_SUCCESS : message_error(EXIT_FAILURE, &err);
}

static const struct option_spec probe_options[] = {
	{ "duration", 'd', "SECONDS", "take about this long, 10 by default",
	  OPTION_FIELD(struct probe_options, duration_s, option_parse_number), .preset = "10",
	  .min = 0.1, .max = 600 },
	{ 0 }
};

const struct command probe_command = {
	.name = "probe",
	.usage = "probe [OPTION]...",
	.summary = "Times this machine's caches and memory, and says what a miss costs.",
	.groups = {
		{ "Timing", probe_options, 0 },
	},
	.options_size = sizeof(struct probe_options),
	.formats = { [OUTPUT_TEXT] = true, [OUTPUT_JSON] = true },
	.run = run_probe,
};
