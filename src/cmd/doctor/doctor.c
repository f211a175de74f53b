/* stalltop doctor: gathers facts about this machine, by trying each thing instead of inferring it,
 * and prints what the checks make of them. */
#include "doctor.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "stalltop/base/clock.h"
#include "stalltop/base/kernel.h"
#include "stalltop/base/text.h"
#include "stalltop/cli/command.h"
#include "stalltop/cli/message.h"
#include "stalltop/cli/sink.h"
#include "stalltop/collect/collect.h"
#include "stalltop/estimate/observer.h"
#include "stalltop/metric/event_choice.h"
#include "stalltop/proc/file.h"
#include "stalltop/proc/io.h"
#include "stalltop/proc/system.h"
#include "stalltop/proc/task.h"
#include "stalltop/view/view.h"

#define TRIAL_INTERVAL_NS (200 * NS_PER_MS)
#define SPINS_PER_POLL 100000

struct doctor_options {
	bool verify;
};

/* Tries to count another user's process. Capabilities do not show whether that is allowed,
 * because they may be those of a user namespace. */
static int try_other_user(void)
{
	size_t count;
	pid_t *pids = proc_list_pids(&count);
	int error = NOT_TRIED;

	for (size_t i = 0; i < count && error == NOT_TRIED; i++) {
		uid_t owner;

		if (!proc_find_owner(pids[i], &owner) || owner == getuid())
			continue;
		error = perf_access_try((struct group_target){ .tid = pids[i], .cpu = -1 });
		if (error == ESRCH)
			error = NOT_TRIED;
	}
	free(pids);
	return error;
}

static const char *find_container(void)
{
	if (getenv("KUBERNETES_SERVICE_HOST"))
		return "Kubernetes";
	if (access("/run/.containerenv", F_OK) == 0)
		return "Podman";
	return access("/.dockerenv", F_OK) == 0 ? "Docker" : NULL;
}

static void detect_environment(struct facts *facts)
{
	struct rlimit descriptors = { 0 };
	char path[PATH_MAX];

	getrlimit(RLIMIT_NOFILE, &descriptors);
	facts->descriptor_limit = descriptors.rlim_max;
	facts->other_user_error = facts->access.user_error ? NOT_TRIED : try_other_user();
	facts->container = find_container();
	facts->may_gain_perfmon = prctl(PR_CAPBSET_READ, CAP_PERFMON) == 1;
	facts->may_gain_sys_admin = prctl(PR_CAPBSET_READ, CAP_SYS_ADMIN) == 1;
	facts->own_pid_namespace = proc_in_pid_namespace();
	facts->proc_hidden = proc_hides_users();
	facts->program_path = PACKAGE;
	if (task_readlink(path, sizeof(path), TASK_SELF, "exe") > 0 && access(path, F_OK) == 0)
		facts->program_path = text_clean_in(&facts->arena, path, PATH_MAX);
}

static void read_microcode(struct facts *facts)
{
	char cpuinfo[4096] = "";

	proc_read_cpuinfo(cpuinfo, sizeof(cpuinfo));

	const char *version = file_find_value(cpuinfo, "microcode");

	if (version)
		snprintf(facts->microcode, sizeof(facts->microcode), "0x%llx",
			 strtoull(version, NULL, 0));
}

static const char *find_precise_sampling(const struct machine *machine)
{
	const struct core_type *core = &machine->core_types[0];

	if (core->vendor == VENDOR_INTEL &&
	    file_read_integer(0, PMU_DIR "/%s/caps/max_precise", core->pmu) > 0)
		return "PEBS";
	if (io_is_readable(PMU_DIR "/ibs_op"))
		return "IBS";
	return io_is_readable(PMU_DIR "/arm_spe_0") ? "Arm SPE" : NULL;
}

static void note_columns(struct facts *facts, const struct table *table)
{
	const bool hardware = table->snapshot->plan->counters == COUNTERS_HARDWARE;
	const bool estimated = facts->estimate.code == 0 &&
			       table->snapshot->plan->counters != COUNTERS_PROC &&
			       !metrics_count_memory_stalls(table->metrics, table->snapshot->plan);

	for (size_t i = 0; table->row_count > 0 && i < table->column_count; i++) {
		const struct column *column = table->columns[i];
		enum quality quality = table->rows[0].cells[i].value.quality;
		struct needs needs = { 0 };

		metrics_column_needs(table->metrics, column, &needs);

		const bool sampled = needs.figures & figures_with(FROM_SAMPLES);

		/* With a PMU, counts replace the estimates, so those are not missing. */
		if (hardware && sampled && !estimated)
			continue;
		/* stalltop does not sample itself, so its own row cannot show that they work. */
		if (estimated &&
		    (sampled || (!hardware && column == table->frame->keys->wasted_cpu_pct)))
			quality = QUALITY_ESTIMATED;
		/* Numeric columns that sort in ascending order are IDs, such as the PID. */
		if (column->type == COLUMN_NUMBER && !column->ascending)
			*ARRAY_PUSH(facts->columns, facts->column_count) = (struct column_fact){
				.id = arena_strdup(&facts->arena, column->id),
				.quality = quality,
			};
	}
}

/* Runs one interval of the live table, so that the doctor and the table cannot disagree. */
static int watch_self(struct facts *facts, struct error *err)
{
	const struct metrics *metrics = facts->metrics;
	const struct collect_options options = { .machine = metrics_machine(metrics),
						 .cpu_events = metrics_cpu_events(metrics) };
	struct query query;
	struct demand demand;

	query_init(&query, metrics_catalog(metrics));
	query.for_scripts = true;
	query.collection.interval_ns = TRIAL_INTERVAL_NS;
	query.filter = (struct task_filter){ .pids = { getpid() }, .pid_count = 1 };

	struct analysis *analysis = analysis_new(metrics);

	query_apply(&query, analysis);
	query_demand(&query, analysis, &demand);

	struct source *source = collect_open(&options, &demand, err);

	if (source) {
		const struct snapshot *snapshot;

		/* Stay busy until the interval ends, so that there is something to count. */
		while (!(snapshot = source->take(source)))
			for (volatile unsigned spin = 0; spin < SPINS_PER_POLL; spin++)
				continue;

		struct table *table = table_new(analysis_advance(analysis, snapshot), &query);

		facts->plan = plan_retain(snapshot->plan);
		note_columns(facts, table);
		table_free(table);
		snapshot_release(snapshot);
		while (!source->close(source))
			continue;
	}
	analysis_free(analysis);
	return facts->plan ? 0 : err->code;
}

/* Keeps one CPU busy for a fraction of a second. */
static int facts_gather(struct facts *facts, const struct catalog *catalog, struct error *err)
{
	machine_identify(&facts->machine);
	perf_access_probe(&facts->access);
	detect_environment(facts);
	if (collect_try_bpf(&facts->bpf) == 0)
		facts->bpf.code = 0;
	if (observer_check(&facts->machine, &facts->estimate) == 0)
		facts->estimate.code = 0;
	read_microcode(facts);
	facts->precise_sampling = find_precise_sampling(&facts->machine);
	facts->metrics = metrics_new(catalog, &facts->machine, err);
	if (!facts->metrics || watch_self(facts, err) < 0)
		return err->code;
	facts->switch_cost = switch_cost_measure(&facts->machine, facts->plan);
	for (unsigned i = 0; i < facts->machine.core_type_count; i++)
		facts->core_names[i] = metrics_core_name(facts->metrics, i);
	facts->counts_memory_stalls = metrics_count_memory_stalls(facts->metrics, facts->plan);
	return 0;
}

/* Runs the workloads and prints what they showed. Returns the exit status. */
static int verify(const struct facts *facts, const struct invocation *call)
{
	struct verification verification = { .metrics = facts->metrics, .plan = facts->plan };
	struct error err;
	int status;

	if (facts->plan->counters == COUNTERS_HARDWARE &&
	    (verification_measure(&verification, &err) < 0 ||
	     verification_judge(&verification, &err) < 0))
		status = message_error(EXIT_FAILURE, &err);
	else
		status = sink_deliver_report(call, verify_report(facts, &verification));
	if (status == EXIT_SUCCESS && !verification.passed) {
		error_set(&err, -EIO, "not verified: %s",
			  verification_summary(&verification, &verification.arena));
		status = message_error(EXIT_FAILURE, &err);
	}
	arena_free(&verification.arena);
	return status;
}

static int run_doctor(const struct invocation *call)
{
	const struct doctor_options *options = call->options;
	struct facts facts = { 0 };
	struct error err;
	int status;

	if (facts_gather(&facts, call->config.catalog, &err) < 0)
		status = message_error(EXIT_FAILURE, &err);
	else if (options->verify)
		status = verify(&facts, call);
	else
		status = sink_deliver_report(call, doctor_report(&facts));
	plan_release(facts.plan);
	metrics_free(facts.metrics);
	free(facts.columns);
	arena_free(&facts.arena);
	return status;
}

static const struct option_spec doctor_options[] = {
	{ "verify", 0, NULL, "test each hardware event on workloads with known behaviour",
	  OPTION_FIELD(struct doctor_options, verify, option_parse_flag) },
	{ 0 }
};

const struct command doctor_command = {
	.name = "doctor",
	.usage = "doctor [OPTION]...",
	.summary = "Says what can be measured here, why not the rest, and the fix.",
	.groups = {
		{ "Checking", doctor_options, 0 },
	},
	.options_size = sizeof(struct doctor_options),
	.formats = { [OUTPUT_TEXT] = true, [OUTPUT_JSON] = true },
	.run = run_doctor,
};
