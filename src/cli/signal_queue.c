/* Receives signals through signalfd(2), and passes them on to a launched command. */
#include "stalltop/cli/signal_queue.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "stalltop/base/leaks.h"

static bool is_shielded;

static bool is_ignored(int number)
{
	struct sigaction action;

	return sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

static void end_unless_from_terminal(int number, siginfo_t *info, void *context)
{
	(void)context;
	if (info->si_code != SI_KERNEL) {
		signal(number, SIG_DFL);
		raise(number);
	}
}

void signal_queue_init(bool launches)
{
	const struct sigaction action = { .sa_sigaction = end_unless_from_terminal,
					  .sa_flags = SA_SIGINFO | SA_RESTART };

	is_shielded = is_ignored(SIGINT);
	if (is_shielded && !launches)
		sigaction(SIGINT, &action, NULL);
}

static int open_signals(const int *numbers, struct error *err)
{
	sigset_t caught;

	sigemptyset(&caught);
	for (; *numbers; numbers++)
		/* Under nohup, a hang-up must stay ignored. */
		if (*numbers != SIGHUP || !is_ignored(SIGHUP))
			sigaddset(&caught, *numbers);
	pthread_sigmask(SIG_BLOCK, &caught, NULL);

	const int signals = signalfd(-1, &caught, SFD_CLOEXEC | SFD_NONBLOCK);

	if (signals < 0)
		return error_set(err, -errno, "cannot wait for signals: %s", strerror(errno));
	return signals;
}

int signal_queue_open_endings(struct error *err)
{
	return open_signals((int[]){ SIGINT, SIGTERM, SIGHUP, 0 }, err);
}

int signal_queue_open(struct error *err)
{
	return open_signals((int[]){ SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, 0 }, err);
}

static bool take(int signals, struct signalfd_siginfo *signal)
{
	while (read(signals, signal, sizeof(*signal)) > 0)
		if (!is_shielded || signal->ssi_signo != SIGINT || signal->ssi_code != SI_KERNEL)
			return true;
	return false;
}

int signal_queue_take(int signals)
{
	struct signalfd_siginfo signal;

	return take(signals, &signal) ? (int)signal.ssi_signo : 0;
}

bool signal_queue_forward(int signals, const struct child *child)
{
	struct signalfd_siginfo signal;
	bool ending = false;

	while (take(signals, &signal)) {
		ending |= signal.ssi_signo != SIGUSR1 && signal.ssi_signo != SIGUSR2;
		/* A command that inherited an ignored SIGINT would keep running. Otherwise, a
		 * signal from the terminal has already reached it. */
		if (signal.ssi_signo == SIGINT && is_shielded)
			kill(child_pid(child), SIGTERM);
		else if (signal.ssi_code != SI_KERNEL)
			kill(child_pid(child), (int)signal.ssi_signo);
	}
	return ending;
}

/* A shell stops a loop only if the program in it died of the signal. */
int signal_queue_die_of(int number)
{
	sigset_t only;

	LEAKS_CHECK_NOW();
	sigemptyset(&only);
	sigaddset(&only, number);
	signal(number, SIG_DFL);
	sigprocmask(SIG_UNBLOCK, &only, NULL);
	raise(number);
	/* The first process of a container is immune to its own signals. */
	return 128 + number;
}
