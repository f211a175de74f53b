/* stalltop profile: samples a process or a command, and reports on its functions. */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "stalltop/base/child.h"
#include "stalltop/cli/command.h"
#include "stalltop/cli/complain.h"
#include "stalltop/cli/follow.h"
#include "stalltop/cli/sink.h"
#include "stalltop/perf/pmu.h"
#include "stalltop/profile/profiler.h"
#include "stalltop/report/profile_report.h"

/* Often, so that short-lived processes are still there to be asked for their files. */
#define DRAIN_MS 10

/* What is not open yet is NULL or -1. */
struct session {
	const struct settings *settings;
	struct child *child;
	struct catalog *catalog;
	struct model *model;
	struct profiler *profiler;
	struct sink sink;
	int signals;
};

static int open_profiler(struct session *session, struct error *err)
{
	const struct settings *settings = session->settings;
	struct perf_access access;

	perf_access_probe(&access);

	const struct plan_request request = {
		.machine = model_machine(session->model),
		.cpu_events = model_cpu_events(session->model),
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
	session->profiler = profiler_new(&(struct profiler_options){
		.machine = request.machine,
		.cpu_events = request.cpu_events,
		.hardware = plan->counters == COUNTERS_HARDWARE,
		.estimate = true,
		.kernel_mode = access.kernel_error == 0,
		.reach = session->child ? REACH_FROM_EXEC : REACH_DESCENDANTS,
	});
	plan_release(plan);
	return profiler_add_descendants(
		session->profiler,
		session->child ? child_pid(session->child) : settings->filter.pids[0], err);
}

/* Does all that can fail before the command runs. */
static int session_open(struct session *session, struct error *err)
{
	const struct settings *settings = session->settings;
	struct machine machine;

	if (settings->program && !(session->child = child_prepare(settings->program, false, err)))
		return err->code;
	machine_identify(&machine);
	if ((session->signals = follow_prepare(err)) < 0 ||
	    !(session->catalog = config_catalog(settings->config, err)) ||
	    !(session->model = model_new(session->catalog, &machine, err)) ||
	    open_profiler(session, err) < 0 || sink_open_report(&session->sink, settings, err) < 0)
		return err->code;
	return 0;
}

/* Returns the command's exit status, or 0 if there was no command. */
static int session_close(struct session *session)
{
	sink_close(&session->sink);
	profiler_free(session->profiler);
	model_free(session->model);
	catalog_free(session->catalog);
	if (session->signals >= 0)
		close(session->signals);
	return session->child ? child_finish(session->child) : EXIT_SUCCESS;
}

static void drain(void *profiler)
{
	profiler_drain(profiler);
}

static int write_report(struct session *session, struct error *err)
{
	const struct settings *settings = session->settings;
	const struct profile_request request = {
		.top = settings_function_limit(settings),
		.lines = true,
	};
	struct arena arena = { 0 };

	const struct profile *profile =
		profiler_report(session->profiler, request, session->signals, &arena, err);

	if (!profile)
		return err->code;
	sink_write_report(&session->sink, settings, profile_report(profile));
	arena_free(&arena);
	return 0;
}

static int run_profile(const struct settings *settings)
{
	struct session session = { .settings = settings, .signals = -1 };
	struct error err;

	if (follow_check_usage("profile", settings, &err) < 0)
		return complain(EXIT_USAGE, &err);
	if (session_open(&session, &err) < 0) {
		session_close(&session);
		return complain(EXIT_FAILURE, &err);
	}
	if (session.child && child_release(session.child, &err) < 0)
		return complain(session_close(&session), &err);

	const struct follower follower = { session.signals, DRAIN_MS, drain, session.profiler };

	if (session.child)
		follow_command(session.child, &follower);
	else
		follow_process(settings, &follower);

	if (write_report(&session, &err) < 0) {
		session_close(&session);
		return complain(EXIT_FAILURE, &err);
	}

	const int status = session.child ? child_finish(session.child) : EXIT_SUCCESS;

	session.child = NULL;
	if (status != EXIT_SUCCESS)
		sink_spare_old_report(&session.sink);

	const int result = sink_finish(&session.sink, -1, &err);

	session_close(&session);
	return result < 0 ? complain(EXIT_FAILURE, &err) : status;
}

const struct command profile_command = {
	.name = "profile",
	.usage = "profile [OPTION]... {-p PID | -- COMMAND [ARGUMENT]...}",
	.summary = "Lists the functions and source lines where the time goes, with their cache "
		   "misses, or without a PMU their estimated waits for memory.",
	.option_groups = OPTIONS_PROFILE | OPTIONS_GENERAL,
	.formats = 1U << OUTPUT_TEXT | 1U << OUTPUT_JSON,
	.launches = true,
	.run = run_profile,
};
