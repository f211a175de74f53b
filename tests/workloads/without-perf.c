/*
 * without-perf COMMAND...
 *
 * Runs COMMAND under a seccomp filter that refuses perf_event_open with EPERM, as the default
 * profiles of container runtimes do.
 */
#define _GNU_SOURCE
#include <errno.h>
#include <sys/syscall.h>

#include "filtered.h"

int main(int argc, char **argv)
{
	(void)argc;
	return run_filtered(argv, BPF_JEQ, SYS_perf_event_open, EPERM);
}
