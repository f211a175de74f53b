/* -e: each event becomes a layer that defines it and a column over it. */
#ifndef STALLTOP_CLI_CONFIG_EVENTS_H
#define STALLTOP_CLI_CONFIG_EVENTS_H

#include "stalltop/cli/options.h"

#define EVENT_LAYER_PATH "-e"

/* Adds to a struct event_choices. Commas separate events, except between slashes. */
option_setter set_events;

/* Fails if an event is not valid, with a message that says where it was named. */
int events_add_layers(struct config *config, const struct settings *settings, struct error *err);

#endif
