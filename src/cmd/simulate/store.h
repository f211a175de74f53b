/* Adds names and counts to a simulation. */
#ifndef STALLTOP_CMD_SIMULATE_STORE_H
#define STALLTOP_CMD_SIMULATE_STORE_H

#include "simulation.h"

#define STORE_MAX_NAME_BYTES 2048

/* Where counts belong. The names come from store_name(). */
struct sim_location {
	const char *file, *function;
	uint64_t line;
};

/* Returns a sanitised copy that lives as long as the simulation. Equal names get the same address.
 */
const char *store_name(struct simulation *simulation, const char *raw);

/* Adds to a line, its function and the totals. Fails past the limits on their number and size. */
int store_add(struct simulation *simulation, const struct sim_location *location,
	      const struct sim_counts *counts, struct error *err);

#endif
