/* Loads the kernel's map on demand, and names the calls that a chain alone does not. */
#include "kernel_classifier.h"

#include "stalltop/base/workers.h"

/* Reading the symbols costs as much as thousands of samples. A short command, or one that hardly
 * enters the kernel, is spared that. */
#define SAMPLES_BEFORE_LOADING 20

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

const struct kernel_map *kernel_map_of_machine(bool needed)
{
	static atomic_ullong requests;
	pthread_t thread;

	if (loaded)
		return &machine_map;
	if (needed && ++requests == SAMPLES_BEFORE_LOADING &&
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
