/* Encodes and decodes sample lines, each of which holds one snapshot. */
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "lines.h"

#define SAMPLE_MAX_TASKS 100000
#define SAMPLE_MAX_NOTES 32
#define NOTE_MAX_BYTES 255
#define USER_MAX_BYTES 256
#define TASK_MAX_READINGS 16384

/* Samples are good for two digits. The rest keep sums over many tasks and thresholds in place. */
#define ESTIMATE_DIGITS 4

/* Format 1 has this one figure among the task's own keys. Only the reason for its absence is
 * among the figures. */
#define RESIDENT_KEY "resident_bytes"

/* The positions in the array that holds a reading. */
enum {
	AT_GROUP,
	AT_ENABLED,
	AT_RUNNING,
	AT_COUNTS
};

static const char *const engines[] = { [ENGINE_TASK] = "task", [ENGINE_BPF] = "bpf" };

#define SUBJECT struct snapshot
static const struct json_member sample_members[] = {
	MEMBER("time_ns", U64, wall_time_ns),
	MEMBER("interval_ns", U64, interval_ns),
	CHOICE_MEMBER("engine", engine, engines, ENGINE_TASK),
	MEMBER("cgroups", FLAG, cgroups),
	MEMBER("threads", FLAG, threads),
	MEMBER("cpu_count", UNSIGNED, system.cpu_count),
	MEMBER("process_count", UNSIGNED, system.process_count),
	MEMBER("partial", FLAG, system.partial),
	MEMBER("busy_seconds", VALUE, system.busy_seconds),
	MEMBER("steal_share", VALUE, system.steal_share),
	MEMBER("thermal_events", VALUE, system.thermal_events),
	MEMBER("own_cpu_seconds", VALUE, cost.cpu_seconds),
	MEMBER("own_resident_bytes", VALUE, cost.resident_bytes),
	MEMBER("taxed_switches", VALUE, cost.instrumented_switches),
	MEMBER("switch_seconds", VALUE, cost.switch_seconds),
	{ 0 },
};
#undef SUBJECT

/* The members that seldom change come first and together, which compresses best. */
#define SUBJECT struct task_sample
static const struct json_member task_members[] = {
	MEMBER("pid", INT, id.pid),
	MEMBER("tid", INT, id.tid),
	MEMBER("start_ticks", U64, id.start_ticks),
	MEMBER("parent", INT, parent),
	MEMBER("uid", UNSIGNED, uid),
	TEXT_MEMBER("name", name, NAME_MAX_BYTES),
	TEXT_MEMBER("process_name", process_name, NAME_MAX_BYTES),
	TEXT_MEMBER("user", user, USER_MAX_BYTES),
	TEXT_MEMBER("command", command, COMMAND_MAX_BYTES),
	TEXT_MEMBER("cgroup", cgroup, CGROUP_MAX_BYTES),
	MEMBER("nice", INT, nice),
	MEMBER("threads", UNSIGNED, threads),
	MEMBER("launched", FLAG, launched),
	MEMBER("self", FLAG, self),
	MEMBER("state", LETTER, state),
	MEMBER("ran", FLAG, ran),
	MEMBER("exited", FLAG, exited),
	MEMBER("summed", UNSIGNED, summed),
	MEMBER("interval_ns", U64, interval_ns),
	MEMBER("unselected", FLAG, unselected),
	{ 0 },
};
#undef SUBJECT

static struct json_object *reading_encode(const struct reading *reading, const struct plan *plan)
{
	struct json_object *json = json_object_new_array();

	json_object_array_add(json, json_object_new_uint64(reading->group));
	json_object_array_add(json, json_object_new_uint64(reading->enabled_ns));
	json_object_array_add(json, json_object_new_uint64(reading->running_ns));
	for (size_t slot = 0; slot < plan->groups[reading->group].count; slot++)
		json_object_array_add(json, json_object_new_uint64(reading->counts[slot]));
	return json;
}

/* The digits of a product of doubles are noise, which does not compress. */
static struct value as_recorded(const struct value *figures, enum figure figure)
{
	struct value value = figures[figure];
	char text[32];

	if (value_known(value) && figure_info(figure)->flags & FROM_SAMPLES) {
		snprintf(text, sizeof(text), "%.*g", ESTIMATE_DIGITS, value.number);
		value.number = strtod(text, NULL);
	}
	return value;
}

static void figures_encode(struct json_object *json, const struct value *figures)
{
	struct json_object *object = json_object_new_object();

	for (enum figure figure = 0; figure < FIGURE_COUNT; figure++)
		if (figure != FIGURE_RESIDENT_BYTES || !value_known(figures[figure]))
			member_put_value(object, figure_info(figure)->name,
					 as_recorded(figures, figure));
	json_object_object_add(json, "figures", object);
}

static bool figures_decode(struct json_object *json, struct value *figures)
{
	struct json_object *object = json_object_object_get(json, "figures");

	for (enum figure figure = 0; figure < FIGURE_COUNT; figure++)
		if (!member_get_value(json_object_object_get(object, figure_info(figure)->name),
				      &figures[figure]))
			return false;
	return true;
}

static struct json_object *task_encode(const struct task_sample *task, const struct plan *plan)
{
	struct json_object *json = members_encode(task_members, task);
	const double resident_bytes = value_or_zero(task->figures[FIGURE_RESIDENT_BYTES]);

	if (resident_bytes > 0)
		json_object_object_add(json, RESIDENT_KEY,
				       json_object_new_uint64((uint64_t)resident_bytes));
	figures_encode(json, task->figures);
	for (enum attribute i = 0; i < ATTRIBUTE_COUNT; i++)
		if (task->attributes[i])
			json_object_object_add(json, attribute_info(i)->name,
					       json_object_new_string(task->attributes[i]));
	for (size_t i = 0; i < task->reading_count; i++)
		if (task->readings[i].group < plan->group_count)
			member_append(json, "readings", reading_encode(&task->readings[i], plan));
	return json;
}

static void add_figure(struct task_sample *rest, const struct task_sample *task, enum figure figure,
		       double factor)
{
	const struct value part = task->figures[figure];
	struct value *sum = &rest->figures[figure];

	if (!value_known(*sum))
		*sum = (struct value){ part.number * factor, part.quality };
	else if (value_known(part))
		*sum = (struct value){ sum->number + part.number * factor,
				       quality_worst(sum->quality, part.quality) };
}

static void add_reading(struct reading *sums, size_t *count, const struct reading *part,
			double factor)
{
	size_t at = 0;

	while (at < *count && sums[at].group != part->group)
		at++;
	*count += at == *count;
	sums[at].group = part->group;
	sums[at].enabled_ns += (uint64_t)(factor * (double)part->enabled_ns);
	sums[at].running_ns += (uint64_t)(factor * (double)part->running_ns);
	for (size_t slot = 0; slot < GROUP_MAX_EVENTS; slot++)
		sums[at].counts[slot] += (uint64_t)(factor * (double)part->counts[slot]);
}

/* Returns the tasks that match `filter`, and one nameless sum of the others that ran. The sum has
 * only what the machine's summary needs: CPU time and the readings of the always-on groups. */
static struct task_sample *select_tasks(const struct snapshot *snapshot,
					const struct task_filter *filter, size_t *count,
					struct arena *arena)
{
	const struct plan *plan = snapshot->plan;
	struct task_sample *kept = arena_alloc(arena, (snapshot->task_count + 1) * sizeof(*kept));
	struct reading *readings = arena_alloc(arena, (plan->group_count + 1) * sizeof(*readings));
	struct task_sample rest = task_sample_blank(QUALITY_UNSUPPORTED);

	*count = 0;
	for (size_t i = 0; i < snapshot->task_count; i++) {
		const struct task_sample *task = &snapshot->tasks[i];

		if (task_filter_matches(filter, task)) {
			kept[(*count)++] = *task;
			continue;
		}
		if (!task->ran)
			continue;

		/* Scale the task's amounts from its own interval to the snapshot's. */
		const double factor =
			task_sample_seconds(&rest, snapshot) / task_sample_seconds(task, snapshot);

		rest.ran = true;
		add_figure(&rest, task, FIGURE_CPU_SECONDS, factor);
		add_figure(&rest, task, FIGURE_COVERED_SECONDS, factor);
		for (size_t j = 0; j < task->reading_count; j++)
			if (task->readings[j].group < plan->group_count &&
			    plan->groups[task->readings[j].group].always_on)
				add_reading(readings, &rest.reading_count, &task->readings[j],
					    factor);
	}
	rest.name = "";
	rest.unselected = true;
	rest.readings = readings;
	if (rest.ran)
		kept[(*count)++] = rest;
	return kept;
}

static bool cgroup_has_task(const char *path, const struct task_sample *tasks, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (tasks[i].cgroup && cgroup_is_within(tasks[i].cgroup, path))
			return true;
	return false;
}

struct json_object *line_encode_sample(const struct snapshot *snapshot,
				       const struct task_filter *filter, struct value stalled_cpus)
{
	struct json_object *line = members_encode(sample_members, snapshot);
	struct arena arena = { 0 };
	size_t count;
	const struct task_sample *tasks = select_tasks(snapshot, filter, &count, &arena);

	/* This key identifies a sample line, so it is written even if it is 0. */
	json_object_object_add(line, "time_ns", json_object_new_uint64(snapshot->wall_time_ns));
	member_put_value(line, "stalled_cpus", stalled_cpus);
	for (size_t i = 0; i < snapshot->notes.count; i++) {
		member_append(line, "notes", json_object_new_string(snapshot->notes.list[i].text));
		member_append(line, "note_ids", json_object_new_string(snapshot->notes.list[i].id));
	}
	json_object_object_add(line, "tasks", json_object_new_array());
	for (size_t i = 0; i < count; i++)
		member_append(line, "tasks", task_encode(&tasks[i], snapshot->plan));
	for (size_t i = 0; i < snapshot->cgroup_count; i++) {
		const struct cgroup_sample *cgroup = &snapshot->cgroup_samples[i];

		if (task_filter_is_set(filter) && !cgroup_has_task(cgroup->path, tasks, count))
			continue;

		struct json_object *json = json_object_new_object();

		json_object_object_add(json, "path", json_object_new_string(cgroup->path));
		figures_encode(json, cgroup->figures);
		member_append(line, "cgroup_samples", json);
	}
	arena_free(&arena);
	return line;
}

/* Appends to `readings`, unless the group is ignored. Returns false if the reading is invalid. */
static bool reading_decode(struct json_object *json, const struct mapped_plan *mapped,
			   struct reading *readings, size_t *count)
{
	uint64_t numbers[AT_COUNTS + GROUP_MAX_EVENTS] = { 0 };
	const size_t length =
		json_object_is_type(json, json_type_array) ? json_object_array_length(json) : 0;

	if (length < AT_COUNTS || length > ARRAY_LENGTH(numbers))
		return false;
	for (size_t i = 0; i < length; i++)
		if (!member_get_count(json_object_array_get_idx(json, i), UINT64_MAX, &numbers[i]))
			return false;
	if (numbers[AT_GROUP] >= mapped->recorded_count)
		return false;
	if (mapped->groups[numbers[AT_GROUP]] == GROUP_IGNORED)
		return true;

	struct reading *reading = &readings[(*count)++];

	reading->group = (unsigned)mapped->groups[numbers[AT_GROUP]];
	reading->enabled_ns = numbers[AT_ENABLED];
	reading->running_ns = numbers[AT_RUNNING];
	for (size_t slot = 0; slot < GROUP_MAX_EVENTS; slot++)
		reading->counts[slot] = numbers[AT_COUNTS + slot];
	return length == AT_COUNTS + mapped->plan->groups[reading->group].count;
}

static bool task_decode(struct json_object *json, const struct mapped_plan *mapped,
			struct task_sample *task, struct arena *arena)
{
	struct json_object *resident = json_object_object_get(json, RESIDENT_KEY), *list;
	uint64_t resident_bytes = 0;
	size_t count;

	if (!members_decode(task_members, json, task, arena) || !task->name || task->id.pid < 0 ||
	    task->id.tid < 0 || !figures_decode(json, task->figures) ||
	    (resident && !member_get_count(resident, UINT64_MAX, &resident_bytes)) ||
	    !member_get_list(json, "readings", TASK_MAX_READINGS, &list, &count))
		return false;
	for (enum attribute i = 0; i < ATTRIBUTE_COUNT; i++) {
		struct json_object *text = json_object_object_get(json, attribute_info(i)->name);

		if (text &&
		    !(task->attributes[i] = member_get_text(text, ATTRIBUTE_MAX_BYTES, arena)))
			return false;
	}
	if (!task->user)
		task->user = "?";
	if (!task->summed && !task->unselected &&
	    task->figures[FIGURE_RESIDENT_BYTES].quality == QUALITY_UNSUPPORTED)
		task->figures[FIGURE_RESIDENT_BYTES] = value_measured((double)resident_bytes);

	struct reading *readings = count ? arena_alloc(arena, count * sizeof(*readings)) : NULL;

	task->readings = readings;
	for (size_t i = 0; i < count; i++)
		if (!reading_decode(json_object_array_get_idx(list, i), mapped, readings,
				    &task->reading_count))
			return false;
	return true;
}

/* Older recordings have no `note_ids`. The text without its digits then serves as the ID, because
 * the numbers in a note change from one sample to the next. */
static const char *note_id_from_text(const char *text, struct arena *arena)
{
	char *id = arena_alloc(arena, strlen(text) + 1), *end = id;

	for (; *text; text++)
		if (!isdigit((unsigned char)*text))
			*end++ = *text;
	return id;
}

static bool notes_decode(struct json_object *line, struct snapshot *snapshot)
{
	struct arena *arena = &snapshot->arena;
	struct json_object *texts, *ids;
	size_t count, id_count;

	if (!member_get_list(line, "notes", SAMPLE_MAX_NOTES, &texts, &count) ||
	    !member_get_list(line, "note_ids", SAMPLE_MAX_NOTES, &ids, &id_count))
		return false;
	for (size_t i = 0; i < count; i++) {
		const char *text =
			member_get_text(json_object_array_get_idx(texts, i), NOTE_MAX_BYTES, arena);

		if (!text)
			return false;

		const char *id = i < id_count ? member_get_text(json_object_array_get_idx(ids, i),
								NOTE_MAX_BYTES, arena)
					      : note_id_from_text(text, arena);

		if (!id)
			return false;
		notes_add(&snapshot->notes, arena, id, "%s", text);
	}
	return true;
}

static bool cgroups_decode(struct json_object *line, struct snapshot *snapshot)
{
	struct json_object *list;
	const char *last = "";
	size_t count;

	if (!member_get_list(line, "cgroup_samples", SAMPLE_MAX_TASKS, &list, &count))
		return false;
	for (size_t i = 0; i < count; i++) {
		struct json_object *json = json_object_array_get_idx(list, i);
		const char *path = member_get_text(json_object_object_get(json, "path"),
						   CGROUP_MAX_BYTES, &snapshot->arena);

		/* snapshot_find_cgroup() relies on their order. */
		if (!path || strcmp(last, path) >= 0 ||
		    !figures_decode(json, snapshot_add_cgroup(snapshot, path)->figures))
			return false;
		last = path;
	}
	return true;
}

struct snapshot *line_decode_sample(struct json_object *line, const struct mapped_plan *mapped,
				    struct error *err)
{
	struct json_object *tasks;
	size_t count;

	if (!mapped->plan || !member_get_list(line, "tasks", SIZE_MAX, &tasks, &count))
		return NULL;
	if (count > SAMPLE_MAX_TASKS) {
		error_set(err, -E2BIG, "a sample has more than %d tasks", SAMPLE_MAX_TASKS);
		return NULL;
	}

	struct snapshot *snapshot = snapshot_new(mapped->plan);
	bool valid = members_decode(sample_members, line, snapshot, &snapshot->arena) &&
		     snapshot->interval_ns > 0 && cgroups_decode(line, snapshot) &&
		     notes_decode(line, snapshot);

	snapshot->profile_quality = QUALITY_UNSUPPORTED;
	for (size_t i = 0; valid && i < count; i++)
		valid = task_decode(json_object_array_get_idx(tasks, i), mapped,
				    ARRAY_PUSH(snapshot->tasks, snapshot->task_count),
				    &snapshot->arena);
	if (valid)
		return snapshot;
	snapshot_release(snapshot);
	return NULL;
}

bool line_peek_sample(struct json_object *line, uint64_t *time_ns, struct value *stalled_cpus)
{
	return member_get_count(json_object_object_get(line, "time_ns"), INT64_MAX, time_ns) &&
	       member_get_value(json_object_object_get(line, "stalled_cpus"), stalled_cpus);
}
