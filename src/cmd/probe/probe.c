/* stalltop probe: times the caches and memory behind a progress bar, and prints the report. */
#include "probe.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "stalltop/cli/command.h"
#include "stalltop/cli/message.h"
#include "stalltop/cli/sink.h"

#define BAR_WIDTH 20 /* The line must not wrap, even in a narrow pane. */
#define ERASE_LINE "\r\033[K"

struct probe_options {
	double duration_s;
};

static void draw_bar(double share)
{
	char bar[BAR_WIDTH + 1] = "";

	memset(bar, '#', (size_t)(share * BAR_WIDTH));
	fprintf(stderr, "\rTiming [%-*s] %2d%%", BAR_WIDTH, bar, (int)(100 * share));
}

static void erase_bar(void)
{
	const ssize_t written = write(STDERR_FILENO, ERASE_LINE, sizeof(ERASE_LINE) - 1);

	(void)written; /* If the terminal has closed, there is nothing to erase. */
}

/* Raises the signal again, so that a shell loop that runs stalltop stops too. */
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

static int run_probe(const struct invocation *call)
{
	const struct probe_options *options = call->options;
	struct probe probe;
	struct sink sink;
	struct error err;

	/* The output is opened first, so that a bad path is reported before the wait. */
	int result = sink_open_report(&sink, call, &err);

	if (result == 0)
		result = measure(&probe, options->duration_s, &err);
	if (result == 0) {
		sink_write_report(&sink, call, probe_report(&probe));
		result = sink_finish(&sink, -1, &err);
	}
	sink_close(&sink);
	return result == 0 ? EXIT_SUCCESS : message_error(EXIT_FAILURE, &err);
}

static const struct option_spec probe_options[] = {
	{ "duration", 'd', "SECONDS", "take about this long, 10 by default",
	  OPTION_FIELD(struct probe_options, duration_s, option_parse_number), .preset = "10",
	  .min = 0.1, .max = 600 },
	{ 0 }
};

const struct command probe_command = {
	.name = "probe",
	.usage = "probe [OPTION]...",
	.summary = "Times this machine's caches and memory, and says what a miss costs.",
	.groups = {
		{ "Timing", probe_options, 0 },
	},
	.options_size = sizeof(struct probe_options),
	.formats = { [OUTPUT_TEXT] = true, [OUTPUT_JSON] = true },
	.run = run_probe,
};
