/* Reads the CPU quotas of cgroups, and finds the one that throttles a task most. */
#include <math.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "delta_counter.h"
#include "stalltop/base/clock.h"
#include "stalltop/base/text.h"
#include "stalltop/collect/limits.h"
#include "stalltop/model/cgroup_name.h"

#define QUOTA_RECHECK_NS (10 * NS_PER_S)

/* A cgroup keeps its totals for at least this long, so that a burst after a pause is not pending.
 */
#define LEVEL_KEPT_NS (60 * NS_PER_S)

/* Where two quotas run out about as often, chance must not decide which is named. */
#define LOOSER_WINS_FROM 1.25

/* The files of two cgroups are not read at one instant, so their times differ a little. */
#define THROTTLING_SLACK_S 0.01

#define UNIT_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789:_.@-\\"

/* One cgroup's own quota. */
struct quota_level {
	char *directory; /* Comes first, so that compare_paths() orders levels too. */
	char *cgroup;	 /* Clean text. */
	bool unified;
	struct cpu_quota quota;
	uint64_t quota_read_ns, totals_read_ns, local_read_ns;
	struct delta_counter periods, throttled_periods, throttled_ns;
	bool has_local;
	struct delta_counter local_ns;
	uint64_t used_ns; /* The round that the next two are from. */
	double used_cpus, busiest_cpus;
};

static int compare_paths(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void free_level(void *pointer)
{
	struct quota_level *level = pointer;

	free(level->directory);
	free(level->cgroup);
	free(level);
}

static struct quota_level *new_level(const struct cgroup_directory *directory)
{
	struct quota_level *level = xcalloc(1, sizeof(*level));
	char *path = cgroup_directory_name(directory);

	level->directory = xstrdup(directory->path);
	level->cgroup = text_clean(path, CGROUP_MAX_BYTES);
	level->unified = directory->unified;
	level->periods = level->throttled_periods = delta_counter_unknown;
	level->throttled_ns = level->local_ns = delta_counter_unknown;
	free(path);
	return level;
}

static struct quota_level *find_level(struct quota_watch *watch,
				      const struct cgroup_directory *directory)
{
	struct quota_level **found = tfind(&directory->path, &watch->levels, compare_paths);
	struct quota_level *level;

	if (found) {
		level = *found;
	} else {
		found = tfind(&directory->path, &watch->earlier_levels, compare_paths);
		level = found ? *found : new_level(directory);
		tdelete(&directory->path, &watch->earlier_levels, compare_paths);
		or_abort(tsearch(level, &watch->levels, compare_paths));
	}
	if (level->used_ns != watch->now_ns)
		level->used_cpus = level->busiest_cpus = 0;
	level->used_ns = watch->now_ns;
	return level;
}

static void advance(const struct quota_watch *watch, struct delta_counter *counter, uint64_t total)
{
	if (watch->accumulates && counter->delta != DELTA_UNKNOWN)
		delta_counter_extend(counter, total);
	else
		delta_counter_advance(counter, total);
}

static void read_level(const struct quota_watch *watch, struct quota_level *level,
		       const struct cgroup_directory *directory, bool fresh)
{
	struct throttling_totals totals;

	if (level->quota_read_ns != watch->now_ns &&
	    (fresh || !level->quota_read_ns ||
	     watch->now_ns - level->quota_read_ns > QUOTA_RECHECK_NS)) {
		const struct cpu_quota quota = cgroup_read_cpu_quota(directory);

		/* The cgroup of a command may be gone by the end of its run. */
		if (quota.cpus > 0 || !watch->accumulates)
			level->quota = quota;
		level->quota_read_ns = watch->now_ns;
	}
	if (level->totals_read_ns == watch->now_ns)
		return;
	if (level->quota.cpus > 0 && cgroup_read_throttling(directory, &totals)) {
		advance(watch, &level->periods, totals.periods);
		advance(watch, &level->throttled_periods, totals.throttled_periods);
		advance(watch, &level->throttled_ns, totals.throttled_ns);
		level->totals_read_ns = watch->now_ns;
	} else if (!watch->accumulates) {
		level->periods = level->throttled_periods = delta_counter_unknown;
		level->throttled_ns = delta_counter_unknown;
	}
}

static bool read_local(const struct quota_watch *watch, struct quota_level *level,
		       const struct cgroup_directory *directory)
{
	uint64_t total_ns;

	if (level->local_read_ns != watch->now_ns &&
	    cgroup_read_local_throttling(directory, &total_ns)) {
		advance(watch, &level->local_ns, total_ns);
		level->has_local = true;
	}
	level->local_read_ns = watch->now_ns;
	return level->has_local;
}

static struct throttling throttling_of(struct quota_level *level)
{
	struct value share = delta_counter_value(&level->periods, 1);

	if (value_or_zero(share) > 0)
		share.number = fmin(
			delta_counter_value(&level->throttled_periods, 1).number / share.number, 1);
	return (struct throttling){ level, false, share,
				    delta_counter_value(&level->throttled_ns, ns_to_seconds(1)) };
}

static struct throttling worse_of(struct throttling one, struct throttling other)
{
	if (!one.level)
		return other;

	const bool first_is_tighter = one.level->quota.cpus <= other.level->quota.cpus;
	const struct throttling tighter = first_is_tighter ? one : other;
	const struct throttling looser = first_is_tighter ? other : one;

	/* One quota that did not run out says nothing of another that is pending. */
	if (!value_known(looser.share) && value_known(tighter.share) && tighter.share.number == 0)
		return (struct throttling){ tighter.level, false, looser.share, looser.seconds };
	return value_or_zero(looser.share) > LOOSER_WINS_FROM * value_or_zero(tighter.share)
		       ? looser
		       : tighter;
}

/* In a container, a quota can lie above the visible cgroups, as that of a pod does. Since Linux 6.6
 * a cgroup tells for how long any quota stopped it. `stopped` is NULL on older kernels. */
static struct throttling allow_for_hidden(struct throttling visible, struct quota_level *stopped)
{
	const struct value unknown = value_absent(QUALITY_UNSUPPORTED);

	if (!stopped)
		return visible.level ? visible
				     : (struct throttling){ NULL, false, unknown, unknown };

	const struct value seconds = delta_counter_value(&stopped->local_ns, ns_to_seconds(1));

	if (!value_known(seconds) && !visible.level)
		return (struct throttling){ NULL, false, seconds, seconds };
	if (value_known(visible.seconds) &&
	    value_or_zero(seconds) > 2 * visible.seconds.number + THROTTLING_SLACK_S)
		return (struct throttling){ stopped, true, unknown, seconds };
	return visible;
}

struct throttling quota_watch_read(struct quota_watch *watch, struct cgroup_directory directory,
				   bool fresh)
{
	/* Without a limit there is no quota to show, but nothing is throttled either. */
	struct throttling worst = { .share = value_measured(0), .seconds = value_measured(0) };
	struct quota_level *stopped = NULL;

	if (!directory.path) {
		worst.share = worst.seconds = value_absent(QUALITY_UNSUPPORTED);
		return worst;
	}
	if (!watch->knows_top)
		watch->top_is_root = cgroup_top_is_root(&directory);
	watch->knows_top = true;
	do {
		struct quota_level *level = find_level(watch, &directory);

		read_level(watch, level, &directory, fresh);
		if (level->quota.cpus > 0)
			worst = worse_of(worst, throttling_of(level));
		if (!watch->top_is_root && !stopped && read_local(watch, level, &directory))
			stopped = level;
	} while (cgroup_directory_ascend(&directory));
	free(directory.path);
	return watch->top_is_root ? worst : allow_for_hidden(worst, stopped);
}

void quota_watch_advance(struct quota_watch *watch, uint64_t now_ns)
{
	watch->now_ns = now_ns;
	if (watch->accumulates || now_ns - watch->expired_ns < LEVEL_KEPT_NS)
		return;
	tdestroy(watch->earlier_levels, free_level);
	watch->earlier_levels = watch->levels;
	watch->levels = NULL;
	watch->expired_ns = now_ns;
}

void quota_watch_release(struct quota_watch *watch)
{
	tdestroy(watch->levels, free_level);
	tdestroy(watch->earlier_levels, free_level);
	cgroup_mounts_free(&watch->mounts);
}

void throttling_add_use(const struct throttling *throttling, double cpus)
{
	struct quota_level *level = throttling->level;

	if (!level)
		return;
	level->used_cpus += cpus;
	level->busiest_cpus = fmax(level->busiest_cpus, cpus);
}

void throttling_set_figures(const struct throttling *throttling, struct value *figures)
{
	figures[FIGURE_THROTTLED_SHARE] = throttling->share;
	figures[FIGURE_QUOTA_CPUS] = throttling->level && !throttling->hidden
					     ? value_measured(throttling->level->quota.cpus)
					     : value_absent(QUALITY_UNSUPPORTED);
}

/* Only a name that systemd could have made is put into a command. */
static bool is_systemd_unit(const char *name)
{
	const char *suffix = strrchr(name, '.');

	return suffix && !name[strspn(name, UNIT_CHARACTERS)] && name[0] != '-' &&
	       (!strcmp(suffix, ".service") || !strcmp(suffix, ".scope") ||
		!strcmp(suffix, ".slice"));
}

/* Tells from the path what set the quota, and what that calls the cgroup. */
static void set_manager(const struct quota_level *level, const char **attributes,
			struct arena *arena)
{
	const char *path = level->cgroup, *slash = strrchr(path, '/');
	const char *name = slash ? slash + 1 : path, *user = strstr(path, "/user@");
	const char *id = NULL, *runtime = cgroup_container_of(path, &id);
	const char *manager = level->unified ? "cgroup2" : "cgroup1";
	const char *target = arena_printf(arena, "%s/cpu.%s", level->directory,
					  level->unified ? "max" : "cfs_quota_us");

	if (!name[0]) {
		manager = "container";
	} else if (strstr(path, "kubepods")) {
		manager = "kubernetes";
	} else if (runtime && (!strcmp(runtime, "docker") || !strcmp(runtime, "podman"))) {
		manager = runtime;
		target = arena_printf(arena, "%.*s", CONTAINER_ID_SHOWN, id);
	} else if (is_systemd_unit(name)) {
		manager = user && user != slash ? "systemd_user" : "systemd";
		target = strchr(name, '\\') ? arena_printf(arena, "'%s'", name) : name;
	}
	attributes[ATTRIBUTE_QUOTA_MANAGER] = manager;
	attributes[ATTRIBUTE_QUOTA_TARGET] = text_clean_in(arena, target, ATTRIBUTE_MAX_BYTES);
}

/* The kernel counts a throttled thread as waiting on the run queue. It counts the cgroup's time
 * once for each CPU, however many threads were stopped there. */
static struct value wait_for_quota(struct value stopped, const struct value *figures,
				   double cpu_capacity_seconds)
{
	const struct value runq = figures[FIGURE_RUNQ_SECONDS];

	if (value_or_zero(stopped) == 0)
		return stopped;

	const double runnable_seconds = value_or_zero(figures[FIGURE_CPU_SECONDS]) + runq.number;
	const double threads_per_cpu = fmax(runnable_seconds / cpu_capacity_seconds, 1);

	return (struct value){ fmin(runq.number, stopped.number * threads_per_cpu), runq.quality };
}

void throttling_set_task(const struct throttling *throttling, struct task_sample *task,
			 double seconds, unsigned cpu_count, struct arena *arena)
{
	const struct quota_level *level = throttling->level;
	struct value *figures = task->figures;
	const double allowed_cpus = value_known(figures[FIGURE_ALLOWED_CPUS])
					    ? figures[FIGURE_ALLOWED_CPUS].number
					    : cpu_count;

	throttling_set_figures(throttling, figures);
	figures[FIGURE_THROTTLED_SECONDS] =
		wait_for_quota(throttling->seconds, figures, seconds * fmax(allowed_cpus, 1));
	if (!level)
		return;
	figures[FIGURE_QUOTA_BUSIEST_CPUS] = value_measured(level->busiest_cpus);
	if (throttling->hidden)
		return;
	figures[FIGURE_QUOTA_USED_CPUS] = value_measured(level->used_cpus);
	figures[FIGURE_QUOTA_PERIOD_US] = value_measured(level->quota.period_us);
	task->attributes[ATTRIBUTE_QUOTA_CGROUP] = arena_strdup(arena, level->cgroup);
	set_manager(level, task->attributes, arena);
}
