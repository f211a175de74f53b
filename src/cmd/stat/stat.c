/* stalltop stat: counts a command or a process, and prints one page about it. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "run.h"
#include "stalltop/base/text.h"
#include "stalltop/cli/command.h"
#include "stalltop/cli/counter_options.h"
#include "stalltop/cli/message.h"
#include "stalltop/cli/sink.h"
#include "stalltop/cli/target.h"
#include "stalltop/perf/pmu.h"
#include "stalltop/proc/task.h"
#include "stalltop/report/run_report.h"

struct stat_options {
	struct target_options target;
	struct counter_options counting;
	unsigned long repeats;
};

/* What is not open yet is NULL or -1. */
struct stat_cmd {
	const struct invocation *call;
	const struct stat_options *options;
	struct inherited_state inherited;
	struct metrics *metrics;
	const struct plan *plan;
	struct sink sink;
	int signals;
	char *subject;
	struct stat_results results;
	int status; /* The command's, from its last run. */
	bool interrupted;
};

static char *describe_subject(const struct invocation *call, pid_t pid)
{
	char name[NAME_MAX_BYTES] = "";
	char *raw;
	size_t length;
	FILE *out = xopen_memstream(&raw, &length);

	if (!call->program) {
		task_read(name, sizeof(name), pid, 0, "comm");
		fprintf(out, "%s (PID %d)", name, (int)pid);
	}
	for (size_t i = 0; call->program && call->program[i]; i++)
		fprintf(out, "%s%s", i > 0 ? " " : "", call->program[i]);
	fclose(out);

	char *subject = text_clean(raw, COMMAND_MAX_BYTES);

	free(raw);
	return subject;
}

static const struct plan *make_plan(const struct stat_cmd *cmd, struct error *err)
{
	const struct counter_options *counting = &cmd->options->counting;
	struct perf_access access;
	struct plan_request request = {
		.machine = metrics_machine(cmd->metrics),
		.cpu_events = metrics_cpu_events(cmd->metrics),
		.access = &access,
		.counters = counting->counters,
		.kernel_mode = counter_options_kernel_mode(counting),
		.exact_always_on = true,
	};

	/* The report has every column. */
	for (size_t i = 0; i < request.cpu_events->co_scheduled_count; i++)
		request.events |= request.cpu_events->co_scheduled[i];
	perf_access_probe(&access);

	const struct plan *plan = plan_build(&request, err);

	if (!plan)
		counter_options_blame(cmd->call, counting, err);
	return plan;
}

static int stat_cmd_open(struct stat_cmd *cmd, struct error *err)
{
	const struct invocation *call = cmd->call;
	struct machine machine;

	inherited_state_note(&cmd->inherited);
	machine_identify(&machine);
	cmd->subject = describe_subject(call, cmd->options->target.pid);
	if (!(cmd->metrics =
		      counter_options_metrics(call, &cmd->options->counting, &machine, err)) ||
	    !(cmd->plan = make_plan(cmd, err)) || sink_open_report(&cmd->sink, call, err) < 0 ||
	    (cmd->signals = target_prepare(err)) < 0)
		return err->code;
	return 0;
}

static void stat_cmd_close(struct stat_cmd *cmd)
{
	if (cmd->signals >= 0)
		close(cmd->signals);
	sink_close(&cmd->sink);
	free(cmd->results.runs);
	arena_free(&cmd->results.arena);
	plan_release(cmd->plan);
	metrics_free(cmd->metrics);
	free(cmd->subject);
}

static struct stat_run *start_watch(const struct stat_cmd *cmd, pid_t pid, struct error *err)
{
	const struct stat_run_options options = {
		.metrics = cmd->metrics,
		.plan = cmd->plan,
		.estimate = cmd->options->counting.estimate == ESTIMATE_AUTO,
		.pid = pid,
		.launched = cmd->call->program != NULL,
	};

	return stat_run_start(&options, err);
}

static void tick(void *watch)
{
	stat_run_tick(watch);
}

static int count_process(struct stat_cmd *cmd, struct error *err)
{
	struct stat_run *watch = start_watch(cmd, cmd->options->target.pid, err);

	if (!watch)
		return err->code;
	target_wait_for_process(
		&cmd->options->target,
		&(struct target_wait){ cmd->signals, STAT_RUN_TICK_MS, tick, watch });
	stat_run_stop(watch);
	stat_run_record(watch, &cmd->results);
	stat_run_free(watch);
	return 0;
}

static int count_command(struct stat_cmd *cmd, struct error *err)
{
	struct child *child = child_prepare_with(cmd->call->program, &cmd->inherited, err);

	if (!child)
		return err->code;

	struct stat_run *watch = start_watch(cmd, child_pid(child), err);
	const int result = watch ? child_release(child, err) : err->code;

	if (watch && result == 0) {
		cmd->interrupted = target_wait_for_child(
			child,
			&(struct target_wait){ cmd->signals, STAT_RUN_TICK_MS, tick, watch });
		stat_run_stop(watch);
	}

	const int status = child_finish(child);

	cmd->status = watch ? status : EXIT_FAILURE;
	/* A run that was cut short would spoil the mean of those before it. */
	if (result == 0 && (cmd->results.run_count == 0 || (status == 0 && !cmd->interrupted)))
		stat_run_record(watch, &cmd->results);
	stat_run_free(watch);
	return result;
}

static int count_runs(struct stat_cmd *cmd, struct error *err)
{
	const unsigned long wanted = cmd->options->repeats;
	unsigned long run = 0;
	int result = 0;

	while (run < wanted && result == 0 && cmd->status == 0 && !cmd->interrupted) {
		result = count_command(cmd, err);
		run++;
	}
	if (result == 0 && cmd->status == 0 && !cmd->interrupted)
		return 0;
	if (run > 1)
		notes_add(&cmd->results.notes, &cmd->results.arena, "run_left_out",
			  "Run %lu of %lu %s, with status %d, and is left out.", run, wanted,
			  cmd->interrupted ? "was interrupted" : "failed", cmd->status);
	else
		notes_add(&cmd->results.notes, &cmd->results.arena, "command_failed",
			  "The command %s, with status %d%s.",
			  cmd->interrupted ? "was interrupted" : "failed", cmd->status,
			  wanted > 1 ? ", so it was not repeated" : "");
	return result;
}

static void note_unscheduled_groups(struct stat_cmd *cmd, const struct run_input *input)
{
	size_t missed = 0;

	for (size_t i = 0; i < cmd->plan->group_count; i++) {
		const struct value share = run_counted_pct(input, i);

		missed += value_known(share) && share.number == 0;
	}
	if (missed > 0)
		notes_add(
			&cmd->results.notes, &cmd->results.arena, "never_scheduled",
			"%zu of the %zu groups were never scheduled: the program ran too briefly for "
			"their turn, or another program holds the counters.",
			missed, cmd->plan->group_count);
}

static int report(struct stat_cmd *cmd, struct error *err)
{
	struct run_input input = {
		.origin = "stat",
		.subject = cmd->subject,
		.metrics = cmd->metrics,
		.plan = cmd->plan,
		.runs = cmd->results.runs,
		.run_count = cmd->results.run_count,
		.attached = !cmd->call->program,
		.failed = cmd->status != 0 || cmd->interrupted,
	};

	note_unscheduled_groups(cmd, &input);
	input.notes = cmd->results.notes;
	sink_write_report(&cmd->sink, cmd->call, run_report(&input));
	if (input.failed)
		sink_spare_old_report(&cmd->sink);
	return sink_finish(&cmd->sink, -1, err);
}

static int check_usage(const struct invocation *call, struct error *err)
{
	if (target_check(call, err) < 0)
		return err->code;
	if (!call->program && invocation_find(call, "repeat"))
		return error_set(err, -EINVAL, "-r goes with a command after --, not with -p");
	return 0;
}

static int run_stat(const struct invocation *call)
{
	struct stat_cmd cmd = { .call = call, .options = call->options, .signals = -1 };
	struct error err;

	if (check_usage(call, &err) < 0)
		return message_error(EXIT_USAGE, &err);
	if (stat_cmd_open(&cmd, &err) < 0 ||
	    (call->program ? count_runs(&cmd, &err) : count_process(&cmd, &err)) < 0)
		cmd.status = message_error(cmd.status ? cmd.status : EXIT_FAILURE, &err);
	if (cmd.results.run_count > 0 && report(&cmd, &err) < 0)
		cmd.status = message_error(EXIT_FAILURE, &err);
	stat_cmd_close(&cmd);
	return cmd.status;
}

static const struct option_spec stat_options[] = {
	{ "repeat", 'r', "N", "run the command N times, and give the spread",
	  OPTION_FIELD(struct stat_options, repeats, option_parse_count), .preset = "1", .min = 1,
	  .max = 10000, .suits = invocation_has_program },
	{ 0 }
};

const struct command stat_command = {
	.name = "stat",
	.usage = "stat [OPTION]... {-p PID | -- COMMAND [ARGUMENT]...}",
	.summary = "Counts one program, with its threads and children, and prints one page: time, "
		   "IPC, stalls, misses, a verdict and advice.",
	.groups = {
		{ "Counting", target_options, offsetof(struct stat_options, target) },
		{ NULL, stat_options, 0 },
		{ NULL, counter_options, offsetof(struct stat_options, counting) },
		{ NULL, counter_threshold_options, offsetof(struct stat_options, counting) },
	},
	.options_size = sizeof(struct stat_options),
	.prepare = counter_options_check,
	.formats = { [OUTPUT_TEXT] = true, [OUTPUT_JSON] = true },
	.launches = true,
	.run = run_stat,
};
