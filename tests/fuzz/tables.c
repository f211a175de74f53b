/* Takes what was parsed on into evaluation and output. */
#include <math.h>

#include "fuzz.h"
#include "stalltop/base/clock.h"

#define DIAGNOSED_ROWS 2

const struct catalog *builtin_catalog(void)
{
	static const struct catalog *catalog;
	struct error err;

	if (!catalog)
		catalog = catalog_load(embedded_files, NULL, &err);
	REQUIRE(catalog, err.message);
	return catalog;
}

struct processor some_processor(const struct catalog *catalog, size_t choice)
{
	static const char *const names[] = { "icelake", "alderlake-p", "zen4", "neoverse-v2",
					     "skylake" };
	const char *name = names[choice % ARRAY_LENGTH(names)];
	struct processor processor;
	struct error err;

	/* A user's file may have spoilt that name. */
	if (processor_find(catalog, name, &processor, &err) < 0)
		REQUIRE(processor_find(builtin_catalog(), name, &processor, &err) == 0,
			err.message);
	return processor;
}

static void inspect_row(const struct frame *frame, const struct frame_row *row)
{
	const struct catalog *catalog = metrics_catalog(frame->metrics);
	const struct column *column;
	struct diagnosis diagnosis;
	struct trend trend;

	for (size_t i = 0; (column = catalog_column(catalog, i)); i++) {
		const struct cell cell = frame_cell(frame, row, column);
		char buffer[CELL_TEXT_SIZE];

		REQUIRE(!value_known(cell.value) || isfinite(cell.value.number), column->id);
		require_inert(cell_format(column, &cell, buffer));
	}
	frame_trend(frame, row, &trend);
	frame_diagnose(frame, row, &diagnosis);
	require_inert(diagnosis.sentence);
	for (size_t i = 0; i < diagnosis.advice.count; i++)
		require_inert(diagnosis.advice.list[i]);
	diagnosis_release(&diagnosis);
}

void show_table(const struct analysis *analysis, const struct query *query)
{
	const struct table *table = table_new(analysis_frame(analysis), query);
	struct demand demand;

	for (enum output_format format = 0; format < OUTPUT_FORMAT_COUNT; format++) {
		if (format == OUTPUT_PROMETHEUS)
			continue;
		output_ops(format)->write_table(capture_begin(), table, true);
		capture_end(format);
	}
	for (size_t i = 0; i < table->row_count && i < DIAGNOSED_ROWS; i++)
		inspect_row(table->frame, table->rows[i].source);
	query_demand(query, analysis, &demand);
	table_free(table);
}

static struct plan *plan_main_sets(const struct metrics *metrics)
{
	struct plan *plan = plan_new();

	plan->counters = COUNTERS_HARDWARE;
	for (unsigned type = 0; type < metrics_machine(metrics)->core_type_count; type++) {
		const struct event_set *set = &metrics_cpu_events(metrics)->sets[type][SET_MAIN];
		struct group_plan *group = ARRAY_PUSH(plan->groups, plan->group_count);

		*group = (struct group_plan){ type, SET_MAIN, .always_on = true };
		for (; group->count < set->count && group->count < GROUP_MAX_EVENTS; group->count++)
			group->events[group->count] = set->events[group->count];
	}
	return plan;
}

static struct snapshot *made_up_snapshot(const struct plan *plan)
{
	const struct reading reading = {
		.enabled_ns = NS_PER_S,
		.running_ns = NS_PER_S,
		.counts = { 3e9, 1e9, 9e9, 6e9, 4e7, 5e7, 1e6, 1e6, 1e6, 1e6 },
	};
	struct task_sample task = { .id.pid = 7,
				    .name = "busy",
				    .user = "alice",
				    .state = 'R',
				    .ran = true,
				    .readings = &reading,
				    .reading_count = 1 };
	struct snapshot *snapshot = snapshot_new(plan);

	snapshot->interval_ns = NS_PER_S;
	snapshot->engine = ENGINE_TASK;
	task.figures[FIGURE_CPU_SECONDS] = task.figures[FIGURE_COVERED_SECONDS] = value_measured(1);
	snapshot_add_task(snapshot, &task);
	return snapshot;
}

void show_made_up_tasks(const struct catalog *catalog, const struct machine *machine,
			const struct query *query)
{
	struct error err;
	struct metrics *metrics = metrics_new(catalog, machine, &err);

	if (!metrics) {
		require_reason(&err);
		return;
	}

	struct plan *plan = plan_main_sets(metrics);
	struct snapshot *snapshot = made_up_snapshot(plan);
	struct analysis *analysis = analysis_new(metrics);

	query_apply(query, analysis);
	analysis_advance(analysis, snapshot);
	show_table(analysis, query);
	analysis_free(analysis);
	snapshot_release(snapshot);
	plan_release(plan);
	metrics_free(metrics);
}
