/* A <counter> as an event. */
#ifndef STALLTOP_COMPAT_TIPTOP_RC_COUNTER_H
#define STALLTOP_COMPAT_TIPTOP_RC_COUNTER_H

#include "stalltop/model/event.h"
#include "xml.h"

/* Sets the event's type and config. Fails if the counter is wrong, or is for another CPU. */
int counter_read(const struct element *counter, const struct core_type *cpu, struct event *event,
		 struct error *err);

#endif
