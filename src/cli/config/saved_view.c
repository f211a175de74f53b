#include "stalltop/cli/config/saved_view.h"

#include "stalltop/base/clock.h"

const char *aspect_option(enum aspect aspect)
{
	static const char *const names[ASPECT_COUNT] = {
		[ASPECT_VIEW] = "view",
		[ASPECT_SCREEN] = "screen",
		[ASPECT_COLUMNS] = "columns",
		[ASPECT_SORT] = "sort",
		[ASPECT_REVERSE] = "reverse",
		[ASPECT_DELAY] = "delay",
		[ASPECT_THEME] = "theme",
		[ASPECT_TREE] = "tree",
		[ASPECT_IDLE] = "idle",
		[ASPECT_STICKY] = "sticky",
		[ASPECT_COMMAND_LINES] = "command-lines",
		[ASPECT_USER_COLUMN] = "user-column",
		[ASPECT_CPU_MIN] = "cpu-min",
	};

	return names[aspect];
}

static const char *answer(bool yes)
{
	return yes ? "yes" : "no";
}

static const char *extend(struct arena *arena, const char *list, const char *word)
{
	return arena_printf(arena, "%s%s%s", list, list[0] ? " " : "", word);
}

struct saved_view saved_view_of_query(struct arena *arena, const struct query *query,
				      const char *theme)
{
	const char *columns = "";

	for (size_t i = 0; i < query->column_count; i++)
		columns = extend(arena, columns, query->columns[i]->id);
	return (struct saved_view){ {
		[ASPECT_VIEW] = view_kind_name(query->view),
		[ASPECT_SCREEN] = arena_strdup(arena, query->screen->id),
		[ASPECT_COLUMNS] = columns,
		[ASPECT_SORT] = arena_strdup(arena, query->sort->id),
		[ASPECT_REVERSE] = answer(query->reverse),
		[ASPECT_DELAY] =
			arena_printf(arena, "%.10g", (double)query->interval_ns / (double)NS_PER_S),
		[ASPECT_THEME] = arena_strdup(arena, theme),
		[ASPECT_TREE] = answer(query->tree),
		[ASPECT_IDLE] = answer(query->idle),
		[ASPECT_STICKY] = answer(query->sticky),
		[ASPECT_COMMAND_LINES] = answer(query->commands),
		[ASPECT_USER_COLUMN] = query->user_column == USER_COLUMN_HIDDEN
					       ? SAVED_VIEW_USER_HIDDEN
					       : answer(query->user_column == USER_COLUMN_SHOWN),
		[ASPECT_CPU_MIN] = arena_printf(arena, "%.10g", query->idle_below_pct),
	} };
}
