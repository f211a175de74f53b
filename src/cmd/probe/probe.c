/* stalltop probe: times the caches and memory behind a progress bar, and prints the report. */
#include "probe.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "stalltop/cli/command.h"
#include "stalltop/cli/complain.h"
#include "stalltop/cli/sink.h"

#define USUAL_SECONDS 10
#define BAR_WIDTH 20 /* The line must not wrap, even in a narrow pane. */
#define ERASE_LINE "\r\033[K"

static void draw_bar(double share)
{
	char bar[BAR_WIDTH + 1] = "";

	memset(bar, '#', (size_t)(share * BAR_WIDTH));
	fprintf(stderr, "\rTiming [%-*s] %2d%%", BAR_WIDTH, bar, (int)(100 * share));
}

static void erase_bar(void)
{
	const ssize_t written = write(STDERR_FILENO, ERASE_LINE, sizeof(ERASE_LINE) - 1);

	(void)written; /* A terminal that has gone needs no tidying. */
}

/* Dying of the signal tells a shell's loop to stop too. */
static void erase_bar_and_die(int number)
{
	erase_bar();
	raise(number);
}

static void erase_bar_on(int number)
{
	const struct sigaction action = { .sa_handler = erase_bar_and_die,
					  .sa_flags = SA_RESETHAND };
	struct sigaction inherited;

	if (sigaction(number, NULL, &inherited) == 0 && inherited.sa_handler != SIG_IGN)
		sigaction(number, &action, NULL);
}

static int measure(struct probe *probe, double seconds, struct error *err)
{
	const char *terminal = getenv("TERM");

	if (!isatty(STDERR_FILENO) || (terminal && strcmp(terminal, "dumb") == 0))
		return probe_measure(probe, seconds, NULL, err);
	erase_bar_on(SIGINT);
	erase_bar_on(SIGTERM);
	draw_bar(0);

	const int result = probe_measure(probe, seconds, draw_bar, err);

	erase_bar();
	return result;
}

static int report(struct sink *sink, const struct settings *settings, struct error *err)
{
	struct probe probe;

	if (measure(&probe, settings->budget_s > 0 ? settings->budget_s : USUAL_SECONDS, err) < 0)
		return err->code;
	sink_write_report(sink, settings, probe_report(&probe));
	return sink_finish(sink, -1, err);
}

static int run_probe(const struct settings *settings)
{
	struct sink sink;
	struct error err;

	/* First, so that a mistake in the path costs no wait. */
	int result = sink_open_report(&sink, settings, &err);

	if (result == 0)
		result = report(&sink, settings, &err);
	sink_close(&sink);
	return result == 0 ? EXIT_SUCCESS : complain(EXIT_FAILURE, &err);
}

const struct command probe_command = {
	.name = "probe",
	.usage = "probe [OPTION]...",
	.summary = "Times this machine's caches and memory, and says what a miss costs.",
	.option_groups = OPTIONS_PROBE | OPTIONS_GENERAL,
	.formats = 1U << OUTPUT_TEXT | 1U << OUTPUT_JSON,
	.run = run_probe,
};
