#include "fixture.h"

#include <stdlib.h>
#include <string.h>

#define X86(maker, f, m) .vendor = (maker), .family = (f), .model = (m)
#define ONE_TYPE(...)                                                   \
	{                                                               \
		.core_type_count = 1, .core_types = { { __VA_ARGS__ } } \
	}

const struct machine skylake = ONE_TYPE(X86(VENDOR_INTEL, 6, 0x5e));
const struct machine icelake = ONE_TYPE(X86(VENDOR_INTEL, 6, 0x6a));
const struct machine zen2 = ONE_TYPE(X86(VENDOR_AMD, 0x17, 0x31));
const struct machine zen4 = ONE_TYPE(X86(VENDOR_AMD, 0x19, 0x11));
const struct machine neoverse_v2 =
	ONE_TYPE(.vendor = VENDOR_ARM, .implementer = 0x41, .part = 0xd4f);
const struct machine alderlake = {
	.core_type_count = 2,
	.core_types = { { X86(VENDOR_INTEL, 6, 0x97) },
			{ X86(VENDOR_INTEL, 6, 0x97), .atom = true } },
};

struct fixture fixture;

struct catalog *load_with(struct embedded_file replacement, struct error *err)
{
	struct embedded_file *files = NULL;
	size_t count = 0;
	bool replaced = false;

	for (const struct embedded_file *file = embedded_files; file->path; file++) {
		const bool same = strcmp(file->path, replacement.path) == 0;

		*ARRAY_PUSH(files, count) = same ? replacement : *file;
		replaced = replaced || same;
	}
	if (!replaced)
		*ARRAY_PUSH(files, count) = replacement;
	*ARRAY_PUSH(files, count) = (struct embedded_file){ 0 };

	struct catalog *catalog = catalog_load(files, NULL, err);

	free(files);
	return catalog;
}

static void start_snapshot(void)
{
	fixture.next = snapshot_new(fixture.plan);
	fixture.next->interval_ns = SECOND;
	fixture.next->engine = ENGINE_TASK;
}

void fixture_open_with(struct catalog *catalog, const struct machine *machine)
{
	struct error err;

	fixture.catalog = catalog ? catalog : catalog_load(embedded_files, NULL, &err);
	fixture.metrics = fixture.catalog ? metrics_new(fixture.catalog, machine, &err) : NULL;
	if (!fixture.metrics)
		fail_msg("%s", err.message);
	fixture.plan = plan_new();
	fixture.plan->counters = COUNTERS_HARDWARE;
	fixture.plan->kernel_mode = true;
	query_init(&fixture.query, fixture.catalog);
	fixture.analysis = analysis_new(fixture.metrics);
	analysis_keep_trends(fixture.analysis);
	start_snapshot();
}

static struct group_plan *plan_group(unsigned core_type, unsigned set, size_t first, size_t end)
{
	const struct event_set *events = &metrics_cpu_events(fixture.metrics)->sets[core_type][set];
	struct group_plan *group = ARRAY_PUSH(fixture.plan->groups, fixture.plan->group_count);

	*group = (struct group_plan){ core_type, set, .count = 1, .events = { events->events[0] } };
	for (size_t i = first; i < end && i < events->count; i++)
		group->events[group->count++] = events->events[i];
	return group;
}

void fixture_open(const struct machine *machine, size_t events)
{
	if (!fixture.metrics)
		fixture_open_with(NULL, machine);
	for (unsigned i = 0; i < machine->core_type_count; i++)
		plan_group(i, SET_MAIN, 1, events)->always_on = true;
}

void fixture_plan_rest(unsigned set, size_t first)
{
	plan_group(0, set, first, ALL_EVENTS);
}

int fixture_close(void **state)
{
	(void)state;
	table_free(fixture.table);
	analysis_free(fixture.analysis);
	snapshot_release(fixture.next);
	plan_release(fixture.plan);
	metrics_free(fixture.metrics);
	catalog_free(fixture.catalog);
	fixture = (struct fixture){ 0 };
	return 0;
}

struct task_sample *fixture_task(pid_t pid, const char *name, double cpu_seconds,
				 const struct reading *readings, size_t reading_count)
{
	struct task_sample task = task_sample_blank(QUALITY_UNSUPPORTED);

	task.id.pid = pid;
	task.name = name;
	task.user = "alice";
	task.ran = cpu_seconds > 0;
	task.readings = readings;
	task.reading_count = reading_count;
	task_sample_zero_amounts(&task);
	task.figures[FIGURE_CPU_SECONDS] = value_measured(cpu_seconds);
	task.figures[FIGURE_COVERED_SECONDS] = value_measured(cpu_seconds);
	snapshot_add_task(fixture.next, &task);
	return &fixture.next->tasks[fixture.next->task_count - 1];
}

struct task_sample *fixture_zen4_task(pid_t pid, const char *name, double cpu_seconds, double ipc,
				      double backend_share, double mpki)
{
	const double cycles = 3e9 * cpu_seconds, misses = cycles * ipc * mpki / 1000;
	const struct reading reading = {
		.enabled_ns = cpu_seconds * SECOND,
		.running_ns = cpu_seconds * SECOND,
		.counts = { cycles, cycles * ipc, 6 * cycles * backend_share, misses, 2 * misses },
	};

	return fixture_task(pid, name, cpu_seconds, &reading, 1);
}

const struct table *fixture_publish(void)
{
	query_apply(&fixture.query, fixture.analysis);
	analysis_advance(fixture.analysis, fixture.next);
	snapshot_release(fixture.next);
	start_snapshot();
	return fixture_requery();
}

const struct table *fixture_requery(void)
{
	query_apply(&fixture.query, fixture.analysis);

	const struct frame *frame = analysis_frame(fixture.analysis);

	table_free(fixture.table);
	return fixture.table = frame ? table_new(frame, &fixture.query) : NULL;
}

const struct column *fixture_column(const char *id)
{
	struct error err;
	const struct column *column = catalog_find_column(fixture.catalog, id, &err);

	if (!column)
		fail_msg("%s", err.message);
	return column;
}

struct cell fixture_row_cell(const struct row *row, const struct column *column)
{
	return frame_cell(fixture.table->frame, row->source, column);
}

struct cell fixture_cell(pid_t pid, const char *column)
{
	const struct table *table = fixture.table;

	for (size_t i = 0; i < table->row_count; i++)
		if (table->rows[i].source->id.task.pid == pid)
			return fixture_row_cell(&table->rows[i], fixture_column(column));
	fail_msg("no row for %d", (int)pid);
	return (struct cell){ 0 };
}

struct value fixture_value(pid_t pid, const char *column)
{
	return fixture_cell(pid, column).value;
}
