/* Says what a file lacks for a firm verdict, and picks the one command that would supply it. The
 * command uses only what the file shows to work on that perf and CPU. */
#include <linux/perf_event.h>
#include <math.h>
#include <string.h>

#include "perfstat.h"

#define BRISK_IPC 2
#define TERM_HIGH_BACKEND "high_backend_pct"
#define MAX_TARGET_BYTES 40
#define PLAIN_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789 ./_=,:+-"

/* Returns the arguments that name what perf counted. The heading has lost any quoting, and is
 * untrusted, so only a plain one goes into a command. */
static const char *target_of(struct perfstat *perfstat)
{
	const char *heading = perfstat->report.heading ? perfstat->report.heading : "";
	const char *quote = strchr(heading, '\'');
	const char *start = quote ? quote + 1 : "";
	const size_t length = strspn(start, PLAIN_CHARACTERS);

	if (perfstat->whole_cpus || length == 0 || length > MAX_TARGET_BYTES ||
	    start[length] != '\'' || strrchr(start, '\'') != start + length)
		return "-- PROGRAM";
	if (quote != heading)
		return "-p PID sleep 10";
	return arena_printf(&perfstat->arena, "-- %.*s", (int)length, start);
}

/* Returns whether perf asked for cycles and the machine could not count them. */
static bool lacks_pmu(const struct perfstat *perfstat)
{
	const struct perf_count *cycles = perfstat_find(perfstat, PERF_CYCLES_NAMES);

	return cycles && !perf_count_is_live(cycles) &&
	       (cycles->dead || cycles->sum->absence == QUALITY_UNSUPPORTED);
}

const char *perfstat_why_no_verdict(struct perfstat *perfstat)
{
	const enum quality ipc = perfstat_column(perfstat, "ipc").quality;

	if (lacks_pmu(perfstat))
		return "No verdict, because that machine did not count cycles.";
	if (ipc == QUALITY_IMPLAUSIBLE)
		return "No verdict, because the counts of cycles and instructions are implausible.";
	if (ipc == QUALITY_NOT_SCHEDULED)
		return "No verdict, because perf did not get to count both cycles and instructions.";
	if (ipc == QUALITY_TOO_FEW || ipc <= QUALITY_ESTIMATED)
		return "No verdict, because the run was too short to judge.";
	return "No verdict, because the file has neither an IPC nor top-down level 1.";
}

static bool has_backend(const struct perfstat *perfstat)
{
	return perfstat_has(perfstat, "backend_pct") || perfstat_has(perfstat, "backend_slots_pct");
}

static const char *what_is_missing(const struct perfstat *perfstat)
{
	if (!perfstat_has(perfstat, "ipc") && !perfstat_has(perfstat, "retiring_pct") &&
	    !has_backend(perfstat))
		return perfstat_has(perfstat, "cycles") ? "The file has no count of instructions"
							: "The file has no count of cycles";
	if (perfstat_has(perfstat, "memory_bound_pct") && has_backend(perfstat))
		return "The shares in the file do not settle the cause";
	if (has_backend(perfstat))
		return perfstat_has(perfstat, "retiring_pct") || perfstat_has(perfstat, "llc_mpki")
			       ? "Nothing in the file splits the stalls between loads and the core"
			       : "The file has no count of last-level misses to explain the stalls";
	if (perfstat_has(perfstat, "memory_bound_pct") || perfstat_has(perfstat, "frontend_pct") ||
	    perf_count_is_live(perfstat_find(perfstat, "*stall* ex_no_retire.*")))
		return "The file counts some stalls, but does not give the share of the back end";
	if (perfstat_has(perfstat, "llc_mpki"))
		return "The file has no count of stalls, and its misses do not settle the cause";
	return "The file has no count of stalls or of last-level misses";
}

static bool is_raw(const struct perf_count *count)
{
	return count->name.has_code && count->name.event.type == PERF_TYPE_RAW;
}

/* Returns whether the file is the output of `explain --command`, which once had no label. */
static bool has_all_events(const struct perfstat *perfstat)
{
	bool raw = false;

	for (size_t i = 0; i < perfstat->count; i++) {
		if (perf_event_is_label(perfstat->counts[i].sum->event))
			return true;
		raw |= is_raw(&perfstat->counts[i]);
	}
	return raw && perfstat_find(perfstat, "duration_time");
}

/* Returns what in the file has a meaning only once the CPU is named, or NULL. */
static const char *what_needs_cpu(const struct perfstat *perfstat)
{
	const struct perf_count *misses = perfstat_find(perfstat, "cache-misses");

	if (perfstat->processor || !perfstat_has(perfstat, "cycles"))
		return NULL;
	for (const struct perf_count *count = perfstat->counts;
	     count < perfstat->counts + perfstat->count; count++)
		if (is_raw(count) && !count->used && perf_count_is_live(count) &&
		    perf_count_is_hardware(count))
			return "The file has raw codes, whose meaning depends on the CPU";
	if (perf_count_is_live(perfstat_find(perfstat, "de_no_dispatch_per_slot.*")) &&
	    perfstat_column(perfstat, "backend_slots_pct").quality > QUALITY_SCALED)
		return "The file counts empty slots, of which Zen 4 has six a cycle and Zen 5 eight";
	if (perf_count_is_live(misses) && !misses->used && !perfstat_has(perfstat, "llc_mpki") &&
	    perfstat->vendor == VENDOR_OTHER)
		return "cache-misses counts the last level on Intel, L2 on AMD and L1 on Arm";
	return NULL;
}

static struct next_step ask_for_cpu(struct perfstat *perfstat, const char *why)
{
	static const char *const examples[] = { [VENDOR_OTHER] = "icelake, zen4 or graviton3",
						[VENDOR_INTEL] = "skylake or sapphirerapids",
						[VENDOR_AMD] = "zen4 or zen5",
						[VENDOR_ARM] = "graviton3 or neoverse-n2" };

	return (struct next_step){
		.text = arena_printf(
			&perfstat->arena,
			"%s. Explain this file again with --cpu and the CPU that perf ran "
			"on, such as %s. man stalltop lists the names.",
			why, examples[perfstat->vendor])
	};
}

/* Returns a command of perf's own that gives more than the file has, or NULL. Its metrics have the
 * vendor's formulas, but exist only where the file shows their names. */
static const char *deeper_perf(struct perfstat *perfstat, const char *target)
{
	struct arena *arena = &perfstat->arena;
	const struct processor *processor = perfstat->processor;
	/* A file with both levels came from the command that asks for them. */
	const bool asked = perfstat_has_metric(perfstat, "*backend_bound") &&
			   (perfstat_has(perfstat, "memory_bound_pct") ||
			    perfstat_has_metric(perfstat, "*fetch_latency *_bound_*latency"));
	/* Some versions have Intel's metrics only for whole CPUs. */
	const char *all = perfstat->whole_cpus ? "-a " : "";

	if (!asked && perfstat_has_metric(perfstat, "tma_*"))
		return arena_printf(arena, "perf stat -M TopdownL1,TopdownL2 %s%s", all, target);
	if (!asked && perfstat->vendor == VENDOR_AMD &&
	    perfstat_has_metric(perfstat, "*end_bound*"))
		return arena_printf(arena, "perf stat -M PipelineL1,PipelineL2 %s", target);
	/* AMD has no generic events for the last level. */
	if ((processor && processor->machine.core_types[0].vendor != VENDOR_OTHER) ||
	    perfstat->vendor == VENDOR_AMD)
		return NULL;
	/* New versions hide the events that a machine lacks, so those of L1 show -d too. */
	if (perfstat_find(perfstat, PERF_CYCLES_NAMES) &&
	    (perfstat_find(perfstat, "LLC-load*") ||
	     (perfstat_find(perfstat, "L1-dcache-load*") && perfstat_find(perfstat, "*-clock"))))
		return NULL;
	return arena_printf(arena, "perf stat -d %s", target);
}

static struct next_step ask_for_more(struct perfstat *perfstat, const char *target)
{
	struct arena *arena = &perfstat->arena;
	const struct processor *processor = perfstat->processor;
	const char *missing = what_is_missing(perfstat);

	if (has_all_events(perfstat))
		return (struct next_step){
			arena_printf(
				arena,
				"%s, and perf was asked for every event that stalltop knows for that CPU. Samples may show more:",
				missing),
			arena_printf(arena, "stalltop profile %s",
				     text_after(target, "-p") ? "-p PID" : target)
		};

	const char *command = deeper_perf(perfstat, target);

	if (!command && processor && processor->name &&
	    processor->machine.core_types[0].vendor != VENDOR_OTHER)
		command = arena_printf(arena, "eval \"$(stalltop explain --cpu %s --command) %s\"",
				       processor->name, target);
	if (command)
		return (struct next_step){
			arena_printf(arena, "%s. Run this, and explain its output:", missing),
			command
		};
	return (struct next_step){
		arena_printf(arena,
			     "%s. Run this on that machine, and explain its output:", missing),
		arena_printf(arena, "eval \"$(stalltop explain --command) %s\"", target)
	};
}

/* Returns whether the file has any hardware event besides cycles and instructions. */
static bool has_other_events(const struct perfstat *perfstat)
{
	for (const struct perf_count *count = perfstat->counts;
	     count < perfstat->counts + perfstat->count; count++)
		if (count->core_type != NO_CORE_TYPE &&
		    count->name.event.type != PERF_TYPE_SOFTWARE &&
		    !perf_name_matches(count->name.event.name,
				       "*_time " PERF_CYCLES_NAMES " " PERF_INSTRUCTIONS_NAMES))
			return true;
	return false;
}

/* A wide core can stall for much of its time at an IPC that is not low. */
static bool may_hide_stalls(const struct perfstat *perfstat, const struct verdict *verdict)
{
	if (verdict->flagged || perfstat_is_short(perfstat))
		return false;
	if (!has_backend(perfstat))
		return perfstat_column(perfstat, "ipc").number < BRISK_IPC;
	return !perfstat_has(perfstat, "memory_bound_pct") &&
	       fmax(value_or_zero(perfstat_column(perfstat, "backend_pct")),
		    value_or_zero(perfstat_column(perfstat, "backend_slots_pct"))) >=
		       metrics_constant(perfstat->metrics, TERM_HIGH_BACKEND).number;
}

struct next_step perfstat_next_step(struct perfstat *perfstat)
{
	const struct verdict *verdict = perfstat->frame->groups.list->verdict_result.verdict;
	const enum quality ipc = perfstat_column(perfstat, "ipc").quality;
	const char *needs_cpu = what_needs_cpu(perfstat);
	struct arena *arena = &perfstat->arena;
	const char *target = target_of(perfstat);
	const char *stat = arena_printf(arena, "stalltop stat %s",
					text_after(target, "-p") ? "-p PID" : target);

	/* A firm verdict can still rest on a guessed width, or leave most of the file unread. */
	if (verdict && !verdict->guess && !may_hide_stalls(perfstat, verdict))
		return needs_cpu && (has_all_events(perfstat) ||
				     perfstat_find(perfstat, "de_no_dispatch_per_slot.*"))
			       ? ask_for_cpu(perfstat, needs_cpu)
			       : (struct next_step){ 0 };
	/* Counts have named a cause that samples can also see, such as contention. */
	if (verdict && verdict->guess && verdict->strength > 1)
		return (struct next_step){ "Timer samples can tell a lock from false sharing:",
					   stat };
	if (!verdict && lacks_pmu(perfstat))
		return (struct next_step){
			"Without a PMU, timer samples can still estimate the stalls on cache misses:",
			stat
		};
	if (!verdict && ipc == QUALITY_IMPLAUSIBLE)
		return (struct next_step){
			"A hypervisor may offer counters that do not count. Test that machine's:",
			"stalltop doctor --verify"
		};
	if (!verdict && ipc == QUALITY_NOT_SCHEDULED && !has_other_events(perfstat))
		return (struct next_step){
			"The task did not run, or another program holds the counters. Check that machine's:",
			"stalltop doctor"
		};
	if (!verdict && ipc == QUALITY_NOT_SCHEDULED)
		return (struct next_step){
			"Count fewer events, and explain that output:",
			arena_printf(arena, "perf stat -e cycles,instructions %s", target)
		};
	if (perfstat_is_short(perfstat) || (!verdict && ipc <= QUALITY_TOO_FEW))
		return (struct next_step){
			.text = "Give the program enough work for a second or more."
		};
	return needs_cpu ? ask_for_cpu(perfstat, needs_cpu) : ask_for_more(perfstat, target);
}
