/* A library to preload, which opens the events of CPUs that do not exist on those that do.
 *
 * With a longer list of online CPUs, stalltop then has the timers, rings and samples of a larger
 * machine, all of them real. Each task seems to use as many times its CPU time. */
#include <dlfcn.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#define ARGUMENTS 6
#define CPU_ARGUMENT 2

long syscall(long number, ...)
{
	static long (*real)(long, ...);
	long words[ARGUMENTS];
	va_list arguments;

	if (!real)
		*(void **)&real = dlsym(RTLD_NEXT, "syscall");
	va_start(arguments, number);
	for (int i = 0; i < ARGUMENTS; i++)
		words[i] = va_arg(arguments, long);
	va_end(arguments);
	if (number == SYS_perf_event_open && (int)words[CPU_ARGUMENT] >= 0)
		words[CPU_ARGUMENT] =
			(int)words[CPU_ARGUMENT] % strtol(getenv("REAL_CPUS"), NULL, 10);
	return real(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}
