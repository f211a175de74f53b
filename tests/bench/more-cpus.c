/* A library to preload, which opens the events of CPUs that do not exist on those that do.
 *
 * With a longer list of online CPUs, stalltop then has the timers, rings and samples of a larger
 * machine, all of them real. Each task seems to use as many times its CPU time. */
#include <dlfcn.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define ARGUMENTS 6
#define CPU_ARGUMENT 2

/* Timers that share a CPU would fire together, and sample one task. So each is up to 10% off. */
static uint64_t detune(uint64_t period)
{
	return period - period / 10 + (uint64_t)random() % (period / 5 + 1);
}

long syscall(long number, ...)
{
	static long (*real)(long, ...);
	struct perf_event_attr attr;
	long words[ARGUMENTS];
	va_list arguments;

	if (!real)
		*(void **)&real = dlsym(RTLD_NEXT, "syscall");
	va_start(arguments, number);
	for (int i = 0; i < ARGUMENTS; i++)
		words[i] = va_arg(arguments, long);
	va_end(arguments);
	if (number == SYS_perf_event_open && (int)words[CPU_ARGUMENT] >= 0) {
		attr = *(const struct perf_event_attr *)words[0];
		attr.sample_period = detune(attr.sample_period);
		words[0] = (long)&attr;
		words[CPU_ARGUMENT] =
			(int)words[CPU_ARGUMENT] % strtol(getenv("REAL_CPUS"), NULL, 10);
	}
	return real(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}

int ioctl(int fd, unsigned long request, ...)
{
	va_list arguments;
	uint64_t period;

	va_start(arguments, request);

	void *argument = va_arg(arguments, void *);

	va_end(arguments);
	if (request == PERF_EVENT_IOC_PERIOD) {
		period = detune(*(const uint64_t *)argument);
		argument = &period;
	}
	return (int)syscall(SYS_ioctl, fd, request, argument);
}
