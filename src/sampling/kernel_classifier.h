/* Finds the control path of a sampler's kernel samples. */
#ifndef STALLTOP_SAMPLING_KERNEL_CLASSIFIER_H
#define STALLTOP_SAMPLING_KERNEL_CLASSIFIER_H

#include "kernel_map.h"
#include "stalltop/sampling/records.h"

#define CALL_SITE_SLOTS 256

/* Starts zeroed. */
struct kernel_classifier {
	/* A cache of the last call that each place in a process was seen to make. */
	struct call_site {
		pid_t pid;
		uint64_t address;
		struct kernel_path path;
	} sites[CALL_SITE_SLOTS];
	double kernel_ns; /* A leaky bucket of the time that samples stood for. */
	uint64_t kernel_seen_ns;
	bool has_registers; /* Some sample had them. */
};

/* Takes each sample, with the time that it stands for. Returns whether enough of that has been in
 * the kernel for its symbols to be worth reading. */
bool kernel_map_is_needed(struct kernel_classifier *classifier, const struct sample *sample,
			  double cpu_ns);

/* Returns the map of the running kernel, or NULL while there is none. Once it is
 * `needed`, a background thread reads it for the whole process. */
const struct kernel_map *kernel_map_of_machine(bool needed);

/* The sample must have a call chain. Its registers, if it has any, must begin with the
 * architecture's first three. Without a map, the path is unknown. */
struct kernel_path kernel_classify(struct kernel_classifier *classifier,
				   const struct kernel_map *map, const struct sample *sample);

#endif
