/*
 * old-kernel COMMAND...
 *
 * Runs COMMAND without the system calls that came after Linux 4.18.
 */
#define _GNU_SOURCE
#include <errno.h>

#include "filtered.h"

#define FIRST_CALL_OF_LINUX_5_1 424

int main(int argc, char **argv)
{
	(void)argc;
	return run_filtered(argv, BPF_JGE, FIRST_CALL_OF_LINUX_5_1, ENOSYS);
}
