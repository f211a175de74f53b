/* The history of each row, and the rule by which it expires. */
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "builder.h"
#include "stalltop/base/clock.h"
#include "stalltop/record/playback.h"

#define MAX_TRENDS 32
#define MAX_EXITED 1000

/* Only tasks report their exit. Other rows end once they have missed this many refreshes. */
#define MAX_ABSENCES 1000

/* A verdict's hysteresis has settled after this many samples. */
#define WARM_UP_SAMPLES 16

/* Single precision is enough for a trend, and takes a third of the memory. */
struct __attribute__((packed)) packed_value {
	float number;
	unsigned char quality;
};

/* A row's counts in one interval. */
struct trend_point {
	struct counts counts;	      /* Without its arrays. */
	struct packed_value values[]; /* The figures, then the quantities. */
};

/* A copy of a row that outlives its snapshot. It owns the task's strings. */
struct exited_row {
	struct frame_row row;
	struct task_sample task;
	struct value values[]; /* The quantities, then the totals. */
};

struct row_history {
	struct row_id id;
	unsigned long seen; /* The last refresh whose frame had the row. */
	unsigned long used; /* The value of the history's `uses` when it was last used. */
	bool exited;
	struct verdict_result shown;
	struct verdict_result
		pending; /* The last interval's verdict, if it was not the one shown. */
	unsigned upheld; /* The intervals since the rule of the shown verdict last held. */
	struct limit_state limit;
	struct cumulative *totals;
	struct trend_point **points; /* TREND_POINTS slots, oldest first, or NULL. */
	size_t point_count;
	struct exited_row *last;
};

static int compare_with_entry(const void *id, const void *entry)
{
	return row_id_compare(id, &(*(struct row_history *const *)entry)->id);
}

static struct row_history *find(const struct history *history, const struct row_id *id)
{
	struct row_history **found = NULL;

	if (history->count > 0)
		found = bsearch(id, history->entries, history->count, ELEMENT_SIZE(found),
				compare_with_entry);
	return found ? *found : NULL;
}

static struct row_history *find_or_add(struct history *history, const struct frame_row *row)
{
	struct row_history *entry = find(history, &row->id);

	if (entry)
		return entry;
	entry = xcalloc(1, sizeof(*entry));
	*entry = (struct row_history){ row->id, history->refresh, .exited = row->exited };

	/* Rows come in order and PIDs mostly grow, so a new entry belongs near the end. */
	struct row_history **at = ARRAY_PUSH(history->entries, history->count);

	for (; at > history->entries && compare_with_entry(&row->id, at - 1) < 0; at--)
		at[0] = at[-1];
	return *at = entry;
}

static void drop_trend(struct row_history *entry)
{
	while (entry->point_count > 0)
		free(entry->points[--entry->point_count]);
	free(entry->points);
	entry->points = NULL;
}

static void drop_last(struct row_history *entry)
{
	if (!entry->last)
		return;
	free((char *)entry->last->task.name);
	free((char *)entry->last->task.process_name);
	free((char *)entry->last->task.user);
	free((char *)entry->last->task.command);
	free((char *)entry->last->task.cgroup);
	for (enum attribute i = 0; i < ATTRIBUTE_COUNT; i++)
		free((char *)entry->last->task.attributes[i]);
	free(entry->last);
	entry->last = NULL;
}

/* Drops what the next frame cannot use. The verdict is dropped as soon as the row misses a frame.
 * The totals are dropped when the row ends, and so is the trend unless the exited row is kept. */
static void expire(struct row_history *entry, unsigned long absences)
{
	const bool ended = entry->exited || (entry->id.kind != ROW_TASK && absences > MAX_ABSENCES);

	if (ended || absences > 0) {
		entry->shown = entry->pending = (struct verdict_result){ 0 };
		entry->limit = (struct limit_state){ 0 };
	}
	if (!ended)
		return;
	free(entry->totals);
	entry->totals = NULL;
	if (!entry->last)
		drop_trend(entry);
}

static void remove_empty(struct history *history)
{
	size_t kept = 0;

	for (size_t i = 0; i < history->count; i++) {
		struct row_history *entry = history->entries[i];

		if (entry->shown.verdict || entry->limit.shown || entry->totals || entry->points ||
		    entry->last)
			history->entries[kept++] = entry;
		else
			free(entry);
	}
	history->count = kept;
}

void history_start_refresh(struct history *history)
{
	for (size_t i = 0; i < history->count; i++)
		expire(history->entries[i], history->refresh - history->entries[i]->seen);
	remove_empty(history);
	history->refresh++;
}

void history_forget_exited(struct history *history)
{
	for (size_t i = 0; i < history->count; i++)
		drop_last(history->entries[i]);
}

/* `kinds` has a bit for each kind of row to forget. */
static void forget(struct history *history, unsigned kinds)
{
	for (size_t i = 0; i < history->count; i++) {
		struct row_history *entry = history->entries[i];

		if (!(kinds >> entry->id.kind & 1))
			continue;
		drop_last(entry);
		entry->exited = true;
		expire(entry, 0);
	}
	remove_empty(history);
}

void history_forget_groups(struct history *history)
{
	forget(history, 1U << ROW_CGROUP | 1U << ROW_CPU);
}

void history_forget_programs(struct history *history)
{
	forget(history, 1U << ROW_PROGRAM);
}

void history_forget_branches(struct history *history)
{
	forget(history, 1U << ROW_BRANCH);
}

void history_clear(struct history *history)
{
	forget(history, ~0U);
	free(history->entries);
	*history = (struct history){ 0 };
}

/* Evicts the least recently used trend, or exited row, if their number is at its limit. */
static void make_room(struct history *history, bool for_trend)
{
	struct row_history *oldest = NULL;
	size_t count = 0;

	for (size_t i = 0; i < history->count; i++) {
		struct row_history *entry = history->entries[i];

		if (for_trend ? !entry->points : !entry->last)
			continue;
		count++;
		if (!oldest || entry->used < oldest->used)
			oldest = entry;
	}
	if (oldest && count >= (for_trend ? MAX_TRENDS : MAX_EXITED))
		(for_trend ? drop_trend : drop_last)(oldest);
}

/* Applies hysteresis. A stronger verdict, or the lack of any, is shown at once, and so is an equal
 * one that samples give. Any other is shown only when two intervals in a row have disagreed with
 * the present one. */
static void advance_verdict(struct row_history *entry, struct verdict_result latest)
{
	const struct verdict *shown = entry->shown.verdict;
	const struct verdict_result pending = entry->pending;
	const bool at_once =
		!shown || !latest.verdict || latest.verdict == shown ||
		latest.verdict->strength > shown->strength ||
		(latest.stays && shown->flagged && latest.verdict->strength == shown->strength);

	if (!at_once && !pending.verdict) {
		entry->pending = latest;
	} else if (!at_once && pending.verdict->strength > latest.verdict->strength) {
		/* The two differ, but agree that the row is no worse than the stronger one. */
		entry->shown = pending;
		entry->pending = latest;
	} else {
		entry->shown = latest;
		entry->pending = (struct verdict_result){ 0 };
		entry->upheld = 0;
	}
}

/* Samples already span several intervals, so a verdict that rests on them needs no delay. It needs
 * a margin, or a row near the threshold would gain and lose it by chance. */
static void advance_within_margin(struct row_history *entry, const struct frame *frame,
				  struct verdict_result latest)
{
	const bool weaker =
		latest.verdict && latest.verdict->strength < entry->shown.verdict->strength;

	if ((latest.undecided || weaker) && entry->upheld < MAX_UPHELD &&
	    evaluator_upholds(frame->evaluator, &entry->shown)) {
		entry->upheld++;
		return;
	}
	entry->shown = latest;
	entry->upheld = 0;
}

void history_assess(struct history *history, struct frame *frame, struct frame_row *row)
{
	if (metrics_total_count(frame->metrics) > 0) {
		struct row_history *entry = find_or_add(history, row);

		if (!entry->totals)
			entry->totals = cumulative_new(frame->metrics);
		cumulative_advance(entry->totals, frame->metrics, &row->counts,
				   row->task ? &frame->arena : &frame->group_arena);
	}
	frame_judge(frame, row);

	struct row_history *entry = row->verdict_result.verdict || row->counts.limited_by.limit
					    ? find_or_add(history, row)
					    : find(history, &row->id);

	if (!entry)
		return;
	entry->seen = history->refresh;
	entry->exited = row->exited;
	if (entry->shown.stays)
		advance_within_margin(entry, frame, row->verdict_result);
	else
		advance_verdict(entry, row->verdict_result);
	row->verdict_result = entry->shown;
	limit_state_advance(&entry->limit, frame, row);
}

static const char *copy_text(const char *text)
{
	return text ? xstrdup(text) : NULL;
}

/* Copies `row`, but with the totals and the state of `final`. */
static struct exited_row *copy_exited(const struct metrics *metrics, const struct frame_row *row,
				      const struct frame_row *final)
{
	const size_t quantities = metrics_quantity_count(metrics),
		     totals = metrics_total_count(metrics);
	struct exited_row *copy =
		xcalloc(1, sizeof(*copy) + (quantities + totals) * sizeof(struct value));
	struct task_sample *task = &copy->task;
	struct counts *counts = &copy->row.counts;

	*task = *row->task;
	task->name = copy_text(task->name);
	task->process_name = copy_text(task->process_name);
	task->user = copy_text(task->user);
	task->command = copy_text(task->command);
	task->cgroup = copy_text(task->cgroup);
	for (enum attribute i = 0; i < ATTRIBUTE_COUNT; i++)
		task->attributes[i] = copy_text(task->attributes[i]);
	task->state = final->task->state;
	task->readings = NULL;
	task->reading_count = 0;

	copy->row = *row;
	copy->row.task = task;
	copy->row.name = task->name;
	copy->row.exited = task->exited = true;
	counts->figures = task->figures;
	counts->attributes = task->attributes;
	counts->pooled_quantities = NULL;
	counts->quantities =
		memcpy(copy->values, counts->quantities, quantities * sizeof(struct value));
	if (totals > 0)
		counts->totals = memcpy(&copy->values[quantities], final->counts.totals,
					totals * sizeof(struct value));
	return copy;
}

void history_keep_exited(struct history *history, const struct frame *frame,
			 const struct frame_row *row, const struct frame *previous)
{
	struct row_history *entry = find_or_add(history, row);

	/* A zombie is listed again in every snapshot. */
	if (entry->last)
		return;

	/* If the final interval holds little but the exit, the one before is more useful. */
	const struct frame_row *earlier = previous ? frame_find(previous, &row->id) : NULL;
	const bool use_earlier =
		earlier && !earlier->exited &&
		(!row->ran || (earlier->verdict_result.verdict && !row->verdict_result.verdict));

	make_room(history, false);
	entry->last = copy_exited(frame->metrics, use_earlier ? earlier : row, row);
	entry->used = ++history->uses;
}

void history_list_exited(const struct history *history, struct frame_rows *rows)
{
	for (size_t i = 0; i < history->count; i++)
		if (history->entries[i]->last)
			*ARRAY_PUSH(rows->list, rows->count) = history->entries[i]->last->row;
}

static struct trend_point *pack(const struct counts *counts, size_t value_count)
{
	struct trend_point *point =
		xcalloc(1, sizeof(*point) + value_count * sizeof(*point->values));

	point->counts = *counts;
	point->counts.figures = point->counts.quantities = point->counts.totals = NULL;
	point->counts.attributes = NULL;
	for (size_t i = 0; i < value_count; i++) {
		const struct value value = i < FIGURE_COUNT ? counts->figures[i]
							    : counts->quantities[i - FIGURE_COUNT];

		point->values[i] = (struct packed_value){ (float)fmin(value.number, FLT_MAX),
							  (unsigned char)value.quality };
	}
	return point;
}

static void add_point(struct row_history *entry, struct trend_point *point)
{
	double seconds = point->counts.seconds;

	for (size_t i = 0; i < entry->point_count; i++)
		seconds += entry->points[i]->counts.seconds;
	while (entry->point_count == TREND_POINTS ||
	       (entry->point_count > 0 &&
		seconds - entry->points[0]->counts.seconds >= TREND_SECONDS)) {
		seconds -= entry->points[0]->counts.seconds;
		free(entry->points[0]);
		memmove(entry->points, entry->points + 1,
			--entry->point_count * ELEMENT_SIZE(entry->points));
	}
	entry->points[entry->point_count++] = point;
}

void history_add_points(struct history *history, const struct frame *frame,
			const struct frame_row *const *wanted, size_t wanted_count)
{
	const size_t value_count = FIGURE_COUNT + metrics_quantity_count(frame->metrics);

	for (size_t i = 0; i < wanted_count; i++) {
		struct row_history *entry = find_or_add(history, wanted[i]);

		entry->used = ++history->uses;
		if (entry->points)
			continue;
		make_room(history, true);
		entry->points = xcalloc(TREND_POINTS, ELEMENT_SIZE(entry->points));
	}
	for (size_t i = 0; i < history->count; i++) {
		struct row_history *entry = history->entries[i];
		const struct frame_row *row = entry->points ? frame_find(frame, &entry->id) : NULL;

		/* A snapshot leaves out the tasks that slept. */
		if (entry->points && !entry->exited)
			add_point(entry, pack(&(row ? row : &frame->asleep)->counts, value_count));
	}
}

static void add_to_trend(struct trend *trend, const struct frame *frame, struct counts counts)
{
	evaluator_select(frame->evaluator, &counts);
	for (size_t i = 0; i < trend->column_count; i++) {
		const struct column *column = trend->columns[i];

		trend->values[i][trend->count] = evaluator_column(frame->evaluator, column);
		if (column->high_end)
			trend->high_ends[i] = fmax(trend->high_ends[i],
						   value_or_zero(evaluator_column(
							   frame->evaluator, column->high_end)));
	}
	trend->seconds[trend->count++] = counts.seconds;
}

void frame_trend(const struct frame *frame, const struct frame_row *row, struct trend *trend)
{
	const struct screen *screen = catalog_trend(metrics_catalog(frame->metrics));
	const struct column_list *list =
		frame->plan->counters == COUNTERS_HARDWARE ? &screen->hardware : &screen->software;
	const struct row_history *entry = find(frame->history, &row->id);
	const size_t value_count = FIGURE_COUNT + metrics_quantity_count(frame->metrics);
	struct value *values = xcalloc(value_count, sizeof(*values));

	trend->count = 0;
	memset(trend->high_ends, 0, sizeof(trend->high_ends));
	trend->column_count = MIN(list->count, TREND_MAX_COLUMNS);
	for (size_t i = 0; i < trend->column_count; i++)
		trend->columns[i] = list->columns[i];
	for (size_t i = 0; entry && i < entry->point_count; i++) {
		const struct trend_point *point = entry->points[i];
		struct counts counts = point->counts;

		for (size_t j = 0; j < value_count; j++)
			values[j] =
				(struct value){ point->values[j].number, point->values[j].quality };
		counts.figures = values;
		counts.quantities = values + FIGURE_COUNT;
		add_to_trend(trend, frame, counts);
	}
	if (trend->count == 0)
		add_to_trend(trend, frame, row->counts);
	free(values);
}

size_t analysis_warm_up_start(struct playback *playback, size_t index, uint64_t wall_time_ns)
{
	const uint64_t span_ns = TREND_SECONDS * NS_PER_S;
	const size_t earliest = index > TREND_POINTS ? index - TREND_POINTS : 0;
	size_t start = playback_find(playback, wall_time_ns > span_ns ? wall_time_ns - span_ns : 0);

	/* It can be out of range if the clock was changed during the recording. */
	if (start < earliest || start > index)
		start = earliest;
	return start > WARM_UP_SAMPLES ? start - WARM_UP_SAMPLES : 0;
}
