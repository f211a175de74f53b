/* Parses the text that names an event, in CPU files, in [events] and after -e. */
#ifndef STALLTOP_METRIC_EVENT_SPEC_H
#define STALLTOP_METRIC_EVENT_SPEC_H

#include "stalltop/base/memory.h"
#include "stalltop/model/user_event.h"

/* `spec` is a generic name as perf spells it ("cycles", "cache-misses", "dTLB-load-misses"), or a
 * raw code in hexadecimal: "0x1a2", "r1a2", "0x4c2 config1=0x8". */
int event_parse(struct event *event, const char *name, const char *spec, struct error *err);

/* Like event_parse(), but also accepts the forms that only sysfs can resolve, and checks just their
 * syntax. The strings go to `arena`, apart from `name`, which must outlive the event. */
int user_event_parse(struct user_event *event, const char *name, const char *spec,
		     struct arena *arena, struct error *err);

#endif
