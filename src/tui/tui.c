/* The event loop. It sleeps until a key, a snapshot, a signal, the child's exit or, while a
 * recording plays, its next sample. */
#include "stalltop/tui/tui.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "terminal.h"
#include "ui.h"

/* So that a flood of input cannot keep out signals and snapshots. */
#define MAX_KEYS_PER_FRAME 64

enum {
	WATCH_INPUT,
	WATCH_OUTPUT,
	WATCH_SIGNALS,
	WATCH_SOURCE,
	WATCH_CHILD,
	WATCH_COUNT
};

/* Returns whether more may be waiting inside curses, where poll() cannot see it. */
static bool take_keys(struct ui *ui)
{
	struct input input;

	for (int i = 0; i < MAX_KEYS_PER_FRAME; i++) {
		if (ui->quit || !input_read(&input))
			return false;
		ui_input(ui, input);
	}
	return true;
}

static int run_loop(struct ui *ui, const struct terminal *terminal,
		    const struct tui_options *options, struct error *err)
{
	struct pollfd watches[WATCH_COUNT] = {
		[WATCH_INPUT] = { .fd = STDIN_FILENO, .events = POLLIN },
		[WATCH_OUTPUT] = { .fd = STDOUT_FILENO }, /* Only for a hang-up. */
		[WATCH_SIGNALS] = { .fd = terminal->signal_fd, .events = POLLIN },
		[WATCH_SOURCE] = { .fd = -1, .events = POLLIN },
		[WATCH_CHILD] = { .fd = options->child ? child_fd(options->child) : -1,
				  .events = POLLIN },
	};
	unsigned long refreshes = 0;
	bool more_keys = false;

	while (!ui->quit) {
		ui_draw(ui);
		if (options->refreshes > 0 && refreshes >= options->refreshes)
			break;
		if (!options->playback)
			watches[WATCH_SOURCE].fd = ui->state.frozen ? -1 : options->source->fd;
		if (poll(watches, WATCH_COUNT, more_keys ? 0 : player_timeout_ms(&ui->player)) <
		    0) {
			if (errno == EINTR)
				continue;
			return error_set(err, -errno, "cannot wait for input: %s", strerror(errno));
		}

		const int ending =
			watches[WATCH_SIGNALS].revents ? terminal_take_signals(terminal) : 0;

		if (ending)
			return ending;
		if (watches[WATCH_OUTPUT].revents ||
		    (watches[WATCH_INPUT].revents && terminal_input_ended()) ||
		    (watches[WATCH_CHILD].revents && child_has_exited(options->child)))
			break;
		if (watches[WATCH_INPUT].revents || more_keys)
			more_keys = take_keys(ui);
		if (watches[WATCH_SOURCE].revents && !ui->state.frozen
			    ? view_state_refresh(&ui->state)
			    : player_tick(&ui->player))
			refreshes++;
	}
	return 0;
}

int tui_run(const struct tui_options *options, struct error *err)
{
	struct terminal terminal;
	struct ui ui;

	if (terminal_open(&terminal, err) < 0)
		return err->code;
	ui_init(&ui, options);

	const int status = run_loop(&ui, &terminal, options, err);

	ui_finish(&ui);
	terminal_close(&terminal);
	return status;
}
