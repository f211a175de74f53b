/* Finds the processes of -p and --cgroup, and says which are measured and which are left out. */
#include "stalltop/cli/selection.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "stalltop/base/open_file.h"
#include "stalltop/base/text.h"
#include "stalltop/cli/message.h"
#include "stalltop/collect/collect.h"
#include "stalltop/perf/task_counters.h"
#include "stalltop/proc/cgroup.h"
#include "stalltop/proc/system.h"

/* For files, ring buffers, and threads that start before the events are open. */
#define SPARE_DESCRIPTORS 192

#define MAX_NAMES 3 /* In the subject. */

static const char *processes(size_t count)
{
	return count == 1 ? "process" : "processes";
}

/* Applies the table's own test, to all of the filter but its PIDs. */
static bool matches(const void *context, pid_t pid)
{
	const struct task_filter *filter = context;
	struct task_sample task = { .id.pid = filter->pid_count > 0 ? filter->pids[0] : pid };
	struct arena arena = { 0 };

	task.name = filter->name[0] ? task_name_in(&arena, pid, NAME_MAX_BYTES) : "";
	if (filter->cgroup[0])
		task.cgroup = cgroup_path_in(&arena, pid, CGROUP_MAX_BYTES);

	const bool matched = pid != getpid() && task_filter_matches(filter, &task);

	arena_free(&arena);
	return matched;
}

/* The caller frees the list. */
static struct ids list_matches(const struct task_filter *filter)
{
	struct ids found = { 0 };
	size_t count = filter->pid_count;
	pid_t *all = count > 0 ? NULL : task_list_processes(&count);
	const pid_t *pids = all ? all : filter->processes;

	for (size_t i = 0; i < count; i++)
		if (matches(filter, pids[i]))
			*ARRAY_PUSH(found.list, found.count) = pids[i];
	free(all);
	return found;
}

int selection_check_cgroup(const struct invocation *call, const struct task_filter *filter,
			   struct error *err)
{
	if (strlen(filter->cgroup) <= 1 || cgroup_exists(filter->cgroup))
		return 0;
	error_set(err, -ENOENT, "there is no cgroup '%s' (stalltop --view cgroups -i lists them)",
		  excerpt(filter->cgroup).text);
	return invocation_blame_file(call, "cgroup", err);
}

static int refuse_pid(pid_t pid, struct error *err)
{
	return error_set(err, -ESRCH, "there is no running process with PID %d", (int)pid);
}

static int refuse_empty(struct selection *selection, struct error *err)
{
	const struct task_filter *filter = &selection->filter;
	const char *place = "";

	if (filter->cgroup[0])
		place = arena_printf(&selection->arena, " in the cgroup '%s'",
				     excerpt(filter->cgroup).text);
	if (filter->name[0])
		return error_set(err, -ESRCH, "no running process%s has '%s' in its name%s", place,
				 excerpt(filter->name).text,
				 strlen(filter->name) > 15 ? " (the kernel keeps 15 bytes of it)"
							   : "");
	if (filter->pid_count == 0)
		return error_set(err, -ESRCH, "there is no process to measure%s", place);
	if (filter->pid_count == 1 && filter->processes[0] == getpid())
		return error_set(err, -EINVAL, "PID %d is stalltop itself", (int)getpid());
	if (place[0])
		return error_set(err, -ESRCH, "no process of -p is running%s", place);
	return refuse_pid(filter->pids[0], err);
}

static int busiest_first(const void *a, const void *b)
{
	const long long one = (*(struct member *const *)a)->charges.own[CHARGE_CPU_TICKS];
	const long long other = (*(struct member *const *)b)->charges.own[CHARGE_CPU_TICKS];

	return COMPARE(other, one);
}

static bool is_denied(pid_t pid)
{
	const struct group_target thread = { .tid = task_live_thread(pid), .cpu = -1 };

	return quality_after_open(-perf_access_try(thread)) == QUALITY_DENIED;
}

/* Whole processes are left out, so that every figure of a report is about the same ones. */
static void choose_measured(struct selection *selection, size_t descriptors)
{
	const struct members *members = &selection->members;
	const size_t limit = file_raise_limit(SIZE_MAX);
	struct member **running = NULL;
	size_t count = 0, used = SPARE_DESCRIPTORS;

	for (size_t i = 0; i < members->count; i++) {
		selection->unselected_children +=
			member_is_running(&members->list[i], MEMBER_UNSELECTED);
		if (member_is_running(&members->list[i], MEMBER_MEASURED))
			*ARRAY_PUSH(running, count) = &members->list[i];
	}
	ARRAY_SORT(running, count, busiest_first);
	for (size_t i = 0; i < count; i++) {
		const size_t needed = running[i]->threads * descriptors;

		if (running[i]->threads == 0 || (descriptors > 0 && is_denied(running[i]->pid))) {
			running[i]->role = MEMBER_LEFT_OUT;
			selection->denied++;
		} else if (needed > 0 && selection->measured > 0 && used + needed > limit) {
			running[i]->role = MEMBER_LEFT_OUT;
			selection->without_descriptors++;
		} else {
			used += needed;
			selection->measured++;
		}
	}
	free(running);
}

/* Returns the first few different names, with commas. */
static const char *join_names(struct arena *arena, struct ids pids)
{
	const char *names[MAX_NAMES], *joined = "";
	size_t count = 0;

	for (size_t i = 0; i < pids.count; i++) {
		const char *name = task_name_in(arena, pids.list[i], NAME_MAX_BYTES);
		bool seen = !name[0];

		for (size_t j = 0; j < count; j++)
			seen |= strcmp(names[j], name) == 0;
		if (seen)
			continue;
		if (count == MAX_NAMES)
			return arena_printf(arena, "%s and others", joined);
		joined = arena_printf(arena, "%s%s%s", joined, count > 0 ? ", " : "", name);
		names[count++] = name;
	}
	return joined;
}

static size_t count_left_out(const struct selection *selection)
{
	return selection->denied + selection->without_descriptors;
}

static const char *describe(struct selection *selection, struct ids matched)
{
	const struct task_filter *filter = &selection->filter;
	struct arena *arena = &selection->arena;
	const size_t all = selection->measured + count_left_out(selection);
	const char *what = join_names(arena, matched);
	const char *amount = arena_printf(arena, "%zu %s", all, processes(all));

	if (filter->pid_count == 0 && !filter->name[0])
		what = arena_printf(arena, "cgroup %s", filter->cgroup);
	else if (filter->cgroup[0])
		what = arena_printf(arena, "%s in cgroup %s", what, filter->cgroup);
	if (selection->measured > 0 && selection->measured < all)
		amount = arena_printf(arena, "%zu of %s", selection->measured, amount);
	if (filter->pid_count > 0 && matched.list[0] == matched.list[matched.count - 1])
		amount = arena_printf(arena, "PID %d%s%s", (int)matched.list[0],
				      all > 1 ? ", " : "", all > 1 ? amount : "");
	return arena_printf(arena, "%s%s(%s)", what, what[0] ? " " : "", amount);
}

int selection_open(struct selection *selection, const struct invocation *call,
		   const struct task_filter *filter, size_t descriptors, struct error *err)
{
	selection->filter = *filter;
	collect_resolve_filter(&selection->filter);
	for (size_t i = 0; i < filter->pid_count; i++)
		if (getpgid(filter->pids[i]) < 0 && errno == ESRCH)
			return refuse_pid(filter->pids[i], err);
	if (selection_check_cgroup(call, filter, err) < 0)
		return err->code;

	const struct ids matched = list_matches(&selection->filter);

	ARRAY_SORT(matched.list, matched.count, ids_compare);
	for (size_t i = 0; i < matched.count; i++)
		members_add(&selection->members, matched.list[i]);
	members_begin(&selection->members, matches, &selection->filter);
	choose_measured(selection, descriptors);
	if (matched.count > 0)
		selection->subject = describe(selection, matched);
	free(matched.list);
	if (selection->measured > 0)
		return 0;
	if (selection->denied == 0)
		return refuse_empty(selection, err);
	return error_set(err, -EACCES,
			 "measuring %s is denied: it takes the same user or root "
			 "(see stalltop doctor)",
			 selection->subject);
}

void selection_release(struct selection *selection)
{
	members_release(&selection->members);
	free(selection->latecomers.list);
	arena_free(&selection->arena);
}

/* A latecomer gets no events. It may be an orphan that has inherited them, and would count twice.
 * The search comes before the update, which then finds any that are children of members. */
void selection_find_latecomers(struct selection *selection)
{
	const struct ids matched = selection->filter.pid_count > 0
					   ? (struct ids){ 0 }
					   : list_matches(&selection->filter);
	struct ids *late = &selection->latecomers;
	const size_t known = late->count;

	members_update(&selection->members);
	for (size_t i = 0; i < matched.count; i++) {
		const pid_t pid = matched.list[i];
		const struct member *member = members_find(&selection->members, pid);

		if ((member && member->role != MEMBER_UNSELECTED) || getpgid(pid) < 0)
			continue;
		if (known == 0 || !bsearch(&pid, late->list, known, sizeof(pid), ids_compare))
			*ARRAY_PUSH(late->list, late->count) = pid;
	}
	ARRAY_SORT(late->list, late->count, ids_compare);
	free(matched.list);
}

/* Returns the measured processes' share of the CPU time of all that were selected. */
static struct value covered_pct(const struct selection *selection)
{
	const struct members *members = &selection->members;
	const long long measured = members->sums[MEMBER_MEASURED][CHARGE_CPU_TICKS];
	const long long all = measured + members->sums[MEMBER_LEFT_OUT][CHARGE_CPU_TICKS];

	if (count_left_out(selection) == 0)
		return value_measured(100);
	for (size_t i = 0; i < members->count; i++)
		if (members->list[i].threads == 0)
			return value_absent(QUALITY_DENIED);
	return all > 0 ? value_measured(100 * (double)measured / (double)all)
		       : value_absent(QUALITY_TOO_FEW);
}

static void note_left_out(struct selection *selection, const char *id, size_t count,
			  const char *reason)
{
	if (count > 0)
		notes_add(&selection->notes, &selection->arena, id, "Left out: %zu %s %s.", count,
			  processes(count), reason);
}

void selection_finish(struct selection *selection)
{
	selection_find_latecomers(selection);
	note_left_out(selection, "denied_processes", selection->denied,
		      "that only the same user or root may measure");
	note_left_out(selection, "descriptor_limit", selection->without_descriptors,
		      "for lack of file descriptors (ulimit -Hn)");

	const struct value covered = covered_pct(selection);

	if (count_left_out(selection) > 0 && value_known(covered))
		notes_add(&selection->notes, &selection->arena, "partial_coverage",
			  "The figures cover %.0f%% of the CPU time of the selected processes.",
			  covered.number);
	note_left_out(selection, "unselected_children", selection->unselected_children,
		      selection->filter.name[0] && !selection->filter.cgroup[0]
			      ? "with another name, started earlier by a selected one. A PID "
				"selects its descendants too"
			      : "outside the selection, started earlier by a selected one");
	if (selection->latecomers.count > 0)
		notes_add(&selection->notes, &selection->arena, "latecomers",
			  "At least %zu more %s came to match during the run. Only those that "
			  "descend from a measured process are included.",
			  selection->latecomers.count, processes(selection->latecomers.count));
}

void selection_report(struct report *report, const struct selection *selection)
{
	struct report *object = report_object(report, "selection");

	report_text(object, "name", NULL, report_nonempty(selection->filter.name));
	report_text(object, "cgroup", NULL, report_nonempty(selection->filter.cgroup));
	report_integer(object, "processes", NULL, (int64_t)selection->measured, true);
	report_integer(object, "left_out", NULL, (int64_t)count_left_out(selection), true);
	report_data(object, "covered_pct", covered_pct(selection));
}
