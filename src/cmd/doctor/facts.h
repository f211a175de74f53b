/* What the doctor finds out about this machine, by trying wherever it can. It judges nothing. */
#ifndef STALLTOP_CMD_DOCTOR_FACTS_H
#define STALLTOP_CMD_DOCTOR_FACTS_H

#include "stalltop/metric/metrics.h"
#include "stalltop/perf/pmu.h"

#define NOT_TRIED (-1)

struct column_fact {
	const char *id;
	enum quality quality; /* Of its value for the doctor's own busy process. */
};

struct facts {
	struct machine machine;
	struct perf_access access;
	char microcode[24];	      /* Its version; empty if unknown. */
	const char *precise_sampling; /* "PEBS", "IBS", "Arm SPE" or NULL. */
	struct metrics *metrics;
	const struct plan *plan;
	const char *core_names[MACHINE_MAX_CORE_TYPES]; /* NULL where the events are generic. */
	unsigned spare_counters[MACHINE_MAX_CORE_TYPES];
	struct column_fact *columns; /* The figures among the default columns. */
	size_t column_count;
	int other_user_error;  /* The errno of counting another user's process, 0 or NOT_TRIED. */
	struct error bpf;      /* Why the BPF engine does not load. Its code is 0 if it does. */
	struct error estimate; /* Likewise for estimates without a PMU. */
	const char *container; /* "Docker"; NULL if there is no sign of one. */
	/* Whether the bounding set lets sudo or setcap grant each capability. */
	bool may_gain_perfmon, may_gain_sys_admin;
	bool own_pid_namespace;
	bool proc_hidden;
	unsigned long long descriptor_limit; /* The hard one. */
	const char *program_path;
	struct arena arena;
};

/* Keeps one CPU busy for a fraction of a second. Call facts_free() even after a failure. */
int facts_gather(struct facts *facts, const struct catalog *catalog, struct error *err);
void facts_free(struct facts *facts);

#endif
