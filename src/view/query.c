/* Translates a query into the scope of the analysis and the demand on the source. */
#include "layout.h"
#include "stalltop/base/clock.h"

void query_init(struct query *query, const struct catalog *catalog)
{
	*query = (struct query){
		.view = VIEW_PROCESSES,
		.screen = catalog_screen(catalog, 0),
		.sort = catalog_key_columns(catalog)->cpu_pct,
		.collection.interval_ns = INTERVAL_DEFAULT_S * NS_PER_S,
		.collection.kernel_mode = KERNEL_MODE_AUTO,
	};
}

struct task_filter query_filter(const struct query *query, const struct task_filter *filter)
{
	struct task_filter applied = *filter;

	applied.by_command |= query->commands;
	return applied;
}

static void demand_layout(const struct query *query, const struct analysis *analysis, bool hardware,
			  struct demand *demand)
{
	struct column_layout layout;

	layout_choose(&layout, analysis_metrics(analysis), query, query->view, hardware);
	for (size_t i = 0; i < layout.count; i++)
		analysis_demand_column(analysis, layout.columns[i], demand);
}

/* Whether a cgroup's row has a sum, such as resident memory, that needs the idle processes too. */
static bool sums_idle_processes(const struct query *query, const struct analysis *analysis)
{
	struct demand demand = { 0 };

	if (query->view != VIEW_CGROUPS)
		return false;
	demand_layout(query, analysis, true, &demand);
	demand_layout(query, analysis, false, &demand);
	analysis_demand_column(analysis, query->sort, &demand);
	return demand.figures & figures_summed(OVER_ROWS_PROCESS);
}

void query_apply(const struct query *query, struct analysis *analysis)
{
	const struct analysis_scope scope = {
		.view = query->view,
		.filter = query_filter(query, &query->filter),
		.keeps_exited = query->sticky,
		.hides_idle = !query->idle && sums_idle_processes(query, analysis),
		.selected = query->cursor.selected,
		.inspected = query->cursor.inspected,
	};

	analysis_set_scope(analysis, &scope);
}

void query_demand(const struct query *query, const struct analysis *analysis, struct demand *demand)
{
	const struct frame *frame = analysis_frame(analysis);
	const bool hardware = frame && frame->snapshot->plan->counters == COUNTERS_HARDWARE;

	analysis_demand(analysis, demand);
	demand->interval_ns = query->collection.interval_ns;
	demand->kernel_mode = query->collection.kernel_mode;
	demand->idle = (query->idle || query->cursor.follow) && query->view != VIEW_CPUS;
	demand->ancestors = query->tree && view_has_tasks(query->view);
	demand->cgroups |= query->collection.cgroups;
	demand->commands |= query->commands;
	demand->source_lines = query->cursor.source_lines;
	demand_layout(query, analysis, hardware, demand);
	/* Until the first snapshot, it is not known which of the screen's two forms will show. */
	if (!frame)
		demand_layout(query, analysis, true, demand);
	analysis_demand_column(analysis, query->sort, demand);
	if (query->sort->estimate)
		analysis_demand_column(analysis, query->sort->estimate, demand);
	demand->idle |= sums_idle_processes(query, analysis);
	demand->cgroup_samples = query->view == VIEW_CGROUPS
					 ? demand->figures & figures_with(OF_CGROUP)
					 : query->collection.cgroups && !demand->threads;
}
