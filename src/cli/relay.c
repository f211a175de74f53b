#include "relay.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "stalltop/memory.h"

int relay_open(struct error *err)
{
	static const int numbers[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2 };
	struct sigaction action;
	sigset_t caught;

	sigemptyset(&caught);
	for (size_t i = 0; i < ARRAY_LENGTH(numbers); i++)
		/* Under nohup, a hang-up is to pass unnoticed. */
		if (numbers[i] != SIGHUP ||
		    (sigaction(SIGHUP, NULL, &action) == 0 && action.sa_handler != SIG_IGN))
			sigaddset(&caught, numbers[i]);
	sigprocmask(SIG_BLOCK, &caught, NULL);

	const int signals = signalfd(-1, &caught, SFD_CLOEXEC | SFD_NONBLOCK);

	if (signals < 0)
		return error_set(err, -errno, "cannot wait for signals: %s", strerror(errno));
	return signals;
}

bool relay_forward(int signals, const struct child *child)
{
	struct signalfd_siginfo signal;
	bool ending = false;

	while (read(signals, &signal, sizeof(signal)) > 0) {
		ending |= signal.ssi_signo != SIGUSR1 && signal.ssi_signo != SIGUSR2;
		/* What comes from the terminal has reached the command already. */
		if (signal.ssi_code != SI_KERNEL)
			kill(child_pid(child), (int)signal.ssi_signo);
	}
	return ending;
}
