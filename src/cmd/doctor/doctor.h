/* The facts that the doctor gathers about this machine, and the reports that it makes of them. */
#ifndef STALLTOP_CMD_DOCTOR_DOCTOR_H
#define STALLTOP_CMD_DOCTOR_DOCTOR_H

#include "stalltop/perf/switch_cost.h"
#include "stalltop/report/report.h"
#include "verify/verify.h"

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
	struct switch_cost switch_cost;
	const char *core_names[MACHINE_MAX_CORE_TYPES]; /* NULL where the events are generic. */
	bool counts_memory_stalls;
	struct column_fact *columns; /* The numeric default columns. */
	size_t column_count;
	int other_user_error;  /* The errno of counting another user's process, 0 or NOT_TRIED. */
	struct error bpf;      /* Why the BPF engine does not load. Its code is 0 if it does. */
	struct error estimate; /* Why estimates do not work. Its code is 0 if they do. */
	const char *container; /* "Docker"; NULL if there is no sign of one. */
	/* Whether the bounding set lets sudo or setcap grant each capability. */
	bool may_gain_perfmon, may_gain_sys_admin;
	bool own_pid_namespace;
	bool proc_hidden;
	unsigned long long descriptor_limit; /* The hard limit. */
	const char *program_path;
	struct arena arena;
};

struct report *doctor_report(const struct facts *facts);

/* Without hardware counters, the verification is empty. */
struct report *verify_report(const struct facts *facts, const struct verification *verification);

#endif
