/* Builds the rows that are not tasks: CPUs, and cgroups as sums of their tasks. */
#include <stdlib.h>
#include <string.h>

#include "builder.h"
#include "stalltop/base/text.h"

/* The last component of `path` as clean text: a systemd unit without its escapes, a container as
 * "docker 1a2b3c4d5e6f", a pod as "pod 1a2b3c4d". The root is "/". The caller frees it. */
char *cgroup_short_name(const char *path);

#define HEX_DIGITS "0123456789abcdef"
#define CONTAINER_ID_DIGITS 64
#define CONTAINER_ID_SHOWN 12 /* As by docker ps. */
#define POD_ID_MIN_LENGTH 32  /* A static pod has a hash, and the others a UUID. */
#define POD_ID_SHOWN 8

/* The text before a container's ID. Under the systemd driver it is part of the same component,
 * and under the cgroupfs driver it may be the parent. The first match is used. */
static const struct {
	const char *prefix, *runtime;
} runtimes[] = {
	{ "/docker-", "docker" },
	{ "/docker/", "docker" },
	{ ":docker:", "docker" },
	{ "/moby/", "docker" },
	{ "/cri-containerd-", "containerd" },
	{ ":cri-containerd:", "containerd" },
	{ "/nerdctl-", "containerd" },
	{ "/k8s.io/", "containerd" },
	{ "/default/", "containerd" },
	{ "/crio-", "cri-o" },
	{ "/crio-conmon-", "conmon" },
	{ "/libpod-", "podman" },
	{ "/libpod-conmon-", "conmon" },
	{ "/", "container" },
};

/* Where `suffix` starts, if the text from `start` to `end` ends with it. Otherwise `end`. */
static const char *without_suffix(const char *start, const char *end, const char *suffix)
{
	const size_t length = strlen(suffix);

	return (size_t)(end - start) >= length && memcmp(end - length, suffix, length) == 0
		       ? end - length
		       : end;
}

static char *container_name(const char *path)
{
	const char *end = without_suffix(path, strchr(path, '\0'), ".scope");

	if (end - path < CONTAINER_ID_DIGITS)
		return NULL;

	const char *id = end - CONTAINER_ID_DIGITS;

	if (strspn(id, HEX_DIGITS) != CONTAINER_ID_DIGITS)
		return NULL;
	for (size_t i = 0; i < ARRAY_LENGTH(runtimes); i++)
		if (without_suffix(path, id, runtimes[i].prefix) != id)
			return xasprintf("%s %.*s", runtimes[i].runtime, CONTAINER_ID_SHOWN, id);
	return NULL;
}

/* "podUID", or "kubepods-burstable-podUID.slice" with underscores in the UID. */
static char *pod_name(const char *component)
{
	const char *end = without_suffix(component, strchr(component, '\0'), ".slice");

	for (const char *pod = component; (pod = strstr(pod, "pod")); pod++) {
		const char *id = pod + strlen("pod");

		if ((pod == component || pod[-1] == '-') && end - id >= POD_ID_MIN_LENGTH &&
		    id + strspn(id, HEX_DIGITS "-_") == end)
			return xasprintf("pod %.*s", POD_ID_SHOWN, id);
	}
	return NULL;
}

/* systemd writes a byte that a unit's name may not hold as \xNN. */
static char *unit_name(const char *component)
{
	char *raw = xstrdup(component);
	char *out = raw;

	for (const char *in = component; *in; in++) {
		const bool escape = strncmp(in, "\\x", 2) == 0 && strspn(in + 2, HEX_DIGITS) >= 2;
		const long byte = escape ? strtol((char[]){ in[2], in[3], '\0' }, NULL, 16) : 0;

		*out++ = (char)(byte ? byte : *in);
		in += byte ? 3 : 0;
	}
	*out = '\0';

	char *name = text_clean(raw, CGROUP_MAX_BYTES);

	free(raw);
	return name;
}

char *cgroup_short_name(const char *path)
{
	const char *slash = strrchr(path, '/');
	const char *component = slash && slash[1] ? slash + 1 : path;
	char *name = container_name(path);

	if (!name)
		name = pod_name(component);
	return name ? name : unit_name(component);
}

struct cgroup_member {
	const char *path; /* Empty in the root, so that every component follows a slash. */
	const struct frame_row *row;
	unsigned processes; /* What it adds to the count of processes. */
};

static const char *core_type_name(const struct metrics *metrics, unsigned index)
{
	const struct machine *machine = metrics_machine(metrics);
	const struct core_type *core = &machine->core_types[index];
	const char *design = metrics_core_name(metrics, index);

	if (machine->core_type_count == 1)
		return design;
	if (core->vendor == VENDOR_INTEL)
		return core->atom ? "E-core" : "P-core";
	return design ? design : core->pmu;
}

static void add_cpu(struct frame *frame, const struct cpu_sample *cpu)
{
	const double seconds = task_sample_seconds(&cpu->activity, frame->snapshot);

	*ARRAY_PUSH(frame->groups.list, frame->groups.count) = (struct frame_row){
		.id = { .kind = ROW_CPU, .key = cpu->number },
		.name = cpu->activity.name,
		.counts = normalizer_read(frame->normalizer, &cpu->activity, seconds,
					  &frame->group_arena),
		.ran = cpu->activity.ran,
		.cpu = { cpu->node, core_type_name(frame->metrics, cpu->core_type) },
	};
}

static bool is_within(const struct cgroup_member *member, const char *path, size_t length)
{
	return strncmp(member->path, path, length) == 0 &&
	       (member->path[length] == '\0' || member->path[length] == '/');
}

/* Returns a copy of `sums` that also has the figures from the cgroup's own files. */
static const struct value *with_own_figures(struct frame *frame, const char *path,
					    const struct value *sums)
{
	const struct cgroup_sample *cgroup = snapshot_find_cgroup(frame->snapshot, path);
	struct value *figures = arena_alloc(&frame->group_arena, FIGURE_COUNT * sizeof(*figures));

	for (enum figure figure = 0; figure < FIGURE_COUNT; figure++) {
		figures[figure] = sums[figure];
		if (figure_info(figure)->flags & OF_CGROUP)
			figures[figure] =
				cgroup ? cgroup->figures[figure] : value_absent(QUALITY_PENDING);
	}
	return figures;
}

/* Adds the cgroup that the first `length` bytes of every member's path name, and those below it.
 * The length of a path bounds the recursion. */
static void add_cgroup(struct frame *frame, const struct cgroup_member *members, size_t count,
		       size_t length, uint64_t parent_key)
{
	const char *path =
		length > 0 ? arena_printf(&frame->group_arena, "%.*s", (int)length, members->path)
			   : "/";
	char *name = cgroup_short_name(path);
	struct frame_row row = {
		.id = { .kind = ROW_CGROUP, .key = text_hash(TEXT_HASH_START, path) },
		.name = arena_strdup(&frame->group_arena, name),
		.cgroup = { .path = path, .parent_key = parent_key },
	};

	free(name);
	frame_sum_start(frame);
	for (size_t i = 0; i < count; i++) {
		const struct frame_row *member = members[i].row;

		frame_sum_add(frame, member);
		row.ran |= member->ran;
		row.cgroup.processes += members[i].processes;
		/* Without the idle processes, a sum of memory would be too small. */
		if (frame->snapshot->idle)
			aggregate_add_process(frame->sum, member->task);
	}
	row.counts = frame_sum_finish(frame);
	row.counts.figures = with_own_figures(frame, path, row.counts.figures);
	*ARRAY_PUSH(frame->groups.list, frame->groups.count) = row;

	for (size_t first = 0, end = 1; first < count; first = end++) {
		const char *below = members[first].path;

		if (below[length] == '\0')
			continue;

		const size_t child_length = length + 1 + strcspn(below + length + 1, "/");

		while (end < count && is_within(&members[end], below, child_length))
			end++;
		add_cgroup(frame, &members[first], end - first, child_length, row.id.key);
	}
}

static int compare_paths(const void *a, const void *b)
{
	const struct cgroup_member *first = a, *second = b;

	return cgroup_compare_paths(first->path, second->path);
}

static const char *below_root(const char *path)
{
	return path && path[0] == '/' && path[1] ? path : "";
}

static unsigned processes_of(const struct task_sample *task, const struct analysis_scope *scope)
{
	if (task->summed)
		return task->summed;
	return task->ran || !scope->hides_idle || task_filter_names(&scope->filter, &task->id);
}

static void add_cgroups(struct frame *frame, const struct analysis_scope *scope)
{
	const struct task_filter *filter = &scope->filter;
	struct cgroup_member *members = NULL;
	size_t count = 0;

	for (size_t i = 0; i < frame->tasks.count; i++) {
		const struct frame_row *row = &frame->tasks.list[i];

		if ((row->ran || !row->exited) && task_filter_matches(filter, row->task))
			*ARRAY_PUSH(members, count) =
				(struct cgroup_member){ below_root(row->task->cgroup), row,
							processes_of(row->task, scope) };
	}
	if (count > 0) {
		qsort(members, count, sizeof(*members), compare_paths);
		add_cgroup(frame, members, count, strlen(below_root(filter->cgroup)), 0);
	}
	free(members);
}

void frame_add_groups(struct frame *frame, const struct analysis_scope *scope)
{
	for (size_t i = 0; i < frame->snapshot->cpu_count; i++)
		add_cpu(frame, &frame->snapshot->cpus[i]);
	if (frame->view == VIEW_CGROUPS)
		add_cgroups(frame, scope);
	frame_rows_sort(&frame->groups);
}
