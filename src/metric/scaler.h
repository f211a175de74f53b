/* Derives a task's quantities on one core type from its readings of that type's groups. */
#ifndef STALLTOP_METRIC_SCALER_H
#define STALLTOP_METRIC_SCALER_H

#include "binding.h"
#include "stalltop/model/snapshot.h"

struct scaler;

/* Of the always-on group. */
struct scaler_times {
	double enabled_seconds, running_seconds;
};

/* It lives in `arena`. The metrics and the plan must outlive it. */
struct scaler *scaler_new(struct arena *arena, const struct metrics *metrics,
			  const struct plan *plan, unsigned core_type);

/* QUALITY_MEASURED if the plan has the events for the quantity; otherwise why not. */
enum quality scaler_availability(const struct scaler *scaler, size_t quantity);

/* Fills `quantities`, unless the time enabled is 0: then the task did not run on this type. */
struct scaler_times scaler_read(struct scaler *scaler, const struct task_sample *task,
				struct value *quantities);

#endif
