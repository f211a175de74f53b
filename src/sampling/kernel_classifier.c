/* Loads the kernel's map on demand, and names the calls that a chain alone does not. */
#include "kernel_classifier.h"

#include <math.h>
#include <unistd.h>

#include "stalltop/base/clock.h"
#include "stalltop/base/workers.h"

/* Reading the symbols costs as much as thousands of samples. So it waits until other processes have
 * spent this much more time in the kernel than a small share of one CPU. */
#define KERNEL_NS_BEFORE_LOADING (20.0 * NS_PER_MS)
#define NEGLIGIBLE_KERNEL_SHARE 0.1

static struct kernel_map machine_map;
static atomic_bool loaded;

static void add_symbol(void *map, const struct kernel_symbol *symbol)
{
	kernel_map_add(map, symbol);
}

static void *load(void *map)
{
	if (proc_read_kernel_symbols(add_symbol, map)) {
		kernel_map_finish(map);
		loaded = true;
	}
	return NULL;
}

bool kernel_map_is_needed(struct kernel_classifier *classifier, const struct sample *sample,
			  double cpu_ns)
{
	if (classifier->kernel_ns >= KERNEL_NS_BEFORE_LOADING)
		return true;
	/* A kernel thread, which makes no calls and has no faults, has no user registers either. */
	classifier->has_registers |= sample->registers != NULL;
	if (!sample->kernel || sample->pid == 0 || sample->pid == getpid() ||
	    (classifier->has_registers && !sample->registers))
		return false;

	const double elapsed_ns =
		fmax((double)sample->time_ns - (double)classifier->kernel_seen_ns, 0);

	classifier->kernel_ns =
		fmax(classifier->kernel_ns - NEGLIGIBLE_KERNEL_SHARE * elapsed_ns, 0) +
		fmin(cpu_ns, KERNEL_NS_BEFORE_LOADING / 4);
	classifier->kernel_seen_ns += (uint64_t)elapsed_ns;
	return false;
}

const struct kernel_map *kernel_map_of_machine(bool needed)
{
	static atomic_flag requested = ATOMIC_FLAG_INIT;
	pthread_t thread;

	if (loaded)
		return &machine_map;
	if (needed && !atomic_flag_test_and_set(&requested) &&
	    thread_start(&thread, NULL, load, &machine_map) == 0)
		pthread_detach(thread);
	return NULL;
}

/* Returns what tells the places that make calls apart. Failing all else, that is the thread. */
static uint64_t call_site_of(const struct sample *sample)
{
#if defined(__x86_64__)
	/* SYSCALL leaves its return address in rcx, which is the third register of a sample. */
	if (sample->registers)
		return sample->registers[2];
#endif
	return (uint64_t)sample->tid;
}

/* Half of a short call's time is in the entry and exit code that all calls share. */
struct kernel_path kernel_classify(struct kernel_classifier *classifier,
				   const struct kernel_map *map, const struct sample *sample)
{
	if (!map || !sample->kernel)
		return (struct kernel_path){ map ? PATH_USER : PATH_UNKNOWN, NULL };

	const struct kernel_path path =
		kernel_map_read_chain(map, sample->callchain, sample->callchain_length);

	if (path.kind != PATH_SYSCALL && path.kind != PATH_FUTEX && path.kind != PATH_MAPPING)
		return path;

	const uint64_t address = call_site_of(sample);
	struct call_site *site =
		&classifier->sites[(address ^ address >> 8 ^ (unsigned)sample->pid) %
				   CALL_SITE_SLOTS];

	if (path.name)
		*site = (struct call_site){ sample->pid, address, path };
	return site->pid == sample->pid && site->address == address ? site->path : path;
}
