/* The names and descriptions of the signals that the user can send. */
#include "signals.h"

#include <signal.h>
#include <string.h>
#include <strings.h>

#include "stalltop/base/memory.h"
#include "stalltop/base/text.h"

/* If one letter were enough, pressing k twice would choose KILL in place of TERM. */
#define MIN_LETTERS 2

static const struct signal_info standard[] = {
	{ SIGTERM, "TERM", "Ask it to end" },
	{ SIGKILL, "KILL", "End it at once, with no chance to clean up" },
	{ SIGINT, "INT", "Interrupt it, as Ctrl-C does" },
	{ SIGHUP, "HUP", "Hang up; many servers reload their configuration" },
	{ SIGQUIT, "QUIT", "End it with a core dump" },
	{ SIGSTOP, "STOP", "Suspend it" },
	{ SIGCONT, "CONT", "Let it go on after a suspension" },
	{ SIGUSR1, "USR1", "Whatever the program makes of it; by default it ends" },
	{ SIGUSR2, "USR2", "Whatever the program makes of it; by default it ends" },
	{ SIGABRT, "ABRT", "Abort it with a core dump" },
	{ SIGTSTP, "TSTP", "Ask it to suspend, as Ctrl-Z does" },
	{ SIGALRM, "ALRM", "A timer has run out" },
	{ SIGBUS, "BUS", "Bus error" },
	{ SIGCHLD, "CHLD", "A child has stopped or exited" },
	{ SIGFPE, "FPE", "Arithmetic error" },
	{ SIGILL, "ILL", "Illegal instruction" },
	{ SIGIO, "IO", "Input or output is possible" },
	{ SIGPIPE, "PIPE", "Broken pipe" },
	{ SIGPROF, "PROF", "The profiling timer has run out" },
	{ SIGPWR, "PWR", "Power failure" },
	{ SIGSEGV, "SEGV", "Invalid memory access" },
	{ SIGSYS, "SYS", "Bad system call" },
	{ SIGTRAP, "TRAP", "Breakpoint" },
	{ SIGTTIN, "TTIN", "Terminal input in the background" },
	{ SIGTTOU, "TTOU", "Terminal output in the background" },
	{ SIGURG, "URG", "Urgent data on a socket" },
	{ SIGVTALRM, "VTALRM", "The virtual timer has run out" },
	{ SIGWINCH, "WINCH", "The window has a new size" },
	{ SIGXCPU, "XCPU", "The limit on CPU time is exceeded" },
	{ SIGXFSZ, "XFSZ", "The limit on file size is exceeded" },
};

int signals_count(void)
{
	return (int)ARRAY_LENGTH(standard) + SIGRTMAX - SIGRTMIN + 1;
}

struct signal_info signals_at(int index)
{
	const int offset = index - (int)ARRAY_LENGTH(standard);

	if (offset < 0)
		return standard[index];

	struct signal_info info = { SIGRTMIN + offset, "RTMIN", "A real-time signal" };

	if (offset > 0)
		snprintf(info.name, sizeof(info.name), "RTMIN+%d", offset);
	return info;
}

int signals_find(const char *typed)
{
	long long number;
	const bool numeric = text_to_integer(typed, &number);

	typed += strspn(typed, " ");
	if (strncasecmp(typed, "SIG", strlen("SIG")) == 0)
		typed += strlen("SIG");

	size_t length = strlen(typed);

	while (length > 0 && typed[length - 1] == ' ')
		length--;
	for (int i = 0; i < signals_count(); i++) {
		const struct signal_info info = signals_at(i);

		if (numeric ? info.number == number
			    : length >= MIN_LETTERS && strncasecmp(info.name, typed, length) == 0)
			return i;
	}
	return -1;
}
