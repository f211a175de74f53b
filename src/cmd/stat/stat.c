/* stalltop stat: counts a command or a process, and prints one page about it. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "run.h"
#include "stalltop/base/text.h"
#include "stalltop/cli/command.h"
#include "stalltop/cli/complain.h"
#include "stalltop/cli/follow.h"
#include "stalltop/cli/sink.h"
#include "stalltop/perf/pmu.h"
#include "stalltop/proc/file.h"
#include "stalltop/report/run_report.h"

/* What is not open yet is NULL or -1. */
struct study {
	const struct settings *settings;
	struct heritage heritage;
	struct catalog *catalog;
	struct model *model;
	const struct plan *plan;
	struct sink sink;
	int signals;
	char *subject;
	struct laps laps;
	int status; /* The command's, from its last run. */
	bool interrupted;
};

static char *describe_subject(const struct settings *settings)
{
	char name[NAME_MAX_BYTES] = "";
	char *raw;
	size_t length;
	FILE *out = xopen_memstream(&raw, &length);

	if (!settings->program) {
		file_read(name, sizeof(name), "/proc/%d/comm", (int)settings->filter.pids[0]);
		fprintf(out, "%s (PID %d)", name, (int)settings->filter.pids[0]);
	}
	for (size_t i = 0; settings->program && settings->program[i]; i++)
		fprintf(out, "%s%s", i > 0 ? " " : "", settings->program[i]);
	fclose(out);

	char *subject = text_clean(raw, COMMAND_MAX_BYTES);

	free(raw);
	return subject;
}

static const struct plan *make_plan(const struct study *study, struct error *err)
{
	const struct settings *settings = study->settings;
	struct perf_access access;
	struct plan_request request = {
		.machine = model_machine(study->model),
		.menu = model_menu(study->model),
		.access = &access,
		.counters = settings->counters,
		.spare_always_on = true,
	};

	if (settings->require_kernel)
		request.kernel_mode = KERNEL_MODE_REQUIRED;
	if (settings->user_only)
		request.kernel_mode = KERNEL_MODE_EXCLUDED;
	/* The report has every column. */
	for (size_t i = 0; i < request.menu->bundle_count; i++)
		request.events |= request.menu->bundles[i];
	perf_access_probe(&access);

	const struct plan *plan = plan_build(&request, err);

	if (!plan)
		settings_blame_counting(settings, err);
	return plan;
}

static int study_open(struct study *study, struct error *err)
{
	const struct settings *settings = study->settings;
	struct machine machine;

	heritage_note(&study->heritage);
	machine_identify(&machine);
	study->subject = describe_subject(settings);
	if (!(study->catalog = config_catalog(settings->config, err)) ||
	    !(study->model = settings_to_model(settings, study->catalog, &machine, err)) ||
	    !(study->plan = make_plan(study, err)) ||
	    sink_open_report(&study->sink, settings, err) < 0 ||
	    (study->signals = follow_prepare(err)) < 0)
		return err->code;
	return 0;
}

static void study_close(struct study *study)
{
	if (study->signals >= 0)
		close(study->signals);
	sink_close(&study->sink);
	laps_release(&study->laps);
	plan_release(study->plan);
	model_free(study->model);
	catalog_free(study->catalog);
	free(study->subject);
}

static struct stopwatch *start_watch(const struct study *study, pid_t pid, struct error *err)
{
	const struct stopwatch_options options = {
		.model = study->model,
		.plan = study->plan,
		.estimate = study->settings->estimate == ESTIMATE_AUTO,
		.pid = pid,
		.launched = study->settings->program != NULL,
	};

	return stopwatch_start(&options, err);
}

static void tick(void *watch)
{
	stopwatch_tick(watch);
}

static int count_process(struct study *study, struct error *err)
{
	struct stopwatch *watch = start_watch(study, study->settings->filter.pids[0], err);

	if (!watch)
		return err->code;
	follow_process(study->settings,
		       &(struct follower){ study->signals, STOPWATCH_TICK_MS, tick, watch });
	stopwatch_stop(watch);
	stopwatch_record(watch, &study->laps);
	stopwatch_free(watch);
	return 0;
}

static int count_command(struct study *study, struct error *err)
{
	struct child *child = child_prepare_with(study->settings->program, &study->heritage, err);

	if (!child)
		return err->code;

	struct stopwatch *watch = start_watch(study, child_pid(child), err);
	const int result = watch ? child_release(child, err) : err->code;

	if (watch && result == 0) {
		study->interrupted =
			follow_command(child, &(struct follower){ study->signals, STOPWATCH_TICK_MS,
								  tick, watch });
		stopwatch_stop(watch);
	}

	const int status = child_finish(child);

	study->status = watch ? status : EXIT_FAILURE;
	/* A run that was cut short would spoil the mean of those before it. */
	if (result == 0 && (study->laps.run_count == 0 || (status == 0 && !study->interrupted)))
		stopwatch_record(watch, &study->laps);
	stopwatch_free(watch);
	return result;
}

static int count_runs(struct study *study, struct error *err)
{
	const unsigned long wanted = study->settings->repeats > 0 ? study->settings->repeats : 1;
	unsigned long run = 0;
	int result = 0;

	while (run < wanted && result == 0 && study->status == 0 && !study->interrupted) {
		result = count_command(study, err);
		run++;
	}
	if (result == 0 && study->status == 0 && !study->interrupted)
		return 0;
	if (run > 1)
		laps_note(&study->laps, "Run %lu of %lu %s, with status %d, and is left out.", run,
			  wanted, study->interrupted ? "was interrupted" : "failed", study->status);
	else
		laps_note(&study->laps, "The command %s, with status %d%s.",
			  study->interrupted ? "was interrupted" : "failed", study->status,
			  wanted > 1 ? ", so it was not repeated" : "");
	return result;
}

static void note_missed_turns(struct study *study, const struct page_input *input)
{
	size_t missed = 0;

	for (size_t i = 0; i < study->plan->group_count; i++) {
		const struct value share = page_counted_pct(input, i);

		missed += value_known(share) && share.number == 0;
	}
	if (missed > 0)
		laps_note(
			&study->laps,
			"%zu of the %zu groups were never scheduled: the program ran too briefly for "
			"their turn, or another program holds the counters.",
			missed, study->plan->group_count);
}

static int report(struct study *study, struct error *err)
{
	struct page_input input = {
		.origin = "stat",
		.subject = study->subject,
		.model = study->model,
		.plan = study->plan,
		.runs = study->laps.runs,
		.run_count = study->laps.run_count,
		.attached = !study->settings->program,
		.failed = study->status != 0 || study->interrupted,
	};

	note_missed_turns(study, &input);
	input.notes = study->laps.notes;
	input.note_count = study->laps.note_count;
	(study->settings->format == OUTPUT_JSON ? page_write_json
						: page_write_text)(study->sink.stream, &input);
	if (input.failed)
		sink_spare_old_report(&study->sink);
	return sink_finish(&study->sink, -1, err);
}

static int run_stat(const struct settings *settings)
{
	struct study study = { .settings = settings, .signals = -1 };
	struct error err;

	if (follow_check_usage("stat", settings, &err) < 0)
		return complain(EXIT_USAGE, &err);
	if (study_open(&study, &err) < 0 ||
	    (settings->program ? count_runs(&study, &err) : count_process(&study, &err)) < 0)
		study.status = complain(study.status ? study.status : EXIT_FAILURE, &err);
	if (study.laps.run_count > 0 && report(&study, &err) < 0)
		study.status = complain(EXIT_FAILURE, &err);
	study_close(&study);
	return study.status;
}

const struct command stat_command = {
	.name = "stat",
	.usage = "stat [OPTION]... {-p PID | -- COMMAND [ARGUMENT]...}",
	.summary = "Counts one program, with its threads and children, and prints one page: time, "
		   "IPC, stalls, misses, a verdict and advice.",
	.option_groups = OPTIONS_STAT | OPTIONS_GENERAL,
	.formats = 1U << OUTPUT_TEXT | 1U << OUTPUT_JSON,
	.launches = true,
	.run = run_stat,
};
