/* Takes over the terminal, runs the event loop, and restores the terminal. The loop sleeps until a
 * key, a snapshot, a signal, the child's exit or the next sample of a replay. */
#include "stalltop/tui/tui.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "ui.h"

/* Keeps a flood of input from starving signals and snapshots. */
#define MAX_KEYS_PER_FRAME 64

struct terminal {
	SCREEN *screen;
	int signal_fd; /* Readable when a signal is pending. */
	sigset_t old_mask;
};

static const int watched[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGTSTP, SIGCONT, SIGWINCH };

static int watch_signals(struct terminal *terminal, struct error *err)
{
	sigset_t set;

	sigemptyset(&set);
	for (size_t i = 0; i < ARRAY_LENGTH(watched); i++) {
		struct sigaction action;

		/* Apart from SIGWINCH and SIGINT, ignored signals stay ignored, as nohup needs. */
		sigaction(watched[i], NULL, &action);
		if (action.sa_handler != SIG_IGN || watched[i] == SIGWINCH || watched[i] == SIGINT)
			sigaddset(&set, watched[i]);
	}
	terminal->signal_fd = signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC);
	if (terminal->signal_fd < 0)
		return error_set(err, -errno, "cannot watch for signals: %s", strerror(errno));
	pthread_sigmask(SIG_BLOCK, &set, &terminal->old_mask);
	return 0;
}

static void do_nothing(int number)
{
	(void)number;
}

/* With file capabilities, ncurses 6.4 still loads the user's own descriptions of terminals, and a
 * malformed one could take over the program (CVE-2023-29491). So it gets only these variables.
 * The array is static, since another thread may be reading it. */
static SCREEN *new_screen(void)
{
	static const char *const harmless[] = { "TERM=",     "LINES=", "COLUMNS=",
						"ESCDELAY=", "TZ=",    "NCURSES_NO_UTF8_ACS=" };
	static char *reduced[ARRAY_LENGTH(harmless) + 1];
	char **const whole = environ;
	size_t count = 0;

	if (!getauxval(AT_SECURE))
		return newterm(NULL, stdout, stdin);
	for (char **entry = whole; *entry; entry++)
		for (size_t i = 0; i < ARRAY_LENGTH(harmless) && count < ARRAY_LENGTH(harmless);
		     i++)
			if (strncmp(*entry, harmless[i], strlen(harmless[i])) == 0)
				reduced[count++] = *entry;
	environ = reduced;

	SCREEN *screen = newterm(NULL, stdout, stdin);

	environ = whole;
	return screen;
}

/* Curses takes over every signal that it finds unhandled, and then discards a pending SIGTSTP with
 * each update. So while it starts, all of them appear to be handled. */
static SCREEN *start_curses(void)
{
	const struct sigaction handled = { .sa_handler = do_nothing };
	struct sigaction saved[ARRAY_LENGTH(watched)];

	for (size_t i = 0; i < ARRAY_LENGTH(watched); i++)
		sigaction(watched[i], &handled, &saved[i]);

	SCREEN *screen = new_screen();

	for (size_t i = 0; i < ARRAY_LENGTH(watched); i++)
		sigaction(watched[i], &saved[i], NULL);
	return screen;
}

static void follow_window_size(void)
{
	struct winsize size;

	if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row > 0 && size.ws_col > 0)
		resize_term(size.ws_row, size.ws_col);
	clearok(curscr, true);
}

static void acquire_terminal(void)
{
	follow_window_size();
	/* Curses would restore keypad mode only after the next key, which it would then misread. */
	keypad(stdscr, true);
	input_report_mouse(true);
}

static void release_terminal(void)
{
	if (isendwin())
		return;
	input_report_mouse(false);
	endwin();
}

static int refuse_terminal(const char *problem, struct error *err)
{
	const char *name = getenv("TERM");

	if (!name || !name[0])
		return error_set(err, -ENOTTY, "TERM is not set; set it, or use -b for plain text");
	return error_set(err, -ENOTTY,
			 "terminal type '%.64s' %s; set TERM, or use -b for plain text", name,
			 problem);
}

static int terminal_open(struct terminal *terminal, struct error *err)
{
	terminal->screen = start_curses();
	if (!terminal->screen && getauxval(AT_SECURE))
		return refuse_terminal(
			"is unknown to the system, whose terminfo alone is read with file capabilities",
			err);
	if (!terminal->screen)
		return refuse_terminal("is unknown", err);
	if (!tigetstr("cup"))
		return refuse_terminal("cannot move the cursor", err);
	input_start();
	/* Until it has been through endwin() once, ncurses flushes after every cursor movement: a
	 * write, and over SSH a packet, for each changed cell rather than for each frame. */
	endwin();
	acquire_terminal();
	return 0;
}

/* Returns once the process has been continued. */
static void suspend(void)
{
	sigset_t stop;

	release_terminal();
	sigemptyset(&stop);
	sigaddset(&stop, SIGTSTP);
	raise(SIGTSTP);
	pthread_sigmask(SIG_UNBLOCK, &stop, NULL);
	pthread_sigmask(SIG_BLOCK, &stop, NULL);
}

/* Handles resizing, suspending and resuming. Returns the number of a signal that should end the
 * program, or 0. */
static int terminal_take_signals(const struct terminal *terminal)
{
	struct signalfd_siginfo info;

	while (read(terminal->signal_fd, &info, sizeof(info)) == sizeof(info)) {
		if (info.ssi_signo == SIGWINCH)
			follow_window_size();
		else if (info.ssi_signo == SIGTSTP)
			suspend();
		else if (info.ssi_signo == SIGCONT)
			release_terminal(); /* After a SIGSTOP, the shell has reset its modes. */
		else
			return (int)info.ssi_signo;
	}
	if (isendwin())
		acquire_terminal();
	return 0;
}

/* Tells end of file from waiting keys, after poll() has reported standard input. */
static bool terminal_input_ended(void)
{
	struct pollfd input = { .fd = STDIN_FILENO, .events = POLLIN };
	int waiting = 0;

	if (ioctl(STDIN_FILENO, FIONREAD, &waiting) < 0)
		return true;
	/* Ctrl-C and Ctrl-Z flush the queue, so finding it empty once proves nothing. */
	return waiting == 0 && poll(&input, 1, 0) > 0 &&
	       (ioctl(STDIN_FILENO, FIONREAD, &waiting) < 0 || waiting == 0);
}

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
	for (int i = 0; i < MAX_KEYS_PER_FRAME; i++) {
		if (ui->quit || !input_read(&ui->input))
			return false;
		ui_handle_input(ui);
	}
	return true;
}

static int run_loop(struct ui *ui, const struct terminal *terminal, struct error *err)
{
	const struct tui_options *options = ui->options;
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

		const int timeout_ms = more_keys ? 0 : player_timeout_ms(&ui->player);

		if (poll(watches, WATCH_COUNT, timeout_ms) < 0) {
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
	struct terminal terminal = { 0 };
	struct ui ui;

	if (watch_signals(&terminal, err) < 0)
		return err->code;

	int status = terminal_open(&terminal, err);

	if (status == 0) {
		ui_init(&ui, options);
		status = run_loop(&ui, &terminal, err);
		ui_finish(&ui);
	}
	if (terminal.screen) {
		release_terminal();
		delscreen(terminal.screen);
	}
	close(terminal.signal_fd);
	pthread_sigmask(SIG_SETMASK, &terminal.old_mask, NULL);
	return status;
}
