/* Reads the machine code of a running process, without stopping it. */
#ifndef STALLTOP_ESTIMATE_X86_CODE_H
#define STALLTOP_ESTIMATE_X86_CODE_H

#include "stalltop/sampling/maps.h"

/* How much is read on either side of an address. */
#define CODE_RADIUS 160

struct code_bytes {
	uint64_t start;
	size_t length;
	uint8_t bytes[2 * CODE_RADIUS];
};

/* Starts zeroed, apart from the first two members. */
struct code_reader {
	struct maps *maps;
	pid_t tid; /* A thread of the process that is alive. */
	bool opened;
	int memory_fd;	     /* Negative if it is denied. */
	int file_fd;	     /* The mapped file, which is read in that case. */
	uint64_t file_start; /* Of the mapping that `file_fd` is for. */
};

/* Reads the code around `address` from the process's memory. Where that is denied, as by Yama, or
 * the process has exited, it reads the mapped file. */
bool code_read(struct code_reader *code, uint64_t address, struct code_bytes *excerpt);

/* Closes the descriptors. The next read opens them again, and so follows an exec. */
void code_close(struct code_reader *code);

#endif
