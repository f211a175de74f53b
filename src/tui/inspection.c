/* Copies what the detail pane shows of a row out of each frame. */
#include "inspection.h"

static void copy_cells(struct inspection *inspection, const struct frame *frame,
		       const struct frame_row *row)
{
	size_t count = 0;

	while (catalog_column(inspection->catalog, count))
		count++;
	inspection->cells = arena_alloc(&inspection->arena, count * sizeof(struct cell));
	for (size_t i = 0; i < count; i++) {
		struct cell *cell = &inspection->cells[i];

		*cell = frame_cell(frame, row, catalog_column(inspection->catalog, i));
		cell->text = arena_strdup(&inspection->arena, cell->text);
	}
}

void inspection_take(struct inspection *inspection, const struct frame *frame,
		     const struct frame_row *row)
{
	inspection_release(inspection);
	inspection->kind = row->id.kind;
	inspection->row = row->id;
	inspection->id = row->id.task;
	inspection->summed = row->task ? row->task->summed : 0;
	inspection->presence = row->exited ? PRESENCE_EXITED : PRESENCE_LIVE;
	inspection->low_ipc = row->low_ipc;
	inspection->catalog = metrics_catalog(frame->metrics);
	inspection->snapshot = snapshot_retain(frame->snapshot);
	copy_cells(inspection, frame, row);
	frame_diagnose(frame, row, &inspection->diagnosis);
	frame_trend(frame, row, &inspection->trend);
}

void inspection_update(struct inspection *inspection, const struct frame *frame)
{
	const struct frame_row *row = frame_find(frame, &inspection->row);

	if (!inspection->snapshot || inspection->presence == PRESENCE_EXITED)
		return;
	/* The interval in which a task exits says less than the last whole one. */
	if (!row)
		inspection->presence = PRESENCE_MISSING;
	else if (row->exited)
		inspection->presence = PRESENCE_EXITED;
	else
		inspection_take(inspection, frame, row);
}

void inspection_release(struct inspection *inspection)
{
	if (!inspection->snapshot)
		return;
	snapshot_release(inspection->snapshot);
	diagnosis_release(&inspection->diagnosis);
	arena_free(&inspection->arena);
	*inspection = (struct inspection){ 0 };
}

bool inspection_has_pending(const struct inspection *inspection)
{
	const struct diagnosis *diagnosis = &inspection->diagnosis;
	const struct column *verdict = catalog_key_columns(inspection->catalog)->verdict;
	bool pending = inspection_cell(inspection, verdict)->value.quality == QUALITY_PENDING;

	for (size_t i = 0; i < diagnosis->node_count; i++)
		pending |= diagnosis->nodes[i].share.quality == QUALITY_PENDING;
	for (size_t i = 0; i < diagnosis->cache_level_count; i++)
		pending |= diagnosis->levels[i].mpki.quality == QUALITY_PENDING;
	return pending;
}
