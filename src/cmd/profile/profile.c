/* stalltop profile: samples running processes or a command, and reports on their functions. */
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "stalltop/cli/command.h"
#include "stalltop/cli/message.h"
#include "stalltop/cli/sink.h"
#include "stalltop/cli/target.h"
#include "stalltop/perf/pmu.h"
#include "stalltop/profile/profiler.h"
#include "stalltop/report/profile_report.h"

/* Short, so that the mappings of a short-lived process are read before it exits. */
#define DRAIN_MS 10

struct profile_options {
	struct target_options target;
	unsigned long top;
};

/* What is not open yet is NULL or -1. */
struct profile_session {
	const struct invocation *call;
	const struct profile_options *options;
	struct child *child;
	struct selection selection; /* Unused if there is a child. */
	struct metrics *metrics;
	struct profiler *profiler;
	struct sink sink;
	int signals;
};

static int open_profiler(struct profile_session *session, struct error *err)
{
	struct perf_access access;

	perf_access_probe(&access);

	const struct plan_request request = {
		.machine = metrics_machine(session->metrics),
		.cpu_events = metrics_cpu_events(session->metrics),
		.access = &access,
	};
	const struct plan *plan = plan_build(&request, err);

	if (!plan)
		return err->code;
	if (plan->counters == COUNTERS_PROC) {
		error_set(err, -EACCES, "cannot sample: %s (see stalltop doctor)", plan->reason);
		plan_release(plan);
		return err->code;
	}

	const bool misses = plan_can_sample_misses(plan, request.cpu_events);

	session->profiler = profiler_new(&(struct profiler_options){
		.machine = request.machine,
		.cpu_events = request.cpu_events,
		.misses = misses,
		.estimate = true,
		.kernel_mode = access.kernel_error == 0,
		.from_exec = session->child != NULL,
	});

	/* Each thread has a timer on each CPU, and with a PMU an event for misses too. */
	const size_t descriptors = request.machine->cpu_count * (misses ? 2 : 1);

	plan_release(plan);
	if (!session->child &&
	    selection_open(&session->selection, session->call, &session->options->target.filter,
			   descriptors, err) < 0)
		return err->code;

	const struct ids threads = target_list_threads(
		session->child ? child_pid(session->child) : 0, &session->selection.members);
	const int result =
		threads.count > 0
			? profiler_add_threads(session->profiler, threads.list, threads.count, err)
			: error_set(err, -ESRCH, "%s has exited", session->selection.subject);

	free(threads.list);
	members_zero_sums(&session->selection.members);
	return result;
}

/* Does all that can fail before the command runs. */
static int open_all(struct profile_session *session, struct error *err)
{
	const struct invocation *call = session->call;
	struct machine machine;

	if (call->program && !(session->child = child_prepare(call->program, false, err)))
		return err->code;
	machine_identify(&machine);
	if ((session->signals = target_prepare(err)) < 0 ||
	    !(session->metrics = metrics_new(call->config.catalog, &machine, err)) ||
	    open_profiler(session, err) < 0 || sink_open_report(&session->sink, call, err) < 0)
		return err->code;
	return 0;
}

static void close_all(struct profile_session *session)
{
	sink_close(&session->sink);
	profiler_free(session->profiler);
	metrics_free(session->metrics);
	selection_release(&session->selection);
	if (session->signals >= 0)
		close(session->signals);
}

static void drain(void *profiler)
{
	profiler_drain(profiler);
}

static void write_report(struct profile_session *session, struct profile *profile,
			 struct arena *arena)
{
	const struct selection *selection = &session->selection;

	notes_add_all(&profile->notes, arena, &selection->notes);

	struct report *report =
		profile_report(profile, session->child ? target_command_line(session->call, arena)
						       : selection->subject);

	if (!session->child)
		selection_report(report, selection);
	sink_write_report(&session->sink, session->call, report);
}

/* Samples until the target ends, and writes the report into the sink. */
static int sample(struct profile_session *session, struct error *err)
{
	const struct target_wait wait = { session->signals, DRAIN_MS, drain, session->profiler };
	const struct profile_request request = {
		.top = target_function_limit(session->call, session->options->top),
		.lines = true,
	};
	struct arena arena = { 0 };

	if (session->child) {
		target_wait_for_child(session->child, &wait);
	} else {
		target_wait_for_processes(&session->selection, session->options->target.duration_s,
					  &wait);
		selection_finish(&session->selection);
	}

	struct profile *profile =
		profiler_report(session->profiler, request, session->signals, &arena, err);

	if (profile)
		write_report(session, profile, &arena);
	arena_free(&arena);
	return profile ? 0 : err->code;
}

static int run_profile(const struct invocation *call)
{
	struct profile_session session = { .call = call, .options = call->options, .signals = -1 };
	struct error err;

	if (target_check(call, &err) < 0)
		return message_error(EXIT_USAGE, &err);

	int result = open_all(&session, &err);

	if (result == 0 && session.child && child_release(session.child, &err) < 0) {
		close_all(&session);
		return message_error(child_finish(session.child), &err);
	}
	if (result == 0)
		result = sample(&session, &err);

	const int status = session.child ? child_finish(session.child) : EXIT_SUCCESS;

	if (result == 0 && status != EXIT_SUCCESS)
		sink_spare_old_report(&session.sink);
	if (result == 0)
		result = sink_finish(&session.sink, -1, &err);
	close_all(&session);
	return result < 0 ? message_error(EXIT_FAILURE, &err) : status;
}

static const struct option_spec profile_options[] = {
	{ "top", 0, "N", "only the first N functions; in text, 20 by default",
	  OPTION_FIELD(struct profile_options, top, option_parse_count), .min = 1, .max = INT_MAX },
	{ 0 }
};

const struct command profile_command = {
	.name = "profile",
	.usage = "profile [OPTION]... {-p LIST | --cgroup PATH | -- COMMAND...}",
	.summary = "Lists the functions and source lines where the time goes, with their cache "
		   "misses, or without a PMU their estimated stalls on them.",
	.groups = {
		{ "Sampling", target_options, offsetof(struct profile_options, target) },
		{ NULL, profile_options, 0 },
	},
	.options_size = sizeof(struct profile_options),
	.formats = { [OUTPUT_TEXT] = true, [OUTPUT_JSON] = true },
	.launches = true,
	.run = run_profile,
};
