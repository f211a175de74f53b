/* Reads the machine code of a running process, without stopping it. */
#ifndef STALLTOP_ESTIMATE_X86_CODE_H
#define STALLTOP_ESTIMATE_X86_CODE_H

#include <stdbool.h>

#include "../mappings.h"

/* How much is read on either side of an address. */
#define CODE_RADIUS 160

struct code_bytes {
	uint64_t start;
	size_t length;
	uint8_t bytes[2 * CODE_RADIUS];
};

/* Starts zeroed, apart from `mappings`. */
struct code_reader {
	struct mappings *mappings;
	bool opened;
	int memory_fd;	     /* Negative if it is denied. */
	int file_fd;	     /* Stands in for it. */
	uint64_t file_start; /* Of the mapping that `file_fd` is for. */
};

/* From the process's memory, or from the mapped file where that is denied, as by Yama. */
bool code_read(struct code_reader *code, uint64_t address, struct code_bytes *excerpt);

/* Gives back the descriptors. The next read opens them anew, and so follows an exec. */
void code_close(struct code_reader *code);

#endif
